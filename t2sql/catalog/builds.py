"""What the user's dbt left in `target/`, set against the files as they are now.

These files can't say what a warehouse holds, so nothing here proves anything. They only give reasons for
doubt: a warning on an answer, or a column that stays hidden.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from t2sql.catalog.meta import Json
from t2sql.catalog.types import Catalog, Model
from t2sql.project import Project
from t2sql.project.locate import PROJECT_FILE, modified
from t2sql.text import first_few

# What `--empty` and `--sample` put in the place of a `ref()`.
_CUT_INPUT = re.compile(
    r"\(select \* from \S+ where (false limit 0\)|\S+ >= \S*'\d{4}-[^']*'.{0,30} and \S+ < )"
)
_OWN_SUBQUERY = re.compile(r"\(select \* from \{\{")
_PARTIAL = "partial success"
_TIME_OR_ID = re.compile(r"'[\da-f][\da-f:.+T-]*'")  # what `run_started_at` and `invocation_id` leave
# What stands before and after a model's SQL in dbt's statement, white space and brackets aside.
_WRAPPERS = (
    ("as", ";|$|withnoschemabinding"),
    ("from", "asmodel_subq"),  # a contract
    ("select*from", "orderby"),  # Snowflake's `cluster_by`
)


def find_outdated(
    catalog: Catalog, manifest: Json, unfinished: dict[str, str], project: Project
) -> frozenset[str]:
    """The models whose relation came from other SQL than today's."""
    outdated: set[str] = set()
    changed: dict[str, int] = {}  # the last real change to it or to an ancestor
    for name, edited in _edit_times(catalog, manifest, project).items():
        model = catalog.models[name]
        statement = _statement(manifest["nodes"][model.unique_id], project)
        built = modified(statement)
        differs = unfinished.get(model.unique_id) == "error" or (
            built > 0 and _differs(model, catalog, statement, edited_since=built < edited)
        )
        upstream = max((changed.get(parent, 0) for parent in model.parents), default=0)
        changed[name] = max(upstream, edited if differs or edited <= built else 0)
        holds_old_rows = model.materialized != "view" and 0 < built < upstream
        if differs or holds_old_rows or any(parent in outdated for parent in model.parents):
            outdated.add(name)
    return frozenset(outdated)


def find_partial(
    catalog: Catalog, manifest: Json, unfinished: dict[str, str], project: Project
) -> frozenset[str]:
    """The models whose last build left rows out, and those that have been made from them since."""
    since: dict[str, int] = {}
    for model in (catalog.models[name] for name in _parents_first(catalog)):
        if model.kind != "model":
            continue
        node = manifest["nodes"][model.unique_id]
        statement = _statement(node, project)
        built = modified(statement)
        inherited = [since[parent] for parent in model.parents if parent in since]
        if unfinished.get(model.unique_id) == _PARTIAL or (built and _read_a_part(model, node, statement)):
            since[model.name] = built
        elif inherited and (model.materialized in ("view", "ephemeral") or built >= min(inherited)):
            since[model.name] = min(inherited)
    return frozenset(since)


def unfinished_builds(run_results: Json, manifest: Json, project: Project) -> dict[str, str]:
    """dbt's status, by unique_id. Any dbt command replaces run_results.json, so it is kept until a rerun."""

    def last_run(unique_id: str) -> int:
        node = manifest["nodes"].get(unique_id)
        if node is None or node["resource_type"] != "model":
            return -1
        statement = _statement(node, project)
        batches = statement.with_suffix("").glob("*.sql")  # A microbatch model has a file for each.
        return max(map(modified, (statement, *batches)))

    kept = project.cache.load("unfinished", None) or []
    found = {key: status for key, status, ran in kept if ran == last_run(key)}
    for result in run_results.get("results") or []:
        if result["status"] in ("error", _PARTIAL) and last_run(result["unique_id"]) >= 0:
            found[result["unique_id"]] = result["status"]
    known = [(key, status, ran) for key, status in found.items() if (ran := last_run(key))]
    project.cache.save("unfinished", None, known)
    return found


def as_built(catalog: Catalog) -> dict[str, Model]:
    """The models, for queries on the relations that the warehouse has now."""
    return catalog.models | {name: replace(catalog.models[name], outdated=True) for name in catalog.outdated}


def lag_notes(catalog: Catalog, names: Collection[str]) -> tuple[str, ...]:
    """Where, among these models, dbt has yet to catch up with the files."""
    partial = sorted(name for name in catalog.partial if name in names)
    outdated = sorted(name for name in catalog.outdated - catalog.partial if name in names)
    return (
        *_note("Rows are missing from {}: dbt ran with --sample or --empty, or a batch failed.", partial),
        *_note("The warehouse has an older build of {} than the project's files describe.", outdated),
    )


def gap_notes(catalog: Catalog, unbuilt: list[str]) -> tuple[str, ...]:
    """What the files declare and the catalog lacks."""
    notes = _note("The warehouse lacks {}, so some of the project's columns are unknown.", unbuilt)
    return notes + catalog.warnings


def compiled_earlier(catalog: Catalog, manifest: Json, project: Project) -> Iterator[tuple[str, str]]:
    """SQL that only the user's own dbt could compile, if it is still current and is for this target."""
    unknown = [model for model in catalog.models.values() if model.kind == "model" and model.sql is None]
    edited = _edit_times(catalog, manifest, project) if unknown else {}
    for model in (model for model in unknown if model.name in edited):
        path = project.target_path / "compiled" / model.package / model.path
        if path.suffix == ".sql" and path.is_file() and modified(path) >= edited[model.name]:
            sql = path.read_text("utf-8", "replace")
            if _reads_its_parents(sql, model, catalog):
                yield model.name, sql


def _edit_times(catalog: Catalog, manifest: Json, project: Project) -> dict[str, int]:
    """When the files that make each model's SQL were last written. Parents come first."""
    models = catalog.models
    macros = [it for it in (manifest.get("macros") or {}).values() if it["package_name"] == catalog.project]
    shared_files = {PROJECT_FILE, "vars.yml", *(macro["original_file_path"] for macro in macros)}
    shared = max(modified(project.root / name) for name in shared_files)
    times: dict[str, int] = {}
    for name in _parents_first(catalog):
        model = models[name]
        if model.kind == "model":
            node = manifest["nodes"][model.unique_id]
            is_templated = node["depends_on"].get("macros") or "var(" in node["raw_code"]
            inlined = [times[each] for each in model.parents if models[each].materialized == "ephemeral"]
            root = project.packages_path / model.package if model.installed else project.root
            times[name] = max(modified(root / model.path), shared if is_templated else 0, *inlined)
    return times


def _parents_first(catalog: Catalog) -> list[str]:
    try:
        return list(TopologicalSorter({it.name: it.parents for it in catalog.models.values()}).static_order())
    except CycleError:  # `dbt parse` lets a cycle pass, but nothing of such a project can be built.
        return []


def _statement(node: Json, project: Project) -> Path:
    """dbt writes it each time that it runs the model."""
    return project.target_path.joinpath("run", node["package_name"], node["original_file_path"])


def _read_a_part(model: Model, node: Json, statement: Path) -> bool:
    text = statement.read_text("utf-8", "replace")
    is_this_target = (model.relation or "").rpartition(".")[0] in text
    return is_this_target and bool(_CUT_INPUT.search(text)) and not _OWN_SUBQUERY.search(node["raw_code"])


def _differs(model: Model, catalog: Catalog, statement: Path, *, edited_since: bool) -> bool:
    """File times cannot tell: a checkout leaves files the same, and a variable changes SQL with no edit."""
    if (
        not (model.sql and model.sql.strip()) or model.materialized == "incremental"
    ):  # Its statement lacks its SQL.
        return False
    text = statement.read_text("utf-8", "replace")
    sql, built = "".join(model.sql.split()), "".join(text.split())
    if edited_since:
        return not _is_whole_body(sql, built)
    schema = (model.relation or "").rpartition(".")[0]
    is_this_target = schema in text and _reads_its_parents(text, model, catalog)
    if not is_this_target or model.materialized not in ("table", "view"):
        return False
    return _TIME_OR_ID.sub("", sql) not in _TIME_OR_ID.sub("", built)


def _is_whole_body(sql: str, statement: str) -> bool:
    """An edit may leave a part of the old SQL: `group by a, b` holds `group by a`. Both lack white space."""
    before, found, after = statement.lower().partition(sql.lower())
    return bool(found) and any(
        before.rstrip("(").endswith(start) and re.match(end, after.lstrip(")")) for start, end in _WRAPPERS
    )


def _reads_its_parents(sql: str, model: Model, catalog: Catalog) -> bool:
    """SQL that was compiled for another target names other relations."""
    return all((catalog.models[parent].relation or "") in sql for parent in model.parents)


def _note(text: str, names: list[str]) -> tuple[str, ...]:
    return (f"{text.format(first_few(names, 3))} Run `dbt build`.",) if names else ()
