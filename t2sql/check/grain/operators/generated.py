"""Rows that are made from values: VALUES, UNNEST, series and other table functions."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Reason, all_of
from t2sql.check.grain.algebra.ranges import bare, constant
from t2sql.check.grain.algebra.relation import Owner, Relation, Term, Value, column_of
from t2sql.check.grain.algebra.scope import Link, Scope
from t2sql.check.grain.ownership import dates, terms
from t2sql.check.grain.ownership.expressions import value_of

_SERIES = (exp.GenerateSeries, exp.GenerateDateArray, exp.GenerateTimestampArray)
_NOT_ARGUMENTS = ("alias", "offset", "joins", "pivots")


def generated(node: exp.Expr, function: exp.Expr, outer: Scope) -> Relation:
    """Each row is a position within the rows that own the function's arguments."""
    facts, name = outer.facts, node.alias or function.key
    scope = Scope(outer.derivation, Link(facts, outer), node)
    inputs = [
        value_of(each, scope) for each in function.iter_expressions() if each.arg_key not in _NOT_ARGUMENTS
    ]
    position = facts.bit()
    row = position | scope.link.fixed
    owner, names = element_owner(inputs, row, name), _column_names(node, function)
    columns = {each: column_of(facts, owner, name, each) for each in (*names, "")}
    facts.add(row, all_of(value.same for value in columns.values()))
    owned = [term for term in terms.added(*(each.terms for each in inputs)) if term.owners]
    if len(owned) > 1:  # Each element has the owner of the value that it came from.
        apart = tuple(Term((element_owner([Value(0, 0, (term,))], row, name),)) for term in owned)
        columns = {each: value._replace(terms=apart) for each, value in columns.items()}
    rest: Value | None = columns.pop("")
    if isinstance(function, exp.Values):
        _note_keys(function, columns, position, scope)
        rest = None
    else:
        _note_positions(function, names, columns, position, scope)
    return Relation(columns, row, (owner,), rest, present=scope.link.present, reads=scope.link.close())


def element_owner(inputs: list[Value], position: int, name: str) -> Owner:
    holders = [(term, owner) for value in inputs for term in value.terms for owner in term.owners]
    given = holders[0][0].given | holders[0][1].given if len(holders) == 1 else 0
    return Owner(position | all_of(owner.row for _, owner in holders), name, given=given)


def element_type(function: exp.Expr) -> str | None:
    series = _elements(function)
    if not isinstance(series, _SERIES):
        return None
    if isinstance(series, exp.GenerateDateArray):
        return "date"
    return "timestamp" if isinstance(series.args.get("step"), exp.Interval) else "bigint"


def note_element_key(function: exp.Expr, element: Value, position: int, scope: Scope) -> None:
    """The elements of a series differ. Those of a list may."""
    facts, elements = scope.facts, _elements(function)
    inputs = [
        value_of(each, scope)
        for each in elements.find_all(exp.Column)
        if not each.find_ancestor(exp.Query) or each.parent_select is function.parent_select
    ]
    one_list = scope.link.fixed | all_of(value.same for value in inputs)
    if isinstance(elements, _SERIES):
        step = elements.args.get("step")
        unit = dates.unit_of(step) if step else ""
        facts.add(0, element.filled)
        facts.add(element.same | one_list, position)
        if unit in ("DAY", "WEEK", *dates.MONTHS):
            facts.add(dates.period(facts, element, unit) | one_list, position)
    elif isinstance(elements, exp.Array) and _all_differ([constant(each) for each in elements.expressions]):
        facts.add(element.same | one_list, position)
    else:
        facts.guess(
            element.same | one_list, position, Reason("No test says that the elements of a list all differ.")
        )


def _elements(function: exp.Expr) -> exp.Expr:
    if isinstance(function, exp.Unnest | exp.Explode):
        arguments = [each for each in function.iter_expressions() if each.arg_key not in _NOT_ARGUMENTS]
        return bare(arguments[0]) if len(arguments) == 1 else function
    return function


def _column_names(node: exp.Expr, function: exp.Expr) -> list[str]:
    names = [name.lower() for name in node.alias_column_names]
    if isinstance(function, exp.Values):
        names += [f"col{at}" for at in range(len(names), len(function.expressions[0].expressions))]
    elif not names:
        names = [node.alias, *(["generate_series", "range"] if isinstance(function, _SERIES) else ["unnest"])]
    offset = function.args.get("offset")
    return [*names, offset.name.lower()] if isinstance(offset, exp.Identifier) else names


def _note_positions(
    function: exp.Expr, names: list[str], columns: dict[str, Value], position: int, scope: Scope
) -> None:
    """Which columns of a table function tell its rows apart: a counter, or else the element."""
    facts, node = scope.facts, scope.node
    is_numbered = isinstance(function.args.get("offset"), exp.Identifier) or node.args.get("ordinality")
    counters = {"index", *(names[-1:] if is_numbered and len(names) > 1 else ())}
    counters |= set(names[:1] if isinstance(function, exp.Posexplode) else ())
    for each in counters & columns.keys():
        facts.add(columns[each].same | scope.link.fixed, position)
    elements = [each for each in names if each not in counters]
    elements = elements[:1] if node.alias_column_names else elements
    for each in (*elements, "value"):  # FLATTEN calls its element `value`.
        if each in columns:
            columns[each] = columns[each]._replace(type=element_type(function))
            note_element_key(function, columns[each], position, scope)
    if not scope.link.reads and not isinstance(_elements(function), (*_SERIES, exp.Array)):
        facts.guess(0, position, Reason(f"No key of {node.alias or function.key} is known."))


def _note_keys(values: exp.Values, columns: dict[str, Value], position: int, scope: Scope) -> None:
    rows = [tuple(constant(cell) for cell in row.expressions) for row in values.expressions]
    for (name, column), cells in zip(list(columns.items()), zip(*rows, strict=False), strict=False):
        if isinstance(cells[0], str):
            columns[name] = column._replace(type="text")
        if _all_differ(list(cells)):
            scope.facts.add(column.same | scope.link.fixed, position)
    if len(rows) == 1:
        scope.facts.add(0, position)
    elif all(None not in row for row in rows) and _all_differ(list(rows)):
        scope.facts.add(all_of(column.same for column in columns.values()) | scope.link.fixed, position)


def _all_differ(values: list[object]) -> bool:
    return None not in values and len(set(values)) == len(values) and len(set(map(type, values))) == 1
