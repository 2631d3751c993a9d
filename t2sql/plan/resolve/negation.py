""" "Not", "never", "without" and "excluding"."""

from t2sql.catalog.roles import naming
from t2sql.plan.meaning import (
    Did,
    Related,
    Several,
    Without,
    having,
    word_of,
)
from t2sql.plan.resolve import conditions
from t2sql.plan.resolve.named_values import shared_referents, value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Selection, negated
from t2sql.query.types import (
    Among,
    Compare,
    Condition,
    Exists,
    Not,
)
from t2sql.query.walk import fields_of, leaves


def negate(reading: Reading, rows: Selection, negation: Without) -> None:
    said, how, word = negation.modifier, negation.how, word_of(negation)
    if (
        isinstance(said, Related)
        and isinstance(said.other.head, Several)
        and said.other.head.conjunction != "both"
    ):
        words = value_words(said.other)
        if not (words and shared_referents(words)):  # "excluding A and B" leaves out each
            if said.other.head.conjunction == "and" and how != "except":
                raise reading.unfit(word)
            for item in said.other.head.items:
                negate(reading, rows, Without(Related(having(item, *said.other.modifiers), said.tie), how))
            return
    is_exception = how == "except"
    found = conditions.conditions_of(
        reading, rows, said, is_negated=True, is_named=rows.is_named and not is_exception
    )
    is_absence = all(
        isinstance(it, Compare) and (it.op == "not_null" or (it.op, it.values) == (">", (0,))) for it in found
    )
    is_related = any(isinstance(it, Exists | Among) for it in leaves(found))
    if (
        (is_exception and is_absence and isinstance(said, Related))  # "excluding stores"
        or (how == "never" and not (is_related or is_absence or rows.kind))  # it speaks of many rows
        or (not is_exception and isinstance(said, Did) and conditions.counts_things(reading, rows))
        or (is_absence and _may_deduct(reading, rows, found))
    ):
        raise reading.unfit(word)
    if rows.kind and not is_exception and conditions.is_relation(said):
        rows.where += [Not((conditions.among_kinds(rows, found),)), Compare(rows.kind, "not_null")]
    else:
        rows.where.append(negated(found))


def _may_deduct(reading: Reading, rows: Selection, absent: list[Condition]) -> bool:
    """ "Revenue without fees" may take the fees off, and leave the rows in."""
    is_amount = rows.measure and not rows.is_named and not reading.schema.counts(rows.measure)
    fields = (field for condition in absent for field in fields_of(condition) if field)
    return bool(is_amount) and any(naming.is_money(reading.column(field)) for field in fields)
