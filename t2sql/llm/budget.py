"""Limits on what calls to the model may use: tokens, money and requests."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from t2sql.answer import Usage
from t2sql.errors import Stop
from t2sql.settings.llm import LlmSettings


def estimate_tokens(text: str) -> int:
    """On the high side for English and SQL, and about right for Korean. It needs no tokenizer."""
    return len(text.encode(errors="replace")) // 3 + 1


@dataclass(frozen=True)
class Spend:
    tokens: int = 0
    usd: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens + other.tokens, self.usd + other.usd)


class Budget:
    """A call starts only if its worst case fits, so neither budget is passed by calls side by side."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._changed = threading.Condition()
        self._spent = Spend()
        self._running: list[Spend] = []
        self._next_start = 0.0

    def start_batch(self) -> None:
        with self._changed:
            self._spent = Spend()

    @contextmanager
    def call(self, worst: Spend, usage: Usage) -> Iterator[None]:
        """Waits for its turn. What the block adds to the question's `usage` is charged to the batch."""
        with self._changed:
            self._refuse_if_over("question", _spend_of(usage), worst)
            self._changed.wait_for(lambda: self._may_start(worst))
            self._refuse_if_over("batch", self._spent, worst)
            self._running.append(worst)
            delay = self._book_start()
        before = _spend_of(usage)
        try:
            time.sleep(delay)
            yield
        finally:
            after = _spend_of(usage)
            with self._changed:
                self._running.remove(worst)
                self._spent += Spend(after.tokens - before.tokens, after.usd - before.usd)
                self._changed.notify_all()

    def _may_start(self, worst: Spend) -> bool:
        # Running calls mostly cost less than their worst case, so wait for them before refusing.
        fits = not self._excess("batch", sum(self._running, self._spent), worst)
        return not self._running or (fits and len(self._running) < self._settings.concurrency)

    def _book_start(self) -> float:
        now, rate = time.monotonic(), self._settings.requests_per_minute
        start = max(now, self._next_start)
        self._next_start = start + (60 / rate if rate else 0)
        return start - now

    def _refuse_if_over(self, scope: str, spent: Spend, worst: Spend) -> None:
        if reason := self._excess(scope, spent, worst):
            raise Stop("blocked", "cost", reason)

    def _excess(self, scope: str, spent: Spend, worst: Spend) -> str | None:
        for unit, show in (("tokens", "{:,} tokens".format), ("usd", "${:,.4f}".format)):
            setting = f"max_{scope}_{unit}"
            limit, used, needed = getattr(self._settings, setting), getattr(spent, unit), getattr(worst, unit)
            if used + needed > limit:
                return (
                    f"The next call to the model may take {show(needed)}, and this {scope} has used "
                    f"{show(used)} of its budget of {show(limit)}. Raise llm.{setting} to go on."
                )
        return None


def _spend_of(usage: Usage) -> Spend:
    return Spend(usage.input_tokens + usage.output_tokens, usage.cost_usd or 0)
