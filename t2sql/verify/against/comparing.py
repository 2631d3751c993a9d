"""One check on both sides."""

from dataclasses import dataclass, replace
from datetime import date

from t2sql.answer import Answer
from t2sql.verify.against.asking import Asker, Reply
from t2sql.verify.against.checks import Check, row_count
from t2sql.verify.against.compared import Compared, Conclusion
from t2sql.verify.against.figures import movements
from t2sql.verify.against.targets import Targets
from t2sql.verify.cells import within
from t2sql.verify.emptiness import shows_nothing
from t2sql.verify.refs import with_refs
from t2sql.verify.runner import under_limits

_DECLINED = ("clarify", "refused")
_UNKNOWN = ("unknown_name", "not_understood", "off_topic", "ambiguous", "unsupported")


@dataclass(frozen=True)
class Comparer:
    targets: Targets
    against: str
    today: date  # one for the whole run, even across midnight
    cutoff: date | None = None
    tolerance: float | None = None

    def askers(self, check: Check) -> tuple[Asker, Asker]:
        entry, sides = check.entry, [self.targets.before, self.targets.after]
        if check.is_of_one_model:
            sides = [replace(side, prove_grain=False) for side in sides]
        if entry and entry.limits:
            sides = [under_limits(side, entry.limits) for side in sides]
        today, lenient = (entry and entry.today) or self.today, not (entry and entry.expects_stop)
        return Asker(sides[0], today, self.cutoff, lenient), Asker(sides[1], today, self.cutoff, lenient)

    def compare(self, check: Check) -> Compared:
        old, new = self._replies(check)
        before, after = old.answer, new.answer
        if "access" in (before.failure, after.failure):  # Hidden on one side means hidden on both.
            before.rows, after.rows = [], []
        if not (before.ok and after.ok) or before.truncated or after.truncated or after.is_overview:
            conclusion, reason = self._without_figures(check, before, after)
            return Compared(check, conclusion, before, after, reason)
        entry = check.entry
        same = within(self.tolerance if entry is None or entry.tolerance is None else entry.tolerance)
        moved = movements(before, after, same)
        doubts = [
            f"Not proved {place}: {reply.unproved}"
            for place, reply in ((f"on {self.against}", old), ("with the change", new))
            if reply.unproved
        ]
        found = Compared(check, "moved" if moved.figures else "same", before, after, " ".join(doubts), moved)
        if moved.figures:
            return found
        if new.unproved and not old.unproved:
            return replace(found, conclusion="stopped")
        if not (entry and entry.expect == "empty") and shows_nothing(after, self.targets.after):
            if check.is_of_one_model and check != row_count(after.models[0]):
                return replace(found, conclusion="skipped")  # Its row count tells whether it is empty.
            if self.cutoff and replace(self, cutoff=None).compare(check).conclusion != "empty":
                return replace(found, conclusion="skipped", reason="All its rows are past the cut-off.")
            return replace(found, conclusion="empty", reason="It has no data on either target.")
        return found

    def _replies(self, check: Check) -> tuple[Reply, Reply]:
        before, after = self.askers(check)
        sql = check.case.sql(after.today) if check.case else ""
        if check.query or not check.question:
            return before.run(check.query or sql), after.run(check.query or sql)
        new = after.ask(check.question)
        answer = new.answer
        if answer.route == "llm" and answer.ok:  # A second reply could differ for no reason in the project.
            portable = with_refs(answer.sql or "", answer.models, after.pipeline.workspace.catalog)
            return before.run(answer.query or portable), new
        old = before.ask(check.question)
        if sql and answer.status in _DECLINED and old.answer.status in _DECLINED:
            return before.run(sql), after.run(sql)
        return old, new

    def _without_figures(self, check: Check, before: Answer, after: Answer) -> tuple[Conclusion, str]:
        here, there = f"With the change: {after.summary}", f"On {self.against}: {before.summary}"
        if check.entry and check.entry.expects_stop and "error" not in (before.status, after.status):
            if not before.ok and not after.ok:
                return "same", ""
            return "stopped", there if after.ok else here
        if check.query and before.status in _DECLINED and after.status in _DECLINED:
            return "skipped", after.summary
        if not after.ok or after.truncated or after.is_overview:
            return "stopped", here
        lacking = [name for name in after.models if self._is_new(name)]
        if not before.ok and (lacking or before.failure in _UNKNOWN):
            return "new", f"{self.against} has no {lacking[0]}." if lacking else there
        return "stopped", there

    def _is_new(self, model: str) -> bool:
        return model in self.targets.built_after and model not in self.targets.built_before
