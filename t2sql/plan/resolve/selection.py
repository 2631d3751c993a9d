"""The rows that a phrase speaks of, and how their conditions are carried to the rows that they relate to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from t2sql.plan.meaning import Did, Phrase, Top, Word
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.schema import is_to_one
from t2sql.query.graph import Path
from t2sql.query.types import (
    AnyOf,
    Compare,
    CompareFields,
    Condition,
    Conditions,
    Exists,
    Field,
    Group,
    Measure,
    Not,
    Period,
)

SAME = Path((), "same")
_OPPOSITES = {"=": "!=", "in": "not_in", "is_null": "not_null"}
_OPPOSITES |= {other: op for op, other in _OPPOSITES.items()}


class Test(NamedTuple):
    """A measure with its `Limit` or `Top`, to be taken for each row. `clause` says which events count."""

    phrase: Phrase
    clause: Did | None = None


class Ranking(NamedTuple):
    top: Top
    by: Field | Test | None  # None: a `By` beside it says


@dataclass(eq=False)
class Selection:
    model: str
    word: Word  # what its modifiers are said of
    outer: Selection | None = None
    path: Path = SAME  # from `outer`
    measure: Measure | None = None  # where these are the rows of a measure
    is_named: bool = False  # a noun stands for these rows
    kind: Field | None = None  # the question speaks of this column's values as things: "which countries"
    role: str = ""
    verb: Word | None = None
    date: Field | None = None  # the one that a verb or "based on" names
    is_dated: bool = False  # a period or a time group has used it
    is_negated: bool = False
    where: list[Condition] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    ranking: Ranking | None = None

    def inner(self, model: str, word: Word, path: Path = SAME, **fields: object) -> Selection:
        """Rows that are related to these. With no path they are the same rows, under other words."""
        made = Selection(model, word, self, path, is_negated=self.is_negated)
        if not path.steps:
            made.measure, made.date, made.verb, made.kind = self.measure, self.date, self.verb, self.kind
        return replace(made, **fields)  # type: ignore[arg-type]

    def rank(self, reading: Reading, top: Top, by: Field | Test | None) -> None:
        """In "the top 5 vans with the highest mileage", one word says how many and another by what."""
        if self.ranking:
            (counting, unsaid), (top, by) = sorted(
                [self.ranking, Ranking(top, by)], key=lambda it: it.by is not None
            )
            if unsaid is not None or (top.count and counting.count) or not counting.descending:
                raise reading.unfit(top.word)
            top = top._replace(count=top.count or counting.count, is_open=counting.is_open)
        self.ranking = Ranking(top, by)

    def chain(self) -> Iterator[Selection]:
        yield self
        if self.outer:
            yield from self.outer.chain()

    def same_rows(self) -> Iterator[Selection]:
        for rows in self.chain():
            yield rows
            if rows.path.steps:
                return

    @property
    def root(self) -> Selection:
        return self.outer.root if self.outer else self


def carry_out(reading: Reading, rows: Selection, *, must_exist: bool = True) -> None:
    """Makes its conditions and groups those of the outer rows."""
    outer, path = rows.outer, rows.path
    assert outer
    outer.groups += [replace(it, field=carried(reading, rows, it.field)) for it in rows.groups]
    if not path.steps:
        outer.where += rows.where
    elif is_to_one(path):
        outer.where += [_carried_condition(reading, rows, condition) for condition in rows.where]
        if must_exist and not rows.groups and not any(map(_rejects_null, rows.where)):
            outer.where += presence(reading, rows)
    elif rows.groups:  # The conditions must hold for the very row that gives the group.
        if not all(map(_is_plain, rows.where)):
            raise reading.unfit(rows.word)
        outer.where += [_carried_condition(reading, rows, condition) for condition in rows.where]
        outer.where += [Compare(carried(reading, rows, it.field), "not_null") for it in rows.groups[:1]]
    else:
        outer.where.append(Exists(rows.model, tuple(rows.where), _via(reading, outer.model, path, True)))


def carried(reading: Reading, rows: Selection, inner: Field | None) -> Field:
    """A field of the rows, as the outer rows see it."""
    if not rows.path.steps:
        return inner  # type: ignore[return-value]
    assert inner and rows.outer
    onward = reading.schema.graph.paths(rows.model, inner.model, inner.via)
    return seen_by(reading, rows.outer.model, inner, rows.path, *onward[:1])


def seen_by(reading: Reading, source: str, target: Field, *paths: Path) -> Field:
    steps = tuple(step for path in paths for step in path.steps)
    return replace(target, via=_via(reading, source, Path(steps, paths[0].kind)))


def presence(reading: Reading, rows: Selection) -> Conditions:
    """That an outer row has one of these rows, unless a `not_null` test says that all have."""
    steps, column = rows.path.steps, reading.schema.column
    if all(
        step.up and all(column(step.source, it).not_null for it in step.link.child_columns) for step in steps
    ):
        return ()
    if len(steps) == 1 and steps[0].up:
        return (Compare(Field(steps[0].source, steps[0].link.child_columns[0]), "not_null"),)
    return (Compare(carried(reading, rows, Field(rows.model, steps[-1].pairs[0][1])), "not_null"),)


def pins(condition: Condition, field: Field) -> bool:
    return isinstance(condition, Compare) and condition.op == "=" and condition.field == field


def negated(conditions: Sequence[Condition]) -> Condition:
    match conditions:
        case [Compare(op=op, part=None) as test] if op in _OPPOSITES:
            return replace(test, op=_OPPOSITES[op])  # type: ignore[arg-type]
    return Not(tuple(conditions))


def all_of(conditions: Sequence[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else Not((Not(tuple(conditions)),))


def any_of(options: Iterable[Condition]) -> Condition:
    found = tuple(dict.fromkeys(options))
    return found[0] if len(found) == 1 else AnyOf(found)


def _via(reading: Reading, source: str, path: Path, children_first: bool = False) -> tuple[str, ...]:
    """Empty where the path would be taken anyway, or a shorter one that only skips models by a copied key."""
    if not path.steps:
        return ()
    usual = reading.schema.graph.paths(source, path.steps[-1].target, children_first=children_first)
    if len(usual) == 1 and usual[0].steps:
        passed = {step.target for step in usual[0].steps} < {step.target for step in path.steps}
        last, own = usual[0].steps[-1].link, path.steps[-1].link
        is_copy = passed and is_to_one(path) and last.child_columns == own.child_columns
        if usual[0].steps == path.steps or (is_copy and all(step.up for step in path.steps)):
            return ()
    return path.via


def _carried_condition(reading: Reading, rows: Selection, condition: Condition) -> Condition:
    assert rows.outer
    match condition:
        case AnyOf() | Not():
            inner = tuple(_carried_condition(reading, rows, each) for each in condition.conditions)
            return replace(condition, conditions=inner)
        case CompareFields():
            left, right = (carried(reading, rows, side) for side in (condition.left, condition.right))
            return replace(condition, left=left, right=right)
        case Exists():
            if any(step.link.child == step.link.parent for step in rows.path.steps):
                raise reading.unfit(rows.word)  # `Exists` follows such a key to the children
            return Exists(rows.model, (condition,), _via(reading, rows.outer.model, rows.path, True))
    return replace(condition, field=carried(reading, rows, condition.field))


def _rejects_null(condition: Condition) -> bool:
    if isinstance(condition, AnyOf):
        return all(map(_rejects_null, condition.conditions))
    is_negative = isinstance(condition, Compare) and condition.op in ("!=", "not_in", "is_null")
    return not (is_negative or isinstance(condition, Not))


def _is_plain(condition: Condition) -> bool:
    if isinstance(condition, AnyOf):
        return all(map(_is_plain, condition.conditions))
    return not isinstance(condition, Not | Exists) and not (
        isinstance(condition, Period) and not condition.field
    )
