"""Adding one entry to the text of a question file, and changing nothing else in it."""

import json
import re
from collections.abc import Mapping
from textwrap import indent

import yaml


class _Dumper(yaml.SafeDumper):
    pass


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _text)


def appended(text: str, entry: Mapping[str, object]) -> str:
    """`text` is valid YAML as it was saved, with its BOM and its own line ends."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    key, items = next((pair for pair in pairs if pair[0].value == "questions"), (None, None))
    listed = items.value if isinstance(items, yaml.SequenceNode) else []

    def inserted(at: int, lines: str, source: str = text) -> str:
        opening = line_end * bool(source[:at].lstrip("\ufeff") and not source[:at].endswith("\n"))
        return source[:at] + opening + lines.replace("\n", line_end) + source[at:]

    if key is None or items is None:
        return inserted(len(text), f"questions:\n{_block(entry, 2)}")
    if (
        isinstance(items, yaml.SequenceNode)
        and items.flow_style
        and (listed or getattr(root, "flow_style", False))
    ):
        at = listed[-1].end_mark.index if listed else items.end_mark.index - 1
        return (
            text[:at] + ", " * bool(listed) + json.dumps(entry, ensure_ascii=False, default=str) + text[at:]
        )
    if not listed:  # `questions:`, `questions: []` or `questions: null`
        start, end = items.start_mark.index, items.end_mark.index
        bare = text[:start].rstrip(" ") + text[end:]
        at = bare.find("\n", key.end_mark.index) + 1 or len(bare)
        return inserted(at, _block(entry, key.start_mark.column + 2), bare)
    dash = text.rindex("-", 0, listed[0].start_mark.index)
    column = dash - text.rfind("\n", 0, dash) - 1
    spaced = re.search(r"\n[ \r]*\n *- ", text[dash : items.end_mark.index]) is not None
    return inserted(_end_of_list(text, items.end_mark.index, column), "\n" * spaced + _block(entry, column))


def _block(entry: Mapping[str, object], column: int) -> str:
    dumped = yaml.dump([dict(entry)], Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return indent(dumped.removesuffix("...\n"), " " * column)


def _end_of_list(text: str, next_token: int, column: int) -> int:
    """Before the blank lines and comments that lead to whatever follows the list."""
    at = next_token if next_token >= len(text) else text.rfind("\n", 0, next_token) + 1
    between = re.compile(rf"\s*| {{0,{column}}}#.*\n?")
    while at and between.fullmatch(text, start := text.rfind("\n", 0, at - 1) + 1, at):
        at = start
    return at
