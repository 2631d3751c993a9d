"""Who owns the result of arithmetic: sums split by term, and a product goes to its finest factor."""

from collections.abc import Hashable, Iterable

from t2sql.check.grain.algebra.budget import spend
from t2sql.check.grain.algebra.relation import Flag, Owner, Term, unique

Terms = tuple[Term, ...]

CONSTANT: Terms = (Term(),)
ZERO: Terms = (Term(zero=True),)
_MAX_PRODUCTS = 64


def added(*parts: Iterable[Term]) -> Terms:
    """Also for the branches of a CASE. A column in two branches is bound only by what they share."""
    merged: dict[Hashable, Term] = {}
    for part in parts:
        for term in part:
            key = (term.owners, term.columns, term.tally, term.rate, term.zero, term.share, term.flag)
            if other := merged.get(key):
                term = term._replace(given=term.given & other.given, negated=term.negated and other.negated)
            merged[key] = term
    return tuple(merged.values())


def offset(*parts: Terms) -> Terms:
    """Like `added`, but `amount - average` is still the amount's own value."""
    amounts = [part for part in parts if not _is_yardstick(part)]
    return added(*(amounts if any(t.owners and not t.tally for part in amounts for t in part) else parts))


def with_defaults(first: Terms, *defaults: Terms) -> Terms:
    """Of a COALESCE. The 1 in `coalesce(quantity, 1)` is its row's quantity, if the row is there."""
    is_always_there = len(first) == 1 and first[0].owners and not (first[0].given or first[0].tally)
    if is_always_there and not any(owner.given or owner.parts for owner in first[0].owners):
        defaults = tuple(each for each in defaults if each != CONSTANT)
    return offset(first, *defaults)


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
    spend(40 * len(left) * len(right))
    products = [_product(one, other) for one in left for other in right]
    # If one factor turns out to be a flag, the other owns the product.
    doubts = [in_doubt(ours) for ours, theirs in ((left, right), (right, left)) if _may_be_a_flag(theirs)]
    return added(products, *doubts)


def as_flag(terms: Terms, flag: Flag = "yes") -> Terms:
    return tuple(term._replace(flag="yes" if term.flag == "yes" else flag) for term in terms)


def in_doubt(terms: Terms) -> Terms:
    """For an operand that may own the result. Only if its rows enter once does the doubt not matter."""
    amounts = [term for term in terms if _is_an_amount(term) and not (term.rate or term.zero)]
    return () if _is_yardstick(terms) else tuple(t._replace(owners=_unknown(t.owners)) for t in amounts)


def without_totals(terms: Terms) -> Terms:
    """For a value that is new to its row, as the time between a group's first and last dates is."""
    return tuple(t._replace(owners=unique(o._replace(parts=()) for o in t.owners)) for t in terms)


def nonzero(terms: Terms) -> Terms:
    """For a function that may turn 0 or NULL into something else."""
    return tuple(term._replace(zero=False) for term in terms) or CONSTANT


def unsure(terms: Iterable[Term]) -> Terms:
    """For a column that may be any one of these."""
    return tuple(Term(_unknown(term.owners)) for term in terms)


def bound(terms: Terms, units: tuple[Owner, ...]) -> Terms:
    """Once it is a column, a constant belongs to the rows of the query that selected it."""
    if not units or all(term.owners or term.zero for term in terms):
        return terms
    return tuple(t if t.owners or t.zero else t._replace(owners=units, tally=True) for t in terms)


def _unknown(owners: tuple[Owner, ...]) -> tuple[Owner, ...]:
    return tuple(owner._replace(trait="unknown") for owner in owners)


def _may_be_a_flag(terms: Terms) -> bool:
    return any(term.flag == "maybe" and term.owners for term in terms)


def _is_an_amount(term: Term) -> bool:
    return bool(term.owners) and not term.tally and term.flag != "yes"


def _product(one: Term, other: Term) -> Term:
    factors = [term for term in (one, other) if _is_an_amount(term)]
    flags = {term.flag for term in factors or (one, other) if term.owners}
    return Term(
        unique(owner for term in factors or (one, other) for owner in term.owners),
        one.given | other.given,
        frozenset().union(*(term.columns for term in factors or (one, other))),
        tally=not factors and (one.tally or other.tally),
        rate=bool(factors) and all(term.rate for term in factors),
        zero=one.zero or other.zero,
        negated=one.negated != other.negated,
        share=one.share or other.share,
        flag=flags.pop() if len(flags) == 1 else "",
    )
