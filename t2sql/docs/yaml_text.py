"""Adding to the text of a YAML file. A YAML library would write the whole file again in its own style."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

BOM = "\ufeff"
_NULLS = ("", "~", "null", "Null", "NULL")
_LINE_END = re.compile(r"\r\n?|\n")
_PROPERTIES = re.compile(r"(?:[&!][^\s,\]}]*(?:\s|#.*)*)*")  # anchors and tags, and the gap after them
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[^\W\d]\w*(\('[\w', =]*'\))?")


class Uneditable(Exception):
    """Its message says why, as a clause."""


@dataclass(slots=True, eq=False)
class Node:
    kind: str  # scalar, list or mapping
    start: int
    end: int
    style: str  # a scalar's quote, | or >; "flow" for a collection in brackets
    parent: Node | None
    text: str = ""
    last: int = 0  # where a collection's last value ends
    children: list[Node] = field(default_factory=list)  # a mapping's keys and values, in turn
    shared: bool = False  # an alias stands for it, so an edit would show elsewhere too

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and not self.style and self.text in _NULLS

    def get(self, key: str) -> Node | None:
        """As a loader would: the last of repeated keys, else a merged one."""
        if self.kind != "mapping":
            return None
        values = {
            name.text: value for name, value in zip(self.children[::2], self.children[1::2], strict=True)
        }
        if key in values or "<<" not in values:
            return values.get(key)
        merged = values["<<"].children if values["<<"].kind == "list" else [values["<<"]]
        return next(filter(None, (each.get(key) for each in merged)), None)

    def text_of(self, key: str) -> str:
        value = self.get(key)
        return value.text if value and not value.is_null else ""

    def items(self, key: str) -> list[Node]:
        value = self.get(key)
        return value.children if value and value.kind == "list" else []


class YamlText:
    """Collects insertions into valid YAML, which keeps its BOM and its own line ends."""

    def __init__(self, saved: str) -> None:
        self._bom, self._text = BOM * saved.startswith(BOM), saved.removeprefix(BOM)
        self._line_end = first[0] if (first := _LINE_END.search(saved)) else "\n"
        self._edits: list[tuple[int, int, int, str]] = []  # start, order among those at one place, end, text
        self.root = _parse(self._text)

    def add(self, mapping: Node, key: str, value: object) -> None:
        """Sets a key that is missing or blank. A list goes on the end of the list that is there."""
        old = mapping.get(key)
        _require_own(old or mapping)
        if mapping.kind != "mapping":
            raise Uneditable("it is not a YAML mapping")
        if old is None:
            self._extend(mapping, {key: value})
        elif old.kind == "list" and isinstance(value, list):
            self._extend(old, value)
        elif old.kind != "scalar" or not (old.is_null or not old.text.strip()):
            raise Uneditable(f"its `{key}` is of an unknown form")
        elif isinstance(value, str) or mapping.style == "flow":
            self._replace(old.start, old.end, " " * (old.start == old.end) + _flow(value))
        else:
            self._replace(old.start, old.end, "")
            self._add_lines(old, self._indent_of(mapping) + 2, list(_block(value)))

    def append_jinja(self, scalar: Node, jinja: str) -> None:
        """`jinja` holds single quotes, and no other character that means something to YAML."""
        _require_own(scalar)
        assert scalar.parent
        if scalar.style in ("|", ">"):
            body = _LINE_END.split(self._text[scalar.start : scalar.end])[1:]
            indent = min(len(line) - len(line.lstrip(" ")) for line in body if line.strip())
            at = self._end_of_line(scalar.start + len(self._text[scalar.start : scalar.end].rstrip()))
            self._replace(at, at, 2 * self._line_end + " " * indent + jinja)
            return
        # What comes before may end in a table or a fence, which anything more on its line would break.
        gap = ' {{ "\\n" }}' if "\n" in scalar.text or "}}" in scalar.text else " "
        if scalar.style == '"':
            self._replace(scalar.end - 1, scalar.end - 1, f"\\n\\n{jinja}")
        elif scalar.style == "'":
            self._replace(scalar.end - 1, scalar.end - 1, gap + jinja.replace("'", '"'))
        elif scalar.parent.style == "flow":
            quoted = self._text[scalar.start : scalar.end].replace("'", "''")
            self._replace(scalar.start, scalar.end, f"'{quoted}{gap}{jinja.replace(chr(39), chr(34))}'")
        else:
            self._replace(scalar.end, scalar.end, gap + jinja)

    def substitute(self, scalar: Node, pattern: re.Pattern[str], text: str) -> None:
        _require_own(scalar)
        for match in pattern.finditer(self._text, scalar.start, scalar.end):
            self._replace(*match.span(), text)

    def edited(self) -> str:
        parts, done = [], 0
        for start, _, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self._text[done:start], text]
            done = end
        text = "".join([*parts, self._text[done:]])
        if self._edits:
            _parse(text)  # No layout, however odd, may cost the user a valid file.
        return self._bom + text

    def _extend(self, collection: Node, more: dict[str, object] | list[object]) -> None:
        if collection.style != "flow":
            self._add_lines(collection, self._indent_of(collection), list(_block(more)))
        elif self._text[collection.end - 1] not in "]}":
            raise Uneditable("it is a pair with no braces around it")
        else:
            text = ", " * bool(collection.children) + _flow(more)[1:-1]
            self._edits.append((collection.last, 1, collection.last, text))

    def _add_lines(self, after: Node, indent: int, lines: list[str]) -> None:
        at = self._end_of_line(after.end)
        text = "".join(self._line_end + " " * indent + line for line in lines)
        # Of the lines at one place, the deeper come first; and a list's items before its parent's next key.
        self._edits.append((at, 10**6 - 2 * indent - (after.kind == "list"), at, text))

    def _replace(self, start: int, end: int, text: str) -> None:
        self._edits.append((start, 0, end, text))

    def _indent_of(self, collection: Node) -> int:
        newline = self._text.rfind("\n", 0, collection.start)
        return collection.start - max(newline, self._text.rfind("\r", newline + 1, collection.start)) - 1

    def _end_of_line(self, at: int) -> int:
        match = _LINE_END.search(self._text, at)
        return match.start() if match else len(self._text)


def _parse(text: str) -> Node:
    """An alias gives the node that it stands for. A node's place leaves out its anchor and its tag."""
    document = Node("list", 0, 0, "", None)
    opened = [document]
    anchors: dict[str | None, Node] = {}
    for event in _events(text):
        if isinstance(event, yaml.CollectionEndEvent):
            node = opened.pop()
            node.end = opened[-1].last = _end_of(event) if node.style else node.last
        elif isinstance(event, yaml.AliasEvent):
            anchors[event.anchor].shared = True
            opened[-1].children.append(anchors[event.anchor])
            opened[-1].last = _end_of(event)
        elif isinstance(event, yaml.NodeEvent):
            node = anchors[event.anchor] = _node(event, opened[-1], text)
            opened[-1].children.append(node)
            opened[-1].last = node.end
            opened += [node] * (node.kind != "scalar")
    return document.children[0] if document.children else Node("scalar", 0, 0, "", None)


def _events(text: str) -> Iterator[yaml.Event]:
    try:
        yield from yaml.parse(text, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise Uneditable("it would not be valid YAML") from error


def _node(event: Any, parent: Node, text: str) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    scalar = isinstance(event, yaml.ScalarEvent)
    if event.anchor or event.tag:
        properties = _PROPERTIES.match(text, start, end)
        start = properties.end() if properties else start
    if not scalar:
        kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
        return Node(kind, start, end, "flow" * bool(event.flow_style), parent, last=end)
    if event.style in ("|", ">"):
        # The blank lines after it are part of it only under `+`.
        source = text[start:end]
        end = start + len(source.removesuffix("\n").rstrip("\r") if "+" in source[1:3] else source.rstrip())
    return Node("scalar", start, end, event.style or "", parent, event.value)


def _end_of(event: Any) -> int:
    return int(event.end_mark.index)


def _require_own(node: Node | None) -> None:
    while node:
        if node.shared:
            raise Uneditable("a YAML anchor shares it with another entry")
        node = node.parent


def _flow(value: object) -> str:
    """JSON, so that a file that is JSON stays so."""
    return json.dumps(value, ensure_ascii=False)


def _block(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from (("  " if n else "- ") + line for n, line in enumerate(_block(item)))
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, list | dict):
                yield from (f"{key}:", *(f"  {line}" for line in _block(item)))
            elif isinstance(item, str) and "\n" in item:
                yield from (f"{key}: |-", *(f"  {line}" for line in item.split("\n")))
            else:
                yield f"{key}: {next(_block(item))}"
    else:
        yield value if isinstance(value, str) and _PLAIN.fullmatch(value) else _flow(value)


def as_yaml(value: object) -> str:
    return "".join(f"{line.rstrip()}\n" for line in _block(value))
