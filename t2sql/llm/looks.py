"""What a model may look up before it answers. It learns nothing that a prompt or a repair could not show."""

from collections.abc import Iterator
from dataclasses import dataclass

from t2sql.catalog import Catalog
from t2sql.llm.schema import as_data
from t2sql.llm.values import Values
from t2sql.settings.section import Section

MOST_COLUMNS = 10


@dataclass(frozen=True)
class ValuesOf(Section):
    model: str
    column: str
    like: str = ""  # the text that the question has


@dataclass(frozen=True)
class Look(Section):
    values: tuple[ValuesOf, ...] = ()
    models: tuple[str, ...] = ()
    search: str = ""


def values_shown(look: Look, catalog: Catalog, values: Values) -> Iterator[str]:
    """A hidden column reads as one that does not exist."""
    for asked in look.values[:MOST_COLUMNS]:
        model, key = catalog.models.get(asked.model), asked.column.lower()
        if model is None or model.field(key) is None:
            yield as_data(f"The schema has no {asked.model}.{asked.column}.")
        else:
            yield values.described(model.name, key, asked.like)
