"""Each further question, through each interface that stays open, beside one `mf query`."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from itertools import pairwise

import httpx
from mcp import Client, StdioServerParameters

from benchmarks.cold import Subject
from benchmarks.timing import Row, medians

QUESTIONS = 40


def further_questions(subject: Subject, rounds: int) -> Iterator[Row]:
    questions = [subject.question(100 + turn) for turn in range(QUESTIONS)]
    (theirs,) = medians(rounds, subject.mf_query())
    for name, ask in (("a batch", _batch), ("the prompt", _prompt), ("the console", _console), ("MCP", _mcp)):
        moments = list(ask(subject, questions))
        assert len(moments) == QUESTIONS
        each = statistics.median(later - earlier for earlier, later in pairwise(moments))
        yield Row(f"a further question in {name}, {subject.name}", each, "`mf query`", theirs, 50)


def _answered(answer: dict[str, object]) -> float:
    assert answer["status"] == "answered", answer
    return time.perf_counter()


def _start(subject: Subject, *arguments: str) -> subprocess.Popen[str]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(["t2sql", *arguments], cwd=subject.root, encoding="utf-8", **pipes)


def _batch(subject: Subject, questions: list[str]) -> Iterator[float]:
    (subject.root / "batch.txt").write_text("\n".join(questions), "utf-8")
    with _start(subject, "ask", "--batch", "batch.txt", "--format", "json") as process:
        yield from (_answered(json.loads(line)) for line in process.stdout)


def _prompt(subject: Subject, questions: list[str]) -> Iterator[float]:
    with _start(subject, "ask", "--format", "json") as process:
        for question in questions:
            print(question, file=process.stdin, flush=True)
            yield _answered(json.loads(process.stdout.readline()))


def _console(subject: Subject, questions: list[str]) -> Iterator[float]:
    with _start(subject, "serve", "--port", "0") as process:
        try:
            address, token = re.search(r"(http://[\d.:]+).*=(\S+)", process.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
                for question in questions:
                    reply = client.post("/api/ask", json={"question": question})
                    yield _answered(json.loads(reply.text.splitlines()[-1])["answer"])
        finally:
            process.terminate()


def _mcp(subject: Subject, questions: list[str]) -> list[float]:
    async def converse() -> list[float]:
        server = StdioServerParameters(command="t2sql", args=["mcp"], cwd=subject.root, env=dict(os.environ))
        async with Client(server) as client:
            return [
                _answered(json.loads((await client.call_tool("ask", {"question": question})).content[0].text))
                for question in questions
            ]

    return asyncio.run(converse())
