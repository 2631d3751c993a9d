"""Which models keep versions of a record, each for a span of time."""

from t2sql.catalog.types import Model, Validity

_USUAL_NAMES = (("dbt_valid_from", "dbt_valid_to"), ("valid_from", "valid_to"))


def validity_of(model: Model) -> Validity | None:
    """As declared, or else by dbt's usual column names, if the start is part of a declared key."""
    found = [model.validity] if model.validity else []
    found += [
        Validity(key.columns - {start}, start, end)
        for start, end in _USUAL_NAMES
        for key in model.keys
        if key.columns > {start}
    ]
    return next((each for each in found if all(map(model.field, (*each.key, each.start, each.end)))), None)
