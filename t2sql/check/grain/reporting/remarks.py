"""Aggregates that take each row once in each group, and may still not be the number that was meant."""

import re
from dataclasses import replace

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.scope import Source
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import is_windowed
from t2sql.check.report import Finding
from t2sql.check.syntax.conditions import tables_in

_COUNTING = {"count", "cnt", "n", "num", "number", "no", "nb", "total", "of"}
_QUALIFIER = re.compile(r"_(per|by|with|without|in|from|for|on|to|that)_.*")


def has_remarks(case: Case, statement: Statement) -> bool:
    return bool(case.unit_values or across_groups(case) or miscounted(case, statement))


def read_as_unit_value(case: Case, statement: Statement) -> Finding | None:
    if not case.unit_values:
        return None
    names = " and ".join(sorted({name for term in case.unit_values for _, name in term.columns}))
    return Finding(
        "unit-value",
        "warning",
        f"By its name, {names} is for one unit, so this takes it once for each joined row.",
        statement.span(case.call.node),
        help="Say so with `t2sql: {additive: false}` in the column's meta.",
    )


def across_groups(case: Case) -> Case | None:
    """The aggregate as if it had one group, unless the declarations keep each of its rows in one."""
    if not case.keys or is_windowed(case.call) or not _is_selected(case) or case.scope.derivation.model:
        return None
    judge = replace(case.judge, group=case.scope.link.fixed)
    if all(map(judge.proves, case.entering)):
        return None
    open_terms = [term for term in case.input.terms if judge.owners(term) is None]
    return replace(case, keys=[], judge=judge, repeated=open_terms) if open_terms else None


def several_groups(whole: Case, statement: Statement) -> Finding:
    """`whole` is what `across_groups` gave."""
    owner = next(each for each in whole.entering if not whole.judge.proves(each))
    row = f"One of {owner.name}" if owner.name.startswith("the ") else f"A row of {owner.name}"
    return Finding(
        "several-groups",
        "warning",
        f"{row} can count in several groups, so the groups do not add up to the total.",
        statement.span(whole.call.node),
        help="If each row belongs in one group, make the join find one row for it.",
    )


def miscounted(case: Case, statement: Statement) -> Finding | None:
    """`count(*) filter (where orders.returned) as returned_orders` counts lines, once lines are joined.

    It is an error if both its name and its condition speak of the repeated table, and a warning if one does.
    """
    counts_rows = case.call.kind in ("count", "sum") and all(
        t.tally or not t.owners for t in case.input.terms
    )
    if not counts_rows or len(case.scope.sources) < 2 or not case.entering or case.scope.derivation.model:
        return None
    tested, noun = tables_in(case.call.node), counted_noun(case)
    if not tested and not noun:
        return None
    counted = {owner.path[0] for owner in case.entering if owner.path}
    sources = case.scope.sources.values()
    if tested & counted or any(is_named(each.name, noun) for each in sources if each.alias in counted):
        return None
    repeated = [each for each in sources if each.alias not in counted and _is_repeated(each, case)]
    named = [each for each in repeated if is_named(each.name, noun)]
    only_tested = [each for each in repeated if tested == {each.alias}]
    if not (named or only_tested):
        return None
    source, finest = (named or only_tested)[0], case.entering[0].name
    keys = source.model.keys if source.model else ()
    key = next((min(each.columns) for each in keys if len(each.columns) == 1 and not each.where), "<key>")
    return Finding(
        "counts-joined-rows",
        "error" if source in named and source in only_tested else "warning",
        f"This counts rows of {finest}, not of {source.name}.",
        statement.span(case.call.node),
        (f"Example: a row of {source.name} that goes with two rows of {finest} counts as 2.",),
        f"Count {source.name} with count(distinct {source.alias}.{key}). "
        f"If {finest} are meant, say so in the result's name.",
    )


def _is_selected(case: Case) -> bool:
    """As opposed to only deciding which groups are kept, or their order."""
    clause = case.call.node
    while clause.parent and clause.parent is not case.scope.node:
        clause = clause.parent
    return clause.arg_key == "expressions"


def _is_repeated(source: Source, case: Case) -> bool:
    """Even if every guess at a key is true. A table of which the group has one row is only its label."""
    start, hopeful = case.judge.group | case.input.given, case.hopeful()
    if holds(source.row, case.facts.closure(start)):
        return False
    present = [side.present for side in source.sides]
    return not case.facts.implies(
        hopeful.group | start | source.row | sum(present), case.judge.row, hopeful.guesses
    )


def counted_noun(case: Case) -> str:
    """By its name in the select list: "order" for `returned_orders`, `order_count` and `orders_shipped`."""
    item = case.call.node.parent
    if not isinstance(item, exp.Alias) or item.meta_get("unnamed"):
        return ""
    words = [word for word in _QUALIFIER.sub("", item.alias).split("_") if word not in _COUNTING]
    return next((word for word in reversed(words) if not word.endswith("ed")), "")


def is_named(table: str, noun: str) -> bool:
    if not noun:
        return False
    from t2sql.language.forms import singular  # It loads the vocabulary.

    return singular(noun) == singular(table.lower().rpartition("_")[2])
