"""Whole commands, from process start to exit, beside the dbt and MetricFlow commands that do the same."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import caches
from benchmarks.subjects import Subject
from benchmarks.tables import Compared
from benchmarks.timing import Command, medians


def cold_commands(subject: Subject, rounds: int) -> Iterator[Compared]:
    root = subject.root
    first = cold(root, "ask", lambda turn: caches.forget_metrics() or subject.question(turn))
    *asks, theirs = medians(rounds, first, cold(root, "ask", subject.question), subject.mf_query())
    for which, own in zip(("a new metric", "a metric asked before"), asks, strict=True):
        yield Compared(f"cold `ask` of {which}, {subject.name}", own, "`mf query`", theirs, 3)
    for verb, peer, goal in (("run", "show", subject.run_goal), ("check", "compile", 8)):
        own, theirs = medians(
            rounds, cold(root, verb, subject.query_file), dbt_inline(root, peer, subject.query)
        )
        yield Compared(f"cold `{verb}`, {subject.name}", own, f"`dbt {peer} --inline`", theirs, goal)


def cold(root: Path, verb: str, given: Callable[[int], object]) -> Command:
    """It proves its query and confirms the keys anew."""
    return Command(root, lambda turn: caches.forget_proofs() or ("t2sql", verb, given(turn)))


def dbt_inline(root: Path, verb: str, query: Callable[[int], str]) -> Command:
    """In a folder of its own, dbt keeps its partial parse and leaves the artifacts that t2sql and mf read."""
    options = "--quiet", "--target-path", "target_peer"
    return Command(root, lambda turn: ("dbt", verb, "--inline", query(turn), *options))
