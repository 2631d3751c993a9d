"""A declared metric, as an expression over the columns of frames."""

from dataclasses import replace

from sqlglot import exp

from t2sql.catalog.definitions import Definition, Input, definitions_of
from t2sql.query.draft import SqlDraft
from t2sql.query.measures.frames import Frames
from t2sql.query.metrics.manifest import AS_OF
from t2sql.query.metrics.select import MetricSelect
from t2sql.query.periods import Offset
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.expressions import Expr, as_type, divide, grouped, or_else
from t2sql.query.traits import metric_named
from t2sql.query.types import Condition, Exists
from t2sql.query.walk import leaves

# What a numerator such as `100.0 * cast(a as double)` is made of.
_SCALING = (
    exp.Column,
    exp.Identifier,
    exp.Literal,
    exp.Mul,
    exp.Paren,
    exp.Cast,
    exp.DataType,
    exp.DataTypeParam,
)


class MetricValues:
    def __init__(self, draft: SqlDraft, frames: Frames) -> None:
        self.draft, self.frames = draft, frames
        self.dates: dict[tuple[str, MeasureScope], Expr] = {}  # that each semi-additive metric stands on

    def value(self, name: str, scope: MeasureScope) -> Expr:
        catalog = self.draft.graph.catalog
        models = metric_named(name, catalog).models
        where = tuple(self._anchored(condition, models) for condition in scope.where)
        return self._value(definitions_of(catalog)[name], replace(scope, where=where), ())

    def _anchored(self, condition: Condition, models: tuple[str, ...]) -> Condition:
        """Moves an existence test up to the coarsest model, so that all inputs keep the same parent rows."""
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

    def _value(self, metric: Definition, scope: MeasureScope, filters: tuple[str, ...]) -> Expr:
        if metric.is_formula and not self._compiles_whole(metric):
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
        fill = 0 if metric.is_running_count and not scope.time_group else metric.setting("fill_nulls_with")
        return value if fill is None else or_else(value, fill)

    def _compiles_whole(self, metric: Definition) -> bool:
        formulas = (each for each in metric.tree if each.is_formula)
        return metric.is_plain and not any(_missing_numerator(f, self._expression(f)) for f in formulas)

    def _formula(self, metric: Definition, scope: MeasureScope, filters: tuple[str, ...]) -> Expr:
        """Inputs that need different rows or days are compiled one by one. MetricFlow would give them all
        the same period, and could not move it for an offset."""
        values = {}
        for name, use in _named_inputs(metric).items():
            moved = scope.earlier(Offset(*use.offset)) if use.offset else scope
            values[name] = self._value(use.metric, moved, filters + use.filters)
        formula = self._expression(metric)
        zeroed = _missing_numerator(metric, formula)
        for column in list(formula.find_all(exp.Column)):
            if column.name.lower() in values:
                value = values[column.name.lower()].copy()
                column.replace(or_else(value, 0) if column is zeroed else grouped(value))
        return formula.unnest()

    def _expression(self, metric: Definition) -> Expr:
        if metric.type == "ratio":
            return divide(exp.column("numerator"), as_type(exp.column("denominator"), "double"))
        return exp.paren(self.draft.sql.parse(str(metric.params["expr"])), copy=False)


def _named_inputs(metric: Definition) -> dict[str, Input]:
    """By their names in the metric's expression."""
    if metric.type == "ratio":
        return dict(zip(("numerator", "denominator"), metric.inputs, strict=True))
    return {use.alias.lower(): use for use in metric.inputs}


def _missing_numerator(metric: Definition, formula: Expr) -> exp.Column | None:
    """A sum or count that is divided by other rows. Where it has no rows the rate is 0, not unknown."""
    division, inputs = formula.find(exp.Div), _named_inputs(metric)
    if not division or metric.offsets or not all(isinstance(n, _SCALING) for n in division.this.walk()):
        return None
    rows = {(*use.metric.sources, use.filters, use.metric.filters) for use in inputs.values()}
    columns: list[exp.Column] = list(division.this.find_all(exp.Column))
    use = inputs.get(columns[0].name.lower()) if len(columns) == 1 else None
    return columns[0] if use and use.metric.sums_or_counts and len(rows) > 1 else None
