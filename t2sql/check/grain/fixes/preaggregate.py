"""Aggregates each branch before it is joined."""

from sqlglot import exp

from t2sql.check.grain.algebra.scope import Source
from t2sql.check.grain.fixes.task import Task
from t2sql.check.grain.ownership.functions import is_inside, own_nodes
from t2sql.check.grain.probing.drafts import wrap
from t2sql.check.syntax.conditions import tables_in

# These are NULL for a row that an outer join made up, so such a row adds nothing before or after.
_STRICT = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Paren, exp.Neg, exp.Add, exp.Sub, exp.Mul),
    *(exp.Cast, exp.DataType, exp.DataTypeParam),
)


def preaggregate(task: Task) -> bool:
    """Each repeating table is grouped by all that the query reads from it outside its own aggregates."""
    sources = [source for alias, source in task.scope.sources.items() if alias in task.repeaters()]
    counts_rows = any(
        term.tally or term.rate or not term.owners for c in task.cases for term in c.input.terms
    )
    if not task.scope.is_grouped or counts_rows or not sources:
        return False
    plans = [(source, _own_calls(task, source)) for source in sources]
    if not all(_can_group(task, source, calls) for source, calls in plans):
        return False
    for source, calls in plans:
        _group(task, source, calls)
    return True


def _own_calls(task: Task, source: Source) -> list[exp.Expr]:
    return [
        node
        for node in own_nodes(*task.outputs)
        if isinstance(node, exp.Sum | exp.Count | exp.Min | exp.Max)
        and not is_inside(node, (exp.Filter, exp.Window))
        and tables_in(node) == {source.alias}
        and all(isinstance(each, _STRICT) for argument in node.iter_expressions() for each in argument.walk())
    ]


def _can_group(task: Task, source: Source, calls: list[exp.Expr]) -> bool:
    if source.relation.reads or not isinstance(source.node, exp.Table | exp.Subquery):
        return False
    return bool(_keys(task, source, calls)) and not _is_summed_elsewhere(task, source, calls)


def _keys(task: Task, source: Source, calls: list[exp.Expr]) -> list[exp.Expr]:
    inside = {id(column) for call in calls for column in call.find_all(exp.Column)}
    columns = [
        each
        for clause in task.select.iter_expressions()
        if clause.arg_key != "with_"
        for each in clause.find_all(exp.Column)
    ]
    return list(
        dict.fromkeys(each for each in columns if each.table == source.alias and id(each) not in inside)
    )


def _is_summed_elsewhere(task: Task, source: Source, calls: list[exp.Expr]) -> bool:
    """Grouping would merge rows that another aggregate has to see one by one."""
    others = [case for case in task.cases if case.call.node not in calls]
    owners = [owner for case in others for term in case.input.terms for owner in term.owners]
    return any(owner.path[:1] == (source.alias,) for owner in owners)


def _group(task: Task, source: Source, calls: list[exp.Expr]) -> None:
    keys = _keys(task, source, calls)
    names = {call.copy(): "" for call in calls}
    for call in names:
        names[call] = task.draft.name(f"{call.key}_{next(call.find_all(exp.Column)).name}".replace(" ", "_"))
    for call in calls:
        partial = task.draft.column(source.alias, names[call], source)
        if isinstance(call, exp.Count):
            call.replace(exp.cast(exp.func("coalesce", exp.Sum(this=partial), "0"), "bigint"))
        else:
            call.replace(type(call)(this=partial))
    node = task.draft.copy_of(source.node)
    assert node is not None
    totals = [exp.alias_(call, name) for call, name in names.items()]
    wrap(node, [*(key.copy() for key in keys), *totals]).group_by(*(key.copy() for key in keys), copy=False)
