"""The two sides: the project as it was on the other target, and as it is now on this one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from t2sql.catalog.load import load_catalog
from t2sql.catalog.types import Catalog
from t2sql.errors import SetupError, Stop
from t2sql.files import digest
from t2sql.pipeline import Pipeline
from t2sql.review.changes import Changes, changes_since, with_relations
from t2sql.workspace import Workspace


@dataclass(frozen=True)
class Targets:
    before: Pipeline
    after: Pipeline
    changes: Changes | None  # None with no --state
    built_before: frozenset[str]
    built_after: frozenset[str]  # on this target itself

    @property
    def deferred(self) -> frozenset[str]:
        """The models that both sides read from the other target."""
        return frozenset(self.built_before & self.after.workspace.catalog.models.keys() - self.built_after)


def open_targets(pipeline: Pipeline, against: str, state: Path | None) -> Targets:
    here = pipeline.workspace
    if here.settings.active_role.target:
        raise SetupError(
            f"The role {here.settings.role} may use only the target {here.settings.active_role.target}, "
            "so it can't compare two. Use a role with no `target` in t2sql.yml."
        )
    there = Workspace(replace(here.given, target=against), here.flags, here.progress)
    if there.warehouse.identity == here.warehouse.identity:
        raise SetupError(f"{against} is the target in use. Name the one with the change with --target.")
    changes = changes_since(here, state) if state else None
    ours, theirs = (load_catalog(each.project, each.state, each.progress) for each in (here, there))
    earlier = _on_target(changes.before, theirs) if changes else theirs
    try:
        built_before = _built(there, earlier)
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
    before = replace(there, declared=earlier)
    sides = (replace(pipeline, workspace=each) for each in (before, after))
    return Targets(next(sides), next(sides), changes, built_before, built_after)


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


def _on_target(earlier: Catalog, target: Catalog) -> Catalog:
    """A state that was parsed for some other target takes the relations of this one."""
    shared = [
        (model, target.models[name])
        for name, model in earlier.models.items()
        if name in target.models and model.relation and model.kind == "model"
    ]
    # Where most agree, the rest were moved by the change, and the target still has them in the old place.
    if 2 * sum(was.relation == now.relation for was, now in shared) > len(shared):
        return earlier
    return _moved(earlier, {name: it.relation for name, it in target.models.items() if it.relation})


def _moved(catalog: Catalog, relations: Mapping[str, str]) -> Catalog:
    """With these models in other relations. The SQL that reads them follows, for labels follow the SQL."""
    moved = {
        model.relation: relations[name]
        for name, model in catalog.models.items()
        if model.relation and relations.get(name, model.relation) != model.relation
    }
    if not moved:
        return catalog
    models = {
        name: replace(
            model,
            relation=model.relation and moved.get(model.relation, model.relation),
            sql=model.sql and with_relations(model.sql, moved),
        )
        for name, model in catalog.models.items()
    }
    fingerprint = digest(catalog.fingerprint, sorted(moved.items()))
    return replace(catalog, models=models, fingerprint=fingerprint, cache=catalog.cache.within("moved"))
