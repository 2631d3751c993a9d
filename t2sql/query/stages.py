"""A query that reads another query: each stage is a CTE, and to the query a model like any other."""

from dataclasses import replace

from t2sql.catalog.types import Column, Key, Model
from t2sql.errors import Stop
from t2sql.query.computed_types import group_type, measure_type
from t2sql.query.draft import Cte, SqlDraft
from t2sql.query.links import Link
from t2sql.query.periods import cuts_of, overlap
from t2sql.query.scope import same_column
from t2sql.query.staged_graph import StagedGraph
from t2sql.query.totalled import TotalledBy
from t2sql.query.traits import is_level, own_time
from t2sql.query.types import Condition, Group, Measure, Period, Stage
from t2sql.query.walk import fields_of, own_conditions


def add_stage(draft: SqlDraft, stage: Stage) -> None:
    if draft.stages.get(stage.name) == stage:
        return
    if (
        stage.name in draft.stages
        or stage.name in draft.graph.catalog.models
        or not stage.name.isidentifier()
    ):
        reason = (
            f"A stage needs a plain name that no model or other stage has, and `{stage.name}` is not one."
        )
        raise Stop("refused", "unsupported", reason)
    draft.spend()
    table = draft.table(stage.query, stage.name, stage.columns)
    draft.stages[stage.name] = stage
    parts = dict(zip((output.name for output in table.outputs), table.parts, strict=False))
    time = next((output.name for output in table.outputs if output.grain), None)
    columns = {
        output.name: _column(draft, output.name, parts.get(output.name), time) for output in table.outputs
    }
    relation = draft.sql.name(table.name).sql(draft.sql.dialect)
    model = Model(
        stage.name, relation=relation, columns=columns, columns_complete=True, keys=_keys(draft, stage, table)
    )
    links = [link for name, part in parts.items() for link in _links(draft, stage.name, name, part)]
    totalled = {name: by for name, part in parts.items() if (by := _totalled_by(draft, stage, part))}
    draft.graph = StagedGraph(draft.graph, model, links, totalled)


def _totalled_by(draft: SqlDraft, stage: Stage, part: Group | Measure) -> TotalledBy | None:
    if not isinstance(part, Group) or part.part or not (part.field or stage.query.measures):
        return None
    query, graph = stage.query, draft.graph
    time = part.field or own_time(query.measures[0], graph)
    totalled = graph.totalled_by(time)
    if part.grain not in (None, "hour", "day"):
        start = totalled or TotalledBy("", "", False, time, Period(), ())
        totalled = replace(start, stage=stage.name, grain=str(part.grain), fiscal=part.fiscal)
    if totalled is None:
        return None

    def is_on_time(condition: Condition) -> bool:
        return any(
            same_column(it or own_time(query.measures[0], graph), time)
            for it in fields_of(condition)
            if it or query.measures
        )

    asked = overlap(
        [totalled.asked, *(it for it in query.where if isinstance(it, Period) and is_on_time(it))]
    )
    every = [*query.where, *(each for measure in query.measures for each in own_conditions(measure))]
    return replace(totalled, asked=asked, cuts=(*totalled.cuts, *cuts_of(filter(is_on_time, every))))


def _column(draft: SqlDraft, name: str, part: Group | Measure | None, time: str | None) -> Column:
    if part is None:
        return Column(name)
    if isinstance(part, Group):
        return Column(name, group_type(draft.graph, part))
    level = is_level(part, draft.graph.catalog)
    return Column(name, measure_type(draft.graph, part), non_additive_over=time if level else None)


def _keys(draft: SqlDraft, stage: Stage, table: Cte) -> tuple[Key, ...]:
    """Its groups, or the key of the rows that it lists, if it shows them all."""
    query = stage.query
    listed = map(Group, draft.graph.key(query.rows_of)) if query.rows_of else ()
    key = {group.shown for group in (*listed, *query.groups)}
    names = [output.name for output, part in zip(table.outputs, table.parts, strict=False) if part in key]
    shows_all = key and len(names) == len(key) and not table.overlapping
    return (Key(frozenset(names), f"stage {stage.name}", nulls_distinct=False),) if shows_all else ()


def _links(draft: SqlDraft, stage: str, name: str, part: Group | Measure) -> list[Link]:
    """A column that copies a model's key, or a foreign key, still leads to that model."""
    if not isinstance(part, Group) or not part.is_plain:
        return []
    assert part.field
    model, column = part.field.model, part.field.column.lower()
    if [field.column for field in draft.graph.key(model)] == [column]:
        return [Link(stage, (name,), model, (column,))]
    return [
        replace(link, child=stage, child_columns=(name,))
        for link in draft.graph.parent_links(model)
        if link.child_columns == (column,)
    ]
