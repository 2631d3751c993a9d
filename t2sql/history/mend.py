"""What would make an unanswered question answerable: a synonym, a metric or a verified question."""

import re
from dataclasses import dataclass
from typing import Literal

from t2sql.catalog.types import Catalog
from t2sql.history.statistics import Gap
from t2sql.text import nearest

# Stops that no new word would mend.
ADVICE = {
    "access": "Grant the role that model or sensitivity label in t2sql.yml, if it should have it.",
    "cost": "Ask with a narrower period, build a smaller model for it, or raise the limit in t2sql.yml.",
    "timeout": "Ask with a narrower period, build a smaller model for it, or raise limits.timeout_seconds.",
    "grain": "Declare the keys of the joined models with `unique` tests, or use the fix in its trace.",
    "warehouse": "Run `dbt debug` and `dbt build`: the warehouse was locked, unreachable or not built.",
    "llm": "Check the model's name, key and budget.",
    "internal": "Report it, with the traceback that T2SQL_DEBUG=1 prints.",
    "help": "Nothing: the question was empty.",
    "syntax": "Mend the SQL. Its trace has the error.",
    "write": "Nothing: t2sql only reads.",
    "off_topic": "Nothing, unless the project should cover it.",
}


@dataclass(frozen=True)
class Mend:
    kind: Literal["synonym", "metric", "verified", "other"]
    advice: str


def suggest_mend(gap: Gap, catalog: Catalog) -> Mend:
    """`catalog` is what the role may see, because the advice names things in it."""
    if gap.term and (gap.failure == "off_topic" or gap.failure not in ADVICE):
        return mend_for_term(gap.term, gap.failure, gap.example, catalog)
    if gap.failure in ADVICE:
        return Mend("other", ADVICE[gap.failure])
    advice = [f"`t2sql history {gap.example_id}` has the reason."]
    if gap.failure == "unsupported":
        advice.append("If it lacks a key or a join, `t2sql docs --tests` proposes the test.")
    return Mend("verified", " ".join([*advice, "A verified question can settle it."]))


def mend_for_term(term: str, failure: str, question: str, catalog: Catalog) -> Mend:
    if failure == "unknown_value":
        advice = f"“{term}” is not in the data. Add a verified question that says what it means."
        return Mend("verified", advice)
    synonym = f"“{term}” to meta.t2sql.synonyms of"
    if owner := _nearest(term, catalog):
        return Mend("synonym", f"Add {synonym} {owner}, if that is what it means.")
    if _is_measured(term, question):
        name = re.sub(r"\W+", "_", term)
        return Mend("metric", f"Define a metric `{name}`, or add {synonym} the metric that it means.")
    return Mend("synonym", f"Add {synonym} the column or model that it means, or add a verified question.")


def _nearest(term: str, catalog: Catalog) -> str | None:
    names, described = catalog.derived("mend_index", lambda: _index(catalog))
    if close := nearest(term, names, 0.8):
        return names[close[0]]
    return described.get(term)


def _index(catalog: Catalog) -> tuple[dict[str, str], dict[str, str | None]]:
    """Each name's owner, and the owner of each word that just one description uses."""
    things = [
        (f"the metric {metric.name}", (metric.name, metric.label, *metric.synonyms), metric.description)
        for metric in catalog.metrics.values()
    ]
    # Tables before views: of a mart and its staging model, the mart is meant.
    models = sorted(catalog.models.values(), key=lambda model: model.materialized == "view")
    things += [(f"the model {it.name}", (it.name, *it.synonyms), it.description) for it in models]
    things += [
        (f"the column {model.name}.{column.name}", (column.name, *column.synonyms), column.description)
        for model in models
        for column in model.columns.values()
    ]
    names: dict[str, str] = {}
    described: dict[str, str | None] = {}
    for owner, spellings, description in things:
        for spelling in filter(None, spellings):
            names.setdefault(spelling.casefold().replace("_", " "), owner)
        for word in set(re.findall(r"\w{4,}", description.casefold())):
            described[word] = None if word in described else owner
    return names, described


def _is_measured(term: str, question: str) -> bool:
    """False if it stands where a group or a filter does: "by TERM", "TERM별"."""
    word = re.escape(term)
    grouped = rf"\b(by|per|each|for|in|from|with|which|where|many)\s+(the\s+)?{word}|{word}\s*(별|마다|에서)"
    return not re.search(grouped, question.casefold())
