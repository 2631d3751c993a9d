"""What the user's dbt left in `target/run` and `target/compiled`, set against the files as they are now."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from t2sql.catalog.meta import Json
from t2sql.catalog.types import Catalog, Key, Model
from t2sql.project import Project, file_stamp
from t2sql.project.locate import PROJECT_FILE

_UNTESTED = "it is newer than the last `dbt build`"


def find_outdated(catalog: Catalog, manifest: Json, run_results: Json, project: Project) -> frozenset[str]:
    """The models whose relation came from other SQL than today's."""
    failed = {each["unique_id"] for each in run_results.get("results") or [] if each["status"] == "error"}
    outdated: set[str] = set()
    changed: dict[str, int] = {}  # the last real change to it or to an ancestor
    for name, edited in _edit_times(catalog, manifest, project).items():
        model = catalog.models[name]
        statement = _statement(model, project)
        built = _modified(statement)
        differs = model.unique_id in failed or (0 < built < edited and _differs(model, statement))
        upstream = max((changed.get(parent, 0) for parent in model.parents), default=0)
        changed[name] = max(upstream, edited if differs or edited <= built else 0)
        holds_old_rows = model.materialized != "view" and 0 < built < upstream
        if differs or holds_old_rows or any(parent in outdated for parent in model.parents):
            outdated.add(name)
    return frozenset(outdated)


def find_untested(
    catalog: Catalog, manifest: Json, project: Project, outdated: frozenset[str]
) -> frozenset[tuple[str, str]]:
    """The (model, `Key.source`) of keys that were declared after the model's build, and never tested."""
    tests = {f"test {it['name']}": it for it in manifest["nodes"].values() if it["resource_type"] == "test"}

    def is_untested(model: Model, key: Key) -> bool:
        test = tests.get(key.source)
        path = test["original_file_path"] if test else model.properties_path
        if not path or not 0 < _modified(_statement(model, project)) < _modified(project.root / path):
            return False
        if test is None:
            return model.name in outdated
        return not _test_statement(test, project).exists()

    models = catalog.models.values()
    return frozenset((it.name, key.source) for it in models for key in it.keys if is_untested(it, key))


def with_earlier_failures(run_results: Json, manifest: Json, project: Project) -> Json:
    """Any dbt command replaces run_results.json. A failure that was seen stands until its test runs again."""

    def last_run(result: Json) -> int:
        test = manifest["nodes"].get(result["unique_id"])
        return _modified(_test_statement(test, project)) if test and "test_metadata" in test else 0

    earlier = [it for it, ran in project.cache.load("failed_tests", None) or [] if ran == last_run(it)]
    latest = run_results.get("results") or []
    verdicts = [it for it in latest if it["status"] in ("pass", "fail", "warn")]
    results = {it["unique_id"]: it for it in (*latest, *earlier, *verdicts)}.values()
    failed = [(it, ran) for it in results if it["status"] in ("fail", "warn") and (ran := last_run(it))]
    project.cache.save("failed_tests", None, failed)
    return {"results": list(results)}


def as_built(catalog: Catalog) -> dict[str, Model]:
    """The models, for queries on the relations that the warehouse has now."""
    models = catalog.models | {
        name: replace(catalog.models[name], outdated=True) for name in catalog.outdated
    }
    for name, source in catalog.untested:
        keys = (
            replace(key, weakness=key.weakness or _UNTESTED) if key.source == source else key
            for key in models[name].keys
        )
        models[name] = replace(models[name], keys=tuple(keys))
    return models


def lag_notes(catalog: Catalog, names: Collection[str]) -> tuple[str, ...]:
    """Where, among these models, dbt has yet to catch up with the files."""
    outdated = sorted(name for name in catalog.outdated if name in names)
    untested = sorted({name for name, _ in catalog.untested if name in names})
    return (
        *_note("The warehouse has an older build of {} than the project's files describe.", outdated),
        *_note("The new keys of {} count only once they are tested.", untested),
    )


def absent_note(names: list[str]) -> tuple[str, ...]:
    return _note("The warehouse lacks {}, so some of the project's columns are unknown.", names)


def compiled_earlier(catalog: Catalog, manifest: Json, project: Project) -> Iterator[tuple[str, str]]:
    """SQL that only the user's own dbt could compile, if it is still current and is for this target."""
    for name, edited in _edit_times(catalog, manifest, project).items():
        model = catalog.models[name]
        path = project.target_path / "compiled" / model.package / model.path
        if model.sql is None and path.suffix == ".sql" and _modified(path) >= edited:
            sql = path.read_text("utf-8", "replace")
            if all((catalog.models[parent].relation or "") in sql for parent in model.parents):
                yield name, sql


def _edit_times(catalog: Catalog, manifest: Json, project: Project) -> dict[str, int]:
    """When the files that make each model's SQL were last written. Parents come first."""
    models = catalog.models
    macros = [it for it in (manifest.get("macros") or {}).values() if it["package_name"] == catalog.project]
    shared_files = {PROJECT_FILE, *(macro["original_file_path"] for macro in macros)}
    shared = max(_modified(project.root / name) for name in shared_files)
    times: dict[str, int] = {}
    for name in _parents_first(catalog):
        model = models[name]
        if model.kind == "model":
            node = manifest["nodes"][model.unique_id]
            is_templated = node["depends_on"].get("macros") or "var(" in node["raw_code"]
            inlined = [times[each] for each in model.parents if models[each].materialized == "ephemeral"]
            times[name] = max(_modified(project.root / model.path), shared if is_templated else 0, *inlined)
    return times


def _parents_first(catalog: Catalog) -> list[str]:
    try:
        return list(TopologicalSorter({it.name: it.parents for it in catalog.models.values()}).static_order())
    except CycleError:  # `dbt parse` lets a cycle pass, but nothing of such a project can be built.
        return []


def _statement(model: Model, project: Project) -> Path:
    """dbt writes it each time that it builds the model."""
    return project.target_path / "run" / model.package / model.path


def _test_statement(test: Json, project: Project) -> Path:
    return Path(project.target_path, "run", test["package_name"], test["original_file_path"], test["path"])


def _differs(model: Model, statement: Path) -> bool:
    """A checkout touches files that it leaves the same. An incremental model's statement lacks its SQL."""
    if model.sql is None or model.materialized == "incremental":
        return False
    return "".join(model.sql.split()) not in "".join(statement.read_text("utf-8", "replace").split())


def _note(text: str, names: list[str]) -> tuple[str, ...]:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return (f"{text.format(', '.join(names[:3]) + more)} Run `dbt build`.",) if names else ()


def _modified(path: Path) -> int:
    return (file_stamp(path) or (0, 0))[0]
