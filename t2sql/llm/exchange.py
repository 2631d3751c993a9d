"""One question's exchange with the model: looks, a reply, an attempt, and repairs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from t2sql.answer import Answer, Attempt, Plan, Usage
from t2sql.errors import Stop
from t2sql.llm.client import Client
from t2sql.llm.faults import Fault, Faults
from t2sql.llm.looks import Look
from t2sql.llm.prompt import Prompt, Prompts
from t2sql.llm.repair import Repairs
from t2sql.llm.reply import read_reply
from t2sql.llm.trees import Outline, difference, outline_of


@dataclass(frozen=True)
class _Outcome:
    prompt: Prompt  # with what the model looked up
    reply: str
    answer: Answer
    fault: Fault | None
    outline: Outline | None = None
    objection: str | None = None  # why the reply was not tried


@dataclass
class Exchange:
    question: str
    dialect: str
    client: Client
    prompts: Prompts
    faults: Faults
    repairs: Repairs
    attempt: Callable[[Plan], Answer]
    on_stage: Callable[[str], None]
    looks_left: int
    _usage: Usage = field(default_factory=lambda: Usage(seconds={"llm": 0.0}))
    _attempts: list[Attempt] = field(default_factory=list)

    def answer(self, prompt: Prompt) -> Answer:
        self.on_stage(f"asking {self.client.model}")
        outcome = self._round(prompt, None)
        while (
            outcome.fault and not outcome.objection and self.repairs.may_retry(outcome.fault, outcome.outline)
        ):
            self.on_stage(f"repair {len(self._attempts)}: {outcome.fault.kind}")
            prompt = self.prompts.repair(outcome.prompt, self.question, outcome.reply, outcome.fault)
            outcome = self._round(prompt, outcome)
        return self._finished(outcome)

    def _round(self, prompt: Prompt, last: _Outcome | None) -> _Outcome:
        started, before = time.perf_counter(), replace(self._usage)
        outcome, sql = self._try(prompt, last)
        earlier = next((attempt.sql for attempt in reversed(self._attempts) if attempt.sql), None)
        usage = self._usage
        record = Attempt(
            sql=sql,
            failure=outcome.fault.kind if outcome.fault else None,
            message=outcome.objection or (outcome.fault.message if outcome.fault else ""),
            difference=difference(earlier, sql, self.dialect),
            linked=outcome.prompt.linked,
            seconds=time.perf_counter() - started,
            input_tokens=usage.input_tokens - before.input_tokens,
            output_tokens=usage.output_tokens - before.output_tokens,
            cost_usd=None if usage.cost_usd is None else usage.cost_usd - (before.cost_usd or 0),
        )
        self._attempts.append(record)
        return outcome

    def _try(self, prompt: Prompt, last: _Outcome | None) -> tuple[_Outcome, str | None]:
        """Also gives the reply's own SQL, which a refused repair's answer does not hold."""
        reply = ""
        try:
            while isinstance(plan := read_reply(reply := self._reply(prompt), self.dialect), Look):
                prompt = self._looked(prompt, reply, plan)
        except Stop as stop:
            answer = Answer(self.question, route="llm")
            answer.stop(stop)
            return _Outcome(prompt, reply, answer, self.faults.of(answer, reply)), None
        outline = outline_of(plan, self.dialect)
        if last and (objection := self.repairs.objection(outline)):
            return replace(last, objection=objection), plan.sql
        answer = self.attempt(plan)
        return _Outcome(prompt, reply, answer, self.faults.of(answer, reply), outline), plan.sql or answer.sql

    def _looked(self, prompt: Prompt, reply: str, look: Look) -> Prompt:
        if not self.looks_left:
            raise Stop("error", "syntax", "The model asked to look further, with no look left.")
        self.looks_left -= 1
        self.on_stage("looking")
        return self.prompts.after_look(prompt, reply, look, is_last=not self.looks_left)

    def _reply(self, prompt: Prompt) -> str:
        started = time.perf_counter()
        try:
            return self.client.reply(prompt.messages, self._usage, json=True)
        finally:
            self._usage.seconds["llm"] += time.perf_counter() - started

    def _finished(self, outcome: _Outcome) -> Answer:
        answer, fault = outcome.answer, outcome.fault
        if answer.ok and outcome.outline and not outcome.objection:
            answer.notes += tuple(self.repairs.notes(outcome.outline))
        if fault and fault.values:
            spoilt = answer.status == "answered" and any(value.spoils_result for value in fault.values)
            if answer.failure or spoilt:
                missing = [value.value for value in fault.values]
                answer.stop(Stop("refused", "unknown_value", fault.message, missing=missing))
            else:
                answer.notes += (fault.message,)
        if outcome.objection:
            answer.notes += (outcome.objection,)
        # A model gives no confidence worth showing.
        return replace(
            answer, route="llm", confidence=None, attempts=tuple(self._attempts), usage=self._usage
        )
