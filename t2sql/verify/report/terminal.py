"""For a person at a terminal, or reading a CI log."""

from collections.abc import Sequence
from textwrap import indent

from typer import style

from t2sql.present.tables import terminal_table
from t2sql.text import one_line, printable
from t2sql.verify.ablation import Trial
from t2sql.verify.against.compared import Impact
from t2sql.verify.job import JobOutcome
from t2sql.verify.report import impact as told
from t2sql.verify.report.wording import Notice, coverage_lines, figures_table, headline, notices, trial_tables

_SQL_LINES = 30
_DETAILED = 5


def outcome_text(outcome: JobOutcome) -> str:
    """The verdict comes last, where a log is read from."""
    blocks = [
        *map(_notice, notices(outcome)),
        terminal_table(*figures_table(outcome.figures)) if outcome.results else "",
        "\n".join(map(one_line, coverage_lines(outcome.coverage))),
        style(one_line(headline(outcome)), fg="red" if outcome.reasons else "green", bold=True),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def impact_text(impact: Impact) -> str:
    """What moved comes first, and the verdict last."""

    def table(columns: list[str], rows: list[list[str]]) -> str:
        return (
            terminal_table(columns, rows, [name in told.FIGURE_COLUMNS for name in columns]) if rows else ""
        )

    causes = [
        line
        for text, findings in told.cause_lines(impact)
        for line in (style(one_line(text), bold=True), *(f"  {one_line(each)}" for each in findings))
    ]
    detailed = [result for result in told.moved(impact) if result.groups and not result.accepted]
    blocks = [
        table(*told.moved_table(impact)),
        "\n".join(causes),
        *(
            f"{one_line(it.check.question)}\n{indent(table(*told.groups_table(it)), '  ')}"
            for it in detailed[:_DETAILED]
        ),
        "\n".join(map(one_line, told.remark_lines(impact))),
        "\n".join(style(one_line(note), dim=True) for note in told.note_lines(impact)),
        style(one_line(told.verdict(impact)), fg="red" if impact.reasons else "green", bold=True),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def trials_text(trials: Sequence[Trial]) -> str:
    return "\n\n".join(terminal_table(*table) for table in trial_tables(trials)) + "\n"


def _notice(notice: Notice) -> str:
    lines = [
        style(f"{one_line(notice.id)}: {notice.label}", fg="red" if notice.fails else "yellow", bold=True)
    ]
    lines += [f"  {name + ':':<12}{one_line(text)}" for name, text in notice.facts]
    for title, _, text in notice.code:
        code = printable(text).splitlines()
        rest = [f"... and {len(code) - _SQL_LINES:,} more lines"] * (len(code) > _SQL_LINES)
        lines += [f"  {title}:", style(indent("\n".join(code[:_SQL_LINES] + rest), "  │ "), dim=True)]
    return "\n".join(lines)
