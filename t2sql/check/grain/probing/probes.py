"""The keys that would complete a proof, and the dbt tests that would declare them."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.draft import new_column
from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.declared import unqualified
from t2sql.check.grain.algebra.facts import Rule, holds
from t2sql.check.grain.algebra.ranges import Range, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.models.gaps import gap_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import is_volatile, tables_in


class Uniqueness(NamedTuple):
    """A claim that would complete the proof: among its rows that pass `filters`, `model` has this key."""

    model: Model
    columns: list[str]
    filled: list[str]  # rows with a NULL in one of these don't matter
    filters: list[exp.Expr]


def assumptions_of(case: Case) -> list[Claim]:
    derivation = case.scope.derivation

    def claim(it: Assumption) -> Claim:
        model = derivation.catalog.models.get(it.model)
        columns = model.columns if model else {}

        def spell(name: str) -> str:
            column = columns.get(name) or new_column(name)
            return exp.column(column.name, quoted=column.quoted or None).sql(derivation.dialect)

        return Claim.of_assumption(it, spell)

    return [claim(each) for each in gap_of(case).assumes]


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
