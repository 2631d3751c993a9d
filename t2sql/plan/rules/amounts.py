"""Numbers with the words around them: "$20", "over 5", "order 1042". These read in written order."""

from decimal import Decimal
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.plan.parts import Part, Reading, Rewrite, at
from t2sql.plan.rules.conditions import equals


def amount(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "$20" and "20 dollars"."""
    first, second = parts[index], at(parts, index + 1)
    if {first.tag, second.tag} == {"currency", "number"} and not second.marks:
        number, unit = (first, second) if first.tag == "number" else (second, first)
        return [number.but("currency", note=unit.arg).over(first, second)], 2
    return None


def unit_first(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Over the age of 30" is "age over 30"."""
    compare, column, number = (at(parts, index + step) for step in range(3))
    if (
        compare.tag == "compare"
        and reading.is_number(column)
        and number.tag == "number"
        and number.only("of")
    ):
        return [
            column.but(marks=compare.marks),
            compare.unmarked(),
            number.unmarked(),
        ], 3
    return None


def limit(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A number with its comparison, in written order. `values` holds two numbers for a range."""
    first, second, third = parts[index], at(parts, index + 1), at(parts, index + 2)
    if second.tag == "number" and second.only("a"):
        if first.tag == "compare" and not reading.head_final:
            return [second.but(tag="limit", arg=first.arg).over(first, second)], 2
        if first.tag == "scale" and first.arg.endswith((" more", " less")):
            scale, side = first.arg.split()
            return [
                second.but(tag="limit", arg=">" if side == "more" else "<", options=(scale,)).over(
                    first, second
                )
            ], 2
        if first.tag == "between" and third.tag == "number" and third.has("and", "to"):
            return [_range(reading, second, third).over(first, third)], 3
    if first.tag != "number":
        return None
    if second.tag == "number" and third.tag == "between":
        return [_range(reading, first, second).over(first, third)], 3
    if second.tag == "number" and second.marks == {"to"}:
        return [_range(reading, first, second).over(first, second)], 2
    closing = "compare" if reading.head_final else "bound"
    if second.tag == closing:
        return [first.but(tag="limit", arg=second.arg).over(first, second)], 2
    if third.tag == closing and second.tag in ("column", "model", "times", "scale") and not second.marks:
        return [first.but(tag="limit", arg=third.arg), second.but(after=third.after)], 3
    return None


def _range(reading: Reading, low: Part, high: Part) -> Part:
    if "scaled" in high.traits - low.traits and cast(int, low.values[0]) * 100 < cast(int, high.values[0]):
        raise reading.unfit(low)  # "5 to 10k"
    ends = tuple(sorted(cast(tuple[Decimal, ...], low.values + high.values)))
    return low.but(*high.traits, tag="limit", arg="between", values=ends, note=low.note or high.note)


def identifier(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Order 1042", "floor 3", "zip code is 02134"."""
    noun, number = parts[index], at(parts, index + 1)
    if (
        number.tag != "number"
        or not number.only("be", "of", "topic", "via")
        or noun.tag not in ("model", "column")
    ):
        return None
    if (
        at(parts, index - 1).tag in ("function", "count")
        or "counted" in number.traits
        or (reading.head_final and at(parts, index + 2).tag == "rank")
    ):
        return None
    if noun.tag == "model":
        key = reading.schema.key(noun.model)
        if number.marks or len(key) != 1 or {"plural", "currency", "percent"} & (noun.traits | number.traits):
            return None
        noun = noun.but("label", "named", column=key[0])
    column = reading.column(noun)
    if naming.is_quantity(column):
        return [noun, number.but(tag="limit", arg="=")], 2
    coded = (
        "label" not in noun.traits
        and not number.has("of")
        and noun.column not in reading.schema.labels(noun.model)
    )
    if column.kind != "number" and not (column.kind == "text" and coded):
        return None
    values = number.values if column.kind == "number" else (reading.said(number),)
    return [noun.but(tag="condition", conditions=(equals(noun.own_field, values),)).over(noun, number)], 2


def exact_amount(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "With 3 bedrooms"."""
    number, noun = parts[index], at(parts, index + 1)
    if (
        number.tag == "number"
        and number.has("with", "have")
        and noun.tag in ("column", "model")
        and not noun.marks
    ):
        return [number.but(tag="limit", arg="=")], 1
    return None


def number_adjective(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "5 star reviews", "3 bedroom flats"."""
    number, column, noun = (at(parts, index + step) for step in range(3))
    if (
        number.tag != "number"
        or not reading.is_quantity(column)
        or "plural" in column.traits
        or reading.head_final
    ):
        return None
    ranks = any(part.tag in ("rank", "scale") for part in parts)
    if (
        ranks
        or not column.only("comma")
        or noun.marks
        or number.traits
        or (noun.tag, noun.model) != ("model", column.model)
    ):
        return None
    test = equals(column.own_field, number.values)
    return [column.but("adjective", tag="condition", conditions=(test,)).over(number, column)], 2
