"""Which cases a change can reach. In doubt a case is run."""

from collections.abc import Iterable, Iterator, Sequence

from t2sql.catalog import glossary
from t2sql.catalog.load import load_catalog
from t2sql.catalog.search.words import terms
from t2sql.catalog.types import Catalog
from t2sql.files import digest, read_text
from t2sql.review.changes import Changes
from t2sql.review.graph import ModelGraph
from t2sql.verified.entry import BadEntry
from t2sql.verified.files import find_files
from t2sql.verify.baseline import Baseline
from t2sql.verify.cases import Case
from t2sql.workspace import Workspace


def reached(
    workspace: Workspace, cases: Sequence[Case], changes: Changes, baseline: Baseline | None
) -> list[Case]:
    if baseline and baseline.setup != setup_digest(workspace):
        return list(cases)
    # With no glossary and no columns from the warehouse, which the state lacks too.
    sides = changes.before, load_catalog(workspace.project, workspace.state)
    reworded = set(_texts(sides[0])) ^ set(_texts(sides[1]))
    words = {term for _, text in reworded for term in terms(text)}
    about = {model for models, _ in reworded for model in models} | set(_metric_models(changes, sides))
    models = (
        changes.reached | changes.removed | ModelGraph(sides[1]).descendants(about & sides[1].models.keys())
    )

    def is_reached(case: Case) -> bool:
        record = baseline.questions.get(case.id) if baseline else None
        is_edited = baseline and not (record and record.fingerprint == case.fingerprint)
        if isinstance(case.entry, BadEntry) or is_edited:
            return True
        if not models:
            return False
        used = _expected_models(case, workspace)
        if not used or not words.isdisjoint(terms(case.question)):
            return True
        used |= set(record.models if record else ())
        return bool(used & models or used - workspace.catalog.models.keys())

    return list(filter(is_reached, cases))


def setup_digest(workspace: Workspace) -> str:
    """The same on every machine."""
    from importlib.metadata import version

    project, settings = workspace.project, workspace.settings
    files = [*find_files(project, settings, "verified"), project.root / glossary.FILE_NAME]
    texts = [read_text(path) for path in files if path.exists()]
    llm = {name: value for name, value in vars(settings.llm).items() if name not in ("cache", "api_base")}
    access = settings.role, settings.access, settings.roles
    calendar = settings.today, settings.timezone, settings.week_start, settings.fiscal_year_start
    others = settings.model, settings.limits, calendar, settings.fiscal_year_named_for
    return digest(version("t2sql"), project.config.get("vars"), access, others, llm, texts)


def _texts(catalog: Catalog) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each name, synonym and description, with its models. Any question with its words may depend on it."""
    for name, model in catalog.models.items():
        yield from (((name,), text) for text in (name, model.description, *model.synonyms))
        for column in (*model.columns.values(), *model.computed.values()):
            said = filter(None, (column.description, *column.synonyms, *column.accepted_values))
            yield from (((name,), f"{column.name} {text}") for text in said)
    for name, metric in catalog.metrics.items():
        yield from (
            (metric.models, text) for text in (name, metric.label, metric.description, *metric.synonyms)
        )
    for name, saved in catalog.saved_queries.items():
        models = tuple(_models_of(saved.metrics, catalog))
        yield from ((models, text) for text in (name, saved.label, saved.description, *saved.synonyms))


def _metric_models(changes: Changes, sides: tuple[Catalog, Catalog]) -> Iterator[str]:
    """Those of the changed metrics and saved queries."""
    yield from _models_of(changes.metrics, sides[1])
    for name, saved in sides[1].saved_queries.items():
        if saved != sides[0].saved_queries.get(name):
            yield from _models_of(saved.metrics, sides[1])


def _models_of(metrics: Iterable[str], catalog: Catalog) -> Iterator[str]:
    return (model for name in metrics if name in catalog.metrics for model in catalog.metrics[name].models)


def _expected_models(case: Case, workspace: Workspace) -> set[str]:
    """Empty if it has no SQL, or SQL that does not resolve."""
    sql = case.sql(workspace.settings.current_date())
    report = workspace.checker.check(sql, grain=False) if sql else None
    return set(report.models) if report and report.sql else set()
