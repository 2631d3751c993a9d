"""Proves dbt models, each once for each state of its SQL and its parents. A cached proof needs no parser."""

from __future__ import annotations

import gc
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from t2sql.catalog.types import Catalog, Model
from t2sql.check.assumptions import Assumption
from t2sql.check.model_proof import ModelProof
from t2sql.check.summaries import Summaries, Summary
from t2sql.check.workers import in_order, worker_count

if TYPE_CHECKING:
    from t2sql.check.checker import Checker

_MANY = 20  # With this many models to analyse and more to come, other processes pay for their start.


class ModelProver:
    def __init__(
        self, catalog: Catalog, summaries: Summaries | None = None, checker: Checker | None = None
    ) -> None:
        self.catalog = catalog
        self.summaries = summaries or Summaries(catalog)
        if checker:
            self._checker = checker

    def prove(self, name: str) -> ModelProof:
        proof = self._proved(name).proof
        assert proof
        return proof

    def prove_all(self, names: Iterable[str]) -> dict[str, ModelProof]:
        """In the order of `names`."""
        wanted = dict.fromkeys(names)
        self._settle_all(wanted, wanted)
        return {name: self.prove(name) for name in wanted}

    def summarise_all(self, names: Iterable[str]) -> None:
        """Ahead of questions about each of many models, so that all cores share the work."""
        self._settle_all(names, ())

    def _settle_all(self, names: Iterable[str], wanted: Collection[str]) -> None:
        """Those in `wanted` get a proof too."""
        order = list(parents_first(self.catalog, names))
        analysed = 0
        for at, name in enumerate(order):
            if analysed == _MANY and len(order) - at > 2 * _MANY:
                self._in_workers(order[at:], wanted)
                analysed += 1
            found = self.summaries.find(name, self._summarise)
            if found is None or (name in wanted and found.proof is None):
                analysed += bool(self.catalog.models[name].sql)
                self._settled(name, wanted)

    def _in_workers(self, names: list[str], wanted: Collection[str]) -> None:
        """They hand each other their summaries through the cache."""
        if self.catalog.cache.folder and (workers := worker_count()):
            places = {name: at for at, name in enumerate(names) if self.catalog.models[name].sql}
            needs = {
                name: [each for each in self.catalog.models[name].parents if places.get(each, at) < at]
                for name, at in places.items()
            }
            for name, summary in in_order(needs, lambda name: self._settled(name, wanted), workers):
                self.summaries.note(name, summary, self._summarise)

    def _settled(self, name: str, wanted: Collection[str]) -> Summary:
        summary = self._proved(name) if name in wanted else self.summaries.get(name, self._summarise)
        gc.collect(0)  # A syntax tree is a cycle. It costs half as much to free while the processor has it.
        return summary

    def _proved(self, name: str) -> Summary:
        summary = self.summaries.find(name, self._summarise)
        if summary is None or summary.proof is None:
            summary = self._checker.prove_model(self.catalog.models[name], fix=False)
            self.summaries.keep(name, summary)
        return summary

    def upstream(self, assumption: Assumption) -> tuple[Assumption, ...]:
        """Assumptions that are enough for this one, on models as near to the sources as will do."""
        found: dict[Assumption, None] = {}
        waiting, seen = [assumption], set()
        while waiting:
            if (each := waiting.pop()) not in seen:
                seen.add(each)
                above = self._on_parents(each)
                waiting += reversed(above)
                found |= {} if above else {each: None}
        return tuple(found)

    def _on_parents(self, assumption: Assumption) -> tuple[Assumption, ...]:
        model = self.catalog.models.get(assumption.model)
        if model is None or assumption.kind == "other" or not model.sql_gives_all_rows:
            return ()
        grain = self.summaries.get(model.name, self._summarise).grain
        needs = () if assumption.kind == "not_null" else grain.assumes
        if any(each.kind == "other" for each in needs):
            return ()
        if (
            assumption.kind == "unique"
            and assumption.nulls_distinct
            and any({*key} <= {*assumption.columns} for key in grain.assumed_keys)
        ):
            return needs
        copies = dict(grain.copies)
        named = {*assumption.columns, *assumption.bounds, *(each.column for each in assumption.conditions)}
        if grain.conditions is None or not copies or not named <= copies.keys():
            return ()
        if not self.is_staged(grain.rows_of[0]):
            return ()
        conditions = {
            *grain.conditions,
            *(c._replace(column=copies[c.column]) for c in assumption.conditions),
        }
        own = replace(
            assumption,
            model=grain.rows_of[0],
            columns=tuple(sorted({copies[name] for name in assumption.columns})),
            conditions=tuple(sorted(conditions)),
            bounds=tuple(copies[name] for name in assumption.bounds),
        )
        return own, *needs

    def columns(self, name: str) -> frozenset[str] | None:
        """Those that its SQL gives, in lower case. None if it may give more."""
        summary = self.summaries.get(name, self._summarise)
        return (
            None if summary.has_more_outputs else frozenset(text.lower() for text, _ in summary.outputs or ())
        )

    def is_staged(self, name: str) -> bool:
        """It names its columns, as a source and a bare `select *` over one do not."""
        model = self.catalog.models[name]
        if model.kind != "model" or not model.relation:
            return False
        summary = self.summaries.get(name, self._summarise)
        are_copies = all(own == theirs for own, theirs in summary.grain.copies)
        is_bare = are_copies and len(summary.grain.copies) == len(summary.outputs or ())
        parents = (self.catalog.models[each].kind for each in model.parents if each in self.catalog.models)
        return not (is_bare and summary.is_from_a_source and "model" not in parents and _has_a_star(model))

    def _summarise(self, model: Model) -> Summary:
        return self._checker.prover.models.summarise(model)

    @cached_property
    def _checker(self) -> Checker:
        from t2sql.check.access import Access
        from t2sql.check.checker import Checker
        from t2sql.settings import Settings

        return Checker(Access(self.catalog, Settings()), self.summaries)


def parents_first(catalog: Catalog, names: Iterable[str]) -> Iterator[str]:
    """These models and their ancestors."""
    seen: set[str] = set()
    stack = [("", iter(names))]
    while stack:
        name = next(stack[-1][1], None)
        if name is None:
            if finished := stack.pop()[0]:
                yield finished
        elif name not in seen and name in catalog.models:
            seen.add(name)
            stack.append((name, iter(catalog.models[name].parents)))


def _has_a_star(model: Model) -> bool:
    return "*" in (model.sql or "")
