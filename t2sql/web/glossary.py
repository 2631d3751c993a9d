"""Keeping a word in the glossary, from a stop, from the statistics or from the catalog."""

from dataclasses import dataclass

from fastapi import APIRouter
from sqlglot import exp

from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.types import Column
from t2sql.conversation import own_entry
from t2sql.define import Fields, define, meaning_of_choice
from t2sql.errors import SetupError
from t2sql.history.entry import storable
from t2sql.settings.section import Section
from t2sql.web.replies import Current, Json
from t2sql.workspace import Workspace

MAX_VALUES = 200

router = APIRouter()


@dataclass(frozen=True)
class TermRequest(Section):
    """Names picked from the catalog, so that nobody has to write SQL."""

    term: str
    metric: str | None = None
    model: str | None = None
    column: str | None = None
    value: str | None = None  # the term is the rows where `column` has it
    total: bool = False  # the term is the sum of `column`


@dataclass(frozen=True)
class Choice(Section):
    number: int  # from 1


@router.post("/glossary")
def add(workspace: Current, meaning: TermRequest) -> Json:
    return _defined(workspace, _fields(workspace, meaning))


@router.post("/history/{entry_id}/keep")
def keep_choice(workspace: Current, entry_id: int, choice: Choice) -> Json:
    return _defined(workspace, meaning_of_choice(own_entry(workspace, entry_id), choice.number))


@router.get("/glossary/values")
def values(workspace: Current, model: str, column: str) -> Json:
    """The commonest, to pick from."""
    _column(workspace, model, column)
    return Json((workspace.values.column(model, column.lower()) or [])[:MAX_VALUES])


def _defined(workspace: Workspace, fields: Fields) -> Json:
    storable_fields = {key: storable(str(value)) for key, value in fields.items() if value}
    definition = define(workspace, storable_fields)
    return Json({"term": definition.term, "meaning": definition.meaning, "file": FILE_NAME})


def _fields(workspace: Workspace, meaning: TermRequest) -> Fields:
    fields = {"term": meaning.term, "metric": meaning.metric, "model": meaning.model}
    if not (meaning.model and meaning.column and (meaning.total or meaning.value is not None)):
        return fields | {"column": meaning.column}
    column, dialect = _column(workspace, meaning.model, meaning.column), workspace.catalog.dialect
    operand = (
        exp.paren(exp.maybe_parse(column.expression, dialect=dialect))
        if column.expression
        else exp.column(column.name, quoted=column.quoted)
    )
    if meaning.value is None:
        return fields | {"measure": exp.Sum(this=operand).sql(dialect)}
    known = workspace.values.column(meaning.model, meaning.column.lower())
    if known is not None and meaning.value not in known:
        raise SetupError(f"No row has “{meaning.value}” as its {column.name}. Pick a value from the list.")
    return fields | {"where": operand.eq(meaning.value).sql(dialect)}


def _column(workspace: Workspace, model: str, name: str) -> Column:
    if column := workspace.compiler.graph.model(model).field(name):
        return column
    raise SetupError(f"{model} has no column {name}.")
