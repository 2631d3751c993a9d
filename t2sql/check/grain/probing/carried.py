"""A model whose SQL could carry a value onto several rows may never do so. Only the data can show that."""

from dataclasses import replace

from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.ownership.aggregates import Case, judged_again
from t2sql.check.grain.probing.prober import Probed, Prober


def if_not_carried(case: Case, owners: list[Owner], prober: Prober) -> tuple[Case, list[Probed]]:
    """The case judged again if probes show each of these owners once in each group, and else as it is.

    What went into an owner, such as the rows of a total, still has to be proved.
    """
    facts, found = case.facts.copy(), []
    for owner in dict.fromkeys(owners):
        probed = prober.joins(case, owner)
        if probed is None or not probed.claim.is_confirmed:
            return case, [probed] if probed else []
        found.append(probed)
        facts.add(case.judge.group | owner.row | owner.given, case.judge.row)
    judge = replace(case.judge, facts=facts)
    again = judged_again(case, judge)
    if again.verdict == "unsafe" and owners and all(map(_is_in_doubt, owners)):
        # The model's own proof has a gap here, so no repeat inside its totals is proved.
        terms = tuple(
            term._replace(owners=tuple(map(_doubts_only, term.owners))) for term in case.input.terms
        )
        again = judged_again(replace(case, input=case.input._replace(terms=terms)), judge)
        model = case.scope.sources[owners[0].path[0]].name
        text = f"the totals in {model} share no row"
        found.append(Probed(Claim(model, kind="other", text=text, status="no_probe")))
    return again, found


def _is_in_doubt(total: Owner) -> bool:
    return bool(total.path) and any(part.trait == "inner" for part in total.parts)


def _doubts_only(owner: Owner) -> Owner:
    inner = tuple(part for part in owner.parts if part.trait == "inner")
    return owner._replace(parts=inner) if inner else owner
