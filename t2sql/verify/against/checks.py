"""What to compare: the canned questions, or else every metric and the rows of each changed model."""

from collections.abc import Iterator
from dataclasses import dataclass

from t2sql.catalog.roles.naming import adds_up, is_money
from t2sql.catalog.types import Model
from t2sql.query.types import Aggregate, Group, MetricRef, Query
from t2sql.verified.entry import Entry
from t2sql.verify.against.targets import Targets
from t2sql.verify.cases import Case

MAX_TOTALS = 60
BY_MONTH = ":month"  # ends an id


@dataclass(frozen=True)
class Check:
    id: str
    question: str
    case: Case | None = None
    query: Query | None = None  # of a check that no file holds

    @classmethod
    def of(cls, case: Case) -> "Check":
        return cls(case.id, case.question, case)

    @property
    def entry(self) -> Entry | None:
        return self.case.entry if self.case and isinstance(self.case.entry, Entry) else None

    @property
    def is_of_one_model(self) -> bool:
        """A count or the totals of its rows as they are stored, whatever its keys."""
        return self.query is not None and isinstance(self.query.measures[0], Aggregate)


def row_count(model: str) -> Check:
    return Check(f"rows:{model}", f"Rows of {model}", query=Query((Aggregate("count", model),)))


def default_checks(targets: Targets) -> Iterator[tuple[Check, bool]]:
    """Each with whether the change reaches it. With no state, what is built here is taken as changed."""
    visible, changes = targets.after.current().access.visible, targets.changes
    reached = changes.reached if changes else targets.built_after
    for name, metric in visible.metrics.items():
        read = {*metric.models, *(model for model, _ in metric.reads)}
        is_reached = not changes or name in changes.metrics or not reached.isdisjoint(read)
        label, measures = metric.label or name, (MetricRef(name),)
        yield Check(f"metric:{name}", label, query=Query(measures)), is_reached
        monthly = Query(measures, (Group(grain="month"),))
        yield Check(f"metric:{name}{BY_MONTH}", f"{label} by month", query=monthly), is_reached
    earlier = targets.before.current().access.visible
    for name, model in visible.models.items():
        if name in targets.built_after:
            yield row_count(name), name in reached
            if totals := _totals(model, earlier.models.get(name)):
                yield Check(f"totals:{name}", f"Totals of {name}", query=Query(totals)), name in reached


def _totals(model: Model, earlier: Model | None) -> tuple[Aggregate, ...]:
    """A join that inflates an amount upstream leaves the row count as it was.

    Only amounts are summed: an age or a row number differs from one build to the next.
    """
    amounts = [
        name
        for name, column in model.columns.items()
        if earlier and name in earlier.columns and not column.non_additive_over
        if adds_up(column) or is_money(column)
    ]
    return tuple(Aggregate("sum", model.name, name) for name in amounts[:MAX_TOTALS])
