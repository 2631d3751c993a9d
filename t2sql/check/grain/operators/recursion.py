"""Recursive CTEs. Only a counter's key is derived, but it can be told whose values they carry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, Reason, all_of
from t2sql.check.grain.algebra.keys import identifying
from t2sql.check.grain.algebra.ranges import bare, constant
from t2sql.check.grain.algebra.relation import (
    Owner,
    Relation,
    Template,
    Term,
    Value,
    column_of,
    table,
    unmodelled,
    with_guessed_key,
)
from t2sql.check.grain.ownership.dates import MONTHS, length_of
from t2sql.check.grain.ownership.functions import own_nodes, returns_rows

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation


def is_recursive(cte: exp.CTE) -> bool:
    is_union = isinstance(cte.this.unnest(), exp.Union)
    return is_union and any(each.meta_get("cte") == cte.meta["cte"] for each in cte.this.find_all(exp.Table))


def recursive(cte: exp.CTE, derivation: Derivation, facts: Facts) -> Relation:
    union, name = cte.this.unnest(), cte.alias
    if union.args.get("with_") or any(
        each.meta_get("cte") == cte.meta["cte"] for each in union.this.find_all(exp.Table)
    ):
        return unmodelled(facts, name)
    inner, earlier = Facts(), Facts()
    anchor = derivation.query(union.this, None, inner)
    names = cte.alias_column_names or list(anchor.columns)
    derivation.ctes[cte.meta["cte"]] = Template(earlier, _unkeyed(earlier, name, names))
    step = derivation.query(union.expression, None, inner)
    if anchor.rest or step.rest or not len(names) == len(anchor.columns) == len(step.columns):
        return unmodelled(facts, name)
    branches = [dict(zip(names, each.columns.values(), strict=True)) for each in (anchor, step)]
    result = _unkeyed(facts, name, names)
    columns = dict(result.columns)
    for column, value in result.columns.items():
        owners = [_outside_owners(branch[column], name) for branch in branches]
        if any(owners):
            keys = {
                tuple(identifying(inner, b, o[0]) or ()) if len(o) == 1 else ()
                for b, o in zip(branches, owners, strict=True)
            }
            key, first = keys.pop() if len(keys) == 1 else (), (owners[0] or owners[1])[0]
            row = all_of(result.columns[each].same for each in key)
            owner = Owner(row, first.name, key=key) if key else Owner(facts.bit(), first.name, "unknown")
            columns[column] = value._replace(terms=(Term((owner,)),))
    if union.args.get("distinct"):
        facts.add(all_of(value.same for value in columns.values()), result.row)
    if inner.implies(0, anchor.row):
        for column in _counters(union.expression, cte, names, derivation.dialect):
            facts.add(columns[column].same | columns[column].filled, result.row)
    return result._replace(columns=columns)


def _counters(step: exp.Expr, cte: exp.CTE, names: list[str], dialect: str) -> Iterator[str]:
    """The columns that only grow or only shrink, in a step that makes at most one row of a row."""
    from_ = step.args.get("from_")
    if not from_ or any(returns_rows(node, dialect) for node in own_nodes(*step.expressions)):
        return
    is_plain = not any(
        value for key, value in step.args.items() if key not in ("expressions", "from_", "where")
    )
    if (
        not is_plain
        or step.find(exp.Join, exp.Subquery, exp.Pivot)
        or from_.this.meta_get("cte") != cte.meta["cte"]
    ):
        return
    for name, item in zip(names, step.expressions, strict=True):
        node, is_cut = bare(item), False
        if isinstance(node, exp.Cast) and node.to.is_type("date"):
            node, is_cut = bare(node.this), True
        if (
            isinstance(node, exp.Add | exp.Sub)
            and isinstance(node.this, exp.Column)
            and node.this.name == name
        ):
            length = length_of(node.expression)
            is_step = length and (not is_cut or length[1] in ("DAY", "WEEK", *MONTHS))
            if is_step or (node.expression.is_int and constant(node.expression)):
                yield name


def _unkeyed(facts: Facts, name: str, columns: list[str]) -> Relation:
    relation = with_guessed_key(
        facts, table(facts, name), Reason(f"The key of the recursive CTE {name} is not derived.")
    )
    return relation._replace(
        columns={each: column_of(facts, relation.units[0], name, each) for each in columns}, rest=None
    )


def _outside_owners(value: Value, name: str) -> list[Owner]:
    owned = [term for term in value.terms if not term.tally]
    return [o._replace(given=o.given | term.given) for term in owned for o in term.owners if o.name != name]
