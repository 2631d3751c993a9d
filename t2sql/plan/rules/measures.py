"""Counts, and the measures that bare nouns stand for. From here on the head comes first in both languages."""

from typing import cast

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Metric
from t2sql.language.forms import has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.parts import EDGE, Part, Reading, Rewrite, at
from t2sql.plan.rules.currencies import name_words_of
from t2sql.plan.rules.money import is_money_noun
from t2sql.query.types import Aggregate, Function

OPERANDS = ("model", "column", "measure", "verb", "condition", "money", "spend")


def head_first(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Korean puts "average", "total" and "how many" on either side of their noun."""
    noun, operator = parts[index], at(parts, index + 1)
    prefix = operator.tag in ("function", "distinct", "each", "count") and operator.only("of")
    if not reading.head_final or noun.tag not in OPERANDS or not prefix:
        return None
    if operator.tag == "count" and at(parts, index + 2).tag in ("model", "function") and not operator.marks:
        return None
    if operator.tag == "each":
        lead = (
            [] if at(parts, index - 1).tag == "by" else [operator.but(tag="by", arg="each", marks=noun.marks)]
        )
        return [*lead, noun], 2
    return [operator.but(marks=noun.marks), noun.unmarked()], 2


def periodic_average(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Korean says "month average" for "average per month"."""
    unit, function = parts[index], at(parts, index + 1)
    if reading.head_final and unit.tag == "unit" and function.arg == "avg" and function.only("in"):
        function = function.unmarked()
        return [unit.but(after=function.marks), function.but(tag="by", arg="per"), function], 2
    return None


def count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    first = parts[index]
    if first.tag not in ("count", "times"):
        return None
    if at(parts, index + 1).has("and", "comma") and at(parts, index + 1).tag in ("function", "column"):
        rows = next((part for part in parts[index:] if part.tag == "model"), EDGE)  # "count and value of A"
        return (
            ([counted(first.but(model=rows.model))], 1) if rows.has("of") and not reading.head_final else None
        )
    end = index + 1
    while at(parts, end).tag in ("distinct", "count") or (at(parts, end).tag, at(parts, end).arg) == (
        "function",
        "sum",
    ):
        end += 1
    noun = at(parts, end)
    distinct = any(part.tag == "distinct" for part in parts[index:end])
    if first.tag == "times":
        verb = next((part for part in parts[index:] if part.tag == "verb"), None)
        leads = verb and not any(part.tag in ("limit", "rank") for part in parts[:index])
        return ([counted(first.but(model=verb.model))], 1) if verb and leads else None
    if noun.tag not in OPERANDS or not noun.only("of", "all", "topic", "be", "object", "combined"):
        return None
    following = at(parts, end + 1)
    if (
        noun.tag == "column"
        and following.tag in ("model", "measure")
        and not following.marks
        and not reading.head_final
    ):
        raise reading.unfit(noun)  # it describes the noun after it
    of_rows = first.arg == "rows" and not (reading.is_flag(noun) or reading.is_quantity(noun))
    if noun.tag == "column" and not distinct and (of_rows or reading.is_time(noun)):
        raise reading.unfit(noun)  # the rows that have one are meant, not its different values
    measure = count_of(reading, noun, distinct)
    return [measure.flagged(distinct=distinct).over(first, noun)], end - index + 1


def late_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Order count", and "orders last week, how many?"."""
    noun = parts[index]
    if noun.tag not in ("model", "column"):
        return None
    if at(parts, index + 1).tag == "count" and not parts[index + 1].marks:
        return [count_of(reading, noun, False).over(noun, parts[index + 1])], 2
    counts = [n for n, part in enumerate(parts) if part.tag == "count" and at(parts, n + 1).tag in ("", "by")]
    if (
        index == 0
        and noun.tag == "model"
        and counts
        and (not reading.head_final or counts[0] == len(parts) - 1)
    ):
        return [counted(noun), *parts[1 : counts[0]]], counts[0] + 1
    return None


def count_after_group(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Korean may put the group between a noun and its count, or leave the noun out: "by status, count"."""
    count, by, group, noun = (at(parts, index + step) for step in range(4))
    if not reading.head_final or (count.tag, by.tag) != ("count", "by"):
        return None
    if noun.tag == "model" and not noun.has("and", "comma", "of"):
        return [count_of_model(reading, noun.unmarked()), by, group], 4
    alone = {part.model for part in parts if part.model} == {group.model} and group.tag == "column"
    if alone and count.arg == "rows" and not reading.schema.is_entity(group.model):
        return [counted(count.but(model=group.model))], 1
    return None


def by_how_many(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "by how many kWh did it change", the unit is that of the measure."""
    by, count, unit = (at(parts, index + step) for step in range(3))
    if (by.tag, count.tag, unit.tag) != ("by", "count", "column") or all(p.tag != "change" for p in parts):
        return None
    said = words_of(reading.said(unit))
    amounts = (part for part in parts[index + 3 :] if part.tag in ("measure", "column"))
    return ([], 3) if any(set(said) <= set(name_words_of(reading, part)) for part in amounts) else None


def count_of(reading: Reading, noun: Part, distinct: bool) -> Part:
    schema = reading.schema
    if noun.tag == "model":
        return count_of_model(reading, noun)
    if "parent" in noun.traits and _is_narrowed(reading, noun):
        raise reading.unfit(noun)
    if noun.tag == "measure":
        metric = schema.metric(noun.measure)
        tallies = not metric or metric.measures[0].agg.startswith(("count", "sum"))
        if not tallies or (metric and (schema.is_money(metric) or metric.type == "ratio")):
            raise reading.unfit(noun)
        return noun
    if noun.tag == "column" and "participle" not in noun.traits:
        column = reading.column(noun)
        if naming.is_flag(column):
            return counted(as_rows(noun))
        if not naming.is_quantity(column):
            return aggregate_of(noun, "count_distinct").but("attribute")
        units = name_words(column.name)[-1:]
        # "How many delays" is not their minutes.
        unsaid = has_word(units, "units") and not has_word(name_words(reading.said(noun)), "units")
        if not (distinct or unsaid or naming.is_money(column) or has_word(name_words(column.name), "rates")):
            return summed(noun).but("tally")
    elif noun.tag in ("verb", "condition") and names_rows(reading, noun):
        return counted(as_rows(noun))  # "how many signups", "how many nurses"
    elif (
        noun.tag == "column" and naming.is_quantity(reading.column(noun)) and len(name_words(noun.column)) > 1
    ):
        return count_of(reading, noun.but(traits=noun.traits - {"participle"}), distinct)
    raise reading.unfit(noun)


def count_of_model(reading: Reading, noun: Part) -> Part:
    schema = reading.schema
    if noun.via:
        if noun.inner or len(noun.via) > 1 or (noun.loops and _is_narrowed(reading, noun)):
            raise reading.unfit(noun)
        model, _, column = noun.via[0].rpartition(".")
        return aggregate_of(noun.but(model=model, column=column, via=()), "count_distinct").but("role")
    units = schema.quantities(noun.model)
    if units and has_word([reading.said(noun).lower()], "goods"):  # a row may hold several items
        names = [
            reading.name(noun.model),
            *(reading.name(noun.model, c) for c in units),
        ]
        raise reading.ambiguous(noun, names)
    return counted(noun)


def _is_narrowed(reading: Reading, parent: Part) -> bool:
    """The rows that hold the key would be filtered or split, in place of those that it points to."""
    return any(
        (part.model or part.tag in ("period", "unit", "every")) and part.tag != "echo"
        for part in reading.tagged
        if not parent.start <= part.start < parent.end
    )


def names_rows(reading: Reading, part: Part) -> bool:
    """ "Nurses" are staff and "cancellations" are bookings, but "cards" are not the payments made by card."""
    kind = (
        part.tag == "verb"
        or reading.schema.is_entity(part.model)
        or has_word(name_words(part.column), "kinds")
    )
    literal = reading.said(part).lower() in (str(value).lower() for value in part.values)
    event = part.tag == "verb" and bool(part.column) and "whole" not in part.traits
    event = (
        event
        and not reading.schema.is_named_for_rows(part.field)
        and not reading.schema.quantities(part.model)
    )
    plural = "plural" in part.traits or (reading.head_final and event)
    return kind and plural and "label" not in part.traits and not literal


def as_rows(part: Part) -> Part:
    """The rows that a value, flag or verb holds for, when it stands as a noun."""
    modifier = part.but("modifier", marks=frozenset(), inner=part.inner if part.tag == "condition" else ())
    others = () if part.tag == "condition" else part.inner
    if part.tag == "verb" and "whole" in part.traits:  # it is the model's own name
        return part.but(tag="model", column="")
    return part.but(tag="model", column="", conditions=(), inner=(modifier, *others))


def measure_as_noun(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A metric's name may stand for its rows: "with no sales", "had a stay", "the revenue of stays"."""
    part, before, schema = parts[index], at(parts, index - 1), reading.schema
    metric = schema.metric(part.measure)
    if not metric or metric.type != "simple" or schema.is_entity(part.model):
        return None
    absent = before.arg in ("not", "never") and part.only("a", "have", "be") and not before.has("comma")
    if absent and not schema.is_conditional(metric) and metric in schema.metrics_of(part.model):
        return [part.but(tag="model", measure=None)], 1
    if not (metric.filtered and metric.additive and schema.counts(part.measure)):
        return None
    if absent or (part.has("a") and part.has("have", "with")):
        return [part.but(tag="threshold", arg=">", values=(0,), inner=(part.unmarked(),), measure=None)], 1
    head = schema.metric(before.measure)
    alike = head and head.type == "simple" and _source(head) == _source(metric)
    return ([part.but(tag="model", measure=None)], 1) if alike and part.has("of", "from", "for") else None


def _source(metric: Metric) -> str:
    """Its model and filter."""
    return metric.definition.partition(" of ")[2]


def compared_noun(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "more visits in May than in June", the visits are counted."""
    noun = parts[index]
    compared = (
        at(parts, index - 1).tag == "more"
        and not noun.marks
        and (noun.tag == "model" or reading.is_quantity(noun))
    )
    return ([implied(reading, noun)], 1) if compared else None


def counted(noun: Part) -> Part:
    return noun.but("counted", tag="measure", measure=Aggregate("count", noun.model))


def summed(column: Part) -> Part:
    return aggregate_of(column, "sum")


def implied(reading: Reading, part: Part) -> Part:
    """The measure that a bare noun stands for where one is needed."""
    if part.tag == "measure":
        return part
    if part.tag == "model" and is_money_noun(reading, part):
        raise reading.which_form(part, "count", "total")
    if not reading.is_quantity(part):
        return count_of(reading, part, False) if part is not EDGE else part
    declared = {
        m.agg for m in reading.schema.model(part.model).measures if m.expression.lower() == part.column
    }
    if not reading.adds_up(part) and "sum" not in declared:
        raise reading.which_form(part, "average", "total")
    return summed(part)


def aggregate_of(column: Part, name: str) -> Part:
    return column.but(
        tag="measure",
        measure=Aggregate(cast(Function, name), column.model, column.column, since=column.since),
    )
