"""Conditions on one column: values, text matches, nulls and dates. These read in written order."""

from dataclasses import replace
from itertools import permutations
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.plan.parts import NONE, Decline, Part, Reading, Rewrite, at
from t2sql.query.types import AnyOf, Compare, CompareFields, Condition, Field, Not, Ordering, Period, Value

_COPULA = ("be", "topic", "of", "named", "via", "comma", "that")
_OPPOSITES = {
    "=": "!=",
    "!=": "=",
    "in": "not_in",
    "not_in": "in",
    "is_null": "not_null",
    "not_null": "is_null",
}


def value_list(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A, B or C" of one column. Periods are listed in the same way."""
    first, second, length = parts[index], at(parts, index + 1), 2
    if second.tag == "nor":
        second, length = at(parts, index + 2).but(marks=frozenset({"or"})), 3
    second = second.but(marks=frozenset({"and"})) if second.marks == {"also"} else second
    listed = second.has("and", "or", "comma") and second.only(
        "and", "or", "comma", "in", "from", "for", "a", "to"
    )
    if not listed or first.tag != second.tag or first.tag not in ("value", "period"):
        return None
    _check_same_direction(reading, first, second)
    if first.field != second.field:
        reading.cost += 0.5
        return None
    if (
        first.tag == "period"
        and not second.has("and", "or")
        and not at(parts, index + 2).has("and", "or", "comma")
    ):
        return None
    periods = [period for part in (first, second) if part.period for period in part.period.readings]
    if any(period.start is None or period.end is None for period in periods) and not second.has("or"):
        return None  # "after 2020 and before 2023" is one range
    if first.period and second.period and first.period.yearless != second.period.yearless:
        raise reading.unfit(first if first.period.yearless else second)
    members = (*(first.inner or [first]), second)
    merged = first.but(*second.marks & {"and"}, inner=members, options=first.options + second.options)
    return [merged.over(first, at(parts, index + length - 1))], length


def _check_same_direction(reading: Reading, first: Part, second: Part) -> None:
    """ "From A or to B" speaks of two roles, so it is no list."""
    if first.tag != "period" and any(first.has(a) and second.has(b) for a, b in permutations(("from", "to"))):
        raise reading.unfit(second)


def named_value(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A value with the name of its column or model: "status is open", "the North region"."""
    first, second = parts[index], at(parts, index + 1)
    if (
        first.tag == "column"
        and at(parts, index - 1).tag != "by"
        and second.tag in ("not", "compare")
        and second.arg in ("not", "except", "!=")
    ):
        value = at(parts, index + 2)
        if value.tag == "value" and _names(first, value) and second.only(*_COPULA):
            return [second.but(tag="not").over(first, first), _named(first, value).unmarked()], 3
    if second.tag == "value" and _names(first, second) and second.only(*_COPULA, "in", "both"):
        if second.has("of") and not first.has("a", "with", "have") and not reading.head_final:
            return None  # "the manager of Ann" is not a manager called Ann
        if first.tag == "column" and at(parts, index - 1).tag == "by" and second.has("in", "comma"):
            return None
        if first.tag == "column" or ("plural" not in first.traits and second.only("named", "comma")):
            return [_named(first, second).over(first, second)], 2
    counted = second.tag == "model" and second.has("named") and at(parts, index + 2).tag == "count"
    if (
        first.tag == "value"
        and _names(second, first)
        and second.only("via", "their", "a", "named")
        and not counted
    ):
        return [_named(second, first).over(first, second)], 2
    if (
        first.tag == "column"
        and second.tag == "quoted"
        and second.only(*_COPULA)
        and _is_text(reading, first)
    ):
        raise _no_such_value(reading, first, second)
    return None


def _no_such_value(reading: Reading, column: Part, quoted: Part) -> Decline:
    words, typed = reading.words, str(quoted.values[0])
    near = [
        match.value for match in reading.probes.values.among([column.model]).nearest(typed, column.column)
    ]
    reason = words.say(
        "unknown_value", column=reading.name(column.model, column.column), words=reading.said(quoted)
    )
    if near:
        reason += " " + words.say("nearest", terms=", ".join(near))
    return Decline(
        "unknown_value", reason, [typed], [reading.replaced(quoted, f'"{value}"') for value in near]
    )


def _names(noun: Part, value: Part) -> bool:
    if noun.model != value.model:
        return False
    if noun.tag == "model":
        return "label" in value.traits and not ("plural" in noun.traits and not value.inner)
    whole = "whole" in noun.traits and "label" in value.traits
    return noun.tag == "column" and (noun.column == value.column or whole)


def _named(noun: Part, value: Part) -> Part:
    exact = noun.tag == "column" or value.has("named") or noun.has("named")
    return value.but("named", via=noun.via or value.via).flagged(exact=exact)


def value_condition(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    part = parts[index]
    if part.tag != "value":
        return None
    exact = "exact" in part.traits or part.has("named") or "named" in part.after
    if part.options and (not exact or "partial" in part.traits):
        raise reading.ambiguous(part, part.options)
    members = tuple(
        member.but(tag="condition", conditions=member.conditions or (equals(member.field, member.values),))
        for member in part.inner or [part]
    )
    if any(member.conditions for member in part.inner):
        conditions: tuple[Condition, ...] = (AnyOf(tuple(_all_of(m.conditions) for m in members)),)
    else:
        values = tuple(dict.fromkeys(value for member in members for value in member.values))
        conditions = part.conditions or (equals(part.own_field, values),)
    listed = members if part.inner else ()
    return [part.but("adjective", "value", tag="condition", conditions=conditions, inner=listed)], 1


def text_match(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Name starts with A", "title containing 'x'", "'x' in its name"."""
    first, second, third = parts[index], at(parts, index + 1), at(parts, index + 2)
    if first.tag == "quoted" and second.tag == "column" and second.has("in") and _is_text(reading, second):
        return [_compared(second, "contains", first.values).over(first, second)], 2
    if first.tag not in ("column", "model"):
        return None
    if second.tag == "quoted" and third.tag == "text" and reading.head_final:
        second, third = third, second
    if second.tag == "text" and (second.values or third.tag == "quoted"):
        op, values, length = second.arg, second.values or third.values, 2 if second.values else 3
    elif (
        second.tag == "quoted"
        and first.tag == "column"
        and (second.has("with", "in") or "with" in second.after)
    ):
        op, values, length = "contains", second.values, 2
    else:
        return None
    last = parts[index + length - 1]
    if first.tag == "column":
        return (
            ([_compared(first, op, values).over(first, last)], length) if _is_text(reading, first) else None
        )
    labels = reading.schema.labels(first.model)
    matched = len(labels) == 1 and _compared(first.but(column=labels[0]), op, values).over(second, last)
    return ([first, matched], length) if matched else None


def null_test(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "No phone", "phone is missing", "with a phone"."""
    first, second = parts[index], at(parts, index + 1)
    if first.tag == "null" and second.tag == "model" and second.only("a", "their"):
        return [first.but(tag="not", arg="not")], 1
    absent = first.tag == "null" or (first.tag == "not" and first.arg == "not" and not reading.head_final)
    denies = first.tag == "not" and (
        first.has("be") or (reading.said(first) == "not" and not second.has("have", "with"))
    )
    absent &= not denies and not _is_compared(at(parts, index + 2)) and "participle" not in second.traits
    if absent and _is_optional(reading, second) and second.only("a", "have", "with", "their"):
        return [_presence(reading, second, False, first.tag == "null").over(first, second)], 2
    if not _is_optional(reading, first):
        return None
    if second.tag == "null" or (second.tag == "not" and second.arg == "not" and reading.head_final):
        return [_presence(reading, first, False, second.tag == "null").over(first, second)], 2
    if second.tag == "not" and at(parts, index + 2).tag == "null":
        return [_presence(reading, first, True, True).over(first, parts[index + 2])], 3
    used = reading.said(second if reading.head_final else at(parts, index - 1)) in reading.words.phrases(
        "using"
    )
    used = used and not reading.is_quantity(first)
    had = first.has("a") and (used or first.has("with", "have")) and not _is_compared(second)
    had |= used and reading.head_final
    if had or (reading.head_final and "with" in first.after and "in" not in first.after):
        return [_presence(reading, first, True, False)], 1
    return None


def _is_optional(reading: Reading, part: Part) -> bool:
    return part.tag == "column" and not reading.is_flag(part)


def _is_compared(part: Part) -> bool:
    return part.tag in ("limit", "number", "text", "quoted", "compare", "order") or (
        part.tag == "period" and not part.has("in")
    )


def _presence(reading: Reading, part: Part, present: bool, strict: bool) -> Part:
    """An amount of zero is as good as none, unless the question says "null" or "missing"."""
    field = part.own_field
    tests: tuple[Condition, ...] = (Compare(field, "not_null"),)
    if not strict and naming.is_quantity(reading.column(part)):
        if has_word(name_words(part.column), "time_units"):
            raise reading.unfit(part)  # "no delay" may be none recorded, zero, or less
        tests += (Compare(field, "!=", (0,)),)
    conditions = tests if present else negated(tests)
    return part.but(tag="condition", conditions=conditions).flagged(absent=not (present or strict))


def dated(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A period on a named date, a flag set to true or false, and one column against another."""
    first, second, third = parts[index], at(parts, index + 1), at(parts, index + 2)
    if first.tag not in ("column", "verb") or not first.column:
        return None
    column = reading.column(first)
    grouped = at(parts, index - 1).tag in ("by", "sort", "function", "scale")
    if (
        first.tag == "column"
        and second.tag == "period"
        and not grouped
        and (naming.is_time(column) or naming.is_year(column))
    ):
        return [second.but(model=first.model, column=first.column, via=first.via).over(first, second)], 2
    if first.tag == "column" and second.tag == "truth" and naming.is_flag(column):
        return [first.flagged(false=second.arg == "false").over(first, second)], 2
    if second.tag in ("order", "compare") and third.tag == "column" and not grouped:
        other = reading.column(third)
        timed = naming.is_time(column) and other.kind == column.kind
        if timed if second.tag == "order" else naming.is_quantity(column) and naming.is_quantity(other):
            reading.cost += 0.2 * (third.model != first.model)
            rows = any(part.tag == "model" and part.model == first.model for part in parts[:index])
            # "Funds that raised more than their goal" did so with all their rows together.
            each = timed or rows or not reading.adds_up(first)
            if third.model == first.model or (each and reading.schema.reaches(first.model, third.model)):
                test = CompareFields(first.field, cast(Ordering, second.arg), third.field)
                return [first.but(tag="condition", conditions=(test,)).over(first, third)], 3
    return None


def flag_condition(reading: Reading, part: Part) -> Part:
    if part.tag != "column" or not naming.is_flag(column := reading.column(part)):
        return part
    truth = "false" not in part.traits
    value: Value = int(truth) if column.kind == "number" else truth
    return part.but("flag", tag="condition", conditions=(equals(part.own_field, (value,)),))


def not_deleted(reading: Reading, model: str) -> tuple[Condition, ...]:
    """Rows that are marked as deleted count only if the question speaks of that mark."""
    name = naming.deletion_column(reading.schema.model(model))
    if not name or any((part.model, part.column) == (model, name) for part in reading.tagged):
        return ()
    field = Field(model, name)
    column = reading.column(field)
    if naming.is_time(column):
        return (Compare(field, "is_null"),)
    return (Compare(field, "!=", (1 if column.kind == "number" else True,)),)


def equals(field: Field, values: tuple[Value, ...]) -> Compare:
    return Compare(field, "=" if len(values) == 1 else "in", values)


def negated(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    only = conditions[0]
    if len(conditions) == 1 and isinstance(only, Compare) and only.op in _OPPOSITES and not only.part:
        return (replace(only, op=cast(Ordering, _OPPOSITES[only.op])),)
    return only.conditions if len(conditions) == 1 and isinstance(only, Not) else (Not(conditions),)


def routed(condition: Condition, via: tuple[str, ...]) -> Condition:
    """The same condition on the row that `via` leads to."""
    if isinstance(condition, Compare | Period) and condition.field and via:
        return replace(condition, field=replace(condition.field, via=via))
    if isinstance(condition, AnyOf | Not):
        return replace(condition, conditions=tuple(routed(inner, via) for inner in condition.conditions))
    return condition


def _compared(part: Part, op: str, values: tuple[Value, ...]) -> Part:
    test = Compare(part.own_field, cast(Ordering, op), values)
    return part.but(tag="condition", conditions=(test,))


def _is_text(reading: Reading, part: Part) -> bool:
    return reading.column(part).kind == "text"


def clash(one: Condition, other: Condition) -> bool:
    """No row meets both, or one is idle, so the question cannot have meant them together."""
    if isinstance(one, Not) and [type(inner) for inner in one.conditions] == [Period]:
        return clash(one.conditions[0], other)
    if one.kind == "period" and other.kind == "period" and one.field == other.field:
        if not (one.start and one.end and other.start and other.end):
            return False
        return one.end <= other.start or other.end <= one.start
    if one.kind == "compare" and other.kind == "compare" and one.field == other.field:
        ops = {one.op, other.op}
        return one != other and ops <= {"=", "in", "!=", "not_in"} and not ops.isdisjoint(("=", "in"))
    return False


def alternatives(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Joins "A or B" on different columns."""
    pair = first, second = [flag_condition(reading, at(parts, index + step)) for step in (0, 1)]
    if not second.has("or") or any(part.tag != "condition" or part.via for part in pair):
        return None
    if (
        first.has("and")
        or at(parts, index + 2).has("and")
        or at(parts, index - 1).tag in ("not", "condition")
    ):
        raise reading.unfit(second)  # it is unclear how far the "or" reaches
    _check_same_direction(reading, first, second)
    finer = next((a for a, b in permutations(pair) if reading.schema.reaches(a.model, b.model)), None)
    if finer is None:
        raise reading.unfit(second)
    either = AnyOf(tuple(p.conditions[0] if len(p.conditions) == 1 else _all_of(p.conditions) for p in pair))
    return [finer.but(conditions=(either,), inner=(), traits=NONE).over(first, second)], 2


def _all_of(conditions: tuple[Condition, ...]) -> Condition:
    return Not((Not(conditions),))
