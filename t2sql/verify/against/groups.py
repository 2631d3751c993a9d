"""The groups that account for most of a difference."""

from dataclasses import replace
from typing import Any

from t2sql.errors import Stop
from t2sql.explain.contributions import Figure
from t2sql.explain.dimensions import candidate_dimensions
from t2sql.explain.search import DimensionSearch, Fetch
from t2sql.present.explanation import part_name
from t2sql.query.compiled import Output
from t2sql.query.types import Query
from t2sql.query.wording import Wording
from t2sql.verify.against.asking import Asker
from t2sql.verify.against.compared import Compared
from t2sql.verify.against.figures import movement

MAX_DIMENSIONS = 4
MAX_GROUPS = 5


def is_one_figure(result: Compared) -> bool:
    """Such a result has no groups of its own, so finding some takes more queries."""
    query = result.after.query if result.after else None
    plain = query and Query(query.measures[:1], where=query.where, stages=query.stages)
    figure = result.headline
    return query is not None and query == plain and figure is not None and not figure.group


def with_own_groups(result: Compared) -> Compared:
    moved = result.movements
    return replace(result, by=moved.by, groups=tuple(it for it in moved.figures if it.group)[:MAX_GROUPS])


def with_groups_found(result: Compared, before: Asker, after: Asker) -> Compared:
    """By the most telling of a few dimensions, at two queries each."""
    assert result.after and result.after.query and result.headline
    query, compiler, whole = result.after.query, after.pipeline.workspace.compiler, result.headline
    search = DimensionSearch(query, compiler.catalog, (_fetch(before), _fetch(after)))
    try:
        if not search.can_split or whole.difference is None:
            return result
        totals = search.totals() if search.is_ratio else (Figure(whole.before), Figure(whole.after))
        breakdowns, _ = search.breakdowns(
            totals, candidate_dimensions(query, compiler.graph)[:MAX_DIMENSIONS]
        )
    except Stop:
        return result
    if not breakdowns or not (best := breakdowns[0]).change:
        return result
    measure = Output("", whole.measure, "measure", fraction=whole.fraction)
    dimension, words = Output("", best.label, "group"), Wording("en")
    groups = [
        replace(
            movement(measure, part_name(part, dimension, words), part.before, part.after),
            share=round(part.contribution / best.change, 6),
        )
        for part in best.parts[:MAX_GROUPS]
        if part.contribution
    ]
    return replace(result, by=best.label, groups=tuple(groups))


def _fetch(asker: Asker) -> Fetch:
    def fetch(query: Query) -> list[tuple[Any, ...]] | None:
        answer = asker.run(query).answer
        if not answer.ok:
            raise Stop("error", answer.failure or "internal", answer.summary)
        return None if answer.truncated else answer.rows

    return fetch
