"""Settles from the data what the declarations leave open.

The first try is the smallest: is that one table unique on the columns that the query fixes, under the
query's filters on it? Its duplicates may all be rows that the query never meets, so a failure is
followed by the exact question, asked of the query's own joins and filters.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.declared import unqualified
from t2sql.check.grain.algebra.facts import Rule, holds
from t2sql.check.grain.algebra.ranges import Range, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.ownership.aggregates import Case, Verdict
from t2sql.check.grain.ownership.conditionals import is_not_null, peeled
from t2sql.check.grain.ownership.functions import is_volatile, is_windowed, tables_in
from t2sql.check.grain.ownership.predicates import equality
from t2sql.check.grain.probing.drafts import ROW_NUMBER, Draft
from t2sql.check.report import Probe
from t2sql.errors import Stop


@dataclass
class Outcome:
    verdict: Verdict = "unproven"
    proof: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # why it is not safe
    tests: list[str] = field(default_factory=list)  # that would make it a proof
    undecided: bool = False


class Uniqueness(NamedTuple):
    """A claim that would complete the proof: among its rows that pass `filters`, `model` has this key."""

    model: Model
    columns: list[str]
    filled: list[str]  # rows with a NULL in one of these don't matter
    filters: list[exp.Expr]


class Prober:
    def __init__(self, statement: Statement, probe: Probe) -> None:
        self.statement = statement
        self.probe = probe
        self._answers: dict[str, bool] = {}

    def settle(self, case: Case) -> Outcome:
        outcome = Outcome()
        judge = replace(case.judge, last_resort=lambda owner: self._enters_once(case, owner, outcome))
        try:
            is_safe = all(judge.owners(term) is not None for term in case.repeated)
        except Stop as stop:
            return Outcome(notes=[f"The probe could not run: {stop.reason}"])
        if is_safe:
            outcome.verdict = "safe"
        elif outcome.notes and not outcome.undecided:
            outcome.verdict = "unsafe"
        else:
            outcome.notes.append("No probe can settle this form of query.")
        return outcome

    def _enters_once(self, case: Case, owner: Owner, outcome: Outcome) -> bool:
        if not case.hopeful().proves(owner):
            return False
        claims = _claims(case, owner)
        broken = next((each for each in claims if self._finds_repeats(self._table_probe(each))), None)
        if claims and broken is None:
            outcome.proof += [f"a probe: {_in_words(each, self.statement.dialect)}" for each in claims]
            outcome.tests += [_as_test(each, self.statement.dialect) for each in claims]
            return True
        exact = _query_probe(case, owner, self.statement) if owner.trait not in ("unknown", "inner") else None
        if exact and not self._finds_repeats(exact):
            outcome.proof.append(
                f"a probe: under this query's joins and filters, no row of {owner.name} repeats"
            )
            return True
        if broken:
            outcome.notes.append(
                f"A probe found that it is not true that {_in_words(broken, self.statement.dialect)}."
            )
        elif exact:
            outcome.notes.append(f"A probe found a row of {owner.name} that the query repeats.")
        else:
            outcome.undecided = True
        return False

    def _finds_repeats(self, query: exp.Expr) -> bool:
        sql = self.statement.to_sql(query)
        if sql not in self._answers:
            self._answers[sql] = bool(self.probe(sql))
        return self._answers[sql]

    def _table_probe(self, claim: Uniqueness) -> exp.Select:
        table = exp.table_("model", alias="probed")
        table.meta["model"] = claim.model.name
        filled = [is_not_null(_spelled(claim.model, name)) for name in claim.filled]
        filters = [each.transform(_without_table) for each in claim.filters]
        keys: list[exp.Expr] = [_spelled(claim.model, name) for name in claim.columns]
        return _repeats(exp.Select(from_=exp.From(this=table)), keys, [*filters, *filled])


def guesses_for(case: Case, owner: Owner) -> list[Rule]:
    """Those that the proof needs, and no more."""
    hopeful = case.hopeful()
    known = hopeful.group | owner.row | owner.given
    goal = next((g for g in hopeful.goals(owner) if case.facts.implies(known, g, hopeful.guesses)), 0)
    guessed = set(map(id, hopeful.guesses))
    needed = [rule for rule in case.facts.derivation(known, goal, hopeful.guesses) if id(rule) in guessed]
    for rule in list(needed):
        others = [each for each in needed if each is not rule]
        needed = others if case.facts.implies(known, goal, others) else needed
    return needed


def suggested_tests(case: Case, owner: Owner) -> list[str]:
    return [_as_test(claim, case.scope.derivation.dialect) for claim in _claims(case, owner)]


def _claims(case: Case, owner: Owner) -> list[Uniqueness]:
    """One for each guess, or none unless every guess is at the key of a model."""
    catalog, facts = case.scope.derivation.catalog, case.facts
    waiting, claims = guesses_for(case, owner), []
    known = case.judge.group | owner.row | owner.given
    while waiting:
        known = facts.closure(known)
        fixed = [
            [read for read in facts.reads if read.row == row and holds(read.same, known)]
            for _, row, _ in waiting
        ]
        at = max(range(len(waiting)), key=lambda each: len(fixed[each]))
        _, row, (reason,) = waiting.pop(at)
        reads = [read for read in fixed[at] if not reason.columns or read.column in reason.columns]
        if reason.model is None or not reads:
            return []
        filters = list(_own_filters(reason.table))
        pinned = {c.name for c, values in filter(None, map(range_of, filters)) if _is_pinned(c, values)}
        columns = list(dict.fromkeys(read.column for read in reads if read.column not in pinned))
        filled = [name for name in columns if any(r.column == name and holds(r.filled, known) for r in reads)]
        claims.append(Uniqueness(catalog.models[reason.model], columns, filled, filters))
        known |= row
    return claims


def _is_pinned(tested: exp.Expr, values: Range) -> bool:
    return isinstance(tested, exp.Column) and values.among is not None and len(values.among) == 1


def _own_filters(table: exp.Expr | None) -> Iterator[exp.Expr]:
    """The conditions on this table alone that all of its rows in the join meet."""
    select = table.parent_select if table else None
    if table is None or select is None:
        return
    join, where = table.parent, select.args.get("where")
    own = join.args.get("on") if isinstance(join, exp.Join) and join.side in ("", "LEFT") else None
    for part in (*simple_conditions(own), *simple_conditions(where)):
        if (
            tables_in(part) == {table.alias}
            and not part.find(exp.Query)
            and not any(map(is_volatile, part.walk()))
        ):
            yield part


def _query_probe(case: Case, owner: Owner, statement: Statement) -> exp.Expr | None:
    """Does one owner occur twice in one group of the aggregate's input?"""
    draft, scope = Draft(statement), case.scope
    select = draft.copy_of(scope.node)
    if not isinstance(select, exp.Select) or (is_windowed(case.call) and scope.is_grouped):
        return None
    if statement.find(exp.TableSample) or any(map(is_volatile, statement.nodes)):
        return None  # The query would not see the rows that the probe saw.
    identity = draft.identity(case, owner)
    if identity is None:
        inner = _inside_total(case, owner)
        return _query_probe(*inner, statement) if inner else None
    conditions = _taken_if(case, owner, identity)
    keys = [*case.keys, *identity]
    outer = set(scope.link.reads)
    for part in simple_conditions(select.args.get("where")):
        sides = equal.sides if (equal := equality(part)) else ()
        if tables_in(part).isdisjoint(outer):
            conditions.append(part)
        elif any(tables_in(side) <= outer for side in sides):  # A correlation fixes its inner side.
            keys += [side for side in sides if tables_in(side).isdisjoint(outer)]
    rows = exp.Select(**{name: select.args.get(name) for name in ("from_", "joins", "laterals")}).copy()
    query = _repeats(rows, [key for key in keys if key.find(exp.Column)], conditions)
    return _with_ctes(query, select) if tables_in(query).isdisjoint(outer) else None


def _taken_if(case: Case, owner: Owner, identity: list[exp.Column]) -> list[exp.Expr]:
    """The conditions under which the aggregate takes a row, and that row has the owner."""
    call = case.call
    conditions = list(call.conditions)
    for argument in call.arguments:
        core, chosen = peeled(argument) if call.kind == "sum" else (argument, [])
        conditions += chosen
        if not isinstance(call.function, exp.ArrayAgg):  # It keeps NULLs.
            conditions.append(is_not_null(core))
    known = case.facts.closure(owner.given)
    for column in identity:
        value = case.values.get(exp.column(column.name.lower(), column.table.lower()))
        if holds(value.filled, known) if value else column.name.startswith(ROW_NUMBER):
            conditions.append(is_not_null(column))
    return conditions


def _inside_total(case: Case, owner: Owner) -> tuple[Case, Owner] | None:
    """If each total enters once, it is enough that the owner is once in all the rows under the totals."""
    source = case.scope.sources.get(owner.path[0]) if owner.path else None
    if source is None or not case.facts.implies(case.judge.group | owner.given | source.row, case.judge.row):
        return None
    for inner in case.scope.derivation.cases:
        for part in inner.entering if inner.scope is source.relation.scope else ():
            if part.path == owner.path[1:] and not is_windowed(inner.call):
                return replace(inner, keys=[], judge=replace(inner.judge, group=inner.scope.link.fixed)), part
    return None


def _repeats(rows: exp.Select, keys: list[exp.Expr], conditions: list[exp.Expr]) -> exp.Select:
    count = exp.Count(this=exp.Star())
    rows = rows.select(exp.alias_(count, "copies")).where(*conditions).having(count > 1).limit(1)
    return rows.group_by(*(key.copy() for key in dict.fromkeys(keys)))


def _with_ctes(query: exp.Select, select: exp.Expr) -> exp.Select:
    """Under each WITH that `select` can see."""
    node, inside = select, None
    while True:
        if ctes := node.args.get("with_"):
            is_recursive = bool(ctes.args.get("recursive"))
            is_in_them = inside is not None and inside.parent is ctes
            seen = ctes.expressions[: (inside.index or 0) + is_recursive if inside and is_in_them else None]
            if seen:
                query = exp.select("*").from_(query.subquery("probed")) if query.args.get("with_") else query
                query.set(
                    "with_", exp.With(expressions=[each.copy() for each in seen], recursive=is_recursive)
                )
        if node.parent is None:
            return query
        node, inside = node.parent, node if isinstance(node, exp.CTE) else inside


def _in_words(claim: Uniqueness, dialect: str) -> str:
    each = f"for each {', '.join(claim.columns)}" if claim.columns else "at most"
    where = f" where {_condition(claim, dialect)}" if claim.filters else ""
    return f"{claim.model.name} has one row {each}{where}"


def _as_test(claim: Uniqueness, dialect: str) -> str:
    """YAML for the model's properties."""
    columns = claim.columns or list(
        dict.fromkeys(c.name for each in claim.filters for c in each.find_all(exp.Column))
    )
    config = ""
    if claim.filters:
        config = f"config: {{where: {json.dumps(_condition(claim, dialect), ensure_ascii=False)}}}"
    if len(columns) == 1 and claim.filled == claim.columns:
        test = f"[{{unique: {{{config}}}}}]" if config else "[unique]"
        lines = ["  columns:", f"    - name: {columns[0]}", f"      data_tests: {test}"]
    else:
        lines = ["  data_tests:", "    - dbt_utils.unique_combination_of_columns:"]
        lines += [f"        arguments: {{combination_of_columns: [{', '.join(columns)}]}}"]
        lines += [f"        {config}"] if config else []
    return "\n".join([f"- name: {claim.model.name}", *lines])


def _condition(claim: Uniqueness, dialect: str) -> str:
    return unqualified(exp.and_(*claim.filters)).sql(dialect)


def _spelled(model: Model, name: str) -> exp.Column:
    column = model.columns.get(name)
    return exp.column(column.name, quoted=column.quoted or None) if column else exp.column(name)


def _without_table(node: exp.Expr) -> exp.Expr:
    return exp.Column(this=node.this) if isinstance(node, exp.Column) else node
