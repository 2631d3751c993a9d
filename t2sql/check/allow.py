"""Inline comments that allow one finding: `-- t2sql: allow CODE: the reason`."""

import re
from dataclasses import dataclass, replace

from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding, Span

_COMMENT = re.compile(r"t2sql:[ \t]*allow\b[ \t(]*([\w-]*)\)?[ \t:,-]*([^\r\n]*)", re.IGNORECASE)
_OFFER = re.compile(r", or add the comment `-- t2sql: allow[^.]*")
HOW = "Write `-- t2sql: allow CODE: the reason` on the finding's line, or on the line above."


@dataclass
class _Allowance:
    code: str
    reason: str
    span: Span
    lines: Span  # of the SQL that it applies to
    allowed: Finding | None = None


class Allowances:
    """A comment covers the line that it ends, or else the next line of SQL."""

    def __init__(self, statement: Statement, enabled: bool) -> None:
        self._enabled = enabled
        text = statement.text
        gaps = statement.script.comments() if enabled and "t2sql:" in text.lower() else ()
        self._all = [
            _Allowance(match[1].lower(), match[2].partition("*/")[0].strip(), Span(*match.span()), lines)
            for gap in gaps
            for match in _COMMENT.finditer(text, gap.start, gap.end)
            for lines in [_covered(text, gap, match.start())]
        ]

    def allows(self, finding: Finding) -> bool:
        for each in self._all:
            if each.reason and each.code == finding.code and each.allowed in (None, finding):
                span = finding.span
                if span is None or (span.start <= each.lines.end and each.lines.start < span.end):
                    each.allowed = finding
                    return True
        return False

    def allowed_errors(self) -> list[Finding]:
        return [each.allowed for each in self._all if each.allowed and each.allowed.severity == "error"]

    def applied_to(self, findings: list[Finding]) -> tuple[Finding, ...]:
        """Errors first, with what the comments add."""
        if not findings and not self._all:
            return ()
        ordered = sorted([*findings, *self._own_findings()], key=lambda finding: finding.severity)
        return tuple(ordered if self._enabled else map(_without_offer, ordered))

    def _own_findings(self) -> list[Finding]:
        """An allowed error stays in sight as a warning, and so does a comment that allows nothing."""
        findings = []
        for each in self._all:
            if each.allowed is None:
                fault = (
                    f"There is no {each.code} finding here to allow."
                    if each.reason
                    else "It gives no reason."
                )
                message = f"This comment has no effect. {fault}"
                findings.append(Finding("unused-allow", "warning", message, each.span, help=HOW))
            elif each.allowed.severity == "error":
                notes = (f"Allowed by a comment: {each.reason}",)
                findings.append(replace(each.allowed, severity="warning", notes=notes, help=None))
        return findings


def _without_offer(finding: Finding) -> Finding:
    """Where comments have no effect, the help must not suggest one."""
    return replace(finding, help=finding.help and _OFFER.sub("", finding.help))


def _covered(text: str, gap: Span, start: int) -> Span:
    follows_sql = gap.start > 0 and "\n" not in text[gap.start : start]
    inside = gap.start - 1 if follows_sql else gap.end
    end = text.find("\n", inside)
    return Span(text.rfind("\n", 0, inside) + 1, end if end >= 0 else len(text))
