"""Which faults go back to the model, and which of its repairs are refused unrun."""

import re
from dataclasses import dataclass, field
from datetime import date

from t2sql.language.tokens import normalize, tokenize
from t2sql.language.vocabulary import detect_language
from t2sql.llm.faults import Fault
from t2sql.llm.trees import Outline
from t2sql.plan.periods import period_at

_ONCE = ("syntax", "ambiguous", "unsupported", "unknown_value")
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|\w+|\S""")


@dataclass
class Repairs:
    """The failed attempts at one question."""

    question: str  # with the one that it follows up
    today: date
    allowed: int
    _failed: list[tuple[Fault, Outline | None]] = field(default_factory=list)

    def may_retry(self, fault: Fault, outline: Outline | None) -> bool:
        """Also remembers the attempt. It has no outline if the reply could not be read."""
        repeated = fault.kind in _ONCE and any(earlier.kind == fault.kind for earlier, _ in self._failed)
        self._failed.append((fault, outline))
        return fault.detail is not None and not repeated and len(self._failed) <= self.allowed

    def objection(self, new: Outline) -> str | None:
        """Why a repair must not run. A query that fails is better than one for another question."""
        tried = [(fault, outline) for fault, outline in self._failed if outline]
        if not tried:
            return None
        if any(outline.text == new.text for _, outline in tried):
            return "The model sent the same query again."
        last_fault, last_outline = tried[-1]
        if last_fault.values and not _only_respells(last_fault, last_outline, new):
            return "The model's repair changed more than the filter's value, so it was not run."
        for fault, old in tried:
            if fault.kind == "cost" and _lowers_limit(old, new):
                return "The model's repair cut the rows short to get under the cost limit, so it was not run."
            if fault.kind == "cost" and (invented := self._invented_value(old, new)):
                return f"The model's repair added a filter on {invented!r} unasked, so it was not run."
            if fault.kind == "unknown_value" and len(new.filter_values) < len(old.filter_values):
                return "The model's repair dropped a filter, so it was not run."
            if dropped := self._dropped_value(old, new):
                return f"The model's repair dropped the filter on {dropped!r}, so it was not run."
        return None

    def notes(self, final: Outline) -> list[str]:
        """What the repairs changed about the meaning of the query."""
        notes = []
        for fault, old in self._failed:
            added = [value for value in final.filter_values if old and value not in old.filter_values]
            if fault.values and added:
                wrong = ", ".join(repr(unknown.value) for unknown in fault.values)
                notes.append(f"The data has no {wrong}, so the model used {', '.join(map(repr, added))}.")
            elif fault.kind == "cost" and added:
                notes.append(f"To get under the cost limit, the model added a filter on {', '.join(added)}.")
        return notes

    def _dropped_value(self, old: Outline, new: Outline) -> str | None:
        """A value from the question that is gone, with nothing in its place."""
        if len(new.filter_values) >= len(old.filter_values):
            return None
        gone = (value for value in old.filter_values if _word_for(value) not in new.text.casefold())
        return next(filter(self._is_said, gone), None)

    def _invented_value(self, old: Outline, new: Outline) -> str | None:
        """A new condition that the question gives no ground for. 0 and 1 come with many rewrites."""
        tokens, language = tokenize(normalize(self.question)), detect_language(self.question)
        has_period = any(period_at(tokens, at, self.today, language) for at in range(len(tokens)))
        for value in new.filter_values:
            known = value in (*old.filter_values, "0", "1") or self._is_said(value)
            if not known and not (has_period and value[:1].isdigit()):
                return value
        return None

    def _is_said(self, value: str) -> bool:
        word = _word_for(value)
        whole_word = rf"(?<!\w){re.escape(word)}(?![a-z\d])"  # A Korean particle may follow.
        return len(word) > 1 and bool(re.search(whole_word, self.question.casefold()))


def _word_for(value: str) -> str:
    """How a question would hold the value: a date by its year, a pattern without its wildcards."""
    return re.sub(r"^(\d{4})-\d\d-\d\d.*", r"\1", value).strip("%").casefold()


def _only_respells(fault: Fault, old: Outline, new: Outline) -> bool:
    before, after = _TOKEN.findall(old.text), _TOKEN.findall(new.text)
    wrong = {unknown.value for unknown in fault.values}
    return len(before) == len(after) and all(
        was == now or (was[1:-1].replace("''", "'") in wrong and now[0] == was[0])
        for was, now in zip(before, after, strict=True)
    )


def _lowers_limit(old: Outline, new: Outline) -> bool:
    return len(new.limits) > len(old.limits) or any(limit not in old.limits for limit in new.limits)
