"""The FROM and WHERE of a SELECT over one model's rows. No join repeats a row within a group, or drops it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.errors import Stop
from t2sql.query.dialect import Expr, all_of, compare, is_null, one_if
from t2sql.query.draft import Draft, Names
from t2sql.query.graph import Path, Step
from t2sql.query.periods import Offset
from t2sql.query.reading import role_name
from t2sql.query.types import (
    Among,
    AnyOf,
    Compare,
    CompareFields,
    CompareTo,
    Condition,
    Exists,
    Field,
    Group,
    Not,
    Since,
)
from t2sql.query.values import as_time, comparison, within
from t2sql.query.walk import fields_of

Steps = tuple[Step, ...]
Lookup = Callable[[Field], Expr]


class Rows:
    """Parents are joined with LEFT JOIN. The many side is reached through EXISTS when it filters, and
    through a SELECT DISTINCT when it groups."""

    def __init__(self, draft: Draft, model: str, aliases: Names | None = None) -> None:
        self.draft, self.sql, self.graph = draft, draft.sql, draft.graph
        self.model = model
        self._aliases = aliases or Names()
        # BigQuery mistakes a table for an output column of the same name, so callers take those first.
        self.alias = self._aliases.take(short_name(model))
        self.select = exp.Select().from_(self.sql.table(self.graph.model(model), self.alias), copy=False)
        self._joined: dict[Steps, str] = {(): self.alias}
        self._subject: Steps = ()  # leads to the model that conditions are about

    def arrange(
        self,
        groups: Sequence[Group],
        where: Iterable[Condition],
        later: dict[Group, list[Offset]] | None = None,
    ) -> list[Expr]:
        """Applies the conditions, and gives each group's value. `later` moves a group's time forward."""
        conditions = list(where)
        by_branch: dict[Steps, list[Group]] = defaultdict(list)
        for group in groups:
            by_branch[_branch(self.steps_to(group.field))].append(group)
        values: dict[Group, Expr] = {}
        for branch, members in by_branch.items():
            bucket = partial(self._bucket, later or {})
            if branch:
                inside = [each for each in conditions if self._branches(each) == {branch} and _plain(each)]
                conditions = [each for each in conditions if each not in inside]
                values |= self._group_across(branch, members, inside, bucket)
            else:
                values |= {group: bucket(group, self.column) for group in members}
        self.select.where(*self._tests(conditions), copy=False)
        return [values[group] for group in groups]

    def column(self, field: Field) -> Expr:
        return self._column_at(self.steps_to(field), field)

    def resolve(self, field: Field | None) -> Field:
        return field or self.graph.time_field(self._subject[-1].target if self._subject else self.model)

    def steps_to(self, wanted: Field | None) -> Steps:
        field = self.resolve(wanted)
        # Inside an EXISTS, a model on the way to its subject means the row that is already there.
        passed = [self.model, *(step.target for step in self._subject)]
        if field.model in passed and not field.via:
            return self._subject[: len(passed) - 1 - passed[::-1].index(field.model)]
        return self._subject + self._explained(self.graph.path(passed[-1], field.model, field.via))

    def _explained(self, path: Path) -> Steps:
        for step in path.steps:
            if step.link.inferred:
                link = step.link
                self.draft.note("inferred", child=link.child, parent=link.parent, key=link.child_columns[0])
        if path.kind == "shared":
            parent = next(step.source for step in path.steps if not step.up)
            self.draft.note(
                "shared", source=path.steps[0].source, target=path.steps[-1].target, parent=parent
            )
        return path.steps

    def _bucket(self, later: dict[Group, list[Offset]], group: Group, lookup: Lookup) -> Expr:
        field = self.resolve(group.field)
        value, column = lookup(field), self.graph.column(field)
        if group.part:
            return self.sql.part(as_time(value, column, group.part), group.part)
        if not group.grain or (group.grain == "day" and column.kind == "date" and not later.get(group)):
            return value
        value = as_time(value, column, group.grain)
        for offset in later.get(group, ()):
            value = self.sql.moved(value, offset, 1)
        return self.sql.truncate(value, group.grain)

    def _group_across(
        self,
        branch: Steps,
        groups: list[Group],
        inside: list[Condition],
        bucket: Callable[[Group, Lookup], Expr],
    ) -> dict[Group, Expr]:
        """Joins the distinct pairs of a row's key and a group, so that the row is in each group once."""
        step = branch[-1]
        inner = Rows(self.draft, step.target, self._aliases)
        lookup = partial(self._beyond, branch, inner)
        alias = self._aliases.take(f"{inner.alias}_groups")
        names = Names()
        matches = []
        for ours, theirs in step.pairs:
            name = names.take(theirs)
            inner.select.select(
                self.sql.alias(inner._key(inner.alias, step.target, theirs), name), copy=False
            )
            own = self._key(self._reach(branch[:-1]), step.source, ours)
            matches.append(compare(self.sql.ref(name, alias), "=", own))
        values: dict[Group, Expr] = {}
        for group in groups:
            name = names.take(self.resolve(group.field).column)
            inner.select.select(self.sql.alias(bucket(group, lookup), name), copy=False)
            values[group] = self.sql.ref(name, alias)
        inner.select.distinct(copy=False).where(*(self._test(each, lookup) for each in inside), copy=False)
        pairs = exp.Subquery(this=inner.select, alias=self.sql.table_alias(alias))
        self._join(pairs, matches, keep_unmatched=not inside)
        self.draft.overlapping = True
        self.draft.note("overlap", model=self.model, group=self.draft.reader.group(groups[-1]))
        return values

    def _tests(self, conditions: Iterable[Condition]) -> list[Expr]:
        """Conditions on the same many side are met by one and the same row there."""
        tests: list[Expr] = []
        by_branch: dict[Steps, list[Condition]] = defaultdict(list)
        for condition in conditions:
            branches = self._branches(condition)
            if isinstance(condition, AnyOf) and not (len(branches) == 1 and _plain(condition)):
                options = [all_of(self._tests([each])) for each in condition.conditions]
                tests.append(_any_of(options))
            elif isinstance(condition, Not):
                tests.append(_negated(all_of(self._tests(condition.conditions))))
            elif isinstance(condition, Exists):
                tests.append(self._exists(condition))
            elif len(branches - {()}) > 1:
                raise Stop(
                    "refused", "unsupported", f"A row of {self.model} has many of both compared values."
                )
            elif branches - {()}:
                by_branch[max(branches, key=len)].append(condition)
            else:
                tests.append(self._test(condition, self.column))
        for branch, members in by_branch.items():
            inner = self._correlated(branch)
            lookup = partial(self._beyond, branch, inner)
            tests.append(
                exp.Exists(this=inner.select.where(*(self._test(c, lookup) for c in members), copy=False))
            )
        return tests

    def _test(self, condition: Condition, lookup: Lookup) -> Expr:
        assert not isinstance(condition, Not | Exists)
        if isinstance(condition, AnyOf):
            return _any_of([self._test(each, lookup) for each in condition.conditions])
        if isinstance(condition, CompareFields):
            return _compared(lookup(condition.left), condition.op, lookup(condition.right))
        if isinstance(condition, CompareTo):
            return _compared(lookup(condition.field), condition.op, self.draft.one_number(condition.query))
        field = self.resolve(condition.field)
        if isinstance(condition, Among):
            return exp.In(this=lookup(field), query=self.draft.first_column(condition.query))
        if isinstance(condition, Compare):
            return comparison(self.sql, lookup(field), self.graph.column(field), condition)
        return within(self.sql, lookup(field), self.graph.column(field), condition)

    def _exists(self, condition: Exists) -> Expr:
        subject = self._subject[-1].target if self._subject else self.model
        path = self.graph.path(subject, condition.model, condition.via, children_first=True)
        if not path.steps:
            return all_of(self._tests(condition.where))
        own = self._explained(path)
        branch = self._subject + (_branch(own) or own)
        inner = self._correlated(branch)
        inner._subject = (self._subject + own)[len(branch) :]
        inner._reach(inner._subject, required=True)
        return exp.Exists(this=inner.select.where(*inner._tests(condition.where), copy=False))

    def _correlated(self, branch: Steps) -> Rows:
        step = branch[-1]
        inner = Rows(self.draft, step.target, self._aliases)
        matches = self._matches(step, self._reach(branch[:-1]), inner.alias)
        inner.select.select(exp.Literal.number(1), copy=False).where(*matches, copy=False)
        return inner

    def _branches(self, condition: Condition) -> set[Steps]:
        """The many sides that it reads; `()` for the row itself and its parents."""
        found = set()
        for field in fields_of(condition):
            steps = self.steps_to(field)
            beyond = _branch(steps[len(self._subject) :])
            found.add(self._subject + beyond if beyond else ())
        return found

    def _beyond(self, branch: Steps, inner: Rows, field: Field) -> Expr:
        steps = self.steps_to(field)
        if steps[: len(branch)] != branch:
            return self._column_at(steps, field)
        return inner._column_at(steps[len(branch) :], field)

    def _column_at(self, steps: Steps, field: Field) -> Expr:
        if field.since:
            return self._elapsed(steps, replace(field, since=None), field.since)
        column, alias = self.graph.column(field), self._reach(steps)
        value = self.sql.column(column, alias)
        if column.expression and steps:  # A missing parent has NULL there, whatever the expression's ELSE.
            matched = exp.Not(this=is_null(self._key(alias, field.model, steps[-1].pairs[0][1])))
            return exp.Case(ifs=[exp.If(this=matched, true=value)])
        return value

    def _elapsed(self, steps: Steps, end: Field, since: Since) -> Expr:
        start = since.field
        path = self.graph.path(end.model, start.model, start.via)
        if not path.to_one:
            reason = f"A row of {end.model} has many of {start.model}.{start.column} to count the time from."
            raise Stop("refused", "unsupported", reason)
        first, last = (
            as_time(self._column_at(way, field), self.graph.column(field), since.unit)
            for field, way in ((start, steps + self._explained(path)), (end, steps))
        )
        return self.sql.elapsed(first, last, since.unit)

    def _reach(self, steps: Steps, required: bool = False) -> str:
        if steps not in self._joined:
            step, source = steps[-1], self._reach(steps[:-1], required)
            table, role = short_name(step.target), role_name(step.link.name)
            alias = self._aliases.take(table, role if step.up else table)
            joined = self.sql.table(self.graph.model(step.target), alias)
            self._join(
                joined, self._matches(step, source, alias), keep_unmatched=step.to_one and not required
            )
            self._joined[steps] = alias
        return self._joined[steps]

    def _join(self, table: Expr, matches: list[Expr], *, keep_unmatched: bool) -> None:
        side = "LEFT" if keep_unmatched else None
        self.select.append("joins", exp.Join(this=table, on=all_of(matches), side=side))

    def _matches(self, step: Step, source: str, target: str) -> list[Expr]:
        return [
            compare(self._key(target, step.target, theirs), "=", self._key(source, step.source, ours))
            for ours, theirs in step.pairs
        ]

    def _key(self, alias: str, model: str, column: str) -> Expr:
        return self.sql.column(self.graph.model(model).field(column) or Column(column), alias)


def short_name(model: str) -> str:
    return model.replace(".", "_")


def _branch(steps: Steps) -> Steps:
    """The steps up to the first one that may have many matches; none if there is no such step."""
    return next((steps[: at + 1] for at, step in enumerate(steps) if not step.to_one), ())


def _plain(condition: Condition) -> bool:
    """It tests columns only, so it can be applied to the related row itself."""
    if isinstance(condition, AnyOf):
        return all(map(_plain, condition.conditions))
    return not isinstance(condition, Not | Exists)


def _compared(left: Expr, op: str, right: Expr) -> Expr:
    """`!=` keeps the rows in which one side is NULL."""
    if op == "!=":
        return exp.Paren(this=exp.NullSafeNEQ(this=left, expression=right))
    return compare(left, op, right)


def _any_of(options: list[Expr]) -> Expr:
    return exp.or_(*options, copy=False) if options else exp.false()


def _negated(test: Expr) -> Expr:
    """Unlike NOT, it keeps the rows for which the test is NULL."""
    if isinstance(test, exp.Exists):
        return exp.Not(this=test)
    return compare(one_if(test), "=", exp.Literal.number(0))
