"""DuckDB reads `x.f(a)` as `f(x, a)`. The parser does not, and takes the columns in `x` for bare words."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.check.syntax.functions import BUILT_IN
from t2sql.check.syntax.script import Script

_BUILT_IN_SCHEMAS = {"main", "system", "pg_catalog", "temp"}
_HOLD_NO_COLUMN = (exp.Column, exp.Table, exp.TableAlias, exp.ColumnDef, exp.DataType)
# Where a word is a name that is being given, or that of a field, a function or a window.
_NAMING = {
    *((exp.Dot, "expression"), (exp.Anonymous, "this"), (exp.PropertyEQ, "this")),
    *((exp.Lambda, "expressions"), (exp.Join, "using"), (exp.Collate, "expression")),
}


def rewrite_dot_calls(tree: exp.Expr, script: Script) -> None:
    """Where `x` may be a schema, the call is left for the binder, which knows the columns."""
    for column in list(tree.find_all(exp.Column)):
        _mend_filtered_call(column)
    for dot in reversed(list(tree.find_all(exp.Dot))):
        call = dot.expression
        if not isinstance(call, exp.Anonymous) or isinstance(dot.parent, exp.Table | exp.Lateral):
            continue
        if words := words_of(dot.this):
            name = ".".join(each.name for each in (*words, call)).lower()
            if (
                call.name.lower() not in BUILT_IN
                or name in script.team_functions
                or name.partition(".")[0] in _BUILT_IN_SCHEMAS
            ):
                continue
            if call.expressions:
                words[0].meta["or_schema_of"] = name
        as_plain_call(dot)


def as_plain_call(dot: exp.Dot) -> exp.Expr:
    """Replaces the node."""
    for word in list(_column_words(dot.this)):
        _restore_column(word)
    call = dot.expression
    arguments = [dot.this, *call.expressions]
    first = arguments[1] if call.expressions else None
    if isinstance(first, exp.Distinct):  # x.string_agg(distinct ',')
        first.set("expressions", [arguments.pop(0), *first.expressions])
    elif isinstance(first, exp.Order) and not first.this:  # x.first(order by y)
        first.set("this", arguments.pop(0))
    plain = _function(call.name, arguments)
    dot.replace(plain.update_positions(call))
    return plain


def words_of(node: exp.Expr) -> list[exp.Expr]:
    """Those of `a.b.c`. Empty if the node is anything more."""
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    return parts if all(isinstance(part, exp.Identifier) for part in parts) else []


def _function(name: str, arguments: list[exp.Expr]) -> exp.Expr:
    if name.lower() in BUILT_IN and not any(isinstance(each, exp.Order) for each in arguments[1:]):
        try:
            built: exp.Expr = exp.func(name, *arguments, dialect="duckdb", copy=False)
        except (ValueError, TypeError, IndexError, AttributeError):
            pass
        else:
            kept = set(map(id, built.walk()))
            if all(id(each) in kept or isinstance(each, exp.Literal) for each in arguments):
                return built
    return exp.Anonymous(this=name, expressions=arguments)


def _mend_filtered_call(column: exp.Column) -> None:
    """`x.sum() filter (...)` is parsed as a column of the table x."""
    if isinstance(filtered := column.this, exp.Filter):
        words = [column.args[key] for key in ("catalog", "db", "table") if column.args.get(key)]
        filtered.set("this", exp.Dot.build([*words, filtered.this]))
        column.replace(filtered)


def _column_words(receiver: exp.Expr) -> Iterator[exp.Expr]:
    for word in receiver.find_all(exp.Identifier):
        parent = word.parent
        if isinstance(parent, _HOLD_NO_COLUMN) or word.arg_key == "alias":
            continue
        if (type(parent), word.arg_key) not in _NAMING and not _is_variable(word):
            yield word


def _is_variable(word: exp.Expr) -> bool:
    holder = word.find_ancestor(exp.Lambda)
    while holder and not any(each.name.lower() == word.name.lower() for each in holder.expressions):
        holder = holder.find_ancestor(exp.Lambda)
    return holder is not None


def _restore_column(word: exp.Expr) -> None:
    node, parts = word, [word]
    while len(parts) < 4 and isinstance(node.parent, exp.Dot):
        if not isinstance(node.parent.expression, exp.Identifier | exp.Star):
            break
        node = node.parent
        parts.append(node.expression)
    node.replace(column := exp.Column())
    for key, part in zip(("this", "table", "db", "catalog"), reversed(parts), strict=False):
        column.set(key, part)
