"""The premises of a proof, as claims about the data."""

from collections.abc import Iterable

from sqlglot import exp

from t2sql.catalog.draft import new_column
from t2sql.catalog.types import Catalog
from t2sql.check.assumptions import Assumption
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.facts import Reason


def claims_in(reasons: Iterable[Reason]) -> list[Claim]:
    return [reason.claim for reason in reasons if reason.claim]


def claim_of(assumption: Assumption, catalog: Catalog) -> Claim:
    model = catalog.models.get(assumption.model)
    if assumption.kind == "other" or model is None:
        text = f"{assumption.model or 'the query'} repeats no value"
        return Claim(assumption.model, kind="other", text=text, source=assumption.text)

    def spell(name: str) -> str:
        column = model.columns.get(name) or new_column(name)
        return exp.column(column.name, quoted=column.quoted or None).sql(catalog.dialect)

    it = assumption
    return Claim(it.model, it.columns, it.kind, it.where(spell), it.nulls_distinct, others=it.bounds)
