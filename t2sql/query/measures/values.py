"""Each kind of measure, as an expression over the columns of frames."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.errors import Stop
from t2sql.query.completion import source_of_groups
from t2sql.query.draft import Names, SqlDraft
from t2sql.query.glossary import spelled_out
from t2sql.query.listed import families
from t2sql.query.measures import comparisons, windows
from t2sql.query.measures.aggregates import AggregateCall, aggregated
from t2sql.query.measures.empty_groups import has_known_values
from t2sql.query.measures.frames import Frame, Frames
from t2sql.query.measures.timeline import Timeline
from t2sql.query.metrics.values import MetricValues
from t2sql.query.naming import measure_name, short_name
from t2sql.query.periods import DAY, GRAINS
from t2sql.query.rows.select import Rows
from t2sql.query.scope import MeasureScope, SettledScope, same_column
from t2sql.query.sql.expressions import (
    Expr,
    all_of,
    arithmetic,
    as_type,
    compare,
    divide,
    is_known,
    or_else,
    with_zeros,
)
from t2sql.query.sql.literals import number
from t2sql.query.traits import grows_with_rows, is_additive, is_count, is_level, metric_named, refuse_overlap
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Compare,
    Earlier,
    Field,
    Group,
    Measure,
    MetricRef,
    Moving,
    Number,
    Period,
    Query,
    Rank,
    Rollup,
    Running,
    Share,
)
from t2sql.query.walk import leaves

_AVERAGES = ("avg", "median", "percentile")
_OVER_NEIGHBOURS: dict[type, Callable[..., Expr]] = {
    Change: comparisons.change,
    Earlier: comparisons.earlier,
    Running: windows.running,
    Moving: windows.moving,
    Rank: windows.rank,
}


class Measures:
    def __init__(self, draft: SqlDraft, groups: tuple[Group, ...]) -> None:
        self.draft, self.sql, self.catalog = draft, draft.sql, draft.graph.catalog
        self.frames = Frames(draft, groups)
        self.metrics = MetricValues(draft, self.frames)
        self.shows_zeros = False  # for a sum over no rows

    def value(self, measure: Measure, scope: MeasureScope) -> Expr:
        self.draft.spend()
        match measure:
            case MetricRef() if metric_named(measure.name, self.catalog).formula:
                return self.value(spelled_out(measure, self.catalog), scope)
            case MetricRef():
                value = self.metrics.value(measure.name, scope.narrowed(measure.where))
            case Aggregate():
                value = self._aggregate(measure, scope)
            case Calculation():
                return self._calculation(measure, scope)
            case Share():
                return self._share(measure, scope)
            case Rollup():
                value = self._rollup(measure, scope)
            case _:
                return _OVER_NEIGHBOURS[type(measure)](self, measure, scope)
        filled = self.shows_zeros and not scope.offsets and grows_with_rows(measure, self.catalog)
        return or_else(value, 0) if filled or is_count(measure, self.catalog) else value

    def keep_empty(self, measures: list[Measure], scope: MeasureScope, per: tuple[Group, ...] = ()) -> None:
        """Call it before `value`. `per` are the groups that a rollup ranges over."""
        self.shows_zeros = self.frames.empty.bands = bool(scope.groups)
        for group in (each for each in scope.groups if each.grain):
            for measure in measures:
                Timeline(self.draft, measure, scope, group).keep_periods(self.frames)
        filtered = {each.part for each in leaves(scope.where) if isinstance(each, Compare)}
        if part := next((it.part for it in scope.groups if it.part and it.part in filtered), None):
            reason = f"Empty groups can't be listed by {part} under a condition on the {part}."
            raise Stop("refused", "unsupported", reason)
        unknown = [group for group in scope.groups if not has_known_values(group)]
        if not set(unknown).isdisjoint(per):
            reason = f"The empty groups of {self.draft.reader.groups(per)} can't be listed."
            raise Stop("refused", "unsupported", f"{reason} Use periods, bands or a model's columns.")
        if unknown:
            self.draft.note("no_empty_groups")
        for family in families(self.draft.graph, [it for it in scope.groups if it.is_plain], per, measures):
            source = source_of_groups(self.draft, family, scope.where, measures)
            assert source
            table = self.draft.table(Query(groups=source.groups, where=source.where), "every_")
            self.frames.empty.parents.append((family, table))

    def list_groups(self, model: str, scope: MeasureScope, groups: tuple[Group, ...] | None = None) -> None:
        """Adds the groups that rows of `model` have. `groups` are the scope's, as seen from that model."""
        build = partial(self._aggregate_rows, model, None, groups)
        self.frames.frame(("groups", model), scope, f"{short_name(model)}_groups", build)

    def _aggregate(self, measure: Aggregate, scope: MeasureScope) -> Expr:
        time = Field(measure.model, measure.time) if measure.time else None
        build = partial(self._aggregate_rows, measure.model, time, None)
        wish = f"{measure_name(measure) if measure.where else short_name(measure.model)}_totals"
        frame = self.frames.frame((measure.model, time), scope.narrowed(measure.where), wish, build)
        return self.frames.column(frame, replace(measure, where=()), measure_name(measure))

    def _aggregate_rows(
        self, model: str, time: Field | None, groups: tuple[Group, ...] | None, frame: Frame
    ) -> exp.Select:
        rows = Rows(self.draft, model, Names(frame.names), time)
        settled = replace(frame.scope, groups=groups or frame.scope.groups).settled(rows.graph, model, time)
        keys = rows.arrange(settled.groups, settled.where, settled.later)
        calls = []
        for measure in frame.columns:
            assert isinstance(measure, Aggregate)
            calls.append(AggregateCall.of(measure, self._argument(measure, rows, settled)))
        return aggregated(self.sql, rows.select, keys, calls, frame.names)

    def _argument(self, measure: Aggregate, rows: Rows, settled: SettledScope) -> Expr:
        if (field := measure.field) is None:
            if measure.function != "count":
                raise Stop(
                    "refused", "unsupported", f"`{measure.function}` needs a column of {measure.model}."
                )
            return exp.Star()
        value, column = rows.column(field), rows.graph.column(field)
        if measure.function in ("sum", *_AVERAGES) and column.kind in ("text", "date", "timestamp"):
            reason = f"{measure.model}.{column.name} is {column.data_type}, so it has no {measure.function}."
            raise Stop("refused", "unsupported", reason)
        if measure.function == "sum":
            _refuse_sum_of_balances(measure.model, column, settled)
        counted = measure.function in ("count", "count_distinct")
        return as_type(value, "int") if column.kind == "boolean" and not counted else value

    def _calculation(self, measure: Calculation, scope: MeasureScope) -> Expr:
        sides = (measure.left, measure.right)
        if all(isinstance(side, Number) for side in sides):
            raise Stop("refused", "unsupported", "A calculation needs a measure on one side at least.")
        if measure.op in "+-" and is_additive(measure, self.catalog):
            return with_zeros([(sign, self.value(term, scope)) for sign, term in _terms(measure, "+")])
        left, right = (
            number(side) if isinstance(side, Number) else self.value(side, scope) for side in sides
        )
        lacking = measure.op == "/" and self._may_lack_rows(measure)
        return arithmetic(or_else(left, 0) if lacking else left, measure.op, right)

    def _may_lack_rows(self, ratio: Calculation) -> bool:
        """Its numerator is a sum over other rows than its denominator's. With none, the ratio is 0."""
        left, right = ratio.left, ratio.right
        if isinstance(left, Number) or isinstance(right, Number):
            return False
        if (
            isinstance(left, Aggregate)
            and isinstance(right, Aggregate)
            and (left.model, left.where) == (right.model, right.where)
        ):
            return False
        return is_additive(left, self.catalog)

    def _share(self, measure: Share, scope: MeasureScope) -> Expr:
        within = [group.shown for group in measure.within]
        kept = tuple(group for group in scope.groups if group in within)
        if len(kept) < len(set(within)):
            raise Stop("refused", "unsupported", "A share can be taken only within groups of the query.")
        whole = scope if measure.where else replace(scope, groups=kept)
        if whole == scope and not (measure.where or measure.of):
            raise Stop("refused", "unsupported", "A share needs a part: a condition or a grouping.")
        over_time = any(group.grain or group.part for group in scope.groups if group not in whole.groups)
        if over_time and not measure.of and is_level(measure.measure, self.catalog):
            name = self.draft.reader.measure(measure.measure)
            reason = f"The {name} of separate periods does not add up. Take its share within each period."
            raise Stop("refused", "unsupported", reason)
        part = self.value(measure.measure, scope.narrowed(measure.where))
        if is_additive(measure.measure, self.catalog):
            part = or_else(part, 0)
        return divide(part, self.value(measure.of or measure.measure, whole))

    def _rollup(self, measure: Rollup, scope: MeasureScope) -> Expr:
        if not measure.per:
            raise Stop("refused", "unsupported", "An aggregate of a measure needs groups to range over.")
        if measure.function == "sum":
            self._refuse_false_total(measure)
        frame = self.frames.frame(
            measure, scope, f"{measure_name(measure)}_totals", partial(self._roll_up, measure)
        )
        if not measure.keep_empty:
            self.draft.note("rollup", group=self.draft.reader.groups(measure.per))
        return self.frames.column(frame, measure, measure_name(measure))

    def _refuse_false_total(self, total: Rollup) -> None:
        graph = self.draft.graph
        refuse_overlap(total.measure, total.per, graph)
        over_time = any(
            not group.field or graph.column(group.field).kind in ("date", "timestamp") for group in total.per
        )
        if over_time and is_level(total.measure, self.catalog):
            name = self.draft.reader.measure(total.measure)
            raise Stop("refused", "unsupported", f"The {name} of separate periods does not add up.")

    def _roll_up(self, measure: Rollup, frame: Frame) -> exp.Select:
        scope = frame.scope
        # A year's number makes the same groups as its first day, by which whole years are known.
        per = tuple(replace(it, part=None, grain="year") if it.part == "year" else it for it in measure.per)
        per = tuple(group.shown for group in per)
        if scope.offsets and (scope.time_group or any(group.grain for group in per)):
            raise Stop(
                "refused", "unsupported", "An aggregate of periods can't be compared with earlier ones."
            )
        finer = replace(scope, groups=tuple(dict.fromkeys(scope.groups + per)))
        inner = Measures(self.draft, finer.groups)
        if measure.keep_empty:
            inner.keep_empty([measure.measure], finer, per)
        value = inner.value(measure.measure, finer)
        whole = [inner._is_whole(measure, finer, group) for group in per if self._needs_whole(measure, group)]
        joined = inner.frames.join()
        name = inner.frames.names.take(measure_name(measure.measure))
        columns = {inner.frames.keys[group]: joined.keys[group].copy() for group in finer.groups}
        columns[name] = joined.resolve(value)
        joined.select.set("expressions", [self.sql.alias(value, name) for name, value in columns.items()])
        # The group of rows whose key is NULL is left out.
        known = exp.or_(*(is_known(joined.keys[group].copy()) for group in per))
        joined.select.where(known, *map(joined.resolve, whole), copy=False)
        source = self.draft.define(self.draft.reserve(f"each_{name}"), joined.select)
        keys: list[Expr] = [self.sql.ref(inner.frames.keys[group], source) for group in scope.groups]
        call = AggregateCall.of(measure, self.sql.ref(name, source))
        return aggregated(self.sql, self.sql.select_from(source), keys, [call], frame.names)

    def _needs_whole(self, measure: Rollup, group: Group) -> bool:
        """A period that is only partly there would pull an average of sums down."""
        periodic = group.grain not in (None, "hour")
        return periodic and measure.function in _AVERAGES and grows_with_rows(measure.measure, self.catalog)

    def _is_whole(self, measure: Rollup, scope: MeasureScope, group: Group) -> Expr:
        line, start = Timeline(self.draft, measure.measure, scope, group), self.frames.key(group)
        line.refuse_cuts()
        end = line.end_of(start)
        coverage = line.coverage(self.frames, line.asked.start)
        tests = [line.is_within(start, end), coverage.begun_by(start, end), coverage.lasts_until(start, end)]
        for outer in scope.groups:  # A week that two months share is whole in neither.
            coarser = outer.grain and GRAINS.index(outer.grain) > GRAINS.index(str(group.grain))
            if coarser and outer.field == group.field:
                key = self.frames.key(outer)
                after = self.sql.dates.next_period(key.copy(), str(outer.grain), fiscal=outer.fiscal)
                tests += [compare(start.copy(), ">=", key), compare(end.copy(), "<=", after)]
        self.draft.note(
            "whole_average", grain=self.draft.reader.group(Group(None, group.grain, fiscal=group.fiscal))
        )
        return all_of(tests)


def _terms(measure: Measure | Number, sign: str) -> list[tuple[str, Measure]]:
    assert isinstance(measure, Measure)
    if not isinstance(measure, Calculation) or measure.op not in "+-":
        return [(sign, measure)]
    return _terms(measure.left, sign) + _terms(measure.right, "+" if sign == measure.op else "-")


def _refuse_sum_of_balances(model: str, column: Column, settled: SettledScope) -> None:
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
