"""A declared metric, as an expression over the columns of frames."""

from dataclasses import replace

from sqlglot import exp

from t2sql.query.dialect import Expr, as_type, divide, grouped, or_else
from t2sql.query.draft import Draft
from t2sql.query.frames import Frames
from t2sql.query.metrics.definitions import Definition, definitions_of
from t2sql.query.metrics.manifest import AS_OF
from t2sql.query.metrics.select import MetricSelect
from t2sql.query.scope import Scope
from t2sql.query.traits import metric_named
from t2sql.query.types import Condition, Exists
from t2sql.query.walk import leaves


class MetricValues:
    def __init__(self, draft: Draft, frames: Frames) -> None:
        self.draft, self.frames = draft, frames
        self.dates: dict[tuple[str, Scope], Expr] = {}  # that each semi-additive metric stands on

    def value(self, name: str, scope: Scope) -> Expr:
        catalog = self.draft.graph.catalog
        models = metric_named(name, catalog).models
        where = tuple(self._anchored(condition, models) for condition in scope.where)
        return self._value(definitions_of(catalog)[name], replace(scope, where=where), ())

    def _anchored(self, condition: Condition, models: tuple[str, ...]) -> Condition:
        """Line totals per order, "for orders with a red item", takes all the lines of those orders."""
        graph = self.draft.graph
        tested = [each for each in leaves([condition]) if isinstance(each, Exists)]
        for whole in models if len(models) > 1 and tested else ():
            many = [
                path
                for each in tested
                for path in graph.paths(whole, each.model, each.via, children_first=True)
            ]
            if all(graph.has_one(part, whole) for part in models) and not any(p.to_one for p in many):
                return Exists(whole, (condition,))
        return condition

    def _value(self, metric: Definition, scope: Scope, filters: tuple[str, ...]) -> Expr:
        if metric.is_formula and not metric.is_plain:
            return self._formula(metric, scope, filters + metric.filters)
        source = (metric.sources[0] if metric.is_plain else metric.name, filters)
        frame = self.frames.frame(
            source,
            scope,
            f"{metric.sources[0].semantic_model}_metrics" if metric.is_plain else f"{metric.name}_metric",
            lambda frame: MetricSelect(self.draft, metric, filters, frame).build(),
        )
        value = self.frames.column(frame, metric.name, metric.name)
        if metric.balance and not scope.offsets and scope.groups == self.frames.groups:
            self.dates[metric.name, scope] = self.frames.column(frame, AS_OF, AS_OF)
        fill = metric.setting("fill_nulls_with")
        return value if fill is None else or_else(value, fill)

    def _formula(self, metric: Definition, scope: Scope, filters: tuple[str, ...]) -> Expr:
        """Inputs that need different rows or days are compiled one by one. MetricFlow would give them all
        the same period, and could not move it for an offset."""
        inputs = []
        for use in metric.inputs:
            moved = scope.earlier(use.offset) if use.offset else scope
            inputs.append(self._value(use.metric, moved, filters + use.filters))
        if metric.type == "ratio":
            return divide(inputs[0], as_type(inputs[1], "double"))
        values = {use.alias.lower(): value for use, value in zip(metric.inputs, inputs, strict=True)}

        def fill(node: Expr) -> Expr:
            named = isinstance(node, exp.Column) and node.name.lower() in values
            return grouped(values[node.name.lower()].copy()) if named else node

        return self.draft.sql.parse(str(metric.params["expr"])).transform(fill)
