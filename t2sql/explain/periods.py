"""The change in a measure from one period to another."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from t2sql.errors import Stop
from t2sql.explain.contributions import Figure, difference, exact
from t2sql.explain.dimensions import candidate_dimensions
from t2sql.explain.search import Breakdown, DimensionSearch, Fetch, Skipped
from t2sql.explain.standing import Sample
from t2sql.query.compiled import Output
from t2sql.query.compiler import Compiler
from t2sql.query.coverage import coverage_query
from t2sql.query.graph import JoinGraph
from t2sql.query.periods import DAY, Offset, cuts_of
from t2sql.query.reading import Reader
from t2sql.query.scope import same_column
from t2sql.query.traits import is_count, is_fraction, models_of, own_time
from t2sql.query.types import Aggregate, Explain, Measure, Period, Query
from t2sql.query.walk import fields_of, leaves, own_conditions
from t2sql.query.wording import sentence_case

MAX_DIMENSIONS = 12
_ASSUMED_ROWS = 1000


@dataclass(frozen=True)
class Explanation:
    reading: str  # of the measure and its conditions
    measure: Output
    periods: tuple[Period, Period]  # before and after, with their dates
    before: Decimal | None  # None: no rows
    after: Decimal | None
    change: Decimal | None  # None: a side has no figure, and it is not one that can count as 0
    splits: bool  # it is a sum or a ratio, unlike a median
    breakdowns: tuple[Breakdown, ...] = ()  # the most telling first
    skipped: tuple[Skipped, ...] = ()
    untried: tuple[str, ...] = ()  # the labels of those beyond MAX_DIMENSIONS


class PeriodChange:
    """A query with `explain`. Raises Stop if it does not name one measure and two periods."""

    def __init__(self, query: Query, compiler: Compiler, today: date, language: str) -> None:
        assert query.explain
        _refuse_other_parts(query)
        self._graph, self._catalog, self._language = compiler.graph, compiler.catalog, language
        self.periods = _dated(query.explain, compiler, today)
        self.query = replace(query, explain=None, groups=())
        self._asked = tuple(dict.fromkeys(replace(group, hidden=False) for group in query.groups))
        reader, measure = Reader(self._catalog, language), query.measures[0]
        models_of(measure, self._catalog)  # It stops at an unknown name.
        _refuse_other_dates(query, self.periods[1], self._graph)
        self._reading = sentence_case(reader.query(replace(self.query, groups=self._asked)))
        self._output = Output(
            "", reader.measure(measure), "measure", fraction=is_fraction(measure, self._catalog)
        )

    def sides(self, query: Query) -> list[Query]:
        return [_during(query, period) for period in self.periods]

    def evidence(self, explanation: Explanation) -> list[Query]:
        """The queries behind the figures that are shown."""
        dimension = explanation.breakdowns[0].dimension if explanation.breakdowns else None
        return self.sides(self._search(lambda _: None).by(dimension))

    def explain(self, fetch: Fetch) -> Explanation:
        """With at most four queries, and two more for each dimension."""
        search = self._search(fetch)
        totals = search.totals()
        values = [each.value for each in totals]
        if not all(value is None or isinstance(value, int | float | Decimal) for value in values):
            raise Stop("refused", "unsupported", "Only a change in a number can be split into parts.")
        before, after = (None if value is None else difference(0, value) for value in values)
        is_sum = search.can_split and not search.is_ratio
        change = difference(*values) if (values != [None, None] if is_sum else None not in values) else None
        found = Explanation(
            self._reading, self._output, self.periods, before, after, change, search.can_split
        )
        if change is None or not search.can_split:
            return found
        dimensions = self._asked or candidate_dimensions(self.query, self._graph)
        breakdowns, skipped = search.breakdowns(
            totals, dimensions[:MAX_DIMENSIONS], self._sample(search, totals)
        )
        if breakdowns:  # Rounded as its parts are, so that they add up to it.
            split = breakdowns[0]
            found = replace(
                found, before=before and split.before, after=after and split.after, change=split.change
            )
        untried = tuple(map(search.label, dimensions[MAX_DIMENSIONS:]))
        return replace(found, breakdowns=tuple(breakdowns), skipped=tuple(skipped), untried=untried)

    def _search(self, fetch: Fetch) -> DimensionSearch:
        def side(period: Period) -> Fetch:
            return lambda query: fetch(_during(query, period))

        return DimensionSearch(
            self.query, self._catalog, (side(self.periods[0]), side(self.periods[1])), self._language
        )

    def _sample(self, search: DimensionSearch, totals: tuple[Figure, Figure]) -> Sample:
        """A row's amount is taken to vary by as much as its mean. Other dimensions correct that."""
        measure = self.query.measures[0]
        if is_count(measure, self._catalog):
            return Sample(int(exact(totals[0].value)), int(exact(totals[1].value)), 1)
        counting = replace(self.query, measures=(Aggregate("count", models_of(measure, self._catalog)[0]),))
        try:
            before, after = ((fetch(counting) or [(0,)])[0][0] for fetch in search.sides)
        except Stop:  # A metric may have a time that its model's rows lack.
            before = after = _ASSUMED_ROWS
        share = float(max(exact(each.value) for each in totals))
        if is_fraction(measure, self._catalog) and 0 < share < 1:
            return Sample(before, after, (1 - share) / share)
        return Sample(before, after, 1 if search.is_ratio else 2)


def coverage_of(measure: Measure, periods: tuple[Period, Period], graph: JoinGraph, today: date) -> Query:
    """For the first and last dates of the data around two periods."""
    starts, ends = ([day for it in periods if (day := getattr(it, side))] for side in ("start", "end"))
    time = periods[1].field or own_time(measure, graph)
    return coverage_query(time, Period(min(starts), max(ends)), today)


def _refuse_other_parts(query: Query) -> None:
    plain = Query(query.measures, query.groups, where=query.where, stages=query.stages, explain=query.explain)
    if len(query.measures) != 1 or query != plain:
        reason = "A change is explained for one measure, with no order, threshold or limit."
    elif any(group.grain or not (group.field or group.part) for group in query.groups):
        reason = "A change is split by dimensions that both periods have, and not by a time grain."
    else:
        return
    raise Stop("refused", "unsupported", reason)


def _refuse_other_dates(query: Query, after: Period, graph: JoinGraph) -> None:
    """They would cut the two periods, which the answer would still call by their names."""
    [measure] = query.measures
    for condition in leaves([*query.where, *own_conditions(measure)]):
        if any(cuts_of([condition])):
            [field] = fields_of(condition)
            if field is None or same_column(field, after.field or own_time(measure, graph)):
                reason = "Give the two periods of a change under `explain`, and no other dates under `where`."
                raise Stop("refused", "unsupported", reason)


def _dated(explain: Explain, compiler: Compiler, today: date) -> tuple[Period, Period]:
    def closed(period: Period) -> tuple[date, date]:
        dated = compiler.calendar.dated(period, today)
        start, end = dated.start, dated.end or today + DAY
        if start is None or start >= end:
            raise Stop("refused", "unsupported", "Each period of a change needs a start before its end.")
        return start, end

    after, (start, end) = explain.after, closed(explain.after)
    if explain.before:
        before = Period(*closed(explain.before), explain.before.field or after.field)
    elif after.fiscal and len(after.fiscal.quarters) < 2 and not (after.start or after.end):
        grain = "quarter" if (end - start).days < 200 else "year"
        before = Period(compiler.calendar.start_of(start - DAY, grain, fiscal=True), start, after.field)
    else:
        before = _offset_to_previous(start, end).earlier(Period(start, end, after.field))
    return before, Period(start, end, after.field)


def _offset_to_previous(start: date, end: date) -> Offset:
    """Whole months follow whole months, and the first days of a month those of the month before."""
    months = (end.year - start.year) * 12 + end.month - start.month
    if start.day == 1 and (end.day == 1 or (not months and (end - start).days not in (1, 7))):
        return Offset(months or 1, "month")
    return Offset((end - start).days, "day")


def _during(query: Query, period: Period) -> Query:
    return replace(query, where=(*query.where, period))
