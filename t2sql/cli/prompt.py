"""`t2sql ask` with no question: a prompt with history, completion and follow-ups."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import typer
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory

from t2sql.answer import Answer
from t2sql.cli.answers import AnswerOptions
from t2sql.cli.output import live_stages, show_stage, warn
from t2sql.conversation import ask, can_be_followed, complete, own_entries
from t2sql.errors import SetupError
from t2sql.history.filters import Filter
from t2sql.pipeline import Pipeline
from t2sql.text import one_line, printable

_HINT = 'Follow up with "by ..." or "only ...". Tab completes, /sql shows the last SQL, Ctrl-D leaves.'


def converse(pipeline: Pipeline, output: AnswerOptions) -> int:
    """Gives the exit code. Only questions that were piped in can make it 1."""
    workspace = pipeline.current()
    choices = tuple(workspace.planner.samples(5, "en"))
    lines = [f"Ask about {workspace.catalog.project}. Type a question, or the number of one of these:"]
    lines += [f"  {number}. {one_line(sample)}" for number, sample in enumerate(choices, 1)]
    if sys.stdin.isatty():
        typer.echo("\n".join([*lines, _HINT]), err=True)
    previous: Answer | None = None
    all_ok = True
    for line in _lines(pipeline):
        if line == "/sql":
            sql = previous and previous.sql
            typer.echo(printable(sql or "Nothing has been answered yet."), err=output.format != "terminal")
            continue
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        try:
            with live_stages():
                answer = ask(pipeline, numbered.get(line, line), previous, show_stage, dry_run=output.dry_run)
        except (KeyboardInterrupt, SetupError) as error:
            if not sys.stdin.isatty():
                raise
            warn(str(error) or "Cancelled.")
        else:
            output.show(answer)
            choices = answer.choices
            previous = answer if can_be_followed(answer) else previous
            all_ok &= answer.ok
    return 0 if all_ok or sys.stdin.isatty() else 1


def _lines(pipeline: Pipeline) -> Iterator[str]:
    for typed in _typed_lines(pipeline) if sys.stdin.isatty() else sys.stdin:
        line = typed.strip()
        if line.lower().lstrip("/\\.:") in ("exit", "quit", "q"):
            return
        if line:
            yield line


def _typed_lines(pipeline: Pipeline) -> Iterator[str]:
    workspace = pipeline.workspace
    earlier = workspace.history.entries(own_entries(workspace, Filter(interface="prompt")), limit=500)
    session: PromptSession[str] = PromptSession(
        "\nt2sql> ",
        history=InMemoryHistory([entry.question for entry in earlier][::-1]),
        completer=TermCompleter(lambda: pipeline.workspace.planner.terms()),
        auto_suggest=AutoSuggestFromHistory(),
        complete_while_typing=False,
    )
    with suppress(EOFError):
        while True:
            with suppress(KeyboardInterrupt):
                yield session.prompt()


class TermCompleter(Completer):
    def __init__(self, terms: Callable[[], Collection[str]]) -> None:
        self._terms = terms

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, found = complete(document.text_before_cursor, self._terms())
        return (Completion(one_line(term), -typed) for term in found[:100])
