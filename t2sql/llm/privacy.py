"""Keeping hidden names and cell values out of what is sent."""

import re
from collections.abc import Iterator

from sqlglot import Parser, Tokenizer

from t2sql.catalog import Catalog

MARK = "[hidden]"

_NAME = re.compile(r"[A-Za-z0-9_]+(?:\.[A-Za-z0-9_]+)?")
# What warehouses' complaints about a query are made of.
_ERROR_WORDS = """a added aggregate aggregated aggregates allowed ambiguous an analysis appear applied are
argument arguments at bad be because been binder bounds call called calls can candidate cannot casts catalog
characters clause column columns compare comparison compilation constant contain conversion convert
correlated could did different division do does entry error exception exist expected explicit expression
expressions extra failed failure field flag format found function functions given has have identifier
implemented incompatible input invalid it list literal loss malformed many match matches matching may might
mismatch missing mix more multiple multiplication must name named near need needs negative neither nested
no non nor not number of one only operand operator out overflow parameter parse parser part position query
range recognized reference referenced references rejected require required requires resolve resolved result
returned same scalar should signature source specified specifier statement string subquery support supported
syntax target than that the to too type types unexpected unique unknown unrecognized unresolved unsupported
used valid value warehouse was which yet you zero"""
_SAFE_WORDS = frozenset(
    word.lower() for text in (_ERROR_WORDS, *Tokenizer.KEYWORDS, *Parser.FUNCTIONS) for word in text.split()
)


class HiddenNames:
    """Removing a hidden column from the catalog is not enough: other text may still name it."""

    def __init__(self, everything: Catalog, visible: Catalog) -> None:
        names = visible.derived("hidden-names", lambda: _hidden_names(everything, visible))
        self._simple = {name for name in names if _NAME.fullmatch(name)}
        others = sorted(names - self._simple, key=len, reverse=True)
        self._others = re.compile("|".join(map(re.escape, others)) or "(?!)", re.IGNORECASE)

    def scrub(self, text: str) -> str:
        return _NAME.sub(self._scrubbed, self._others.sub(MARK, text))

    def named_in(self, text: str) -> bool:
        return self.scrub(text) != text

    def _scrubbed(self, name: re.Match[str]) -> str:
        if name[0].lower() in self._simple:
            return MARK
        parts = re.split(r"(\.|__)", name[0])  # `model.column`, and MetricFlow's `entity__dimension`
        return "".join(MARK if part.lower() in self._simple else part for part in parts)


def without_cells(message: str, sql: str) -> str:
    """A warehouse's error may hold a cell, quoted or not. Only words known not to be data are kept."""
    known = _SAFE_WORDS | set(re.findall(r"\w+", sql.lower()))
    masked = re.sub(r"\w+", lambda word: word[0] if word[0].lower() in known else "…", message)
    return re.sub(r"…(?:\W{1,3}…)+", "…", masked)


def _hidden_names(everything: Catalog, visible: Catalog) -> frozenset[str]:
    shown = {*visible.models, *visible.metrics, *visible.saved_queries}
    for model in visible.models.values():
        shown.update(model.columns, model.computed)
    return frozenset({name.lower() for name in _withheld(everything, visible)} - {n.lower() for n in shown})


def _withheld(everything: Catalog, visible: Catalog) -> Iterator[str]:
    # Outside the role's models, a plain word such as `date` says nothing, and is needed in descriptions.
    things = (*everything.models, *everything.metrics, *everything.saved_queries)
    yield from (name for name in things if "_" in name)
    for name, model in everything.models.items():
        seen = visible.models.get(name)
        for key, column in (model.columns | model.computed).items():
            if seen and not seen.field(key):
                yield from (key, f"{name}.{key}")
            elif not seen and (column.sensitivity or "_" in key):
                yield key
