"""The stage at which a case failed, and where to mend it."""

from collections.abc import Sequence

from t2sql.answer import Answer
from t2sql.catalog.types import Catalog
from t2sql.history.mend import ADVICE, mend_for_term
from t2sql.verified.entry import Entry
from t2sql.verify.cases import Case
from t2sql.verify.result import Diagnosis, MendKind, Stage

_NOT_FOUND = ("not_understood", "unknown_name", "unknown_value", "off_topic")
_GUARDS: dict[str, tuple[Stage, MendKind]] = {
    "access": ("access", "setting"),
    "write": ("access", "case"),
    "cost": ("cost", "setting"),
    "timeout": ("cost", "setting"),
    "grain": ("validation", "test"),
    "warehouse": ("validation", "warehouse"),
    "llm": ("generation", "setting"),
}
_UNGUARDED: dict[str | None, Diagnosis] = {
    "access": Diagnosis(
        "access", "setting", "Label the column with meta.t2sql.sensitivity, or narrow the role in t2sql.yml."
    ),
    "write": Diagnosis("access", "case", "It was read as a question. Reword it, or expect any `stop`."),
    "cost": Diagnosis("cost", "setting", "Lower the limit in t2sql.yml, or under the question's `limits`."),
    "grain": Diagnosis(
        "validation", "test", "Check the `unique` tests of the joined models: they prove this query safe."
    ),
}
ONLY_THE_FORM = Diagnosis(
    "generation",
    "case",
    "The values are right. Ask for the columns or the order in the question; or drop a column or a "
    "rounding from the expected SQL; or set `ordered: false`.",
)
RESTATED = Diagnosis(
    "data", "case", "A model, a metric or the data changed. If the new result is right, update `pinned`."
)
NO_DATA = Diagnosis(
    "data", "case", "Build the project with data for it. If nothing is the right answer, add `expect: empty`."
)
_CUT = Diagnosis("cost", "setting", "Ask for fewer rows, or raise limits.max_rows in t2sql.yml.")
_OR_VERIFIED = "add it as a verified question, under an id of its own"
_REWORD = Diagnosis("generation", "verified", f"Reword the question, or {_OR_VERIFIED}.")


def of_bad_entry(case: Case) -> Diagnosis:
    return Diagnosis("validation", "case", f"Correct the entry in {case.path}.")


def of_expected_sql(expected: Answer, case: Case) -> Diagnosis:
    if expected.ok:
        return _CUT
    if expected.failure == "grain" and expected.verdict == "unsafe":
        rewrite = " The checker's rewrite counts each row once." * bool(expected.fix)
        mend = f"The expected SQL in {case.path} can count a row twice, unless a `unique` test is missing."
        return Diagnosis("validation", "case", mend + rewrite)
    return _of_guard(expected) or Diagnosis("validation", "case", f"Correct the expected SQL in {case.path}.")


def of_answer(
    entry: Entry, expected: Answer | None, answer: Answer, metrics: Sequence[str], catalog: Catalog
) -> Diagnosis:
    if entry.expects_stop and answer.status != "error":
        return _UNGUARDED.get(entry.expect) or _of_unwanted_answer(answer)
    if answer.truncated:
        return _CUT
    needed = expected.models if expected else ()
    if guard := _of_guard(answer):
        return guard
    if unseen := _unseen(needed, answer, metrics):
        mend = f"Put the question's words in the description or synonyms of {_places(unseen, catalog)}."
        return Diagnosis("retrieval", "description" if answer.route == "llm" else "synonym", mend)
    if not answer.ok:
        return _of_stop(answer, catalog)
    return _of_wrong_result(answer, needed, metrics, catalog)


def _of_guard(answer: Answer) -> Diagnosis | None:
    failure = answer.failure or ""
    return Diagnosis(*_GUARDS[failure], ADVICE[failure]) if failure in _GUARDS else None


def _unseen(needed: Sequence[str], answer: Answer, metrics: Sequence[str]) -> list[str]:
    """Models that the LLM was never shown, or that the planner took others for."""
    if answer.attempts:
        shown = {name for attempt in answer.attempts for name in attempt.linked}
        return [name for name in needed if name not in shown] if shown else []
    took_others = (
        answer.route == "builtin" and answer.ok and not metrics and not set(needed) & set(answer.models)
    )
    return list(needed) if took_others else []


def _of_stop(answer: Answer, catalog: Catalog) -> Diagnosis:
    if answer.failure == "ambiguous":
        mend = f"Keep each synonym on one metric, model or column; or reword the question; or {_OR_VERIFIED}."
        return Diagnosis("retrieval", "synonym", mend)
    if answer.route == "verified":
        return Diagnosis(
            "validation", "verified", f"Correct the SQL of the verified question {answer.source}."
        )
    if answer.failure in _NOT_FOUND and answer.missing:
        found = mend_for_term(answer.missing[0].casefold(), answer.failure, answer.question, catalog)
        return Diagnosis("retrieval", "synonym" if found.kind == "other" else found.kind, found.advice)
    if answer.failure == "off_topic":
        return Diagnosis("retrieval", "synonym", "Add its words to meta.t2sql.synonyms of what they mean.")
    return _REWORD


def _of_unwanted_answer(answer: Answer) -> Diagnosis:
    if answer.route == "verified":
        return Diagnosis(
            "retrieval", "verified", f"Narrow the phrasings of the verified question {answer.source}."
        )
    if answer.route == "llm":
        return Diagnosis("generation", "description", "Say in a description what the data lacks.")
    return Diagnosis("retrieval", "synonym", "Remove the synonym that it took, or change `expect`.")


def _of_wrong_result(
    answer: Answer, needed: Sequence[str], metrics: Sequence[str], catalog: Catalog
) -> Diagnosis:
    update = "If the answer is the right one, update the expected SQL."
    if metrics:
        defined = [catalog.metrics[name] for name in metrics[:4]]
        listed = "; ".join(f"{metric.name} = {metric.definition} ({metric.path})" for metric in defined)
        return Diagnosis("generation", "metric", f"Check the definition of the metric {listed}. {update}")
    if answer.route == "verified":
        return Diagnosis("generation", "verified", f"Check the verified question {answer.source}. {update}")
    if answer.route == "llm":
        mend = (
            f"State the rule that it missed in the description of {_places(needed or answer.models, catalog)}"
        )
        return Diagnosis("generation", "description", f"{mend}, or {_OR_VERIFIED}.")
    return _REWORD


def _places(names: Sequence[str], catalog: Catalog) -> str:
    models = [catalog.models[name] for name in names if name in catalog.models]
    return ", ".join(f"{model.name} ({model.properties_path or model.path})" for model in models)
