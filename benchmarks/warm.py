"""Each further question, through each interface that stays open, beside one `mf query`."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks import servers
from benchmarks.subjects import Subject
from benchmarks.tables import Compared
from benchmarks.timing import Cost, median

QUESTIONS = 40


def further_questions(subject: Subject, mf_query: Cost) -> Iterator[Compared]:
    for number, (name, ask) in enumerate(_INTERFACES.items(), 1):
        questions = [subject.question(number * QUESTIONS + turn) for turn in range(QUESTIONS)]
        moments = [time.perf_counter() for _ in ask(subject.root, questions)]
        assert len(moments) == QUESTIONS
        each = median([Cost(later - earlier) for earlier, later in pairwise(moments)])
        yield Compared(f"a further question in {name}, {subject.name}", each, "`mf query`", mf_query, 50)


def _batch(root: Path, questions: list[str]) -> Iterator[str]:
    (root / "batch.txt").write_text("\n".join(questions), "utf-8")
    with servers.start(root, "ask", "--batch", "batch.txt", "--format", "json") as process:
        yield from map(servers.answered, process.stdout)


def _prompt(root: Path, questions: list[str]) -> Iterator[str]:
    with servers.start(root, "ask", "--format", "json") as process:
        for question in questions:
            print(question, file=process.stdin, flush=True)
            yield servers.answered(process.stdout.readline())


def _served(
    server: Callable[[Path], AbstractContextManager[servers.Call]], root: Path, questions: list[str]
) -> Iterator[str]:
    with server(root) as call:
        yield from (call("ask", question=question) for question in questions)


_INTERFACES = {
    "a batch": _batch,
    "the prompt": _prompt,
    "the console": partial(_served, servers.console),
    "MCP": partial(_served, servers.mcp),
}
