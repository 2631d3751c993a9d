"""SQL with holes for typed values. It is never rendered as Jinja, and a value is only ever a literal."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from t2sql.query.types import Period
from t2sql.verified.entry import Entry

Bound = Period | date | str | int | Decimal

_HOLE = re.compile(
    r"\{\{\s*(?P<name>\w+(?:\.\w+)?)\s*\}\}|(?<![\w.])current_date\b(?:\s*\(\s*\))?(?!\s*\()", re.IGNORECASE
)
_LAST_WORD = re.compile(r"(\w+|[<>=!]+)\s*$")


@dataclass(frozen=True)
class Template:
    """`holes[i]` stands between `texts[i]` and `texts[i + 1]`."""

    texts: tuple[str, ...]
    holes: tuple[str, ...]  # `today`, `name`, `name.start` or `name.end`
    dialect: str

    @classmethod
    def of(cls, entry: Entry, dialect: str) -> Template:
        """Raises ValueError, with a clause that says what is wrong."""
        texts, holes, done = [], [], 0
        for match in _holes_in_code(entry.sql, dialect):
            texts.append(entry.sql[done : match.start()])
            holes.append(match["name"] or "today")
            done = match.end()
        template = cls((*texts, entry.sql[done:]), tuple(holes), dialect)
        template._check(entry)
        return template

    def bind(self, values: Mapping[str, Bound], today: date) -> str:
        literals = [self._literal(_value_of(hole, {"today": today, **values})) for hole in self.holes]
        return "".join(text + literal for text, literal in zip(self.texts, [*literals, ""], strict=True))

    def takes(self, name: str, period: Period) -> bool:
        """An open end is bound as the first or last day there is, so it may only be compared with."""
        open_ends = {f"{name}.{end}" for end in ("start", "end") if getattr(period, end) is None}
        return all(
            self._word_before(at) in ("<", ">=") and not self.texts[at + 1].lstrip().startswith(("+", "-"))
            for at, hole in enumerate(self.holes)
            if hole in open_ends
        )

    def _check(self, entry: Entry) -> None:
        wanted = {
            hole
            for name, parameter in entry.parameters.items()
            for hole in ((f"{name}.start", f"{name}.end") if parameter.type == "period" else (name,))
        }
        if unknown := sorted(set(self.holes) - wanted - {"today"}):
            known = ", ".join(sorted(wanted | {"today"}))
            raise ValueError(f"its SQL has {{{{ {unknown[0]} }}}}, which is not one of: {known}")
        if unused := sorted(wanted - set(self.holes)):
            raise ValueError(
                f"its SQL never uses {{{{ {unused[0]} }}}}, so a question's value would be ignored"
            )
        for at, hole in enumerate(self.holes):
            between = self._word_before(at) == "and" and at > 0 and self._word_before(at - 1) == "between"
            inclusive = between or self._word_before(at) == "<="
            if hole.endswith(".end") and inclusive and not self.texts[at + 1].lstrip().startswith("-"):
                raise ValueError(f"{hole} is the day after the period; write `< {{{{ {hole} }}}}`")

    def _word_before(self, hole: int) -> str:
        match = _LAST_WORD.search(self.texts[hole].rstrip()[-20:])
        return match[1].lower() if match else ""

    def _literal(self, value: date | str | int | Decimal) -> str:
        from sqlglot import exp

        if isinstance(value, date):
            return exp.cast(exp.Literal.string(value.isoformat()), "date").sql(self.dialect)
        if isinstance(value, str):
            return exp.Literal.string(value).sql(self.dialect)
        digits = format(Decimal(value), "f")
        return f"({digits})" if value < 0 else digits  # `1-{{ x }}` must not start a comment


def holds_dates(sql: str) -> bool:
    return re.search(r"\b(1[89]|2[01])\d\d\b", sql) is not None


def _value_of(hole: str, values: Mapping[str, Bound]) -> date | str | int | Decimal:
    value = values[hole.partition(".")[0]]
    if isinstance(value, Period):
        return (value.start or date.min) if hole.endswith(".start") else (value.end or date.max)
    return value


def _holes_in_code(sql: str, dialect: str) -> list[re.Match[str]]:
    """`current_date` counts as `{{ today }}`, so that a pinned date holds for it too."""
    matches = list(_HOLE.finditer(sql))
    if not matches:
        return []
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        tokens = tokenize(_HOLE.sub(lambda match: "x" * len(match[0]), sql), dialect)
    except TokenError:
        raise ValueError("its SQL has a quote or a comment that is never closed") from None
    words = {(token.start, token.end + 1) for token in tokens if token.token_type == TokenType.VAR}
    for match in (match for match in matches if match["name"] and match.span() not in words):
        if any(token.start <= match.start() <= token.end for token in tokens):  # It is not in a comment.
            raise ValueError(f"{match[0]} must stand alone, outside quotes: it is bound as a whole value")
    return [match for match in matches if match.span() in words]
