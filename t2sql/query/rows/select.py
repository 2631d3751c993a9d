"""The FROM and WHERE of a SELECT over one model's rows. No join repeats a row within a group, or drops it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import cast

from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.errors import Stop
from t2sql.query.catalog_names import role_name
from t2sql.query.draft import Names, SqlDraft
from t2sql.query.graph import Path, Step
from t2sql.query.naming import field_name, short_name
from t2sql.query.periods import Offset
from t2sql.query.rows.formulas import computed
from t2sql.query.rows.precomputed import stand_in
from t2sql.query.rows.versions import held_at
from t2sql.query.sql.expressions import Expr, all_of, compare, grouped, is_known, one_if, only_if
from t2sql.query.sql.literals import as_time, comparison, within
from t2sql.query.types import (
    Aggregate,
    Among,
    AnyOf,
    Compare,
    CompareFields,
    CompareTo,
    Condition,
    Exists,
    Field,
    Grain,
    Group,
    Not,
    Query,
    Since,
)
from t2sql.query.walk import fields_of

Steps = tuple[Step, ...]
Lookup = Callable[[Field], Expr]


class Rows:
    """Parents are joined with LEFT JOIN. The many side is reached through EXISTS when it filters, and
    through a SELECT DISTINCT when it groups."""

    def __init__(
        self, draft: SqlDraft, model: str, aliases: Names | None = None, time: Field | None = None
    ) -> None:
        """`time` says when a row happened, where that is not its model's own time."""
        self.draft, self.sql, self.graph = draft, draft.sql, draft.graph
        self.model, self._time = model, time
        self._aliases = aliases or Names()
        # BigQuery mistakes a table for an output column of the same name, so callers take those first.
        self.alias = self._aliases.take(short_name(model))
        self.select = exp.Select().from_(self.sql.table(self.graph.model(model), self.alias), copy=False)
        self._joined: dict[Steps, str] = {(): self.alias}
        self._subject: Steps = ()  # leads to the model that conditions are about
        self._parents: dict[Steps, Rows] = {}
        self._looked_up: dict[str, str] = {}
        self._stand_in: Rows | None = None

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
            bucket = partial(self.group_value, later=later)
            if branch:
                inside = [each for each in conditions if self._branches(each) == {branch} and _plain(each)]
                conditions = [each for each in conditions if each not in inside]
                values |= self._group_across(branch, members, inside, bucket)
            else:
                values |= {group: bucket(group, self.column) for group in members}
        self.select.where(*self.tests(conditions), copy=False)
        return [values[group] for group in groups]

    def column(self, field: Field) -> Expr:
        return self._column_at(self.steps_to(field), field)

    def only(self, field: Field) -> Expr:
        """A value that each row has one of."""
        if _branch(self.steps_to(field)):
            name = f"{field.model}.{field_name(field)}"
            reason = f"A row of {self.model} has many of {name}. Aggregate them with `per`."
            raise Stop("refused", "unsupported", reason)
        return self.column(field)

    def look_up(self, table: str, keys: dict[str, Expr]) -> str:
        """Joins a CTE that has one row for each value of its `keys`, and gives its alias."""
        if table not in self._looked_up:
            alias = self._looked_up[table] = self._aliases.take(table)
            joined = self.sql.named_table(table)
            joined.set("alias", self.sql.table_alias(alias))
            matches = [compare(self.sql.ref(name, alias), "=", value.copy()) for name, value in keys.items()]
            self._join(joined, matches, keep_unmatched=True)
        return self._looked_up[table]

    def precomputed(self, wish: str, value: Callable[[Rows], Expr]) -> Expr:
        """A value that is computed over all the model's rows, before any condition or grouping."""
        if self._stand_in is None:
            self._stand_in = Rows(self.draft, self.model, self._aliases, self._time)
            table = next(each for each in self.select.find_all(exp.Table) if each.alias == self.alias)
            stand_in(table, self._stand_in.select, self._stand_in.alias)
        select, wanted = self._stand_in.select, value(self._stand_in)
        name = next((each.alias for each in select.expressions if each.this == wanted), None)
        if name is None:
            name = Names([*self.graph.model(self.model).columns, *select.named_selects]).take(wish)
            select.select(self.sql.alias(wanted, name), copy=False)
        return self.sql.ref(name, self.alias)

    def resolve(self, field: Field | None) -> Field:
        model = self._subject[-1].target if self._subject else self.model
        return field or (None if self._subject else self._time) or self.graph.time_field(model)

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
        if path.kind == "shared" and not any(step.as_of for step in path.steps):
            parent = next(step.source for step in path.steps if not step.up)
            self.draft.note(
                "shared", source=path.steps[0].source, target=path.steps[-1].target, parent=parent
            )
        return path.steps

    def group_value(
        self, group: Group, lookup: Lookup, later: dict[Group, list[Offset]] | None = None
    ) -> Expr:
        later = later or {}
        field = self.resolve(group.field)
        value, column = lookup(field), self.graph.column(field)
        if totalled := self.graph.totalled_by(field):
            totalled.refuse_split(group, self.sql.calendar)
            for offset in later.get(group, ()):
                totalled.refuse_split(
                    Group(grain=cast(Grain, offset.grain), fiscal=totalled.fiscal), self.sql.calendar
                )
        if group.part:
            return (self.sql.dates.fiscal_part if group.fiscal else self.sql.dates.part)(
                as_time(value, column, group.part), group.part
            )
        if not group.grain or (group.grain == "day" and column.kind == "date" and not later.get(group)):
            return value
        value = as_time(value, column, group.grain)
        for offset in later.get(group, ()):
            value = self.sql.dates.moved(value, offset, 1)
        return self.sql.dates.truncate(value, group.grain, fiscal=group.fiscal)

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
            name = names.take(field_name(self.resolve(group.field)))
            inner.select.select(self.sql.alias(bucket(group, lookup), name), copy=False)
            values[group] = self.sql.ref(name, alias)
        inner.select.distinct(copy=False).where(*(self._test(each, lookup) for each in inside), copy=False)
        pairs = exp.Subquery(this=inner.select, alias=self.sql.table_alias(alias))
        self._join(pairs, matches, keep_unmatched=not inside)
        self.draft.overlapping = True
        self.draft.note("overlap", model=self.model, group=self.draft.reader.group(groups[-1]))
        return values

    def tests(self, conditions: Iterable[Condition]) -> list[Expr]:
        """Conditions on the same many side are met by one and the same row there."""
        tests: list[Expr] = []
        by_branch: dict[Steps, list[Condition]] = defaultdict(list)
        for condition in conditions:
            branches = self._branches(condition)
            if isinstance(condition, AnyOf) and not (len(branches) == 1 and _plain(condition)):
                options = [all_of(self.tests([each])) for each in condition.conditions]
                tests.append(_any_of(options))
            elif isinstance(condition, Not):
                tests.append(_negated(all_of(self.tests(condition.conditions))))
            elif isinstance(condition, Exists):
                tests.append(self._exists(condition))
            elif len(branches - {()}) > 1:
                raise Stop(
                    "refused", "unsupported", f"A row of {self.model} has many of both compared values."
                )
            elif branches - {()}:
                self._refuse_null_key(condition)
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

    def _refuse_null_key(self, condition: Condition) -> None:
        """In SQL, a child's null key after an outer join means "has none". Here it would match no row."""
        if not isinstance(condition, Compare) or condition.op != "is_null":
            return
        field = replace(condition.field, via=())
        if not self.steps_to(condition.field)[-1].to_one and (field,) == self.graph.key(field.model):
            reason = f"{field.column} is a key. For rows with no {field.model}, use `not` around `exists`."
            raise Stop("refused", "unsupported", reason)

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
        if totalled := self.graph.totalled_by(field):
            totalled.refuse_cut(condition, self.sql.calendar)
        if isinstance(condition, Compare):
            return comparison(self.sql, lookup(field), self.graph.column(field), condition)
        return within(self.sql, lookup(field), self.graph.column(field), condition)

    def _exists(self, condition: Exists) -> Expr:
        subject = self._subject[-1].target if self._subject else self.model
        path = self.graph.path(subject, condition.model, condition.via, children_first=True)
        if not path.steps:
            return all_of(self.tests(condition.where))
        own = self._explained(path)
        branch = self._subject + (_branch(own) or own)
        inner = self._correlated(branch)
        inner._subject = (self._subject + own)[len(branch) :]
        inner._reach(inner._subject, required=True)
        return exp.Exists(this=inner.select.where(*inner.tests(condition.where), copy=False))

    def _correlated(self, branch: Steps) -> Rows:
        step = branch[-1]
        inner = Rows(self.draft, step.target, self._aliases)
        matches = self._matches(step, self._reach(branch[:-1]), inner.alias)
        if step.as_of and self._event_time(step):  # With no event time, any version counts.
            matches += self._held(step, inner.alias)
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
        value = (
            grouped(computed(self._at(steps), field.formula))
            if field.formula
            else self.sql.column(column, alias)
        )
        if (column.expression or field.formula) and steps:
            # A missing parent has NULL there, whatever the expression's ELSE.
            return only_if(is_known(self._key(alias, field.model, steps[-1].pairs[0][1])), value)
        return value

    def _at(self, steps: Steps) -> Rows:
        """The same SELECT, as seen from a joined model's row."""
        if steps and steps not in self._parents:
            view = self._parents[steps] = copy(self)
            view.model, view.alias, view._time = steps[-1].target, self._reach(steps), None
            view._joined, view._subject = {(): view.alias}, ()
            view._parents, view._looked_up, view._stand_in = {}, {}, None
        return self._parents[steps] if steps else self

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
        if since.completed and all(self.graph.column(it).kind == "timestamp" for it in (start, end)):
            return self.sql.dates.completed_on_the_clock(first, last, since.unit)
        return self.sql.dates.elapsed(first, last, since.unit, completed=since.completed)

    def _reach(self, steps: Steps, required: bool = False) -> str:
        if steps not in self._joined:
            step, source = steps[-1], self._reach(steps[:-1], required)
            table, role = short_name(step.target), role_name(step.link.name)
            alias = self._aliases.take(table, role if step.up else table)
            joined = self.sql.table(self.graph.model(step.target), alias)
            matches = self._matches(step, source, alias) + (self._held(step, alias) if step.as_of else [])
            self._join(joined, matches, keep_unmatched=step.to_one and not required)
            self._joined[steps] = alias
            if step.as_of:
                self.draft.version_counts[step.target, self._count_over(steps)] = None
        return self._joined[steps]

    def _count_over(self, steps: Steps) -> Query:
        key = Field(steps[-1].target, steps[-1].pairs[0][1], tuple(step.link.name for step in steps))
        count = Aggregate("count", self.model, time=self._time.column if self._time else None)
        return Query((count,), where=(Compare(key, "not_null"),), stages=tuple(self.draft.stages.values()))

    def _held(self, step: Step, alias: str) -> list[Expr]:
        """Picks the version that held when the row happened, or else today."""
        model, time = self.graph.model(step.target), self._event_time(step)
        if time is None:
            self.draft.note("version_today", model=model.name)
            return held_at(
                self.sql, model, alias, self.sql.dates.moment(self.draft.today, is_date=True), is_date=True
            )
        self.draft.note("version", model=model.name, time=f"{time.model}.{time.column}")
        column = self.graph.column(time)
        return held_at(
            self.sql, model, alias, as_time(self.column(time), column), is_date=column.kind == "date"
        )

    def _event_time(self, step: Step) -> Field | None:
        """None for rows that are no events: those with no time, and the versioned records themselves."""
        key = {field.column for field in self.graph.key(self.model)}
        is_record = step.source == self.model and key == {ours for ours, _ in step.pairs}
        if not self._time and (is_record or not self.graph.time_fields(self.model)):
            return None
        time = self._time or self.graph.time_field(self.model)
        return (
            None
            if any(each.as_of for each in self.graph.path(self.model, time.model, time.via).steps)
            else time
        )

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
