"""Says why a question has no answer: what was understood, and which questions would work."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from t2sql.errors import Failure, Stop
from t2sql.plan.interpreter import Interpretation
from t2sql.plan.meaning import Word
from t2sql.plan.resolve.choice import normalised
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.referents import unmistakable
from t2sql.plan.schema import Schema
from t2sql.plan.tagger import unknown
from t2sql.plan.tagger.lattice import Lattice
from t2sql.plan.wording import wordings
from t2sql.query.types import Query

MAX_CHOICES = 6
MAX_SUGGESTIONS = 2

# Gives the query of a question that has one answer, and compiles.
Trial = Callable[[str], Query | None]
Choices = dict[str, Mapping[str, str] | None]  # each with the glossary entry that would keep it

# Any other code is of a question that was understood, but has no number that can be trusted.
_FAILURES: dict[Failure, tuple[str, ...]] = {
    "ambiguous": (
        *("ambiguous", "unclear", "undated", "no_event_date", "no_criterion", "passing", "empty_groups"),
        "outcome",
        *(
            "count_or_list",
            "count_or_total",
            "total_or_list",
            "which_total",
            "which_average",
            "how_many",
            "not_one",
        ),
    ),
    "not_understood": (
        *("unknown", "elsewhere", "unplaced", "no_parse", "no_subject", "too_complex", "too_long", "foreign"),
        *(
            "no_column",
            "no_amount",
            "pronoun",
            "which_part",
            "contradiction",
            "no_previous",
            "ongoing",
            "which_year",
            "which_ranking",
            "far_fetched",
            "passed_over",
            "divisor",
        ),
    ),
    "unknown_value": ("unknown_value",),
    "off_topic": ("off_topic",),
}
_FAILURE_OF = {code: failure for failure, codes in _FAILURES.items() for code in codes}


def stop_for(found: Interpretation, schema: Schema, trial: Trial) -> Stop:
    lattice = found.lattice
    if len(found.readings) > 1 and not found.readings[0].doubts:
        objection, choices = _rivals(found.readings, trial)
    else:
        objection = _objection(found, schema)
        choices = dict.fromkeys(_working(objection.questions, lattice.text, trial, MAX_CHOICES))
        sure = [it for it in found.readings if not it.doubts]
        choices |= _rivals([*found.readings], trial, sure)[1] if sure else {}
    failure = _FAILURE_OF.get(objection.code, "unsupported")
    values = {"words": f'"{objection.word.text}"' if objection.word else ""} | objection.values
    is_question = failure == "ambiguous" and len(choices) > 1
    code = (
        {"unclear": "ambiguous"}.get(objection.code)
        if is_question
        else {"ambiguous": "unclear"}.get(objection.code)
    )
    reason = " ".join([lattice.vocabulary.say(code or objection.code, **values), *objection.advice])
    if not choices and failure != "off_topic":
        choices = dict.fromkeys(_working(_parts_of(found), lattice.text, trial, MAX_SUGGESTIONS))
    return Stop(
        "clarify" if is_question else "refused",
        "not_understood" if failure == "ambiguous" and not is_question else failure,
        reason,
        choices=choices,
        meanings=choices.values() if any(choices.values()) else (),
        missing=objection.missing,
        code=code or objection.code,
    )


def _objection(found: Interpretation, schema: Schema) -> Objection:
    lattice = found.lattice
    if found.readings:
        return found.readings[0].doubts[0]
    if gaps := unknown.gaps_of(lattice):
        return unknown.objection_to(lattice, schema, found.values, gaps)
    if found.is_too_complex:
        return Objection("too_complex")
    if not found.unfit:
        is_edit = found.chart and found.chart.spanning("Edit")
        return Objection("no_previous") if is_edit else Objection("no_parse", words=_understood(found))
    reading, objection = min(found.unfit, key=_telling)
    if objection.code == "unknown_value" and objection.word:
        near = [
            it.value for it in found.values.nearest(objection.word.text, objection.values["field"].column)
        ]
        objection.missing, objection.questions = (
            (objection.word.text,),
            tuple(reading.reworded({objection.word: f'"{it}"'}) for it in near),
        )
        objection.advice = (lattice.vocabulary.say("nearest", terms=", ".join(near)),) if near else ()
    return objection


def _telling(failure: tuple[Reading, Objection]) -> tuple[bool, bool, int, int, str, int]:
    """One that names a cause is worth more than "does not fit". So is one that got further."""
    reading, objection = failure
    leaps = sum(reading.leaps.values())
    at = objection.word.first if objection.word else 0
    return (
        objection.code == "unplaced",
        not objection.questions,
        leaps - len(reading.leaps),
        -at,
        objection.code,
        len(objection.questions),
    )


def _rivals(
    readings: list[Reading], trial: Trial, offered: list[Reading] | None = None
) -> tuple[Objection, Choices]:
    """Each reading as the question with its doubtful words spelled out, or else as its query in words."""
    words = {word for it in readings for word in (*it.referents, *it.rewordings)}
    disputed = sorted(
        (it for it in words if len({_sense(each, it) for each in readings}) > 1), key=lambda it: it.start
    )
    choices: Choices = {}
    waiting = []
    for reading in (offered or readings)[:MAX_CHOICES]:
        changes = {it: text for it in disputed if (text := _spelled_out(reading, it))}
        if _gives(reading, text := reading.reworded(changes), trial):
            choices[text] = _definition(reading, next(iter(changes))) if len(changes) == 1 else None
        else:
            waiting.append((reading, changes))
    for reading, changes in waiting:  # these are longer, and cost more to try
        texts = wordings(reading.query, reading.schema, reading.vocabulary)
        if text := next((it for it in texts if _gives(reading, it, trial)), ""):
            choices[text] = _definition(reading, next(iter(changes))) if len(changes) == 1 else None
    quoted = f'"{disputed[0].text if disputed else readings[0].text.rstrip("?.")}"'
    return Objection("ambiguous", words=quoted), choices


def _gives(reading: Reading, text: str, trial: Trial) -> bool:
    query = trial(text) if text and text != reading.text else None
    return query is not None and normalised(query) == normalised(reading.query)


def _sense(reading: Reading, word: Word) -> object:
    return reading.referents.get(word), reading.rewordings.get(word)


def _spelled_out(reading: Reading, word: Word) -> str | None:
    referent = reading.referents.get(word)
    return reading.rewordings.get(word) or (referent and unmistakable(reading, word, referent))


def _definition(reading: Reading, word: Word) -> dict[str, str] | None:
    """The glossary entry that gives the word this meaning."""
    referent, term = reading.referents.get(word), {"term": word.text.lower()}
    if not referent or word in reading.rewordings or referent.role:
        return None
    if referent.kind == "metric":
        return term | {"metric": referent.name}
    if referent.kind == "column":
        return term | {"model": referent.model, "column": referent.column}
    return term | {"model": referent.model} if referent.kind == "model" else None


def _working(questions: Iterable[str], text: str, trial: Trial, limit: int) -> list[str]:
    candidates = islice((it for it in dict.fromkeys(questions) if it != text), 2 * limit)
    return list(islice(filter(trial, candidates), limit))


def _parts_of(found: Interpretation) -> Iterator[str]:
    """The longest stretches that are questions by themselves."""
    lattice = found.lattice
    gaps = unknown.gaps_of(lattice)
    if len(gaps) == 1 and not found.readings:
        before, after = (
            lattice.text[: lattice.tokens[gaps[0][0]].start],
            lattice.text[lattice.tokens[gaps[0][1] - 1].end :],
        )
        yield " ".join(f"{before} {after}".split())
    spans = {(first, stop) for first, stop, _ in found.chart.all("Question")} if found.chart else set()
    for first, stop in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        if (
            stop - first > 1
            and _has_term(lattice, first, stop)
            and any((it.referents or it.period) and it.category != "Verb" for it in lattice.ending(stop))
        ):
            yield lattice.phrase(first, stop)


def _has_term(lattice: Lattice, first: int, stop: int) -> bool:
    return any(
        it.category in ("Entity", "Column", "Metric") for row in lattice.words[first:stop] for it in row
    )


def _understood(found: Interpretation) -> str:
    """The fewest phrases that cover the words with a meaning of their own."""
    lattice, reach = found.lattice, dict[int, int]()
    spans = [(it.first, it.stop) for it in lattice.all() if it.referents or it.period]
    spans += (
        [(first, stop) for name in ("Question", "Edit") for first, stop, _ in found.chart.all(name)]
        if found.chart
        else []
    )
    for first, stop in spans:
        reach[first] = max(stop, reach.get(first, 0))
    phrases, at = [], 0
    while at < len(lattice.tokens):
        phrases += [lattice.phrase(at, reach[at])] if at in reach else []
        at = reach.get(at, at + 1)
    return ", ".join(f'"{it}"' for it in phrases[:6]) or f'"{lattice.text}"'
