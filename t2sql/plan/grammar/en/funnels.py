"""Funnels: "how many members visited, and how many of those then booked?"."""

from t2sql.plan.chart import Rule
from t2sql.plan.grammar.funnels import Step, funnel, in_order, named_step
from t2sql.plan.meaning import Phrase

RULES = [
    Rule("Sequence", "Predicate comma? 'and'? then Predicate|Sequence", in_order),
    Rule("Sequence", "Predicate comma? 'and'? went_on Act", in_order),
    Rule("Relative", "Sequence"),
    Rule("Step", "Predicate", lambda said: Step(said, False)),
    Rule("Step", "then Predicate", lambda said: Step(said, True)),
    Rule("Step", "went_on Act", lambda said: Step(said, True)),
    Rule(
        "Further",
        "comma|stop? 'and'? 'how many of' them Step Further?",
        lambda step, rest: (step, *(rest or ())),
    ),
    Rule(
        "Further",
        "comma|stop? 'and'? 'of' them comma? 'how many' Step Further?",
        lambda step, rest: (step, *(rest or ())),
    ),
    Rule(
        "Funnel",
        "'how many' NP Predicate Further",
        lambda who, first, rest: funnel(who, (Step(first, False), *rest)),
    ),
    Rule(
        "Funnel",
        "'how many' NP Sequence",
        lambda who, said: funnel(who, [Step(it, True) for it in said.steps]),
    ),
    Rule("Asking", "Funnel"),
    Rule("Asking", "'the|a'? 'funnel' comma Funnel"),
    Rule("Path", "Verb|Entity|Value next Verb|Entity|Value", lambda a, b: (named_step(a), named_step(b))),
    Rule("Path", "Verb|Entity|Value next Path", lambda first, rest: (named_step(first), *rest)),
    Rule(
        "Asking", "'the|a'? Entity 'funnel' comma|'from' Path", lambda who, steps: funnel(Phrase(who), steps)
    ),
]
