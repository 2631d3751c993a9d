"""Whether a use of a snapshot's date keeps one date, as `day = (select max(day) ...)` does."""

from sqlglot import exp

from t2sql.check.bind.statement import Statement

RANKINGS = (exp.RowNumber, exp.Rank, exp.DenseRank)
SHIFTS = (exp.Lag, exp.Lead)
_CONDITIONS = (exp.Where, exp.Join, exp.Having, exp.Qualify, exp.Case, exp.If)


def picks_one(statement: Statement, use: exp.Expr) -> bool:
    parent = use.parent
    if isinstance(parent, exp.EQ | exp.NullSafeEQ):
        return not _is_every_date(statement, use, parent.expression if use is parent.this else parent.this)
    if isinstance(parent, exp.Tuple):
        return isinstance(parent.parent, exp.In | exp.EQ)
    if isinstance(parent, exp.In):
        query = parent.args["query"].unnest() if parent.args.get("query") else None
        listed = query.expressions[0].unalias() if query and query.expressions else None
        return len(parent.expressions) <= 1 and not _is_every_date(statement, use, listed)
    if isinstance(parent, exp.Distinct):  # sum(balance) / count(distinct day)
        return use.root().find(exp.Div, exp.SafeDivide) is not None
    if is_day_of_month(parent):
        return True
    holder = use.find_ancestor(exp.Window, exp.Select)
    if isinstance(holder, exp.Window):
        return _window_picks_one(statement, holder)
    sorts_a_subquery = isinstance(parent, exp.Ordered) and holder and holder.parent
    return bool(sorts_a_subquery and holder and (holder.args.get("distinct") or holder.args.get("limit")))


def end_picker(order: exp.Expr) -> exp.Expr | None:
    """The aggregate that takes the first or last value by `order`, as `arg_max(balance, day)` does."""
    if isinstance(order.parent, exp.ArgMax | exp.ArgMin) and order.arg_key == "expression":
        return order.parent
    holder = order.find_ancestor(exp.AggFunc, exp.Select) if isinstance(order.parent, exp.Ordered) else None
    return holder if isinstance(holder, exp.First | exp.Last) else None


def is_day_of_month(node: exp.Expr | None) -> bool:
    """As in `day(x) = 1`."""
    is_day = isinstance(node, exp.Day) or (isinstance(node, exp.Extract) and node.name.upper() == "DAY")
    return is_day and node is not None and isinstance(node.parent, exp.EQ)


def is_tested(node: exp.Expr) -> bool:
    return isinstance(node.find_ancestor(*_CONDITIONS, exp.Select), _CONDITIONS)


def defined(statement: Statement, node: exp.Expr) -> exp.Expr:
    """The expression behind a subquery's column."""
    while made_by := statement.made_by(node):
        node = made_by
    return node


def _is_every_date(statement: Statement, use: exp.Expr, other: exp.Expr | None) -> bool:
    """The date is compared with its own column, and nothing can have cut that down to one date."""
    origin = statement.origin(use)
    return bool(origin) and statement.origin(other) == origin and not statement.find(exp.Limit, exp.Having)


def _window_picks_one(statement: Statement, window: exp.Window) -> bool:
    if not isinstance(window.this, RANKINGS + SHIFTS):
        return not isinstance(window.this, exp.Sum | exp.Avg)
    # QUALIFY holds a copy of a select item that it names, and that copy is asked about in its turn.
    results = [window, *(each for each in statement.columns() if defined(statement, each) is window)]
    return any(_is_compared(each) for each in results if not _keeps_several(each))


def _is_compared(node: exp.Expr) -> bool:
    """In a filter, or in a flag such as `rn = 1 as is_latest`, which we follow no further."""
    return isinstance(node.find_ancestor(exp.Predicate, exp.Select), exp.Predicate)


def _keeps_several(rank: exp.Expr) -> bool:
    """As `rn <= 3` does."""
    test = rank.parent
    if isinstance(test, exp.In):
        return len(test.expressions) > 1
    if not isinstance(test, exp.LT | exp.LTE | exp.Between) or rank is not test.this:
        return False
    low, high = test.args.get("low") or exp.Literal.number(1), test.args.get("high") or test.expression
    return low.is_int and high.is_int and high.to_py() - isinstance(test, exp.LT) > low.to_py()
