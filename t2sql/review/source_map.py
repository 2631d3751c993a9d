"""From a place in a model's compiled SQL to the place in its file, which has Jinja."""

import re
from bisect import bisect_right
from difflib import SequenceMatcher
from functools import cached_property

from t2sql.check.report import Span

_JINJA = r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}"
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_TOKEN = re.compile(rf"{_JINJA}|\w+|\S", re.DOTALL)
_LEAST_PLAIN_TEXT = 6  # in a templated line, for a compiled line that fits it to be taken as its output

Piece = re.Match[str]


class SourceMap:
    """Lines are matched first, then the words of the lines that differ."""

    def __init__(self, compiled: str, source: str) -> None:
        self._compiled, self.text = compiled, source

    def span(self, span: Span | None) -> Span | None:
        """Text that a macro or an expression gave is placed at that call."""
        if span is None or self._compiled == self.text:
            return span
        if not self._source_lines or not self._compiled_lines:
            return None
        first, last = self._place(span.start)[0], self._place(span.end - 1)[0]
        return Span(first.start, max(first.end, last.end))

    def line(self, span: Span | None) -> int | None:
        found = self.span(span)
        return self.text.count("\n", 0, found.start) + 1 if found else None

    def end_of(self, offset: int) -> int | None:
        """Where the word that ends at `offset` ends in the file. None unless it is written there as such."""
        place, is_exact = self._place(offset - 1)
        return place.end if is_exact else None

    def _place(self, offset: int) -> tuple[Span, bool]:
        ours, theirs = self._compiled_lines, self._source_lines
        at = _index_at(ours, offset)
        kind, first, last, low, high = next(block for block in self._blocks if block[1] <= at < block[2])
        if kind == "equal":
            start = theirs[low + at - first].start() + min(offset, ours[at].end() - 1) - ours[at].start()
            return Span(start, start + 1), True
        if template := self._template_of(ours[at][0], low, high):
            return _among_words(_words([ours[at]]), _words([template]), offset)
        nearby = theirs[low:high] or [theirs[min(low, len(theirs) - 1)]]
        return _among_words(_words(ours[first:last]), _words(nearby), offset)

    def _template_of(self, line: str, low: int, high: int) -> Piece | None:
        """The one line of the file that can have given it. A loop gives many lines from one."""
        for lines in (self._source_lines[low:high], self._source_lines):
            fitting = [each for each in lines if _can_give(each[0], line)]
            if len(fitting) == 1:
                return fitting[0]
        return None

    @cached_property
    def _blocks(self) -> list[tuple[str, int, int, int, int]]:
        return _opcodes(self._compiled_lines, self._source_lines)

    @cached_property
    def _compiled_lines(self) -> list[Piece]:
        return list(_LINE.finditer(self._compiled))

    @cached_property
    def _source_lines(self) -> list[Piece]:
        return list(_LINE.finditer(self.text))


def first_difference(old: str, new: str) -> Span | None:
    """The first line of `new` that `old` lacks, or that follows a line which is gone."""
    ours, theirs = list(_LINE.finditer(new)), list(_LINE.finditer(old))
    at = next((first for kind, first, *_ in _opcodes(ours, theirs) if kind != "equal"), None)
    return Span(*ours[min(at, len(ours) - 1)].span()) if ours and at is not None else None


def _among_words(ours: list[Piece], theirs: list[Piece], offset: int) -> tuple[Span, bool]:
    at = _index_at(ours, offset)
    kind, first, _, low, high = next(block for block in _opcodes(ours, theirs) if block[1] <= at < block[2])
    if kind == "equal":
        return Span(*theirs[low + at - first].span()), True
    nearby = theirs[low:high] or [theirs[max(low - 1, 0)]]
    call = next((word for word in nearby if word[0].startswith("{{")), nearby[0])
    return Span(*call.span()), False


def _can_give(template: str, line: str) -> bool:
    first, *others = parts = [part.strip() for part in re.split(_JINJA, template)]
    if sum(map(len, parts)) < _LEAST_PLAIN_TEXT or not line.startswith(first):
        return False
    at = len(first)
    for part in others:
        if (at := line.find(part, at)) < 0:
            return False
        at += len(part)
    return line.endswith(others[-1]) if others else at == len(line)


def _words(lines: list[Piece]) -> list[Piece]:
    return list(_TOKEN.finditer(lines[0].string, lines[0].start(), lines[-1].end()))


def _opcodes(ours: list[Piece], theirs: list[Piece]) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, [it[0] for it in ours], [it[0] for it in theirs]).get_opcodes())


def _index_at(pieces: list[Piece], offset: int) -> int:
    return max(bisect_right(pieces, offset, key=re.Match.start) - 1, 0)
