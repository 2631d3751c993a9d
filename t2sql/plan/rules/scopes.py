"""The tree of "has a related row that ...": built by `restrictions`, and turned into conditions here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from operator import eq, ge, gt, le, lt, ne
from typing import cast

from t2sql.catalog.types import Metric
from t2sql.plan.parts import EDGE, Part, Reading, at
from t2sql.plan.rules.averages import group_average
from t2sql.plan.rules.conditions import not_deleted, routed
from t2sql.plan.rules.limits import comparisons, thresholds
from t2sql.plan.rules.routes import may_be_missing, via_of
from t2sql.plan.schema import is_to_one
from t2sql.query.graph import Path
from t2sql.query.types import (
    Among,
    Compare,
    Condition,
    Exists,
    Field,
    Group,
    Not,
    Ordering,
    Period,
    Query,
    Threshold,
)

Conditions = tuple[Condition, ...]
_TESTS = {"<": lt, "<=": le, "=": eq, "!=": ne, ">": gt, ">=": ge}


@dataclass(eq=False)
class Scope:
    """Rows of one model that the question speaks of: those measured or listed, or related ones."""

    model: str
    opener: Part  # the noun, verb or threshold that brought it up
    parent: Scope | None = None
    path: Path | None = None  # from the parent; for a threshold, to it
    negated: bool = False
    conditions: list[Condition] = field(default_factory=list)
    each: list[Conditions] = field(default_factory=list)  # "both A and B": a related row for each
    children: list[Scope] = field(default_factory=list)
    verb: Part | None = None  # names the date that a period would be on
    dated: str = ""  # the kind of verb which says that a period is about when its rows came to be
    extreme: Part | None = None  # "first" or "last", if only that row is meant
    attribute: Field | None = None  # what is tested is all the parent's rows that share this value

    @property
    def many(self) -> bool:
        """A row of the parent may have several of its rows, so it becomes an existence test."""
        return bool(
            self.attribute or self.opener.tag == "threshold" or (self.path and not is_to_one(self.path))
        )

    @property
    def tested(self) -> bool:
        """It lies inside an existence test."""
        return any(scope.many for scope in self.chain())

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def tree(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.tree()


class Tree:
    """The scopes of one measure or list, and how far the question has been read."""

    def __init__(self, reading: Reading, head: Part, parts: list[Part]) -> None:
        self.reading, self.schema, self.head, self.parts = reading, reading.schema, head, parts
        self.root = self.current = Scope(head.model, head)
        self.previous = EDGE
        self.negation: Part | None = None  # waits for what it negates

    def following(self, part: Part) -> Part:
        index = next((n for n, other in enumerate(self.parts) if other.start == part.start), len(self.parts))
        return at(self.parts, index + 1)

    def open_scope(self, model: str) -> Scope | None:
        return next((scope for scope in self.current.chain() if scope.model == model), None)

    def metric_of(self, scope: Scope) -> Metric | None:
        """The one that is measured, or that a threshold is on."""
        if scope.opener.tag == "threshold":
            return self.schema.metric(scope.opener.inner[0].measure)
        return self.schema.metric(self.head.measure) if scope is self.root else None

    def subject(self) -> Scope:
        """The nearest scope that is not inside an existence test."""
        tests = [scope for scope in self.current.chain() if scope.many or scope.negated]
        return (tests[-1].parent or self.root) if tests else self.current

    def roles(self, verb: Part, parent: str) -> tuple[str, ...]:
        """The foreign key by which the verb leads to `parent`, if it names one."""
        links = self.schema.graph.links.to_parents(verb.model)
        return tuple(link.name for link in links if link.name == verb.arg and link.parent == parent)

    def is_own(self, verb: Part) -> bool:
        """The verb says only that its model's rows came to be."""
        return (
            "whole" in verb.traits
            or bool(verb.arg)
            or verb.column in (time.column for time in self.schema.times(verb.model))
        )

    def parent_for(self, part: Part, relative: bool) -> Scope:
        schema, current = self.schema, self.current
        reached = next((s for s in current.chain() if schema.reaches(s.model, part.model, part.via)), None)
        if reached and (reached is current or not relative):
            return reached
        if not any(scope.many or scope.negated for scope in current.chain()):
            return current if relative or "modifier" in part.traits else self.root
        for scope in current.chain():
            paths = schema.graph.paths(scope.model, part.model, part.via)
            if scope is self.subject() or (paths and paths[0].kind != "shared"):
                if scope is not current and self.previous.tag == "verb" and part.only("a", "both"):
                    raise self.reading.unfit(part)  # the verb's object has nothing to do with the verb
                return scope
        return self.root

    def holder(self, part: Part) -> Scope | None:
        """The innermost open scope that has one row of the part's model, other than through an outer one."""
        current, paths = self.current, self.schema.graph.paths
        scopes = [current] if "modifier" in part.traits else list(current.chain())
        if self.previous.via and part.has("of") and part.model == self.root.model:
            return self.root  # "the parent of Alpha" is not called Alpha
        if current.tested:  # what a clause says of a related row is not about the measured one
            scopes = scopes[: scopes.index(subject) + 1] if (subject := self.subject()) in scopes else scopes
        found = [scope for scope in scopes if self.schema.reaches(scope.model, part.model, part.via)]
        if part.has("that", "with") and current not in found and current.parent and not current.many:
            return None
        for inner, outer in pairwise(found):
            passed = [step.target for step in paths(inner.model, part.model, part.via)[0].steps]
            if outer.model in passed and (inner.many or "bare" not in inner.opener.traits):
                continue
            direct = [step.target for step in paths(outer.model, part.model, part.via)[0].steps] == [
                part.model
            ]
            clear = inner.many or inner.opener.via or part.has("of", "that", "from", "with")
            if passed and direct and not part.via and (inner.negated or not clear):
                raise self.reading.ambiguous(part)  # "visits by members at North": whose branch?
            return inner
        return found[-1] if found else None

    def attach(self, scope: Scope) -> Scope:
        assert scope.parent
        scope.negated, self.negation = bool(self.negation), None
        scope.parent.children.append(scope)
        return scope


def conditions_of(reading: Reading, root: Scope) -> Conditions:
    return tuple(dict.fromkeys(condition for variant in _variants(reading, root) for condition in variant))


def _variants(reading: Reading, scope: Scope) -> list[Conditions]:
    """What one row of the scope must meet; several sets of that where "both" needs several rows."""
    choices = [scope.each or [()], *(_seen_from_parent(reading, child) for child in scope.children)]
    return [(*scope.conditions, *(c for picked in chosen for c in picked)) for chosen in product(*choices)]


def _seen_from_parent(reading: Reading, scope: Scope) -> list[Conditions]:
    variants = _variants(reading, scope)
    tests = [_test(reading, scope, where) for where in variants]
    if not scope.many and not scope.negated:
        return tests
    together = tuple(condition for test in tests for condition in test)
    if scope.negated:
        return [
            together[0].conditions
            if len(together) == 1 and isinstance(together[0], Not)
            else (Not(together),)
        ]
    return [together] if not scope.parent or not scope.parent.tested else tests


def _test(reading: Reading, scope: Scope, where: Conditions) -> Conditions:
    assert scope.parent
    if scope.attribute:
        return (Among(scope.attribute, Query(groups=(Group(scope.attribute),), where=where)),)
    assert scope.path
    if scope.opener.tag == "threshold":
        return _threshold(reading, scope, where)
    via = via_of(reading, scope.parent.model, scope.path)
    if scope.model == scope.parent.model and via and not scope.many:
        return _of_own_kind(reading, scope, where, via)
    if scope.extreme:
        return _extreme(reading, scope, where, via)
    if not scope.many and not scope.negated:
        optional = may_be_missing(reading, scope.path)
        if not where:
            return (
                (Exists(scope.model, (), via),) if optional and "grouped" not in scope.opener.traits else ()
            )
        if all(_is_plain(condition, scope.model, optional) for condition in where):
            return tuple(routed(condition, via) for condition in where)
    return (Exists(scope.model, where, via),)


def _extreme(reading: Reading, scope: Scope, where: Conditions, via: tuple[str, ...]) -> Conditions:
    """The first row is in a period if some row is, and none is earlier. So too for the last."""
    assert scope.extreme
    periods = [condition for condition in where if isinstance(condition, Period)]
    if (
        len(periods) != 1
        or len(where) > 1 + len(not_deleted(reading, scope.model))
        or not scope.many
        or scope.negated
    ):
        raise reading.unfit(scope.extreme)
    period = periods[0]
    first = scope.extreme.arg == "time least"
    outside = Period(None, period.start, period.field) if first else Period(period.end, None, period.field)
    others = tuple(outside if condition is period else condition for condition in where)
    beyond = (Not((Exists(scope.model, others, via),)),) if outside.start or outside.end else ()
    return (Exists(scope.model, where, via), *beyond)


def _of_own_kind(reading: Reading, scope: Scope, where: Conditions, via: tuple[str, ...]) -> Conditions:
    """A row's parent in its own model. `Exists` would look for its children."""
    if len(via) > 1 or not all(_is_plain(condition, scope.model, False) for condition in where):
        raise reading.unfit(scope.opener)
    if "grouped" in scope.opener.traits and not where:
        return ()
    return (
        Compare(Field(scope.model, via[0].rpartition(".")[2]), "not_null"),
        *(routed(c, via) for c in where),
    )


def _is_plain(condition: Condition, model: str, optional: bool) -> bool:
    """It means the same after a join: it is on the model's own column, and fails where there is no row."""
    if not isinstance(condition, Compare | Period) or not condition.field or condition.field.via:
        return False
    keeps_nulls = isinstance(condition, Compare) and condition.op in ("!=", "not_in", "is_null")
    return condition.field.model == model and not (optional and keeps_nulls)


def _threshold(reading: Reading, scope: Scope, where: Conditions) -> Conditions:
    assert scope.parent and scope.path
    bound, subject = scope.opener, scope.parent
    measure = bound.inner[0].measure
    key = reading.schema.key(subject.model)
    if measure is None or not (bound.groups or len(key) == 1):
        raise reading.unfit(bound)
    own = (bound.groups and bound.groups[0].field) or Field(subject.model, key[0])
    group = Group(Field(own.model, own.column, via_of(reading, scope.model, scope.path)))
    if "average" in bound.traits:
        if where != not_deleted(reading, scope.model):
            raise reading.unfit(bound)
        test = Threshold(measure, cast(Ordering, bound.arg), group_average(reading, bound, own, group, where))
        return (Among(own, Query((measure,), (group,), where=where, having=(test,))),)
    having = thresholds(reading, bound, measure)
    if not holds_for_zero(reading, bound):
        return (Among(own, Query((measure,), (group,), where=where, having=having)),)
    if len(having) > 1:
        raise reading.unfit(bound)
    opposite = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">": "<=", ">=": "<"}[bound.arg]
    having = thresholds(reading, bound.but(arg=opposite), measure)
    return (Not((Among(own, Query((measure,), (group,), where=where, having=having)),)),)


def holds_for_zero(reading: Reading, bound: Part) -> bool:
    """A threshold such as "fewer than 3" is true of those that have none, and they are in no group."""
    tallies = reading.schema.tallies(bound.inner[0].measure)
    return tallies and all(_TESTS[op](0, value) for op, value in comparisons(bound))
