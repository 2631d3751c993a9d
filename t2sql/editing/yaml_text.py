"""Adding to the text of a YAML file. A YAML library would write the whole file again in its own style."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

BOM = "\ufeff"
_NULLS = ("", "~", "null", "Null", "NULL")
_BLANK = " \r\n"  # Other white space is text to YAML.
_LINE_END = re.compile(r"\r\n?|\n")
_PROPERTIES = re.compile(r"(?:[&!][^\s,\]}]*(?:\s|#.*)*)*")  # anchors and tags, and the gap after them
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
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
    _values: dict[str, Node] | None = None

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and not self.style and self.text in _NULLS

    def get(self, key: str) -> Node | None:
        """As a loader would: the last of repeated keys, else a merged one."""
        if self.kind != "mapping":
            return None
        if self._values is None:
            pairs = zip(self.children[::2], self.children[1::2], strict=True)
            self._values = {name.text: value for name, value in pairs}
        values = self._values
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


class _Edit(NamedTuple):
    start: int
    end: int
    text: str
    order: tuple[int, ...] = ()  # among the edits that start at one place


class YamlText:
    """Collects insertions into valid YAML, which keeps its BOM and its own line ends."""

    def __init__(self, saved: str, first_line: str) -> None:
        """A file that is empty, or all comments, gains `first_line`."""
        self._bom, self._text = BOM * saved.startswith(BOM), saved.removeprefix(BOM)
        self._line_end = first[0] if (first := _LINE_END.search(saved)) else "\n"
        self._edits: list[_Edit] = []
        self.root = _parse(self._text)
        if self.root.is_null:
            self._text += self._line_end * (self._text[-1:] not in "\r\n") + first_line + self._line_end
            self.root = _parse(self._text)

    def add(self, mapping: Node, key: str, value: object) -> None:
        """Sets a key that is missing or blank. Text goes under `name`; a list extends the one there."""
        old = mapping.get(key)
        _require_own(old or mapping)
        if mapping.kind != "mapping":
            raise Uneditable("it is not a YAML mapping")
        name = mapping.get("name")
        has_name_line = name and name.parent is mapping and not name.shared and mapping.style != "flow"
        if old is None and name and has_name_line and isinstance(value, str):
            self._add_lines(name, self._indent_of(mapping), _block({key: value}))
        elif old is None:
            self._extend(mapping, {key: value})
        elif old.kind == "list" and isinstance(value, list):
            self._extend(old, value)
        elif old.kind != "scalar" or not (old.is_null or not old.text.strip()):
            raise Uneditable(f"its `{key}` is of an unknown form")
        elif isinstance(value, str) or mapping.style == "flow":
            self._replace(old.start, old.end, " " * (old.start == old.end) + _flow(value))
        else:
            self._replace(old.start, old.end, "")
            self._add_lines(old, self._indent_of(mapping) + 2, _block(value))

    def append_jinja(self, scalar: Node, jinja: str) -> None:
        """`jinja` holds single quotes, and no other character that means something to YAML."""
        _require_own(scalar)
        assert scalar.parent
        if scalar.style in ("|", ">"):
            body = _LINE_END.split(self._text[scalar.start : scalar.end])[1:]
            indent = min(len(line) - len(line.lstrip(" ")) for line in body if line.strip())
            at = self._end_of_line(scalar.start + len(self._text[scalar.start : scalar.end].rstrip(_BLANK)))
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
        for edit in sorted(self._edits, key=lambda edit: (edit.start, edit.order)):
            parts += [self._text[done : edit.start], edit.text]
            done = edit.end
        text = "".join([*parts, self._text[done:]])
        if self._edits:
            with _as_uneditable():  # No layout, however odd, may cost the user a valid file.
                yaml.CSafeLoader(text).raw_parse()
        return self._bom + text

    def _extend(self, collection: Node, more: dict[str, object] | list[object]) -> None:
        if collection.style != "flow":
            indent = self._indent_of(collection)
            lines = list(_block(more))
            if self._is_spaced(collection, indent):
                lines = [line for item in more for line in ("", *_block([item]))]
            self._add_lines(collection, indent, lines)
        elif self._text[collection.end - 1] not in "]}":
            raise Uneditable("it is a pair with no braces around it")
        else:
            text = ", " * bool(collection.children) + _flow(more)[1:-1]
            self._edits.append(_Edit(collection.last, collection.last, text, (0,)))

    def _add_lines(self, after: Node, indent: int, lines: Iterable[str]) -> None:
        at = self._end_of_line(after.end)
        # A comment that is indented further belongs to what stands above it.
        deeper_comment = re.compile(rf"(?:\r\n?|\n) {{{indent + 1},}}#[^\r\n]*")
        while comment := deeper_comment.match(self._text, at):
            at = comment.end()
        text = "".join(self._line_end + (line and " " * indent + line) for line in lines)
        # Of the lines at one place, the deeper come first; and a list's items before its parent's next key.
        self._edits.append(_Edit(at, at, text, (1, -indent, after.kind != "list")))

    def _replace(self, start: int, end: int, text: str) -> None:
        self._edits.append(_Edit(start, end, text))

    def _is_spaced(self, collection: Node, indent: int) -> bool:
        """Whether it is a list with blank lines between its items."""
        gap = re.compile(rf"\n[ \r]*\n {{{indent}}}-")
        return collection.kind == "list" and bool(gap.search(self._text, collection.start, collection.end))

    def _indent_of(self, collection: Node) -> int:
        newline = self._text.rfind("\n", 0, collection.start)
        return collection.start - max(newline, self._text.rfind("\r", newline + 1, collection.start)) - 1

    def _end_of_line(self, at: int) -> int:
        match = _LINE_END.search(self._text, at)
        return match.start() if match else len(self._text)


@contextmanager
def _as_uneditable() -> Iterator[None]:
    try:
        yield
    except yaml.YAMLError as error:
        raise Uneditable("it would not be valid YAML") from error


@_as_uneditable()
def _parse(text: str) -> Node:
    """An alias gives the node that it stands for. A node's place leaves out its anchor and its tag."""
    document = Node("list", 0, 0, "", None)
    opened = [document]
    anchors: dict[str | None, Node] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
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
        # The blank lines after it are part of it under `+`, and where they hold more than the indentation.
        source = text[start:end]
        keeps_blanks = "+" in source[1:3] or event.value.rstrip("\n").endswith((" ", "\t"))
        end = start + len(source.removesuffix("\n").rstrip("\r") if keeps_blanks else source.rstrip(_BLANK))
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
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _block(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from (("  " if n else "- ") + line for n, line in enumerate(_block(item)))
    elif isinstance(value, dict):
        for name, item in value.items():
            key = name if all(map(_PLAIN.fullmatch, name.split("."))) else _flow(name)
            if isinstance(item, list | dict):
                yield from (f"{key}:", *(f"  {line}" for line in _block(item)))
            elif isinstance(item, str) and _suits_a_block(item):
                yield from (f"{key}: |-", *(f"  {line}" for line in item.split("\n")))
            else:
                yield f"{key}: {next(_block(item))}"
    else:
        yield value if isinstance(value, str) and _PLAIN.fullmatch(value) else _flow(value)


def _suits_a_block(text: str) -> bool:
    return "\n" in text and text == text.strip() and not _NEEDS_ESCAPE.search(text)


def as_yaml(value: object) -> str:
    return "".join(f"{line.rstrip()}\n" for line in _block(value))
