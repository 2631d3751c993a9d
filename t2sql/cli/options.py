"""The options that commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer

from t2sql.cli.output import argument_text, progress
from t2sql.errors import SetupError

if TYPE_CHECKING:
    from t2sql.pipeline import Pipeline


def _option(text: str) -> Any:
    return typer.Option(help=text, show_default=False)


FORMAT = typer.Option(case_sensitive=False, help="How to print the results.")
Bom = Annotated[bool, typer.Option("--bom", help="Start CSV with a byte order mark, for Excel.")]
Batch = Annotated[
    Path | None,
    _option("A file with a question on each line, or a CSV with a `question` column. - is stdin."),
]
Model = Annotated[str | None, _option("An LLM (any litellm name), for questions that the planner declines.")]


@dataclass(frozen=True)
class Options:
    project_dir: Annotated[Path | None, _option("The dbt project. Default: found as dbt finds it.")] = None
    profiles_dir: Annotated[Path | None, _option("The folder that holds profiles.yml.")] = None
    target: Annotated[str | None, _option("The profile's target.")] = None
    target_path: Annotated[Path | None, _option("The folder that holds dbt's artifacts.")] = None
    demo: Annotated[bool, typer.Option("--demo", help="Use the bundled example shop.")] = False
    role: Annotated[str | None, _option("A role from t2sql.yml.")] = None

    def pipeline(self, interface: str = "cli", settings: dict[str, object] | None = None) -> Pipeline:
        """`settings` are the command's own flags, keyed by path. None means not given."""
        from t2sql.pipeline import Pipeline
        from t2sql.workspace import Workspace

        if self.demo and (self.project_dir or self.profiles_dir or self.target or self.target_path):
            raise SetupError("--demo uses the bundled example. Leave it out to use a project of your own.")
        workspace = Workspace.open(
            self.project_dir,
            profiles_dir=self.profiles_dir,
            target=self.target,
            target_path=str(self.target_path) if self.target_path else None,
            demo=self.demo,
            settings={"role": self.role, **(settings or {})},
            progress=progress,
        )
        return Pipeline(workspace, interface)


@dataclass(frozen=True)
class QuestionOptions:
    """What `ask` and `verify` share."""

    today: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The date that 'last month' counts from."
        ),
    ] = None
    model: Model = None
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Do not reuse the LLM's replies.")] = False

    @property
    def settings(self) -> dict[str, object]:
        today = self.today and self.today.date()
        return {"today": today, "model": self.model, "llm.cache": False if self.no_cache else None}


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turns each parameter that is a dataclass, such as `Options`, into one option for each field."""
    hints = get_type_hints(command, include_extras=True)
    groups = {name: hint for name, hint in hints.items() if hasattr(hint, "__dataclass_fields__")}

    def parameters(source: Callable[..., Any]) -> list[inspect.Parameter]:
        types = get_type_hints(source, include_extras=True)
        listed = inspect.signature(source).parameters.values()
        return [
            p.replace(annotation=types[p.name], kind=p.KEYWORD_ONLY) for p in listed if p.name not in groups
        ]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        given = {name: _decoded(value) for name, value in given.items()}
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in group.__dataclass_fields__})
        command(**given)

    flat = [parameter for source in (command, *groups.values()) for parameter in parameters(source)]
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call


def _decoded(value: object) -> object:
    """A path keeps its bytes, or it would name another file."""
    if isinstance(value, list):
        return [_decoded(each) for each in value]
    return argument_text(value) if isinstance(value, str) else value
