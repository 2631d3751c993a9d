"""An engine on a thread of its own, so that the caller is free to notice a time-out or Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from t2sql.cancellation import cancelled, on_cancel, stop_if_cancelled
from t2sql.errors import SetupError, Stop
from t2sql.warehouse.chatter import prints_to_stderr
from t2sql.warehouse.engines.base import Engine
from t2sql.warehouse.failures import message_of, stop_for, timed_out

T = TypeVar("T")

_CANCEL_TRIES = 4
_CANCEL_WAIT_SECONDS = 0.2


class Connection:
    def __init__(self, engine: Engine) -> None:
        self.usable = True
        self._engine = engine
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._last: Future[Any] | None = None
        # A daemon: a driver that ignores the cancellation must not keep the program from ending.
        threading.Thread(target=self._work, name="t2sql-warehouse", daemon=True).start()

    def open(self) -> None:
        """Not under the time-out: starting Spark, or signing in through a browser, takes long."""
        try:
            self._submit(self._engine.open).result()
        except BaseException as error:
            self.close()
            if isinstance(error, Stop | SetupError) or not isinstance(error, Exception):
                raise
            message = self._engine.target.scrub(message_of(error))
            raise stop_for("unreachable", message, "", self._engine.limits) from None

    def call(self, job: Callable[[Engine], T], sql: str = "") -> T:
        engine = self._engine
        stop_if_cancelled()
        running = self._submit(lambda: job(engine))
        try:
            with on_cancel(self.cancel):
                stop_if_cancelled()  # It may have come since the first look.
                finished = wait([running], engine.limits.timeout_seconds).done
        except BaseException:
            self.cancel()
            raise
        if not finished:
            self.cancel()
            raise timed_out(engine.limits, "was cancelled" if running.done() else "was told to stop")
        try:
            return running.result()
        except (Stop, SetupError):
            raise
        except Exception as error:
            fault, message = engine.diagnose(error)
            if not self.usable:
                raise cancelled() from None
            self.usable = fault != "unreachable"
            raise stop_for(fault, engine.target.scrub(message), sql, engine.limits) from None

    def close(self) -> None:
        idle = self._last is None or self._last.done()
        closing = self._submit(self._engine.close)
        self._jobs.put(None)
        if idle:
            wait([closing], self._engine.limits.timeout_seconds)

    def cancel(self) -> None:
        """Repeated, because a cancellation that arrives between two statements is lost."""
        running = self._last
        if running is None or running.done():
            return
        self.usable = False
        for _ in range(_CANCEL_TRIES):
            # The query may have just ended, or the server gone.
            with suppress(Exception), prints_to_stderr():
                self._engine.cancel()
            if wait([running], _CANCEL_WAIT_SECONDS).done:
                return

    def _submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._last = future
        self._jobs.put((job, future))
        return future

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            try:
                with prints_to_stderr():
                    result = job()
                future.set_result(result)
            except BaseException as error:
                future.set_exception(error)
