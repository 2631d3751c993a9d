"""A scripted OpenAI-style server on loopback, for real litellm to talk to. It tests plumbing, never accuracy.

with Endpoint({"sql": "select 1"}, Failure(429), "plain text") as endpoint:
    t2sql.load(project, settings=endpoint.settings).ask("...")
    endpoint.requests  # what was sent
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "openai/scripted"


@dataclass
class Reply:
    text: str | None
    finish_reason: str = "stop"
    delay: float = 0
    tokens: tuple[int, int] = (100, 10)


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Body:
    """A whole response, in another provider's form."""

    data: dict


class Endpoint:
    """A step is a text, a dict (sent as JSON), a Reply, a Failure, a Body, or a function from the request
    to one of those. The last step repeats."""

    def __init__(self, *script):
        self.script = list(script)
        self.requests = []
        self.times = []
        self.most_at_once = self._running = 0
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"model": MODEL, "llm.api_base": self.url, "llm.cache": False}
        self.environment = {"T2SQL_MODEL": MODEL, "T2SQL_LLM_API_BASE": self.url, "T2SQL_LLM_CACHE": "false"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def sent(self):
        """Everything that left the client, as one text."""
        return json.dumps(self.requests, ensure_ascii=False)

    @property
    def last_message(self):
        return self.requests[-1]["messages"][-1]["content"]

    def step_for(self, request):
        with self._lock:
            step = self.script[min(len(self.requests), len(self.script) - 1)]
            self.requests.append(request)
            self.times.append(time.monotonic())
            self._running += 1
            self.most_at_once = max(self.most_at_once, self._running)
        step = step(request) if callable(step) else step
        if not isinstance(step, Reply | Failure | Body):
            step = Reply(step if isinstance(step, str) else json.dumps(step))
        time.sleep(getattr(step, "delay", 0))
        with self._lock:
            self._running -= 1
        return step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        step = self.server.endpoint.step_for(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if isinstance(step, Failure):
            self._send(step.status, {"error": {"message": step.message, "type": "scripted"}}, step.headers)
            return
        if isinstance(step, Body):
            self._send(200, step.data, {})
            return
        message = {"role": "assistant", "content": step.text}
        read, written = step.tokens
        body = {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": step.finish_reason}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
        self._send(200, body, {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # The client may have timed out.
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
