"""Values from permitted columns: those that a prompt may show, and the check of a query's filters."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlglot import exp

from t2sql.answer import Answer
from t2sql.catalog import Catalog
from t2sql.catalog.search import Found, SearchIndex, ValueMatch
from t2sql.check.bind.resolve import resolve
from t2sql.check.bind.statement import Statement
from t2sql.check.rejection import Rejected
from t2sql.errors import Stop
from t2sql.language.forms import name_words
from t2sql.llm.schema import listed_values
from t2sql.plan.values import MAX_LENGTH, ValueIndex
from t2sql.query.types import Compare, Query
from t2sql.query.walk import nodes_of
from t2sql.text import nearest

MODELS_READ = 10  # of the likeliest: reading a model's values costs a query
MOST_CATEGORIES = 20
MOST_NEAREST = 5
ROWS_PER_CATEGORY = 3

_CATEGORY_WORDS = frozenset({"category", "code", "flag", "kind", "status", "type"})
_CASES: dict[type[exp.Expr], Callable[[str], str]] = {exp.Lower: str.lower, exp.Upper: str.upper}


@dataclass(frozen=True)
class _Filter:
    model: str
    column: str
    value: str
    case: Callable[[str], str] = str  # what the query does to the column before it compares


@dataclass(frozen=True)
class UnknownValue:
    place: str  # model.column
    value: str
    nearest: tuple[str, ...]
    offered: tuple[str, ...]  # what the model may be told that the column holds
    may_be_meant: bool  # it is declared, or the model is offered every value that it could mean instead

    @property
    def is_misspelt(self) -> bool:
        return bool(nearest(self.value, self.nearest, 0.85))

    @property
    def spoils_result(self) -> bool:
        """A count of 'USA' is 0 where the data says 'United States'."""
        return self.is_misspelt or not self.may_be_meant

    @property
    def message(self) -> str:
        hint = f" The nearest: {', '.join(map(repr, self.nearest))}." if self.nearest else ""
        return f"{self.place} has no value {self.value!r}.{hint}"


def search_with_values(search: SearchIndex, index: ValueIndex, question: str, limit: int) -> Found:
    """Searches again if the question holds values from the data of the likeliest models."""
    found = search.search(question, limit=limit)
    everything = list(index.catalog.models)
    models = everything if len(everything) <= 3 * MODELS_READ else found.models[:MODELS_READ]
    matches = [
        ValueMatch(match.model, match.column, match.value)
        for match in index.among(models).within(question)
        # A lone letter, a number or a model's name is in many questions by chance.
        if len(match.value) > 1 + match.value.isascii() and not match.value.isdigit()
        if not index.catalog.ref(match.value)
    ]
    return search.search(question, matches, limit) if matches else found


class Values:
    def __init__(self, catalog: Catalog, index: ValueIndex, may_send: bool) -> None:
        self._catalog, self._index, self._may_send = catalog, index, may_send

    def search(self, search: SearchIndex, question: str, limit: int) -> Found:
        if not self._may_send:
            return search.search(question, limit=limit)
        return search_with_values(search, self._index, question, limit)

    def categories(self, model: str) -> Iterator[tuple[str, list[str]]]:
        """Undeclared values of the columns that sort rows into a few kinds."""
        if not self._may_send:
            return
        is_lookup = model in self.lookups_of(model)
        for column, counts in self._index.among([model]).tables[model].columns.items():
            declared = self._catalog.models[model].field(column)
            is_label = is_lookup and 0 < len(counts) <= MOST_CATEGORIES
            if declared and not declared.accepted_values and (is_label or _is_category(column, counts)):
                yield column, sorted(counts)

    def described(self, model: str, column: str, like: str) -> str:
        """All of a column's values if they are a few kinds, else only the nearest to `like`."""
        place = f"{model}.{column}"
        declared = self._catalog.models[model].field(column)
        if kinds := (declared and declared.accepted_values) or dict(self.categories(model)).get(column):
            return f"{place} holds {listed_values(kinds)}"
        test = _Filter(model, column, like[:MAX_LENGTH])
        if not (self._may_send and like and (held := self._held(test))):
            hint = " Give `like` to find the nearest." * (self._may_send and not like)
            return f"The values of {place} are not shown.{hint}"
        alike = nearest(test.value, sorted(held), 0.7, limit=MOST_NEAREST, in_part=True)
        return f"The values of {place} nearest to {listed_values([test.value])}: {listed_values(alike)}"

    def lookups_of(self, model: str) -> list[str]:
        """The models that define codes, of those at the parent's end of one of the model's joins."""
        joins = self._catalog.joins_of(model)
        return [join.parent for join in joins if all(map(_is_named_as_category, join.parent_columns))]

    def unknown_in(self, answer: Answer) -> tuple[UnknownValue, ...]:
        """The texts that the answer's query tests for, and that no row holds."""
        filters = _filters_of_query(answer.query) if answer.query else self._filters_of_sql(answer)
        asked = dict.fromkeys(each for each in filters if 0 < len(each.value) <= MAX_LENGTH)
        unknown = []
        for each in asked:
            found = self._unknown(each)
            # `in ('Open', 'open')` has it both ways.
            if found and not (found.is_misspelt and replace(each, value=found.nearest[0]) in asked):
                unknown.append(found)
        return tuple(unknown)

    def _unknown(self, test: _Filter) -> UnknownValue | None:
        model = self._catalog.models.get(test.model)
        column = model.field(test.column) if model else None
        held = self._held(test) if column else None
        if column is None or held is None:
            return None
        counts: Counter[str] = Counter()
        for value, rows in held.items():
            counts[test.case(value)] += rows
        if test.value in counts:
            return None
        alike = tuple(nearest(test.value, sorted(counts), 0.7, limit=MOST_NEAREST, in_part=True))
        is_listed = bool(self._index.column(test.model, test.column)) and _is_category(test.column, counts)
        offered = dict.fromkeys([*alike, *(sorted(counts) if is_listed else ())]) if self._may_send else {}
        may_be_meant = test.value in map(test.case, column.accepted_values) or (is_listed and self._may_send)
        return UnknownValue(f"{test.model}.{test.column}", test.value, alike, tuple(offered), may_be_meant)

    def _held(self, test: _Filter) -> dict[str, int] | None:
        """The column's values with their row counts, or those like the filter's. None if they are unknown."""
        table = self._index.among([test.model], fresh=True).tables[test.model]
        if test.column not in table.unlisted or test.column not in table.columns:
            return table.columns.get(test.column)
        if not table.failed:
            with suppress(Stop):
                return self._index.search(self._catalog.models[test.model], test.column, [test.value])
        return None

    def _filters_of_sql(self, answer: Answer) -> Iterator[_Filter]:
        with suppress(Rejected):
            statement = resolve(answer.checked_sql or "", self._catalog)
            for test in statement.find(exp.EQ, exp.NEQ, exp.In):
                yield from _filters_of_test(test, statement)


def _is_category(column: str, counts: dict[str, int]) -> bool:
    """A small table's names are few too, but they are its rows, and rows are never sent."""
    repeats = sum(counts.values()) >= ROWS_PER_CATEGORY * len(counts)
    return 0 < len(counts) <= MOST_CATEGORIES and (repeats or _is_named_as_category(column))


def _is_named_as_category(column: str) -> bool:
    return not _CATEGORY_WORDS.isdisjoint(name_words(column)[-1:])


def _filters_of_query(query: Query) -> Iterator[_Filter]:
    for node in nodes_of(query):
        if isinstance(node, Compare) and node.op in ("=", "!=", "in", "not_in"):
            texts = (value for value in node.values if isinstance(value, str))
            yield from (_Filter(node.field.model, node.field.column.lower(), text) for text in texts)


def _filters_of_test(test: exp.Expr, statement: Statement) -> Iterator[_Filter]:
    sides = list(test.iter_expressions())
    for side in sides:
        case = _CASES.get(type(side))
        if origin := statement.origin(side.this if case else side):
            yield from (_Filter(*origin, other.name, case or str) for other in sides if other.is_string)
