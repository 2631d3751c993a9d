"""Rows whose events follow each other in time."""

from itertools import combinations

from t2sql.plan.meaning import Did, Modifier, Steps, word_of
from t2sql.plan.resolve import conditions
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Selection
from t2sql.query import patterns
from t2sql.query.types import Aggregate, Compare, Conditions, Exists, Field

Event = tuple[Field, Conditions]  # its time, and which rows count


def keep_reached(reading: Reading, rows: Selection, said: Steps) -> None:
    events = [_event(reading, rows, it) for it in said.steps]
    kinds = [reading.column(time).kind for time, _ in events]
    # A date does not say whether it came before or after a time of that day.
    is_coarser = any(pair == ("timestamp", "date") for pair in combinations(kinds, 2))
    if is_coarser or any(_may_be_one_row(*pair) for pair in combinations(events, 2)):
        raise reading.unfit(said.word, "no_order")
    last = patterns.funnel(rows.model, events).measures[-1]
    assert isinstance(last, Aggregate)
    rows.where += last.where


def _event(reading: Reading, rows: Selection, step: Modifier) -> Event:
    word, own = word_of(step), rows.inner(rows.model, rows.word, is_named=rows.is_named)
    conditions.restrict(reading, own, [step])
    if own.groups or own.tests or own.ranking:
        raise reading.unfit(word)
    verb = reading.referents.get(step.verb) if isinstance(step, Did) else None
    dated = Field(verb.model, verb.column) if verb and verb.kind == "verb" and verb.column else None
    if dated and dated.model == rows.model:
        return dated, tuple(own.where)
    match own.where:
        case [Exists(model, where, via=())]:
            times = [dated] if dated else reading.schema.times(model)
            if len(times) == 1 and times[0].model == model:
                return times[0], where
    raise reading.unfit(word, "no_order")


def _may_be_one_row(first: Event, other: Event) -> bool:
    """Such a row would count as both steps."""
    values = [
        {it.field: set(it.values) for it in where if isinstance(it, Compare) and it.op in ("=", "in")}
        for _, where in (first, other)
    ]
    is_apart = any(values[0][it].isdisjoint(values[1][it]) for it in values[0].keys() & values[1].keys())
    return first[0] == other[0] and not is_apart
