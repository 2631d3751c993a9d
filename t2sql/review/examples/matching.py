"""Adjusts the first rows until they pass the model's filters and meet in its joins."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from t2sql.check.syntax.conditions import conjuncts
from t2sql.review.examples.parents import Data, Parents
from t2sql.review.examples.sandbox import Failed, Sandbox
from t2sql.review.examples.values import shifted
from t2sql.review.steps import Steps, sources_of

MAX_RUNS = 250
_MAX_TRIES_A_CONDITION = 24
_POINTS_FOR_ROWS = 3  # A step that has rows is worth more than a condition that is met.


@dataclass
class _Stage:
    """One SELECT, with every row of each source beside every row of the others."""

    sources: str
    conditions: list[exp.Expr]
    tests: list[str]  # SQL that gives 1 where a condition is met, and else 0

    @property
    def flags(self) -> str:
        """SQL for all of the tests as one text, such as "110"."""
        return " || ".join(f"cast({test} as varchar(1))" for test in self.tests)

    def best_row(self, items: list[str]) -> str:
        """The one that comes nearest to meeting all conditions."""
        order = f"{' + '.join(self.tests)} desc, {self.flags} desc"
        return f"select {', '.join(items)} from {self.sources} order by {order} limit 1"


class Matcher:
    """`call` is an aggregate whose own conditions should be met too."""

    def __init__(self, steps: Steps, sandbox: Sandbox, parents: Parents, call: exp.Expr | None) -> None:
        self._steps, self._sandbox, self._parents = steps, sandbox, parents
        self._names = steps.steps_read(steps.reference(steps.result))
        self._with = steps.with_clause(self._names)
        selects = (it for name in self._names for it in steps.query(name).find_all(exp.Select))
        stages = [self._stage(select, call) for select in selects if steps.models_read(select)]
        self._stages = [stage for stage in stages if stage.conditions]
        self._runs = 0

    def matched(self, data: Data, deadline: float) -> Data:
        """`deadline` is in CPU time. Raises Failed if the SQL does not run."""
        self._sandbox.load({})
        try:
            self._sandbox.run(sql := self._progress_sql())
        except Failed:  # A correlated subquery can't run by itself.
            self._stages = [stage for stage in self._stages if self._runs_alone(stage)]
            sql = self._progress_sql()
        score, met = self._progress(sql, data)
        tried: set[tuple[int, int]] = set()
        while self._has_room(deadline) and (
            place := next((it for it in _unmet(met) if it not in tried), None)
        ):
            tried.add(place)
            for move in self._moves(data, self._stages[place[0]], place[1]):
                with suppress(Failed):
                    if (after := self._progress(sql, move))[0] > score:
                        data, (score, met) = move, after
                        break
        return data

    def _has_room(self, deadline: float) -> bool:
        return self._runs < MAX_RUNS and time.process_time() < deadline

    def _stage(self, select: exp.Select, call: exp.Expr | None) -> _Stage:
        sources = sources_of(select)
        joins = (join for join in select.args.get("joins") or () if join.this.alias_or_name in sources)
        clauses = [*(join.args.get("on") for join in joins), select.args.get("where")]
        if call and call.parent_select is select:
            filters = call.parent.find_all(exp.Where) if isinstance(call.parent, exp.Filter) else ()
            clauses += [*filters, *(branch.this for branch in list(call.find_all(exp.If))[:1])]
        conditions = [it for clause in clauses for it in conjuncts(clause) if self._steps.origins(it)]
        tests = [f"case when {self._steps.text(it)} then 1 else 0 end" for it in conditions]
        first, *others = [self._steps.text(source) for source in sources.values()] or [""]
        return _Stage(first + "".join(f" left join {each} on true" for each in others), conditions, tests)

    def _progress_sql(self) -> str:
        rows = " + ".join(f"(select count(*) from (select 1 from {it} limit 1) as one)" for it in self._names)
        met = [f"({stage.best_row([stage.flags])})" for stage in self._stages]
        return self._sandbox.translated(f"{self._with} select {', '.join([rows, *met])}")

    def _runs_alone(self, stage: _Stage) -> bool:
        return self._operands(stage, stage.tests) is not None

    def _progress(self, sql: str, data: Data) -> tuple[int, list[str | None]]:
        self._runs += 1
        self._sandbox.load(data)
        with_rows, *met = self._sandbox.run(sql)[1][0]
        return _POINTS_FOR_ROWS * with_rows + sum(flags.count("1") for flags in met if flags), met

    def _operands(self, stage: _Stage, items: list[str]) -> tuple[Any, ...] | None:
        with suppress(Failed):
            sql = self._sandbox.translated(f"{self._with} {stage.best_row(items)}")
            return next(iter(self._sandbox.run(sql)[1]), ())
        return None

    def _moves(self, data: Data, stage: _Stage, at: int) -> Iterator[Data]:
        """Each gives one of the condition's columns a value that the condition compares."""
        condition, parents = stage.conditions[at], self._parents
        tests = [it for it in condition.find_all(exp.Predicate) if not it.find(exp.Query)]
        sides = [self._steps.text(side) for test in tests for side in test.iter_expressions()][:8]
        self._sandbox.load(data)
        seen = [it for it in self._operands(stage, sides or ["1"]) or () if it is not None]
        near = [shifted(value, steps) for value in seen for steps in (1, -1) if not isinstance(value, str)]
        cells = [it for it in sorted(self._steps.origins(condition)) if it[1] in parents.kinds.get(it[0], ())]
        moves: list[Data] = []
        for values in (seen, near, None):
            for name, column in cells:
                row = data[name][0]
                for value in (
                    parents.other_values((name, column), row.get(column)) if values is None else values
                ):
                    alone = parents.changed(data, {(name, column)}, value)
                    if value is None or column in alone[name][0]:
                        moves += [parents.changed(data, parents.equal_to((name, column)), value), alone]
                        if alone != data and isinstance(value, str | bool):
                            moves += list(parents.with_row(data, name, alone[name][0]))[:1]
        fresh = (it for at, it in enumerate(moves) if it != data and it not in moves[:at])
        yield from [it for it in fresh if parents.pass_tests(it)][:_MAX_TRIES_A_CONDITION]


def _unmet(met: list[str | None]) -> Iterator[tuple[int, int]]:
    return ((n, at) for n, flags in enumerate(met) for at, flag in enumerate(flags or "") if flag == "0")
