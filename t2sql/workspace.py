"""One project as it stands now, and the parts that work on it. Each is built when first needed."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from t2sql.catalog import glossary
from t2sql.catalog.builds import gap_notes, lag_notes
from t2sql.catalog.load import State, load_catalog, project_state, with_glossary, with_warehouse_columns
from t2sql.files import Cache
from t2sql.project import Project, file_stamp, find_project
from t2sql.settings import FILE_NAME, Settings, load_settings

if TYPE_CHECKING:
    from t2sql.catalog import Catalog
    from t2sql.catalog.observed import ObservedColumns
    from t2sql.catalog.search import SearchIndex
    from t2sql.catalog.types import Model
    from t2sql.check.access import Access
    from t2sql.check.checker import Checker
    from t2sql.evidence import WarehouseEvidence
    from t2sql.history.log import History
    from t2sql.llm.writer import Writer
    from t2sql.plan.planner import Planner
    from t2sql.plan.values import ValueIndex
    from t2sql.query.compiler import Compiler
    from t2sql.verified.questions import VerifiedQuestions
    from t2sql.warehouse.client import Warehouse

Progress = Callable[[str], None]

# How long a column list is kept from a warehouse that cannot say whether it has changed.
COLUMNS_TTL_SECONDS = 600


@dataclass
class Workspace:
    given: Project  # before the role chooses its target
    flags: Mapping[str, object]
    progress: Progress
    observed: Mapping[str, ObservedColumns] | None = None
    declared: Catalog | None = None  # in place of what the project's files declare
    is_earlier: bool = False  # than the files, so the glossary may name what it lacks

    def __post_init__(self) -> None:
        self._own_files_stamp = self._stamp_own_files()
        self.settings: Settings = load_settings(self.given.root, self.flags)
        self.project = replace(self.given, target=self.settings.active_role.target or self.given.target)
        self._next_look = 0.0
        self._columns_key: object = None

    @classmethod
    def open(
        cls,
        project_dir: Path | str | None = None,
        *,
        profiles_dir: Path | str | None = None,
        target: str | None = None,
        target_path: str | None = None,
        demo: bool = False,
        settings: Mapping[str, object] | None = None,
        progress: Progress = lambda _: None,
    ) -> Workspace:
        """`settings` override t2sql.yml, and are keyed by path: `role`, `limits.max_rows`."""
        if demo:
            from t2sql.demo import demo_project

            return cls(demo_project(progress), settings or {}, progress)
        return cls(find_project(project_dir, profiles_dir, target, target_path), settings or {}, progress)

    def refreshed(self) -> Workspace:
        """Itself, or a new one if the project or its settings have changed."""
        started = time.monotonic()
        if "state" not in self.__dict__ or started < self._next_look:
            return self
        same_settings = self._stamp_own_files() == self._own_files_stamp
        if not same_settings or project_state(replace(self.project)).key != self.state.key:
            return replace(self, observed=None)
        # Looking at thousands of files must not slow a batch: spend a twentieth of the time on it.
        if len(self.state.inputs.files) > 500:
            self._next_look = started + 20 * (time.monotonic() - started)
        return self

    def with_warehouse_columns(self) -> Workspace:
        """Itself, or a new one whose catalog has every built column and its type. May raise Stop."""
        key = self._key_for_columns()
        if key == self._columns_key:
            return self
        observed = self._warehouse_cache.load("columns", key)
        if observed is None:
            with self.warehouse.session():  # The first connection tells the version.
                observed = self.warehouse.columns(self._queryable_models())
                key = self._key_for_columns()
            self._warehouse_cache.save("columns", key, observed)
        newer = self
        if observed != self.observed:
            newer = replace(self, observed=observed)
            kept = ("state", "_declared", "warehouse", "history")
            newer.__dict__.update({name: self.__dict__[name] for name in kept if name in self.__dict__})
        newer._columns_key = key
        return newer

    @cached_property
    def probe(self) -> WarehouseEvidence:
        """Runs a query that t2sql wrote for its own use, under the same cost limits."""
        from t2sql.evidence import WarehouseEvidence

        return WarehouseEvidence(self.warehouse, self.catalog, self.project.cache)

    @cached_property
    def build_notes(self) -> tuple[str, ...]:
        """Why a word or a join may be unknown: dbt has not built all that the files declare."""
        visible = self.access.visible.models
        built = [model for model in visible.values() if model.relation and model.kind == "model"]
        absent = [it.name for it in built if self.observed is not None and it.name not in self.observed]
        return gap_notes(self.catalog, absent) + lag_notes(self.catalog, visible)

    def _stamp_own_files(self) -> object:
        return [file_stamp(self.given.root / name) for name in (FILE_NAME, glossary.FILE_NAME)]

    def _queryable_models(self) -> list[Model]:
        readable = self.settings.access
        kinds = {"model", "snapshot", *["seed"] * readable.seeds, *["source"] * readable.sources}
        return [model for model in self._declared.models.values() if model.kind in kinds]

    def _key_for_columns(self) -> object:
        version = self.warehouse.version() or time.time() // COLUMNS_TTL_SECONDS
        return self.state.key, self.declared and self.declared.fingerprint, version, self.settings.access

    @property
    def _warehouse_cache(self) -> Cache:
        """For all that was learned from the warehouse."""
        cache = self.project.cache.within(f"warehouse-{self.warehouse.identity}")
        return cache.within("compared") if self.declared else cache

    @cached_property
    def state(self) -> State:
        return project_state(self.project)

    @cached_property
    def _declared(self) -> Catalog:
        return self.declared or load_catalog(self.project, self.state, self.progress)

    @cached_property
    def catalog(self) -> Catalog:
        """Hidden columns included. `access.visible` is what may be shown."""
        catalog = self._declared
        if self.observed is not None:
            catalog = with_warehouse_columns(catalog, self.observed, self._warehouse_cache)
        return with_glossary(catalog, self.project, strict=not self.is_earlier)

    @cached_property
    def access(self) -> Access:
        from t2sql.check.access import Access

        return Access(self.catalog, self.settings)

    @cached_property
    def checker(self) -> Checker:
        from t2sql.check.checker import Checker

        return Checker(self.access)

    @cached_property
    def warehouse(self) -> Warehouse:
        from t2sql.warehouse.client import Warehouse

        return Warehouse(self.project, self.settings.limits, self._queryable_models, self.settings.timezone)

    @cached_property
    def compiler(self) -> Compiler:
        from t2sql.query.compiler import Compiler

        return Compiler(self.checker, self.settings, self.probe)

    @cached_property
    def search(self) -> SearchIndex:
        from t2sql.catalog.search import SearchIndex

        return SearchIndex(self.access.visible)

    @cached_property
    def values(self) -> ValueIndex:
        from t2sql.plan.values import ValueIndex

        return ValueIndex(self.access.visible, self.warehouse)

    @cached_property
    def planner(self) -> Planner:
        from t2sql.plan.planner import Planner

        return Planner(self.compiler, self.values, self.access.hidden_terms)

    @cached_property
    def verified(self) -> VerifiedQuestions:
        from t2sql.verified.questions import VerifiedQuestions

        return VerifiedQuestions(self.project, self.settings, self.checker, self.values)

    @cached_property
    def llm(self) -> Writer:
        from t2sql.llm.writer import Writer

        return Writer(self.settings, self.access, self.compiler.graph, self.values, self.verified.examples)

    @cached_property
    def history(self) -> History:
        from t2sql.history.log import History
        from t2sql.history.reach import ReadableRoles

        return History(self.project, ReadableRoles.of(self.settings))
