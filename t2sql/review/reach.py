"""The models, metrics, exposures and canned questions that are built on a model."""

import re
from functools import cached_property
from pathlib import Path

from t2sql.catalog.calls import resolve_call
from t2sql.catalog.types import Catalog, relation_parts
from t2sql.review.graph import ModelGraph
from t2sql.review.problems import Reach
from t2sql.workspace import Workspace

_TABLE = re.compile(r"\{\{-?(.*?)-?\}\}|\b(?:from|join)\s+([\w.\"`]+)", re.IGNORECASE | re.DOTALL)


class Reaches:
    def __init__(self, workspace: Workspace, graph: ModelGraph) -> None:
        self._workspace, self._graph = workspace, graph

    def of(self, model: str) -> Reach:
        catalog, built = self._workspace.catalog, self._graph.descendants([model])
        metrics = {it.name: {*it.models, *(name for name, _ in it.reads)} for it in catalog.metrics.values()}
        reached = (
            tuple(sorted(name for name, models in readers.items() if not built.isdisjoint(models)))
            for readers in (metrics, catalog.exposures, self._questions)
        )
        return Reach(tuple(sorted(built - {model})), *reached)

    @cached_property
    def question_files(self) -> list[Path]:
        from t2sql.verified.files import find_files

        place = self._workspace.project, self._workspace.settings
        return [*find_files(*place, "questions"), *find_files(*place, "verified")]

    @cached_property
    def _questions(self) -> dict[str, set[str]]:
        """A faulty file is left for `t2sql verify` to report."""
        from t2sql.errors import SetupError
        from t2sql.verified.entry import Entry
        from t2sql.verified.files import load_file

        found: dict[str, set[str]] = {}
        for path in self.question_files:
            try:
                entries = load_file(path, self._workspace.project)
            except SetupError:
                continue
            catalog = self._workspace.catalog
            found |= {it.id: _models_in(it.sql, catalog) for it in entries if isinstance(it, Entry)}
        return found


def _models_in(sql: str, catalog: Catalog) -> set[str]:
    """From the text, because a question's SQL may have holes that keep it from being parsed."""
    named = (
        resolve_call(call, catalog)
        if call
        else catalog.ref(name) or catalog.by_relation(*relation_parts(name))
        for call, name in _TABLE.findall(sql)
    )
    return {model.name for model in named if model}
