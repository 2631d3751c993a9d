"""What went wrong with an attempt, and what the model is told about it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from t2sql.answer import Answer
from t2sql.catalog import Catalog
from t2sql.errors import Failure, Stop
from t2sql.llm.privacy import HiddenNames, without_cells
from t2sql.llm.schema import as_data, listed_values, sql_as_data
from t2sql.llm.values import UnknownValue, Values
from t2sql.query.types import MetricRef
from t2sql.query.walk import nodes_of
from t2sql.text import nearest

_ADVICE = {
    "syntax": "Mend it, and keep its meaning.",
    "unknown_name": "Use only names that the schema lists. If it lacks what the question needs, refuse.",
    "grain": "Its number could be wrong, so it was not run. Change it as the detail says, and keep its "
    "meaning. If the checker's rewrite answers the question, send that. If no query can, refuse.",
    "ambiguous": "If the question says which is meant, name it with `via` or `field`. If not, clarify.",
    "unsupported": 'This cannot be done as a "query". Write it as "sql", or refuse.',
    "unknown_value": "Correct the value, or refuse. Never drop or loosen a filter.",
    "cost": "It was not run. If the question gives a period or another condition, apply it directly to a "
    "column named above. If it gives none, do not make one up: clarify which period is wanted.",
    "empty": "If a listed value is the same thing in another spelling, code or language, send the same reply "
    "with that value in its place, and change nothing else. If none is, send the same reply again. "
    "Never drop or loosen a filter.",
}
_REPEATS = ("fan-out", "chasm", "unproven")
_AGGREGATE_FIRST = "Aggregate each many side to the join key before joining, or test it with EXISTS."
# Sentences that tell a person to change the project or its settings. A model can change only its query.
_FOR_A_PERSON = re.compile(r"\b(dbt|t2sql|meta|glossary|yml|tests?|[Dd]eclare)\b")
_SENTENCE_END = re.compile(r"(?<=\.)\s+(?=[A-Z`])")


@dataclass(frozen=True)
class Fault:
    kind: Failure | Literal["empty"]
    message: str
    detail: str | None = None  # for the model. None: no rewrite should be asked for
    wanted: tuple[str, ...] = ()  # models that hold the nearest names
    values: tuple[UnknownValue, ...] = ()

    @property
    def feedback(self) -> str:
        return f"That reply failed ({self.kind}).\n<detail>\n{self.detail}\n</detail>\n{_ADVICE[self.kind]}"


class Faults:
    def __init__(self, catalog: Catalog, hidden: HiddenNames, values: Values) -> None:
        self._catalog, self._hidden, self._values = catalog, hidden, values

    def of(self, answer: Answer, reply: str) -> Fault | None:
        """Goes by the type of the failure, never by its text. It may turn the answer into a firmer stop."""
        if answer.failure in (None, "unknown_value") and (fault := self._of_values(answer)):
            return fault
        if answer.failure is None:
            return Fault("empty", answer.summary) if answer.status == "empty" else None
        if answer.failure == "unknown_name":
            return self._of_unknown_name(answer, reply)
        if any(finding.code == "broken-data" for finding in answer.findings):
            # Asked again, a model would drop the duplicates by a rule of its own.
            return Fault(answer.failure, answer.summary)
        # A refusal or a question of the model's own has no query, nor has a spent budget.
        repairable = answer.failure == "syntax" or (
            answer.failure in _ADVICE and (answer.query or answer.sql)
        )
        return Fault(answer.failure, answer.summary, self._detail(answer) if repairable else None)

    def _of_values(self, answer: Answer) -> Fault | None:
        """A misspelt value may also give a count of 0, or a total that should have left rows out."""
        unknown = self._values.unknown_in(answer)
        if not unknown:
            return None
        lines = [
            f"{each.place} lacks {listed_values([each.value])}. It holds {listed_values(each.offered)}."
            for each in unknown
            if each.offered
        ]
        message = " ".join(value.message for value in unknown)
        return Fault("empty", message, "\n".join(lines) or None, values=unknown)

    def _of_unknown_name(self, answer: Answer, reply: str) -> Fault:
        names = _unknown_names(answer)
        if any(self._hidden.named_in(name) and name in reply for name in names):
            # The compiler sees only what is permitted, so to it a hidden column is merely unknown.
            answer.stop(Stop("blocked", "access", "The model's query names data that this role may not see."))
            return Fault("access", answer.summary)
        asked = [node.name for node in nodes_of(answer.query) if isinstance(node, MetricRef)]
        for metric in (name for name in asked if name not in self._catalog.metrics):
            if not nearest(metric, self._catalog.metrics, 0.8):
                # Asked again, a model would make up a definition.
                reason = (
                    f"The project declares no metric named {metric}. Declare it, or ask with its formula."
                )
                answer.stop(Stop("refused", "unknown_name", reason, missing=[metric]))
                return Fault("unknown_name", reason)
        places = [place for name in names for place in self._nearest(name)]
        listed = ", ".join(dict.fromkeys(label for label, _ in places))
        detail = self._detail(answer) + (f"\nThe nearest names: {as_data(listed)}" if listed else "")
        return Fault("unknown_name", answer.summary, detail, tuple(model for _, model in places))

    def _detail(self, answer: Answer) -> str:
        if answer.failure == "cost":
            return self._missing_filters(answer)
        if answer.verdict and not any(f.severity == "error" for f in answer.findings):
            # The gate passed it, so the warehouse is speaking.
            return as_data(self._hidden.scrub(without_cells(answer.summary, answer.sql or "")))
        # A finding's notes are left out: they name tests, and a test's name may hold a hidden column's.
        errors = [finding for finding in answer.findings if finding.severity == "error"]
        said = [(it.message, it.help or "") for it in errors] or [_first_sentence_and_rest(answer.summary)]
        lines = [as_data(f"{cause} {_for_a_model(advice)}") for cause, advice in said]
        if answer.query is None and any(finding.code in _REPEATS for finding in errors):
            lines.append(_AGGREGATE_FIRST)
        if answer.fix and not self._hidden.named_in(answer.fix):
            lines.append(f"The checker's rewrite:\n{sql_as_data(answer.fix)}")
        return self._hidden.scrub("\n".join(lines))

    def _missing_filters(self, answer: Answer) -> str:
        lines = ["The query is over the cost limit."]
        for model in filter(None, map(self._catalog.models.get, answer.models)):
            times = [key for key, column in model.columns.items() if column.kind in ("date", "timestamp")]
            if partitions := [key for key in model.partition_columns if model.field(key)]:
                lines.append(
                    f"{model.name} needs a filter on its partition column {' or '.join(partitions)}."
                )
            elif columns := [model.time_column] if model.time_column in model.columns else times[:3]:
                lines.append(f"{model.name} needs a period on {' or '.join(map(str, columns))}.")
        if len(answer.models) > 1:
            lines.append("Every join must be on a key.")
        return "\n".join(lines)

    def _nearest(self, name: str) -> list[tuple[str, str]]:
        """Each as a label and its model."""
        matches = nearest(name.rpartition(".")[2], self._places, 0.6, limit=4, in_part=True)
        return [place for match in matches for place in self._places[match][:3]]

    @cached_property
    def _places(self) -> dict[str, list[tuple[str, str]]]:
        places = defaultdict(list)
        for name, model in self._catalog.models.items():
            places[name.lower()].append((f"model {name}", name))
            for column in model.columns | model.computed:
                places[column].append((f"{name}.{column}", name))
        for name, metric in self._catalog.metrics.items():
            places[name.lower()] += [(f"metric {name}", model) for model in metric.models[:1]]
        return places


def _first_sentence_and_rest(text: str) -> tuple[str, str]:
    first, *rest = _SENTENCE_END.split(text)
    return first, " ".join(rest)


def _for_a_model(advice: str) -> str:
    return " ".join(
        sentence for sentence in _SENTENCE_END.split(advice) if not _FOR_A_PERSON.search(sentence)
    )


def _unknown_names(answer: Answer) -> list[str]:
    spans = [finding.span for finding in answer.findings if finding.span and finding.severity == "error"]
    marked = [(answer.checked_sql or "")[span.start : span.end] for span in spans]
    return [*answer.missing, *(name for text in marked for name in re.findall(r"\w+", text)[-1:])]
