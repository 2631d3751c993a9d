"""Adds the values that a question names to its lattice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, is_participle, is_plural, is_word, name_words
from t2sql.language.tokens import is_korean, words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.aliases import aliases_of
from t2sql.plan.lattice import SMALL_WORDS, TERMS, UNMENTIONED, Lattice
from t2sql.plan.lexicon import DESCRIBED
from t2sql.plan.parts import NOUNS, Part
from t2sql.plan.schema import Schema
from t2sql.plan.values import FULL_NAME, Match, Values
from t2sql.query.types import Compare, Field
from t2sql.text import fold

MAX_VALUE_TOKENS = 20
MAX_NAMESAKES = 4  # a name that more rows have is a kind of row
VERB_ONLY = 2.0  # too unlikely to stand in when the verb does not fit
LOOSE = 0.35
FREE_TEXT = 0.7  # a column with many values that is not a name: a credit, a remark
CONTESTED = 0.25  # the words are a term too


def add_values(lattice: Lattice, schema: Schema, values: Values) -> None:
    _add_yes_values(lattice, values)
    words = replace(lattice, spans=list(map(list, lattice.spans)))  # as it is before any value is added
    for start, end, matches in _matches(words, values):
        by_column = defaultdict(list)
        for match in matches:
            by_column[match.model, match.column].append(match)
        for found in by_column.values():
            first, cost = found[0], _cost(words, schema, start, end, found[0])
            if cost is None:
                continue
            for part in _parts(lattice, schema, values, start, end, found):
                lattice.add(start, end, part.but(cost=cost + part.cost))
                if first.category and first.column not in schema.labels(first.model):
                    _keep_from_being_skipped(lattice, start, end)
                _keep_from_being_an_operator(lattice, start, end)
                _keep_from_being_its_column(lattice, start, end, part)


def _add_yes_values(lattice: Lattice, values: Values) -> None:
    """The name of a text column that holds only yes and no stands for its yes, unless it is a group."""
    yes, no = (vocabulary("en").phrases("naming", kind) for kind in ("yes", "no"))
    for start, end, part in list(lattice.all()):
        held = values.held(part.model, part.column) if part.tag == "column" else []
        if not held or any(fold(value) not in yes + no for value in held):
            continue
        beside = lattice.ending(start) + (lattice.starting(end) if lattice.words.head_final else [])
        following = (match for token in lattice.tokens[end : end + 2] for match in values.find(token.text))
        if all(other.tag != "by" for other in beside) and all(m.column != part.column for m in following):
            truth = tuple(value for value in held if fold(value) in yes) or (yes[0],)
            lattice.spans[start].remove((end, part))
            lattice.add(start, end, part.but("flag", tag="value", values=truth))


def _matches(lattice: Lattice, values: Values) -> Iterator[tuple[int, int, list[Match]]]:
    tokens = lattice.tokens
    covered = {
        index
        for start, end, part in lattice.all()
        if part.tag not in SMALL_WORDS
        for index in range(start, end)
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
                unknown = end - start > 1 and not covered.issuperset(range(start, end))
                aliases = aliases_of(phrase, values) if unknown or not is_korean(phrase) else []
                found += [a for a in aliases if not any(a[:2] == match[:2] for match in found)]
            if found:
                yield start, end, found


class _Signs(NamedTuple):
    """What suggests that some words are meant as a value."""

    label: bool  # it is the name of a row
    introduced: bool  # its column stands before it: "status open"
    named: bool  # its column stands on either side
    titled: bool  # it is a name, beside its model or after "called"
    exact: bool  # it is typed with the value's own capitals


def _signs(lattice: Lattice, schema: Schema, start: int, end: int, match: Match) -> _Signs:
    phrase, label = lattice.phrase(start, end), match.column in (*schema.labels(match.model), FULL_NAME)
    before = lattice.ending(start) + lattice.ending(start - 1)
    beside = before + lattice.starting(end)
    return _Signs(
        label,
        introduced=any(part.column == match.column for part in before),
        named=any((part.model, part.column) == (match.model, match.column) for part in beside),
        titled=label and any(p.arg == "named" or (p.tag, p.model) == ("model", match.model) for p in beside),
        exact=not phrase.islower() and phrase == match.value and (start > 0 or end > 1 or phrase.isupper()),
    )


def _cost(lattice: Lattice, schema: Schema, start: int, end: int, match: Match) -> float | None:
    """None if the words are far likelier to be what they usually are, as with a film called "Last Year"."""
    signs, phrase = _signs(lattice, schema, start, end, match), lattice.phrase(start, end)
    tags = {part.tag for part in lattice.covering(start, end)}
    if _is_plainly_a_word(lattice, start, end, match, signs):
        return None
    cost = UNMENTIONED * (match.model not in lattice.mentioned) + LOOSE * match.loose
    cost += FREE_TEXT * (not match.category and not signs.label)
    if not (signs.exact or signs.introduced) and _is_small_word(lattice, start, end):
        return cost if signs.named and tags.isdisjoint(("mark", "not")) else None
    a_name = not match.category or (signs.label and naming.is_person(schema.model(match.model)))
    common = end - start == 1 and phrase.islower() and not signs.named
    if (
        a_name
        and not signs.exact
        and (_has_other_reading(lattice, start, end) or (common and is_word(phrase)))
    ):
        return cost + 1 if signs.titled else None
    contested = not signs.exact and not tags.isdisjoint((*NOUNS, "every", "period"))
    loose = match.loose and not tags.isdisjoint(TERMS)
    return cost + _against_verb(lattice, start, end, match) + CONTESTED * (contested + loose)


def _is_plainly_a_word(lattice: Lattice, start: int, end: int, match: Match, signs: _Signs) -> bool:
    phrase, rivals, words = lattice.phrase(start, end), lattice.covering(start, end), lattice.words
    if start == 0 and any(token.key in words.phrases("articles") for token in lattice.tokens[end : end + 1]):
        return True  # a command: "open the list"
    if phrase in words.phrases("determiners") and not signs.introduced:
        return True  # "other stores"
    if signs.named:
        return False
    tags, column = {part.tag for part in rivals}, name_words(match.column)
    code = column[-1:] == ("code",) and not has_word(column, "kinds") and match.value.isupper()
    role = any(part.tag == "model" and part.via for part in rivals)
    return (
        # "in April" is a month, whoever is called April
        ("period" in tags and signs.label and not (signs.titled or _is_subject(lattice, start, end)))
        # "top sellers", where a tier is called Top; "a manager" is a relation before it is a job title
        or (not signs.exact and ("rank" in tags or (role and not phrase.endswith("s"))))
        # "terminal" is no form of `terminated`
        or (match.loose and not tags.isdisjoint(NOUNS) and phrase.islower() and not is_plural(phrase))
        # "free" is not the code FREE
        or (code and phrase.islower() and is_word(phrase))
    )


def _has_other_reading(lattice: Lattice, start: int, end: int) -> bool:
    inside = (range(a, b) for a, b, part in lattice.all() if start <= a and b <= end and part.tag != "quoted")
    return len({index for span in inside for index in span}) == end - start


def _is_small_word(lattice: Lattice, start: int, end: int) -> bool:
    """Such as "no", "it", or the "us" of "with us"."""
    short = len(lattice.phrase(start, end)) < 3 and lattice.tokens[start].kind != "syllable"
    tags = {part.tag for part in (lattice.ending(end) if short else lattice.covering(start, end))}
    return not tags.isdisjoint(("mark", "not")) or (short and "filler" in tags)


def _is_subject(lattice: Lattice, start: int, end: int) -> bool:
    keys = [token.key for token in lattice.tokens]
    owns = keys[end : end + 1] == ["'s"]
    return owns or (start > 0 and keys[start - 1] in lattice.words.phrases("before_names"))


def _against_verb(lattice: Lattice, start: int, end: int, match: Match) -> float:
    """ "Shipped orders" names a status, but "orders shipped in May" a date, and "orders placed" neither.
    "Shipped orders in May" may be either."""
    rivals = lattice.covering(start, end)
    following = {part.tag for part in lattice.starting(end)}
    adjective = "period" not in following and not following.isdisjoint(NOUNS)
    dated = any(part.tag in ("period", "unit", "every") for _, _, part in lattice.all())
    verbs = [part for part in rivals if part.tag == "verb" and part.column and part.model == match.model]
    if not adjective:
        idle = any(part.tag == "link" and part.arg in ("occur", "make") for part in rivals)
        return VERB_ONLY if dated and (verbs or idle) else 0.6 * idle
    if dated and verbs and "whole" not in verbs[0].traits and "participle" in verbs[0].traits:
        return verbs[0].cost
    return next((part.cost for part in rivals if part.tag == "new" and dated), 0.0)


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
        part = part.flagged(plural=is_plural(last.key), participle=is_participle(last.key), loose=first.loose)
        yield _identified(lattice, schema, values, part, first)


def _by_part_of_name(lattice: Lattice, start: int, end: int, found: list[Match]) -> Iterator[Part]:
    phrase, first = lattice.phrase(start, end), found[0]
    if first.column != FULL_NAME and not (phrase.islower() and end - start == 1):
        names = tuple(match.value for match in found)
        part = lattice.part("value", start, end).but(
            "label", "partial", model=first.model, column=first.column
        )
        note = lattice.words.say("corrected", typed=phrase, meant=names[0])
        several = len(names) > 1 or first.rows > 1
        yield part.but(values=names, options=names if several else (), note=note, cost=-LOOSE)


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


def _keep_from_being_its_column(lattice: Lattice, start: int, end: int, value: Part) -> None:
    """A description may open with one of its column's values, which is then no name of that column."""
    lattice.drop(
        start,
        lambda reach, part: (
            (reach, part.tag, part.field) == (end, "column", value.field) and part.cost >= DESCRIBED
        ),
    )


def _keep_from_being_skipped(lattice: Lattice, start: int, end: int) -> None:
    for earlier in range(max(start - 3, 0), start + 1):
        lattice.drop(earlier, lambda reach, part: part.tag == "filler" and reach >= end)


def _keep_from_being_an_operator(lattice: Lattice, start: int, end: int) -> None:
    """Where "annual" is a value, "only annual" and "annual members" mean that. Nor is a value an echo."""
    prepositions = ("only", "for", "from", "with", "be")
    filters = any(part.tag == "mark" and part.arg in prepositions for part in lattice.ending(start))
    following = lattice.starting(end)
    measured = any(part.tag in ("measure", "column", "function", "count") for part in following)
    owners = {part.model for part in lattice.starting(start) if part.tag == "value"}
    rivals = ["echo"]
    if (filters and not measured) or any(part.tag == "model" and part.model in owners for part in following):
        rivals.append("every")
    if lattice.phrase(start, end).istitle():
        rivals += ["change", "link", "trend", "breakdown", "spend"]
    lattice.drop(start, lambda reach, part: reach == end and part.tag in rivals)
