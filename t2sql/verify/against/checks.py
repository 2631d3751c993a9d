"""What to compare: the canned questions, or else every metric and the rows of each changed model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from t2sql.catalog.roles.naming import is_quantity, is_technical
from t2sql.catalog.types import Model
from t2sql.errors import Stop
from t2sql.query.types import Aggregate, Group, MetricRef, Query
from t2sql.review.graph import ModelGraph
from t2sql.verified.entry import Entry
from t2sql.verify.against.targets import Targets
from t2sql.verify.cases import Case
from t2sql.workspace import Workspace

MAX_TOTALS = 60
BY_MONTH = ":month"  # ends an id
_CLOCK = re.compile(r"current_(date|time)|\b(now|today|getdate|sysdate)\b", re.IGNORECASE)
_DURATION = re.compile(r"(^|_)(age|since|until|(second|minute|hour|day|week|month|year)s)($|_)")


@dataclass(frozen=True)
class Check:
    id: str
    question: str
    case: Case | None = None
    query: Query | None = None  # of a check that no file holds
    left_out: tuple[str, ...] = ()  # the columns that a model's totals lack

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
    workspace = targets.after.current()
    visible, changes = workspace.access.visible, targets.changes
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
            if name in reached and name in earlier.models:
                yield from ((each, True) for each in _totals(model, earlier.models[name], workspace))


def _totals(model: Model, earlier: Model, workspace: Workspace) -> Iterator[Check]:
    """A join that inflates an amount upstream leaves the row count as it was."""
    models, today = workspace.catalog.models, workspace.settings.current_date()
    lineage = ModelGraph(workspace.catalog).ancestors([model.name])
    reads_clock = any(_CLOCK.search(models[name].sql or models[name].code) for name in lineage)
    names = [
        name
        for name, column in model.columns.items()
        if name in earlier.columns and is_quantity(column) and not is_technical(name)
        if not (reads_clock and _DURATION.search(name))  # An age differs from one build to the next.
    ]

    def passes(*measures: Aggregate) -> bool:
        try:
            sql = workspace.compiler.compile(Query(measures), today).sql
        except Stop:
            return False
        return workspace.checker.check(sql, probe=workspace.probe, grain=False).may_run

    sums = tuple(Aggregate("sum", model.name, name) for name in names[:MAX_TOTALS])
    if sums and not passes(*sums):
        # The gate refuses to sum a balance over its dates. Its average moves just as well.
        usable = (next(filter(passes, (each, replace(each, function="avg"))), None) for each in sums)
        sums = tuple(each for each in usable if each)
    left_out = tuple(f"{model.name}.{name}" for name in names if all(each.column != name for each in sums))
    if sums:
        yield Check(f"totals:{model.name}", f"Totals of {model.name}", query=Query(sums), left_out=left_out)
