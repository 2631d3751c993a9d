"""The text that is sent: one query, with a row cap, and otherwise as it was written."""

from itertools import pairwise

from sqlglot import Dialect, TokenType
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token

from t2sql.errors import Stop
from t2sql.warehouse.failures import NOT_A_QUERY

_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM, TokenType.VALUES}
_STARTS |= {TokenType.PIVOT, TokenType.UNPIVOT, TokenType.TABLE}
_WRITES = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE}
_ROW_CLAUSES = {TokenType.LIMIT, TokenType.OFFSET, TokenType.FETCH, TokenType.TOP}


def single_query(sql: str, dialect: str) -> str:
    """Without the semicolons and comments at its end.

    A second line of defence: drivers run every statement in a string, and a `commit` among them
    would end a read-only transaction.
    """
    tokens = _tokens(sql, dialect)
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise Stop("error", "syntax", "There is no query to run.")
    if not _is_one_query(tokens):
        raise Stop("blocked", "write", NOT_A_QUERY)
    return sql[: tokens[-1].end + 1]


def with_limit(sql: str, rows: int, dialect: str) -> str | None:
    """The smaller of its own LIMIT and `rows` applies. None if it limits its rows in another way."""
    outer = _outermost(_tokens(sql, dialect))
    kinds = [token.token_type for token in outer]
    first = next((index for index, kind in enumerate(kinds) if kind in _ROW_CLAUSES), None)
    if first is None:
        # `(select ... limit 5)` takes no second LIMIT.
        return f"{sql}\nlimit {rows}" if TokenType.SELECT in kinds else None
    plain = [TokenType.LIMIT, TokenType.NUMBER, TokenType.OFFSET, TokenType.NUMBER]
    if kinds[first:] not in (plain, plain[:2]) or not (own := outer[first + 1]).text.isdigit():
        return None
    if float(own.text) <= rows:  # int() refuses very long numbers.
        return sql
    return f"{sql[: own.start]}{rows}{sql[own.end + 1 :]}"


def capped(sql: str, rows: int, dialect: str) -> str:
    return with_limit(sql, rows, dialect) or f"select * from (\n{sql}\n) as capped limit {rows}"


def text_literal(text: str) -> str:
    """For engines whose strings have no backslash escapes."""
    return "'" + text.replace("'", "''") + "'"


def _is_one_query(tokens: list[Token]) -> bool:
    if tokens[0].token_type not in _STARTS or any(it.token_type == TokenType.SEMICOLON for it in tokens):
        return False
    # `with t as (...) insert ...` and `select ... into t` start as queries do. `t.update` is a name.
    selecting = False
    for before, kind in pairwise([None, *(token.token_type for token in _outermost(tokens))]):
        selecting |= kind == TokenType.SELECT
        is_name = before in (TokenType.DOT, TokenType.ALIAS, TokenType.WITH, TokenType.COMMA)
        if not is_name and (kind == TokenType.INTO or (kind in _WRITES and not selecting)):
            return False
    return True


def _tokens(sql: str, dialect: str) -> list[Token]:
    try:
        return Dialect.get_or_raise(dialect).tokenize(sql)
    except TokenError:
        raise Stop("error", "syntax", "The SQL has a quote or a comment that is not closed.") from None


def _outermost(tokens: list[Token]) -> list[Token]:
    """The tokens outside all parentheses, with each opening one."""
    outer, depth = [], 0
    for token in tokens:
        if depth == 0:
            outer.append(token)
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
    return outer
