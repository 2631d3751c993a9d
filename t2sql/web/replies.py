"""What routes are given, and the two kinds of reply: JSON, and JSON lines sent as work goes on."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse

from t2sql.errors import SetupError, Stop
from t2sql.pipeline import Pipeline
from t2sql.present.cells import to_json
from t2sql.workspace import Workspace

Emit = Callable[[dict[str, object]], None]

# Further questions wait their turn, so a burst of them cannot swamp the warehouse.
_WORKERS = ThreadPoolExecutor(8, "t2sql-console")


async def _pipeline(request: Request) -> Pipeline:
    pipeline: Pipeline = request.app.state.pipeline
    return pipeline


ThePipeline = Annotated[Pipeline, Depends(_pipeline)]


def _current(pipeline: ThePipeline) -> Workspace:
    return pipeline.current()


Current = Annotated[Workspace, Depends(_current)]


class Json(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return to_json(content).encode()


def streamed(work: Callable[[Emit], None], *, stop_if_left: bool = False) -> StreamingResponse:
    """Runs `work` on one thread, since a warehouse session belongs to its thread.

    With `stop_if_left`, work ends at its next line once the client has gone.
    """

    async def lines() -> AsyncIterator[str]:
        loop, listening = asyncio.get_running_loop(), True
        queue: asyncio.Queue[str | None] = asyncio.Queue()

        def emit(event: dict[str, object]) -> None:
            if listening:
                loop.call_soon_threadsafe(queue.put_nowait, to_json(event) + "\n")
            elif stop_if_left:
                raise _ClientLeft

        done = loop.run_in_executor(_WORKERS, _reporting_errors, work, emit)
        done.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while line := await queue.get():
                yield line
            await done
        finally:
            listening = False
            done.cancel()  # It drops work that is still waiting its turn.

    return StreamingResponse(lines(), media_type="application/x-ndjson")


class _ClientLeft(BaseException):
    pass


def _reporting_errors(work: Callable[[Emit], None], emit: Emit) -> None:
    with suppress(_ClientLeft):
        try:
            work(emit)
        except (SetupError, Stop) as error:
            emit({"error": str(error)})
        except Exception:
            emit({"error": "t2sql failed on this. The terminal that runs the console has the details."})
            raise
