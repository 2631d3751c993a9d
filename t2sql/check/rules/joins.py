"""Joins that go against a declared relationship, or that can lose rows."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.catalog.types import Catalog, Join
from t2sql.check.bind.resolve import resolve_model
from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding
from t2sql.check.syntax.conditions import conjuncts, row_conditions, rules_out_null, tables_in


def doubtful_joins(statement: Statement) -> Iterator[Finding]:
    for select in statement.find(exp.Select):
        joins = select.args.get("joins")
        if not joins:
            continue
        clauses = (select.args.get("where"), *(join.args.get("on") for join in joins))
        pairs = [
            (test, left, right)
            for clause in clauses
            for test in conjuncts(clause)
            if isinstance(test, exp.EQ)
            and (left := statement.origin(test.this))
            and (right := statement.origin(test.expression))
            and test.this.table != test.expression.table
        ]
        declared = [_declared_join(left, right, statement.catalog) for _, left, right in pairs]
        for (test, left, right), join in zip(pairs, declared, strict=True):
            if join:
                finding = _dropped_rows(statement, select, test, join)
            else:
                finding = _mismatch(statement, test, left, right, declared)
            if finding:
                yield finding


def _declared_join(left: Origin, right: Origin, catalog: Catalog) -> Join | None:
    for join in catalog.joins_of(left[0]):
        if right[0] in (join.child, join.parent) and any(
            pair in ((left, right), (right, left)) for pair in _pairs(join)
        ):
            return join
    return None


def _dropped_rows(statement: Statement, select: exp.Expr, test: exp.EQ, join: Join) -> Finding | None:
    key = (join.child, join.child_columns[0])
    child, parent = test.this, test.expression
    if statement.origin(parent) == key:
        child, parent = parent, child
    column = statement.declared(child)
    if not column or statement.origin(child) != key or (column.not_null and join.enforced):
        return None
    conditions = row_conditions(select)
    others = [condition for condition in conditions if condition is not test]
    if len(others) == len(conditions) or select.find_ancestor(exp.Exists, exp.In):
        return None
    # Any other condition on the parent means that only matching rows are wanted.
    if any(_narrows(other, parent.table, child.table, statement) for other in others):
        return None
    has_value = column.not_null or any(rules_out_null(other, child) for other in others)
    if has_value and join.enforced:
        return None
    lost = " or ".join(["NULL"] * (not has_value) + [f"not in {join.parent}"] * (not join.enforced))
    lacking = " and ".join(["not_null"] * (not has_value) + ["relationships"] * (not join.enforced))
    return Finding(
        "inner-join-drops-rows",
        "warning",
        f"This inner join drops the rows of {join.child} whose {column.name} is {lost}.",
        statement.span(test),
        help=f"Keep them with a LEFT JOIN from {join.child}, or rule them out by testing {lacking}.",
    )


def _narrows(condition: exp.Expr, parent: str, child: str, statement: Statement) -> bool:
    if (
        isinstance(condition, exp.EQ)
        and statement.origin(condition.this)
        and statement.origin(condition.expression)
    ):
        return False
    tables = tables_in(condition)
    return parent in tables and tables <= {parent, child}


def _mismatch(
    statement: Statement, test: exp.EQ, left: Origin, right: Origin, used: list[Join | None]
) -> Finding | None:
    catalog = statement.catalog
    if left == right or left[1] == right[1] != "id":
        return None
    between = [join for join in catalog.joins_of(left[0]) if {join.child, join.parent} == {left[0], right[0]}]
    unused = between if not any(join in used for join in between) else []
    roles = [_role(left, catalog), _role(right, catalog)]
    related = [role for role in roles if role in ("refers", "referred to")]
    if not related or not (all(roles) or (unused and "refers" in roles)):
        return None
    dated = any(
        (column := statement.declared(side)) and column.kind in ("date", "timestamp")
        for side in (test.this, test.expression)
    )
    certain = all(roles) and (bool(unused) or (len(related) == 2 and "refers" in roles))
    relevant = unused or [join for side in (left, right) for join in _joins_from(side, catalog)]
    if dated or not relevant or _same_values(left, catalog) & _same_values(right, catalog):
        return None
    return Finding(
        "join-mismatch",
        "error" if certain else "warning",
        f"{'.'.join(left)} and {'.'.join(right)} are declared to identify different things.",
        statement.span(test),
        tuple(dict.fromkeys(f"Declared: {_condition(join)} ({join.source})" for join in relevant[:3])),
        f"Join on {_condition(unused[0])}." if unused else "Join along the declared relationships.",
    )


def _role(column: Origin, catalog: Catalog) -> str | None:
    if any(_joins_from(column, catalog)):
        return "refers"
    if any(parent == column for join in catalog.joins_of(column[0]) for _, parent in _pairs(join)):
        return "referred to"
    return "key" if any(key.columns == {column[1]} for key in catalog.models[column[0]].keys) else None


def _same_values(column: Origin, catalog: Catalog) -> set[Origin]:
    """It, and the columns that it refers to or is made from, however far up."""
    found, waiting = set(), [column]
    while waiting:
        if (each := waiting.pop()) in found or each[0] not in catalog.models:
            continue
        found.add(each)
        waiting += [
            parent for join in _joins_from(each, catalog) for child, parent in _pairs(join) if child == each
        ]
        statement = resolve_model(catalog.models[each[0]], catalog)
        if statement and (field := statement.outputs.fields.get(each[1])):
            waiting += field.origins
    return found


def _joins_from(column: Origin, catalog: Catalog) -> Iterator[Join]:
    joins = catalog.joins_of(column[0])
    return (join for join in joins if join.child == column[0] and column[1] in join.child_columns)


def _pairs(join: Join) -> Iterator[tuple[Origin, Origin]]:
    for child, parent in zip(join.child_columns, join.parent_columns, strict=False):
        yield (join.child, child), (join.parent, parent)


def _condition(join: Join) -> str:
    return " and ".join(f"{'.'.join(child)} = {'.'.join(parent)}" for child, parent in _pairs(join))
