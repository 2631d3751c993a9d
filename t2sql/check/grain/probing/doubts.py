"""Settles from the data an aggregate that the declarations leave open.

The first try is the smallest: does each table have the key that the proof lacks? A table's duplicates may
all be rows that the query never meets, so a failure is followed by the exact question, asked of the query's
own joins and filters.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.relation import Owner, Term
from t2sql.check.grain.models.gaps import gap_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.probing.prober import Probed, Prober


@dataclass
class Settled:
    # `assumed`: nothing is refuted, and all that stays open lies inside models.
    verdict: Literal["safe", "assumed", "unproven", "unsafe"]
    probed: list[Probed] = field(default_factory=list)
    untested: tuple[Assumption, ...] = ()  # keys that the query's own joins need, and that hold today


def settle(case: Case, on_tables: list[Case], prober: Prober) -> Settled:
    """`on_tables` is the aggregate with each model as a plain table: its doubts are the query's own."""
    settled = _settle(case, on_tables, prober)
    if settled.verdict == "safe" or not any(len(_factors(case, term)) > 1 for term in case.repeated):
        return settled
    found = []
    for term in case.repeated:
        tries = (_settle(replace(case, repeated=[each]), on_tables, prober) for each in _factors(case, term))
        if (safe := next((each for each in tries if each.verdict == "safe"), None)) is None:
            return settled
        found.append(safe)
    untested = dict.fromkeys(it for each in found for it in each.untested)
    return Settled("safe", [it for each in found for it in each.probed], tuple(untested))


def _factors(case: Case, term: Term) -> list[Term]:
    """A product enters once if any factor's owner does, and the likeliest may be the one that repeats."""
    if term.tally or term.rate or len(term.owners) < 2:
        return [term]
    hopeful = case.hopeful()
    factors = (term._replace(owners=(owner,)) for owner in term.owners)
    return [each for each in factors if hopeful.owners(each) is not None]


def _settle(case: Case, on_tables: list[Case], prober: Prober) -> Settled:
    needed = gap_of(case).assumes
    own = _own_doubts(on_tables, needed)
    probed = dict(_probe_each(needed, own, prober))
    if needed and all(each.claim.is_confirmed for each in probed.values()):
        untested = tuple(each for each in needed if _is_among(each, own))
        return Settled("safe", list(probed.values()), untested)
    joins, is_safe = _probe_joins(case, prober)
    if is_safe:
        return Settled("safe", [each for each in joins if each.claim.is_confirmed])
    if not needed or not all(_is_among(each, own) or _is_handed_down(each, case) for each in needed):
        # A key on a model would have been enough, but nothing says that the model should have it.
        inside = (each for each in gap_of(replace(case, unkeyed=0)).assumes if _is_handed_down(each, case))
        probed = dict(_probe_each((*own, *inside, _unexplained(case)), own, prober))
    found = [*probed.values(), *joins]
    if any(each.is_refuted for each in found):
        return Settled("unsafe", found)
    # Nobody has declared a key that the query's own join needs, so it is never taken on trust.
    is_own_open = any(_is_among(each, own) and not it.claim.is_confirmed for each, it in probed.items())
    if is_own_open or not on_tables or (not needed and any(each.repeated for each in on_tables)):
        return Settled("unproven", found)
    return Settled("assumed", list(probed.values()))


def _probe_each(
    assumptions: Iterable[Assumption], own: tuple[Assumption, ...], prober: Prober
) -> Iterator[tuple[Assumption, Probed]]:
    """Rows that only hold equal values are no sign of a repeat."""
    for each in assumptions:
        probed = prober.assumption(each)
        if probed.is_refuted and each.otherwise and each not in own:
            yield from _probe_each(each.otherwise, own, prober)
        else:
            yield each, probed


def _own_doubts(on_tables: list[Case], needed: tuple[Assumption, ...]) -> tuple[Assumption, ...]:
    if not on_tables or any(case.verdict == "unsafe" for case in on_tables):
        return needed  # The query and its models can't be told apart.
    return tuple(each for case in on_tables if case.repeated for each in gap_of(case).assumes)


def _is_among(assumption: Assumption, others: tuple[Assumption, ...]) -> bool:
    """A model's SQL can show that some of a key's columns are needless."""
    return assumption in others or any(
        assumption.columns and assumption.covers(each) for each in others if each.kind != "other"
    )


def _is_handed_down(assumption: Assumption, case: Case) -> bool:
    """A model's own proof needs it, so data that refutes it is a sign of a repeat."""
    return any(
        assumption in reason.assumes
        or (reason.model == assumption.model and reason.columns and reason.columns <= {*assumption.columns})
        for _, _, reasons in case.facts.guesses
        for reason in reasons
    )


def _probe_joins(case: Case, prober: Prober) -> tuple[list[Probed], bool]:
    found: list[Probed] = []

    def enters_once(owner: Owner) -> bool:
        probed = prober.joins(case, owner) if case.hopeful().proves(owner) else None
        found.extend([probed] if probed else ())
        return probed is not None and probed.claim.is_confirmed

    judge = replace(case.judge, last_resort=enters_once)
    return found, all(judge.owners(term) is not None for term in case.repeated)


def _unexplained(case: Case) -> Assumption:
    """For a value whose model does not tell which rows own it."""
    aliases = (alias for term in case.repeated for owner in term.owners for alias in owner.path[:1])
    sources = (source.name for source in map(case.scope.sources.get, aliases) if source and source.model)
    return Assumption(
        next(sources, None) or next(iter(case.scope.derivation.statement.models), ""), kind="other"
    )
