"""Which columns of other models each column of a model is made from."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Catalog, Model
from t2sql.check.access.unchecked import may_stand_for_the_row, refuse_unchecked_parts
from t2sql.check.bind.resolve import keep_outputs, relation_of, resolve
from t2sql.check.bind.scope import NO_ORIGINS, UNPLACED, Origins, spelled
from t2sql.check.bind.statement import Statement
from t2sql.check.bind.tables import EPHEMERAL_PREFIX
from t2sql.check.rejection import Rejected

OTHER = "?"  # in place of a column's name: one that is not listed, whatever it is called


class Lineage(NamedTuple):
    # (model, column). The column is UNLISTED where it may be any that the model does not list.
    # The model is OUTSIDE for a relation that we can't place, or a function whose body we can't see.
    origins: Origins
    copied: bool  # it has one origin, and holds those values unchanged


def column_lineage(model: Model, catalog: Catalog, also: Iterable[str] = ()) -> dict[str, Lineage] | None:
    """By lower-case column name. None if the model's SQL is unknown, or any part of it can't be read.

    Filters, join conditions and counts are no origins: the values do not come from them. `also` names
    columns that the model may have though nothing lists them.
    """
    if not (statement := _understood(model, catalog)):
        return None
    outputs, own = statement.outputs, relation_of(model, catalog)
    unnamed = [each.origins for key, each in outputs.fields.items() if key not in own.fields]
    lineage = {}
    for name in (*own.fields, *([*also, OTHER] if own.unlisted else ())):
        field = outputs.fields.get(name)
        origins = NO_ORIGINS if field else NO_ORIGINS.union(*unnamed)
        if field is None and outputs.unlisted:
            field = outputs.unlisted(spelled(name), True)
        if field:
            origins |= field.origins
        if model.kind == "snapshot" and name in model.columns and name not in outputs.fields:
            origins |= _of_snapshot_column(model, name, statement)
        elif name in own.fields and not field and not unnamed:
            origins |= UNPLACED  # A hook added it, or it is left from older SQL.
        if name != OTHER and any(each[0] and may_stand_for_the_row(statement, *each) for each in origins):
            origins |= UNPLACED
        lineage[name] = Lineage(origins, bool(field and field.copied and len(origins) == 1))
    return lineage


def _understood(model: Model, catalog: Catalog) -> Statement | None:
    if not model.sql:
        return None
    try:
        statement = resolve(model.sql, catalog, owner=model)
        keep_outputs(model, statement, catalog)
        refuse_unchecked_parts(statement)
    except Rejected:
        return None
    # An inlined parent that we took for a plain CTE would lose its own labels.
    placed = {table.meta_get("model") for table in statement.find(exp.Table)}
    unplaced = (catalog.models.get(parent) for parent in model.parents if parent not in placed)
    lost = EPHEMERAL_PREFIX in model.sql and any(each and not each.relation for each in unplaced)
    return None if lost else statement


def _of_snapshot_column(model: Model, name: str, statement: Statement) -> Origins:
    """Beside its times, a snapshot adds a hash of its key."""
    outputs = statement.outputs
    if model.columns[name].kind != "text" or name == "dbt_is_deleted":
        return NO_ORIGINS
    key = next((each.columns for each in model.keys if each.where), None)
    if name != "dbt_scd_id" and "dbt_scd_id" in model.columns:
        return NO_ORIGINS if outputs.unlisted else UNPLACED
    fields = [
        outputs.fields.get(each) or (outputs.unlisted and outputs.unlisted(spelled(each), False))
        for each in key or ()
    ]
    return NO_ORIGINS.union(*(each.origins if each else UNPLACED for each in fields)) if key else UNPLACED
