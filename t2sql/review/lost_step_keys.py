"""Finds a CTE that has lost its key, in a model whose whole proof is too open to show it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from t2sql.check.report import Span
from t2sql.review.steps import Steps

_STEP_NAME = re.compile(r"t2sql_step_\d+")
_MAKES_A_KEY = (exp.Group, exp.Distinct, exp.RowNumber, exp.Union)


class LostKey(NamedTuple):
    span: Span | None  # of the CTE that was edited
    cte: str
    columns: tuple[str, ...]


def lost_step_keys(then: Steps, now: Steps) -> Iterator[LostKey]:
    """Only where its readers are as they were, for one that changed may have taken over the work."""
    old, new = _Outline(then), _Outline(now)
    edited = {title for title in old.texts.keys() & new.texts.keys() if old.texts[title] != new.texts[title]}
    # A row number is often made in one CTE and filtered in the next.
    for edit, title in ((it, each) for it in sorted(edited) for each in (it, *sorted(new.readers(it)))):
        readers = new.readers(title)
        if not readers or readers != old.readers(title) or readers & edited or not old.may_have_a_key(title):
            continue
        query, had = now.query(new.steps[title]), then.keys_of(then.reference(old.steps[title]))
        kept = [key for key in had if isinstance(query, exp.Query) and {*key} <= {*query.named_selects}]
        has = now.keys_of(now.reference(new.steps[title])) if kept else ()
        if kept and not any({*each} <= {*key} for each in has for key in kept):
            yield LostKey(now.statement.span(now.query(new.steps[edit])), title, kept[0])
            return


class _Outline:
    """The steps by the names that the SQL gives them."""

    def __init__(self, steps: Steps) -> None:
        self._all = steps
        self.steps = {steps.titles[step]: step for step in steps.steps_read(steps.reference(steps.result))}
        self.texts = {
            title: _STEP_NAME.sub(lambda name: steps.titles[name[0]], steps.text(steps.query(step)))
            for title, step in self.steps.items()
        }

    def readers(self, title: str) -> set[str]:
        return {reader for reader in self.steps if self.steps.get(title) in self._read_by(reader)}

    def may_have_a_key(self, title: str) -> bool:
        steps = (self.steps[title], *self._read_by(title)) if title in self.steps else ()
        return any(self._all.query(step).find(*_MAKES_A_KEY) for step in steps)

    def _read_by(self, title: str) -> set[str]:
        tables = self._all.query(self.steps[title]).find_all(exp.Table)
        return {step for table in tables if (step := table.meta_get("step"))}
