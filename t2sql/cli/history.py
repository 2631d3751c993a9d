"""`t2sql history`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Bom, Options, with_options
from t2sql.cli.output import print_json, warn
from t2sql.errors import SetupError
from t2sql.text import one_line, printable, shortened

if TYPE_CHECKING:
    from t2sql.history.entry import LogEntry
    from t2sql.history.filters import Filter
    from t2sql.history.log import History
    from t2sql.workspace import Workspace

_LISTED = 20
_QUESTION_WIDTH = 70


@dataclass(frozen=True)
class LogOptions:
    """What `history` and `stats` share."""

    user: Annotated[str | None, typer.Option(help="Only this user's questions.")] = None
    domain: Annotated[str | None, typer.Option(help="The dbt group or folder of the models used.")] = None
    outcome: Annotated[
        str | None,
        typer.Option(help="A status (answered, refused, ...), `stopped`, or a reason (grain, cost, ...)."),
    ] = None
    since: Annotated[str | None, typer.Option(help="A date, today, or a span such as 12h, 7d or 4w.")] = None
    until: Annotated[str | None, typer.Option(help="Likewise. A date includes its whole day.")] = None
    interface: Annotated[str | None, typer.Option(help="How it was asked, such as cli, web or mcp.")] = None
    search: Annotated[str | None, typer.Option(help="Part of the question.")] = None

    def filter(self, role: str | None) -> Filter:
        from t2sql.history.filters import Filter

        return Filter(role=role, **asdict(self))


def open_log(options: Options) -> tuple[Workspace, History]:
    """Here --role is also a filter, and may name a role that has since been removed."""
    from t2sql.history.log import History
    from t2sql.history.reach import ReadableRoles

    workspace = replace(options, role=None).pipeline().workspace
    settings = workspace.settings
    if options.role in settings.roles:
        workspace = options.pipeline().workspace
    elif options.role and options.role != "(none)":
        return workspace, History(workspace.project, ReadableRoles((options.role,)))
    elif left_out := list(filter(None, ReadableRoles.of(settings).barred)):
        warn(f"Questions asked under {', '.join(left_out)} are left out. --role NAME shows them.")
    return workspace, workspace.history


@with_options
def history(
    options: Options,
    chosen: LogOptions,
    entry: Annotated[str | None, typer.Argument(help="An id, or `last`: show its whole trace.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"Default: {_LISTED} in a terminal, and all in JSON and CSV.")
    ] = None,
    format: Annotated[Literal["terminal", "json", "csv"], FORMAT] = "terminal",
    bom: Bom = False,
) -> None:
    """List past questions, newest first, or show how one was answered."""
    _, log = open_log(options)
    matching = chosen.filter(options.role)
    entries: Iterable[LogEntry]
    if entry is None:
        entries = log.entries(matching, limit or (_LISTED if format == "terminal" else None))
    elif found := log.last(matching) if entry == "last" else log.get(_entry_id(entry)):
        entries = [found]
    else:
        raise SetupError(f"The history has no entry {entry!r}. `t2sql history` lists their ids.")

    if format == "json":
        for each in entries:
            print_json(each.as_dict())
    elif format == "csv":
        from t2sql.history.export import csv_lines

        sys.stdout.writelines(csv_lines(entries, bom=bom))
    elif entry is None:
        _print_list(list(entries), limit or _LISTED)
    else:
        print("\n".join(line for each in entries for line in _trace_lines(each)))


def _entry_id(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 20 else 0


def _print_list(entries: list[LogEntry], limit: int) -> None:
    from t2sql.present.tables import terminal_table

    if not entries:
        print("No questions match. Each `t2sql ask` and `t2sql run` is recorded here.")
        return
    columns = ("id", "when", "user", "outcome", "route", "domain", "rows", "seconds", "question")
    rows = [
        (
            *(it.id, f"{it.at:%Y-%m-%d %H:%M}", it.user, it.outcome, it.route or "", ", ".join(it.domains)),
            *("" if it.row_count is None else it.row_count, f"{it.seconds:.2f}"),
            shortened(" ".join(it.question.split()), _QUESTION_WIDTH),
        )
        for it in entries
    ]
    print(terminal_table(columns, rows, [name in ("id", "rows", "seconds") for name in columns]))
    if len(entries) == limit:
        warn(f"These are the latest {limit}. --limit shows more, and `t2sql history ID` one in full.")


def _trace_lines(entry: LogEntry) -> Iterator[str]:
    from t2sql.history.trace import describe_trace

    facts = describe_trace(entry)
    width = max(len(label) for label, _ in facts) + 2
    for label, text in facts:
        yield one_line(label).ljust(width) + printable(text).replace("\n", "\n" + " " * width)
