"""Who owns the result of arithmetic: sums split by term, and a product goes to its finest factor."""

from collections.abc import Hashable, Iterable

from t2sql.check.grain.algebra.relation import Owner, Term, unique

Terms = tuple[Term, ...]

CONSTANT: Terms = (Term(),)
ZERO: Terms = (Term(zero=True),)
_MAX_PRODUCTS = 64


def added(*parts: Iterable[Term]) -> Terms:
    """Also for the branches of a CASE. A column in two branches is bound only by what they share."""
    merged: dict[Hashable, Term] = {}
    for part in parts:
        for term in part:
            key = (term.owners, term.columns, term.tally, term.rate, term.zero, term.share)
            if other := merged.get(key):
                term = term._replace(given=term.given & other.given, negated=term.negated and other.negated)
            merged[key] = term
    return tuple(merged.values())


def offset(*parts: Terms) -> Terms:
    """Like `added`, but `amount - average` is still the amount's own value."""
    amounts = [part for part in parts if not _is_yardstick(part)]
    return added(*(amounts if any(t.owners and not t.tally for part in amounts for t in part) else parts))


def _is_yardstick(terms: Terms) -> bool:
    traits = {owner.trait for term in terms for owner in term.owners}
    return traits == {"statistic"}


def negated(terms: Terms) -> Terms:
    return tuple(term._replace(negated=not term.negated) for term in terms)


def multiplied(left: Terms, right: Terms) -> Terms:
    if left is CONSTANT and len(right) == 1 and not (right[0].tally or right[0].rate):
        return right
    if len(left) * len(right) > _MAX_PRODUCTS:
        return added(left, right)  # Asks more than the product does, so it is sound.
    return added(_product(one, other) for one in left for other in right)


def nonzero(terms: Terms) -> Terms:
    """For a function that may turn 0 or NULL into something else."""
    return tuple(term._replace(zero=False) for term in terms) or CONSTANT


def unsure(terms: Iterable[Term]) -> Terms:
    """For a column that may be any one of these."""
    return tuple(Term(tuple(owner._replace(trait="unknown") for owner in term.owners)) for term in terms)


def bound(terms: Terms, units: tuple[Owner, ...]) -> Terms:
    """Once it is a column, a constant belongs to the rows of the query that selected it."""
    if not units or all(term.owners or term.zero for term in terms):
        return terms
    return tuple(t if t.owners or t.zero else t._replace(owners=units, tally=True) for t in terms)


def _product(one: Term, other: Term) -> Term:
    factors = [term for term in (one, other) if term.owners and not term.tally]
    return Term(
        unique(owner for term in factors or (one, other) for owner in term.owners),
        one.given | other.given,
        one.columns | other.columns,
        tally=not factors and (one.tally or other.tally),
        rate=bool(factors) and all(term.rate for term in factors),
        zero=one.zero or other.zero,
        negated=one.negated != other.negated,
        share=one.share or other.share,
    )
