"""The entry point of the LLM route: it builds the parts, and starts an exchange for each question."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from datetime import date
from typing import TYPE_CHECKING

from t2sql.answer import Answer, Plan, Usage
from t2sql.errors import SetupError
from t2sql.llm import HOW_TO_ADD
from t2sql.llm.client import Client, Messages
from t2sql.llm.exchange import Exchange
from t2sql.llm.faults import Faults
from t2sql.llm.privacy import HiddenNames
from t2sql.llm.prompt import Examples, Prompts
from t2sql.llm.repair import Repairs
from t2sql.llm.schema import SchemaText
from t2sql.llm.values import Values

if TYPE_CHECKING:
    from t2sql.check.access import Access
    from t2sql.plan.values import ValueIndex
    from t2sql.query.graph import JoinGraph
    from t2sql.settings import Settings


class Writer:
    """Threads may share one. It holds the limits on concurrency, rate and a batch's budget."""

    def __init__(
        self,
        settings: Settings,
        access: Access,
        graph: JoinGraph,
        values: ValueIndex,
        examples: Callable[[str, Collection[str]], Examples],
    ) -> None:
        self._settings, self._dialect = settings.llm, access.visible.dialect
        self._client = Client(settings.model, settings.llm) if settings.model else None
        self._hidden = HiddenNames(access.catalog, access.visible)
        data = Values(access.visible, values, settings.llm.send_values)
        self.schema = SchemaText(access.visible, graph, self._hidden.scrub)
        self._examples = examples
        self._prompts = Prompts(settings, access.visible, self.schema, self._hidden, data)
        self._faults = Faults(access.visible, self._hidden, data)

    def answer(
        self,
        question: str,
        today: date,
        attempt: Callable[[Plan], Answer],
        previous: Answer | None = None,
        on_stage: Callable[[str], None] = lambda _: None,
        without: Collection[str] = (),
    ) -> Answer:
        """`attempt` takes a plan through the gate and runs it. Nothing else here runs a model's SQL.

        `without` names verified questions that must not serve as examples.
        """
        client, started = self._required_client(), time.perf_counter()
        on_stage("search")
        prompt = self._prompts.first(question, today, previous, self._examples(question, without))
        searched = time.perf_counter() - started
        repairs = Repairs(
            f"{previous.question} {question}" if previous else question, today, self._settings.max_repairs
        )
        answer = Exchange(
            question,
            self._dialect,
            client,
            self._prompts,
            self._faults,
            repairs,
            attempt,
            on_stage,
            self._settings.max_looks,
        ).answer(prompt)
        answer.usage.seconds["search"] = searched
        return answer

    def prompt(self, question: str, today: date) -> Messages:
        """Exactly the first request for the question. It needs no model."""
        return self._prompts.first(question, today, None, self._examples(question, ())).messages

    def complete(self, system: str, user: str) -> str:
        """Free text, with the same cache, budgets and hidden names. Raises Stop."""
        parts = {"system": system, "user": user}
        messages = [{"role": role, "content": self._hidden.scrub(text)} for role, text in parts.items()]
        return self._required_client().reply(messages, Usage(), json=False)

    def start_batch(self) -> None:
        if self._client:
            self._client.budget.start_batch()

    def _required_client(self) -> Client:
        if self._client is None:
            raise SetupError(f"No LLM is configured. {HOW_TO_ADD}")
        return self._client
