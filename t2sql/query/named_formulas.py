"""A formula that has a name is written once. Elsewhere in the query it is a column of its model."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from t2sql.catalog.types import Catalog
from t2sql.errors import Stop
from t2sql.query.types import Aggregate, Field, Formula, Query
from t2sql.query.walk import nodes_of, rewritten

MAX_USES = 100  # Formulas that use each other multiply, or never end.


def with_formulas_spelled_out(query: Query, catalog: Catalog) -> Query:
    named: dict[tuple[str, str | None], set[Formula]] = defaultdict(set)
    for node in nodes_of(query):
        if isinstance(node, Field | Aggregate) and node.column and node.formula:
            model = catalog.models.get(node.model)
            if not (model and model.field(node.column)):
                named[node.model, node.column].add(node.formula)
    uses = count(1)

    def spelled_out(node: object) -> object:
        if not isinstance(node, Field | Aggregate) or node.formula or (node.model, node.column) not in named:
            return node
        formula, *others = named[node.model, node.column]
        if others:
            raise Stop("refused", "unsupported", f"More than one formula is named {node.column}.")
        if next(uses) > MAX_USES:
            reason = f"Named formulas are used more than {MAX_USES} times. Does {node.column} use itself?"
            raise Stop("refused", "unsupported", reason)
        return replace(node, formula=rewritten(formula, spelled_out))

    return rewritten(query, spelled_out) if named else query
