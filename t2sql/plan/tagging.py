"""Finds every meaning that each stretch of a question may have. `tag` lists the passes in order."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from t2sql.language.numbers import number_at
from t2sql.language.tokens import tokenize
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan.homonyms import mark_homonyms
from t2sql.plan.korean.placement import drop_misplaced
from t2sql.plan.lattice import SMALL_WORDS, TERMS, Lattice
from t2sql.plan.parts import NOUNS, Part
from t2sql.plan.periods import periods_at
from t2sql.plan.schema import Schema
from t2sql.plan.short_names import PARTIAL
from t2sql.plan.term_tags import add_opposites, add_terms
from t2sql.plan.value_tags import add_values
from t2sql.plan.values import Values
from t2sql.query.types import Period

# Each is likelier to be one of the project's terms, where it has one of that name.
_OPERATOR_COSTS = {
    "link": 0.5,
    "money": 0.7,
    "spend": 0.5,
    "new": 0.3,
    "now": 0.3,
    "currency": 0.3,
    "unit": 0.15,
    "elapsed": 0.2,
    "span": 0.1,
    "totalling": 0.1,
}


def tag(
    text: str,
    schema: Schema,
    today: date,
    values_of: Callable[[tuple[str, ...]], Values],
    context: tuple[str, ...] = (),
) -> tuple[Lattice, Values]:
    """`values_of` gives the values of the models that the question is near."""
    tokens = tokenize(text)
    lattice = Lattice(text, tokens, vocabulary(detect_language(text)), [[] for _ in tokens])
    add_terms(lattice, schema, context)
    for start in range(len(tokens)):
        _add_grammar(lattice, start)
        _add_literals(lattice, start, today)
    drop_misplaced(lattice)
    _inherit_year(lattice)
    _keep_terms_from_being_skipped(lattice)
    _drop_weaker_meanings(lattice)
    values = values_of(lattice.near)
    add_values(lattice, schema, values)
    mark_homonyms(lattice, schema)
    add_opposites(lattice, schema)
    return lattice, values


def _add_grammar(lattice: Lattice, start: int) -> None:
    tokens = lattice.tokens
    capitalised = start > 0 and tokens[start].text.istitle() and not lattice.text.istitle()
    for end, (tag, arg) in lattice.words.grammar.at(tokens, start):
        if tag == "foreign_verb" or (tag == "link" and capitalised):
            continue
        if tag in SMALL_WORDS and _is_content(lattice, start, end, tag):
            continue
        lattice.add(start, end, lattice.part(tag, start, end, arg, _OPERATOR_COSTS.get(tag, 0.0)))
        if tag == "text" and end < len(tokens) and tokens[end].kind in ("word", "number"):
            lattice.add(
                start, end + 1, lattice.part(tag, start, end + 1, arg).but(values=(tokens[end].text,))
            )


def _is_content(lattice: Lattice, start: int, end: int, tag: str) -> bool:
    """Whether what looks like a small word is not one: "IT", "us sales", or a particle that begins a word."""
    token, words = lattice.tokens[start], lattice.words
    if token.kind == "syllable":
        free = end - start > 1 or token.key in words.phrases("free")
        return not token.joined and (tag == "ending" or (tag == "mark" and not free))
    pronoun = tag == "filler" and lattice.tokens[end - 1].key in words.phrases("pronouns")
    if pronoun and any(part.tag in TERMS for part in lattice.starting(end)):
        return True
    if lattice.text.isupper():
        return False
    if end - start > 1:
        return any(later.text.isupper() and len(later.text) > 1 for later in lattice.tokens[start + 1 : end])
    usual = token.text in ("I", "AND", "OR", "OK") or (start == 0 and token.text == "A")
    return token.kind == "word" and token.text.isupper() and not usual


def _add_literals(lattice: Lattice, start: int, today: date) -> None:
    tokens, language = lattice.tokens, lattice.words.language
    periods = sorted(periods_at(tokens, start, today, language), key=lambda period: -period.end)
    # The last syllables of a Korean period may be the first of the next word.
    for period in periods if lattice.words.head_final else periods[:1]:
        lattice.add(start, period.end, lattice.part("period", start, period.end).but(period=period))
    if number := number_at(tokens, start, language):
        part = lattice.part("number", start, number.end, cost=0.1 * bool(periods)).but(values=(number.value,))
        part = part.flagged(percent=number.percent, counted=number.counted, scaled=number.scaled)
        lattice.add(start, number.end, part)
    if tokens[start].kind == "quoted":
        part = lattice.part("quoted", start, start + 1, cost=0.6)
        lattice.add(start, start + 1, part.but(values=(tokens[start].text,)))


def _inherit_year(lattice: Lattice) -> None:
    """In "March or April 2021", March is of that year too. A year from another clause is not taken."""
    found = [(start, end, part, part.period) for start, end, part in lattice.all() if part.period]
    terms = {start for start, _, part in lattice.all() if part.tag in TERMS}
    for start, end, part, phrase in found:
        stated = [
            (begin, period)
            for begin, reach, _, other in found
            if phrase.yearless and not other.yearless and (reach <= start or begin >= end)
            if terms.isdisjoint(range(min(reach, end), max(begin, start)))
            and not any(a <= begin and b >= reach and b - a > reach - begin for a, b, *_ in found)
            for period in other.readings[:1]
        ]
        if len(stated) != 1 or not (day := stated[0][1].start):
            continue
        again = periods_at(lattice.tokens, start, date(day.year, 12, 31), lattice.words.language)
        for inherited in (p for p in again if p.end == end and p.readings):
            begins = inherited.readings[0].start or day
            inside = stated[0][1] == Period(date(day.year, 1, 1), date(day.year + 1, 1, 1))
            if inside or (begins != day and (begins > day) == (start > stated[0][0])):
                lattice.spans[start].remove((end, part))
                lattice.add(start, end, part.but(period=replace(inherited, yearless=False)))


def _keep_terms_from_being_skipped(lattice: Lattice) -> None:
    """A project may have a term such as "company" or "result", which elsewhere is a filler."""
    terms = [
        (start, end)
        for start, end, part in lattice.all()
        if part.tag in NOUNS and part.cost < PARTIAL and part.end - part.start > 3
        if not any(other.tag in ("function", "count", "unit") for other in lattice.covering(start, end))
    ]
    columns = {(a, b) for a, b, part in lattice.all() if part.tag == "column" and part.cost < 0.3}
    for start, spans in enumerate(lattice.spans):
        opens = all(token.key == "please" for token in lattice.tokens[:start])
        if opens and any(part.arg == "show" for _, part in spans):  # "show" there is no model of that name
            spans[:] = [(end, part) for end, part in spans if part.tag not in TERMS or end > start + 1]
            continue
        kept = []
        for end, part in spans:
            hides = part.tag in (*SMALL_WORDS, "scale") and any(start <= a and b <= end for a, b in terms)
            hides |= part.tag == "link" and (start, end) in columns
            if not hides:
                kept.append((end, part))
            elif part.tag != "filler":
                kept.append((end, part.but(cost=end - start + 0.5)))
        spans[:] = kept


def _drop_weaker_meanings(lattice: Lattice) -> None:
    """Drops the meanings that could win only by leaving a better one unread."""
    terms = [(range(start, end), part) for start, end, part in lattice.all() if part.tag in TERMS]
    lattice.spans = [
        [(end, part) for end, part in spans if not _is_weaker(lattice, terms, start, end, part)]
        for start, spans in enumerate(lattice.spans)
    ]


def _is_weaker(lattice: Lattice, terms: list[tuple[range, Part]], start: int, end: int, part: Part) -> bool:
    rivals, same = lattice.starting(start), lattice.covering(start, end)
    tags = {other.tag for other in same}
    match part.tag:
        case "filler" if "totalling" in tags:  # "add up to more than 20" is about a sum
            return any(
                other.tag in ("compare", "number", "currency", "between") for other in lattice.starting(end)
            )
        case "filler" | "mark" | "ending" | "not":  # "as of" is never "as" and "of"
            return any(
                (other.tag in ("as_of", "compare", "bound", "unread") or other.arg == "never")
                and reach > end
                and all(span.start >= reach or span.stop <= start for span, _ in terms)
                for reach, other in lattice.spans[start]
            )
        case "count" if part.arg == "and":  # only in "number and value of"
            return all(other.arg != "and" for other in lattice.starting(end))
        case "model":  # "did we bill"
            subjects = lattice.words.phrases("subjects")
            return "verb" in tags and start > 0 and lattice.tokens[start - 1].key in subjects
        case "verb" if "model" in tags and "participle" not in part.traits:  # "which driver"
            return any(other.tag == "by" or other.arg == "which" for other in lattice.ending(start))
        case "column":  # "total" in "total cost"
            return "function" in tags and any(end in span for span, _ in terms)
        case "echo":
            inside = any(start in span and len(span) > 1 and term.cost < PARTIAL for span, term in terms)
            return inside or any(other.tag not in (*TERMS, "echo", "link", "elapsed") for other in rivals)
        case "unit":  # "hours", where a column has that name
            return any(p.tag == "column" and "plural" in p.traits and p.cost < PARTIAL for p in same)
        case "link" if part.arg == "event" and any(other.tag == "verb" for other in rivals):
            # The project's verb is meant, unless a metric says all: "sold the most nights".
            ranks = any(other.tag == "rank" for other in lattice.starting(end) + lattice.starting(end + 1))
            return not (ranks and any(term.tag == "measure" for _, term in terms))
    return False
