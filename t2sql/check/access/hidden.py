"""Refuses a statement that reads a hidden column, in whatever way."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqlglot.tokenizer_core import TokenType

from t2sql.check.access.grants import Grants, how_to_see, listed
from t2sql.check.access.sensitivity import NO_LABELS, Labels
from t2sql.check.access.unchecked import may_stand_for_the_row, skipped
from t2sql.check.bind.context import Read
from t2sql.check.bind.resolve import relation_of
from t2sql.check.bind.scope import UNLISTED
from t2sql.check.bind.statement import Statement
from t2sql.check.rejection import Rejected
from t2sql.check.report import Finding, Report
from t2sql.check.syntax.script import token_span

# Beside these a word is a type, a unit or a function, as in `::date`, `1 day` and `date '2024-01-01'`.
_BEFORE_NO_COLUMN = (TokenType.ALIAS, TokenType.DCOLON, TokenType.NUMBER, TokenType.STRING)
_AFTER_NO_COLUMN = (TokenType.L_PAREN, TokenType.STRING, TokenType.FARROW)


def refuse_hidden_columns(statement: Statement, access: Grants) -> None:
    guarded = {
        model: labels
        for model in access.sensitivity.keys() & statement.models
        if (labels := access.withheld(NO_LABELS.union(*access.sensitivity[model].values())))
    }
    if not guarded:
        return
    findings: dict[tuple[str, str], Finding] = {}
    for read in statement.reads:
        for model, column in sorted(origin for origin in read.origins if origin[0] in guarded):
            labels = access.labels_hiding(model, column)
            if not labels and may_stand_for_the_row(statement, model, column):
                labels, read = guarded[model], replace(read, way="whole")
            # A star's hidden columns are reported as one, and not named.
            key = (model, UNLISTED if read.way == "whole" else column)
            if labels and key not in findings:
                findings[key] = _finding(statement, read, model, column, labels)
    if errors := list(findings.values()) or list(_skipped_names(statement, access))[:1]:
        raise Rejected("forbidden", *errors[:10])


def without_hidden_names(report: Report, statement: Statement, access: Grants) -> Report:
    """A proof or a note may rest on a key that is hidden, or on a test that is named after one."""
    named = {*statement.models, *(name for claim in report.claims for name in (claim.model, claim.parent))}
    named |= {each.model for finding in report.findings for each in finding.assumes}
    models = [statement.catalog.models[name] for name in named if name in statement.catalog.models]
    # A seed or a source is out of reach, but its name is no secret.
    secret = [it.name for it in models if access.refusal(it) and (it.sensitivity or it.kind == "model")]
    if not (report.proof or report.findings) or (not secret and access.sensitivity.keys().isdisjoint(named)):
        return report
    columns = {
        (name, model.name in secret or bool(access.labels_hiding(model.name, name)))
        for model in models
        for name in relation_of(model, statement.catalog).fields
    }
    hidden = [name for name, is_hidden in columns if is_hidden and (name, False) not in columns]
    names = [re.escape(name) for name in (*secret, *hidden)]
    if not names:
        return report
    pattern = re.compile(rf"(?<![^\W_])({'|'.join(sorted(names, reverse=True))})(?![^\W_])", re.IGNORECASE)
    typed = statement.text.lower()

    def masked(text: str) -> str:
        return pattern.sub(lambda match: match[0] if match[0].lower() in typed else "[hidden]", text)

    findings = (
        replace(
            each,
            message=masked(each.message),
            notes=tuple(map(masked, each.notes)),
            help=each.help and masked(each.help),
            assumes=(),
            causes=(),
            owner=None,
        )
        for each in report.findings
    )
    claims = (
        replace(
            each,
            model=masked(each.model),
            parent=each.parent and masked(each.parent),
            where=each.where and masked(each.where),
            text=masked(each.text),
            source=masked(each.source),
            columns=tuple(map(masked, each.columns)),
            others=tuple(map(masked, each.others)),
        )
        for each in report.claims
    )
    proof = tuple(map(masked, report.proof))
    return replace(report, findings=tuple(findings), proof=proof, claims=tuple(claims))


def _finding(statement: Statement, read: Read, model: str, column: str, labels: Labels) -> Finding:
    span = statement.span(read.node)
    typed = span and column in statement.text[span.start : span.end].lower()
    if read.way == "whole":
        message = f"This takes in columns of {model} that are hidden as {listed(labels)}."
        advice = "Name the columns that you need."
        return Finding("hidden-column", "error", message, span, help=advice)
    what = f"{model}.{column} is" if typed else f"This comes from a column of {model} that is"
    notes = ("An engine could take this name for that column. Qualify it, or choose another.",)
    message = f"{what} hidden as {listed(labels)}."
    known = statement.catalog.models[model].columns.get(column)
    if known and known.may_replace:
        lost = ", ".join(known.may_replace)
        message += f" The YAML labels {lost}, which {model} no longer has, and this may be its new name."
        advice = "Move the label to the column that holds those values now, or delete it."
        return Finding("hidden-column", "error", message, span, help=advice)
    return Finding("hidden-column", "error", message, span, notes * (read.way == "maybe"), how_to_see(labels))


def _skipped_names(statement: Statement, access: Grants) -> Iterator[Finding]:
    """Words that the parser dropped, or took for a keyword, and that could mean a hidden column."""
    risky = set()
    for source in statement.sources:
        for name, field in source.fields.items():
            if any(access.labels_hiding(*origin) for origin in field.origins):
                risky |= {name, source.key.lower()}
    for index, token in enumerate(statement.script.tokens):
        if token.start not in statement.placed and _could_read(statement, index, risky):
            yield skipped(token_span(token))


def _could_read(statement: Statement, index: int, risky: set[str]) -> bool:
    script, token = statement.script, statement.script.tokens[index]
    before, after = script.type_at(index - 1), script.type_at(index + 1)
    if token.token_type is TokenType.STAR:
        return before in (TokenType.L_PAREN, TokenType.COMMA, TokenType.DOT)
    if token.token_type in (TokenType.HASH, TokenType.PARAMETER):  # `#1` and `$1`
        return after is TokenType.NUMBER and script.tokens[index + 1].start not in statement.placed
    if token.token_type is TokenType.STRING or token.text.lower() not in risky:
        return False
    is_label = after is TokenType.COLON and before is not TokenType.L_BRACKET and script.dialect == "duckdb"
    is_unit = script.type_at(index - 2) is not None and script.tokens[index - 2].text.lower() == "extract"
    return not (is_label or is_unit or before in _BEFORE_NO_COLUMN or after in _AFTER_NO_COLUMN)
