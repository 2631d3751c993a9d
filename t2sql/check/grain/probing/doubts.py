"""Settles from the data an aggregate that the declarations leave open.

The first try is the smallest: does each table have the key that the proof lacks? A table's duplicates may
all be rows that the query never meets, so a failure is followed by the exact question, asked of the query's
own joins and filters.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.probing.prober import Probed, Prober
from t2sql.check.grain.probing.probes import assumptions_of


@dataclass
class Settled:
    # `assumed`: nothing is refuted, and all that stays open lies inside models.
    verdict: Literal["safe", "assumed", "unproven", "unsafe"]
    probed: list[Probed] = field(default_factory=list)


def settle(case: Case, prober: Prober, *, is_inside_models: bool) -> Settled:
    """`is_inside_models`: the query's own joins are proved, so the doubt is about how a model was made."""
    tables = [prober.table(claim, as_read=prober.reads_directly(claim)) for claim in assumptions_of(case)]
    if tables and all(each.claim.is_confirmed for each in tables):
        return Settled("safe", tables)
    joins, is_safe = _probe_joins(case, prober)
    if is_safe:
        return Settled("safe", [each for each in joins if each.claim.is_confirmed])
    if any(each.is_refuted for each in (*tables, *joins)):
        return Settled("unsafe", [*tables, *joins])
    unconfirmed = [each.claim for each in tables if not each.claim.is_confirmed]
    if is_inside_models or (unconfirmed and not any(_is_the_querys(each, prober) for each in unconfirmed)):
        return Settled("assumed", tables or [_unexplained(case)])
    return Settled("unproven", [*tables, *joins])


def _probe_joins(case: Case, prober: Prober) -> tuple[list[Probed], bool]:
    found: list[Probed] = []

    def enters_once(owner: Owner) -> bool:
        probed = prober.joins(case, owner) if case.hopeful().proves(owner) else None
        found.extend([probed] if probed else ())
        return probed is not None and probed.claim.is_confirmed

    judge = replace(case.judge, last_resort=enters_once)
    return found, all(judge.owners(term) is not None for term in case.repeated)


def _is_the_querys(claim: Claim, prober: Prober) -> bool:
    """The query's own join needs it. Nobody has declared such a key, so it is never taken on trust."""
    return not claim.model or (claim.kind != "other" and claim.model in prober.statement.models)


def _unexplained(case: Case) -> Probed:
    """For a value whose model does not tell which rows own it."""
    paths = (owner.path[:1] for term in case.repeated for owner in term.owners)
    sources = (case.scope.sources.get(alias) for path in paths for alias in path)
    read = [source.name for source in sources if source and source.model]
    model = next(iter(read), None) or next(
        (name for it in case.repeated for name, _ in it.columns), "a model"
    )
    return Probed(Claim(model, kind="other", text=f"{model} holds each value once", status="no_probe"))
