"""Sending what adapters and drivers print to stderr, because stdout carries JSON and CSV."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

_lock = threading.Lock()
_diverted: list[int] = []  # threads that are inside an adapter
_logged: set[str] = set()


class _ByThread:
    """Stands in for sys.stdout. Other threads go on printing answers meanwhile."""

    def __init__(self, stdout: Any) -> None:
        self.stdout = stdout

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if threading.get_ident() in _diverted else self.stdout, name)


# Kept between uses. `print` holds no reference of its own to sys.stdout, so freeing the stand-in
# while another thread prints through it crashes the interpreter.
_stand_in = _ByThread(None)


class _Stderr:
    """Whatever sys.stderr is at the time of writing."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """For this thread. Drivers print the address for a sign-in, which the user must still see."""
    global _stand_in
    with _lock:
        _diverted.append(threading.get_ident())
        if not isinstance(sys.stdout, _ByThread):
            if _stand_in.stdout is not sys.stdout:
                _stand_in = _ByThread(sys.stdout)
            sys.stdout = _stand_in
    try:
        yield
    finally:
        with _lock:
            _diverted.remove(threading.get_ident())
            if not _diverted and isinstance(sys.stdout, _ByThread):
                sys.stdout = sys.stdout.stdout


@contextmanager
def children_print_to_stderr() -> Iterator[None]:
    """A process that starts inside the block keeps stderr as its stdout."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def log_dbt_to_stderr() -> None:
    """dbt's default logger holds on to the stdout of the moment when it was imported."""
    from dbt_common.events.base_types import EventLevel
    from dbt_common.events.event_manager_client import get_event_manager
    from dbt_common.events.functions import get_stdout_config
    from dbt_common.events.logger import LineFormat

    manager = get_event_manager()
    default = get_stdout_config(LineFormat.PlainText, False, EventLevel.INFO, False)
    with _lock:
        others = [logger for logger in manager.loggers if logger.name != default.name]
        if len(others) < len(manager.loggers):
            manager.loggers[:] = others
            manager.add_logger(replace(default, name="t2sql_stderr", output_stream=_Stderr(), filter=_is_new))


def _is_new(event: Any) -> bool:
    """An adapter repeats its warnings for every connection."""
    if event.info.level == "debug" or event.info.msg in _logged:
        return False
    _logged.add(event.info.msg)
    return True
