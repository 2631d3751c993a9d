"""Valid SQL that the parser takes only with more brackets. They go into its tokens, never into the text."""

from collections import defaultdict
from collections.abc import Iterator

from sqlglot.tokenizer_core import Token, TokenType

from t2sql.check.syntax.script import Script, get_dialect

_GROUPINGS = (TokenType.ROLLUP, TokenType.CUBE, TokenType.GROUPING_SETS)
_PIVOTS = (TokenType.PIVOT, TokenType.UNPIVOT)
_MODIFIERS = (TokenType.ORDER_BY, TokenType.LIMIT, TokenType.OFFSET)
_OPENERS = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)


def bracketed(script: Script, tokens: list[Token]) -> list[Token]:
    """`rollup(a > 1)` becomes `rollup((a > 1))`, and `pivot ... limit 1` `from (pivot ...) limit 1`."""
    before: dict[int, str] = defaultdict(str)
    for index, token in enumerate(tokens):
        if token.token_type in _GROUPINGS and script.type_at(index + 1) is TokenType.L_PAREN:
            for first, end in _items(script, index + 2):
                if script.type_at(first) not in _GROUPINGS and not _is_bracketed(script, first, end):
                    before[first] += "("
                    before[end] += ")"
        elif token.token_type in _PIVOTS and _starts_a_query(script, index):
            ends = (at for at in _same_level(script, index + 1) if script.type_at(at) in _MODIFIERS + _PIVOTS)
            if script.type_at(end := next(ends, -1)) in _MODIFIERS:
                before[index] += "from ("
                before[end] += ")"
    mended = []
    for index, token in enumerate(tokens):
        for added in get_dialect(script.dialect).tokenize(before[index]) if index in before else ():
            mended.append(Token(added.token_type, added.text, token.line, token.col, token.start, token.end))
        mended.append(token)
    return mended


def _same_level(script: Script, index: int) -> Iterator[int]:
    """From this token up to the bracket that closes around it, which is the last one given."""
    while kind := script.type_at(index):
        yield index
        if kind is TokenType.R_PAREN:
            return
        index = (script.closer_of(index) if kind in _OPENERS else index) + 1


def _items(script: Script, first: int) -> Iterator[tuple[int, int]]:
    for index in _same_level(script, first):
        if script.type_at(index) in (TokenType.COMMA, TokenType.R_PAREN):
            yield first, index
            first = index + 1


def _is_bracketed(script: Script, first: int, end: int) -> bool:
    return first == end or (script.type_at(first) is TokenType.L_PAREN and script.closer_of(first) == end - 1)


def _starts_a_query(script: Script, index: int) -> bool:
    """As opposed to `t pivot (...)`."""
    opens = script.type_at(index - 1) in (None, TokenType.L_PAREN)
    return script.dialect == "duckdb" and (opens or script.type_at(index + 1) is not TokenType.L_PAREN)
