"""Rewrites what only Korean says into what the rules of both languages read. All in written order."""

from t2sql.plan.korean import amounts, clauses, counters, degrees, doubts, order
from t2sql.plan.parts import Part, Reading, Rule, rewritten

_VERBS: tuple[Rule, ...] = (
    clauses.date_as_verb,
    clauses.unjoined,
    clauses.short_negation,
    clauses.neither,
    doubts.not_both,
    doubts.negated_event,
    doubts.two_verbs,
    doubts.dated_share,
    clauses.negated_clause,
    clauses.second_question,
    clauses.progressive,
    order.as_many_as,
    clauses.counted_verb,
    clauses.subject_count,
    clauses.verb_count,
    clauses.people,
    clauses.direction,
    counters.recent,
    counters.bounded,
    degrees.same_year,
    degrees.later_than,
)
# These follow the adjectives, which have become ranks and comparisons.
_NOUNS: tuple[Rule, ...] = (
    doubts.size_of_rows,
    doubts.bare_amount,
    amounts.ranked_object,
    degrees.counted_order,
    degrees.ranked_amount,
    degrees.most_sold,
    degrees.commonest,
    amounts.not_one,
    amounts.asked_unit,
    amounts.paying,
    amounts.money_total,
    amounts.two_columns,
    order.which_one,
    order.each_one,
    order.dated_head,
    amounts.unnamed_things,
    order.needless_count,
    order.needless_word,
    order.repeated,
    order.numbered,
    order.partial_text,
    counters.delay,
    counters.lasted,
    counters.measured,
    counters.decade,
    counters.exactly,
    counters.number_range,
    clauses.first_as_noun,
    clauses.agent,
    clauses.cases,
    clauses.rate_of_rows,
    clauses.state,
    clauses.owner,
    clauses.long_standing,
    clauses.proportion,
    order.periodic_count,
    order.average_count,
    order.elided_noun,
    order.subject_particle,
    order.received,
    order.clause_head,
    order.shown,
)


def normalized(reading: Reading, parts: list[Part]) -> list[Part]:
    parts = degrees.with_degrees(reading, rewritten(reading, parts, *_VERBS))
    return rewritten(reading, parts, *_NOUNS)
