"""What would make an unanswered question answerable: a glossary term or a verified question."""

import re
import shlex
from dataclasses import dataclass
from typing import Literal

from t2sql.catalog.roles.naming import is_staging
from t2sql.catalog.types import Catalog
from t2sql.history.statistics import Gap
from t2sql.language.forms import name_words, term_key
from t2sql.text import nearest

Meaning = dict[str, str]  # the fields of a glossary entry

# Stops that no new word would mend.
ADVICE = {
    "access": "Grant the role that model or sensitivity label in t2sql.yml, if it should have it.",
    "cost": "Ask with a narrower period, build a smaller model for it, or raise the limit in t2sql.yml.",
    "timeout": "Ask with a narrower period, build a smaller model for it, or raise limits.timeout_seconds.",
    "grain": "Declare the keys of the joined models with `unique` tests, or use the fix in its trace.",
    "warehouse": "Run `dbt debug` and `dbt build`: the warehouse was locked, unreachable or not built.",
    "llm": "Check the model's name, key and budget.",
    "cancelled": "Nothing, unless they were cancelled for being slow. Their traces have the times.",
    "internal": "Report it, with the traceback that T2SQL_DEBUG=1 prints.",
    "help": "Nothing: the question was empty.",
    "syntax": "Mend the SQL. Its trace has the error.",
    "write": "Nothing: t2sql only reads.",
    "off_topic": "Nothing, unless the project should cover it.",
}
# What a word is likely to be, by where it stands. The first that fits counts.
_POSITIONS: tuple[tuple[str, Meaning], ...] = (
    (r"\b(how many|number of) {}\W*($|(are|were|do|did|have|by|per|in)\b)", {}),  # a model
    (r"\b(how many|number of) {0}|(?<!\bwhat) (is|are|was|were) (not )?{0}", {"where": "CONDITION"}),
    (r"\b(by|per|each|for|in|from|with|which|where) (the )?{0}|{0} ?(별|마다|에서)", {"column": "COLUMN"}),
)


@dataclass(frozen=True)
class Mend:
    kind: Literal["synonym", "metric", "verified", "other"]
    advice: str
    entry: Meaning | None = None  # for the glossary, where the project has a likely meaning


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
    if term_key(name_words(term)) in catalog.terms:
        return Mend("other", f"Nothing: the glossary now has “{term}”.")
    if failure == "unknown_value":
        entry = {"term": term, "model": "MODEL", "where": "CONDITION"}
        return Mend("verified", f"“{term}” is not in the data. Say which rows it means: {_command(entry)}")
    if meaning := _nearest(term, catalog):
        entry = {"term": term, **meaning}
        owner = f"the {[*meaning][-1]} {'.'.join(meaning.values())}"
        advice = f"If it means {owner}, add it to meta.t2sql.synonyms there, or run: {_command(entry)}"
        return Mend("synonym", advice, entry)
    entry = {"term": term, "model": "MODEL", **_meaning_by_position(term, question)}
    advice = f"Add “{term}” to meta.t2sql.synonyms of what it means, or define it: {_command(entry)}"
    return Mend("metric" if "measure" in entry else "synonym", advice)


def _command(entry: dict[str, str]) -> str:
    options = (word for key, value in entry.items() if key != "term" for word in (f"--{key}", value))
    return f"`{shlex.join(['t2sql', 'define', entry['term'], *options])}`"


def _nearest(term: str, catalog: Catalog) -> Meaning | None:
    names, described = catalog.derived("mend_index", lambda: _index(catalog))
    if close := nearest(term, names, 0.8):
        return names[close[0]]
    return described.get(term)


def _index(catalog: Catalog) -> tuple[dict[str, Meaning], dict[str, Meaning | None]]:
    """What each name means, and the owner of each word that just one description uses."""
    things = [
        ({"metric": metric.name}, (metric.name, metric.label, *metric.synonyms), metric.description)
        for metric in catalog.metrics.values()
    ]
    models = sorted(catalog.models.values(), key=is_staging)
    things += [({"model": it.name}, (it.name, *it.synonyms), it.description) for it in models]
    things += [
        ({"model": model.name, "column": column.name}, (column.name, *column.synonyms), column.description)
        for model in models
        for column in model.columns.values()
    ]
    names: dict[str, Meaning] = {}
    described: dict[str, Meaning | None] = {}
    for owner, spellings, description in things:
        for spelling in filter(None, spellings):
            names.setdefault(spelling.casefold().replace("_", " "), owner)
        for word in set(re.findall(r"\w{4,}", description.casefold())):
            described[word] = None if word in described else owner
    return names, described


def _meaning_by_position(term: str, question: str) -> Meaning:
    for pattern, meaning in _POSITIONS:
        if re.search(pattern.format(re.escape(term)), question.casefold()):
            return meaning
    return {"measure": "sum(COLUMN)"}
