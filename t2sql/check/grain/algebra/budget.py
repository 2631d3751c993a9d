"""A limit on the work of one analysis. It is counted, so that no verdict depends on the machine's speed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_STEPS = 40_000_000  # a few seconds, and at most a few hundred megabytes
MAX_BITS = 30_000

_steps_left: ContextVar[list[int] | None] = ContextVar("steps_left", default=None)


class TooComplex(Exception):
    """The analysis passed a limit on its size or its work."""


@contextmanager
def budget() -> Iterator[None]:
    """One inside another has steps of its own, so a query's verdict does not depend on what is cached."""
    token = _steps_left.set([MAX_STEPS])
    try:
        yield
    finally:
        _steps_left.reset(token)


def spend(operations: int, bits: int = 0) -> None:
    """For some operations on integers of this many bits. Wider ones take more time and more memory."""
    if left := _steps_left.get():
        left[0] -= operations * (1 + (bits >> 10))
        if left[0] < 0:
            raise TooComplex
