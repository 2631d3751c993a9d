"""Refuses a statement that reads a hidden column, in whatever way."""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from t2sql.check.access import Access, how_to_see, listed
from t2sql.check.bind.context import Read
from t2sql.check.bind.scope import UNLISTED
from t2sql.check.rejection import Rejected
from t2sql.check.report import Finding, Span
from t2sql.check.resolve import relation_of
from t2sql.check.script import token_span
from t2sql.check.sensitivity import NO_LABELS, Labels
from t2sql.check.statement import Statement

_PLAIN_NAME = re.compile(r"(?!\$)[\w $]{1,63}")
_QUERY_WORDS = {
    "select",
    "from",
    "with",
    "table",
    "pivot",
    "unpivot",
    "summarize",
    "describe",
    "desc",
    "show",
}


def refuse_hidden_columns(statement: Statement, access: Access) -> None:
    guarded = {
        model: labels
        for model in statement.models
        if (labels := access.withheld(NO_LABELS.union(*access.sensitivity.get(model, {}).values())))
    }
    if not guarded:
        return
    findings: dict[tuple[str, str], Finding] = {}
    for read in statement.reads:
        for model, column in sorted(origin for origin in read.origins if origin[0] in guarded):
            labels = access.labels_hiding(model, column)
            if not labels and _may_stand_for_the_row(statement, read, model, column):
                labels = guarded[model]
            # A star's hidden columns are reported as one, and not named.
            key = (model, UNLISTED if read.way == "whole" else column)
            if labels and key not in findings:
                findings[key] = _finding(statement, read, model, column, labels)
    if errors := list(findings.values()) or list(_skipped_names(statement, access))[:1]:
        raise Rejected("forbidden", *errors[:10])


def refuse_skipped_queries(statement: Statement) -> None:
    """The parser drops surplus arguments of some functions. The engine might run a query among them."""
    script, tokens = statement.script, statement.script.tokens
    for index, token in enumerate(tokens[:-1]):
        if token.token_type is not TokenType.L_PAREN:
            continue
        is_pattern = index > 0 and tokens[index - 1].text.lower() == "columns"
        if is_pattern or tokens[index + 1].text.lower() in _QUERY_WORDS:
            inside = tokens[index + 1 : script.closer_of(index)]
            is_query = len(inside) > 1 and any(
                each.text.lower() in _QUERY_WORDS - {"select"} for each in inside
            )
            if (is_pattern or is_query) and not any(each.start in statement.placed for each in inside):
                raise Rejected("forbidden", _skipped(token_span(tokens[index + 1])))


def _finding(statement: Statement, read: Read, model: str, column: str, labels: Labels) -> Finding:
    span = statement.span(read.node)
    typed = span and column in statement.text[span.start : span.end].lower()
    if read.way == "whole":
        message = f"This takes in columns of {model} that are hidden as {listed(labels)}."
        advice = f"Name the columns that you need. Or: {how_to_see(labels)}"
        return Finding("hidden-column", "error", message, span, help=advice)
    what = f"{model}.{column} is" if typed else f"This comes from a column of {model} that is"
    notes = ("An engine could take this name for that column. Qualify it, or choose another.",)
    message = f"{what} hidden as {listed(labels)}."
    return Finding("hidden-column", "error", message, span, notes * (read.way == "maybe"), how_to_see(labels))


def _may_stand_for_the_row(statement: Statement, read: Read, model: str, column: str) -> bool:
    """A name that the model does not list: PostgreSQL reads `c.to_json` as `to_json(c)`."""
    catalog = statement.catalog
    if column == UNLISTED or column in relation_of(catalog.models[model], catalog).fields:
        return False
    start = read.node.this.meta_get("start") if isinstance(read.node, exp.Column) else None
    dotted = start is None or statement.script.type_at(statement.script.index_at(start) - 1) is TokenType.DOT
    return not _PLAIN_NAME.fullmatch(column) or (dotted and statement.dialect in ("postgres", "redshift"))


def _skipped_names(statement: Statement, access: Access) -> Iterator[Finding]:
    """Words that the parser dropped, or took for a keyword, and that could mean a hidden column."""
    risky = set()
    for source in statement.sources:
        for name, field in source.fields.items():
            if any(access.labels_hiding(*origin) for origin in field.origins):
                risky |= {name, source.key.lower()}
    script = statement.script
    for index, token in enumerate(script.tokens):
        if token.start in statement.placed or script.type_at(index + 1) is TokenType.L_PAREN:
            continue
        if _could_read(token, script.tokens[index - 1], risky) and not _is_placed_position(statement, index):
            yield _skipped(token_span(token))


def _could_read(token: Token, before: Token, risky: set[str]) -> bool:
    if token.token_type is TokenType.STAR:
        return before.token_type in (TokenType.L_PAREN, TokenType.COMMA, TokenType.DOT)
    if token.token_type in (TokenType.HASH, TokenType.PARAMETER):
        return True
    return token.token_type is not TokenType.STRING and token.text.lower() in risky


def _is_placed_position(statement: Statement, index: int) -> bool:
    """The sign of a `#1` or `$1` that the binder saw."""
    token, *after = statement.script.tokens[index : index + 2]
    return token.text in "#$" and bool(after) and after[0].start in statement.placed


def _skipped(span: Span) -> Finding:
    message = "This can't be checked where it stands, so it may not run."
    return Finding("unchecked-sql", "error", message, span, help="Check the function's arguments.")
