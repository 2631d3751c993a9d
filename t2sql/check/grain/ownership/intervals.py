"""The length of an overlap, `least(ends) - greatest(starts)`, belongs to the two ranges that meet."""

from sqlglot import exp

from t2sql.catalog.types import Catalog
from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.relation import Owner, Term, Value
from t2sql.check.grain.ownership.terms import Terms, unsure


def overlap_edges(end: exp.Expr, start: exp.Expr) -> tuple[list[exp.Expr], list[exp.Expr]] | None:
    """The two ends and the two starts, if the length from `start` to `end` is that of an overlap."""
    end, start = _uncast(end), _uncast(start)
    if not (isinstance(end, exp.Least) and isinstance(start, exp.Greatest)):
        return None
    ends: list[exp.Expr] = [end.this, *end.expressions]
    starts: list[exp.Expr] = [start.this, *start.expressions]
    return (ends, starts) if len(ends) == len(starts) == 2 else None


def owned_by_overlap(ends: list[Value], starts: list[Value], catalog: Catalog) -> Terms | None:
    """One side's row, with the start of the other's. Two versions of one time slot would still repeat it."""
    sides = {*map(_rows, starts)}
    if len(sides - {0}) != 2:
        return None
    if sides != {*map(_rows, ends)}:  # Still an overlap, but there is no telling of which two ranges.
        return unsure(
            term for edge in (*ends, *starts) for term in edge.terms if term.owners and not term.tally
        )
    ranks = [_is_a_timetable(start, catalog) for start in starts]
    owners = tuple(
        Owner(_rows(ours) | theirs.same, "the overlaps", given=_given(ours) | _given(theirs))
        for ours, theirs, rank in zip(starts, starts[::-1], ranks[::-1], strict=True)
        if rank == max(ranks)
    )
    return (Term(owners),)


def _is_a_timetable(start: Value, catalog: Catalog) -> tuple[bool, bool]:
    """Its start is part of its key, and is a time of day rather than a moment."""
    keys = ((key, origin) for origin in start.origins for key in catalog.models[origin.model].keys)
    is_keyed = any(origin.column in key.columns for key, origin in keys)
    return is_keyed, is_keyed and start.kind not in ("date", "timestamp")


def _uncast(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Cast | exp.Paren):
        node = node.this
    return node


def _rows(value: Value) -> int:
    return all_of(owner.row for term in value.terms for owner in term.owners)


def _given(value: Value) -> int:
    owned = [term for term in value.terms if term.owners]
    return owned[0].given if len(owned) == 1 else 0
