"""What keeps an aggregate from being proved."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.relation import Owner, Term
from t2sql.check.grain.models.gap_search import Gap, Gaps, merged
from t2sql.check.grain.models.parts import root_of
from t2sql.check.grain.ownership.aggregates import Case

_MAX_CANDIDATES = 6


def gap_of(case: Case) -> Gap:
    """It has causes only if the aggregate is `unsafe`."""
    gaps, found = gaps_in(case), []
    for term in case.repeated:
        entering = _likeliest(case, term, gaps)
        for owner in entering if entering is not None else _suspects(case, term, gaps.always):
            if case.judge.minds(owner) and owner.flaw:
                found.append(Gap(causes=owner.flaw.causes))
            elif not case.judge.proves(owner):
                found.append(_gap_of_owner(case, owner, gaps))
    gap = merged(found)
    if case.verdict == "unsafe" or not gap.causes:
        return gap
    doubts = [Assumption(each.model, kind="other", text=each.text) for each in gap.causes]
    return Gap((*gap.assumes, *doubts))


def gaps_in(case: Case) -> Gaps:
    """Over the rows that the aggregate reads."""
    known, key = case.scope.derivation.gaps, (id(case.scope), case.judge.row, len(case.facts.rules))
    if key not in known:
        known[key] = Gaps(case.scope.derivation, case.facts, root_of(case.scope, case.judge.row))
    found: Gaps = known[key]
    return found


def _likeliest(case: Case, term: Term, gaps: Gaps) -> list[Owner] | None:
    """The rows that enter once each if guesses hold. A count could be of any of the joined tables."""
    hopeful = case.hopeful()
    owners = [each._replace(given=each.given | term.given) for each in term.owners or case.judge.units]
    if 1 < len(owners) <= _MAX_CANDIDATES and not any(each.parts for each in owners):
        ranked = sorted(
            filter(hopeful.proves, owners),
            key=lambda each: gaps.cost(_gap_of_owner(case, each, gaps), each.given | case.judge.group),
        )
        for count in range(1, len(ranked)):
            judge = replace(case.judge, last_resort=partial(_is_among, ranked[:count], hopeful))
            if (found := judge.owners(term)) is not None:
                return found
    return hopeful.owners(term)


def _is_among(owners: list[Owner], hopeful: Judge, owner: Owner) -> bool:
    return any(each.row == owner.row for each in owners) and hopeful.proves(owner)


def _gap_of_owner(case: Case, owner: Owner, gaps: Gaps) -> Gap:
    if owner.trait == "unknown":
        text = f"It can't be told which rows own the values of {owner.name}."
        model = owner.name if owner.name in gaps.derivation.catalog.models else gaps.own_name
        return Gap((Assumption(model, kind="other", text=text),))
    known = case.judge.group | case.unkeyed | owner.row | owner.given
    return gaps.between(known, case.judge.goals(owner)[0], owner.row)


def _suspects(case: Case, term: Term, always: Chase) -> Iterator[Owner]:
    """The rows behind a term that is not proved: its finest owner, and what that is a total of."""
    owners = [each._replace(given=each.given | term.given) for each in term.owners or case.judge.units]
    if not owners:
        return
    reach = [always.given(each.row).given(each.given).known for each in owners]
    owner = owners[max(range(len(owners)), key=lambda at: sum(holds(each.row, reach[at]) for each in owners))]
    yield owner
    if case.judge.opens_totals and not case.judge.minds(owner) and case.hopeful().proves(owner):
        yield from (part._replace(given=part.given | owner.given) for part in owner.parts)
