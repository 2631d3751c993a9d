"""Amounts that are shared out: `total / count(*) over (partition by order_id)` is each line's own."""

import re

from t2sql.check.grain.algebra.relation import Owner, Term, Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.casts import scale

_COUNT = re.compile(r"(^|_)(count|cnt|n|num|number)(_|$)")


def divided(quotient: Value, dividend: Value, divisor: Value, scope: Scope) -> Value:
    if divisor.spread and not _is_fraction(divisor):
        if not any(term.owners for term in dividend.terms):
            fraction = Term((_counted_rows(divisor),), tally=True, share=True)
            return quotient._replace(
                terms=terms.multiplied(dividend.terms, (fraction,)), spread=divisor.spread
            )
        if shares := _shares(dividend, divisor, scope):
            return quotient._replace(terms=shares)
    owned = terms.multiplied(dividend.terms, terms.nonzero(divisor.terms))
    if _may_count_copies(divisor, dividend):
        owned = tuple(term._replace(share=True) for term in owned)
    return quotient._replace(terms=owned)


def multiplied(left: Value, right: Value, scope: Scope) -> terms.Terms:
    for amount, fraction in ((left, right), (right, left)):
        if _is_fraction(fraction) and (shares := _shares(amount, fraction, scope)):
            return shares
    return terms.multiplied(left.terms, right.terms)


def _shares(amount: Value, count: Value, scope: Scope) -> terms.Terms | None:
    """If all the copies of the amount were counted together."""
    for term in amount.terms:
        if not any(
            scope.facts.implies(o.row | term.given | scope.link.fixed, count.same) for o in term.owners
        ):
            return None
    return terms.multiplied(amount.terms, (Term((_counted_rows(count),)),))


def _counted_rows(count: Value) -> Owner:
    return Owner(count.spread, "the joined rows")


def _is_fraction(value: Value) -> bool:
    """One over a count."""
    return bool(value.spread) and all(term.tally for term in value.terms)


def _may_count_copies(divisor: Value, dividend: Value) -> bool:
    """It may be the number of rows that repeat the dividend."""
    if any(_COUNT.search(name) for term in divisor.terms for _, name in term.columns):
        return True
    own = {owner for term in dividend.terms for owner in term.owners}
    others = [term for term in divisor.terms if not own.issuperset(term.owners)]
    return any(scale(divisor.type) == 0 or not term.columns for term in others)
