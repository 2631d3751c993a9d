"""What a model has that its older version did not: an error, an assumption, a repeat or a lost key."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from t2sql.check.assumptions import Assumption
from t2sql.check.model_proof import ModelProof
from t2sql.check.report import Cause, Finding, Span
from t2sql.review.problems import Problem, Symptom, problem_of
from t2sql.review.wording import columns_in_words, needs_in_words

_IF_MEANT = "If the new grain is meant, declare its key with a test, or add `-- t2sql: allow {}: why`."


def additions(new: ModelProof, old: ModelProof, columns: Collection[str] | None) -> list[Problem]:
    """`columns` are those that the model has now, if they are known."""
    problems = [problem_of(finding, new) for finding in _new_findings(new, old)]
    if new.opaque or old.opaque or _declares_a_new_key(new, old):
        return problems
    errors = [problem.finding for problem in problems if problem.is_error]
    assumes, causes = new.added_since(old)
    assumes = tuple(each for each in assumes if not any(each in error.assumes for error in errors))
    assumes = tuple(each for each in assumes if not _was_worse(each, new, old))
    causes = tuple(each for each in causes if not any(each in error.causes for error in errors))
    kept = [key for key in _keys_of(old) if columns is None or {*key} <= {*columns}]
    symptoms = tuple(Symptom(new.model, "key", key) for key in kept[:1])
    symptoms += tuple(Symptom(new.model, "row", owner=name) for name in old.grain.rows_of[:1])
    findings = [*map(_repeat, causes), *_assumptions(assumes, dict(new.places))]
    if kept and not any({*now} <= {*key} for now in _keys_of(new) for key in kept):
        had = f"{new.model} had {columns_in_words(kept[0])}"
        if findings:
            findings[0] = replace(findings[0], notes=(f"Before the change, {had}.", *findings[0].notes))
        elif not any(error.code == "broken-key" for error in errors):
            findings.append(_lost_key(had, new))
    return problems + [problem_of(finding, new, _shown_by(finding, new, symptoms)) for finding in findings]


def _shown_by(finding: Finding, new: ModelProof, in_the_result: tuple[Symptom, ...]) -> tuple[Symptom, ...]:
    """Repeats that a later GROUP BY hides can only be seen at their join."""
    joins = (it for it in finding.causes if it.kind == "join" and it.model == new.model and it.span)
    at_the_join = tuple(Symptom(new.model, "join", owner=it.source, span=it.span) for it in joins)
    is_hidden = at_the_join and not any(cause in new.grain.causes for cause in finding.causes)
    return at_the_join if is_hidden else (*in_the_result[:1], *at_the_join, *in_the_result[1:])


def loosened(join: Span | None, source: str, condition: str) -> Finding:
    message = f"The join to {source} can match more rows than it did: it no longer demands `{condition}`."
    notes = ("Nothing shows that it matches at most one row.",)
    advice = "Restore the condition. If it is meant, add `-- t2sql: allow loosened-join: why`."
    return Finding("loosened-join", "error", message, join, notes, advice)


def lost_in_a_step(edit: Span | None, cte: str, key: tuple[str, ...]) -> Finding:
    message = f"The CTE {cte} had {columns_in_words(key)}, and nothing keeps it so."
    advice = "If what reads it does not need that, add `-- t2sql: allow lost-key: why`."
    return Finding("lost-key", "error", message, edit, help=advice)


def _new_findings(new: ModelProof, old: ModelProof) -> Iterator[Finding]:
    """Each old finding stands for one new one. Lines, aliases and the order may all have changed."""
    earlier = list(old.report.findings)
    assumed = [*(each for finding in earlier for each in finding.assumes), *old.alternatives]
    messages = {finding.message for finding in earlier}
    for finding in sorted(new.report.findings, key=lambda each: each.message not in messages):
        if finding.assumes and not finding.causes:
            # Those that are new come first, for the first one gives the finding its place.
            fresh = [need for need in finding.assumes if not any(each.covers(need) for each in assumed)]
            fresh = [need for need in fresh if not _was_worse(need, new, old)]
            finding = replace(finding, assumes=tuple(dict.fromkeys((*fresh, *finding.assumes))))
            is_old = not fresh
        else:
            alike = [each for each in earlier if _stands_for(each, finding)]
            same = next((each for each in alike if each.message == finding.message), None)
            if is_old := bool(alike):
                earlier.remove(same or alike[0])
        if not is_old:
            yield finding


def _stands_for(old: Finding, new: Finding) -> bool:
    is_covered = all(any(each.covers(cause) for each in old.causes) for cause in new.causes)
    return (old.code, old.severity) == (new.code, new.severity) and is_covered


def _was_worse(need: Assumption, new: ModelProof, old: ModelProof) -> bool:
    """A join to its model repeated rows, and has since been given more columns."""
    gone = (it for it in old.causes if not any(each.covers(it) for each in new.causes))
    return any(it.parents == (need.model,) and {*it.agree} < {*need.columns} for it in gone)


def _declares_a_new_key(new: ModelProof, old: ModelProof) -> bool:
    """That says which grain is meant, and the key's own proof then judges the change."""
    before = {(key.columns, key.where) for key in old.keys}
    return any((key.columns, key.where) not in before and not key.weakness for key in new.keys)


def _keys_of(proof: ModelProof) -> list[tuple[str, ...]]:
    holding = (key for key in proof.keys if key.status != "broken" and not key.where and not key.weakness)
    return [*(key.columns for key in holding), *proof.grain.keys, *proof.grain.assumed_keys]


def _repeat(cause: Cause) -> Finding:
    advice = f"Add `{cause.add}` to the join." if cause.add else _IF_MEANT.format("new-repeat")
    return Finding(
        "new-repeat", "error", f"The change repeats rows. {cause.text}", help=advice, causes=(cause,)
    )


def _assumptions(assumes: Sequence[Assumption], places: dict[Assumption, Span]) -> Iterator[Finding]:
    advice = "If that holds, add the test: `t2sql docs --tests` writes it. " + _IF_MEANT.format(
        "new-assumption"
    )
    for place in dict.fromkeys(map(places.get, assumes)):
        here = tuple(each for each in assumes if places.get(each) == place)
        testable = [each for each in here if each.kind != "other"]
        message = f"The change repeats rows unless {needs_in_words(testable)}, which no test says."
        if not testable:
            message = f"The change may repeat rows. {here[0]}"
        yield Finding("new-assumption", "error", message, place, help=advice, assumes=here)


def _lost_key(had: str, new: ModelProof) -> Finding:
    now = f" It now has {columns_in_words(keys[0])}." if (keys := _keys_of(new)) else ""
    return Finding(
        "lost-key", "error", f"{had}, and nothing keeps it so.{now}", help=_IF_MEANT.format("lost-key")
    )
