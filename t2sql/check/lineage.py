"""Which columns of its parents each column of a model is made from."""

from collections.abc import Iterable
from typing import NamedTuple

from t2sql.catalog.types import Catalog, Model
from t2sql.check.bind.scope import OUTSIDE, UNLISTED, Name, Origins
from t2sql.check.rejection import Rejected
from t2sql.check.resolve import relation_of, resolve

OTHER = "?"  # in place of a column's name: one that is not listed, whatever it is called


class Lineage(NamedTuple):
    # (model, column). The column is UNLISTED where it may be any that the model does not list.
    origins: Origins
    copied: bool  # it has one origin, and holds those values unchanged


def column_lineage(model: Model, catalog: Catalog, also: Iterable[str] = ()) -> dict[str, Lineage] | None:
    """By lower-case column name. None if the model's SQL is unknown or can't be read.

    Filters, join conditions and counts are no origins: the values do not come from them. `also` names
    columns that the model may have though nothing lists them.
    """
    try:
        statement = resolve(model.sql, catalog, owner=model) if model.sql else None
    except Rejected:
        return None
    if statement is None:
        return None
    outputs, own = statement.outputs, relation_of(model, catalog)
    # A parent that the SQL does not seem to name may be behind any relation that we could not place.
    unplaced = {(parent, UNLISTED) for parent in model.parents if parent not in statement.models}
    unplaced |= {
        (parent, column)
        for parent, _ in unplaced
        if parent in catalog.models
        for column in relation_of(catalog.models[parent], catalog).fields
    }
    unnamed = frozenset().union(
        *(each.origins for key, each in outputs.fields.items() if key not in own.fields)
    )
    lineage = {}
    for name in (*own.fields, *([*also, OTHER] if own.unlisted else ())):
        field = outputs.fields.get(name)
        if field is None and outputs.unlisted:
            field = outputs.unlisted(Name(name), True)
        origins = (field.origins if field else frozenset()) | (
            frozenset() if name in outputs.fields else unnamed
        )
        placed = frozenset(origin for origin in origins if origin[0] != OUTSIDE)
        copied = bool(field and field.copied and len(origins) == len(placed) == 1)
        lineage[name] = Lineage(placed if placed == origins else placed | unplaced, copied)
    return lineage
