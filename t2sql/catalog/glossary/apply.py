"""Adds definitions to a catalog as synonyms, computed columns and metrics, which every route reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.glossary.entries import GlossaryEntry
from t2sql.catalog.glossary.expressions import (
    BadDefinition,
    column_key,
    formula_of,
    parse_over,
    sql_of,
    type_of,
)
from t2sql.catalog.types import Catalog, Column, Measure, MeasureFormula, Metric, Model, Term
from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.language.forms import name_words, singular, term_key
from t2sql.text import nearest


def with_definitions(
    catalog: Catalog, definitions: Sequence[GlossaryEntry], *, strict: bool = True
) -> Catalog:
    """If `strict`, a faulty definition stops everything: without it, its words could get another meaning."""
    glossary = _Glossary(replace(catalog, models=dict(catalog.models), metrics=dict(catalog.metrics)))
    terms = dict(catalog.terms)
    for definition in (each for each in definitions if not each.draft):
        try:
            term = glossary.add(definition)
            for name in term.names:
                if terms.setdefault(term_key(name_words(name)), term) is not term:
                    raise BadDefinition(f"“{name}” is defined already. Keep one definition.")
        except BadDefinition as error:
            if strict:
                raise SetupError(f"{FILE_NAME}, term “{definition.term}”: {error}") from error
    return replace(glossary.catalog, terms=terms, fingerprint=digest(catalog.fingerprint, definitions))


class _Glossary:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def add(self, given: GlossaryEntry) -> Term:
        names = (given.term, *given.synonyms)
        if given.metric:
            metric = self.catalog.metrics[_named(given.metric, self.catalog.metrics, "metric")]
            self.catalog.metrics[metric.name] = replace(metric, synonyms=(*metric.synonyms, *names))
            return Term(names, "metric", metric=metric.name)
        model = self._model(given.model or "")
        if given.measure:
            return Term(names, "metric", model.name, metric=self._add_measure(given, model))
        if sql := given.column or given.where:
            tree = sql_of(model, sql, self.catalog.dialect)
            key = self._field(model.name, tree, given.term, is_condition=bool(given.where))
            column = self.catalog.models[model.name].field(key) or Column(key)
            self._put(
                model.name,
                key,
                replace(
                    column,
                    synonyms=(*column.synonyms, *names),
                    description=given.description or column.description,
                    unit=(given.unit or column.unit or "").lower() or None,
                ),
            )
            return Term(names, "condition" if given.where else "column", model.name, key)
        self._update(
            model.name,
            synonyms=(*model.synonyms, *names),
            entity=model.entity or (given.term if _names_its_rows(given.term, model) else ""),
            time_column=column_key(model, given.date) if given.date else model.time_column,
            description=model.description or given.description,
        )
        return Term(names, "model", model.name)

    def _add_measure(self, given: GlossaryEntry, model: Model) -> str:
        name = _free_name(given.term, self.catalog.metrics)
        tree = parse_over(model, given.measure or "", self.catalog.dialect, aggregates=True)
        shared = sql_of(model, given.where, self.catalog.dialect) if given.where else None
        date = column_key(model, given.date) if given.date else None

        def measure(function: str, argument: exp.Expr | None, own: exp.Expr | None) -> Measure:
            conditions = [each for each in (shared, own) if each]
            where = conditions and self._field(model.name, exp.and_(*conditions), "", is_condition=True)
            column = self._field(model.name, argument, "") if argument else "1"
            return Measure(name, model.name, function, column, time_column=date, where=where or None)

        formula = formula_of(tree, measure)
        if isinstance(formula, Decimal) or not (measures := tuple(_measures_in(formula))):
            raise BadDefinition(f"`{given.measure}` has no aggregate. Write one, such as `sum(...)`.")
        columns = [c.name.lower() for part in (tree, shared) if part for c in part.find_all(exp.Column)]
        condition = f" where {given.where}" if given.where else ""
        self.catalog.metrics[name] = Metric(
            name,
            "simple" if len(measures) == 1 else "derived",
            label=given.term,
            description=given.description,
            synonyms=given.synonyms,
            definition=f"{given.measure} of {model.name}{condition}",
            measures=measures,
            filtered=any(each.where for each in measures),
            additive=_adds_up(formula, model),
            reads=frozenset((model.name, column) for column in filter(None, (*columns, date))),
            path=FILE_NAME,
            formula=formula,
            unit=given.unit and given.unit.lower(),
        )
        return name

    def _field(self, name: str, tree: exp.Expr, term: str, *, is_condition: bool = False) -> str:
        """The key of a column for the expression. One with no term is a part of a measure."""
        model = self.catalog.models[name]
        if isinstance(tree, exp.Column) and not is_condition:
            return tree.name.lower()
        kind = type_of(tree, model, self.catalog.dialect)
        if is_condition and kind and Column("", kind).kind not in ("boolean", "other"):
            raise BadDefinition(f"`{tree.sql()}` is not a condition. Compare it with something.")
        sql = tree.sql(self.catalog.dialect)
        key = _free_name(term, model.columns | model.computed) if term else f"_{digest(sql)[:8]}"
        # A part of a sum keeps what is declared of the column that it scales.
        parts = [model.columns.get(column.name.lower()) for column in tree.find_all(exp.Column)]
        dates = (part.non_additive_over for part in parts if part and not is_condition)
        over = next(filter(None, dates), None)
        self._put(
            name,
            key,
            Column(key, "boolean" if is_condition else kind, non_additive_over=over, expression=sql),
        )
        return key

    def _put(self, name: str, key: str, column: Column) -> None:
        holder = "computed" if column.expression else "columns"
        self._update(name, **{holder: getattr(self.catalog.models[name], holder) | {key: column}})

    def _update(self, name: str, **changes: Any) -> None:
        self.catalog.models[name] = replace(self.catalog.models[name], **changes)

    def _model(self, name: str) -> Model:
        if referenced := re.fullmatch(r"(?:\{\{)?\s*ref\(['\"](\w+)['\"]\)\s*(?:\}\})?", name):
            name = referenced[1]
        model = self.catalog.models[_named(name, self.catalog.models, "model")]
        if model.relation is None:
            raise BadDefinition(
                f"{model.name} is ephemeral, so it can't be queried. Use a model built on it."
            )
        return model


def _named(name: str, known: dict[str, Any], kind: str) -> str:
    if found := name if name in known else next((it for it in known if it.lower() == name.lower()), None):
        return found
    close = nearest(name, known, 0.6, limit=1)
    advice = f"Did you mean {close[0]}?" if close else "Correct its name, or remove the term."
    raise BadDefinition(f"there is no {kind} {name}. {advice}")


def _free_name(term: str, taken: dict[str, Any]) -> str:
    name = re.sub(r"\W+", "_", term.lower()).strip("_")
    while name in taken or name[0].isdigit():
        name = f"term_{name}"
    return name


def _names_its_rows(term: str, model: Model) -> bool:
    """Its name or one of its ids holds the term. Any other term is a synonym, and moves no entity's home."""
    wanted = set(map(singular, name_words(term)))
    names = (model.name, *(column for column in model.columns if column.endswith("_id")))
    return any(wanted <= set(map(singular, name_words(name))) for name in names)


def _measures_in(formula: MeasureFormula | Measure | Decimal) -> Iterator[Measure]:
    if isinstance(formula, MeasureFormula):
        yield from _measures_in(formula.left)
        yield from _measures_in(formula.right)
    elif isinstance(formula, Measure):
        yield formula


def _adds_up(formula: MeasureFormula | Measure | Decimal, model: Model) -> bool:
    if isinstance(formula, Measure):
        column = model.field(formula.expression)
        summable = column is None or (column.additive is not False and not column.non_additive_over)
        return formula.agg == "count" or (formula.agg == "sum" and summable)
    if isinstance(formula, Decimal):
        return False
    left, right = formula.left, formula.right
    if formula.operator in "+-":
        return _adds_up(left, model) and _adds_up(right, model)
    if formula.operator == "*" and isinstance(left, Decimal):
        return _adds_up(right, model)
    return isinstance(right, Decimal) and _adds_up(left, model)
