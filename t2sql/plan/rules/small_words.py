"""Words that add no condition of their own. Each is dropped only once the question accounts for it."""

from itertools import pairwise

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb
from t2sql.language.tokens import words_of
from t2sql.plan.lexicon import OF_VALUE
from t2sql.plan.parts import EDGE, NONE, NOUNS, Part, Reading, at, with_inner

_RESTRICTING = ("with", "a", "from", "only", "and", "comma", "or")


def without_echoes(reading: Reading, tagged: list[Part]) -> list[Part]:
    """A word from a description is accounted for by the thing that it describes, and "records" by a model."""
    for index, part in enumerate(tagged):
        before = at(tagged, index - 1)
        if part.tag == "rows" and "model" not in (before.tag, at(tagged, index + 2).tag):
            raise reading.unfit(part)
        if part.tag == "echo":
            restricts = before.tag in ("not", "by") or before.arg in _RESTRICTING
            listed = at(tagged, index + 1).arg in ("and", "or")
            if restricts or listed or not any(_describes(reading, part, other) for other in tagged):
                raise reading.unfit(part)
    return [part for part in tagged if part.tag not in ("echo", "rows")]


def _describes(reading: Reading, echo: Part, noun: Part) -> bool:
    if echo.arg == OF_VALUE:
        placed = noun.start > echo.start or reading.head_final
        return noun.tag == "value" and noun.field == echo.field and placed
    if noun.tag == "verb":  # "logged time", of time entries
        return (noun.model, "") == (echo.model, echo.column + echo.arg) and noun.end + 1 == echo.start
    metric = getattr(noun.measure, "name", "")
    return noun.tag in NOUNS and (noun.model, noun.column, metric) == (echo.model, echo.column, echo.arg)


def with_marks(reading: Reading, tagged: list[Part]) -> list[Part]:
    """Small words become marks on the parts beside them."""
    parts: list[Part] = []
    marks = NONE
    for part in tagged:
        if part.tag == "mark" or _is_relative(reading, parts, marks, part):
            if part.arg == "include" and (marks & {"comma", "stop"} or not parts):
                raise reading.unfit(part)  # "revenue, include refunds" widens; it does not narrow
            marks |= {"that" if part.tag == "ask" else "with" if part.arg == "include" else part.arg}
        elif part.tag not in ("filler", "ending"):
            if parts:
                parts[-1] = parts[-1].but(after=marks)
            parts.append(part.but(marks=marks))
            marks = NONE
    if not parts:
        raise reading.unfit(EDGE, "no_subject")
    return [*parts[:-1], parts[-1].but(after=marks)]


def _is_relative(reading: Reading, parts: list[Part], marks: frozenset[str], part: Part) -> bool:
    """ "Customers who ...", but not "for each year, who ..."."""
    if part.tag != "ask" or part.arg == "what" or reading.head_final or marks & {"stop", "show"}:
        return False
    leading = bool(parts) and parts[0].tag == "by" and len(parts) < 4
    return not leading and any(other.tag in ("model", "column", "measure") for other in parts)


def check_links(reading: Reading, parts: list[Part]) -> None:
    """A verb such as "handled" must have two things to relate, or it may be a filter."""
    terms = [p for p in with_inner(parts) if p.model]
    things = {(p.model, p.column if p.tag in ("column", "condition") else "", p.via) for p in terms}
    if len(parts) > 2 and parts[0].tag == "ask" and parts[1].has("do") and parts[2].has("from"):
        raise reading.unfit(parts[1])  # "what did we make from them" does not ask for a list of them
    if any(part.arg == "who" for part in parts):
        for link, following in pairwise(parts) if len(things) == 1 else ():
            named = following.tag == "condition" and not following.marks
            if link.arg == "relate" and named and not _is_work(reading, following):
                raise reading.unfit(link)  # "who manages Ann" does not ask whose manager is Ann
        return
    if len(things) > 1 or any(part.tag == "share" for part in parts):
        return
    has_states = any(reading.schema.states(term.model) for term in terms)
    for link in (part for part in parts if part.tag == "link"):
        ours = link.has("do") and link is parts[-1]  # "how many do we run"
        staged = link.has("be") and link is parts[-1] and has_verb(words_of(reading.said(link)), "stages")
        if (has_states and (staged or link.arg == "event")) or (link.arg in ("relate", "place") and not ours):
            raise reading.unfit(link)


def _is_work(reading: Reading, name: Part) -> bool:
    return "label" in name.traits and not naming.may_be_person(reading.schema.model(name.model))


def check_pronouns(reading: Reading, parts: list[Part]) -> None:
    """Each of "those", "that", "their" and "they" must stand for something in this question."""
    nouns = [part for part in parts if part.tag in NOUNS]
    for noun in nouns:
        before = noun.after if reading.head_final else noun.marks
        that = noun.tag == "model" and any(before == {"that", mark} for mark in ("for", "in", "of", "from"))
        points_back = "those" in before or (that and not reading.head_final)
        again = any(other is not noun and other.model == noun.model for other in nouns)
        first = all(other.start >= noun.start for other in nouns)
        if (points_back and not again) or ("their" in before and first):
            raise reading.unfit(noun)
    for part in parts[1:]:
        if part.has("instead"):  # in the middle of a question, it takes back what stands before it
            raise reading.unfit(part)
    if len(nouns) == 1 and any(part.touches("they") for part in parts):
        raise reading.unfit(nouns[0])
