"""A comparison with an average: "priced above average", "more orders than the average customer"."""

from t2sql.plan.parts import NONE, Part, Reading, Rewrite, at
from t2sql.query.types import Aggregate, Among, Compare, Condition, Field, Group, Not, Query, Rollup


def above_average(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Makes it a limit with no number, which `limits.bounded` joins to what it limits."""
    found = (_korean if reading.head_final else _english)(reading, parts, index)
    if not found:
        return None
    run = parts[index : index + found[1]]
    narrowed = ("value", "period", "verb", "by", "every", "not", "number", "quoted")
    others = (p for p in parts if p not in run and (p.tag in narrowed or reading.is_flag(p)))
    if at(parts, index + found[1]).has("their", "for", "of", "among") and not reading.head_final:
        raise reading.unfit(parts[index + found[1]])  # the average of their own group
    if any(others) and not any(part.has("combined") for part in run):
        # "Tools priced above average": that of tools, or of everything.
        overall = reading.words.ask("overall", term=reading.said(next(p for p in run if p.arg == "avg")))
        raise reading.ambiguous(next(p for p in run if p.arg == "avg"), [overall])
    return found


def _english(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    first, kept, here = parts[index], [], index + 1
    if first.tag == "more" and at(parts, index + 2).tag == "than":
        kept, here = [parts[index + 1]], index + 3
    elif first.tag != "compare" and not first.arg.endswith((" more", " less")):
        return None
    if (at(parts, here).tag, at(parts, here).arg) != ("function", "avg"):
        return None
    noun, before = at(parts, here + 1), at(parts, index - 1)
    last = here + (not noun.marks and noun.tag in ("column", "measure", "model"))
    if last > here and not any(_same(noun, other) for other in (*kept, *parts[:index])):
        if kept or noun.tag == "model" or before.tag == "measure" or reading.is_quantity(before):
            return None  # the average is of something else
        kept = [noun]
    return [_limit(first).over(first, parts[last]), *kept], last + 1 - index


def _korean(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    average, second = parts[index], at(parts, index + 1)
    again = any(_same(second, other) for other in parts[:index])
    named = not again and reading.is_quantity(second) and not any(map(reading.is_quantity, parts[:index]))
    compare = at(parts, index + 1 + (again or named))
    if (average.tag, average.arg, compare.tag) != ("function", "avg", "compare"):
        return None
    kept = [second.but(marks=average.marks, after=NONE)] if named else []
    limit = _limit(compare).over(average, compare).but(marks=average.marks - {"all"})
    return [*kept, limit.unmarked() if named else limit], 2 + (again or named)


def _same(noun: Part, other: Part) -> bool:
    return bool(noun.model) and noun.names(other) and noun.measure == other.measure


def _limit(compare: Part) -> Part:
    limit = compare.but("average", tag="limit")
    if compare.tag != "scale":
        return limit
    scale, side = compare.arg.split()
    return limit.but(arg=">" if side == "more" else "<", options=(scale,))


def column_average(column: Part, where: tuple[Condition, ...]) -> Query:
    return Query((Aggregate("avg", column.model, column.column, since=column.since),), where=where)


def group_average(
    reading: Reading, bound: Part, own: Field, group: Group, where: tuple[Condition, ...]
) -> Query:
    """Of the measure's values, one for each of `own`. Declines if it depends on those that have no rows."""
    measure = bound.inner[0].measure
    assert measure and group.field
    if not reading.schema.tallies(measure):
        raise reading.ambiguous(bound)  # the average of the groups' averages is not that of all rows
    empty = (Compare(own, "not_null"), Not((Among(own, Query((measure,), (group,), where=where)),)))
    if reading.probes.count(Query((Aggregate("count", own.model),), where=empty)) != 0:
        raise reading.misleading(bound, "empty_average", model=reading.name(own.model))
    return Query((Rollup("avg", measure, (group,)),), where=(*where, Compare(group.field, "not_null")))
