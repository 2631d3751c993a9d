"""The SQL of probes. Each gives no row if all is well, and else one row of two counts: how many values
break the claim, and in how many rows. None gives a value, so none can show one that is hidden."""

from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.bind.statement import Statement
from t2sql.check.bind.trees import column_of, model_table, with_ctes
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.conditionals import is_not_null, peeled
from t2sql.check.grain.ownership.functions import is_volatile, is_windowed
from t2sql.check.grain.ownership.predicates import equality
from t2sql.check.grain.probing.drafts import ROW_NUMBER, Draft
from t2sql.check.grain.probing.premises import claims_in
from t2sql.check.syntax.conditions import tables_in

_ROWS = exp.Count(this=exp.Star())


class JoinProbe(NamedTuple):
    query: exp.Expr
    rests_on: list[Claim]  # it skips rows whose key is NULL, which these say that there are none of


def table_probe(claim: Claim, statement: Statement) -> exp.Select | None:
    """None if the claim is of a kind that no probe can test."""
    models = statement.catalog.models
    if claim.model not in models:
        return None
    model, alias = models[claim.model], exp.to_identifier("probed")
    rows = exp.Select(from_=exp.From(this=model_table(model, alias)))
    if claim.where:  # A test's `where` is SQL as its author wrote it, and may end in a comment.
        rows = rows.where(exp.Paren(this=exp.Var(this=f"{claim.where}\n")))
    keys: list[exp.Expr] = [column_of(model, name, alias) for name in claim.columns]
    filled = [is_not_null(key) for key in keys]
    match claim.kind:
        case "unique":
            keys += [exp.Var(this=each) for each in claim.within]
            return _counted(_repeats(rows, keys, filled if claim.nulls_distinct else []))
        case "not_null":
            return _count(rows.where(exp.not_(exp.and_(*filled))))
        case "references" if claim.parent:
            return _count(rows.where(*filled, exp.not_(_is_in(keys, models[claim.parent], claim.others))))
    return None


def _is_in(keys: list[exp.Expr], parent: Model, columns: tuple[str, ...]) -> exp.Exists:
    alias = exp.to_identifier("parent")
    equal = [column_of(parent, name, alias).eq(key) for name, key in zip(columns, keys, strict=True)]
    return exp.Exists(this=exp.select("1").from_(model_table(parent, alias)).where(*equal))


def join_probe(case: Case, owner: Owner, statement: Statement) -> JoinProbe | None:
    """Does one owner occur twice in one group of the aggregate's input?"""
    draft, scope = Draft(statement), case.scope
    select = draft.copy_of(scope.node)
    if owner.trait in ("unknown", "inner") or not isinstance(select, exp.Select):
        return None
    if is_windowed(case.call) and scope.is_grouped:
        return None
    if statement.find(exp.TableSample) or any(map(is_volatile, statement.nodes)):
        return None  # The query would not see the rows that the probe saw.
    if not case.values:
        values = {exp.column(name, it.alias, quoted=False): value for it, name, value in scope.columns()}
        case = replace(case, values=scope.values | values)
    identity = draft.identity(case, owner)
    if identity is None:
        inner = _inside_total(case, owner)
        return join_probe(*inner, statement) if inner else None
    conditions, rests_on = _taken_if(case, owner, identity)
    keys = [*case.keys, *identity]
    outer = set(scope.link.reads)
    for part in simple_conditions(select.args.get("where")):
        sides = equal.sides if (equal := equality(part)) else ()
        if tables_in(part).isdisjoint(outer):
            conditions.append(part)
        elif any(tables_in(side) <= outer for side in sides):  # A correlation fixes its inner side.
            keys += [side for side in sides if tables_in(side).isdisjoint(outer)]
    rows = exp.Select(**{name: select.args.get(name) for name in ("from_", "joins", "laterals")}).copy()
    query = _counted(_repeats(rows, [key for key in keys if key.find(exp.Column)], conditions))
    return JoinProbe(with_ctes(query, select), rests_on) if tables_in(query).isdisjoint(outer) else None


def ungrouped(case: Case) -> Case:
    """As if the aggregate had one group."""
    return replace(case, keys=[], judge=replace(case.judge, group=case.scope.link.fixed))


def _taken_if(case: Case, owner: Owner, identity: list[exp.Column]) -> tuple[list[exp.Expr], list[Claim]]:
    """The conditions under which the aggregate takes a row, and that row has the owner."""
    call, rests_on = case.call, []
    conditions = list(call.conditions)
    for argument in call.arguments:
        core, chosen = peeled(argument) if call.kind == "sum" else (argument, [])
        conditions += chosen
        if not isinstance(call.function, exp.ArrayAgg):  # It keeps NULLs.
            conditions.append(is_not_null(core))
    known = case.facts.closure(owner.given)
    for column in identity:
        value = case.values.get(exp.column(column.name.lower(), column.table.lower()))
        if holds(value.filled, known) if value else column.name.startswith(ROW_NUMBER):
            conditions.append(is_not_null(column))
            rests_on += claims_in(case.facts.reasons(owner.given, value.filled)) if value else []
    return conditions, rests_on


def _inside_total(case: Case, owner: Owner) -> tuple[Case, Owner] | None:
    """If each total enters once, it is enough that the owner is once in all the rows under the totals."""
    source = case.scope.sources.get(owner.path[0]) if owner.path else None
    if source is None or not case.facts.implies(case.judge.group | owner.given | source.row, case.judge.row):
        return None
    for inner in case.scope.derivation.cases:
        for part in inner.entering if inner.scope is source.relation.scope else ():
            if part.path == owner.path[1:] and not is_windowed(inner.call):
                return ungrouped(inner), part
    return None


def _repeats(rows: exp.Select, keys: list[exp.Expr], conditions: list[exp.Expr]) -> exp.Select:
    rows = rows.select(exp.alias_(_ROWS, "copies")).where(*conditions).having(_ROWS > 1)
    return rows.group_by(*(key.copy() for key in dict.fromkeys(keys)))


def _counted(repeats: exp.Select) -> exp.Select:
    return _count(exp.select().from_(repeats.subquery("repeats")), exp.Sum(this=exp.column("copies")))


def _count(rows: exp.Select, in_rows: exp.Expr = _ROWS) -> exp.Select:
    return rows.select(exp.alias_(_ROWS, "found"), exp.alias_(in_rows, "in_rows")).having(_ROWS > 0)
