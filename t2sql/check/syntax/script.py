"""SQL text as tokens, with each `{{ ref() }}` or `{{ source() }}` read as one name."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from threading import get_ident

from sqlglot import Dialect, Tokenizer, exp
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from t2sql.check.rejection import Rejected, invalid
from t2sql.check.report import Span

MAX_CHARACTERS = 200_000
MAX_TOKENS = 30_000
MAX_NESTING = 40
MAX_DEPTH = 250

_JINJA_CALL = re.compile(
    r"""\{\{[-+]?\s*(?P<call>(?:ref|source)\s*\(\s*(?:TEXT\s*,\s*)?(?P<name>TEXT)\s*
    (?:,\s*(?:v|version)\s*=\s*(?:TEXT|[\d.]+)\s*)?(?:,\s*)?\))\s*-?\}\}""".replace(
        "TEXT", r"""(?:'[^'\\\n]{1,300}'|"[^"\\\n]{1,300}")"""
    ),
    re.VERBOSE,
)
_JINJA_START = re.compile(r"\{[{%#]")
_UNUSUAL_CHARACTER = re.compile(r"[^\t\n -\"$-~]")  # `#`, control characters, and all beyond ASCII
_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
_JOIN_WORDS = {"join", "inner", "outer", "left", "right", "full", "cross", "natural", "semi", "anti", "asof"}


@dataclass(frozen=True)
class Call:
    """A `ref()` or `source()` with literal arguments."""

    text: str
    name: str  # of the model or the source's table


class Script:
    def __init__(self, text: str, dialect: str, team_functions: frozenset[str] = frozenset()) -> None:
        if len(text) > MAX_CHARACTERS:
            raise too_large(f"is longer than {MAX_CHARACTERS:,} characters")
        self.text = text
        self.dialect = dialect
        self.team_functions = team_functions  # `access.functions`, in lower case
        self.calls: dict[int, Call] = {}  # by offset
        without_bom = " " + text[1:] if text.startswith("\ufeff") else text
        try:
            self.tokens = _tokenizer(dialect, get_ident()).tokenize(without_bom)
        except TokenError:
            raise invalid("syntax", "The SQL has a quote or a comment that is never closed.") from None
        if len(self.tokens) > MAX_TOKENS:
            raise too_large(f"has more than {MAX_TOKENS:,} tokens")
        self._may_hold_comment = _may_hold_comment(text)
        if self._may_hold_comment:
            self._drop_comments()
        if "{" in text:
            self.tokens = list(self._with_calls_joined())
        if text.count("(") + text.count("[") + text.count("{") > MAX_NESTING:
            self._refuse_deep_nesting()
        self._starts = [token.start for token in self.tokens]
        paren = TokenType.L_PAREN
        # The index of each opening round bracket.
        self.parens = (
            [n for n, token in enumerate(self.tokens) if token.token_type is paren] if "(" in text else []
        )

    @property
    def end(self) -> int:
        """Of the query, before any semicolon."""
        last = len(self.tokens) - 1
        while self.tokens[last].token_type is TokenType.SEMICOLON:
            last -= 1
        return self.tokens[last].end + 1

    def span(self, node: exp.Expr) -> Span | None:
        """The text of a node. Only names and literals know their place, so this grows from them."""
        placed = [start for part in node.dfs() if (start := part.meta_get("start")) is not None]
        if not placed:
            return None
        first = self.index_at(min(placed))
        last = self.index_at(max(placed) + 1) - 1
        if self.type_at(last + 1) is TokenType.L_PAREN and isinstance(node, exp.Func):
            last += 1
        is_unplaced_call = isinstance(node, exp.AggFunc) and node.meta_get("start") is None  # string_agg
        if is_unplaced_call and first > 1 and self.type_at(first - 1) is TokenType.L_PAREN:
            first -= 2
        first, last = self._balanced(min(first, last), last)
        while isinstance(node, exp.Join) and first and self.tokens[first - 1].text.lower() in _JOIN_WORDS:
            first -= 1
        return Span(self.tokens[first].start, self.tokens[last].end + 1)

    def function_name(self, call: exp.Expr | None) -> str | None:
        """As it is written, in lower case. The parser gives some functions another name."""
        start = call.meta_get("start") if isinstance(call, exp.Func) else None
        return self.text[start : call.meta["end"] + 1].lower() if call and start is not None else None

    def comments(self) -> Iterator[Span]:
        """The stretches between tokens that hold more than white space."""
        ends = [0, *(token.end + 1 for token in self.tokens)]
        for start, end in zip(ends, [*self._starts, len(self.text)], strict=True):
            if start < end and self.text[start:end].strip(" \t\n"):
                yield Span(start, end)

    def rewritten(self, edits: Mapping[int, tuple[int, str]]) -> str:
        """The text with `edits` (start -> end, new text), less its comments and final semicolon.

        Engines disagree on where a comment ends, so none is sent to them.
        """
        pieces: list[str] = []
        done, end = self.tokens[0].start, self.end
        if self._may_hold_comment:
            edits = {**self._comment_edits(), **edits}
        for start, (stop, new) in sorted(edits.items()):
            if done <= start < end:
                pieces += (self.text[done:start], new)
                done = stop
        return "".join(pieces) + self.text[done:end]

    def index_at(self, offset: int) -> int:
        """Of the first token that starts at or after `offset`."""
        return bisect_left(self._starts, offset)

    def type_at(self, index: int) -> TokenType | None:
        return self.tokens[index].token_type if 0 <= index < len(self.tokens) else None

    def closer_of(self, index: int) -> int:
        """The index of the bracket that closes the one at `index`."""
        return self._partners.get(index, len(self.tokens) - 1)

    @cached_property
    def _partners(self) -> dict[int, int]:
        partners, opened = {}, []
        for index, token in enumerate(self.tokens):
            if token.token_type in _OPENERS:
                opened.append(index)
            elif token.token_type in _CLOSERS and opened:
                partners[index] = opened.pop()
                partners[partners[index]] = index
        return partners

    def _comment_edits(self) -> dict[int, tuple[int, str]]:
        edits = {}
        for gap in self.comments():
            _, line_end, last_line = self.text[gap.start : gap.end].rpartition("\n")
            indent = last_line[: len(last_line) - len(last_line.lstrip(" \t"))]
            edits[gap.start] = (gap.end, line_end + indent if line_end else " ")
        return edits

    def _drop_comments(self) -> None:
        """The parser takes orders from some, such as `/* sqlglot.meta ... */`."""
        self.tokens = [token for token in self.tokens if token.token_type is not TokenType.HINT]
        for token in self.tokens:
            token.comments = []

    def _balanced(self, first: int, last: int) -> tuple[int, int]:
        partners = [self._partners.get(index, index) for index in range(first, last + 1)]
        opener = min(partners)
        if opener < first:
            first = opener - (self.type_at(opener - 1) is TokenType.VAR)
        return first, max(last, *partners)

    def _with_calls_joined(self) -> Iterator[Token]:
        done = 0
        for token in self.tokens:
            if token.start < done:
                continue
            if not _JINJA_START.match(self.text, token.start):
                yield token
                continue
            match = _JINJA_CALL.match(self.text, token.start)
            if not match:
                raise invalid(
                    "jinja",
                    "Only ref() and source() with literal arguments are resolved; other Jinja is never run.",
                    Span(token.start, token.start + 2),
                    "Write the SQL out, or check a model with `t2sql check --select NAME`.",
                )
            self.calls[token.start], done = Call(match["call"], match["name"][1:-1]), match.end()
            yield Token(TokenType.VAR, match[0], token.line, token.col, token.start, done - 1)

    def _refuse_deep_nesting(self) -> None:
        depth = 0
        for token in self.tokens:
            depth += (token.token_type in _OPENERS) - (token.token_type in _CLOSERS)
            if depth > MAX_NESTING:
                raise too_large(f"nests brackets more than {MAX_NESTING} deep")


@cache
def get_dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


@lru_cache(maxsize=64)
def _tokenizer(dialect: str, _thread: int) -> Tokenizer:
    """Making one takes as long as using it. It keeps state while it works, so threads can't share it."""
    return get_dialect(dialect).tokenizer()


def _may_hold_comment(text: str) -> bool:
    return "--" in text or "/*" in text or "//" in text or bool(_UNUSUAL_CHARACTER.search(text))


def has_other_jinja(text: str) -> bool:
    """Beside `ref()` and `source()`, and also inside strings and comments."""
    return bool(_JINJA_START.search(_JINJA_CALL.sub("", text)))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def token_span(token: Token) -> Span:
    return Span(token.start, token.end + 1)


def too_large(reason: str) -> Rejected:
    return invalid("too-large", f"The SQL {reason}.", help="Split it, or move part of it into a model.")
