"""The time between two dates, which then stands as a column of numbers."""

from typing import Literal, cast

from t2sql.catalog.roles import naming
from t2sql.catalog.types import ColumnKind
from t2sql.language.forms import has_verb, has_word, name_words, singular, verb_stem
from t2sql.plan.parts import EDGE, Part, Reading, Rewrite, at
from t2sql.query.types import Aggregate, Compare, Query, Since

COMPUTED = 0.5  # a column that holds the duration already is likelier


def duration(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Days from order to delivery", "hours between A and B", "time to close a ticket"."""
    unit = parts[index]
    if not _is_unit(unit) or reading.head_final:
        return None
    here = index + 1 + (at(parts, index + 1).tag in ("link", "takes"))
    first, second, third = (at(parts, here + step) for step in range(3))
    if (first.tag, second.tag, third.tag) == ("between", "model", "verb") and second.model == third.model:
        return [*parts[index : here + 1], third], here + 3 - index  # "between a fine being issued and ..."
    if first.tag == "between" and third.has("and"):
        start, end, length = second, third, 3
    elif first.has("from") and second.has("to"):
        start, end, length = first, second, 2
    elif first.has("to") and first.tag == "verb":
        start, end, length = EDGE, first, 1
    else:
        return None
    column = _elapsed(reading, unit, start, end)
    last, noun = at(parts, here + length - 1), at(parts, here + length)
    if not column:
        return None
    if noun.tag == "model" and noun.only("a") and noun.model == column.model:
        last, length = noun, length + 1
    return [column.over(unit, last)], here + length - index


def counted_duration(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "The number of days between" asks for the days, and not for their sum."""
    count, column = parts[index], at(parts, index + 1)
    return ([column.over(count, column)], 2) if count.tag == "count" and column.since else None


def delay(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Closed within 2 days", "shipped more than 3 days after the order date"."""
    verb, limit, unit, following = (at(parts, index + step) for step in range(4))
    moved = verb.start > limit.start  # by `korean.counters.delay`
    if verb.tag != "verb" or limit.tag != "limit" or not _is_unit(unit) or (reading.head_final and not moved):
        return None
    if (following.tag, following.arg) == ("order", ">"):
        start, length = at(parts, index + 4), 5
    elif following.has("of", "from") and following.tag != "period":
        start, length = following, 4
    elif following.tag not in ("", "by", "every", "period") and not following.marks:
        return None  # "2 days late"
    else:
        start, length = EDGE, 3
    if not (column := _elapsed(reading, unit, start, verb)):
        return None
    if length == 4 or limit.arg.startswith("<"):
        early = Query((Aggregate("count", column.model),), where=(Compare(column.field, "<", (0,)),))
        if reading.probes.count(early) != 0:
            raise reading.misleading(limit.over(verb, parts[index + length - 1]), "either_side")
    return [column.over(verb, verb), limit.over(limit, parts[index + length - 1]).unmarked()], length


def other_duration(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The hours of "closed within 2 hours" or "hours from A to B" are no column such as `labor_hours`."""
    unit, following = parts[index], at(parts, index + 1)
    said = name_words(reading.said(unit))
    if not (reading.is_quantity(unit) and len(said) == 1 and has_word(said, "time_units")) or unit.since:
        return None
    verb = at(parts, index - 2) if at(parts, index - 1).tag == "limit" else EDGE
    spans = following.tag == "between" or (following.has("from", "to") and following.tag == "verb")
    name = name_words(unit.column)
    fits = has_word(name, "durations") or verb_stem(reading.said(verb)) in map(verb_stem, name)
    ends = following.tag != "between" or at(parts, index + 2).tag != "number"
    if (spans and ends) or (_is_date(reading, verb) and len(name) > 1 and not fits):
        raise reading.unfit(unit)
    return None


def korean_duration(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A부터 B까지 평균 며칠", where A may be left out."""
    opened = (at(parts, index + 1).tag, at(parts, index + 1).arg) == ("span", "from")
    here = index + 2 * opened
    start, end, closes = parts[index] if opened else EDGE, at(parts, here), at(parts, here + 1)
    if (closes.tag, closes.arg) != ("span", "to") or at(parts, index - 1).tag == "span":
        return None
    rest = [part for part in parts[here + 2 :] if part.tag != "takes"]
    functions = [part for part in rest[:2] if part.tag == "function"]
    unit = next((part for part in rest[:2] if part.tag == "elapsed"), None)
    if not unit or len(rest) != 1 + len(functions) or not (column := _elapsed(reading, unit, start, end)):
        return None
    return [*functions, column.over(parts[index], parts[-1]).unmarked()], len(parts) - index


def _is_unit(part: Part) -> bool:
    return part.tag == "elapsed" or (part.tag == "unit" and part.arg in ("day", "hour") and not part.model)


def _is_date(reading: Reading, part: Part) -> bool:
    return part.tag in ("column", "verb") and bool(part.column) and naming.is_time(reading.column(part))


def _elapsed(reading: Reading, unit: Part, start: Part, end: Part) -> Part | None:
    if not _is_date(reading, end) or end.via or "false" in end.traits:
        return None
    start = start if start.tag else _beginning(reading, unit, end)
    if not _is_date(reading, start) or start.field == end.field:
        return None
    if len(reading.schema.graph.paths(end.model, start.model)) != 1 or not reading.schema.reaches(
        end.model, start.model
    ):
        return None
    reading.cost += COMPUTED + 0.1 * (start.model != end.model)
    kinds = {reading.column(date).kind for date in (start, end)}
    since = Since(start.field, _unit(reading, unit, kinds))
    return Part("column", unit.start, end.end, model=end.model, column=end.column, since=since)


def _beginning(reading: Reading, unit: Part, end: Part) -> Part:
    """The date that the rows begin on, if the question names none and the model has just one."""
    times = [time for time in reading.schema.times(end.model) if time != end.field]
    if len(times) != 1 or has_verb(name_words(times[0].column), "later"):
        raise reading.unfit(unit.over(unit, end), "no_start")
    return Part("column", unit.start, unit.end, model=times[0].model, column=times[0].column)


def _unit(reading: Reading, unit: Part, kinds: set[ColumnKind]) -> Literal["day", "hour", "minute"]:
    """Between two timestamps, "days" may be changes of date or spans of 24 hours."""
    if kinds == {"timestamp"} and unit.arg in ("", "day"):
        raise reading.ambiguous(unit, [reading.words.operator(f"elapsed:{u}") for u in ("calendar", "hour")])
    if unit.arg in ("", "day", "calendar"):
        return "day"
    if "date" in kinds or unit.arg not in ("hour", "minute"):
        raise reading.unfit(unit)
    return cast(Literal["hour", "minute"], unit.arg)


def stated_unit(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "In minutes" adds nothing to a column that is in minutes."""
    unit = parts[index]
    if unit.tag != "elapsed" or not unit.arg or unit.marks != {"in"}:
        return None
    columns = [part for part in parts if reading.is_quantity(part)]
    return ([], 1) if len(columns) == 1 and unit.arg in map(singular, name_words(columns[0].column)) else None


def unused(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Stops here, before a later rule can take the rest of this reading for an ambiguity."""
    if parts[index].tag in ("elapsed", "takes", "span"):
        raise reading.unfit(parts[index])
    return None
