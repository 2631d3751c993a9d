"""`t2sql debug`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Model, Options, with_options
from t2sql.cli.output import print_json
from t2sql.errors import SetupError, Stop
from t2sql.text import counted, first_few, printable

if TYPE_CHECKING:
    from t2sql.workspace import Workspace

Status = Literal["ok", "warning", "failed", "skipped"]
_COLORS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@dataclass(frozen=True)
class _StepResult:
    status: Status
    detail: str
    next_step: str = ""


@with_options
def debug(
    options: Options, model: Model = None, format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal"
) -> None:
    """Test the set-up: the project, artifacts, profile, connection, limits, keys, terms and LLM."""
    failed = False
    for name, result in _step_results(options, model):
        failed |= result.status == "failed"
        if format == "json":
            print_json({"check": name, **asdict(result)})
            continue
        status = typer.style(f"{result.status:<8}", fg=_COLORS[result.status])
        text = printable(f"{result.detail}\n{result.next_step}".strip())
        typer.echo(f"{name:<11}{status}" + text.replace("\n", "\n" + " " * 19))
    raise typer.Exit(int(failed))


def _step_results(options: Options, model: str | None) -> Iterator[tuple[str, _StepResult]]:
    try:
        workspace = options.pipeline(settings={"model": model}).workspace
        yield "project", _project(workspace)
    except SetupError as error:
        yield "project", _failed(error)
        return
    # Each step, with those that it needs.
    steps: dict[str, tuple[Callable[[Workspace], _StepResult], tuple[str, ...]]] = {
        "artifacts": (_artifacts, ()),
        "profile": (_profile, ()),
        "connection": (_connection, ("artifacts", "profile")),
        "limits": (_limits, ("artifacts", "profile")),
        "tables": (_tables, ("connection", "limits")),
        "keys": (_keys, ("artifacts",)),
        "terms": (_terms, ("artifacts",)),
        "llm": (_llm, ()),
    }
    usable = set()
    for name, (step, needs) in steps.items():
        try:
            missing = [need for need in needs if need not in usable]
            result = _StepResult("skipped", f"It needs the {missing[0]}.") if missing else step(workspace)
        except (SetupError, Stop) as error:
            result = _failed(error)
        if result.status in ("ok", "warning"):
            usable.add(name)
        yield name, result


def _failed(error: Exception) -> _StepResult:
    """Our messages give the cause, and end with the next step."""
    cause, stop, next_step = str(error).rpartition(". ")
    if stop and "\n" not in str(error):
        return _StepResult("failed", f"{cause}.", next_step)
    return _StepResult("failed", str(error))


def _project(workspace: Workspace) -> _StepResult:
    role = f", as the role {workspace.settings.role}" if workspace.settings.role else ""
    return _StepResult("ok", f"{workspace.project.config['name']} in {workspace.project.root}{role}")


def _artifacts(workspace: Workspace) -> _StepResult:
    from t2sql.project.freshness import is_current

    catalog, manifest = workspace.catalog, workspace.project.target_path / "manifest.json"
    counts = f"{len(_models(workspace))} models and {len(workspace.access.visible.metrics)} metrics"
    state = (
        "is current" if is_current(manifest, workspace.state.inputs) else "is older than the project's files"
    )
    detail = f"{counts}, from dbt {'.'.join(map(str, catalog.dbt_version))}; {manifest} "
    detail += state if manifest.is_file() else "is missing, so the project was parsed"
    return _StepResult("warning" if catalog.warnings else "ok", detail, " ".join(catalog.warnings))


def _profile(workspace: Workspace) -> _StepResult:
    from t2sql.warehouse.profile import load_target

    if not (path := workspace.project.profiles_file).is_file():
        detail = f"There is no {path}. Only check, search and docs --check work without one."
        return _StepResult(
            "failed", detail, "To ask questions, pass --profiles-dir, or create a profile with `dbt init`."
        )
    target = load_target(workspace.project)
    return _StepResult("ok", f"{target.type}: {target}")


def _connection(workspace: Workspace) -> _StepResult:
    from t2sql.warehouse.client import Warehouse

    settings = workspace.settings
    limits = replace(settings.limits, allow_unknown_estimate=True)  # The query reads no table.
    warehouse = Warehouse(workspace.project, limits, timezone=settings.timezone)
    with warehouse.session():
        gaps = warehouse.run(
            "select 1" + " from dual" * (workspace.catalog.dialect == "oracle")
        ).estimate.unapplied
        zone = warehouse.timezone or "of the server"
    return _StepResult("warning" if gaps else "ok", f"It answers, in the time zone {zone}.", " ".join(gaps))


def _limits(workspace: Workspace) -> _StepResult:
    from t2sql.settings.limits import format_size
    from t2sql.warehouse.budget import refuse_if_unbounded

    engine, limits = workspace.warehouse.engine, workspace.settings.limits
    always = (
        f"{limits.max_rows:,} rows, {format_size(limits.max_result_bytes)} and {limits.timeout_seconds:g} s"
    )
    if not engine.ESTIMATED:
        refuse_if_unbounded(workspace.catalog.adapter, limits)
        return _StepResult(
            "warning", f"Only {always} for each query.", "Put a quota on the login, and make it read-only."
        )
    before = ", ".join(
        f"{name} {(format_size if name.endswith('bytes') else '{:,}'.format)(getattr(limits, name))}"
        for name in engine.ESTIMATED
    )
    detail = (
        f"{always} for each query. Before it runs: {before}. While it runs: {', '.join(engine.ENFORCED)}."
    )
    is_read_only = any("read-only" in guard for guard in engine.ENFORCED)
    return _StepResult(
        "ok", detail, "" if is_read_only else "It has no read-only mode, so use a read-only login."
    )


def _tables(workspace: Workspace) -> _StepResult:
    models = workspace.access.visible.models
    wanted = [name for name in _models(workspace) if models[name].relation]
    built = workspace.warehouse.columns(models[name] for name in wanted)
    detail = f"{len(built)} of {len(wanted)} models are built."
    if absent := [name for name in wanted if name not in built]:
        advice = f"Run `dbt build`, or grant the login access: {first_few(absent, 5)}."
        return _StepResult("warning" if built else "failed", detail, advice)
    return _StepResult("ok", detail)


def _keys(workspace: Workspace) -> _StepResult:
    names = _models(workspace)
    without = [name for name in names if not workspace.checker.keys(name)]
    detail = (
        f"{len(names) - len(without)} of {len(names)} models have a key, declared or proved from their SQL."
    )
    if without:
        advice = f"`t2sql docs --tests` proposes `unique` tests. Without a key: {first_few(without, 5)}."
        return _StepResult("warning", detail, advice)
    return _StepResult("ok", detail)


def _terms(workspace: Workspace) -> _StepResult:
    """A faulty one stops every question, and only the warehouse may tell that its column is gone."""
    with suppress(SetupError, Stop):  # The steps above report these.
        workspace = workspace.with_warehouse_columns()
    terms = counted(len(set(workspace.access.visible.terms.values())), "glossary term")
    return _StepResult("ok", f"{terms} and {counted(len(workspace.verified.entries), 'verified question')}.")


def _llm(workspace: Workspace) -> _StepResult:
    if not (model := workspace.settings.model):
        advice = "To have an LLM take what the built-in planner declines, set `model` in t2sql.yml."
        return _StepResult("ok", "None is set, and none is needed.", advice)
    from t2sql.llm.provider import ProviderError, request

    settings = replace(workspace.settings.llm, max_output_tokens=16)
    try:
        request(model, [{"role": "user", "content": "Reply with OK."}], settings, json_mode=False)
    except ProviderError as error:
        return _failed(error)
    return _StepResult("ok", f"{model} answers.")


def _models(workspace: Workspace) -> list[str]:
    """Those that the role may see."""
    return [
        name for name, model in workspace.access.visible.models.items() if model.kind in ("model", "snapshot")
    ]
