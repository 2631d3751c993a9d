"""A level, such as a stock or a balance, summed across dates."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.catalog.roles.levels import Level, level_of, snapshot_of, thing_columns
from t2sql.catalog.roles.naming import is_identifier
from t2sql.catalog.types import Model
from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.bind.trees import column_of, model_table
from t2sql.check.report import Finding, Probe
from t2sql.check.rules.mixing import Tag, mixes, value_columns
from t2sql.check.rules.picks import end_picker
from t2sql.check.rules.snapshots import grouped_by, snapshots_in
from t2sql.errors import Stop

_NO_LEVEL = " If the column does add up over time, declare `t2sql: {level: false}` in its meta."


def summed_levels(statement: Statement, probe: Probe | None) -> Iterator[Finding]:
    for total in statement.find(exp.Sum):
        for column in value_columns(total):
            findings = (
                _summed(statement, total, column, each, probe) for each in sorted(statement.origins(column))
            )
            if finding := next(filter(None, findings), None):
                yield finding
                break


def counted_snapshots(statement: Statement, probe: Probe | None) -> Iterator[Finding]:
    """Only a warning: the rows or the days may be what is wanted."""
    is_of_one_table = len(statement.sources) == len(statement.models) == 1 and not statement.owner
    for count in statement.find(exp.Count) if is_of_one_table else ():
        model = statement.catalog.models[statement.models[0]]
        level = snapshot_of(model) if isinstance(count.this, exp.Star) else None
        if (
            level is None
            or snapshots_in(statement, count, (model.name, level.over), is_raw=True) != "several"
        ):
            continue
        groups = (model.columns.get(each[1]) for each in grouped_by(statement, count) if each)
        if any(column and is_identifier(column) for column in groups):
            continue  # the days of each thing
        if level.basis == "named" or (probe and _repeats_things(statement, model, level.over, probe)):
            message = f"{model.name} has a row for each thing on each {level.over}, and this counts them all."
            advice = f"To count things, keep one {level.over}, group by it, or use count(distinct <key>)."
            yield Finding("counted-snapshots", "warning", message, statement.span(count), help=advice)


def may_sum_a_level(statement: Statement) -> bool:
    models = (statement.catalog.models[name] for name in statement.models)
    columns = (column for model in models for column in model.columns.values())
    return bool(statement.find(exp.Sum)) and any(each.non_additive_over or each.level for each in columns)


def _summed(
    statement: Statement, total: exp.Expr, column: exp.Column, origin: Origin, probe: Probe | None
) -> Finding | None:
    """A declared level blocks unless the data shows one date in each sum. Others only if it shows several."""
    model = statement.catalog.models.get(origin[0])
    level = _level(statement, model, origin[1], has_data=probe is not None) if model else None
    if model is None or level is None:
        return None
    over = (model.name, level.over)
    is_still_a_level = _is_still_a_level(statement, column, origin, over)
    # An average or a maximum of levels may well be added up, and a sum of them may be averaged.
    if not is_still_a_level and any(map(_is_other_aggregate, statement.find_instances(exp.AggFunc))):
        return None
    if statement.origin(column) is None and statement.find(exp.Div) and statement.find(exp.Count):
        return None
    snapshots = snapshots_in(statement, total, over, is_raw=statement.origin(column) is not None)
    is_plain = is_still_a_level and snapshots == "several"
    if snapshots == "one" or (level.basis != "declared" and not is_still_a_level):
        return None
    if level.basis == "possible" and not (probe and _repeats_things(statement, model, level.over, probe)):
        return None
    is_mixed = mixes(statement, total, origin, Tag(model, level.over), probe) if probe else None
    if is_mixed is False:
        return None
    is_error = is_plain and (level.basis == "declared" or bool(is_mixed))
    return _finding(statement, total, origin, level, is_error=is_error)


def _finding(
    statement: Statement, total: exp.Expr, origin: Origin, level: Level, *, is_error: bool
) -> Finding:
    (model, name), over = origin, level.over
    verb, way_out = ("is", "") if level.basis == "declared" else ("looks like", _NO_LEVEL)
    latest = f"where {over} = (select max({over}) from {model})"
    return Finding(
        "summed-balance",
        "error" if is_error else "warning",
        f"{model}.{name} {verb} a balance, and this adds it up across {over}.",
        statement.span(total),
        ("A balance of 10 that stands for three days would sum to 30.",),
        f"Group by {over}, or keep one value of it: {latest}.{way_out}",
    )


def _level(statement: Statement, model: Model, name: str, *, has_data: bool) -> Level | None:
    """A model's own SQL is held only to what is declared."""
    column = model.columns.get(name)
    if column is None or (statement.owner and not (column.non_additive_over or column.level)):
        return None
    level = level_of(model, column)
    is_too_weak = level and (level.basis == "guessed" or (level.basis == "possible" and not has_data))
    return None if is_too_weak else level


def _repeats_things(statement: Statement, model: Model, date: str, probe: Probe) -> bool:
    """Things have one row on each of the table's dates in a row. That is seldom so of transactions."""
    things = {f"thing_{at}": column_of(model, name) for at, name in enumerate(thing_columns(model))}
    order = exp.Order(expressions=[exp.cast(column_of(model, date), "date")])
    step = exp.alias_(exp.Window(this=exp.DenseRank(), order=order), "step")
    rows = exp.select(step, *map(exp.alias_, things.values(), things)).from_(model_table(model, "probed"))
    runs = exp.select(
        "count(*) as entries", "count(distinct step) as dates", "max(step) - min(step) + 1 as steps"
    )
    runs = runs.from_(rows.subquery("dated")).group_by(*things)
    query = exp.select("count(*)", "sum(entries)", "sum(dates)", "sum(steps)").from_(runs.subquery("things"))
    try:
        ((count, entries, dates, steps),) = probe(statement.to_sql(query))
    except Stop:
        return False
    return bool(entries) and entries == dates and 2 * dates >= 3 * count and 4 * dates >= 3 * steps


def _is_still_a_level(statement: Statement, column: exp.Expr, level: Origin, over: Origin) -> bool:
    """After the sums and expressions of the subqueries that it came by."""
    waiting, seen = [column], set()
    while waiting:
        if statement.origin(column := waiting.pop()) == level:
            return True
        made_by = statement.made_by(column)
        if made_by and id(made_by) not in seen and level in statement.origins(column):
            seen.add(id(made_by))
            picks = [end_picker(c) for c in made_by.find_all(exp.Column) if statement.origin(c) == over]
            # The largest balance of one day is that day's balance still.
            picks += [c for c in made_by.find_all(exp.Max, exp.Min) if over in grouped_by(statement, c)]
            if not any(_ends_a_level(node) and node not in picks for node in made_by.walk()):
                waiting += value_columns(made_by)
    return False


def _ends_a_level(node: exp.Expr) -> bool:
    """A difference of two levels is a flow, and a quotient may be an average."""
    is_quotient = isinstance(node, exp.Div) and not _changes_unit(node)
    return is_quotient or isinstance(node, exp.Window | exp.Sub | exp.Anonymous) or _is_other_aggregate(node)


def _changes_unit(quotient: exp.Div) -> bool:
    """As from cents to dollars."""
    return quotient.expression.is_number and quotient.expression.to_py() in (100, 1000)


def _is_other_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) and not isinstance(node, exp.Sum)
