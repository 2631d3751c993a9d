"""From one tagging of a question to its `Query`. Every pass is listed here, in the order that it applies."""

from t2sql.plan.korean.rules import normalized
from t2sql.plan.parts import Reading, Rule, rewritten
from t2sql.plan.rules import (
    amounts,
    averages,
    conditions,
    elapsed,
    functions,
    heads,
    limits,
    measures,
    moments,
    money,
    nouns,
    ranking,
    small_words,
    sorting,
)
from t2sql.plan.rules.aggregating import aggregated
from t2sql.plan.rules.follow_up import followed_up, is_fragment
from t2sql.plan.rules.frame import basis, framed, grouping, idle_by
from t2sql.plan.rules.listing import listed
from t2sql.query.types import Query

# Noun phrases have the same word order in both languages.
_PHRASES: tuple[Rule, ...] = (
    amounts.unit_first,
    measures.periodic_average,
    amounts.amount,
    amounts.limit,
    nouns.compound,
    elapsed.duration,
    elapsed.korean_duration,
    elapsed.delay,
    elapsed.counted_duration,
    elapsed.other_duration,
    elapsed.stated_unit,
    elapsed.unused,
    averages.above_average,
    nouns.first_event,
    conditions.value_list,
    conditions.named_value,
    conditions.text_match,
    conditions.value_condition,
    amounts.identifier,
    amounts.exact_amount,
    amounts.number_adjective,
    conditions.dated,
    conditions.null_test,
    nouns.described_value,
    nouns.denied_state,
    nouns.adjective,
    nouns.noun_modifier,
    nouns.stray_modifier,
    nouns.ownership,
    nouns.shadowed_column,
)
# These expect a clause to follow its noun, so a Korean question is reversed first.
_CLAUSES: tuple[Rule, ...] = (
    measures.head_first,
    money.how_much,
    measures.by_how_many,
    functions.extremes,
    measures.count,
    measures.late_count,
    measures.count_after_group,
    functions.totalling,
    functions.function,
    functions.implicit_sum,
    limits.bounded,
    money.money_alone,
    measures.measure_as_noun,
    measures.compared_noun,
    conditions.alternatives,
    basis,
    idle_by,
    grouping,
)
# Each gives roles to some of the frame's parts.
_ROLES = (
    heads.value_as_noun,
    ranking.take_ranking,
    sorting.take_sort,
    heads.take_head,
    moments.take_now,
    moments.take_as_of,
)


def compose(reading: Reading, previous: Query | None) -> Query:
    """Raises `Decline` if any part is left without a role."""
    parts = small_words.with_marks(reading, small_words.without_echoes(reading, reading.tagged))
    parts = rewritten(reading, normalized(reading, parts) if reading.head_final else parts, *_PHRASES)
    if reading.head_final:
        parts = [part.but(marks=part.after, after=part.marks) for part in reversed(parts)]
    parts = rewritten(reading, parts, *_CLAUSES)
    small_words.check_links(reading, parts)
    small_words.check_pronouns(reading, parts)
    frame = framed(reading, parts)
    if previous and is_fragment(reading, frame):
        return followed_up(reading, frame, previous)
    for take in _ROLES:
        take(reading, frame)
    # Both pass the parts that are left to `restrictions.restrict`, which makes them conditions or declines.
    return aggregated(reading, frame) if frame.find("measure") else listed(reading, frame)
