"""The notes that follow a model's description."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from t2sql.catalog.calls import resolve_call
from t2sql.catalog.generated import NOTES_END, NOTES_START
from t2sql.catalog.types import Catalog, Join, Metric, Model
from t2sql.docs.markdown import code, prose, sql_block
from t2sql.llm.privacy import HiddenNames
from t2sql.query.links import KeysOf, Links
from t2sql.verified.questions import Listing
from t2sql.workspace import Workspace

# `persist_docs` copies a description to the warehouse, and BigQuery takes 16,384 characters.
_ROOM_FOR_A_LIST, _ROOM_FOR_QUESTIONS = 2400, 6000


class _End(NamedTuple):
    model: str
    columns: tuple[str, ...]


class Notes:
    def __init__(self, workspace: Workspace, questions: list[Listing]) -> None:
        self._access = workspace.access
        self._catalog = catalog = workspace.access.visible
        # Deriving keys is most of a run, and `--write` usually follows a look at the diff.
        keys = catalog.derived("keys", lambda: workspace.checker.all_keys(catalog.models))
        self.keys: KeysOf = lambda name: keys.get(name, ())
        self._links = Links(catalog, self.keys)
        self._hidden = HiddenNames(workspace.catalog, catalog)
        self.metrics: dict[str, list[Metric]] = defaultdict(list)
        self.questions: dict[str, list[Listing]] = defaultdict(list)
        for metric in sorted(catalog.metrics.values(), key=lambda metric: metric.name):
            for model in metric.models:
                self.metrics[model].append(metric)
        for question in questions:
            for model in question.models:
                self.questions[model].append(question)

    def of(self, versions: list[Model]) -> str:
        """The versions of a model share one description."""
        parts = [NOTES_START, "---"]
        for model in versions:
            if len(versions) > 1:
                parts.append(f"**Version {prose(model.unique_id.split('.', 3)[-1].removeprefix('v'))}**")
            parts += self._sections(model)
        return "\n\n".join([*parts, NOTES_END])

    def _sections(self, model: Model) -> Iterator[str]:
        yield self._grain(model)
        joins = sorted(
            {line for join in self._catalog.joins_of(model.name) for line in self._join(model.name, join)}
        )
        sections = {
            "Safe joins\n": [f"- {line}" for safe, line in joins if safe],
            "Joins that multiply its rows\n": [f"- {line}" for safe, line in joins if not safe],
            "Metrics\n\n| Metric | Definition | Also called |\n|---|---|---|": map(
                _metric, self.metrics[model.name]
            ),
            "Terms\n": _terms(model, self._catalog),
        }
        for head, lines in sections.items():
            if shown := self._fitted(lines, _ROOM_FOR_A_LIST):
                yield "\n".join([f"#### {head}", *shown])
        questions = (
            f"**{prose(q.question)}**\n\n{about(q, self._catalog)}" for q in self.questions[model.name]
        )
        if shown := self._fitted(questions, _ROOM_FOR_QUESTIONS):
            yield from ("#### Verified questions", *shown)

    def _grain(self, model: Model) -> str:
        keys = self.keys(model.name)
        if any(not key.columns and not key.where for key in keys):
            return "**One row** in all."
        # In a short list of constants, many a column is unique by chance.
        declared = self._access.catalog.models[model.name].keys
        first = next((key for key in keys if not key.where), None)
        keys = tuple(key for key in keys if key is first or key in declared or len(key.columns) > 1)
        whole = {key.columns for key in keys if not key.where}
        shown = {
            (bool(key.where), len(key.columns), " and ".join(map(code, sorted(key.columns))), key.where or "")
            for key in keys
            if not any(other < key.columns or (key.where and other == key.columns) for other in whole)
            and not any(self._access.labels_hiding(model.name, column) for column in key.columns)
            and not self._hidden.named_in(key.where or "")
        }
        ways = [names + (f" where {code(where)}" if where else "") for *_, names, where in sorted(shown)]
        if ways:
            return f"**One row** for each {'; also for each '.join(ways)}."
        if keys:
            return "**One row** for each value of a key that is not shown here."
        return "**No key is known**, so rows may repeat. A `unique` test would say what one row is."

    def _join(self, name: str, join: Join) -> Iterator[tuple[bool, str]]:
        """Seen from each end that is the model: whether its rows are safe, and the line."""
        child, parent = _End(join.child, join.child_columns), _End(join.parent, join.parent_columns)
        for own, other in ((child, parent), (parent, child)):
            if own.model != name:
                continue
            safe = self._links.is_unique(*other)
            pairs = zip(own.columns, other.columns, strict=True)
            on = " and ".join(code(a if a == b else f"{a} = {other.model}.{b}") for a, b in pairs)
            count = "-to-".join("one" if self._links.is_unique(*end) else "many" for end in (own, other))
            doubt = "" if safe or own is parent else ", since no test says that it is unique there"
            yield safe, f"{self._link(other.model)} on {on}: {count}{doubt}"

    def _link(self, name: str) -> str:
        model = self._catalog.models[name]
        plain = re.fullmatch(r"[\w.]+", model.unique_id)
        return f"[{prose(name)}](#!/{model.kind}/{model.unique_id})" if plain else code(name)

    def _fitted(self, lines: Iterable[str], room: int) -> list[str]:
        kept, left_out = [], 0
        for line in (line for line in lines if not self._hidden.named_in(line)):
            if len(line) <= room:
                kept.append(line)
                room -= len(line)
            else:
                left_out += 1
        return kept + [f"\nAnd {left_out} more."] * bool(left_out)


def about(question: Listing, catalog: Catalog) -> str:
    """Its SQL has models by name and parameters as the question has them, so that no Jinja is left."""

    def plain(hole: re.Match[str]) -> str:
        model = resolve_call(hole[1], catalog)
        return model.name if model else f"{{{hole[1].strip()}}}"

    if question.sql is None:
        metrics = ", ".join(map(code, catalog.saved_queries[question.id].metrics))
        return f"{prose(question.description)} The saved query {code(question.id)} gives {metrics}.".strip()
    sql = sql_block(re.sub(r"\{\{([^{}]*)\}\}", plain, question.sql))
    return f"{prose(question.description) or 'Its SQL:'}\n\n{sql}"


def _metric(metric: Metric) -> str:
    words = _other_words(metric.name, (metric.label, *metric.synonyms))
    cells = (code(metric.name), prose(metric.definition), words)
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"


def _terms(model: Model, catalog: Catalog) -> Iterator[str]:
    if words := _other_words(model.name, model.synonyms):
        yield f"- This {model.kind}: {words}"
    defined = {term.column for term in catalog.terms.values() if term.model == model.name}
    for name, column in sorted((model.columns | model.computed).items()):
        if column.expression and name in defined:
            yield f"- {code(column.expression)}: {', '.join(map(prose, column.synonyms))}"
        elif words := _other_words(name, column.synonyms):
            yield f"- {code(name)}: {words}"


def _other_words(name: str, words: Iterable[str]) -> str:
    """Those that are more than another spelling of the name, or of each other."""
    spellings = {word.lower().replace("_", " "): word for word in words if word}
    spellings.pop(name.lower().replace("_", " "), None)
    return ", ".join(map(prose, spellings.values()))
