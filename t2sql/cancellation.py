"""Cancelling one request from another thread, without touching the others that are under way."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from t2sql.errors import Stop


class Cancellation:
    """Once cancelled it stays so, and the work that it covers starts no further query or LLM call."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._interrupts: list[Callable[[], None]] = []

    def cancel(self) -> None:
        self._cancelled.set()
        for interrupt in self._interrupts.copy():
            interrupt()

    @contextmanager
    def covering(self) -> Iterator[None]:
        """Covers the work that this thread does inside the block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def cancelled() -> Stop:
    return Stop("error", "cancelled", "The query was cancelled.")


def is_cancelled(wait: float = 0) -> bool:
    """Pauses for `wait` seconds, unless the request is cancelled sooner."""
    return (_current.get() or Cancellation())._cancelled.wait(wait)


def stop_if_cancelled(wait: float = 0) -> None:
    if is_cancelled(wait):
        raise cancelled()


@contextmanager
def on_cancel(interrupt: Callable[[], None]) -> Iterator[None]:
    interrupts = (_current.get() or Cancellation())._interrupts
    interrupts.append(interrupt)
    try:
        yield
    finally:
        interrupts.remove(interrupt)
