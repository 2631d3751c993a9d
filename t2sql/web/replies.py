"""What routes are given, and the two kinds of reply: JSON, and JSON lines sent as work goes on."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse

from t2sql.cancellation import Cancellation, stop_if_cancelled
from t2sql.errors import SetupError, Stop
from t2sql.llm.privacy import HiddenNames
from t2sql.pipeline import Pipeline
from t2sql.present.cells import to_json
from t2sql.web.memory import Memory
from t2sql.workspace import Workspace

Emit = Callable[[dict[str, object]], None]

# Further questions wait their turn, so a burst of them cannot swamp the warehouse.
_WORKERS = ThreadPoolExecutor(8, "t2sql-console")


async def _pipeline(request: Request) -> Pipeline:
    pipeline: Pipeline = request.app.state.pipeline
    return pipeline


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


ThePipeline = Annotated[Pipeline, Depends(_pipeline)]
TheMemory = Annotated[Memory, Depends(_memory)]


def _current(pipeline: ThePipeline) -> Workspace:
    return pipeline.current()


Current = Annotated[Workspace, Depends(_current)]


def hidden_names(workspace: Workspace) -> HiddenNames:
    """Text about a visible thing may name a hidden one."""
    return HiddenNames(workspace.catalog, workspace.access.visible)


class Json(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return to_json(content).encode()


def streamed(work: Callable[[Emit], None]) -> StreamingResponse:
    """Runs `work` on one thread, since a warehouse session belongs to its thread.

    If the client leaves, the running query is cancelled, and `emit` raises Stop.
    """

    async def lines() -> AsyncIterator[str]:
        loop, cancellation = asyncio.get_running_loop(), Cancellation()
        queue: asyncio.Queue[str | None] = asyncio.Queue()

        def send(event: dict[str, object]) -> None:
            if not done.cancelled():
                loop.call_soon_threadsafe(queue.put_nowait, to_json(event) + "\n")

        done = loop.create_task(_in_turn(work, send, cancellation))
        done.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while line := await queue.get():
                yield line
            await done
        finally:
            if done.cancel():  # This also drops work that is still waiting its turn.
                loop.run_in_executor(None, cancellation.cancel)  # It waits for the warehouse.

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def _in_turn(work: Callable[[Emit], None], send: Emit, cancellation: Cancellation) -> None:
    def emit(event: dict[str, object]) -> None:
        stop_if_cancelled()
        send(event)

    def run() -> None:
        try:
            with cancellation.covering():
                work(emit)
        except (SetupError, Stop) as error:
            send({"error": str(error)})
        except Exception:
            send({"error": "t2sql failed on this. The terminal that runs the console has the details."})
            raise

    await asyncio.wrap_future(_WORKERS.submit(run))
