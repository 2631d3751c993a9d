"""`t2sql run`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from t2sql.cli.answers import AnswerOptions
from t2sql.cli.options import Options, with_options
from t2sql.cli.output import argument_text, require_files
from t2sql.errors import SetupError

if TYPE_CHECKING:
    from t2sql.answer import Answer


@with_options
def run(
    options: Options,
    output: AnswerOptions,
    files: Annotated[list[Path], typer.Argument(help="SQL files, one query in each. - is stdin.")],
) -> None:
    """Run SQL that someone else wrote, if it is safe, permitted and within the limits."""
    from t2sql.answer import Answer
    from t2sql.files import read_text

    require_files(files, "run")
    pipeline = options.pipeline(settings=output.settings)

    def answer(file: Path) -> Answer:
        name = argument_text(str(file))
        try:
            sql = read_text(file)
        except SetupError as error:
            if len(files) == 1:
                raise
            return Answer(name, status="error", summary=argument_text(str(error)))
        result = pipeline.run(sql, dry_run=output.dry_run)
        result.question = name
        return result

    with pipeline.workspace.warehouse.session():
        output.show_all(map(answer, files), titled=len(files) > 1)
