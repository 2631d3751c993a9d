"""What kind of number a measure is."""

from collections.abc import Iterable
from itertools import product

from t2sql.catalog.definitions import definitions_of
from t2sql.catalog.roles.levels import level_of, snapshot_of
from t2sql.catalog.types import Catalog, Metric, Model
from t2sql.errors import Stop
from t2sql.query.glossary import is_part_of_whole, spelled_out
from t2sql.query.graph import JoinGraph
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Earlier,
    Field,
    Group,
    Measure,
    MetricRef,
    Moving,
    Rollup,
    Running,
    Share,
)
from t2sql.query.walk import parts_of


def is_count(measure: Measure, catalog: Catalog) -> bool:
    """It is 0, not unknown, where there are no rows."""
    measure = spelled_out(measure, catalog)
    if isinstance(measure, MetricRef):
        return definitions_of(catalog)[metric_named(measure.name, catalog).name].counts
    return isinstance(measure, Aggregate | Rollup) and measure.function in ("count", "count_distinct")


def is_additive(measure: Measure, catalog: Catalog) -> bool:
    """Its values for separate groups add up to the whole."""
    if isinstance(measure, MetricRef):
        return metric_named(measure.name, catalog).additive
    if isinstance(measure, Aggregate):
        column = catalog.models.get(measure.model, Model("")).field(measure.column or "")
        summable = column is None or (column.additive is not False and not column.non_additive_over)
        return measure.function == "count" or (measure.function == "sum" and summable)
    if isinstance(measure, Calculation):
        sides = [side for side in (measure.left, measure.right) if isinstance(side, Measure)]
        scaled = len(sides) == 1 and (measure.op == "*" or (measure.op == "/" and sides == [measure.left]))
        linear = scaled or (len(sides) == 2 and measure.op in "+-")
        return linear and all(is_additive(side, catalog) for side in sides)
    return False


def grows_with_rows(measure: Measure, catalog: Catalog) -> bool:
    """As sums and counts do, which are 0 where there are no rows."""
    return (is_additive(measure, catalog) or is_count(measure, catalog)) and not is_level(measure, catalog)


def is_level(measure: Measure, catalog: Catalog) -> bool:
    """It stands at a date, as a balance or a running total does, so that its periods have no total."""
    return any(
        any(each.balance or each.type == "cumulative" for each in definitions_of(catalog)[part.name].tree)
        if isinstance(part, MetricRef)
        else isinstance(part, Running | Moving) or _reads_snapshots(part, catalog)
        for part in parts_of(spelled_out(measure, catalog))
    )


def models_of(measure: Measure, catalog: Catalog) -> list[str]:
    """Those whose rows it aggregates."""
    found: list[str] = []
    for part in parts_of(measure):
        if isinstance(part, MetricRef):
            found += metric_named(part.name, catalog).models
        elif isinstance(part, Aggregate):
            found.append(part.model)
    return list(dict.fromkeys(found))


def own_time(measure: Measure, graph: JoinGraph) -> Field:
    """The time of the first rows that it reads."""
    first = next(part for part in parts_of(measure) if isinstance(part, MetricRef | Aggregate))
    if isinstance(first, MetricRef):
        declared = metric_named(first.name, graph.catalog).measures[0]
        model, column = declared.model, declared.time_column
    else:
        model, column = first.model, first.time
    return Field(model, column) if column else graph.time_field(model)


def is_fraction(measure: Measure, catalog: Catalog) -> bool:
    if isinstance(measure, MetricRef):
        metric = metric_named(measure.name, catalog)
        return is_part_of_whole(metric) if metric.formula else definitions_of(catalog)[metric.name].fraction
    if isinstance(measure, Change):
        return measure.relative
    if isinstance(measure, Rollup):
        kept = measure.function not in ("count", "count_distinct", "sum")
        return kept and is_fraction(measure.measure, catalog)
    if isinstance(measure, Earlier | Running | Moving):
        return is_fraction(measure.measure, catalog)
    return isinstance(measure, Share)


def has_total(measure: Measure, groups: tuple[Group, ...], catalog: Catalog) -> bool:
    """Its values for these groups add up to a figure that means something, and miss no row."""
    measure = spelled_out(measure, catalog)
    if not is_additive(measure, catalog) or _reads_snapshots(measure, catalog):
        return False
    if any(group.grain for group in groups) and _follows_time_spine(measure, catalog):
        return False
    units = any(group.field and _names_a_unit(group.field.column) for group in groups)
    return not units or is_count(measure, catalog)


def refuse_overlap(measure: Measure, groups: Iterable[Group], graph: JoinGraph) -> None:
    """Before its values for these groups are added up: a row that is in two would count twice."""
    fields = [group.field for group in groups if group.field]
    for model, field in product(models_of(measure, graph.catalog), fields):
        if not graph.path(model, field.model, field.via).to_one:
            reason = f"A row of {model} can have many of {field.model}.{field.column}"
            raise Stop("refused", "unsupported", f"{reason}, so those groups do not add up.")


def metric_named(name: str, catalog: Catalog) -> Metric:
    if name not in catalog.metrics:
        raise Stop("refused", "unknown_name", f"There is no metric named {name}.", missing=[name])
    return catalog.metrics[name]


def _follows_time_spine(measure: Measure, catalog: Catalog) -> bool:
    """By time, it leaves out the rows that have no date, or one outside the spine."""
    metrics = [definitions_of(catalog)[p.name] for p in parts_of(measure) if isinstance(p, MetricRef)]
    return any(each.setting("join_to_timespine") for metric in metrics for each in metric.tree)


def _names_a_unit(column: str) -> bool:
    """Amounts in different currencies or units of measure have no total."""
    return not {"currency", "ccy", "uom"}.isdisjoint(column.lower().split("_"))


def _reads_snapshots(measure: Measure, catalog: Catalog) -> bool:
    """Its rows repeat each thing on each date, so dates have no total."""
    if not isinstance(measure, Aggregate):
        return False
    if measure.level:
        return True
    model = catalog.models.get(measure.model)
    if model is None:
        return False
    column = model.field(measure.column or "") if measure.function == "sum" else None
    level = level_of(model, column) if column else snapshot_of(model)
    return level is not None and level.basis in ("declared", "named")
