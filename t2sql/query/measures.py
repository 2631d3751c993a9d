"""Each kind of measure, as an expression over the columns of frames."""

from dataclasses import replace
from functools import partial

from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.errors import Stop
from t2sql.query.dialect import Expr, as_type, divide, grouped, is_null, never_null, or_else
from t2sql.query.draft import Draft, Names
from t2sql.query.frames import Frame, Frames
from t2sql.query.metrics.values import MetricValues
from t2sql.query.naming import measure_name
from t2sql.query.periods import DAY, Offset
from t2sql.query.rows import Rows, short_name
from t2sql.query.scope import Scope, Settled, same_column
from t2sql.query.traits import is_additive, is_count
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Compare,
    Field,
    Group,
    Measure,
    MetricRef,
    Period,
    Rollup,
    Share,
)

_ARITHMETIC: dict[str, type[exp.Expression]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}


class Measures:
    def __init__(self, draft: Draft, groups: tuple[Group, ...]) -> None:
        self.draft, self.sql, self.catalog = draft, draft.sql, draft.graph.catalog
        self.frames = Frames(draft, groups)
        self.metrics = MetricValues(draft, self.frames)

    def value(self, measure: Measure, scope: Scope) -> Expr:
        self.draft.spend()
        match measure:
            case MetricRef():
                value = self.metrics.value(measure.name, scope.narrowed(measure.where))
            case Aggregate():
                value = self._aggregate(measure, scope)
            case Calculation():
                return self._calculation(measure, scope)
            case Share():
                return self._share(measure, scope)
            case Change():
                return self._change(measure, scope)
            case Rollup():
                value = self._rollup(measure, scope)
        return or_else(value, 0) if is_count(measure, self.catalog) else value

    def list_groups(self, model: str, scope: Scope, groups: tuple[Group, ...] | None = None) -> None:
        """Adds the groups that rows of `model` have. `groups` are the scope's, as seen from that model."""
        build = partial(self._aggregate_rows, model, groups)
        self.frames.frame(("groups", model), scope, f"{short_name(model)}_groups", build)

    def _aggregate(self, measure: Aggregate, scope: Scope) -> Expr:
        build = partial(self._aggregate_rows, measure.model, None)
        wish = f"{measure_name(measure) if measure.where else short_name(measure.model)}_totals"
        frame = self.frames.frame(measure.model, scope.narrowed(measure.where), wish, build)
        return self.frames.column(frame, replace(measure, where=()), measure_name(measure))

    def _aggregate_rows(self, model: str, groups: tuple[Group, ...] | None, frame: Frame) -> exp.Select:
        rows = Rows(self.draft, model, Names(frame.names))
        settled = replace(frame.scope, groups=groups or frame.scope.groups).settled(rows.graph, model, None)
        keys = rows.arrange(settled.groups, settled.where, settled.later)
        values = []
        for measure in frame.columns:
            assert isinstance(measure, Aggregate)
            values.append(self._function(measure.function, self._argument(measure, rows, settled)))
        return self._grouped(rows.select, frame, keys, values)

    def _argument(self, measure: Aggregate, rows: Rows, settled: Settled) -> Expr:
        if (field := measure.field) is None:
            if measure.function != "count":
                raise Stop(
                    "refused", "unsupported", f"`{measure.function}` needs a column of {measure.model}."
                )
            return exp.Star()
        value, column = rows.column(field), rows.graph.column(field)
        if measure.function in ("sum", "avg", "median") and column.kind in ("text", "date", "timestamp"):
            reason = f"{measure.model}.{column.name} is {column.data_type}, so it has no {measure.function}."
            raise Stop("refused", "unsupported", reason)
        if measure.function == "sum":
            _refuse_sum_of_balances(measure.model, column, settled)
        counted = measure.function in ("count", "count_distinct")
        return as_type(value, "int") if column.kind == "boolean" and not counted else value

    def _function(self, function: str, value: Expr) -> Expr:
        if function == "count_distinct":
            return exp.Count(this=exp.Distinct(expressions=[value]), big_int=True)
        if function == "count":
            return exp.Count(this=value, big_int=True)
        if function in ("avg", "median"):
            return self.sql.average(value) if function == "avg" else self.sql.median(value)
        return {"sum": exp.Sum, "min": exp.Min, "max": exp.Max}[function](this=value)

    def _grouped(self, select: exp.Select, frame: Frame, keys: list[Expr], values: list[Expr]) -> exp.Select:
        select.set("expressions", list(map(self.sql.alias, [*keys, *values], frame.names)))
        return select.group_by(*(key.copy() for key in keys), copy=False)

    def _calculation(self, measure: Calculation, scope: Scope) -> Expr:
        if is_additive(measure, self.catalog):
            return _with_zeros([(sign, self.value(term, scope)) for sign, term in _terms(measure, "+")])
        left, right = self.value(measure.left, scope), self.value(measure.right, scope)
        if measure.op == "/":
            return divide(or_else(left, 0) if self._may_lack_rows(measure) else left, right)
        return _ARITHMETIC[measure.op](this=grouped(left), expression=grouped(right))

    def _may_lack_rows(self, ratio: Calculation) -> bool:
        """Its numerator is a sum over other rows than its denominator's. With none, the ratio is 0."""
        left, right = ratio.left, ratio.right
        if (
            isinstance(left, Aggregate)
            and isinstance(right, Aggregate)
            and (left.model, left.where) == (right.model, right.where)
        ):
            return False
        return is_additive(left, self.catalog)

    def _share(self, measure: Share, scope: Scope) -> Expr:
        within = [replace(group, hidden=False) for group in measure.within]
        kept = tuple(group for group in scope.groups if group in within)
        if len(kept) < len(set(within)):
            raise Stop("refused", "unsupported", "A share can be taken only within groups of the query.")
        whole = scope if measure.where else replace(scope, groups=kept)
        if whole == scope and not measure.where:
            raise Stop("refused", "unsupported", "A share needs a part: a condition or a grouping.")
        part = self.value(measure.measure, scope.narrowed(measure.where))
        if is_additive(measure.measure, self.catalog):
            part = or_else(part, 0)
        return divide(part, self.value(measure.measure, whole))

    def _change(self, measure: Change, scope: Scope) -> Expr:
        now = self.value(measure.measure, scope)
        before = self.value(measure.measure, scope.earlier(Offset(1, measure.grain)))
        additive = is_additive(measure.measure, self.catalog)
        if measure.relative:
            now = or_else(now, 0) if additive else grouped(now)
            # The sign says which way it moved, even from a negative figure.
            return divide(exp.Sub(this=now, expression=grouped(before)), exp.Abs(this=before.copy()))
        if additive and not scope.time_group:
            return _with_zeros([("+", now), ("-", before)])
        # The first period of a series did not rise from 0: what came before it is unknown.
        return exp.Sub(this=or_else(now, 0) if additive else grouped(now), expression=grouped(before))

    def _rollup(self, measure: Rollup, scope: Scope) -> Expr:
        if not measure.per:
            raise Stop("refused", "unsupported", "An aggregate of a measure needs groups to range over.")
        frame = self.frames.frame(
            measure, scope, f"{measure_name(measure)}_totals", partial(self._roll_up, measure)
        )
        self.draft.note("rollup", group=self.draft.reader.groups(measure.per))
        return self.frames.column(frame, measure, measure_name(measure))

    def _roll_up(self, measure: Rollup, frame: Frame) -> exp.Select:
        scope = frame.scope
        if scope.offsets and (scope.time_group or any(group.grain for group in measure.per)):
            raise Stop(
                "refused", "unsupported", "An aggregate of periods can't be compared with earlier ones."
            )
        per = tuple(replace(group, hidden=False) for group in measure.per)
        finer = replace(scope, groups=tuple(dict.fromkeys(scope.groups + per)))
        inner = Measures(self.draft, finer.groups)
        value = inner.value(measure.measure, finer)
        joined = inner.frames.join()
        name = inner.frames.names.take(measure_name(measure.measure))
        columns = {inner.frames.keys[group]: joined.keys[group].copy() for group in finer.groups}
        columns[name] = joined.resolve(value)
        joined.select.set("expressions", [self.sql.alias(value, name) for name, value in columns.items()])
        known = [exp.Not(this=is_null(joined.keys[group].copy())) for group in per]
        joined.select.where(exp.or_(*known), copy=False)  # Rows with no owner are not one more owner.
        source = self.draft.define(self.draft.reserve(f"each_{name}"), joined.select)
        keys: list[Expr] = [self.sql.ref(inner.frames.keys[group], source) for group in scope.groups]
        total = self._function(measure.function, self.sql.ref(name, source))
        return self._grouped(exp.Select().from_(self.sql.named_table(source)), frame, keys, [total])


def _terms(measure: Measure, sign: str) -> list[tuple[str, Measure]]:
    if not isinstance(measure, Calculation):
        return [(sign, measure)]
    return _terms(measure.left, sign) + _terms(measure.right, "+" if sign == measure.op else "-")


def _with_zeros(terms: list[tuple[str, Expr]]) -> Expr:
    """A missing term counts as 0, but if all are missing there is no data."""
    first, *others = (value for _, value in terms)
    total = or_else(first.copy(), 0)
    for sign, value in terms[1:]:
        total = _ARITHMETIC[sign](this=total, expression=or_else(value.copy(), 0))
    if any(map(never_null, (first, *others))):
        return total
    some = exp.Not(this=is_null(exp.Coalesce(this=first, expressions=others)))
    return exp.Case(ifs=[exp.If(this=some, true=total)])


def _refuse_sum_of_balances(model: str, column: Column, settled: Settled) -> None:
    if not column.non_additive_over:
        return
    time = Field(model, column.non_additive_over)
    by_day = any(
        same_column(g.field, time) and g.grain in (None, "day") and not g.part for g in settled.groups
    )
    on_time = [c for c in settled.where if isinstance(c, Period | Compare) and same_column(c.field, time)]
    one_day = any(
        each.op == "=" and not each.part and len(each.values) == 1
        if isinstance(each, Compare)
        else each.start and each.start + DAY == each.end
        for each in on_time
    )
    if not (by_day or one_day):
        reason = f"{model}.{column.name} is a balance, so it does not add up across {time.column}."
        raise Stop("refused", "unsupported", f"{reason} Ask for its metric, or for one day.")
