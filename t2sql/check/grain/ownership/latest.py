"""The anti-join that keeps each group's latest row: "no other row of the group has a later date"."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.ranges import bare, simple_conditions
from t2sql.check.grain.algebra.relation import Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership.expressions import value_of

_OTHER_CLAUSES = ("joins", "laterals", "group", "having", "qualify", "limit", "offset", "sample")


def assume_latest(query: exp.Expr, scope: Scope, given: int) -> None:
    """For `not exists (query)`."""
    query = query.unnest()
    from_, where = query.args.get("from_"), query.args.get("where")
    if from_ and where and not any(query.args.get(clause) for clause in _OTHER_CLAUSES):
        assume_no_later_row(from_.this, where.this, scope, given)


def assume_no_later_row(table: exp.Expr, condition: exp.Expr | None, scope: Scope, given: int) -> None:
    """No row of `table` meets `condition`. If that compares it with our own rows of the same model,
    then two of those in one group can't differ in the column that orders them."""
    model, rows = table.meta_get("model"), set()
    grouping: list[Value] = []
    ordering: list[Value] = []
    for part in simple_conditions(condition):
        if not isinstance(part, exp.EQ | exp.LT | exp.GT) or table.args.get("sample"):
            return
        theirs, ours = sorted(
            map(bare, part.iter_expressions()), key=lambda n: n.text("table") != table.alias
        )
        if not (isinstance(theirs, exp.Column) and isinstance(ours, exp.Column)):
            return
        if theirs.table != table.alias or ours.table == table.alias:
            return
        value = value_of(ours, scope)
        rows.add(next((o.row for o in value.origins if (o.model, o.column) == (model, theirs.name)), None))
        (grouping if isinstance(part, exp.EQ) else ordering).append(value)
    if len(ordering) == 1 and len(rows) == 1 and None not in rows:
        need = all_of(value.same | value.filled for value in grouping) | ordering[0].filled
        scope.facts.add(given | need, ordering[0].same)
