"""Backs a review's errors with rows: an example that was run, or the damage in today's data."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product

from t2sql.catalog.types import Key
from t2sql.errors import Stop
from t2sql.review.changes import Changes
from t2sql.review.examples.finder import Case, ExampleFinder
from t2sql.review.examples.second_run import after_two_runs
from t2sql.review.occurrences import occurrences_of
from t2sql.review.problems import ModelReview, Problem, Symptom
from t2sql.review.reviewer import Reviewer
from t2sql.review.steps import Steps
from t2sql.text import counted

MAX_SYMPTOMS = 3  # tried for one problem
MAX_INLINED = 8
_CARRIED = ("carried-value", "resummed-total")  # An ancestor repeats the value, and is right to.


def with_examples(
    reviewer: Reviewer, reviews: list[ModelReview], changes: Changes | None = None
) -> list[ModelReview]:
    """With `changes`, an example's rows are ones that the model's earlier SQL took well."""

    def exemplified(review: ModelReview, problem: Problem) -> Problem:
        finding = problem.finding
        # That a test is missing needs no example, unless a change has just come to need it.
        if not finding.causes and not changes:
            return problem
        reviewer.workspace.progress(f"Searching for an example in {review.model}")
        found = (finder.find(case) for case in _cases(reviewer, review, problem, changes))
        if (example := next(filter(None, found), None)) is None:
            return problem.noting("A search found no rows that show it.")
        # A unit test gives a model its parents' rows, so mending an ancestor would not make it pass.
        if {example.rows_out.name, *(cause.model for cause in finding.causes[:1])} != {review.model}:
            example = replace(example, unit_test=None)
        notes = tuple(note for note in finding.notes if not note.startswith("Example:"))
        return replace(problem, example=example, finding=replace(finding, notes=notes))

    with closing(ExampleFinder(reviewer.checker, reviewer.workspace.project)) as finder:
        return [_with_each_error(review, exemplified) for review in reviews]


def _cases(
    reviewer: Reviewer, review: ModelReview, problem: Problem, changes: Changes | None
) -> Iterator[Case]:
    catalog, causes, keys_of = (
        reviewer.catalog,
        problem.finding.causes,
        _keys_to_keep(reviewer, review, problem),
    )
    for symptom in _symptoms(reviewer, review, problem):
        model = catalog.models[symptom.model]
        is_comparable = changes and not symptom.span and not symptom.inlined
        earlier = changes.undone.models.get(model.name) if changes and is_comparable else None
        if not any(cause.kind == "incremental" for cause in causes):
            yield Case(model, symptom, causes, keys_of, earlier)
        elif twice := model.name == review.model and after_two_runs(model, review.text, catalog):
            yield Case(twice, symptom, causes, keys_of, is_second_run=True)


def with_damage(reviewer: Reviewer, reviews: list[ModelReview]) -> list[ModelReview]:
    """Counts in the warehouse, under the cost limits. The model's parents must be built."""

    def measured(review: ModelReview, problem: Problem) -> Problem:
        try:
            counts = (_damage(reviewer, it) for it in _symptoms(reviewer, review, problem))
            found = [each for each in counts if each is not None]
        except Stop as stop:
            return problem.noting(f"Today's data was not counted: {stop}")
        if any(found) or not found:
            return problem.noting(*[each for each in found if each][:1])
        if problem.finding.code == "new-assumption":  # As for a query, a probe that passes leaves a warning.
            problem = replace(problem, finding=replace(problem.finding, severity="warning"))
        return problem.noting("Today's data repeats nothing yet.")

    return [_with_each_error(review, measured) for review in reviews]


def _with_each_error(review: ModelReview, change: Callable[[ModelReview, Problem], Problem]) -> ModelReview:
    problems = (change(review, it) if it.is_error and it.symptoms else it for it in review.problems)
    return replace(review, problems=tuple(problems))


def _symptoms(reviewer: Reviewer, review: ModelReview, problem: Problem) -> Iterator[Symptom]:
    """Each with the SQL of all models from its cause down, because no test would let such rows through."""
    graph, models = reviewer.graph, reviewer.catalog.models
    causes = problem.finding.causes[:1]
    starts = [{review.model, *(cause.model for cause in causes)} & models.keys()]
    if problem.finding.code in _CARRIED and all(cause.model == review.model for cause in causes):
        carriers = {name for cause in causes for name in cause.parents} or graph.parents(review.model)
        starts = [
            {name for name in graph.ancestors(carriers, steps) if models[name].sql} for steps in range(3)
        ]
    for symptom, origins in product(problem.symptoms[:MAX_SYMPTOMS], starts):
        between = (graph.descendants(origins) & graph.ancestors([symptom.model])) - {symptom.model}
        if len(between) <= MAX_INLINED and all(models[name].sql for name in between):
            yield replace(symptom, inlined=tuple(sorted(between)))


def _keys_to_keep(reviewer: Reviewer, review: ModelReview, problem: Problem) -> Callable[[str], list[Key]]:
    """With the model's other assumptions, so that the rows show this problem and no other."""
    own = problem.finding.assumes
    others = [it for it in review.assumes if it.kind == "unique" and not any(map(it.covers, own))]

    def keys_of(name: str) -> list[Key]:
        model = reviewer.catalog.models[name]
        derived = reviewer.prover.prove(name).grain.keys if model.sql and model.sql_gives_all_rows else ()
        assumed = (Key(frozenset(it.columns), "", it.where()) for it in others if it.model == name)
        return [*model.keys, *(Key(frozenset(columns), "") for columns in derived), *assumed]

    return keys_of


def _damage(reviewer: Reviewer, symptom: Symptom) -> str | None:
    """In a sentence. Empty if nothing repeats, and None if that can't be told."""
    try:
        steps = Steps(reviewer.catalog.models[symptom.model], reviewer.checker, symptom.inlined)
        occurrences = occurrences_of(symptom, steps)
    except Exception:  # SQL that can't be traced must not cost the finding itself.
        return None
    if occurrences is None or occurrences.needs_one_thread:
        return None
    ((repeated, taken, once),) = reviewer.workspace.probe(occurrences.damage_sql(steps))
    if not repeated:
        return None if taken is None else ""
    if symptom.kind == "key":
        extra = counted(int(taken - once), "extra row")
        return f"Today {symptom.model} repeats {counted(repeated, 'key')}, in {extra}."
    if symptom.kind == "join":
        return f"Today the join to {symptom.owner} repeats {counted(repeated, 'row')}."
    owner = f" of {symptom.owner}" if symptom.owner in reviewer.catalog.models else ""
    said = f"Today {symptom.model} repeats {counted(repeated, 'row')}{owner}"
    call = occurrences.call.key if occurrences.call else "count"
    if call not in ("sum", "count") or symptom.counts_pairs or not once or taken / once <= 1:
        return f"{said}."
    ratio = float(taken / once)
    excess = f"{ratio:.1f} times what it should be" if ratio >= 1.5 else f"{100 * (ratio - 1):.2g}% too high"
    return f"{said}, and the {call} is {excess}."
