"""Runs tasks in forked processes, each after those that it depends on."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any, TypeVar

T = TypeVar("T")

_MAX_WORKERS = 4
_task: Callable[[str], Any]  # A fork inherits it, with all that it refers to.


def worker_count() -> int:
    """0 where a fork is not safe or would not pay."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 0
    cores = len(os.sched_getaffinity(0))
    return min(cores, _MAX_WORKERS) if cores > 1 else 0


def in_order(
    needs: Mapping[str, Sequence[str]], task: Callable[[str], T], workers: int
) -> Iterator[tuple[str, T]]:
    """Each result as it comes. It stops early if a worker dies, and the caller does what is left."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context
    from queue import SimpleQueue

    global _task
    _task = task
    order = TopologicalSorter(needs)
    order.prepare()
    running: dict[Future[T], str] = {}
    finished: SimpleQueue[Future[T]] = SimpleQueue()  # `wait` would look at every future each time.
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start)
    try:
        while order.is_active():
            for name in order.get_ready():
                running[future := pool.submit(_run, name)] = name
                future.add_done_callback(finished.put)
            name = running.pop(future := finished.get())
            yield name, future.result()
            order.done(name)
    except (BrokenExecutor, OSError):
        return
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops them.
    gc.freeze()  # A collection would touch each inherited object, and so copy its page.


def _run(name: str) -> Any:
    return _task(name)
