"""The SELECT of a frame of metrics: MetricFlow's arithmetic, over exactly the rows and days asked for."""

from dataclasses import replace

from sqlglot import exp

from t2sql.catalog.definitions import Definition, definitions_of, window_of
from t2sql.catalog.types import Model
from t2sql.errors import Stop
from t2sql.query.draft import Names, SqlDraft
from t2sql.query.measures.frames import Frame
from t2sql.query.metrics.flow import metricflow_select
from t2sql.query.metrics.manifest import AS_OF, MetricRequest
from t2sql.query.metrics.supply import rename, supply_days, supply_rows
from t2sql.query.periods import DAY, GRAINS, Offset, overlap, start_of
from t2sql.query.rows.select import Rows
from t2sql.query.scope import same_column
from t2sql.query.sql.expressions import as_type, day_key, or_else
from t2sql.query.types import Condition, Field, Group, Period
from t2sql.query.walk import fields_of
from t2sql.query.wording import sentence_case


class MetricSelect:
    """`metric` is the frame's only metric, unless all of them are plain and have the same source."""

    def __init__(self, draft: SqlDraft, metric: Definition, filters: tuple[str, ...], frame: Frame) -> None:
        self.draft, self.sql, self.catalog = draft, draft.sql, draft.graph.catalog
        self.metric, self.filters, self.frame = metric, filters, frame
        source = metric.sources[0]
        self.model = draft.graph.model(
            self.catalog.semantic_models.get(source.semantic_model, source.semantic_model)
        )
        dimension = definitions_of(self.catalog).dimension(source.semantic_model, source.time_dimension)
        self.time = _field_of(dimension, self.model)
        declared = (dimension.get("type_params") or {}).get("time_granularity")
        self.finest = declared if declared in GRAINS[1:] else "day"
        self.settled = frame.scope.settled(draft.graph, self.model.name, self.time)
        self.cumulative = metric.type == "cumulative"

    def build(self) -> exp.Select:
        settled, metric = self.settled, self.metric
        if (self.frame.scope.offsets or self.cumulative) and any("metric_time" in f for f in self.filters):
            raise self._refusal("looks back in time, and a metric built on it filters on metric_time")
        if metric.converts_to_itself:
            raise self._refusal(
                "has one measure for both of its events, which MetricFlow can't tell apart. "
                "Give the conversion event a measure of its own"
            )
        self._refuse_part_of_a_record()
        timed = self._time_groups()
        others = [group for group in settled.groups if group not in timed]
        at_one_day = self.cumulative and not timed
        request = MetricRequest(
            metrics=tuple(str(name) for name in self.frame.columns if name != AS_OF),
            entities=tuple(f"group_key_{number}" for number in range(len(others))),
            time_grains=tuple(dict.fromkeys(str(g.grain) for g in timed)) or (self.finest,) * at_one_day,
            filters=self.filters,
            as_of=AS_OF in self.frame.columns,
        )
        select = metricflow_select(self.catalog, request, self.sql)
        keys = dict(zip(settled.groups, self.frame.keys, strict=True))
        names = rename(
            select, dict(zip(request.entities, map(keys.__getitem__, others), strict=True)), self.sql
        )
        columns = dict(zip(others, names.values(), strict=True))

        days = self._days(at_one_day)
        rows = Rows(self.draft, self.model.name, Names(self.frame.names), self.time)
        overlapped, self.draft.overlapping = self.draft.overlapping, False
        values = rows.arrange(others, self._conditions(days), settled.later)
        if self.draft.overlapping and metric.type == "conversion":
            raise self._refusal("can't be split by something that one event has many of")
        self.draft.overlapping |= overlapped
        supply_rows(
            select, rows, dict(zip(names.values(), values, strict=True)), conversion=bool(metric.conversion)
        )
        supply_days(select, self.draft, days, last_only=at_one_day)
        self._explain(timed, days)
        columns |= {group: f"metric_time__{group.grain}" for group in timed}
        return self._projected(select, columns, timed, at_one_day)

    def _refuse_part_of_a_record(self) -> None:
        """A month's row is dated on one day. From the 15th, it would be in or out whole."""
        if self.finest in ("day", "week") or self.cumulative or self.metric.balance:
            return
        if any(each.start and each.start != start_of(each.start, self.finest) for each in self._periods()):
            raise self._refusal(f"is recorded by {self.finest}, so a period must start with a {self.finest}")
        ends = (each.end for each in self._periods() if each.end and each.end <= self.draft.today)
        if any(end != start_of(end, self.finest) for end in ends):
            raise self._refusal(
                f"is recorded by {self.finest}, so a past period must end with a {self.finest}"
            )

    def _periods(self) -> list[Period]:
        return [c for c in self.settled.where if isinstance(c, Period) and same_column(c.field, self.time)]

    def _time_groups(self) -> list[Group]:
        """Those that MetricFlow must know to be time. To a plain metric they are columns like any other."""
        own = [group for group in self.settled.groups if same_column(group.field, self.time)]
        if any(g.grain and GRAINS.index(g.grain) < GRAINS.index(self.finest) > 1 for g in own):
            raise self._refusal(f"is recorded by {self.finest}, so it has no finer periods")
        if self.metric.is_plain or self.metric.type == "conversion":
            return []
        foreign = [g for g in own if g.fiscal or (g.grain == "week" and self.sql.calendar.week_start)]
        if not self.cumulative and not self.metric.balance:  # It fills the periods that have no rows.
            return [g for g in own if g.grain not in (None, "hour") and not (self.settled.later or foreign)]
        if foreign:
            raise self._refusal(
                "is a figure at a date, which MetricFlow takes by calendar periods and Monday weeks"
            )
        if self.settled.later:
            raise self._refusal(
                "can be compared with an earlier period only by whole periods of the grouping"
            )
        if any(group.part or not group.grain for group in own):
            raise self._refusal("is a figure at a date, so group it by day, week, month, quarter or year")
        return own

    def _days(self, at_one_day: bool) -> Period:
        """The period asked for, up to today."""
        days = overlap([*self._periods(), Period(end=self.frame.scope.back(self.draft.today) + DAY)])
        assert days.end
        if at_one_day and days.start and days.start >= days.end:
            raise self._refusal("has no value for a period that has not begun")
        return replace(days, start=days.end - DAY) if at_one_day else days

    def _conditions(self, days: Period) -> tuple[Condition, ...]:
        """A running total needs the rows from before the period too."""
        if not self.cumulative:
            return self.settled.where
        timed = [c for c in self.settled.where if any(same_column(f, self.time) for f in fields_of(c))]
        if not all(isinstance(each, Period) for each in timed):
            raise self._refusal("is a running total, so its time can be narrowed by one date range only")
        window, to_date = map(self.metric.cumulative.get, ("window", "grain_to_date"))
        start = None
        if days.start and self.finest == "day" and window:
            start = Offset(*window_of(window)).before(days.start)
        elif days.start and to_date in GRAINS:
            start = start_of(days.start, to_date)
        return (*(c for c in self.settled.where if c not in timed), Period(start, days.end, self.time))

    def _explain(self, timed: list[Group], days: Period) -> None:
        draft, metric = self.draft, self.metric
        label = sentence_case(draft.reader.metric(metric.name))
        if self.frame.scope.offsets:
            return
        if metric.balance:
            each = metric.balance.get("window_groupings")
            which = draft.reader.say(f"choice.{metric.balance.get('window_choice', 'min')}")
            draft.note(
                "balance_each" if each else "balance", metric=label, which=which, each=", ".join(each or ())
            )
        elif self.cumulative and not timed:
            draft.note("running_at", metric=label, day=days.start)
        elif self.cumulative:
            grain = min((str(group.grain) for group in timed), key=GRAINS.index)
            rule = metric.cumulative.get("period_agg") or "first"
            if grain != self.finest:
                draft.note(f"running_{rule}", metric=label, grain=draft.reader.say(f"grain.{grain}"))

    def _projected(
        self, select: exp.Select, columns: dict[Group, str], timed: list[Group], at_one_day: bool
    ) -> exp.Select:
        """The frame's keys, then its columns, under the frame's names."""
        if at_one_day:
            select = exp.Select(expressions=list(map(self.sql.ref, select.named_selects))).from_(
                exp.Subquery(this=select, alias=self.sql.table_alias("at_day")), copy=False
            )
        _qualify(select)
        found = {column.alias_or_name.lower(): column.unalias() for column in select.expressions}
        keys = [found[columns[group]].copy() for group in self.settled.groups]
        values = {name: found[str(name).lower()] for name in self.frame.columns}
        if at_one_day:  # One row for each group, and one even if there are no groups and no rows.
            values = {name: exp.Max(this=value) for name, value in values.items()}
            select.group_by(*(key.copy() for key in keys), copy=False)
        if self.metric.conversion and (rate := values[self.metric.name].find(exp.Div)):
            rate.set("this", or_else(rate.this, 0))  # MetricFlow gives no rate where nobody converted.
        if AS_OF in values:
            values[AS_OF] = as_type(values[AS_OF], "date")
        for at, group in enumerate(self.settled.groups):
            if group in timed and group.grain != "hour":
                keys[at] = day_key(select, keys[at])
        select.set("expressions", list(map(self.sql.alias, [*keys, *values.values()], self.frame.names)))
        return select

    def _refusal(self, why: str) -> Stop:
        return Stop("refused", "unsupported", f"{self.metric.name} {why}.")


def _field_of(dimension: dict[str, str], model: Model) -> Field | None:
    column = str(dimension.get("expr") or "").strip('"` ').lower()
    name = column if column in model.columns else dimension.get("name", "").lower()
    return Field(model.name, name) if name else None


def _qualify(select: exp.Select) -> None:
    """So that no output's name can capture a column in HAVING or ORDER BY."""
    source = select.args["from_"].this
    if isinstance(source, exp.Subquery) and not select.args.get("joins"):
        names = {name.lower() for name in source.named_selects}
        for column in select.find_all(exp.Column):
            if not column.table and column.name.lower() in names and column.parent_select is select:
                column.set("table", exp.to_identifier(source.alias))
