"""Who owns the columns of a model whose SQL is not known, or does not describe its whole table."""

from t2sql.catalog.types import Catalog, Model
from t2sql.check.grain.algebra.facts import Facts, Reason, all_of
from t2sql.check.grain.algebra.relation import Owner, Relation, Term, Value, column_of, table, unlisted

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_is_deleted")


def owners_only(batch: Relation, facts: Facts, name: str) -> Relation:
    """An incremental model's SQL describes one batch. Its keys and filters say nothing of the whole table,
    but a value that is carried down within a batch is carried down in the table too."""
    result = table(facts, name)
    columns = {
        each: column_of(facts, result.units[0], name, each)._replace(type=value.type)
        for each, value in batch.columns.items()
    }

    def carried(owner: Owner) -> Owner:
        key = owner.key if owner.row != batch.row else None
        row = all_of(columns[each].same for each in key) if key is not None else facts.bit()
        if owner.row == batch.row:
            return result.units[0]._replace(
                flaw=owner.flaw, parts=(Owner(row, owner.parts[0].name),) if owner.parts else ()
            )
        return Owner(row, owner.name, owner.trait, flaw=owner.flaw, key=key)

    def column(value: Value, old: Value) -> Value:
        terms = tuple(term._replace(owners=tuple(map(carried, term.owners)), given=0) for term in old.terms)
        return value._replace(terms=terms or value.terms)

    return result._replace(
        columns={each: column(value, batch.columns[each]) for each, value in columns.items()},
        rest=batch.rest and result.rest and column(result.rest, batch.rest),
        unkeyed=facts.bit(),
    )


def as_in_parents(facts: Facts, relation: Relation, model: Model, catalog: Catalog) -> Relation:
    """Without its SQL: a column that a parent has too may be carried down with that parent's key."""
    columns, rest = dict(relation.columns), relation.rest
    parents = [catalog.models[name] for name in model.parents if name in catalog.models]
    for name in model.columns if rest else ():
        holders = [parent for parent in parents if name in parent.columns]
        keys = [_key_among(parent, model) for parent in holders]
        if rest and holders and all(keys):
            for each in (name, *(each for key in keys for each in key)):
                columns[each] = columns.get(each) or unlisted(facts, rest, each)
            owners = tuple(
                Owner(
                    all_of(columns[each].same for each in key),
                    parent.name,
                    given=all_of(columns[each].filled for each in key),
                    key=key,
                )
                for parent, key in zip(holders, keys, strict=True)
            )
            columns[name] = columns[name]._replace(
                terms=(Term(owners, columns=frozenset({(model.name, name)})),)
            )
            for owner in owners:
                text = f"The SQL of {model.name} is not known, and may carry values down from {owner.name}."
                facts.guess(owner.row | owner.given, relation.row, Reason(text))
    return relation._replace(columns=columns)


def _key_among(parent: Model, model: Model) -> tuple[str, ...]:
    keys = (key.columns for key in parent.keys if key.proves and not key.where)
    return tuple(sorted(next((key for key in keys if key <= model.columns.keys()), ())))


def versioned(facts: Facts, relation: Relation, model: Model) -> Relation:
    """A snapshot repeats a record's values in each of its versions."""
    key = next((sorted(key.columns) for key in model.keys if key.where and key.proves), None)
    if key is None or relation.rest is None:
        return relation
    columns = dict(relation.columns)
    record = Owner(
        all_of(columns[name].same for name in key),
        f"the records of {model.name}",
        given=all_of(columns[name].filled for name in key),
        key=tuple(key),
    )
    for name in _SNAPSHOT_COLUMNS:
        columns.setdefault(name, unlisted(facts, relation.rest, name))
    return relation._replace(
        columns=columns,
        rest=relation.rest._replace(terms=(Term((record,), columns=frozenset({(model.name, "")})),)),
    )
