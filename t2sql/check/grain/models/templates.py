"""What a query sees of a model: its declarations, and a summary of what its SQL gives."""

from collections.abc import Collection, Iterator
from datetime import datetime

from sqlglot import exp

from t2sql.catalog.types import Catalog, Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.declared import with_keys
from t2sql.check.grain.algebra.facts import Facts, Reason, Rule, all_of, holds
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import (
    Flaw,
    Owner,
    Relation,
    Template,
    Term,
    Value,
    column_of,
    table,
    unmodelled,
)
from t2sql.check.grain.models.gap_search import Gap, Gaps
from t2sql.check.grain.models.grains import Followed
from t2sql.check.grain.models.names import is_own_id
from t2sql.check.grain.models.stored import as_in_parents, owners_only, versioned
from t2sql.check.grain.operators.summaries import as_one_table, keys_of, summarised, with_own_values
from t2sql.check.report import Cause


def declared_template(model: Model, catalog: Catalog) -> Template:
    """For a table that no SQL of ours describes."""
    facts = Facts()
    relation = with_keys(facts, table(facts, model.name), model, catalog)
    if model.kind == "snapshot":
        relation = versioned(facts, relation, model)
    elif len(model.parents) > 1:
        relation = as_in_parents(facts, relation, model, catalog)
    return _finished(facts, relation, model, has_key=False)


def opaque_template(model: Model, catalog: Catalog) -> Template:
    """Its SQL may well carry values down, and there is no telling which."""
    facts = Facts()
    relation = as_one_table(facts, unmodelled(facts, model.name), model.name)
    facts.guesses.clear()
    facts.add(relation.row, relation.rest.same if relation.rest else 0)
    return _finished(facts, with_keys(facts, relation, model, catalog), model, has_key=False)


def derived_template(
    model: Model, gaps: Gaps, followed: Followed | None, inflating: tuple[Cause, ...]
) -> Template:
    """`inflating` are the causes of the model's own unsafe aggregates."""
    facts, derived, catalog = gaps.facts.copy(), gaps.root.relation, gaps.derivation.catalog
    grain = followed.gap if followed else Gap()
    is_of_pairs = _is_of_pairs(model, gaps.derivation.statement.tree, facts, derived)
    relation = with_keys(facts, as_one_table(facts, derived, model.name), model, catalog)
    weak_keys = [rule for rule in facts.guesses if rule[1] == relation.row]
    always = facts.chase()
    relation = with_own_values(facts, relation)
    relation = _with_owner_keys(always, relation, inflating)
    guesses = [
        *weak_keys,
        *_hoped_keys(model, facts, relation, [*grain.steps, *(gaps.lookups() if gaps.root.is_group else ())]),
        *_doubts(model, gaps, relation, followed, facts),
    ]
    facts, relation = summarised(facts, relation, list(dict.fromkeys(guesses)))
    if not model.sql_gives_all_rows:
        batch, facts = relation, Facts()
        relation = as_one_table(facts, owners_only(batch, facts, model.name), model.name)
        relation = with_own_values(facts, with_keys(facts, relation, model, catalog))
    if is_of_pairs:
        text = f"the model {model.name} joins independent branches, so its rows are pairs"
        relation = relation._replace(
            units=(relation.units[0]._replace(flaw=Flaw("chasm", text, grain.causes)),)
        )
    return _finished(facts, relation, model, has_key=model.sql_gives_all_rows and not derived.unkeyed)


def is_own(value: Value, relation: Relation) -> bool:
    """The value occurs once among the relation's rows."""
    own = relation.units[0]._replace(flaw=None)
    return all(term.owners in ((), (own,)) for term in value.terms)


def _finished(facts: Facts, relation: Relation, model: Model, *, has_key: bool) -> Template:
    if not relation.rest and all(is_own(value, relation) for value in relation.columns.values()):
        relation = relation._replace(rest=column_of(facts, relation.units[0]._replace(flaw=None), model.name))
    has_key = has_key or any(key.proves for key in model.keys)
    return Template(facts, relation._replace(whole=model.name, unkeyed=0 if has_key else facts.bit()))


def _is_of_pairs(model: Model, tree: exp.Expr, facts: Facts, relation: Relation) -> bool:
    """A model's rows are things in their own right if it declares so, or crosses tables on purpose."""
    if len(relation.units) < 2 or model.keys or model.measures:
        return False
    if not all(
        isinstance(each, exp.EQ)
        for join in tree.find_all(exp.Join)
        for each in simple_conditions(join.args.get("on")) or [join]
    ):
        return False
    judge = Judge(facts, relation.unkeyed, relation.row, relation.units, guesses=facts.guesses)
    return judge.owners(Term()) is None


def _with_owner_keys(always: Chase, relation: Relation, inflating: tuple[Cause, ...]) -> Relation:
    """Notes the columns that identify each owner, and forgets the aliases of the model's SQL."""
    known: dict[Owner, Owner] = {}

    def keyed(owner: Owner, given: int) -> Owner:
        if owner not in known:
            present = always.given(owner.given | given)
            reach = always.given(owner.row).given(owner.given | given).known
            key = present.key(
                {n: v.same for n, v in relation.columns.items() if holds(v.same, reach)}, owner.row
            )
            flaw = owner.flaw
            if flaw and flaw.code == "inflated-column" and not flaw.causes:
                flaw = flaw._replace(causes=inflating)
            parts = tuple(part._replace(path=(), key=None) for part in owner.parts)
            known[owner] = owner._replace(
                path=(), parts=parts, flaw=flaw, key=None if key is None else tuple(key)
            )
        return known[owner]

    def column(value: Value) -> Value:
        if value.range and any(isinstance(v, datetime) and v.microsecond for v in value.range.among or ()):
            value = value._replace(range=None)  # The time of a dbt run, which the cache does not go by.
        if is_own(value, relation):
            return value
        terms = (
            t if t.owners == relation.units else t._replace(owners=tuple(keyed(o, t.given) for o in t.owners))
            for t in value.terms
        )
        return value._replace(terms=tuple(terms))

    columns = {name: column(value) for name, value in relation.columns.items()}
    return relation._replace(columns=columns, rest=relation.rest and column(relation.rest))


def _hoped_keys(model: Model, facts: Facts, relation: Relation, steps: list[Rule]) -> Iterator[Rule]:
    """Those that the model has if its joins find one row each, and its functions keep values apart."""
    inverses = [rule for rule in facts.guesses if rule[0] and not rule[2][0].model]
    if not (steps or inverses):
        return
    hopeful = facts.chase().hoping([*steps, *inverses])
    bits = {name: value.same | value.filled for name, value in relation.columns.items()}
    for key in keys_of(hopeful, bits, relation.row):
        need = all_of(relation.columns[name].same for name in key)
        need = need if holds(relation.row, hopeful.given(need).known) else all_of(bits[name] for name in key)
        if not facts.implies(need, relation.row):
            text = f"No test says that {model.name} is unique on ({', '.join(key)})."
            yield need, relation.row, (Reason(text, model.name, columns=frozenset(key)),)


def _doubts(
    model: Model, gaps: Gaps, relation: Relation, followed: Followed | None, facts: Facts
) -> Iterator[Rule]:
    """For each value that may be on several rows, or be a total over repeats: what rules that out."""
    values = [*relation.columns.values(), *filter(None, [relation.rest])]
    inner = {gives: why for _, gives, why in facts.guesses if why[0].assumes}
    owners = {
        each._replace(given=each.given | owner.given | term.given): None
        for value in values
        for term in value.terms
        for owner in term.owners
        for each in (owner, *owner.parts)
        if each.row != relation.row
    }
    always, hopes = facts.chase(), list[int]()
    # Once the model declares a key, a value that misses it is repeated, whatever its parents are.
    unkeyed = 0 if any(key.proves for key in model.keys) else relation.unkeyed
    hopeful = always.hoping(facts.guesses).given(unkeyed) if owners else always
    ids = list(_own_ids(relation, gaps)) if owners and unkeyed else []
    for owner in sorted(owners, key=lambda each: each.given.bit_count()):
        known = owner.row | owner.given
        if owner.trait == "inner":
            if owner.unless in inner:
                yield known, owner.unless, inner[owner.unless]
            continue
        if owner.trait == "unknown" or any(holds(need, known) for need in hopes):
            continue
        is_proved = holds(relation.row, always.given(owner.row).given(known).known)
        if is_proved:
            continue
        if holds(relation.row, hopeful.given(owner.row).given(known).known):
            gap = followed.gap if followed and followed.unit.row == owner.row else Gap()
            hopes.append(known)
            assumes = _for_one_row_each(model, owner, Gap() if gap.causes else gap, gaps, relation)
            yield known, relation.row, (doubt(assumes),)
        elif owner.key is None:  # It may still be told by the id of the one row that it was joined to.
            keys = ((same, _keys_between(owner, same, gaps)) for same in ids)
            yield from ((known, same, (doubt(assumes),)) for same, assumes in keys if assumes)


def doubt(assumes: tuple[Assumption, ...]) -> Reason:
    return Reason(" ".join(each.as_a_doubt for each in assumes), assumes=assumes)


def _for_one_row_each(
    model: Model, owner: Owner, gap: Gap, gaps: Gaps, relation: Relation
) -> tuple[Assumption, ...]:
    """What shows that no owner is on two rows. `gap` has that for the parents, if it is known.

    If the model has the owner's id, one test on the model itself does for all those. If not, it is
    enough that no two rows agree on all of the owner's columns.
    """
    parent = gaps.derivation.catalog.models.get(owner.name)
    present, reach = gaps.always.given(owner.given), gaps.always.given(owner.row).given(owner.given).known
    owned = {
        name: value
        for name, value in relation.columns.items()
        if holds(value.same, reach) and not holds(value.same, present.known)
    }
    copies = {
        n: v.origins[-1].column for n, v in owned.items() if v.origins and v.origins[-1].row == owner.row
    }
    key = [name for name in owner.key or () if name in relation.columns]
    key = key or [name for name, column in copies.items() if parent and is_own_id(parent, column)][:1]
    if not key and gap.assumes:
        return gap.assumes
    if key and len(gap.assumes) > 1:  # Such as the tenant, which every join names.
        key += [
            name for name, column in copies.items() if all(column in each.columns for each in gap.assumes)
        ]
    columns = tuple(sorted({*(key or ([*copies, *_joined_on(copies, owned, present)] if copies else owned))}))
    if not columns:
        text = f"No test says that {model.name} has each row of {owner.name} once."
        return (Assumption(model.name, kind="other", text=text),)
    otherwise = () if key else _keys_between(owner, gaps.root.relation.row, gaps)
    # The rows that an outer join left without the owner have NULL in its columns, and are no repeats of it.
    is_optional = not holds(owner.given & ~relation.unkeyed, gaps.always.known)
    filled = [name for name in columns if holds(relation.columns[name].filled, reach)]
    if len(filled) == len(columns) or (is_optional and len(key) == 1 and not owner.key):
        return (Assumption(model.name, columns, otherwise=otherwise),)
    conditions = tuple(Condition(name, "is not null") for name in filled if is_optional and not key)
    return (Assumption(model.name, columns, conditions, nulls_distinct=False, otherwise=otherwise),)


def _keys_between(owner: Owner, goal: int, gaps: Gaps) -> tuple[Assumption, ...]:
    """The keys of joined tables by which the owner fixes `goal`. None, unless probes can test them all."""
    gap = gaps.between(owner.row | owner.given | gaps.root.relation.unkeyed, goal, owner.row)
    can_probe = all(each.kind == "unique" and each.columns for each in gap.assumes)
    return gap.assumes if can_probe and not gap.causes else ()


def _own_ids(relation: Relation, gaps: Gaps) -> Iterator[int]:
    """The columns that copy the own id of a table which every row has."""
    models = gaps.derivation.catalog.models
    tables = {it.row: models.get(it.name) for it in gaps.root.relation.units if not it.absent}
    for value in relation.columns.values():
        for origin in value.origins[-1:]:
            if (model := tables.get(origin.row)) and is_own_id(model, origin.column):
                yield value.same


def _joined_on(copies: Collection[str], owned: dict[str, Value], present: Chase) -> list[str]:
    """Two owners may hold equal values. What they were joined on, from the other table, tells them apart."""
    others = {name: value.same for name, value in owned.items() if value.origins and name not in copies}
    known = present.given(all_of(owned[name].same for name in copies))
    return known.key(others, all_of(others.values())) or []
