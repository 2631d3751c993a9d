"""The console and the MCP server, each as a process of its own and called as a client would."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

Call = Callable[..., str]  # takes a path or a tool's name, and its arguments by name


def start(root: Path, *arguments: str) -> subprocess.Popen[str]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(["t2sql", *arguments], cwd=root, encoding="utf-8", **pipes)


@contextmanager
def console(root: Path) -> Iterator[Call]:
    def call(path: str, **arguments: Any) -> str:
        if path != "ask":
            return client.get(f"/api/{path}", params=arguments).raise_for_status().text
        last = client.post("/api/ask", json=arguments).text.splitlines()[-1]
        return answered(json.dumps(json.loads(last)["answer"]))

    with start(root, "serve", "--port", "0") as process:
        try:
            address, token = re.search(r"(http://[\d.:]+).*=(\S+)", process.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as client:
                yield call
        finally:
            process.terminate()


@contextmanager
def mcp(root: Path) -> Iterator[Call]:
    def call(tool: str, **arguments: Any) -> str:
        result = portal.call(client.call_tool, tool, arguments)
        assert not result.is_error, result
        text = result.content[0].text
        return answered(text) if tool in ("ask", "run") else text

    server = StdioServerParameters(command="t2sql", args=["mcp"], cwd=root, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield call


def answered(answer: str) -> str:
    """A refusal is quick, and must not pass for an answer."""
    assert json.loads(answer)["status"] == "answered", answer
    return answer
