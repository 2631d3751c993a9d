"""What can be asked of a project: an overview, candidates for sample questions, and terms to complete."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.roles.units import unit_of
from t2sql.catalog.types import Metric, Model
from t2sql.language.forms import is_plural
from t2sql.language.tokens import is_korean
from t2sql.language.vocabulary import Vocabulary
from t2sql.plan.schema import Schema

MAX_NAMES = 12
MAX_SUBJECTS = 8
MAX_SAMPLED = 100


def overview(schema: Schema, words: Vocabulary) -> str:
    models = _models(schema)
    if not models:
        return words.say("overview_none")
    columns = [
        (m.name, key, c)
        for m in models[:MAX_NAMES]
        for key, c in m.columns.items()
        if not naming.is_technical(key)
    ]
    amounts = [schema.names.plain(words, model, key) for model, key, c in columns if naming.is_quantity(c)]
    groups = [
        schema.names.plain(words, model, key) for model, key, _ in columns if _is_category(schema, model, key)
    ]
    kinds = {
        "overview_metrics": [schema.names.metric(words, metric) for metric in _metrics(schema)],
        "overview_amounts": [] if schema.catalog.metrics else amounts,
        "overview_models": [schema.names.plain(words, model.name) for model in models],
        "overview_groups": groups,
        "widen_keys": [model.name for model in models[:MAX_NAMES] if not schema.key(model.name)],
        "widen_joins": [m.name for m in models if len(models) > 1 and not schema.catalog.joins_of(m.name)],
        "widen_descriptions": [
            f"{model}.{key}" for model, key, c in columns if naming.is_time(c) and not c.description
        ],
        "widen_synonyms": [model.name for model in models if not model.synonyms],
    }
    lines = [
        words.say(kind, names=_some(words, list(dict.fromkeys(names)), kind))
        for kind, names in kinds.items()
        if names
    ]
    advice = [words.say("docs")] * bool(kinds["widen_keys"] or kinds["widen_joins"])
    offered = sum(bool(names) for kind, names in kinds.items() if kind.startswith("overview"))
    homes = [_home(schema, words, model) for model in models[:MAX_NAMES]]
    choices = [words.say("overview_homes"), *homes]
    return "\n".join([words.say("overview"), *lines[:offered], *choices, *lines[offered:], *advice])


def _home(schema: Schema, words: Vocabulary, model: Model) -> str:
    """What was worked out for one kind of thing: its model, its own date, and the units of its numbers."""
    said = [f"- {schema.names.plain(words, model.name)}: {model.name}"]
    if dates := [it.column for it in schema.times(model.name)]:
        said.append(words.say("home_dates" if dates[1:] else "home_date", names=_some(words, dates, "")))
    by_unit = defaultdict(list)
    for key, column in model.columns.items():
        if unit := unit_of(column):
            by_unit[unit].append(key)
    for unit, names in by_unit.items():
        form = "home_unit" if unit.is_certain else "home_likely_unit"
        said.append(words.say(form, names=_some(words, names, ""), unit=unit.name))
    return "; ".join(said)


def _is_category(schema: Schema, model: str, name: str) -> bool:
    column = schema.column(model, name)
    return (
        column.kind == "text"
        and not naming.is_identifier(column)
        and name not in (*schema.labels(model), *schema.key(model))
        and not _is_everywhere(schema, name)
    )


def _is_everywhere(schema: Schema, column: str) -> bool:
    """A column that most models of a large project have says where rows were loaded from."""
    models = list(islice(schema.catalog.models.values(), MAX_SAMPLED))
    return len(models) > MAX_NAMES and 2 * sum(column in it.columns for it in models) > len(models)


def _some(words: Vocabulary, names: list[str], kind: str) -> str:
    count = MAX_NAMES if kind.startswith("overview") else 3
    shown = ", ".join(names[:count])
    return words.say("more", names=shown, count=len(names) - count) if len(names) > count else shown


def candidate_questions(schema: Schema, words: Vocabulary) -> Iterator[str]:
    """Varied in subject and form. The planner keeps those that work."""
    metrics = _metrics(schema)
    subjects = [(schema.names.metric(words, m), m.models[0]) for m in metrics[: MAX_SUBJECTS // 2]]
    for model in _models(schema)[: MAX_SUBJECTS - len(subjects)]:
        sums = [name for name, column in model.columns.items() if naming.adds_up(column)]
        sums.sort(key=lambda name: not naming.is_money(model.columns[name]))
        if schema.key(model.name) or not naming.is_summary(model):
            subjects.append((words.ask("count", term=_things(schema, words, model.name)), model.name))
        for name in [] if metrics else sums[:1]:
            term = schema.names.plain(words, model.name, name).removeprefix("total ")
            subjects.append((words.ask("total", term=term), model.name))
    forms = [list(_questions(schema, words, *subject)) for subject in subjects]
    rotated = [found[at % len(found) :] + found[: at % len(found)] for at, found in enumerate(forms)]
    questions = [question for turn in zip_longest(*rotated) for question in turn if question]
    yield from sorted(
        questions,
        key=lambda question: words.language == "ko" and any(c.isascii() and c.isalpha() for c in question),
    )


def _things(schema: Schema, words: Vocabulary, model: str) -> str:
    """In English, in the plural."""
    name = schema.names.plain(words, model)
    if words.language != "en" or is_plural(name.split()[-1]) or not name[-1].isalpha():
        return name
    return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|ch|sh)$", r"\1e", name)) + "s"


def _questions(schema: Schema, words: Vocabulary, measure: str, base: str) -> Iterator[str]:
    if schema.times(base):
        yield words.ask("monthly", measure=measure)
    reached = [model for model in schema.near([base]) if schema.reaches(base, model)]
    for model in [model for model in reached if model != base and schema.is_entity(model)][:1]:
        yield words.ask("top", group=_things(schema, words, model), measure=measure)
    categories = [
        (not column.accepted_values, model, name)
        for model in reached
        for name, column in schema.model(model).columns.items()
        if _is_category(schema, model, name)
    ]
    for _, model, name in sorted(categories, key=lambda category: category[0])[:2]:
        yield words.ask("by", measure=measure, group=schema.names.plain(words, model, name))
    yield measure


def terms(schema: Schema) -> list[str]:
    spellings = schema.lexicon.spellings.values()
    return sorted({term if is_korean(term) or term.isupper() else term.lower() for term in spellings})


def _metrics(schema: Schema) -> list[Metric]:
    """The plainest first."""
    metrics = [metric for metric in schema.catalog.metrics.values() if metric.models]
    return sorted(
        metrics, key=lambda m: (m.type != "simple", m.filtered, not schema.money.is_metric(m), len(m.name))
    )


def _models(schema: Schema) -> list[Model]:
    """Things come before reports, and among them those that most others are joined to."""
    models = [model for model in schema.catalog.models.values() if model.name in schema.lexicon.models]
    marts = [model for model in models if not naming.is_staging(model)] or models
    entities = entities_of(schema.catalog)

    def order(model: Model) -> tuple[bool, bool, int]:
        entity = entities.of(model.name)
        is_thing = bool(entity and entity.key) and not naming.is_summary(model)
        return model.installed, not is_thing, -len(schema.catalog.joins_of(model.name))

    return sorted(marts, key=order)
