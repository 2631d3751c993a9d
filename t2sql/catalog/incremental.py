"""How an incremental model's later runs change its table."""

import re
from dataclasses import dataclass
from typing import Any

_BLOCK_START = re.compile(
    r"\{%-?\s*(?:el)?if\b(?![^%]*\bnot\s+is_incremental)[^%]*is_incremental\(\)[^%]*%\}"
)
_TAG = re.compile(r"\{%-?\s*(if|elif|else|endif)\b")


@dataclass(frozen=True)
class Incremental:
    strategy: str | None = None  # None: the adapter's own, which replaces by `unique_key` if there is one
    unique_key: tuple[str, ...] = ()
    partition: tuple[str, ...] = ()  # what `insert_overwrite` and `microbatch` replace by
    later_code: tuple[str, ...] = ()  # the text of each `is_incremental()` block, with its Jinja
    has_predicates: bool = False
    has_pre_hook: bool = False  # which may delete the rows that are about to come again


def incremental_of(node: dict[str, Any], partition: tuple[str, ...]) -> Incremental | None:
    config = node.get("config") or {}
    if config.get("materialized") != "incremental":
        return None
    given = config.get("unique_key") or ()
    names = given.split(",") if isinstance(given, str) else map(str, given)
    strategy, code = config.get("incremental_strategy"), node.get("raw_code") or ""
    return Incremental(
        strategy,
        tuple(name.strip(' "`[]').lower() for name in names),
        (str(config.get("event_time")).lower(),) if strategy == "microbatch" else partition,
        _later_code(code),
        bool(config.get("incremental_predicates") or config.get("predicates")),
        bool(config.get("pre-hook")),
    )


def _later_code(code: str) -> tuple[str, ...]:
    """Where the test stands in a macro or in another form, all of the code counts as one block."""
    blocks = tuple(
        code[start.end() : _end_of_block(code, start.end())] for start in _BLOCK_START.finditer(code)
    )
    calls_macros = re.search(r"\{\{-?\s*(?!config\b|ref\b|source\b|var\b)[\w.]+\s*\(|\bthis\b", code)
    return blocks or ((code,) if calls_macros or "is_incremental" in code else ())


def _end_of_block(code: str, start: int) -> int:
    depth = 0
    for tag in _TAG.finditer(code, start):
        if depth == 0 and tag[1] != "if":
            return tag.start()
        depth += {"if": 1, "endif": -1}.get(tag[1], 0)
    return len(code)
