"""Tests that the project lacks, and that its data passes today."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from sqlglot import exp

from t2sql.catalog.calls import call_of
from t2sql.catalog.types import Catalog, Join, Key, Model
from t2sql.docs.blocks import declared_name
from t2sql.docs.namesakes import likely_parent
from t2sql.errors import Stop
from t2sql.query.links import KEY_NAME, KeysOf, Links
from t2sql.workspace import Workspace

_NO_KEY = "the model has no known key"


@dataclass(frozen=True)
class Proposal:
    """A `relationships` test if it has a parent, else a `unique` one."""

    model: Model
    column: str
    reason: str
    parent: Model | None = None
    parent_column: str = ""

    @property
    def test(self) -> str:
        return "relationships" if self.parent else "unique"

    @property
    def label(self) -> str:
        to = f" to {self.parent.name}.{self.parent_column}" if self.parent else ""
        return f"{self.test} on {self.model.name}.{self.column}{to}"

    def arguments(self, dialect: str) -> dict[str, str]:
        if not self.parent:
            return {}
        return {"to": call_of(self.parent), "field": _column(self.parent, self.parent_column, dialect)}


def propose_tests(
    workspace: Workspace, keys: KeysOf, uses: Callable[[str], int], most: int
) -> tuple[list[Proposal], list[str]]:
    """Those that a probe confirms, most useful first, and warnings."""
    catalog = workspace.access.visible
    links = Links(catalog, keys)
    models = sorted(
        (model for model in catalog.models.values() if _is_testable(model) and not model.installed),
        key=lambda m: (-uses(m.name) - len(catalog.joins_of(m.name)), m.name in _readers(catalog), m.name),
    )
    # What proofs need or trust comes first, then what they could use.
    finders = (_join_keys, _untested_keys, _untested_joins, _likely_keys, _likely_joins)
    candidates = _distinct(each for find in finders for m in models for each in find(m, catalog, links))
    confirmed: list[Proposal] = []
    warnings: list[str] = []
    with workspace.warehouse.session():
        for each in islice(candidates, most):
            try:
                ((rows, passing),) = workspace.probe(_probe(each, catalog.dialect))
            except Stop as stop:
                warnings.append(f"{each.label} was not probed: {stop}")
                if stop.failure == "warehouse":
                    return confirmed, warnings
                continue
            if passing < rows and each.reason != _NO_KEY:  # A wrong guess at a key is no news.
                failing = f"{rows - passing:,} of {rows:,} values fail it"
                warnings.append(f"{each.label} is not proposed: {failing}.")
            elif passing == rows > 1:  # One row, or none, passes any test and shows nothing.
                confirmed.append(each)
    if next(candidates, None):
        warnings.append(f"Only the {most} most useful tests were probed. --max-probes allows more.")
    return confirmed, warnings


def _join_keys(model: Model, catalog: Catalog, links: Links) -> Iterator[Proposal]:
    for join in catalog.joins_of(model.name):
        columns = join.parent_columns
        if join.parent == model.name and len(columns) == 1 and not links.is_unique(model.name, columns):
            yield Proposal(model, columns[0], f"the join from {join.child} cannot be proved safe without it")


def _untested_keys(model: Model, _catalog: Catalog, _links: Links) -> Iterator[Proposal]:
    for key in model.keys:
        if len(key.columns) == 1 and not key.where and not model.is_time_spine:
            yield Proposal(model, min(key.columns), f"nothing tests the {key.source}")


def _untested_joins(model: Model, catalog: Catalog, _links: Links) -> Iterator[Proposal]:
    joins = [join for join in catalog.joins_of(model.name) if join.child == model.name]
    tested = {join.child_columns for join in joins if _is_test(join)}
    for join in joins:
        parent, reason = catalog.models[join.parent], f"nothing tests the join by {join.source}"
        if len(join.child_columns) == 1 and join.child_columns not in tested and _may_refer(model, parent):
            yield Proposal(model, join.child_columns[0], reason, parent, join.parent_columns[0])


def _likely_keys(model: Model, _catalog: Catalog, links: Links) -> Iterator[Proposal]:
    """A foreign key can be unique by chance, so the name must be the model's own, or come first."""
    foreign = {column for link in links.to_parents(model.name) for column in link.child_columns}
    for place, column in enumerate(model.columns):
        leads = place == 0 and column not in foreign
        named = column == "id" or (KEY_NAME.fullmatch(column) and (leads or _is_named_after(column, model)))
        if named and not links.keys(model.name):
            yield Proposal(model, column, _NO_KEY)
            return


def _likely_joins(model: Model, catalog: Catalog, links: Links) -> Iterator[Proposal]:
    if model.kind == "snapshot":  # Its old rows outlive their parents.
        return
    taken = {key for link in links.to_parents(model.name) if not link.inferred for key in link.child_columns}
    for column in (column for column in model.columns if column not in taken):
        parent = likely_parent(model, column, catalog, links)
        if parent and _may_refer(model, parent.model) and _is_place_for_test(model, column, catalog, links):
            yield Proposal(model, column, "only the column's name suggests this join", *parent)


def _is_place_for_test(model: Model, column: str, catalog: Catalog, links: Links) -> bool:
    """Not the model's own key; and not handed on to a model that is the better place for the test."""
    heirs = (each for each in _readers(catalog).get(model.name, ()) if column in catalog.models[each].columns)
    is_own_key = _is_named_after(column, model) or links.is_unique(model.name, (column,))
    return not is_own_key and all(links.is_unique(heir, (column,)) for heir in heirs)


def _distinct(candidates: Iterator[Proposal]) -> Iterator[Proposal]:
    """A test that is there stays its author's, even if it only warns or is disabled."""
    seen = set()
    for each in candidates:
        model, columns = each.model, frozenset({each.column})
        has_one = not each.parent and any(
            k.columns == columns and _is_test(k) and not k.where for k in model.keys
        )
        built = each.column in model.columns and (
            not each.parent or each.parent_column in each.parent.columns
        )
        if built and not has_one and (model.name, each.column, each.test) not in seen:
            seen.add((model.name, each.column, each.test))
            yield each


def _probe(test: Proposal, dialect: str) -> str:
    """How many values there are, and how many of them pass. No value leaves the warehouse."""
    column, relation = _column(test.model, test.column, dialect), test.model.relation
    if not test.parent:
        return f"select count({column}), count(distinct {column}) from {relation}"
    key = _column(test.parent, test.parent_column, dialect)
    values = (
        f"select {column} as k, count(*) as n from {relation} where {column} is not null group by {column}"
    )
    return (
        f"select coalesce(sum(c.n), 0), coalesce(sum(case when p.k is not null then c.n end), 0) "
        f"from ({values}) as c "
        f"left join (select distinct {key} as k from {test.parent.relation}) as p on p.k = c.k"
    )


def _column(model: Model, key: str, dialect: str) -> str:
    column = model.columns[key]
    return exp.Identifier(this=column.name, quoted=column.quoted).sql(dialect)


def _is_testable(model: Model) -> bool:
    return model.relation is not None and model.columns_complete and model.kind != "source"


def _is_test(claim: Key | Join) -> bool:
    return claim.source.startswith("test ")


def _may_refer(model: Model, parent: Model) -> bool:
    return parent.relation is not None and (parent.access != "private" or parent.group == model.group)


def _is_named_after(column: str, model: Model) -> bool:
    subject = column.rsplit("_", 1)[0].removesuffix("id")[:-1]  # A plural may change the last letter.
    return subject in declared_name(model).lower()[-len(subject) - 3 :]


def _readers(catalog: Catalog) -> dict[str, list[str]]:
    def index() -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {}
        for model in catalog.models.values():
            for parent in model.parents:
                readers.setdefault(parent, []).append(model.name)
        return readers

    return catalog.derived("readers", index)
