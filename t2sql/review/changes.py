"""What has changed since another run of dbt, and what is built from it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from t2sql.catalog.types import Catalog, Digests, Model
from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.project import file_stamp
from t2sql.review.graph import ModelGraph
from t2sql.workspace import Workspace

# What `run_started_at` and `invocation_id` leave in compiled SQL.
_OF_THE_RUN = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d{6}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


@dataclass(frozen=True)
class Changes:
    before: Catalog  # as that run had it, with its own relations
    now: Catalog
    edited: frozenset[str]  # new models, and those whose SQL, macros, variables or configuration differ
    redeclared: frozenset[str]  # those whose tests or other declarations differ

    @property
    def models(self) -> frozenset[str]:
        return self.edited | self.redeclared

    @property
    def new(self) -> frozenset[str]:
        return self.edited - self.before.models.keys()

    @property
    def removed(self) -> frozenset[str]:
        return frozenset(self.before.models.keys() - self.now.models.keys())

    @property
    def metrics(self) -> frozenset[str]:
        """New ones, and those whose own definition, input or semantic model differs."""
        changed = self.now.metric_digests.items() - self.before.metric_digests.items()
        return frozenset(name for name, _ in changed if name in self.now.metrics)

    @property
    def without_earlier_sql(self) -> frozenset[str]:
        """The edited models that the other run parsed, but did not compile."""
        edited = self.edited - self.new
        return frozenset(it for it in edited if self.now.models[it].sql and not self.before.models[it].sql)

    @cached_property
    def reached(self) -> frozenset[str]:
        """The changed models and their descendants."""
        return frozenset(ModelGraph(self.now).descendants(self.models))

    @cached_property
    def undone(self) -> Catalog:
        """Today's catalog with the change taken back. All else is shared, and so are its cached proofs."""
        old = self.before.models
        restored = {name: self._moved_here(old[name]) for name in (self.models | self.removed) - self.new}
        kept = {name: model for name, model in self.now.models.items() if name not in self.new}
        return replace(
            self.now,
            models=kept | restored,
            joins=self.before.joins,
            refs=self.before.refs,
            fingerprint=digest(self.now.fingerprint, self.before.fingerprint),
        )

    def _moved_here(self, old: Model) -> Model:
        """With today's relations, for the other run may have been on another target."""
        here = self.now.models.get(old.name, old)
        sql = _with_relations(old, self.before, self.now) if old.name in self.edited else here.sql
        return replace(old, relation=old.relation and (here.relation or old.relation), sql=sql)


def changes_since(workspace: Workspace, state: Path) -> Changes:
    """`state` is a manifest.json, or its folder."""
    folder = state.parent if state.name == "manifest.json" else state
    return changes_between(_catalog_of(folder, workspace), workspace.catalog)


def changes_between(before: Catalog, now: Catalog) -> Changes:
    edited, redeclared = set(), set()
    for name, digests in now.digests.items():
        old = before.digests.get(name)
        if old is None or _code_differs(old, digests) or _compiles_differently(name, before, now):
            edited.add(name)
        if old and old.declarations != digests.declarations:
            redeclared.add(name)
    return Changes(before, now, frozenset(edited), frozenset(redeclared))


def _catalog_of(folder: Path, workspace: Workspace) -> Catalog:
    manifest, cache = folder / "manifest.json", workspace.project.cache
    if not manifest.is_file():
        raise SetupError(
            f"No manifest.json in {folder}. --state takes the target folder of an earlier dbt run."
        )
    now = workspace.catalog
    key = digest(manifest.resolve(), file_stamp(manifest), now.semantic_manifest)

    def build() -> Catalog:
        from t2sql.catalog.build import build_earlier_catalog

        catalog = build_earlier_catalog(folder, workspace.project, now)
        return replace(catalog, fingerprint=key, cache=cache.within("earlier"))

    before = cache.get("earlier_catalog", key, build)
    if before.project != now.project:
        raise SetupError(
            f"{manifest} is of the project {before.project}, not {now.project}. "
            "--state takes the target folder of an earlier dbt run of this project."
        )
    return before


def _code_differs(old: Digests, new: Digests) -> bool:
    return old.code != new.code or any(old.macros.get(name, now) != now for name, now in new.macros.items())


def _compiles_differently(name: str, before: Catalog, now: Catalog) -> bool:
    """The only trace that a manifest keeps of a variable's value."""
    old, new = before.models[name], now.models[name]
    # An incremental model's text also depends on whether its table existed.
    if old.sql is None or new.sql is None or old.sql == new.sql or new.materialized == "incremental":
        return False
    texts = _with_relations(old, before, now) or "", new.sql
    return len({"".join(_OF_THE_RUN.sub("", text).split()) for text in texts}) > 1


def _with_relations(old: Model, before: Catalog, now: Catalog) -> str | None:
    """Its earlier SQL, naming each relation as it is named now."""
    names = ModelGraph(before).relations_read(old.name) | {old.name}
    pairs = ((before.models[name].relation, now.models[name].relation) for name in names & now.models.keys())
    moved = {then: here for then, here in pairs if then and here and then != here}
    return with_relations(old.sql, moved) if old.sql else None


def with_relations(sql: str, moved: dict[str, str]) -> str:
    if not moved:
        return sql
    pattern = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{pattern})(?!\w)", lambda match: moved[match[0]], sql)
