"""A dbt saved query, as MetricFlow compiles it, but with no period after today."""

from typing import cast

from sqlglot import exp

from t2sql.catalog.definitions import definitions_of
from t2sql.errors import Stop
from t2sql.query.compiled import Output
from t2sql.query.draft import Built, SqlDraft
from t2sql.query.metrics.flow import metricflow_select
from t2sql.query.metrics.manifest import MetricRequest
from t2sql.query.metrics.supply import supply_days
from t2sql.query.periods import DAY, GRAINS
from t2sql.query.sql.expressions import day_key
from t2sql.query.types import Grain, Period


def saved_query(draft: SqlDraft, name: str) -> Built:
    catalog, sql = draft.graph.catalog, draft.sql
    saved = catalog.saved_queries.get(name)
    if saved is None:
        raise Stop("refused", "unknown_name", f"There is no saved query named {name}.", missing=[name])
    select = metricflow_select(catalog, MetricRequest(saved_query=name), sql)
    supply_days(select, draft, Period(end=draft.today + DAY))
    outputs = [
        _output(draft, column, saved.metrics, whole=not saved.limit) for column in select.named_selects
    ]
    for column, output in zip(list(select.expressions), outputs, strict=True):
        if output.grain not in (None, "hour"):
            column.replace(sql.alias(day_key(select, column.unalias()), output.name))
    declared = (
        [order.this.name for order in select.args["order"].expressions] if select.args.get("order") else []
    )
    times = [output for output in outputs if output.role == "time"]
    first = next(output for output in outputs if output.role == "measure")
    for output in (*times, first, *(each for each in outputs if each.role == "group")):
        if output.name not in declared:
            order = exp.Ordered(this=sql.ref(output.name), desc=output is first or None, nulls_first=False)
            select.order_by(order, copy=False)
    ranked_by = [column.unalias() for column in select.expressions if column.alias_or_name in declared]
    return Built(select, outputs, ranked_by if saved.limit else ())


def _output(draft: SqlDraft, name: str, metrics: tuple[str, ...], *, whole: bool) -> Output:
    catalog = draft.graph.catalog
    if name in metrics:
        additive, fraction = catalog.metrics[name].additive, definitions_of(catalog)[name].fraction
        return Output(name, draft.reader.metric(name), "measure", None, additive and whole, fraction)
    last = name.rpartition("__")[2]
    if last in GRAINS and last != name:
        return Output(name, draft.reader.say(f"grain.{last}"), "time", cast(Grain, last))
    return Output(name, last.replace("_", " "), "group")
