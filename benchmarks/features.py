"""Each main feature through the command line, the console and MCP."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

from benchmarks import servers
from benchmarks.subjects import Subject
from benchmarks.tables import ByInterface
from benchmarks.timing import Command, Cost, Step, cost_of, median

Request = tuple[str, dict[str, Any]]  # a path or a tool's name, and its arguments


class Feature(NamedTuple):
    """None where an interface lacks it."""

    command: tuple[object, ...] | None
    console: Request | None
    mcp: Request | None


def _features(subject: Subject, turn: int) -> dict[str, Feature]:
    def asking(question: str) -> Feature:
        return Feature(("ask", question), *[("ask", {"question": question})] * 2)

    words, model, sql, file = subject.words(), subject.model, subject.query(turn), subject.query_file(turn)
    return {
        "A question": asking(subject.question(turn)),
        '"Why did it change?"': asking(subject.why(turn)),
        '"What can I ask?"': asking("what can I ask?"),
        "Run SQL": Feature(("run", file), None, ("run", {"sql": sql})),
        "Check SQL": Feature(("check", file), None, ("check", {"sql": sql})),
        "Search": Feature(
            ("search", words), ("catalog/models", {"search": model}), ("search", {"question": words})
        ),
        "Describe a model": Feature(
            None, ("catalog/model", {"name": model}), ("describe", {"names": [model]})
        ),
        "A model's grain": Feature(
            ("check", "--select", model),
            ("catalog/grain", {"name": model}),
            ("check_models", {"select": model}),
        ),
        "History": Feature(("history",), ("history", {}), None),
    }


def by_interface(subject: Subject, rounds: int) -> Iterator[ByInterface]:
    """The project's indexes are in the cache, and each call that can have a new period or filter has one."""
    turns, names = count(210), _features(subject, 0)

    def costs(interface: str, step_for: Callable[[Any], Step | Command]) -> list[tuple[Cost, Cost] | None]:
        def cost(name: str) -> Cost:
            return cost_of(step_for(getattr(_features(subject, next(turns))[name], interface)))

        return [
            (cost(name), median([cost(name) for _ in range(rounds)])) if getattr(each, interface) else None
            for name, each in names.items()
        ]

    def through(call: servers.Call) -> Callable[[Request], Step]:
        return lambda request: lambda _: call(request[0], **request[1])

    columns = [costs("command", lambda words: Command(subject.root, lambda _: ("t2sql", *words)))]
    for server in (servers.console, servers.mcp):
        with server(subject.root) as call:
            columns.append(costs(server.__name__, through(call)))
    for name, *row in zip(names, *columns, strict=True):
        yield ByInterface(f"{name}, {subject.name}", row)
