"""Which faults go back to the model, and which of its repairs are refused unrun."""

import re
from dataclasses import dataclass, field

from t2sql.llm.faults import Fault
from t2sql.llm.trees import Shape

_ONCE = ("syntax", "ambiguous", "unsupported", "unknown_value")
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|\w+|\S""")


@dataclass
class Repairs:
    """The failed attempts at one question."""

    question: str
    allowed: int
    _failed: list[tuple[Fault, Shape | None]] = field(default_factory=list)

    def may_retry(self, fault: Fault, shape: Shape | None) -> bool:
        """Also remembers the attempt. It has no shape if the reply could not be read."""
        repeated = fault.kind in _ONCE and any(earlier.kind == fault.kind for earlier, _ in self._failed)
        self._failed.append((fault, shape))
        return fault.detail is not None and not repeated and len(self._failed) <= self.allowed

    def objection(self, new: Shape) -> str | None:
        """Why a repair must not run. A query that fails is better than one for another question."""
        tried = [(fault, shape) for fault, shape in self._failed if shape]
        if any(shape.text == new.text for _, shape in tried):
            return "The model sent the same query again."
        if tried and tried[-1][0].values and not _only_respells(*tried[-1], new):
            return "The model's repair changed more than the filter's value, so it was not run."
        for fault, old in tried:
            if fault.kind == "cost" and _lowers_limit(old, new):
                return "The model's repair cut the rows short to get under the cost limit, so it was not run."
            if fault.kind == "unknown_value" and len(new.filter_values) < len(old.filter_values):
                return "The model's repair dropped a filter, so it was not run."
            if dropped := self._dropped_value(old, new):
                return f"The model's repair dropped the filter on {dropped!r}, so it was not run."
        return None

    def notes(self, final: Shape) -> list[str]:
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

    def _dropped_value(self, old: Shape, new: Shape) -> str | None:
        """A value from the question that is gone, with nothing in its place."""
        if len(new.filter_values) >= len(old.filter_values):
            return None
        for value in old.filter_values:
            word = re.sub(r"^(\d{4})-\d\d-\d\d.*", r"\1", value).strip("%").casefold()
            said = len(word) > 1 and re.search(
                rf"(?<!\w){re.escape(word)}(?![a-z\d])", self.question.casefold()
            )
            if said and word not in new.text.casefold():
                return value
        return None


def _only_respells(fault: Fault, old: Shape, new: Shape) -> bool:
    before, after = _TOKEN.findall(old.text), _TOKEN.findall(new.text)
    wrong = {unknown.value for unknown in fault.values}
    return len(before) == len(after) and all(
        was == now or (was[1:-1].replace("''", "'") in wrong and now[0] == was[0])
        for was, now in zip(before, after, strict=True)
    )


def _lowers_limit(old: Shape, new: Shape) -> bool:
    return len(new.limits) > len(old.limits) or any(limit not in old.limits for limit in new.limits)
