"""For a pull request."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from t2sql.present.tables import markdown_code, markdown_table, markdown_text
from t2sql.verify.ablation import Trial
from t2sql.verify.against.compared import Impact
from t2sql.verify.job import JobOutcome
from t2sql.verify.report import impact as told
from t2sql.verify.report.wording import Notice, coverage_lines, figures_table, headline, notices, trial_tables

_MAX_CHARACTERS = 55_000  # GitHub refuses a comment of more than 65,536.
_MAX_LINE = 500


def outcome_markdown(outcome: JobOutcome) -> str:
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


def impact_markdown(impact: Impact) -> str:
    """Each part is cut to its own share of the room, so that none crowds out another."""

    def table(columns: list[str], rows: list[list[str]]) -> list[str]:
        right = [name in told.FIGURE_COLUMNS for name in columns]
        return markdown_table(columns, rows, right).splitlines() if rows else []

    def item(text: str, depth: int = 0) -> str:
        return f"{'  ' * depth}- {markdown_text(text[:_MAX_LINE])}"

    causes = [
        line
        for text, found in told.cause_lines(impact)
        for line in (item(text), *(item(it, 1) for it in found))
    ]
    groups = [
        "\n".join(
            [
                f"**{markdown_text(result.check.question[:_MAX_LINE])}**",
                "",
                *table(*told.groups_table(result)),
                "",
            ]
        )
        for result in told.moved(impact)
        if result.groups
    ]
    blocks = [
        f"### The numbers, against {markdown_text(impact.against)}",
        f"**{markdown_text(told.verdict(impact))}**",
        _within(table(*told.moved_table(impact)), 8_000),
        _within(causes, 5_000),
        _folded("The groups that account for most of it", _within(groups, 8_000)) if groups else "",
        _within(list(map(item, told.remark_lines(impact))), 5_000),
        " ".join(map(markdown_text, told.note_lines(impact))),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _within(lines: list[str], room: int) -> str:
    fitting = bisect_right(list(accumulate(len(line) + 1 for line in lines)), room)
    rest = [f"\n{len(lines) - fitting:,} more are in the JSON report."] * (fitting < len(lines))
    return "\n".join([*lines[:fitting], *rest])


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
