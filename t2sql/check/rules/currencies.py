"""Amounts in different currencies, added up or compared as if they were in one."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.catalog.roles.currencies import Currency, currency_of_rows, is_currency, is_exchange_rate
from t2sql.check.bind.resolve import resolve_model
from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.ownership.conditionals import branches
from t2sql.check.report import Finding, Probe
from t2sql.check.rules.mixing import Tag, mixes
from t2sql.check.rules.snapshots import grouped_by
from t2sql.check.syntax.conditions import row_conditions

AGGREGATES = (exp.Sum, exp.Avg, exp.Median, exp.PercentileCont, exp.Quantile, exp.Min, exp.Max)
# The result of each is in the currency of its arguments.
_KEEPING = (
    *(exp.Paren, exp.Cast, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Add, exp.Sub, exp.Distinct),
    *(exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least, exp.AnyValue, *AGGREGATES),
)
_MAX_PROBES = 8


def mixed_currencies(statement: Statement, probe: Probe | None) -> Iterator[Finding]:
    """An error only where the data shows two currencies in one result."""
    probes = 0
    for aggregate in () if statement.owner else statement.find(*AGGREGATES):
        for amount, currency in _amounts(statement, aggregate).items():
            if _is_fixed(statement, aggregate, currency):
                continue
            probes += 1
            tag = Tag(statement.catalog.models[currency.model], currency.column, currency.via)
            is_mixed = (
                mixes(statement, aggregate, amount, tag, probe) if probe and probes <= _MAX_PROBES else None
            )
            if is_mixed or (is_mixed is None and not _may_be_fixed(statement, currency)):
                yield _finding(statement, aggregate, amount, currency, is_mixed=bool(is_mixed))
                break


def _finding(
    statement: Statement, aggregate: exp.Expr, amount: Origin, currency: Currency, *, is_mixed: bool
) -> Finding:
    column = statement.catalog.models[amount[0]].columns[amount[1]]
    # A measure is the project's own word that the column adds up.
    is_vouched_for = column.additive and column.currency is None
    where = f"{currency.model}.{currency.column}"
    return Finding(
        "mixed-currencies",
        "error" if is_mixed and not is_vouched_for else "warning",
        f"This {'mixes' if is_mixed else 'may mix'} currencies: {'.'.join(amount)} is in each row's {where}.",
        statement.span(aggregate),
        ("A probe found two currencies in one result.",) if is_mixed else (),
        f"Group by {currency.column}, filter on one currency, or convert the amounts. "
        "If they are all in one currency, declare `t2sql: {currency: false}` in the column's meta.",
    )


def _amounts(statement: Statement, aggregate: exp.Expr) -> dict[Origin, Currency]:
    """The models' columns that the aggregate takes in their rows' own currencies."""
    read = {origin for column in aggregate.find_all(exp.Column) for origin in statement.origins(column)}
    currencies = {origin: found for origin in sorted(read) if (found := _currency(statement, origin))}
    unconverted = _unconverted(statement, aggregate) if currencies else ()
    return {origin: currency for origin, currency in currencies.items() if origin in unconverted}


def _currency(statement: Statement, origin: Origin) -> Currency | None:
    catalog = statement.catalog
    model = catalog.models.get(origin[0])
    column = model.columns.get(origin[1]) if model else None
    currency = currency_of_rows(catalog, model, column) if model and column else None
    if currency and model and column and column.currency is None and (own := resolve_model(model, catalog)):
        field = own.outputs.fields.get(origin[1])
        if field and any(is_exchange_rate(*each) for each in field.origins):
            return None  # The model has converted it.
    return currency


def _unconverted(statement: Statement, root: exp.Expr) -> set[Origin]:
    found: set[Origin] = set()
    waiting, seen = [root], set()
    while waiting:
        if id(node := waiting.pop()) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, exp.Column):
            made_by = statement.made_by(node)
            waiting += [made_by] if made_by else []
            found.update(() if made_by else statement.origins(node))
        else:
            waiting += _carrying(statement, node)
    return found


def _carrying(statement: Statement, node: exp.Expr) -> list[exp.Expr]:
    """The operands whose currency the result has."""
    if isinstance(node, _KEEPING):
        return list(node.iter_expressions())
    if isinstance(node, exp.Filter | exp.Window):
        return [node.this]
    if isinstance(node, exp.Mul):
        factors = [node.this, node.expression]
        return [] if any(_may_convert(statement, each) for each in factors) else factors
    if isinstance(node, exp.Div | exp.SafeDivide):
        is_ratio = any(_currency(statement, each) for each in _unconverted(statement, node.expression))
        return [] if is_ratio or _may_convert(statement, node.expression) else [node.this]
    if isinstance(node, exp.Case | exp.If):
        options = branches(node)
        results = [result for _, result in options if result.find(exp.Column)]
        tests = [condition for condition, _ in options if condition]
        by_currency = any(is_currency(name) for test in tests for _, name in _columns_read(statement, test))
        return [] if by_currency and len(set(results)) > 1 else results
    return []


def _may_convert(statement: Statement, factor: exp.Expr) -> bool:
    read = _columns_read(statement, factor)
    return any(is_exchange_rate(model, name) or is_currency(name) for model, name in read)


def _columns_read(statement: Statement, node: exp.Expr) -> set[Origin]:
    """With the names that the query gives them, since a list of rates may have no model."""
    columns = list(node.find_all(exp.Column))
    return {(each.table, each.name) for each in columns}.union(*map(statement.origins, columns))


def _is_fixed(statement: Statement, aggregate: exp.Expr, currency: Currency) -> bool:
    """Plainly so, which saves the probe."""
    origin, select = currency[:2], aggregate.parent_select
    declared = statement.catalog.models[currency.model].columns.get(currency.column)
    if declared and len(declared.accepted_values) == 1:
        return True
    if select is None or sum(use.model.name == currency.model for use in statement.tables) != 1:
        return False
    pinned = (
        test.this
        for test in row_conditions(select)
        if isinstance(test, exp.EQ) and isinstance(test.expression, exp.Literal)
    )
    return origin in grouped_by(statement, aggregate) or origin in map(statement.origin, pinned)


def _may_be_fixed(statement: Statement, currency: Currency) -> bool:
    """Without the data, a query that reads the currency at all gets the benefit of the doubt."""
    return any(currency[:2] in statement.origins(column) for column in statement.columns())
