"""`t2sql ask`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from t2sql.cli.answers import AnswerOptions
from t2sql.cli.batch import questions_from
from t2sql.cli.options import Batch, Options, QuestionOptions, with_options
from t2sql.cli.output import live_stages, print_json, show_stage, with_progress_bar
from t2sql.text import printable

if TYPE_CHECKING:
    from t2sql.pipeline import Pipeline


@with_options
def ask(
    options: Options,
    asking: QuestionOptions,
    output: AnswerOptions,
    question: Annotated[
        list[str] | None,
        typer.Argument(help='In English or Korean; try "what can I ask?". None opens a prompt.'),
    ] = None,
    batch: Batch = None,
    show_prompt: Annotated[
        bool, typer.Option("--show-prompt", help="Print what an LLM would be sent, and send nothing.")
    ] = False,
) -> None:
    """Answer a question about the project's data."""
    settings = asking.settings | output.settings
    if not question and batch is None and not show_prompt:
        from t2sql.cli.prompt import converse

        raise typer.Exit(converse(options.pipeline("prompt", settings), output))
    questions = questions_from(question, batch)
    pipeline = options.pipeline(settings=settings)
    if show_prompt:
        _show_prompts(pipeline, questions, as_json=output.format == "json")
    elif batch:
        answers = pipeline.each(lambda text: pipeline.ask(text, dry_run=output.dry_run), questions)
        output.show_all(with_progress_bar(answers, len(questions)), titled=True)
    else:
        with live_stages():
            answer = pipeline.ask(questions[0], dry_run=output.dry_run, on_stage=show_stage)
        output.show_all([answer], titled=False)


def _show_prompts(pipeline: Pipeline, questions: list[str], *, as_json: bool) -> None:
    workspace = pipeline.current()
    for question in questions:
        messages = workspace.llm.prompt(question, workspace.settings.current_date())
        if as_json:
            print_json({"question": question, "messages": messages})
        else:
            print("\n\n".join(printable(f"[{each['role']}]\n{each['content']}") for each in messages))
