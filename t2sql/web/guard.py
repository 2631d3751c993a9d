"""Who may talk to the console, and what its pages may load."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from t2sql.web.replies import Json

LOOPBACK = "127.0.0.1"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Wraps the whole application, so that no route or error page can be left out."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        ending = "" if port == 80 else f":{port}"
        self._hosts = (f"{LOOPBACK}{ending}", f"localhost{ending}")
        self._authorization = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> Json | None:
        # A site that points its own name at loopback still sends that name as Host.
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            return Json({"detail": f"The console answers only at {' and '.join(self._hosts)}."}, 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return Json({"detail": "The console takes no requests from other sites."}, 403)
        # The static files are the same for everyone, and hold nothing of the project.
        given = headers.get("authorization", "").encode()
        if path.startswith("/api") and not secrets.compare_digest(given, self._authorization):
            return Json(
                {"detail": "It needs the token that `t2sql serve` printed."},
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        return None
