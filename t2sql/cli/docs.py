"""`t2sql docs`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json, warn
from t2sql.errors import SetupError, Stop
from t2sql.text import counted, one_line, printable

if TYPE_CHECKING:
    from t2sql.docs.enrichment import Enrichment
    from t2sql.docs.proposals import Proposal
    from t2sql.editing.changes import FileChange
    from t2sql.workspace import Workspace

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@with_options
def docs(
    options: Options,
    write: Annotated[bool, typer.Option("--write", help="Apply the changes.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if the docs are stale. Needs no warehouse.")
    ] = False,
    tests: Annotated[
        bool, typer.Option("--tests", help="Add the missing dbt tests, and no docs text.")
    ] = False,
    max_probes: Annotated[int, typer.Option(min=0, help="The most queries to run for proposing tests.")] = 50,
    llm: Annotated[
        bool, typer.Option("--llm", help="Ask the LLM for blank descriptions and missing terms.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="A litellm name, for --llm.")] = None,
    format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal",
) -> None:
    """Write keys and joins into the dbt docs, or add missing tests. Without --write, show the diff."""
    from t2sql.docs.enrichment import Enrichment
    from t2sql.editing.changes import write_all

    if check and (write or tests or llm):
        raise SetupError("--check only compares files. Give it without --write, --tests and --llm.")
    if tests and llm:
        raise SetupError("--tests writes no descriptions, so it needs no LLM. Leave out --llm.")
    if write and options.demo:
        raise SetupError("The bundled example is not yours to edit. Use --write on a project of your own.")
    workspace = options.pipeline(settings={"model": model}).workspace
    if llm and not workspace.settings.model:
        raise SetupError("--llm needs an LLM. Name one with --model, T2SQL_MODEL or `model:` in t2sql.yml.")
    work = Enrichment(workspace)
    proposals = work.propose_tests(max_probes) if max_probes and not check else []
    drafts = _ask_llm(work, workspace) if llm else []
    changes = work.test_changes(proposals) if tests else [*work.changes(), *(drafts or ())]
    if write:
        write_all(changes)
    if format == "json":
        _print_json(work, changes, proposals, write)
    else:
        _print_text(work, changes, proposals, write, tests)
    for warning in work.warnings:
        warn(warning)
    typer.echo(_outcome(len(changes), write, tests), err=True)
    raise typer.Exit(1 if drafts is None or (check and changes) else 0)


def _ask_llm(work: Enrichment, workspace: Workspace) -> list[FileChange] | None:
    """The change to the glossary, or None after a failure. Descriptions written before it are kept."""
    from t2sql.define import glossary_change
    from t2sql.docs.term_drafts import draft_terms

    try:
        work.ask_llm()
        drafts = draft_terms(workspace)
    except Stop as stop:
        work.warnings.append(f"Some columns stay blank, or terms undrafted: {stop}")
        return None
    return [glossary_change(workspace, drafts)] if drafts else []


def _print_json(
    work: Enrichment, changes: list[FileChange], proposals: list[Proposal], written: bool
) -> None:
    for change in changes:
        name = work.name_of(change.path)
        print_json(
            {
                "type": "file",
                "path": name,
                "change": change.kind,
                "written": written,
                "diff": change.diff(name),
            }
        )
    for test in proposals:
        only = test.columns[0] if len(test.columns) == 1 else None
        place = {"model": test.model.name, "column": only, "columns": test.columns}
        print_json({"type": "test", **place, "test": work.yaml_of(test), "reason": test.reason})


def _print_text(
    work: Enrichment, changes: list[FileChange], proposals: list[Proposal], written: bool, tests: bool
) -> None:
    for change in changes:
        name = work.name_of(change.path)
        text = f"{change.kind:6} {name}\n" if written else change.diff(name)
        lines = printable(text).removesuffix("\n").split("\n")
        typer.echo("\n".join(typer.style(line, fg=_COLOURS.get(line[:1])) for line in lines))
    if proposals:
        how = "" if tests else " `t2sql docs --tests --write` adds them."
        typer.secho(f"\nMissing tests that the data passes today, most useful first.{how}", bold=True)
    for number, test in enumerate(proposals, 1):
        typer.echo(one_line(f"{number:3}. {test.label}: {test.reason}"))


def _outcome(files: int, written: bool, tests: bool) -> str:
    if not files:
        return "No test was found to add." if tests else "The docs are up to date."
    count = counted(files, "file")
    if not written:
        return f"{count} would change. Run `t2sql docs {'--tests ' * tests}--write`."
    return f"Wrote {count}." + " Run `dbt test` to check the new tests." * tests
