"""Refuses calls of functions that are not on the allow-list.

Calls are found among the tokens, since the parser renames some functions and drops some arguments.
"""

import re

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from t2sql.check.rejection import Rejected, did_you_mean, forbidden
from t2sql.check.report import Span
from t2sql.check.syntax.functions import BUILT_IN, KEYWORDS, ROW_GENERATORS, is_built_in
from t2sql.check.syntax.parse import Parsed
from t2sql.check.syntax.script import Script

_WORD = re.compile(r"[^\W\d][\w$]*")


def refuse_unlisted_functions(script: Script, parsed: Parsed) -> None:
    for paren in script.parens:
        is_built_in_call = script.tokens[paren - 1].text.lower() in BUILT_IN
        if paren and (not is_built_in_call or script.type_at(paren - 2) is TokenType.DOT):
            _refuse_call(script, paren - 1, parsed)
    for table in parsed.find(exp.Table, exp.Lateral, exp.TableFromRows):
        if not isinstance(table, exp.Table) or not isinstance(table.this, exp.Identifier):
            _refuse_table_function(script, table)
    for node in parsed.find(exp.ObjectIdentifier):
        raise _not_allowed(f"The type {node.name.lower()} reads the system catalog.", script.span(node))
    if script.dialect in ("spark", "databricks", "hive") and (at := script.text.find("${")) >= 0:
        raise _not_allowed(
            "Spark would put a setting in place of ${...}, even in a string.", Span(at, at + 2)
        )


def _refuse_call(script: Script, last: int, parsed: Parsed) -> None:
    tokens, token = script.tokens, script.tokens[last]
    quoted = token.token_type in (TokenType.IDENTIFIER, TokenType.VAR)
    if not quoted and (script.text[token.end] in "'\"" or not _WORD.fullmatch(token.text)):
        return
    first = last
    while first > 1 and script.type_at(first - 1) is TokenType.DOT:
        first -= 2
    name = "".join(each.text for each in tokens[first : last + 1]).lower()
    # DuckDB reads `name.upper()` as `upper(name)`. The binder insists that `name` is a column.
    own = token.text.lower() if script.dialect == "duckdb" else name
    if {name, own} & script.team_functions or is_built_in(own, script.dialect):
        return
    aliases = (node.this for node in parsed.find(exp.TableAlias) if node.this)
    if not any(alias.meta_get("start") == token.start for alias in aliases):  # as in `t(a, b)`
        raise unlisted_function(name, Span(tokens[first].start, token.end + 1))


def _refuse_table_function(script: Script, table: exp.Expr) -> None:
    """Some harmless functions have a namesake that reads a table, such as DuckDB's `histogram`."""
    for call in (table.this, *(each.this for each in table.args.get("rows_from") or ())):
        call = call.expression if isinstance(call, exp.Dot) else call
        if call is None or isinstance(call, exp.Subquery | exp.Unnest):
            continue
        if isinstance(call, exp.Identifier) and isinstance(table, exp.Table):
            continue
        if not isinstance(call, exp.Func):
            raise forbidden("not-a-model", "A table must be named outright.", script.span(table))
        name = script.function_name(call) or call.key
        schema = [part.name.lower() for part in table.parts[:-1]] if isinstance(table, exp.Table) else []
        qualified = ".".join([*schema, name])
        if qualified not in ROW_GENERATORS and qualified not in script.team_functions:
            raise _not_allowed(
                f"{name}() may not stand in a FROM clause: only models may be read.", script.span(call)
            )


def unlisted_function(name: str, span: Span | None) -> Rejected:
    advice = "If it is harmless, add it to `access.functions` in t2sql.yml."
    nearest = did_you_mean(name, BUILT_IN - KEYWORDS, cutoff=0.85)
    return _not_allowed(
        f"{name}() is not among the allowed functions.", span, f"{nearest or ''} {advice}".strip()
    )


def _not_allowed(message: str, span: Span | None, help: str | None = None) -> Rejected:
    return forbidden("function-not-allowed", message, span, help)
