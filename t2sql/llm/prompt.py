"""The requests for a question. What every question shares comes first, for providers' prompt caches."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib.resources import files
from itertools import chain

from t2sql.answer import Answer
from t2sql.catalog import Catalog
from t2sql.catalog.search import Found, SearchIndex
from t2sql.llm.budget import estimate_tokens
from t2sql.llm.client import Messages
from t2sql.llm.faults import Fault
from t2sql.llm.looks import Look, values_shown
from t2sql.llm.privacy import HiddenNames
from t2sql.llm.query_json import query_to_json
from t2sql.llm.schema import SchemaText, as_data, listed_values, sql_as_data
from t2sql.llm.values import Values
from t2sql.settings import Settings

Examples = Sequence[tuple[str, str]]  # verified questions with their SQL, the nearest first

CANDIDATES = 60  # models ranked for a schema that does not fit whole
LIKELY = 10  # of them, named in the hints
MOST_EXAMPLES = 3
HINTS_SHARE = 10  # values may add a tenth of the schema's budget


@dataclass(frozen=True)
class Prompt:
    messages: Messages
    linked: tuple[str, ...]  # the models that it shows


class Prompts:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        text: SchemaText,
        hidden: HiddenNames,
        values: Values,
    ) -> None:
        self._settings, self._catalog, self._hidden = settings.llm, catalog, hidden
        self._calendar = _calendar(settings)
        self._text, self._values = text, values

    def first(self, question: str, today: date, previous: Answer | None, examples: Examples) -> Prompt:
        if previous and self._hidden.named_in(_recap(previous)):
            previous = None  # It was asked under another role.
        schema, linked, hints = "", self._all_models, ""
        if self._settings.schema_linking:
            topic = f"{question} {previous.question} {' '.join(previous.models)}" if previous else question
            found = self._values.search(self._search, topic, CANDIDATES)
            if self._whole_schema is None:
                schema, linked = self._linked_schema(found)
            hints = self._hints(found, linked)
        parts = [
            _tagged("schema", schema),
            _tagged("hints", hints),
            _tagged("examples", self._verified(examples)),
            _tagged("previous", _recap(previous) if previous else ""),
            f"Today is {today:%A}, {today.isoformat()}.\nQuestion: {question}",
        ]
        user = "\n\n".join(filter(None, parts))
        return Prompt(
            [{"role": "system", "content": self._system}, {"role": "user", "content": user}], linked
        )

    def repair(self, prompt: Prompt, question: str, reply: str, fault: Fault) -> Prompt:
        schema, added = "", list[str]()
        if fault.kind == "unknown_name":
            schema, added = self._widened(f"{question} {fault.detail}", fault.wanted, prompt.linked)
        return self._continued(prompt, reply, [schema, fault.feedback], added)

    def after_look(self, prompt: Prompt, reply: str, look: Look, *, is_last: bool) -> Prompt:
        wanted = [name for name in look.models if name in self._catalog.models]
        schema, added = self._widened(look.search, wanted, prompt.linked)
        lines = list(values_shown(look, self._catalog, self._values))
        if (look.models or look.search) and not schema:
            lines.append("The schema has nothing more for that.")
        step = "Now answer: no further look is possible." if is_last else "Answer, or look again."
        return self._continued(prompt, reply, [schema, _tagged("hints", "\n".join(lines)), step], added)

    def _continued(self, prompt: Prompt, reply: str, parts: list[str], added: Sequence[str]) -> Prompt:
        turns = [
            {"role": "assistant", "content": self._hidden.scrub(reply)},
            {"role": "user", "content": "\n\n".join(filter(None, parts))},
        ]
        return Prompt([*prompt.messages, *turns], (*prompt.linked, *added))

    def _widened(self, topic: str, wanted: Sequence[str], linked: Sequence[str]) -> tuple[str, list[str]]:
        """More of the schema: the `wanted` models, and the best for `topic` of those not yet shown."""
        if self._whole_schema is not None:
            return "", []
        found = self._search.search(topic, limit=len(linked) + LIKELY)
        names = [name for name in dict.fromkeys([*wanted, *found.models]) if name not in linked]
        names = names[:LIKELY]
        names += [name for name in self._search.bridges([*linked[:2], *names[:3]]) if name not in linked]
        blocks = self._model_blocks(dict.fromkeys(names), found, self._settings.schema_tokens // 2)
        return _tagged("schema", "\n\n".join(blocks.values())), list(blocks)

    @cached_property
    def _search(self) -> SearchIndex:
        return SearchIndex(self._catalog)

    @cached_property
    def _system(self) -> str:
        dialect = f"Write SQL in the dialect of {self._catalog.dialect or self._catalog.adapter}."
        team = self._hidden.scrub(self._settings.instructions.strip())
        parts = [
            (files("t2sql.llm") / "instructions.md").read_text("utf-8").strip(),
            f"# This project\n{dialect} {self._calendar} You may look {self._settings.max_looks} times.",
            f"The team's instructions:\n{team}" if team else "",
            _tagged("schema", self._whole_schema or ""),
        ]
        return "\n\n".join(filter(None, parts))

    @cached_property
    def _all_models(self) -> tuple[str, ...]:
        return tuple(sorted(name for name, model in self._catalog.models.items() if model.relation))

    @cached_property
    def _whole_schema(self) -> str | None:
        """None if it is over the budget. Pruning loses answers, so it is done only then."""
        catalog, text = self._catalog, self._text
        blocks = chain(
            (f"{text.model(name)}\n" for name in self._all_models),
            (text.metric(catalog.metrics[name]) for name in sorted(catalog.metrics)),
            (text.saved_query(catalog.saved_queries[name]) for name in sorted(catalog.saved_queries)),
        )
        kept, tokens = [], 0
        for block in blocks:
            kept.append(block)
            tokens += estimate_tokens(block)
            if self._settings.schema_linking and tokens > self._settings.schema_tokens:
                return None
        return "\n".join(kept).strip()

    def _linked_schema(self, found: Found) -> tuple[str, tuple[str, ...]]:
        budget, metrics = self._settings.schema_tokens, self._catalog.metrics
        leaders = [
            *found.models[:3],
            *(model for name in found.metrics[:2] for model in metrics[name].models),
        ]
        # With no match at all, as for a question in another language, any models beat none.
        names = dict.fromkeys([*leaders, *self._search.bridges(leaders), *found.models] or self._all_models)
        first = set(list(names)[:LIKELY])
        related = (name for name in sorted(metrics) if first.issuperset(metrics[name].models))
        wanted = dict.fromkeys(chain(found.metrics[:LIKELY], related))
        lines = "\n".join(_within((self._text.metric(metrics[name]) for name in wanted), budget // 4))
        blocks = self._model_blocks(names, found, budget - estimate_tokens(lines))
        note = f"These are the {len(blocks)} likeliest of the project's {len(self._all_models)} models."
        return "\n\n".join([note, *blocks.values(), lines]).strip(), tuple(blocks)

    def _model_blocks(self, names: Iterable[str], found: Found, budget: int) -> dict[str, str]:
        """The first model is always shown, with fewer columns if need be."""
        blocks: dict[str, str] = {}
        room = budget
        for name in filter(lambda name: self._catalog.models[name].relation, names):
            block = self._text.model(name)
            if estimate_tokens(block) > min(room, budget // 2):
                matched = {column for model, column in found.columns if model == name}
                block = self._text.model_with(
                    name, matched.union(list(self._catalog.models[name].columns)[:15])
                )
            room -= estimate_tokens(block)
            if room < 0 and blocks:
                break
            blocks[name] = block
        return blocks

    def _hints(self, found: Found, linked: Sequence[str]) -> str:
        leaders = found.models[: LIKELY // 2]
        ranked = dict.fromkeys([*leaders, *self._search.bridges(leaders), *found.models])
        likely = [name for name in ranked if name in linked]
        lists = {"models": likely[:LIKELY], "metrics": found.metrics[:5]}
        lines = [f"By their words, these {kind} may matter: {', '.join(x)}" for kind, x in lists.items() if x]
        values = chain(
            (
                f"{m.model}.{m.column} has the value {listed_values([m.value])[1:-1]}"
                for m in found.values[:20]
            ),
            self._categories(likely[:LIKELY]),
        )
        return "\n".join([*lines, *_within(values, self._settings.schema_tokens // HINTS_SHARE)])

    def _categories(self, models: Sequence[str]) -> Iterator[str]:
        lookups = [lookup for model in models for lookup in self._values.lookups_of(model)]
        for model in dict.fromkeys([*lookups, *models]):
            for column, values in self._values.categories(model):
                yield f"{model}.{column} holds {listed_values(values)}"

    def _verified(self, examples: Examples) -> str:
        pairs = [pair for pair in examples if not self._hidden.named_in(" ".join(pair))]
        shown = [f"Question: {as_data(text)}\nSQL: {sql_as_data(sql)}" for text, sql in pairs[:MOST_EXAMPLES]]
        return "\n\n".join(["The team has verified these.", *shown]) if shown else ""


def _calendar(settings: Settings) -> str:
    sentences = [f"Weeks start on {settings.week_start.capitalize()}."]
    if month := settings.fiscal_year_start:
        named = f"is named for the calendar year of its {settings.fiscal_year_named_for}"
        sentences.append(f"The fiscal year starts in month {month}, and {named}.")
    if settings.timezone:
        sentences.append(f"Days are those of {settings.timezone}, which is the session's time zone.")
    return " ".join(sentences)


def _recap(previous: Answer) -> str:
    """What was asked and how it was read. Its summary is left out, because that quotes the rows."""
    lines = [
        "The question may follow up on this one. If so, keep all of it that the question leaves as it is."
    ]
    lines.append(f"Question: {as_data(previous.question)}")
    if previous.query:
        lines.append(f"Query: {as_data(json.dumps(query_to_json(previous.query), ensure_ascii=False))}")
    elif sql := previous.checked_sql or previous.sql:
        lines.append(f"SQL: {sql_as_data(sql)}")
    elif previous.status == "clarify" and previous.route == "llm":
        lines.append(f"You asked: {as_data(' '.join([previous.summary, *previous.choices]))}")
    return "\n".join(lines)


def _within(lines: Iterable[str], budget: int) -> Iterator[str]:
    for line in lines:
        budget -= estimate_tokens(line)
        if budget < 0:
            return
        yield line


def _tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}\n</{tag}>" if text else ""
