"""De-duplicates by the owner's key: the copies of an owner within a group are numbered, and only the
first is aggregated. Every joined row stays, so the other aggregates are as they were."""

from functools import reduce
from operator import and_

from sqlglot import exp

from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.fixes.task import FROM_CLAUSES, Task
from t2sql.check.grain.operators.grouping_sets import grouping_sets
from t2sql.check.grain.operators.windows import covers_partition
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.conditionals import peeled
from t2sql.check.grain.ownership.functions import call_of, is_windowed, unwrapped

_HAS_FILTER = {"duckdb", "postgres", "trino", "athena", "spark", "databricks", "sqlite", "materialize"}


def deduplicate(task: Task) -> bool:
    windows = {case: _numbering(case, owners[0], task) for case, owners in task.owners.items()}
    if None in windows.values():
        return False
    rows = task.draft.name("joined")
    numbers = {window: task.draft.name("copy_number") for window in dict.fromkeys(windows.values()) if window}
    firsts: dict[Case, exp.Expr] = {
        case: exp.column(numbers[window], rows).eq(1) for case, window in windows.items() if window
    }
    places = {id(place): place for case in task.owners for place in task.places(case)}
    for place in places.values():
        same_call = {
            each: first for each, first in firsts.items() if any(p is place for p in task.places(each))
        }
        place.replace(_by_set(place, same_call, task))
    _push_down(task, rows, [exp.alias_(window, name) for window, name in numbers.items()])
    return True


def _applies(case: Case, owner: Owner, task: Task) -> bool:
    """All copies of the owner hold one value, and no other owner's: so it doesn't matter which is kept."""
    window = case.call.node.parent if is_windowed(case.call) else None
    if window and (task.scope.is_grouped or not covers_partition(window, task.scope.node)):
        return False
    if task.draft.statement.dialect == "bigquery" and isinstance(case.call.function, exp.ArrayAgg):
        return False  # It has no FILTER, and refuses NULLs.
    known = case.facts.closure(case.judge.group | owner.row | owner.given)
    values = [case.values.get(peeled(argument)[0]) for argument in case.call.arguments]
    return all(value and holds(value.same, known) for value in values) and all(
        any(holds(each.row, known) for each in term.owners) for term in case.input.terms if term.owners
    )


def _numbering(case: Case, owner: Owner, task: Task) -> exp.Expr | None:
    # The numbers decide for the whole argument, so they may rely only on what holds for all of its terms.
    shared = reduce(and_, (term.given for term in case.input.terms))
    owner = owner._replace(given=owner.given & ~case.repeated[0].given | shared)
    identity = task.draft.identity(case, owner) if _applies(case, owner, task) else None
    if identity is None:
        return None
    partition = list(dict.fromkeys(key.copy() for key in (*case.keys, *identity) if key.find(exp.Column)))
    conditions = [
        *case.call.conditions,
        *(each for argument in case.call.arguments for each in peeled(argument)[1]),
    ]
    # A copy that the aggregate would take has to come first.
    order: list[exp.Expr] = [exp.case().when(exp.and_(*conditions), "0").else_("1")] if conditions else []
    for core in (peeled(each)[0] for each in case.call.arguments[:1]):
        # A subquery's `if(c, amount, 0)` hides its condition.
        if case.call.kind == "sum" and any(term.zero for term in case.values[core].terms):
            order.append(exp.case().when(exp.paren(core).neq(0), "0").else_("1"))
        order.append(exp.Ordered(this=core.copy(), nulls_first=False))
    return exp.Window(this=exp.RowNumber(), partition_by=partition, order=exp.Order(expressions=order))


def _by_set(place: exp.Expr, firsts: dict[Case, exp.Expr], task: Task) -> exp.Expr:
    """Under ROLLUP an owner is first once in each grouping set, so each set has its own numbers."""
    dialect, sets = task.draft.statement.dialect, grouping_sets(task.scope.node)
    if len(sets) == 1 or isinstance(place.parent, exp.Window):
        return _only_where(place, next(iter(firsts.values())), dialect)
    varying = list(
        dict.fromkeys(key for keys in sets for key in keys if not all(key in each for each in sets))
    )
    result = exp.case()
    for keys in sets:
        first = next((first for case, first in firsts.items() if case.keys == keys), None)
        tests = [exp.Grouping(expressions=[key.copy()]).eq(int(key not in keys)) for key in varying]
        result = result.when(
            exp.and_(*tests) if tests else exp.true(),
            _only_where(place, first, dialect) if first else place.copy(),
        )
    return result


def _only_where(aggregate: exp.Expr, condition: exp.Expr, dialect: str) -> exp.Expr:
    result = aggregate.copy()
    if dialect not in _HAS_FILTER:
        call = call_of(unwrapped(result))
        for argument in call.arguments if call else ():
            if argument.find(exp.Column):
                argument.replace(exp.case().when(condition, argument.copy()))
        return result
    if isinstance(result, exp.Filter):
        result.expression.set("this", exp.and_(result.expression.this, condition))
        return result
    return exp.Filter(this=result, expression=exp.Where(this=condition.copy()))


def _push_down(task: Task, rows: str, numbers: list[exp.Expr]) -> None:
    """Moves the joins into a subquery, which passes on all that the other clauses read."""
    select, sources = task.select, task.scope.sources
    keys = {key for case in task.owners for key in case.keys if key.find(exp.Column)}
    passed: dict[exp.Expr, exp.Identifier] = {}

    def through(node: exp.Expr) -> exp.Expr:
        if node not in keys and not (isinstance(node, exp.Column) and node.table in sources):
            return node
        if node not in passed:
            passed[node.copy()] = _name_for(node, {each.name for each in passed.values()}, task)
        return exp.Column(this=passed[node].copy(), table=exp.to_identifier(rows))

    for clause in task.outputs:
        clause.transform(through, copy=False)
    inner = exp.Select(
        expressions=[*(exp.Alias(this=node, alias=name) for node, name in passed.items()), *numbers]
    )
    for part in FROM_CLAUSES:
        inner.set(part, select.args.get(part))
        select.set(part, None)
    select.set("from_", exp.From(this=inner.subquery(rows, copy=False)))


def _name_for(node: exp.Expr, taken: set[str], task: Task) -> exp.Identifier:
    if not isinstance(node, exp.Column):
        return exp.to_identifier(task.draft.name("group_key"))
    if node.name in taken:
        return exp.to_identifier(task.draft.name(f"{node.table}_{node.name}"))
    own: exp.Identifier = node.this.copy()
    return own
