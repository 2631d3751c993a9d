"""`t2sql ask` with no question: a prompt with history, completion and follow-ups."""

import sys
from collections.abc import Callable, Collection, Iterator

import typer
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory

from t2sql.answer import Answer
from t2sql.cli.answers import AnswerOptions
from t2sql.cli.output import live_stages, show_stage, warn
from t2sql.conversation import complete
from t2sql.errors import SetupError
from t2sql.history.filters import Filter
from t2sql.pipeline import Pipeline
from t2sql.text import one_line, printable

_HINT = 'Follow up with "by ..." or "only ...". Tab completes, /sql shows the last SQL, Ctrl-D leaves.'


def converse(pipeline: Pipeline, output: AnswerOptions) -> None:
    parts = pipeline.current()
    choices = tuple(parts.planner.samples(5, "en"))
    lines = [f"Ask about {parts.catalog.project}. Type a question, or the number of one of these:"]
    lines += [f"  {number}. {one_line(sample)}" for number, sample in enumerate(choices, 1)]
    typer.echo("\n".join([*lines, _HINT]), err=True)
    previous: Answer | None = None
    for line in _lines(pipeline):
        if line == "/sql":
            typer.echo(printable(previous.sql or "") if previous else "Nothing has been answered yet.")
            continue
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        try:
            with live_stages():
                question = numbered.get(line, line)
                answer = pipeline.ask(
                    question, previous=previous, dry_run=output.dry_run, on_stage=show_stage
                )
        except KeyboardInterrupt:
            warn("Cancelled.")
        except SetupError as error:
            warn(str(error))
        else:
            output.show(answer)
            choices = answer.choices
            previous = answer if answer.ok and not answer.is_overview else previous


def _lines(pipeline: Pipeline) -> Iterator[str]:
    read = _editor(pipeline) if sys.stdin.isatty() else input
    while True:
        try:
            line = read().strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if line.lower().lstrip("/\\.:") in ("exit", "quit", "q"):
            return
        if line:
            yield line


def _editor(pipeline: Pipeline) -> Callable[[], str]:
    parts = pipeline.workspace
    earlier = parts.history.entries(Filter(interface="prompt", role=parts.settings.role), limit=500)
    session: PromptSession[str] = PromptSession(
        "\nt2sql> ",
        history=InMemoryHistory([entry.question for entry in earlier][::-1]),
        completer=TermCompleter(lambda: pipeline.workspace.planner.terms()),
        auto_suggest=AutoSuggestFromHistory(),
        complete_while_typing=False,
    )
    return session.prompt


class TermCompleter(Completer):
    def __init__(self, terms: Callable[[], Collection[str]]) -> None:
        self._terms = terms

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed, found = complete(document.text_before_cursor, self._terms())
        return (Completion(one_line(term), -typed) for term in found[:100])
