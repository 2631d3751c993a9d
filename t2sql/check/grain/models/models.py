"""Each model's grain and the owners of its columns: from its declarations, and from its own SQL."""

import pickle
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key, Model
from t2sql.check.bind.resolve import know_outputs, outputs_of, resolve
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.budget import TooComplex, budget
from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.algebra.relation import Template
from t2sql.check.grain.models.analysis import Analysis
from t2sql.check.grain.models.templates import declared_template, is_own, opaque_template
from t2sql.check.grain.operators.pruning import bits_by_column
from t2sql.check.grain.operators.summaries import keys_of
from t2sql.check.model_proof import Grain
from t2sql.check.rejection import Rejected
from t2sql.check.summaries import Summaries, Summary, fingerprint

_TEMPLATES_KEPT = 512  # One takes some 50 kB, and a project may have 20,000 models.
# What the macros of dbt_utils leave where they can't list a table's columns.
_UNFINISHED = re.compile(r"This star is only output during dbt compile|\bselect\s+from\b", re.IGNORECASE)
_UNION_MARK = "_dbt_source_relation"  # the one column that `union_relations` always gives
_TOO_EARLY = "dbt compiled it before its parents were built, so a macro had no columns to list."


class Analysed(NamedTuple):
    summary: Summary
    analysis: Analysis | None = None  # None if the model is opaque
    rejected: Rejected | None = None


class Models:
    """Analyses a model when it is first asked for, after the models that it reads."""

    def __init__(self, catalog: Catalog, summaries: Summaries | None = None) -> None:
        self.catalog = catalog
        self.summaries = summaries or Summaries(catalog)
        self._templates = lru_cache(_TEMPLATES_KEPT)(self._template)
        self._keys: dict[str, tuple[Key, ...]] = {}
        self._listed: set[str] = set()  # the binder has their columns
        self._bits: dict[str, dict[str, int]] = {}
        self._plain: dict[str, bool] = {}

    def summary(self, name: str) -> Summary:
        return self.summaries.get(name, self.summarise)

    def template(self, name: str) -> Template:
        self.summary(name)  # Only this finds a cycle.
        if name in self.summaries.cyclic:
            return opaque_template(self.catalog.models[name], self.catalog)
        return self._templates(name)

    def earlier_rows(self, name: str) -> Template:
        """An incremental model reads itself, and there it is a table like any other."""
        return declared_template(self.catalog.models[name], self.catalog)

    def bits_by_column(self, name: str) -> dict[str, int]:
        if name not in self._bits:
            self._bits[name] = bits_by_column(self.template(name))
        return self._bits[name]

    def grain(self, name: str) -> Grain:
        return self.summary(name).grain

    def is_from_a_source(self, name: str) -> bool:
        return self.summary(name).is_from_a_source

    def keys(self, name: str) -> tuple[Key, ...]:
        if name not in self._keys:
            declared = [key for key in self.catalog.models[name].keys if key.proves]
            self._keys[name] = (*declared, *self._derived_keys(name, declared))
        return self._keys[name]

    def is_plain(self, name: str) -> bool:
        """No value occurs on two of its rows."""
        if name not in self._plain:
            relation = self.template(name).relation
            values = [*relation.columns.values(), relation.rest]
            is_counted = not relation.units[0].flaw
            self._plain[name] = is_counted and all(value and is_own(value, relation) for value in values)
        return self._plain[name]

    def list_columns(self, names: Iterable[str]) -> None:
        """Gives the binder their columns from their summaries, so that it need not read their SQL."""
        for name in names:
            if name not in self._listed and name in self.catalog.models:
                summary = self.summary(name)
                know_outputs(self.catalog, name, summary.outputs, has_more=summary.has_more_outputs)
                self._listed.add(name)

    def read(self, model: Model) -> Statement:
        """Raises Rejected."""
        self.list_columns({*model.parents} - {model.name})
        statement = resolve(model.sql or "", self.catalog, owner=model)
        for name in statement.models:
            if name != model.name:
                self.summary(name)
        return statement

    def summarise(self, model: Model) -> Summary:
        return self.analyse(model).summary

    @budget()
    def analyse(self, model: Model) -> Analysed:
        """Whatever goes wrong, only this model's SQL is lost."""
        if _UNFINISHED.search(model.sql or ""):
            return Analysed(self._opaque(Summary(None), model, _TOO_EARLY))
        try:
            statement = self.read(model)
        except Rejected as rejected:  # As with SQL that is not known, its declarations are all there is.
            if _UNION_MARK in (model.sql or ""):
                return Analysed(self._opaque(Summary(None), model, _TOO_EARLY))
            return Analysed(Summary(None, opaque=rejected.report.findings[0].message), rejected=rejected)
        except Exception as error:
            return Analysed(self._opaque(Summary(None), model, _why_opaque(error)))
        if [*statement.outputs.fields] == [_UNION_MARK] and not statement.outputs.unlisted:
            return Analysed(self._opaque(Summary(None), model, _TOO_EARLY))
        summary = _outline(statement, model)
        if model.name in self.summaries.cyclic:
            return Analysed(self._opaque(summary, model, "It reads itself through other models."))
        try:
            analysis = Analysis(model, statement, self)
            if statement.unexpanded and model.kind == "model":
                return Analysed(self._opaque(summary, model, None), analysis)
            summary = replace(summary, grain=analysis.grain, is_from_a_source=self._passes_on(analysis))
            return Analysed(_with_template(summary, analysis.template()), analysis)
        except Exception as error:
            return Analysed(self._opaque(summary, model, _why_opaque(error)))

    def _template(self, name: str) -> Template:
        pickled = self.summary(name).template
        return (
            pickle.loads(pickled) if pickled else declared_template(self.catalog.models[name], self.catalog)
        )

    def _passes_on(self, analysis: Analysis) -> bool:
        grain, read = analysis.grain, analysis.statement.models
        if grain.assumes or grain.causes or grain.rows_of[0] == analysis.model.name:
            return False
        return (
            self.is_from_a_source(grain.rows_of[0]) if grain.rows_of[0] in read else not (read or grain.keys)
        )

    def _opaque(self, summary: Summary, model: Model, why: str | None) -> Summary:
        return _with_template(replace(summary, opaque=why), opaque_template(model, self.catalog))

    def _derived_keys(self, name: str, declared: list[Key]) -> list[Key]:
        relation, chase = self.template(name).relation, self.template(name).facts.chase()
        columns = relation.columns
        return [
            Key(
                frozenset(key),
                f"the SQL of {name}",
                nulls_distinct=not holds(
                    relation.row, chase.given(all_of(columns[n].same for n in key)).known
                ),
            )
            for key in keys_of(
                chase, {n: value.same | value.filled for n, value in columns.items()}, relation.row
            )
            if not any(each.columns <= set(key) and not each.where for each in declared)
        ]


def _outline(statement: Statement, model: Model) -> Summary:
    outputs, has_more = outputs_of(statement)
    return Summary(
        None,
        outputs=outputs,
        has_more_outputs=has_more,
        reads=tuple(name for name in statement.models if name not in (*model.parents, model.name)),
        reads_outside=any(table.meta_get("outside") for table in statement.find(exp.Table)),
    )


def _with_template(summary: Summary, template: Template) -> Summary:
    facts, relation = template
    seen = fingerprint(facts.rules, facts.guesses, relation)
    return replace(summary, template=pickle.dumps(template, protocol=5), seen=seen)


def _why_opaque(error: Exception) -> str:
    if isinstance(error, TooComplex | RecursionError):
        return "Its analysis passed the size limit."
    return f"Its analysis failed ({type(error).__name__})."
