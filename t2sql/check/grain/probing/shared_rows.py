"""A model whose SQL could put one row into several totals may never do so. Only the data can show that.

Take totals by day and shop, of orders that are joined on the day alone. An order fixes the day of its total,
so it is in one total if the model has one row for each day.
"""

from dataclasses import replace

from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.algebra.relation import Owner, Value
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.ownership.aggregates import Case, judged_again
from t2sql.check.grain.probing.filters import groups_on
from t2sql.check.grain.probing.prober import Probed, Prober


def if_not_shared(case: Case, prober: Prober) -> tuple[Case, list[Probed]]:
    """The case judged again with the keys that keep a model's totals apart, unless the data refutes one."""
    facts, hopeful = case.facts.copy(), case.hopeful()
    parts = (
        part._replace(given=part.given | total.given | term.given)
        for term in case.input.terms
        for total in term.owners
        for part in total.parts
        if part.trait in ("row", "group")
    )
    keys: dict[tuple[Assumption, tuple[str, ...]], None] = {}
    for part in dict.fromkeys(parts):
        if not hopeful.proves(part) and (needed := _needed_key(case, part)):
            key, row = needed
            alias = part.path[0]
            groups = case.keys if case.scope.sources[alias].model else []
            keys[key, groups_on(key.model, alias, groups, prober.statement)] = None
            facts.add(case.judge.group | part.row | part.given, row)
    again = judged_again(case, replace(case.judge, facts=facts))
    if again.verdict == "unsafe":
        return case, []
    found = [prober.assumption(*key) for key in keys]
    return case if any(each.is_refuted for each in found) else again, found


def _needed_key(case: Case, part: Owner) -> tuple[Assumption, int] | None:
    """The columns of the model that the part fixes, as a key, and the row that this key would tell."""
    source, offset = _source_at(case.scope, part.path)
    if source is None or source.model is None:
        return None
    present = case.facts.chase().given(part.given)
    known, row = present.given(part.row).known, source.row << offset
    bits = {
        name: source.move(value.same) << offset
        for name, value in source.relation.columns.items()
        if not _is_a_total(value)
    }
    fixed = {name: same for name, same in bits.items() if holds(same, known)}
    columns = present.key(fixed, all_of(fixed.values()))
    if not columns or holds(row, known):
        return None
    return Assumption(source.model.name, tuple(sorted(columns)), nulls_distinct=False), row


def _is_a_total(value: Value) -> bool:
    return not value.origins and any(owner.trait == "group" for term in value.terms for owner in term.owners)


def _source_at(scope: Scope, path: tuple[str, ...], offset: int = 0) -> tuple[Source | None, int]:
    """With the distance from the bits of its scope to those of the first."""
    source = scope.sources.get(path[0]) if path else None
    if source is None or source.model or source.relation.scope is None:
        return source, offset
    return _source_at(source.relation.scope, path[1:], offset + source.offset)
