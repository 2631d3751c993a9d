"""The permitted catalog as text for a prompt."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from sqlglot import exp

from t2sql.catalog import Catalog, Column, Metric, Model, SavedQuery
from t2sql.catalog.calls import call_of
from t2sql.catalog.roles.dates import own_dates
from t2sql.catalog.roles.entities import entities_of
from t2sql.query.graph import JoinGraph, time_columns
from t2sql.query.links import Link

LONGEST_DESCRIPTION = 600
MOST_VALUES = 40


class SchemaText:
    def __init__(self, catalog: Catalog, graph: JoinGraph, scrub: Callable[[str], str]) -> None:
        self._catalog, self._graph, self._scrub = catalog, graph, scrub
        self.model = cache(lambda name: self.model_with(name, None))

    def model_with(self, name: str, only: Collection[str] | None) -> str:
        """`only` names the columns to keep, of a model that is too wide to show whole."""
        model = self._catalog.models[name]
        lines = [f"model {name}{_spelling(model)}{self._about(model.description, model.synonyms)}"]
        lines += [f"  {fact}" for fact in self._facts(model)]
        columns = model.columns | {key: it for key, it in model.computed.items() if key[0] != "_"}
        kept = [column for key, column in columns.items() if only is None or key in only]
        lines += [f"  - {self._column(column)}" for column in kept]
        if len(kept) < len(columns):
            lines.append(f"  and {len(columns) - len(kept)} more columns")
        return "\n".join(lines)

    def metric(self, metric: Metric) -> str:
        labels = [label for label in [metric.label] if label.lower() != metric.name.replace("_", " ")]
        about = self._about(metric.description, [*filter(None, labels), *metric.synonyms])
        return f"metric {metric.name} = {self._prose(metric.definition)}{about}"

    def saved_query(self, saved: SavedQuery) -> str:
        parts = {"of": saved.metrics, "by": saved.group_by, "where": saved.where}
        shape = " ".join(f"{word} {', '.join(items)}" for word, items in parts.items() if items)
        return (
            f"saved query {saved.name} {self._prose(shape)}{self._about(saved.description, saved.synonyms)}"
        )

    def _facts(self, model: Model) -> Iterator[str]:
        # A key may rest on a hidden column.
        keys = {
            tuple(sorted(key)) for key in self._graph.links.keys(model.name) if all(map(model.field, key))
        }
        listed = "; also per ".join(" + ".join(key) or "whole model" for key in sorted(keys))
        yield f"one row per {listed}" if keys else "no known key: rows may repeat"
        for key in model.keys:
            if key.where and key.proves:
                yield self._scrub(f"one row per {' + '.join(sorted(key.columns))} where {key.where}")
        if model.time_column and model.field(model.time_column):
            yield f"its time is {model.time_column}"
        elif len(dates := own_dates(self._catalog, model)) == 1 < len(time_columns(model)):
            yield f"usually dated by {dates[0]}"
        if (entity := entities_of(self._catalog).of(model.name)) and entity.home != model.name:
            yield f"prefer {entity.home}, unless a column is only here"
        if partitions := [column for column in model.partition_columns if model.field(column)]:
            yield f"partitioned by {', '.join(partitions)}"
        yield from map(self._join, self._graph.links.to_parents(model.name))

    def _join(self, link: Link) -> str:
        unique = self._graph.links.is_unique
        ends = (link.child, link.child_columns), (link.parent, link.parent_columns)
        cardinality = "-to-".join("one" if unique(*end) else "many" for end in ends)
        pairs = zip(link.child_columns, link.parent_columns, strict=True)
        condition = " and ".join(f"{own} = {link.parent}.{other}" for own, other in pairs)
        tested = any(
            join.enforced and (join.child, join.child_columns, join.parent) == (*ends[0], link.parent)
            for join in self._catalog.joins_of(link.child)
        )
        return f"join {cardinality}: {condition}" + (
            " (by name only)" if link.inferred else "" if tested else " (untested)"
        )

    def _column(self, column: Column) -> str:
        plain = not column.quoted and re.fullmatch(r"[^\W\d]\w*", column.name)
        name = exp.to_identifier(column.name, quoted=not plain).sql(self._catalog.dialect)
        traits = [
            column.not_null and "not null",
            column.expression and f"computed as {self._prose(column.expression)}",
            column.unit and f"in {self._prose(column.unit)}",
            column.additive is False and "a price or rate",
            column.non_additive_over and self._scrub(f"never sum across {column.non_additive_over}"),
            column.accepted_values and f"values {listed_values(column.accepted_values)}",
        ]
        head = f"{as_data(name)} {self._prose((column.data_type or '').lower())}".strip()
        return ", ".join([head, *(str(trait) for trait in traits if trait)]) + self._about(
            column.description, column.synonyms
        )

    def _about(self, description: str, synonyms: Iterable[str]) -> str:
        terms = self._prose(", ".join(synonyms))
        text = f"{self._prose(description)} {f'Also called: {terms}.' if terms else ''}".strip()
        return f" -- {text}" if text else ""

    def _prose(self, text: str) -> str:
        text = as_data(self._scrub(text))
        return text if len(text) <= LONGEST_DESCRIPTION else f"{text[:LONGEST_DESCRIPTION]}…"


def as_data(text: str) -> str:
    """One line that can neither close the prompt's tags nor pose as one of its headings."""
    return re.sub(
        r"<(?=/?\s*(?:schema|hints|examples|previous|detail)\b)", "‹", " ".join(text.split()), flags=re.I
    )


def sql_as_data(sql: str) -> str:
    return "\n".join(map(as_data, sql.strip().splitlines()))  # A line comment needs its line end.


def listed_values(values: Collection[str]) -> str:
    shown = [value[:100] for value in values][:MOST_VALUES]
    return as_data(json.dumps(shown, ensure_ascii=False)) + " and more" * (len(values) > len(shown))


def _spelling(model: Model) -> str:
    if model.relation is None:
        return " (ephemeral: it cannot be queried)"
    return f" (in SQL: {{{{ {call_of(model)} }}}})" if "." in model.name else ""
