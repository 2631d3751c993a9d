"""Adds the values that a question names to its lattice."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from t2sql.plan import naming
from t2sql.plan.forms import is_participle, is_plural, is_word, term_key
from t2sql.plan.language import vocabulary
from t2sql.plan.parts import Part
from t2sql.plan.schema import Schema
from t2sql.plan.tagging import SMALL_WORDS, TERMS, UNMENTIONED, Lattice
from t2sql.plan.tokens import is_korean, words_of
from t2sql.plan.values import FULL_NAME, Match, Values
from t2sql.query.types import Compare, Field
from t2sql.text import fold

Spans = list[tuple[int, int, Part]]

MAX_VALUE_TOKENS = 20
MAX_NAMESAKES = 4  # a name that more rows have is a kind of row
VERB_ONLY = 2.0  # too unlikely to stand in when the verb does not fit
LOOSE = 0.35
FREE_TEXT = 0.7  # a column with many values that is not a name: a credit, a remark
CONTESTED = 0.25  # the words are a term too


def add_values(lattice: Lattice, schema: Schema, values: Values) -> None:
    _add_yes_values(lattice, values)
    known = list(lattice.all())
    for start, end, matches in list(_matches(lattice, values, known)):
        by_column = defaultdict(list)
        for match in matches:
            by_column[match.model, match.column].append(match)
        for found in by_column.values():
            cost = _cost(lattice, schema, known, start, end, found[0])
            for part in _parts(lattice, schema, values, start, end, found) if cost is not None else ():
                lattice.spans[start].append((end, part.but(cost=(cost or 0) + part.cost)))
                if found[0].category and found[0].column not in schema.labels(found[0].model):
                    _keep_from_being_skipped(lattice, start, end)
                _keep_from_being_a_grain(lattice, start, end)


def _add_yes_values(lattice: Lattice, values: Values) -> None:
    """The name of a text column that holds only yes and no stands for its yes, unless it is a group."""
    yes, no = (vocabulary("en").phrases("naming", kind) for kind in ("yes", "no"))
    for start, end, part in list(lattice.all()):
        held = values.held(part.model, part.column) if part.tag == "column" else []
        if held and all(fold(value) in yes + no for value in held):
            lattice.spans[start].remove((end, part))
            grouped = any(
                (b == start and p.tag == "by") or (a == end and p.tag == "by" and lattice.words.head_final)
                for a, b, p in lattice.all()
            )
            valued = any(
                match.column == part.column
                for token in lattice.tokens[end : end + 2]
                for match in values.find(token.text)
            )
            truth = tuple(value for value in held if fold(value) in yes) or (yes[0],)
            lattice.spans[start].append(
                (end, part if grouped or valued else part.but("flag", tag="value", values=truth))
            )


def _matches(lattice: Lattice, values: Values, known: Spans) -> Iterator[tuple[int, int, list[Match]]]:
    tokens = lattice.tokens
    covered = {
        index for start, end, part in known if part.tag not in SMALL_WORDS for index in range(start, end)
    }
    for start, first in enumerate(tokens):
        if first.kind == "symbol" or (first.kind == "syllable" and first.joined and start - 1 not in covered):
            continue
        for end in range(start + 1, min(start + MAX_VALUE_TOKENS, len(tokens)) + 1):
            phrase, last = lattice.phrase(start, end), tokens[end - 1]
            if not any(map(str.isalpha, phrase)) or (last.key == "'s" and not values.find(phrase)):
                continue
            found = values.find(phrase)
            if last.kind == "symbol" or last.key == "'s":
                found = [match for match in found if fold(match.value).endswith(last.key)]
            if end - start < 8 and last.kind != "symbol":
                korean = start not in covered and end - start > 1
                aliases = countries_in(phrase, values) if korean or not is_korean(phrase) else []
                found += [a for a in aliases if not any(a[:2] == match[:2] for match in found)]
            if found:
                yield start, end, found


def _cost(lattice: Lattice, schema: Schema, known: Spans, start: int, end: int, match: Match) -> float | None:
    """None if the words are far likelier to be what they usually are, as with a film called "Last Year"."""
    phrase = lattice.phrase(start, end)
    label = match.column in (*schema.labels(match.model), FULL_NAME)
    cost = UNMENTIONED * (match.model not in lattice.mentioned) + LOOSE * match.loose
    cost += FREE_TEXT * (not match.category and not label)
    rivals = [part for a, b, part in known if (a, b) == (start, end)]
    before = [part for _, b, part in known if b in (start, start - 1)]
    beside = before + [part for a, _, part in known if a == end]
    named = any(part.model == match.model and part.column == match.column for part in beside)
    titled = label and any(
        part.arg == "named" or (part.tag, part.model) == ("model", match.model) for part in beside
    )
    following = [token.key for token in lattice.tokens[end : end + 1]]
    command = start == 0 and not set(following).isdisjoint(lattice.words.phrases("articles"))
    if command or (
        phrase in lattice.words.phrases("determiners") and not any(p.column == match.column for p in before)
    ):
        return None  # "open the list", "other stores"
    exact = not phrase.islower() and phrase == match.value and (start > 0 or end > 1 or phrase.isupper())
    if (
        any(part.tag == "period" for part in rivals)
        and label
        and not (named or titled or _is_subject(lattice, start, end))
    ):
        return None  # "in April" is a month, whoever is called April
    if (
        not exact
        and _is_small_word(known, start, end, phrase)
        and not any(part.column == match.column for part in before)
    ):
        return cost if named and not any(part.tag in ("mark", "not") for part in rivals) else None
    if any(part.tag == "model" and part.via for part in rivals) and not (
        named or exact or phrase.endswith("s")
    ):
        return None  # "a manager" is a relation before it is a job title
    covered = {
        i for a, b, part in known if start <= a and b <= end and part.tag != "quoted" for i in range(a, b)
    }
    ordinary = len(covered) == end - start or (end - start == 1 and phrase.islower() and not named)
    a_name = not match.category or (label and naming.is_person(schema.model(match.model)))
    if ordinary and a_name and not exact and (len(covered) == end - start or is_word(phrase)):
        return cost + 1 if titled else None
    contested = (
        any(part.tag in ("model", "measure", "column", "every", "period") for part in rivals) and not exact
    )
    loose = match.loose and any(part.tag in TERMS for part in rivals)
    return cost + _against_verb(known, end, match, rivals) + CONTESTED * (contested + loose)


def _is_small_word(known: Spans, start: int, end: int, phrase: str) -> bool:
    """ "No", "it", or the "us" of "with us"."""
    tags = {part.tag for a, b, part in known if b == end and (a == start or (a < start and len(phrase) < 3))}
    return not tags.isdisjoint(("mark", "not")) or (len(phrase) < 3 and "filler" in tags)


def _is_subject(lattice: Lattice, start: int, end: int) -> bool:
    keys = [token.key for token in lattice.tokens]
    return (start > 0 and keys[start - 1] in lattice.words.phrases("before_names")) or keys[
        end : end + 1
    ] == ["'s"]


def _against_verb(known: Spans, end: int, match: Match, rivals: list[Part]) -> float:
    """ "Shipped orders" names a status, but "orders shipped in May" a date, and "orders placed" neither.
    "Shipped orders in May" may be either."""
    adjective = any(a == end and part.tag in ("model", "measure", "column") for a, _, part in known)
    dated = any(part.tag in ("period", "unit", "every") for _, _, part in known)
    verbs = [part for part in rivals if part.tag == "verb" and part.column and part.model == match.model]
    if dated and verbs and "whole" not in verbs[0].traits and "participle" in verbs[0].traits and adjective:
        return verbs[0].cost
    if adjective:
        return next((part.cost for part in rivals if part.tag == "new" and dated), 0.0)
    return (
        VERB_ONLY
        if dated and verbs
        else 0.5 * any(p.tag == "link" and p.arg in ("occur", "make") for p in rivals)
    )


def _parts(
    lattice: Lattice, schema: Schema, values: Values, start: int, end: int, found: list[Match]
) -> Iterator[Part]:
    """Values that differ only in letter case are one value. Others, such as `A+` and `A-`, are rivals."""
    phrase, last = lattice.phrase(start, end), lattice.tokens[end - 1]
    spellings = defaultdict(list)
    for match in found:
        spellings[fold(match.value).strip()].append(match)
    exact = [spellings[fold(phrase)]] if fold(phrase) in spellings else None
    name = found[0].column in (*schema.labels(found[0].model), FULL_NAME) and naming.is_person(
        schema.model(found[0].model)
    )
    if (
        name
        and all(match.loose for match in found)
        and not any(len(words_of(m.value)) == len(words_of(phrase)) + 1 > 2 for m in found)
    ):
        yield from _by_part_of_name(lattice, start, end, found)
        return
    for matches in exact or [m for m in spellings.values() if not m[0].loose] or spellings.values():
        first = matches[0]
        part = lattice.part("value", start, end).but(model=first.model, column=first.column)
        part = part.but(values=tuple(match.value for match in matches))
        traits = {"plural": is_plural(last.key), "participle": is_participle(last.key), "loose": first.loose}
        yield _identified(lattice, schema, values, part.but(*(t for t in traits if traits[t])), first)


def _by_part_of_name(lattice: Lattice, start: int, end: int, found: list[Match]) -> Iterator[Part]:
    phrase, first = lattice.phrase(start, end), found[0]
    if first.column != FULL_NAME and not (phrase.islower() and end - start == 1):
        names = tuple(match.value for match in found)
        part = lattice.part("value", start, end).but(
            "label", "partial", model=first.model, column=first.column
        )
        note = lattice.words.say("corrected", typed=phrase, meant=names[0])
        yield part.but(
            values=names, options=names * (len(names) > 1 or first.rows > 1), note=note, cost=-LOOSE
        )


def _identified(lattice: Lattice, schema: Schema, values: Values, part: Part, match: Match) -> Part:
    """Marks a name, and gives `options` if several rows have it."""
    names = naming.name_parts(schema.model(match.model))
    if match.column == FULL_NAME:
        pairs = zip(names, match.value.split("\t"), strict=False)
        conditions = tuple(Compare(Field(match.model, column), "=", (value,)) for column, value in pairs)
        part = part.but(column=names[-1], conditions=conditions)
    elif match.column not in schema.labels(match.model) or (match.rows > MAX_NAMESAKES and not names):
        return part
    if match.rows < 2 or not schema.key(match.model):
        return part.but("label")
    typed = lattice.text[part.start : part.end]
    people = [m for m in values.nearest(typed, FULL_NAME) if m.model == match.model and match.column in names]
    everyone = lattice.words.ask("named", model=schema.name(lattice.words, match.model), value=typed)
    return part.but("label", options=(*(m.value.replace("\t", " ") for m in people), everyone))


def _keep_from_being_skipped(lattice: Lattice, start: int, end: int) -> None:
    for spans in lattice.spans[max(start - 3, 0) : start + 1]:
        spans[:] = [(reach, part) for reach, part in spans if part.tag != "filler" or reach < end]


def _keep_from_being_a_grain(lattice: Lattice, start: int, end: int) -> None:
    """Where "annual" is a value, "only annual" and "annual members" mean that. Nor is a value an echo."""
    filters = any(
        b == start and p.tag == "mark" and p.arg in ("only", "for", "from", "with", "be")
        for _, b, p in lattice.all()
    )
    following = [part for spans in lattice.spans[end : end + 1] for _, part in spans]
    measured = any(part.tag in ("measure", "column", "function", "count") for part in following)
    named = any(
        part.tag == "model" and part.model == value.model
        for part in following
        for _, value in lattice.spans[start]
        if value.tag == "value"
    )
    rivals = ["echo", *["every"] * bool((filters and not measured) or named)]
    rivals += ["change", "link", "trend", "breakdown", "spend"] * lattice.phrase(start, end).istitle()
    lattice.spans[start] = [
        (b, part) for b, part in lattice.spans[start] if b != end or part.tag not in rivals
    ]


def _fits_country(match: Match, name: str) -> bool:
    """A two-letter code is a country only in a column that says so: CA is a state too."""
    return not match.loose and (len(name) > 2 or name in ("US", "UK") or "country" in match.column)


def countries_in(phrase: str, values: Values) -> list[Match]:
    """The values that are another name of the country that the phrase names."""
    names = _countries(is_korean(phrase)).get(term_key(words_of(phrase)), [])
    return [match for name in names for match in values.find(name) if _fits_country(match, name)]


@cache
def _countries(korean: bool) -> dict[str, list[str]]:
    """Every English name of the country that a key names, with its code."""
    english = {code: [*names, code] for code, names in vocabulary("en").table("countries").items()}
    if not korean:
        return {term_key(words_of(name)): names for names in english.values() for name in names[:-1]}
    from babel import Locale

    official = Locale("en").territories
    names = {code: [name] for code, name in Locale("ko").territories.items()}
    for code, others in vocabulary("ko").table("countries").items():
        names[code] += others
    return {
        term_key(words_of(name)): [official.get(code, code), *english.get(code, [code])]
        for code, spellings in names.items()
        for name in spellings
    }
