"""The Catalog page's lists, and their search. Everything comes from `access.visible`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from fastapi import APIRouter

from t2sql.catalog import Catalog
from t2sql.catalog.roles.naming import is_staging
from t2sql.catalog.types import Column, Metric, Model
from t2sql.history.filters import caseless
from t2sql.web.replies import Current, Json, hidden_names
from t2sql.workspace import Workspace

NAMED_COLUMNS = 3  # under a model that was found by its columns

router = APIRouter(prefix="/catalog")


class CatalogSearch:
    """Every word must be in the texts of one thing. A hidden name in them is never found."""

    def __init__(self, text: str, workspace: Workspace) -> None:
        self.words = _plain(text).split()
        self.scrub: Callable[[str], str] = hidden_names(workspace).scrub

    def finds(self, *texts: str) -> bool:
        text = " ".join(texts)
        # Scrubbing is slow, so it is done only where the words were found.
        return not self.words or (self._all_in(text) and self._all_in(self.scrub(text)))

    def finds_column(self, column: Column) -> bool:
        texts = column.name, column.description, *column.synonyms, *column.accepted_values
        return bool(self.words) and self.finds(*texts)

    def _all_in(self, text: str) -> bool:
        return all(map(_plain(text).__contains__, self.words))


@router.get("/models")
def models(workspace: Current, search: str = "") -> Json:
    """Those found by their name come first. Marts come before staging models."""
    wanted, found = CatalogSearch(search, workspace), []
    for model in workspace.access.visible.models.values():
        by_name = wanted.finds(model.name, model.domain, *model.synonyms)
        matching = () if by_name else filter(wanted.finds_column, public_columns(model))
        columns = [column.name for column in islice(matching, NAMED_COLUMNS)]
        if by_name or columns or wanted.finds(model.name, model.description):
            order = not by_name, is_staging(model), model.domain, model.name
            found.append((order, {"name": model.name, "domain": model.domain, "columns": columns}))
    return Json([view for _, view in sorted(found, key=lambda each: each[0])])


@router.get("/metrics")
def metrics(workspace: Current, search: str = "") -> Json:
    wanted = CatalogSearch(search, workspace)
    return Json(
        [
            {name: getattr(metric, name) for name in ("name", "label", "type", "synonyms", "unit")}
            | {name: wanted.scrub(getattr(metric, name)) for name in ("description", "definition")}
            | {"models": models_of(metric)}
            for _, metric in sorted(workspace.access.visible.metrics.items())
            if wanted.finds(
                metric.name, metric.label, metric.description, metric.definition, *metric.synonyms
            )
        ]
    )


@router.get("/terms")
def terms(workspace: Current, search: str = "") -> Json:
    """The glossary's come first, then the synonyms that the models and metrics declare."""
    wanted, catalog = CatalogSearch(search, workspace), workspace.access.visible
    every = [*_glossary_terms(catalog), *_declared_terms(catalog)]
    return Json([it for it in every if it["words"] and wanted.finds(it["means"], *it["words"])])


@router.get("/verified")
def verified(workspace: Current, search: str = "") -> Json:
    shown = ("id", "question", "phrasings", "description", "sql", "models", "parameters")
    wanted = CatalogSearch(search, workspace)
    return Json(
        [
            {name: getattr(entry, name) for name in shown}
            for entry in workspace.verified.entries
            if wanted.finds(entry.id, entry.question, entry.description, *entry.phrasings, *entry.models)
        ]
    )


def public_columns(model: Model) -> list[Column]:
    """A computed column whose key starts with `_` is only a part of a glossary measure."""
    computed = (column for key, column in model.computed.items() if not key.startswith("_"))
    return [*model.columns.values(), *computed]


def models_of(metric: Metric) -> list[str]:
    """With those that only its filters read."""
    return list(dict.fromkeys((*metric.models, *sorted(model for model, _ in metric.reads))))


def _plain(text: str) -> str:
    return caseless(text).replace("_", " ")


def _glossary_terms(catalog: Catalog) -> Iterator[dict[str, Any]]:
    for term in dict.fromkeys(catalog.terms.values()):
        means = term.metric or term.model
        if term.metric and term.model:  # a measure of the glossary's own
            means = catalog.metrics[term.metric].definition
        elif term.column and (column := catalog.models[term.model].field(term.column)):
            means += f": {column.expression}" if column.expression else f".{column.name}"
        yield _term(term.kind, means, term.model, term.names) | {"in_glossary": True}


def _declared_terms(catalog: Catalog) -> Iterator[dict[str, Any]]:
    defined = {name for term in catalog.terms.values() for name in term.names}

    def declared(names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in defined]

    for metric in catalog.metrics.values():
        yield _term("metric", metric.name, "", declared(metric.synonyms))
    for name, model in catalog.models.items():
        yield _term("model", name, name, declared(model.synonyms))
        for column in public_columns(model):
            yield _term("column", f"{name}.{column.name}", name, declared(column.synonyms))


def _term(kind: str, means: str, model: str, words: Iterable[str]) -> dict[str, Any]:
    return {"kind": kind, "means": means, "model": model, "words": list(words)}
