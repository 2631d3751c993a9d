"""The options and the output that `ask` and `run` share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Bom
from t2sql.cli.output import print_json, warn
from t2sql.text import one_line

if TYPE_CHECKING:
    from t2sql.answer import Answer


@dataclass(frozen=True)
class AnswerOptions:
    format: Annotated[Literal["terminal", "json", "csv", "markdown"], FORMAT] = "terminal"
    sql: Annotated[bool, typer.Option("--sql", help="Show the SQL too.")] = False
    bom: Bom = False
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and estimate, but do not run.")] = False
    max_rows: Annotated[int | None, typer.Option(help="The most rows to return.")] = None
    timeout: Annotated[float | None, typer.Option(help="Seconds that a query may take.")] = None
    max_scan: Annotated[str | None, typer.Option(help="The most data to scan, such as '10 GB'.")] = None

    @property
    def settings(self) -> dict[str, object]:
        return {
            "limits.max_rows": self.max_rows,
            "limits.timeout_seconds": self.timeout,
            "limits.max_scan_bytes": self.max_scan,
        }

    def show_all(self, answers: Iterable[Answer], *, titled: bool) -> None:
        """Exits 1 if any was stopped."""
        all_ok = True
        for position, answer in enumerate(answers):
            if position and self.format != "json":
                print()
            self.show(answer, titled=titled, first=not position)
            all_ok &= answer.ok
        raise typer.Exit(0 if all_ok else 1)

    def show(self, answer: Answer, *, titled: bool = False, first: bool = True) -> None:
        from t2sql.present import formats

        if self.format == "json":
            print_json(formats.answer_data(answer))
        elif self.format == "markdown":
            print(formats.answer_markdown(answer, show_sql=self.sql or self.dry_run), end="")
        elif self.format == "csv":
            if answer.columns:
                print(formats.answer_csv(answer, bom=self.bom and first), end="")
            for remark in _beside_csv(answer):
                warn(f"{one_line(answer.question)[:200]}: {remark}" if titled else remark)
        else:
            from t2sql.cli.terminal import answer_text

            typer.echo(answer_text(answer, show_sql=self.sql or self.dry_run, titled=titled))


def _beside_csv(answer: Answer) -> Iterator[str]:
    """What the rows alone do not tell."""
    from t2sql.present.formats import truncation_notice
    from t2sql.present.proof import proof_line

    if answer.status != "answered" or not answer.rows:
        yield answer.summary
    yield from (*answer.choices, *answer.notes)
    yield from (finding.message for finding in answer.findings if finding.severity == "warning")
    if answer.ok and answer.assumed:
        yield proof_line(answer)
    if answer.truncated:
        yield truncation_notice(answer)
