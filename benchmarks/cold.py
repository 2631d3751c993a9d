"""Whole commands, from process start to exit, beside the dbt and MetricFlow commands that do the same."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import caches
from benchmarks.subjects import Subject
from benchmarks.tables import Compared
from benchmarks.timing import Command, medians


def cold_commands(subject: Subject, rounds: int) -> Iterator[Compared]:
    root, file, query = subject.root, subject.query_file, subject.query
    for verb, given, peer_name, peer, goal in (
        ("ask", subject.question, "mf query", subject.mf_query(), 3),
        ("run", file, "dbt show --inline", dbt_inline(root, "show", query), 4),
        ("check", file, "dbt compile --inline", dbt_inline(root, "compile", query), 8),
    ):
        own, theirs = medians(rounds, cold(root, verb, given), peer)
        yield Compared(f"cold `{verb}`, {subject.name}", own, f"`{peer_name}`", theirs, goal)


def cold(root: Path, verb: str, given: Callable[[int], object]) -> Command:
    """The first query of its kind, which costs the most."""

    def arguments(turn: int) -> tuple[object, ...]:
        caches.forget_queries()
        return "t2sql", verb, given(turn)

    return Command(root, arguments)


def dbt_inline(root: Path, verb: str, query: Callable[[int], str]) -> Command:
    """In a folder of its own, dbt keeps its partial parse and leaves the artifacts that t2sql and mf read."""
    options = "--quiet", "--target-path", "target_peer"
    return Command(root, lambda turn: ("dbt", verb, "--inline", query(turn), *options))
