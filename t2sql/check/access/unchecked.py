"""Finds the parts of a statement that the binder can't vouch for."""

import re

from sqlglot import exp

from t2sql.check.bind.resolve import relation_of
from t2sql.check.bind.scope import UNLISTED
from t2sql.check.bind.statement import Statement
from t2sql.check.rejection import Rejected
from t2sql.check.report import Finding, Span
from t2sql.check.syntax.script import token_span, words

_PLAIN_NAME = re.compile(r"(?!\$)[\w $]{1,63}")
_ROW_FUNCTION = re.compile(
    r"(\w+_)?(jsonb?|record|agg)(_\w+)?|(pg|quote)_\w+|any_value|concat|hstore|max|min"
)
_QUERY_WORDS = words("select from with table pivot unpivot summarize describe desc show")


def refuse_unchecked_parts(statement: Statement) -> None:
    """The text is what runs, so no table or column in it may have gone unseen."""
    for node in statement.find(exp.Column, exp.Table):
        if (
            id(node) not in statement.bound
            and not node.meta_get("model")
            and _was_passed_over(node, statement)
        ):
            raise Rejected("forbidden", skipped(statement.span(node)))
    # The parser drops surplus arguments of some functions. The engine might run a query among them.
    script, tokens = statement.script, statement.script.tokens
    for index in script.parens:
        is_pattern = index > 0 and tokens[index - 1].text.lower() == "columns"
        if index + 1 < len(tokens) and (is_pattern or tokens[index + 1].text.lower() in _QUERY_WORDS):
            inside = tokens[index + 1 : script.closer_of(index)]
            is_query = len(inside) > 1 and any(
                each.text.lower() in _QUERY_WORDS - {"select"} for each in inside
            )
            if (is_pattern or is_query) and not any(each.start in statement.placed for each in inside):
                raise Rejected("forbidden", skipped(token_span(tokens[index + 1])))


def may_stand_for_the_row(statement: Statement, model: str, column: str) -> bool:
    """A name that the model does not list: PostgreSQL reads `c.to_json` as `to_json(c)`."""
    catalog = statement.catalog
    if column == UNLISTED or column in relation_of(catalog.models[model], catalog).fields:
        return False
    on_row = statement.dialect in ("postgres", "redshift") and _ROW_FUNCTION.fullmatch(column)
    return bool(on_row) or not _PLAIN_NAME.fullmatch(column)


def skipped(span: Span | None) -> Finding:
    message = "This can't be checked where it stands, so it may not run."
    return Finding("unchecked-sql", "error", message, span, help="Check the function's arguments.")


def _was_passed_over(node: exp.Expr, statement: Statement) -> bool:
    if any(map(node.meta_get, ("cte", "unresolved", "outside"))) or node.root() is not statement.tree:
        return False
    if isinstance(node, exp.Table):
        return isinstance(node.this, exp.Identifier)
    return not node.is_star and not node.find_ancestor(exp.Star, exp.UnpivotColumns)
