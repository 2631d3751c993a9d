"""Tests that the project lacks, and that its data passes today."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

from t2sql.catalog.types import Catalog, Join, Key, Model
from t2sql.check.model_prover import ModelProver
from t2sql.docs.namesakes import likely_parent
from t2sql.docs.needs import needs_of
from t2sql.docs.proposals import Proposal
from t2sql.errors import Stop
from t2sql.query.links import KEY_NAME, KeysOf, Links, is_named_after
from t2sql.text import first_few
from t2sql.workspace import Workspace

_Finder = Callable[[Model, Catalog, Links], Iterator[Proposal]]


def propose_tests(
    workspace: Workspace, prover: ModelProver, keys: KeysOf, uses: Callable[[str], int], most: int
) -> tuple[list[Proposal], list[str]]:
    """Those that a probe confirms, most useful first, and warnings."""
    confirmed: list[Proposal] = []
    warnings: list[str] = []
    # A key that holds settles every wider one, so those are left out as the probes go.
    candidates = (
        it
        for it in _candidates(workspace.access.visible, prover, keys, uses)
        if not any(each.covers(it) for each in confirmed)
    )
    with workspace.warehouse.session():
        for each in islice(candidates, most):
            try:
                ((rows, passing),) = workspace.probe(each.probe(workspace.catalog.dialect))
            except Stop as stop:
                warnings.append(f"{each.label} was not probed: {stop}")
                if stop.failure == "warehouse":
                    return confirmed, warnings
                continue
            if passing < rows and not each.is_a_guess:
                failing = f"{rows - passing:,} of {rows:,} values fail it"
                warnings.append(f"{each.label} is not proposed: {failing}, although {each.reason}.")
            elif passing == rows and rows >= (2 if each.columns else 1):  # One row would pass any key.
                confirmed = [*(it for it in confirmed if not each.covers(it)), each]
    if next(candidates, None):
        warnings.append(f"Only the {most} most useful tests were probed. --max-probes allows more.")
    return confirmed, warnings


def _candidates(
    catalog: Catalog, prover: ModelProver, keys: KeysOf, uses: Callable[[str], int]
) -> Iterator[Proposal]:
    """What proofs need or trust comes first, then what they could use."""
    links = Links(catalog, keys)
    models = sorted(
        (model for model in catalog.models.values() if _is_testable(model) and not model.installed),
        key=lambda m: (-uses(m.name) - len(catalog.joins_of(m.name)), m.name in _readers(catalog), m.name),
    )
    # Skip a model that only copies a source: its child, which renames the columns, gets the test.
    named = [model for model in models if model.name not in _readers(catalog) or prover.is_staged(model.name)]

    def found(finders: tuple[_Finder, ...], among: list[Model]) -> Iterator[Proposal]:
        return (each for find in finders for model in among for each in find(model, catalog, links))

    return _distinct(
        chain(
            _needed_keys(prover, catalog, uses),
            found((_join_keys, _untested_keys, _untested_joins), models),
            found((_likely_keys, _likely_joins), named),
        )
    )


def _needed_keys(prover: ModelProver, visible: Catalog, uses: Callable[[str], int]) -> Iterator[Proposal]:
    for key, models, blocks_a_proof in needs_of(prover, uses):
        model, needing = visible.models.get(key.model), [name for name in models if name in visible.models]
        if model and model.relation and needing:
            reason = f"the proof{'s' * (len(needing) > 1)} of {first_few(needing, 2)} would rest on it"
            plain = Proposal(model, key.columns, reason, is_a_guess=not blocks_a_proof)
            yield replace(plain, conditions=key.conditions, nulls_distinct=key.nulls_distinct)


def _join_keys(model: Model, catalog: Catalog, links: Links) -> Iterator[Proposal]:
    for join in catalog.joins_of(model.name):
        columns = join.parent_columns
        if join.parent == model.name and len(columns) == 1 and not links.is_unique(model.name, columns):
            yield Proposal(model, columns, f"the join from {join.child} cannot be proved safe without it")


def _untested_keys(model: Model, _catalog: Catalog, _links: Links) -> Iterator[Proposal]:
    for key in model.keys:
        if len(key.columns) == 1 and not key.where and not model.is_time_spine:
            yield Proposal(model, (*key.columns,), f"nothing tests the {key.source}")


def _untested_joins(model: Model, catalog: Catalog, _links: Links) -> Iterator[Proposal]:
    joins = [join for join in catalog.joins_of(model.name) if join.child == model.name]
    tested = {join.child_columns for join in joins if _is_test(join)}
    for join in joins:
        parent, reason = catalog.models[join.parent], f"nothing tests the join by {join.source}"
        if len(join.child_columns) == 1 and join.child_columns not in tested and _may_refer(model, parent):
            yield Proposal(model, join.child_columns, reason, parent, join.parent_columns[0])


def _likely_keys(model: Model, _catalog: Catalog, links: Links) -> Iterator[Proposal]:
    """A foreign key can be unique by chance, so the name must be the model's own, or come first."""
    foreign = {column for link in links.to_parents(model.name) for column in link.child_columns}
    for place, column in enumerate(model.columns):
        leads = place == 0 and column not in foreign
        named = column == "id" or (KEY_NAME.fullmatch(column) and (leads or is_named_after(column, model)))
        if named and not links.keys(model.name):
            yield Proposal(model, (column,), "the model has no known key", is_a_guess=True)
            return


def _likely_joins(model: Model, catalog: Catalog, links: Links) -> Iterator[Proposal]:
    if model.kind == "snapshot":  # Its old rows outlive their parents.
        return
    taken = {key for link in links.to_parents(model.name) if not link.inferred for key in link.child_columns}
    for column in (column for column in model.columns if column not in taken):
        parent = likely_parent(model, column, catalog, links)
        if parent and _may_refer(model, parent.model) and _is_place_for_test(model, column, catalog, links):
            yield Proposal(model, (column,), "only the column's name suggests this join", *parent)


def _is_place_for_test(model: Model, column: str, catalog: Catalog, links: Links) -> bool:
    """It is not the model's own key, and no child model has it as a foreign key too."""
    heirs = (each for each in _readers(catalog).get(model.name, ()) if column in catalog.models[each].columns)
    is_own_key = is_named_after(column, model) or links.is_unique(model.name, (column,))
    return not is_own_key and all(links.is_unique(heir, (column,)) for heir in heirs)


def _distinct(candidates: Iterator[Proposal]) -> Iterator[Proposal]:
    """A test that is there stays its author's, even if it only warns or is disabled."""
    seen = set()
    for each in candidates:
        model, columns = each.model, frozenset(each.columns)
        has_one = not each.parent and any(
            k.columns == columns and _is_test(k) and bool(k.where) == bool(each.conditions)
            for k in model.keys
        )
        read = {*columns, *(condition.column for condition in each.conditions)}
        built = read <= model.columns.keys() and (
            not each.parent or each.parent_column in each.parent.columns
        )
        if built and not has_one and (mark := (model.name, columns, each.conditions, each.test)) not in seen:
            seen.add(mark)
            yield each


def _is_testable(model: Model) -> bool:
    return model.relation is not None and model.columns_complete and model.kind != "source"


def _is_test(claim: Key | Join) -> bool:
    return claim.source.startswith("test ")


def _may_refer(model: Model, parent: Model) -> bool:
    return parent.relation is not None and (parent.access != "private" or parent.group == model.group)


def _readers(catalog: Catalog) -> dict[str, list[str]]:
    def index() -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {}
        for model in catalog.models.values():
            for parent in model.parents:
                readers.setdefault(parent, []).append(model.name)
        return readers

    return catalog.derived("readers", index)
