"""The two sides: the project as it was on the other target, and as it is now on this one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from t2sql.catalog.load import load_catalog
from t2sql.catalog.nodes import read_nodes
from t2sql.catalog.types import Catalog, Model
from t2sql.errors import SetupError, Stop
from t2sql.files import digest
from t2sql.pipeline import Pipeline
from t2sql.project.artifacts import read_artifacts
from t2sql.review.changes import Changes, changes_since, with_relations
from t2sql.warehouse.profile import load_target
from t2sql.workspace import Workspace

_OF_THE_STATE = ("joins", "refs", "metrics", "saved_queries", "semantic_models", "semantic_manifest")


@dataclass(frozen=True)
class Targets:
    before: Pipeline
    after: Pipeline
    project: Workspace  # as its files stand, with nothing deferred
    changes: Changes | None  # None with no --state
    built_before: frozenset[str]
    built_after: frozenset[str]  # on this target itself

    @property
    def deferred(self) -> frozenset[str]:
        """The models that both sides read from the other target."""
        return frozenset(self.built_before & self.after.workspace.catalog.models.keys() - self.built_after)

    def edits(self, model: str) -> list[object]:
        """Digests of what was edited in its file and its macros. A changed variable leaves none."""
        sides = (self.changes.before, self.changes.now) if self.changes else ()
        if len(found := [side.digests[model] for side in sides if model in side.digests]) < 2:
            return [each.code for each in found]
        was, now = found
        macros = sorted(
            (name, code) for name, code in now.macros.items() if was.macros.get(name, code) != code
        )
        return [was.code, now.code, macros] if was.code != now.code or macros else []


def open_targets(pipeline: Pipeline, against: str, state: Path | None) -> Targets:
    here = pipeline.workspace
    if here.settings.active_role.target:
        raise SetupError(
            f"The role {here.settings.role} may use only the target {here.settings.active_role.target}, "
            "so it can't compare two. Use a role with no `target` in t2sql.yml."
        )
    there = Workspace(replace(here.given, target=against), here.flags, here.progress)
    if load_target(there.project).options == load_target(here.project).options:
        raise SetupError(f"{against} is the target in use. Name the one with the change with --target.")
    changes = changes_since(here, state) if state else None
    ours = load_catalog(here.project, here.state, here.progress)
    earlier = _moved(_undone(ours, changes) if changes else ours, _relations_on(there, changes))
    # What dbt's last run left unfinished says nothing of the other target.
    earlier = replace(earlier, outdated=frozenset(), partial=frozenset())
    before = replace(there, declared=earlier, is_earlier=True)
    try:
        built_before = _built(before, earlier)
    except Stop as stop:
        raise SetupError(f"Cannot read the target {against}. {stop.reason}") from stop
    if not built_before:
        raise SetupError(f"No model is built on the target {against}, so there is nothing to compare with.")
    built_after = _built_here(here, ours, may_be_empty=changes is not None)
    relations = {name: earlier.models[name].relation or "" for name in built_before - built_after}
    deferring = replace(here.given, defer_to=against if relations else None)
    # After a change to metrics alone nothing is built here, and this target may not even exist.
    project = deferring if built_after else there.given
    after = Workspace(project, here.flags, here.progress, declared=_moved(ours, relations))
    sides = (replace(pipeline, workspace=each) for each in (before, after))
    return Targets(next(sides), next(sides), here, changes, built_before, built_after)


def _built(workspace: Workspace, catalog: Catalog) -> frozenset[str]:
    models = [model for model in catalog.models.values() if model.kind != "source"]
    return frozenset(workspace.warehouse.columns(models))


def _built_here(workspace: Workspace, catalog: Catalog, *, may_be_empty: bool) -> frozenset[str]:
    try:
        built, reason = _built(workspace, catalog), "Build the change with `dbt build`."
    except Stop as stop:
        built, reason = frozenset(), stop.reason
    if not built and not may_be_empty:
        raise SetupError(f"No model is built on this target, so there is nothing to compare. {reason}")
    return built


def _relations_on(target: Workspace, changes: Changes | None) -> dict[str, str]:
    manifest = read_artifacts(target.project, target.state.inputs, target.progress).manifest
    parsed = read_nodes(manifest, target.project.root).catalog.models
    relations = {name: model.relation for name, model in parsed.items() if model.relation}
    earlier = changes.before.models if changes else {}
    stated = {name: it.relation for name, it in earlier.items() if it.relation and it.kind != "source"}
    # If most relations agree, the state came from that target, so it locates moved and removed models.
    agreeing = len(stated.items() & relations.items())
    return relations | stated if 2 * agreeing > len(stated.keys() & relations.keys()) else relations


def _undone(now: Catalog, changes: Changes) -> Catalog:
    """With the state's metrics and changed models. The rest keep today's SQL, which a state may lack."""

    def restored(name: str, model: Model) -> Model:
        if name not in changes.models | changes.removed:
            return now.models[name]
        today = now.models.get(name, model)
        # Labels follow today's SQL, as they do for any question on that target, but it proves nothing.
        known = model if model.sql else replace(model, sql=today.sql, outdated=True)
        return replace(known, is_time_spine=today.is_time_spine)

    undone = changes.undone
    return replace(
        now,
        models={name: restored(name, model) for name, model in undone.models.items()},
        fingerprint=undone.fingerprint,
        cache=now.cache.within("undone"),
        **{name: getattr(changes.before, name) for name in _OF_THE_STATE},
    )


def _moved(catalog: Catalog, relations: Mapping[str, str]) -> Catalog:
    """With these models in other relations. The SQL that reads them follows, for labels follow the SQL."""
    moved = {
        model.relation: relations[name]
        for name, model in catalog.models.items()
        if model.relation and relations.get(name, model.relation) != model.relation
    }
    models = {
        name: replace(
            model,
            relation=model.relation and moved.get(model.relation, model.relation),
            sql=model.sql and with_relations(model.sql, moved),
        )
        for name, model in catalog.models.items()
    }
    fingerprint = digest(catalog.fingerprint, sorted(moved.items()))
    placed = replace(
        catalog,
        models=models,
        fingerprint=fingerprint,
        cache=catalog.cache.within(f"in-{digest(sorted(moved.values()))}"),
    )
    return replace(placed, semantic_manifest=catalog.semantic_manifest and _semantic_manifest(placed, moved))


def _semantic_manifest(catalog: Catalog, moved: dict[str, str]) -> str:
    """MetricFlow reads the relations that this names."""
    manifest = json.loads(catalog.semantic_manifest or "{}")
    for source in manifest.get("semantic_models") or []:
        if model := catalog.models.get(catalog.semantic_models.get(source["name"], "")):
            source["node_relation"]["relation_name"] = (
                model.relation or source["node_relation"]["relation_name"]
            )
    configuration = manifest.get("project_configuration") or {}
    places = [(spine["node_relation"], "relation_name") for spine in configuration.get("time_spines") or []]
    places += [(older, "location") for older in configuration.get("time_spine_table_configurations") or []]
    for holder, key in places:
        holder[key] = moved.get(holder[key], holder[key])
    return json.dumps(manifest, ensure_ascii=False)
