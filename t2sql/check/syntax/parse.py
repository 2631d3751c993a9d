"""Parses exactly one read-only query, within the size limits."""

import logging
import re
from collections import defaultdict
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from t2sql.check.rejection import Rejected, forbidden, invalid
from t2sql.check.report import Span
from t2sql.check.syntax.brackets import bracketed
from t2sql.check.syntax.dot_calls import rewrite_dot_calls
from t2sql.check.syntax.script import MAX_DEPTH, Script, get_dialect, token_span, too_large, words

# It would print a warning for SQL that gets a finding anyway.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

_COMMANDS = words(
    """abort add alter analyze assert attach begin cache call cancel checkpoint clear close cluster comment
    commit connect copy create deallocate declare deny delete desc describe detach discard do drop end
    exec execute explain export fetch force get grant import insert install kill list listen load lock
    merge move msck notify optimize pragma prepare put reassign refresh reindex release remove rename
    replace reset restore revoke rollback savepoint set show start summarize truncate uncache undrop
    unload unset update upsert use vacuum"""
)
_NOT_READ_ONLY = (
    *(exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Describe, exp.Summarize, exp.Show, exp.Set),
    *(exp.Into, exp.Lock, exp.NextValueFor, exp.QueryTransform, exp.TruncateTable, exp.Pragma),
)
_QUERIES = (exp.Select, exp.SetOperation, exp.Subquery, exp.Values, exp.Pivot)
_PLAIN_WORD = re.compile(r"[\w$]+")


class Parsed(NamedTuple):
    nodes: list[exp.Expr]  # breadth first: the root leads
    by_type: dict[type[exp.Expr], list[exp.Expr]]

    def find(self, *kinds: type[exp.Expr]) -> list[exp.Expr]:
        """The nodes of exactly these types, without a walk."""
        found: list[exp.Expr] = []
        for kind in kinds:
            if kind in self.by_type:
                found += self.by_type[kind]
        return found


def parse(script: Script) -> Parsed:
    tokens = _one_statement(script)
    dot_calls = [paren for paren in script.parens if script.type_at(paren - 2) is TokenType.DOT]
    # The parser goes over the whole chain again at each link of `a.f().g()`.
    if dot_calls and sum(script.type_at(paren - 3) is TokenType.R_PAREN for paren in dot_calls) > MAX_DEPTH:
        raise too_deep()
    try:
        tree = _tree(script, tokens)
    except ParseError as error:
        raise _syntax_error(error, tokens) from None
    except RecursionError:
        raise too_deep() from None
    except Exception:  # sqlglot's function builders raise all sorts on the wrong number of arguments.
        raise invalid("syntax", "The SQL does not parse. Check each function's arguments.") from None
    nodes = list(tree.bfs()) if tree else []
    if len(nodes) > MAX_DEPTH and _depth(nodes[-1]) > MAX_DEPTH:
        raise too_deep()
    if tree and script.dialect == "duckdb" and dot_calls:
        rewrite_dot_calls(tree, script)
        nodes = list(tree.bfs())
    by_type: dict[type, list[exp.Expr]] = defaultdict(list)
    for node in nodes:
        by_type[type(node)].append(node)
    if not all(map(_is_read_only, by_type)):
        culprit = next(node for node in nodes if isinstance(node, _NOT_READ_ONLY))
        raise _not_a_select(culprit.key.upper(), script.span(culprit))
    if not isinstance(tree, _QUERIES):
        raise invalid("syntax", "The SQL is not a query. Start it with SELECT or WITH.")
    return Parsed(nodes, by_type)


def too_deep() -> Rejected:
    return too_large(f"chains or nests more than {MAX_DEPTH} operations")


def _tree(script: Script, tokens: list[Token]) -> exp.Expr | None:
    # Some input makes the parser backtrack without end, so its work is bounded too.
    parser = get_dialect(script.dialect).parser(max_nodes=4 * len(tokens) + 20_000)
    try:
        return parser.parse(tokens, script.text)[0]
    except ParseError:
        if len(mended := bracketed(script, tokens)) == len(tokens):
            raise
        return parser.parse(mended, script.text)[0]


@cache
def _is_read_only(kind: type) -> bool:
    return not issubclass(kind, _NOT_READ_ONLY)


def _one_statement(script: Script) -> list[Token]:
    tokens = script.tokens
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens = tokens[:-1]
    if not tokens:
        raise invalid("syntax", "There is no SQL to check.")
    if (word := tokens[0].text.lower().partition(" ")[0]) in _COMMANDS:
        raise _not_a_select(word.upper(), token_span(tokens[0]))
    if ";" in script.text:
        for token in tokens:
            if token.token_type is TokenType.SEMICOLON:
                message = "Only one statement may be given, and more follows this semicolon."
                raise forbidden("several-statements", message, token_span(token))
    if not script.text.isascii():
        _refuse_invisible_characters(script)
    if "\\'" in script.text:
        _refuse_doubtful_escapes(script)
    return tokens


def _refuse_doubtful_escapes(script: Script) -> None:
    """What stands right before a string can make `\\'` an escape, and so move the string's end."""
    for before, token in pairwise(script.tokens):
        if token.token_type is TokenType.STRING and "\\'" in script.text[token.start : token.end + 1]:
            last = script.text[before.end]
            if last == "'" or (before.end + 1 == token.start and (last.isalnum() or last == "&")):
                message = "Engines disagree on where this string ends. Write it as a plain string of its own."
                raise invalid("syntax", message, token_span(token))


def _refuse_invisible_characters(script: Script) -> None:
    """To some engines a zero-width space ends a word, so they would read another query than we do."""
    for token in script.tokens:
        unquoted = token.token_type is TokenType.VAR and token.start not in script.calls
        if unquoted and not _PLAIN_WORD.fullmatch(token.text) and not token.text.isprintable():
            raise invalid("syntax", "This word holds an invisible character. Retype it.", token_span(token))


def _not_a_select(word: str, span: Span | None) -> Rejected:
    return forbidden("not-a-select", f"Only a read-only SELECT may run, and {word} is not part of one.", span)


def _syntax_error(error: ParseError, tokens: list[Token]) -> Rejected:
    detail = error.errors[0] if error.errors else {}
    reason = detail.get("description") or str(error)
    if reason.startswith("Maximum number of AST nodes"):
        return too_large("is too intricate to parse, as with many joins in a row that have no condition")
    place = (detail.get("line"), detail.get("col"))
    token = next((token for token in tokens if (token.line, token.col) == place), tokens[-1])
    # Keep the parser's reason only where it is in plain words.
    reason = re.sub(r" but got <Token.*", "", reason, flags=re.DOTALL)
    if "<" in reason or reason.startswith("Invalid expression"):
        reason = "something is missing or out of place"
    message = (
        f"The SQL does not parse at `{token.text[:40]}`: {reason[0].lower()}{reason[1:200].rstrip('.')}."
    )
    return invalid("syntax", message, token_span(token))


def _depth(node: exp.Expr) -> int:
    depth = 0
    while node.parent:
        node, depth = node.parent, depth + 1
    return depth
