"""For a pull request."""

from collections.abc import Sequence

from t2sql.present.tables import markdown_code, markdown_table, markdown_text
from t2sql.verify.ablation import Trial
from t2sql.verify.job import Outcome
from t2sql.verify.report.wording import Notice, coverage_lines, figures_table, headline, notices, trial_tables

_MAX_CHARACTERS = 55_000  # GitHub refuses a comment of more than 65,536.


def outcome_markdown(outcome: Outcome) -> str:
    blocks, room = ["## t2sql verify", f"**{markdown_text(headline(outcome))}**"], _MAX_CHARACTERS
    found = notices(outcome)
    for shown, notice in enumerate(found):
        block = _notice(notice)
        room -= len(block)
        if room < 0:
            blocks.append(f"{len(found) - shown:,} more are in the job's log.")
            break
        blocks.append(block)
    if outcome.results:
        coverage = "\n".join(f"- {markdown_text(line)}" for line in coverage_lines(outcome.coverage))
        blocks.append(_folded("Figures", f"{markdown_table(*figures_table(outcome.figures))}\n\n{coverage}"))
    return "\n\n".join(blocks) + "\n"


def trials_markdown(trials: Sequence[Trial]) -> str:
    return (
        "\n\n".join(["## t2sql verify --ablate", *(markdown_table(*each) for each in trial_tables(trials))])
        + "\n"
    )


def _notice(notice: Notice) -> str:
    facts = "\n".join(f"- **{name}:** {markdown_text(text)}" for name, text in notice.facts)
    code = [_folded(title, markdown_code(text, language)) for title, language, text in notice.code]
    return "\n\n".join([f"### {markdown_text(notice.id)}: {notice.label}", facts, *code])


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body.rstrip()}\n\n</details>"
