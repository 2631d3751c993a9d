"""The console's application, and the server that runs it on loopback."""

import gc
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from t2sql.conversation import warm_up
from t2sql.errors import SetupError, Stop
from t2sql.history.entry import storable
from t2sql.pipeline import Pipeline
from t2sql.web import ask, catalog, changes, checks, glossary, history, model_card
from t2sql.web.guard import LOOPBACK, Guard
from t2sql.web.memory import Memory
from t2sql.web.replies import Json

MAX_REQUEST_BYTES = 64 * 1024


def run_console(
    pipeline: Pipeline, port: int, announce: Callable[[str], None], state: Path | None = None
) -> None:
    """Serves until it is interrupted. `announce` is given the link, which holds the token.

    `state` is the target folder of an earlier dbt run, for the Changes page.
    """
    with _listen(port) as listener:
        warm_up(pipeline)
        # The command line puts off collecting garbage, which suits a short run and not a long one.
        gc.freeze()
        gc.set_threshold(10_000, 10, 10)
        token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
        config = uvicorn.Config(
            Guard(build_app(pipeline, state), port, token),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        # In the fragment, the token is in no request line, log or Referer.
        announce(f"http://{LOOPBACK}:{port}/#token={token}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        pipeline.workspace.warehouse.cancel()


def build_app(pipeline: Pipeline, state: Path | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None, max_body_size=MAX_REQUEST_BYTES, telemetry={"auto_configure": False})
    app.state.pipeline, app.state.memory, app.state.dbt_state = pipeline, Memory(), state
    for page in (ask, catalog, model_card, glossary, history, checks, changes):
        app.include_router(page.router, prefix="/api")
    for expected in (SetupError, Stop, RequestValidationError):
        app.add_exception_handler(expected, _explain)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise SetupError(f"Cannot listen on port {port}: {error.strerror}. Pass another --port.") from error
    # Connections inherit this. Without it, each streamed line would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _explain(_: Request, error: Exception) -> Json:
    reason = str(error)
    if isinstance(error, RequestValidationError):
        reason = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()[:5])
    return Json({"detail": storable(reason)}, 400)
