"""Which columns and metrics say what a model's rows are worth."""

from __future__ import annotations

import re
from functools import cache, cached_property
from typing import TYPE_CHECKING

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.entities import source_system
from t2sql.catalog.roles.units import CENTS, unit_of
from t2sql.catalog.types import Column, Metric
from t2sql.language.forms import has_word
from t2sql.language.tokens import words_of

if TYPE_CHECKING:
    from t2sql.plan.schema import Schema


class Money:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.columns = cache(self._columns)

    def amounts(self, model: str) -> list[str]:
        """The columns that say what a row is worth, and add up."""
        return [it for it in self.columns(model) if naming.adds_up(self._schema.column(model, it))]

    @cached_property
    def metrics(self) -> list[Metric]:
        return [
            it
            for model in self._schema.additive_metrics
            for it in self._schema.metrics_of(model)
            if self.is_metric(it)
        ]

    def is_metric(self, metric: Metric) -> bool:
        column = self.summed_column(metric)
        named = naming.is_money(Column(metric.name, "decimal"))
        return metric.measures[0].agg == "sum" and (named or bool(column and naming.is_money(column)))

    def is_takings(self, said: str, column: Column) -> bool:
        """The question calls it "revenue", so it adds up, whatever its name."""
        return naming.is_money(column) and has_word(words_of(said)[-1:], "takings")

    def may_be_in_cents(self, model: str) -> bool:
        """Its source system keeps some amounts in cents, so one that names no unit may be too."""
        return source_system(model) in self._systems_in_cents

    @cached_property
    def _systems_in_cents(self) -> set[str]:
        models = (it for it in self._schema.catalog.models.values() if source_system(it.name))
        amounts = (
            (it.name, unit_of(column))
            for it in models
            for column in it.columns.values()
            if column.description
        )
        return {source_system(name) for name, unit in amounts if unit and unit.name == CENTS}

    def summed_column(self, metric: Metric) -> Column | None:
        """The column that a simple metric adds up."""
        first = metric.measures[0]
        return (
            self._schema.model(first.model).field(first.expression)
            if metric.type == "simple" and first.agg == "sum"
            else None
        )

    def _columns(self, model: str) -> list[str]:
        """The columns that may say what a row is worth. One named for the row itself comes alone."""
        owner = self._schema.model(model)
        found = {name: column for name, column in owner.columns.items() if naming.is_money(column)}
        # The glossary may give the same amount in a better unit.
        restated = {
            it: key
            for key, column in owner.computed.items()
            if column.unit
            for it in found
            if re.fullmatch(rf"\W*{it}\W* / 100(\.0)?", column.expression or "")
        }
        return [restated.get(name, name) for name in self._worth_columns(model, found)]

    def _worth_columns(self, model: str, found: dict[str, Column]) -> list[str]:
        owner = self._schema.model(model)
        plain = [
            name
            for name, column in found.items()
            if all(
                has_word([w], "amounts") or has_word([w], "money_units")
                for w in naming.own_words(owner, column)
            )
        ]
        totals = [name for name, column in found.items() if not naming.is_per_unit(column)]
        lines = (
            child
            for child in self._schema.children(model)
            if self._schema.is_part_of(child, model) and not self._schema.reaches(model, child)
        )
        if plain or any(
            naming.is_money(c) for line in lines for c in self._schema.model(line).columns.values()
        ):
            return plain  # beside the amounts of its lines, a charge is not what a row is worth
        return totals if self._schema.quantities(model) else list(found)
