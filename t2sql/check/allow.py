"""Inline comments that allow one finding: `-- t2sql: allow CODE: the reason`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding, Span

_COMMENT = re.compile(r"t2sql:[ \t]*allow\b[ \t(]*([\w-]*)\)?[ \t:,-]*([^\r\n]*)", re.IGNORECASE)
_OFFER = re.compile(r", or add the comment `-- t2sql: allow[^.]*")
# Only `check --state` gives these, and it reads their comments itself.
CHANGE_CODES = ("new-repeat", "new-assumption", "lost-key", "loosened-join")
HOW = "Write `-- t2sql: allow CODE: the reason` on the finding's line, or on the line above."


@dataclass
class _Allowance:
    code: str
    reason: str
    span: Span
    lines: Span  # of the SQL that it applies to
    allowed: list[Finding] = field(default_factory=list)

    def covers(self, span: Span) -> bool:
        return span.start <= self.lines.end and self.lines.start < span.end


class Allowances:
    """A comment covers the line that it ends, or else the next line of SQL.

    It allows one finding there, or in a model all the findings that a join there causes.
    """

    def __init__(self, statement: Statement, enabled: bool) -> None:
        self._model = statement.owner.name if statement.owner else None
        self.enabled = enabled
        text = statement.text
        gaps = statement.script.comments() if enabled and "t2sql:" in text.lower() else ()
        self._all = [
            _Allowance(match[1].lower(), match[2].partition("*/")[0].strip(), Span(*match.span()), lines)
            for gap in gaps
            for match in _COMMENT.finditer(text, gap.start, gap.end)
            if match[1].lower() not in CHANGE_CODES
            for lines in [_covered(text, gap, match.start())]
        ]

    def allows(self, finding: Finding) -> bool:
        causes = [cause.span for cause in finding.causes[:1] if cause.span and cause.model == self._model]
        for each in (each for each in self._all if each.reason and each.code == finding.code):
            is_here = each.allowed in ([], [finding]) and (not finding.span or each.covers(finding.span))
            if is_here or any(map(each.covers, causes)):
                each.allowed += [finding] * (finding not in each.allowed)
                return True
        return False

    def allowed_errors(self) -> list[Finding]:
        return [finding for each in self._all for finding in each.allowed if finding.severity == "error"]

    def applied_to(self, findings: list[Finding]) -> tuple[Finding, ...]:
        """Errors first, with what the comments add."""
        if not findings and not self._all:
            return ()
        ordered = sorted([*findings, *self._own_findings()], key=lambda finding: finding.severity)
        return tuple(ordered if self.enabled else map(_without_offer, ordered))

    def _own_findings(self) -> list[Finding]:
        """An allowed error stays in sight as a warning, and so does a comment that allows nothing."""
        findings = []
        for each in self._all:
            if not each.allowed:
                fault = (
                    f"There is no {each.code} finding here to allow."
                    if each.reason
                    else "It gives no reason."
                )
                message = f"This comment has no effect. {fault}"
                findings.append(Finding("unused-allow", "warning", message, each.span, help=HOW))
            findings += [as_allowed(it, each.reason) for it in each.allowed if it.severity == "error"]
        return findings


def as_allowed(finding: Finding, reason: str) -> Finding:
    return replace(finding, severity="warning", notes=(f"Allowed by a comment: {reason}",), help=None)


def allowed_changes(sql: str) -> set[tuple[str, str]]:
    """The code and the reason of each comment that accepts a change of grain, wherever it stands."""
    comments = ((match[1].lower(), match[2].partition("*/")[0].strip()) for match in _COMMENT.finditer(sql))
    return {(code, reason) for code, reason in comments if code in CHANGE_CODES and reason}


def with_allow_comments(text: str, findings: Iterable[Finding]) -> str:
    """The SQL as it is written, with a comment that allows each error."""
    errors = sorted((f.span.start, f.code) for f in findings if f.span and f.severity == "error")
    for start, code in reversed(errors):
        text = f"{text[:start]}/* t2sql: allow {code}: meant once for each joined row */ {text[start:]}"
    return text


def _without_offer(finding: Finding) -> Finding:
    """Where comments have no effect, the help must not suggest one."""
    return replace(finding, help=finding.help and _OFFER.sub("", finding.help))


def _covered(text: str, gap: Span, start: int) -> Span:
    follows_sql = gap.start > 0 and "\n" not in text[gap.start : start]
    inside = gap.start - 1 if follows_sql else gap.end
    end = text.find("\n", inside)
    return Span(text.rfind("\n", 0, inside) + 1, end if end >= 0 else len(text))
