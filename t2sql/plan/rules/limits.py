"""Comparisons with a number: on each row's column, or on an aggregate."""

from decimal import Decimal
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.parts import EDGE, NOUNS, Part, Reading, Rewrite, at
from t2sql.plan.rules.averages import column_average
from t2sql.plan.rules.conditions import not_deleted
from t2sql.plan.rules.currencies import currency_of, in_cents, name_words_of
from t2sql.plan.rules.measures import count_of_model, counted, summed
from t2sql.plan.rules.money import money_measure
from t2sql.query.types import Aggregate, Compare, CompareTo, Measure, Ordering, Threshold

_PARTICLES = ("be", "topic", "object")


def bounded(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Joins a limit to what it limits, which stands before it, after it, or both."""
    lead = parts[index]
    here = index + (lead.tag != "limit")
    bound, before = at(parts, here), lead if here > index else EDGE
    if bound.tag != "limit" or (before.tag and not _is_amount(reading, before, bound)):
        return None
    subject = _subject(reading, parts[:index])
    counts = before.tag == "measure" and before.traits & {"counted", "attribute"}
    if counts and ("currency" in bound.traits or not subject.model):
        return None  # "how many orders over $20"
    after, length = _unit(reading, parts, here, before)
    if before.tag == "measure" and not subject.tag and (after.tag or not before.has("with", "have")):
        return None
    target, earlier = after if after.tag in NOUNS else before, at(parts, index - 1)
    if target.tag in ("spend", "money"):
        target = money_measure(reading, parts, target)
    elif not target.tag and earlier.tag == "verb":
        target = _of_verb(reading, parts, earlier, bound, after)
    elif not target.tag and bound.has("and", "or", "but"):
        target = _limited_before(reading, earlier)
    elif not target.tag and not _has_noun(at(parts, here + length + 1)):
        target = _implied_column(reading, subject, bound, after)
    if not target.tag:
        return None
    joined = _limited(reading, target, bound, subject, at(parts, index - 2).tag == "by")
    kept = [before.but(tag="link", arg="occur")] if before.tag == "spend" else []
    return [*kept, joined.over(lead, parts[here + length])], here - index + 1 + length


def _subject(reading: Reading, earlier: list[Part]) -> Part:
    """The nearest noun, which is what has the amount."""
    if reading.head_final and [part.tag for part in earlier[:2]] == ["measure", "by"] and len(earlier) == 3:
        return earlier[0]  # `measures.count_after_group` has put the group between them
    return next((part for part in reversed(earlier) if part.tag in (*NOUNS, "unit", "ask")), EDGE)


def _limited_before(reading: Reading, earlier: Part) -> Part:
    """In "over 5 and under 10", what the first limit was on."""
    if earlier.tag == "threshold":
        return earlier.inner[0]
    column = earlier.but(tag="column")
    return column if column.column and reading.is_number(column) else EDGE


def _has_noun(following: Part) -> bool:
    """The number counts what follows it, so it is no price or age."""
    return not following.marks and (
        following.tag in ("model", "column", "measure", "unit") or "plural" in following.traits
    )


def _is_amount(reading: Reading, part: Part, bound: Part) -> bool:
    if reading.head_final and bound.has("that", "with") and part.tag != "spend":
        return False
    return part.tag in ("measure", "spend", "money") or reading.is_number(part)


def _unit(reading: Reading, parts: list[Part], here: int, before: Part) -> tuple[Part, int]:
    """What follows the number and belongs to it, and how many parts that takes."""
    bound, skip = parts[here], at(parts, here + 1).tag == "distinct"
    after = at(parts, here + 1 + skip)
    touching = not after.marks or (reading.head_final and after.only(*_PARTICLES))
    money = after.only("in", "of") and (after.tag == "measure" or reading.is_number(after))
    if (after.tag == "scale" and after.arg.endswith(" tail")) or after.tag == "times":
        return after, 1
    if after.tag == "unit" and after.arg == "year" and (bound.options == ("age",) or "age" in before.column):
        return EDGE, 1
    if not (touching or (money and before.tag != "column")):
        return EDGE, 0
    if (
        after.tag in ("model", "measure")
        or reading.is_number(after)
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
            [_having(reading, reading.name(subject.model, c), bound) for c in columns],
        )
    if subject.tag == "measure" and "counted" not in subject.traits:
        return EDGE
    return Part("column", bound.start, bound.end, model=subject.model, column=columns[0]) if columns else EDGE


def _limited(reading: Reading, target: Part, bound: Part, subject: Part, grouped: bool) -> Part:
    """A condition on each row's column, or a threshold on an aggregate."""
    schema = reading.schema
    target = _as_compared(reading, target, bound, subject, grouped)
    _check_units(reading, target, bound)
    if bound.options and target.column and target.start > bound.start:
        scale = vocabulary("en").phrases("scales", bound.options[0], "columns")
        if scale and not any(schema.measures(target.model, target.column, word) for word in scale):
            raise reading.unfit(bound)  # "older than 10 years" is not about a column `year_built`
    if target.tag == "measure":
        return bound.but(tag="threshold", model=target.model, inner=(target,))
    if "average" in bound.traits:
        average = column_average(target, not_deleted(reading, target.model))
        test = CompareTo(target.own_field, cast(Ordering, bound.arg), average)
        return target.but(tag="condition", conditions=(test,))
    if subject.tag == "model" and not schema.is_entity(subject.model) and bound.touches("combined"):
        raise reading.unfit(bound)  # "with bills over 100 in total" is not about any one bill
    tests = tuple(Compare(target.own_field, op, (value,)) for op, value in comparisons(bound))
    return target.but(tag="condition", conditions=tests)


def _as_compared(reading: Reading, target: Part, bound: Part, subject: Part, grouped: bool) -> Part:
    """A column of the subject's own row stays a column. What it has many of is counted or added up."""
    schema = reading.schema
    if "tally" in target.traits and subject.model and schema.reaches(subject.model, target.model):
        target = target.but(tag="column", measure=None)
    if target.tag == "model":
        if "currency" in bound.traits:
            raise reading.unfit(bound)
        return count_of_model(reading, target)
    if target.tag != "column":
        return target
    if not reading.is_number(target):
        return target.but(tag="measure", measure=Aggregate("count_distinct", target.model, target.column))
    many = not (
        schema.reaches(subject.model, target.model) if subject.tag in ("model", "measure") else grouped
    )
    if not many or target.has("a"):
        return target
    column = reading.column(target)
    if subject.tag and reading.adds_up(target):
        of_row = naming.own_words(schema.model(target.model), column) != name_words(column.name)
        if of_row and target.start < bound.start and subject.tag != "column":
            raise reading.which_form(target, "total")
        return summed(target)
    if subject.tag == "model" or "counted" in subject.traits or _is_category(reading, subject):
        terms = (
            reading.words.ask(f, term=reading.name(target.model, target.column)) for f in ("total", "average")
        )
        options = [_having(reading, term, bound) for term in terms]
        raise reading.ambiguous(target.over(bound, target), options)  # any one row, or all together
    return target


def _having(reading: Reading, term: str, bound: Part) -> str:
    return reading.words.ask("having", term=term, limit=reading.said(bound))


def _is_category(reading: Reading, part: Part) -> bool:
    return (
        part.tag == "column"
        and "plural" in part.traits
        and part.column not in reading.schema.labels(part.model)
    )


def _check_units(reading: Reading, target: Part, bound: Part) -> None:
    metric, words = reading.schema.metric(target.measure), name_words_of(reading, target)
    fraction = bool(metric and metric.type in ("ratio", "conversion"))
    described = words_of(reading.column(target).description) if target.column else ()
    in_percent = "percent" in words or ("percent" in described and "fraction" not in described)
    if "percent" in bound.traits and not (fraction or in_percent):
        raise reading.unfit(bound)
    if in_cents(reading, target) and bound.values and {"cent", "cents"}.isdisjoint(words_of(reading.text)):
        raise reading.misleading(bound, "cents")
    if target.column and target.start > bound.start and "plural" in target.traits:
        said = words_of(reading.said(target))
        is_money_word = any(has_word(said, kind) for kind in ("money", "money_units", "money_models"))
        if naming.is_money(reading.column(target)) and not is_money_word and "currency" not in bound.traits:
            raise reading.unfit(target)  # "4 or more seats" is no `seat_amount`
    if "currency" in bound.traits:
        other_unit = has_word(words, "units") and not has_word(words, "money_units")
        if other_unit or in_cents(reading, target) or currency_of(reading, target) not in (None, bound.note):
            raise reading.unfit(bound)


def thresholds(reading: Reading, bound: Part, measure: Measure) -> tuple[Threshold, ...]:
    if not bound.values:
        raise reading.unfit(bound)
    metric = reading.schema.metric(measure)
    fraction = "percent" in bound.traits and not (metric and "percent" in name_words(metric.name))
    return tuple(Threshold(measure, op, value) for op, value in comparisons(bound, fraction))


def comparisons(bound: Part, fraction: bool = False) -> list[tuple[Ordering, int | Decimal]]:
    ops = (">=", "<=") if bound.arg == "between" else (bound.arg,)
    numbers = [Decimal(value) / 100 if fraction else value for value in cast(tuple[int, ...], bound.values)]
    return [(cast(Ordering, op), number) for op, number in zip(ops, numbers, strict=True)]
