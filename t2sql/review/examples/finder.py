"""Searches for a symptom's example, runs it, and works out what should have come out."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.checker import Checker
from t2sql.check.rejection import Rejected
from t2sql.check.report import Cause
from t2sql.present.cells import cell_text
from t2sql.project import Project
from t2sql.review.examples.example import Example, Table
from t2sql.review.examples.matching import Matcher
from t2sql.review.examples.parents import Data, KeysOf, Parents
from t2sql.review.examples.sandbox import Failed, Sandbox
from t2sql.review.examples.search import search
from t2sql.review.examples.unit_tests import unit_test
from t2sql.review.occurrences import Occurrences, occurrences_of
from t2sql.review.problems import Symptom
from t2sql.review.row_ids import window_of
from t2sql.review.steps import Steps

MAX_CPU_SECONDS = 15  # for the search of one case
MAX_ROWS_SHOWN = 6
MAX_COLUMNS_SHOWN = 6


@dataclass(frozen=True)
class Case:
    """What to find an example of."""

    model: Model
    symptom: Symptom
    causes: Sequence[Cause]
    keys_of: KeysOf  # the keys that each parent's rows must keep
    earlier: Model | None = None  # a version of the model that must not show the symptom
    is_second_run: bool = False  # the model's SQL stands for two runs


class ExampleFinder:
    def __init__(self, checker: Checker, project: Project) -> None:
        self._checker = checker
        self._sandbox = Sandbox(checker, project)

    def close(self) -> None:
        self._sandbox.close()

    def find(self, case: Case) -> Example | None:
        """Real SQL has forms without end, and one that trips the search must not cost the finding itself."""
        with suppress(Exception):
            return _Trial(case, self._checker, self._sandbox).example()
        return None


class _Trial:
    """`plain` is the model's SQL as it stands. `traced` also says which rows each value came from."""

    def __init__(self, case: Case, checker: Checker, sandbox: Sandbox) -> None:
        self._case, self._symptom, self._sandbox = case, case.symptom, sandbox
        self._checker, self._deadline = checker, time.process_time() + MAX_CPU_SECONDS
        self._plain = plain = Steps(case.model, checker, case.symptom.inlined, sandbox.relation)
        self._traced, self._occurrences, self._damage_sql = self._tracing(case.model)
        self._call = plain.aggregate_at(case.symptom.span) if case.symptom.kind == "aggregate" else None
        unjoined = {column for cause in case.causes if cause.kind == "join" for column in cause.missing}
        self._parents = Parents(plain, sandbox, case.keys_of, self._occurrences.origins, self._call, unjoined)
        self._result_sql = sandbox.translated(plain.rows_of(plain.result))

    def example(self) -> Example | None:
        parents = self._parents
        self._sandbox.load({})
        self._sandbox.run(self._damage_sql)  # SQL that can't run at all would cost the whole search.
        first = parents.first_rows()
        try:
            self._sandbox.load(first)
            self._sandbox.run(self._result_sql)
        except Failed:  # A value that is only there to be seen may not suit a cast.
            first = parents.first_rows(sparse=True)
        first = Matcher(self._plain, self._sandbox, parents, self._call).matched(first, self._deadline)
        data = search(first, parents, self._case.causes, self._shows)
        if data is None:
            return None
        self._sandbox.load(data)
        rows_in = tuple(
            Table.of_rows(name, parents.shown(name, rows), rows) for name, rows in data.items() if rows
        )
        given = [*rows_in, *map(self._inlined_rows, self._symptom.inlined)]
        if self._symptom.kind == "join":
            return Example(rows_in, *self._of_join())
        shown, summary, expected = self._of_aggregate(self._call) if self._call else self._of_rows(data)
        shown = replace(shown, rows=shown.rows[:MAX_ROWS_SHOWN])
        if self._case.is_second_run:
            return Example(rows_in, shown, f"After a second run on the same rows, {summary}")
        catalog, types = self._plain.catalog, self._sandbox.types
        # Which of two ranges is the right one depends on columns that the model does not read yet.
        expected = None if self._symptom.by_value else expected
        test = unit_test(catalog, given, expected, summary, types) if expected else None
        return Example(rows_in, shown, summary, test)

    def _tracing(self, model: Model) -> tuple[Steps, Occurrences, str]:
        steps = Steps(model, self._checker, self._symptom.inlined, self._sandbox.relation)
        if (occurrences := occurrences_of(self._symptom, steps)) is None:
            raise Failed("its rows can't be traced")
        return steps, occurrences, self._sandbox.translated(occurrences.damage_sql(steps))

    def _shows(self, data: Data) -> bool:
        if time.process_time() > self._deadline:
            return False
        with suppress(Failed):
            self._sandbox.load(data)
            return self._has_repeats() and self._keeps_conditional_keys() and not self._had_repeats()
        return False

    def _has_repeats(self) -> bool:
        return bool(self._sandbox.run(self._damage_sql)[1][0][0])

    def _had_repeats(self) -> bool:
        with suppress(Failed, Rejected):  # The earlier SQL may read what is gone.
            return bool(self._case.earlier and self._sandbox.run(self._earlier_damage_sql)[1][0][0])
        return False

    @cached_property
    def _earlier_damage_sql(self) -> str:
        return self._tracing(self._case.earlier or self._case.model)[2]

    def _keeps_conditional_keys(self) -> bool:
        catalog = self._plain.catalog
        for name, key in ((name, key) for name, keys in self._parents.keys.items() for key in keys):
            if key.where:
                columns = ", ".join(exp.column(it, quoted=True).sql(catalog.dialect) for it in key.columns)
                sql = (
                    f"select 1 from {self._sandbox.relation(catalog.models[name])} where {key.where} "
                    f"{columns and 'group by ' + columns} having count(*) > 1"
                )
                if self._sandbox.run(self._sandbox.translated(sql))[1]:
                    return False
        return True

    def _of_join(self) -> tuple[Table, str]:
        taken = self._table(self._sandbox.translated(self._traced.sql(self._occurrences.query)))
        result = self._table(self._result_sql)
        shown = result.only(_filled_columns(result)[:MAX_COLUMNS_SHOWN] or result.columns[:1])
        summary = (
            f"On the way, one row meets {max(Counter(taken.rows).values())} rows of {self._symptom.owner}."
        )
        return replace(shown, rows=shown.rows[:MAX_ROWS_SHOWN]), summary

    def _of_rows(self, data: Data) -> tuple[Table, str, Table | None]:
        """For a repeated key or row."""
        symptom, traced = self._symptom, self._traced
        if symptom.kind == "key":
            result, key = self._table(self._result_sql), symptom.columns
        else:
            result = self._table(self._sandbox.translated(traced.rows_of(traced.result)))
            key = tuple(column.name for column in self._occurrences.query.expressions[0].find_all(exp.Column))
        counts = Counter(map(repr, result.only(key).rows))
        pairs = list(zip(result.only(key).rows, result.rows, strict=True))
        worst = max((it for it, _ in pairs), key=lambda it: (counts[repr(it)] > 1, None not in it))
        alike = replace(result, rows=tuple(row for it, row in pairs if it == worst))
        filled = _filled_columns(alike)
        differing = [it for it in filled if len({*alike.column(it)}) > 1]
        columns = [*symptom.columns, *(it for it in (*differing, *filled) if it not in key)]
        shown = alike.only(list(dict.fromkeys(columns))[: max(MAX_COLUMNS_SHOWN, len(key) + 1)])
        values = ", ".join(f"{column} = {_shown(value)}" for column, value in zip(key, worst, strict=True))
        if symptom.kind == "row":
            values = f"One row of {symptom.owner}"
            key = tuple(it for it in filled if it not in differing)[:2]
        summary = f"{values or 'The single row'} comes out {len(alike.rows)} times."
        return shown, summary, self._without_repeats(data, result.only(key)) if key else None

    def _without_repeats(self, data: Data, result: Table) -> Table | None:
        """Each row once is the right result only if one parent row adds the repeats and nothing else."""
        for name, rows in data.items() if sum(map(len, data.values())) > 1 else ():
            for at in range(len(rows)):
                with suppress(Failed):
                    self._sandbox.load(data | {name: rows[:at] + rows[at + 1 :]})
                    fewer = self._table(self._result_sql).only(result.columns)
                    if {*map(repr, fewer.rows)} == {*map(repr, result.rows)} and not self._has_repeats():
                        return fewer
        return None

    def _of_aggregate(self, call: exp.AggFunc) -> tuple[Table, str, Table | None]:
        text = self._written(call)
        taken = self._table(self._sandbox.translated(self._traced.sql(self._occurrences.query)))
        things = self._occurrences.things[0]
        times = max(Counter(map(repr, taken.only(things).rows)).values())
        owner = self._symptom.owner if self._symptom.owner in self._plain.catalog.models else None
        repeat = f"{text} takes one row{f' of {owner}' if owner else ''} {times} times"
        if self._symptom.counts_pairs:
            repeat = f"{text} counts {len(taken.rows)} pairs, which is more than the rows of any table"
        result, again, once = (self._table(self._result_sql) for _ in range(3))
        with suppress(Failed):
            once = self._table(self._with_each_once(call))
        steady = [it for it in _filled_columns(result) if result.column(it) == again.column(it)]
        wrong = [it for it in steady if result.column(it) != once.column(it)][:3]
        # Leaving out equal values is right only where each group has the amount of a single row.
        is_exact = len({*map(repr, taken.only(things).rows)}) == len(
            {*map(repr, taken.only(things[:-1]).rows)}
        )
        if not wrong:
            return replace(taken.only(["amount"]), name=f"the input of {text}"), f"{repeat}.", None
        shown, right = (
            it.only([*[c for c in steady if c not in wrong][:3], *wrong]) for it in (result, once)
        )
        differing = tuple(row for row in shown.rows if row not in right.rows)
        mended = [row for row in right.rows if row not in shown.rows]
        shown = replace(shown, rows=differing or shown.rows)
        if not is_exact or self._symptom.counts_pairs or len(differing) != 1 or len(mended) != 1:
            return (
                shown,
                f"{repeat}.",
                once.only(wrong) if is_exact and not self._symptom.counts_pairs else None,
            )
        numbers = f"{wrong[-1]} is {_shown(differing[0][-1])}, not {_shown(mended[0][-1])}"
        return shown, f"{repeat}, so {numbers}.", once.only(wrong)

    def _written(self, call: exp.Expr) -> str:
        span = self._plain.statement.span(call)
        text = " ".join(self._plain.statement.text[span.start : span.end].split()) if span else ""
        return text if 0 < len(text) <= 60 else f"{call.key}(...)"

    def _with_each_once(self, call: exp.AggFunc) -> str:
        """The model's SQL, for rows that give each group a single amount. It alters `plain`."""
        if isinstance(call, exp.Count):
            whole = window_of(call) or (call.parent if isinstance(call.parent, exp.Filter) else call)
            whole.replace(exp.func("least", whole.copy(), exp.Literal.number(1)))
        elif not isinstance(call.this, exp.Distinct):
            call.set("this", exp.Distinct(expressions=[call.this]))
        self._plain.altered()
        return self._sandbox.translated(self._plain.rows_of(self._plain.result))

    def _inlined_rows(self, model: str) -> Table:
        table = self._table(self._sandbox.translated(self._plain.rows_of(self._plain.name_of(model))))
        return replace(table.only(_filled_columns(table)), name=model)

    def _table(self, sql: str) -> Table:
        columns, rows = self._sandbox.run(sql)
        return Table(self._symptom.model, tuple(map(str.lower, columns)), tuple(rows))


def _filled_columns(table: Table) -> list[str]:
    own = (column for column in table.columns if not column.startswith("t2sql_row_"))
    return [column for column in own if any(value is not None for (value,) in table.only([column]).rows)]


def _shown(value: object) -> str:
    return "NULL" if value is None else cell_text(value)
