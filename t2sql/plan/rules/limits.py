"""Comparisons with a number: on each row's column, or on an aggregate."""

from decimal import Decimal
from typing import cast

from t2sql.plan import naming
from t2sql.plan.forms import has_word, name_words, singular
from t2sql.plan.language import vocabulary
from t2sql.plan.parts import EDGE, Part, Reading, Rewrite, at
from t2sql.plan.rules.conditions import equals
from t2sql.plan.rules.measures import count_of_model, counted, summed
from t2sql.plan.rules.money import money_measure
from t2sql.plan.tokens import words_of
from t2sql.query.types import Aggregate, Compare, Field, Measure, Ordering, Threshold

_PARTICLES = ("be", "topic", "object")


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
        and _is_number(reading, column)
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
    return low.but(*high.traits, tag="limit", arg="between", values=ends)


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
    return [
        noun.but(tag="condition", conditions=(equals(Field(noun.model, noun.column), values),)).over(
            noun, number
        )
    ], 2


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


def bounded(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Joins a limit to what it limits, which stands before it, after it, or both."""
    lead = parts[index]
    here = index + (lead.tag != "limit")
    bound = at(parts, here)
    if bound.tag != "limit" or (here > index and not _is_amount(reading, lead, bound)):
        return None
    before = lead if here > index else EDGE
    subject = next(
        (p for p in reversed(parts[:index]) if p.tag in ("model", "column", "unit", "measure", "ask")), EDGE
    )
    if (
        before.tag == "measure"
        and before.traits & {"counted", "attribute"}
        and ("currency" in bound.traits or not subject.model)
    ):
        return None  # "how many orders over $20"
    after, length = _unit(reading, parts, here, before)
    if before.tag == "measure" and not subject.tag and (after.tag or not before.has("with", "have")):
        return None
    target = after if after.tag in ("column", "measure", "model") else before
    if target.tag in ("spend", "money"):
        target = money_measure(reading, parts, target)
    elif target.tag == "verb" or (not target.tag and at(parts, index - 1).tag == "verb"):
        target = _of_verb(reading, parts, at(parts, index - 1), bound, after)
    elif not target.tag and bound.has("and", "or", "but"):  # "over 5 and under 10"
        earlier = at(parts, index - 1)
        target = earlier.inner[0] if earlier.tag == "threshold" else earlier.but(tag="column")
        target = (
            target if earlier.tag == "threshold" or (earlier.column and _is_number(reading, target)) else EDGE
        )
    elif not target.tag and not _has_noun(at(parts, here + length + 1)):
        target = _implied_column(reading, subject, bound, after)
    if not target.tag:
        return None
    joined = _limited(reading, target, bound, subject, at(parts, index - 2).tag == "by")
    kept = [before.but(tag="link", arg="occur")] if before.tag == "spend" else []
    return [*kept, joined.over(lead, parts[here + length])], here - index + 1 + length


def _has_noun(following: Part) -> bool:
    """The number counts what follows it, so it is no price or age."""
    return not following.marks and (
        following.tag in ("model", "column", "measure", "unit") or "plural" in following.traits
    )


def _is_amount(reading: Reading, part: Part, bound: Part) -> bool:
    if reading.head_final and bound.has("that", "with") and part.tag != "spend":
        return False
    return part.tag in ("measure", "spend", "money") or _is_number(reading, part)


def _is_number(reading: Reading, part: Part) -> bool:
    return part.tag == "column" and reading.column(part).kind == "number"


def _unit(reading: Reading, parts: list[Part], here: int, before: Part) -> tuple[Part, int]:
    """What follows the number and belongs to it, and how many parts that takes."""
    bound, skip = parts[here], at(parts, here + 1).tag == "distinct"
    after = at(parts, here + 1 + skip)
    touching = not after.marks or (reading.head_final and after.only(*_PARTICLES))
    money = after.only("in", "of") and (after.tag == "measure" or _is_number(reading, after))
    if (after.tag == "scale" and after.arg.endswith(" tail")) or after.tag == "times":
        return after, 1
    if after.tag == "unit" and after.arg == "year" and (bound.options == ("age",) or "age" in before.column):
        return EDGE, 1
    if not (touching or (money and before.tag != "column")):
        return EDGE, 0
    if (
        after.tag in ("model", "measure")
        or _is_number(reading, after)
        or (after.tag == "column" and not before.tag)
    ):
        if before.tag in ("column", "measure") and (before.model, before.column or after.column) != (
            after.model,
            after.column,
        ):
            raise reading.unfit(after)
        tail = at(parts, here + 2 + skip).arg.endswith(" tail")
        return (EDGE if before.tag == "measure" else after), 1 + skip + tail
    return (after, 1) if after.tag in ("spend", "money") else (EDGE, 0)


def _of_verb(reading: Reading, parts: list[Part], verb: Part, bound: Part, after: Part) -> Part:
    """ "Visited more than twice", "paid more than $100"."""
    if after.tag == "times" or "counted" in bound.traits:
        return counted(verb.but(tag="model", column=""))
    return money_measure(reading, parts, bound) if "currency" in bound.traits else EDGE


def _implied_column(reading: Reading, subject: Part, bound: Part, after: Part) -> Part:
    """ "Orders over $20" are worth that much; "older than 30" is about an age."""
    scale = bound.options[0] if bound.options else after.arg.split()[0] if after.tag == "scale" else ""
    if subject.tag not in ("model", "measure") or after.tag == "times" or "counted" in bound.traits:
        return EDGE
    schema = reading.schema
    if not scale and schema.is_entity(subject.model) and "currency" not in bound.traits:
        scale = "age"
    columns = schema.scale_columns(subject.model, scale) if scale else schema.money_columns(subject.model)
    if len(columns) > 1:
        raise reading.ambiguous(
            bound,
            [f"with {reading.name(subject.model, c)} {reading.said(bound)}" for c in columns],
        )
    if subject.tag == "measure" and "counted" not in subject.traits:
        return EDGE
    return Part("column", bound.start, bound.end, model=subject.model, column=columns[0]) if columns else EDGE


def _limited(reading: Reading, target: Part, bound: Part, subject: Part, grouped: bool) -> Part:
    schema = reading.schema
    if "tally" in target.traits and subject.model and schema.reaches(subject.model, target.model):
        target = target.but(tag="column", measure=None)
    if target.tag == "model":
        if "currency" in bound.traits:
            raise reading.unfit(bound)
        target = count_of_model(reading, target)
    elif target.tag == "column" and not _is_number(reading, target):
        target = target.but(tag="measure", measure=Aggregate("count_distinct", target.model, target.column))
    elif target.tag == "column":
        column = reading.column(target)
        many = (
            not schema.reaches(subject.model, target.model)
            if subject.tag in ("model", "measure")
            else not grouped
        )
        if subject.tag and many and naming.adds_up(column) and not target.has("a"):
            if (
                target.start < bound.start
                and subject.tag != "column"
                and naming.own_words(schema.model(target.model), column) != name_words(column.name)
            ):
                raise reading.ambiguous(target, [reading.words.ask("total", term=reading.said(target))])
            target = summed(target)
        elif (
            many
            and not target.has("a")
            and (subject.tag == "model" or "counted" in subject.traits or _is_category(reading, subject))
        ):
            name = reading.name(target.model, target.column)
            options = [
                f"with {reading.words.ask(form, term=name)} {reading.said(bound)}"
                for form in ("total", "average")
            ]
            raise reading.ambiguous(target.over(bound, target), options)  # any one row, or all together
    _check_units(reading, target, bound)
    scale = (
        vocabulary("en").phrases("scales", bound.options[0], "columns")
        if bound.options and target.column
        else []
    )
    if (
        scale
        and target.start > bound.start
        and not any(schema.measures(target.model, target.column, word) for word in scale)
    ):
        raise reading.unfit(bound)  # "older than 10 years" is not about a column `year_built`
    if target.tag == "measure":
        return bound.but(tag="threshold", model=target.model, inner=(target,))
    if subject.tag == "model" and not schema.is_entity(subject.model) and bound.touches("combined"):
        raise reading.unfit(bound)  # "with bills over 100 in total" is not about any one bill
    field = Field(target.model, target.column)
    tests = tuple(Compare(field, op, (value,)) for op, value in comparisons(bound))
    return target.but(tag="condition", conditions=tests)


def _is_category(reading: Reading, part: Part) -> bool:
    return (
        part.tag == "column"
        and "plural" in part.traits
        and part.column not in reading.schema.labels(part.model)
    )


def _check_units(reading: Reading, target: Part, bound: Part) -> None:
    metric = reading.schema.metric(target.measure)
    column = reading.schema.summed_column(metric) if metric else None
    words = name_words(f"{target.column} {metric.name if metric else ''} {column.name if column else ''}")
    fraction = bool(metric and metric.type in ("ratio", "conversion"))
    if "percent" in bound.traits and not (fraction or "percent" in words):
        raise reading.unfit(bound)
    described = metric or (reading.column(target) if target.column else None)
    text = set(words_of(f"{described.name} {described.description}")) if described else set()
    stated = [
        names for names in reading.words.currencies if not set(map(singular, text)).isdisjoint(names.split())
    ]
    if "currency" in bound.traits and bound.note and stated and bound.note not in stated:
        raise reading.unfit(bound)
    if "cents" in words and "cent" not in reading.text.lower().replace("percent", "").replace("recent", ""):
        raise reading.unfit(bound, "cents")
    if "currency" in bound.traits and (
        "cents" in words or (has_word(words, "units") and not has_word(words, "money_units"))
    ):
        raise reading.unfit(bound)


def thresholds(reading: Reading, bound: Part, measure: Measure) -> tuple[Threshold, ...]:
    metric = reading.schema.metric(measure)
    fraction = "percent" in bound.traits and not (metric and "percent" in name_words(metric.name))
    return tuple(Threshold(measure, op, value) for op, value in comparisons(bound, fraction))


def comparisons(bound: Part, fraction: bool = False) -> list[tuple[Ordering, int | Decimal]]:
    ops = (">=", "<=") if bound.arg == "between" else (bound.arg,)
    numbers = [Decimal(value) / 100 if fraction else value for value in cast(tuple[int, ...], bound.values)]
    return [(cast(Ordering, op), number) for op, number in zip(ops, numbers, strict=True)]
