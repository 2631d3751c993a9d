"""Tags the values that a question names."""

import re
from collections import defaultdict
from collections.abc import Iterator

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, is_plural, is_word, name_words, singular, term_key
from t2sql.language.tokens import is_korean, words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.aliases import aliases_of
from t2sql.plan.lexicon import DESCRIBED
from t2sql.plan.meaning import Referent
from t2sql.plan.schema import Schema
from t2sql.plan.short_names import SHORTENED
from t2sql.plan.tagger.lattice import TERMS, Lattice
from t2sql.plan.values import FULL_NAME, Match, Values
from t2sql.text import fold

MAX_VALUE_TOKENS = 20
MAX_NAMESAKES = 4  # a name that more rows have is a kind of row
LOOSE = 0.45
FREE_TEXT = 0.7  # a column with many values that is not a name: a credit, a remark


def add_values(lattice: Lattice, schema: Schema, values: Values) -> None:
    found = {
        (first, stop): [
            referent._replace(needs_noun=_needs_noun(lattice, schema, first, stop, matches[0]))
            for matches in by_column
            for referent in _referents(lattice.phrase(first, stop), schema, values, matches)
        ]
        for first, stop, by_column in _matches(lattice, values)
    }
    for column in [word for word in lattice.all() if word.category == "Column"]:
        yes = [it for referent in column.referents if (it := _yes_of(referent, values))]
        if yes:
            lattice.add("Flag", column.first, column.stop, referents=tuple(yes))
        # A description may open with one of its column's values, which is then no name of that column.
        held = {(it.model, it.column) for it in found.get((column.first, column.stop), ())}
        column.referents = tuple(
            it for it in column.referents if it.cost < DESCRIBED or (it.model, it.column) not in held
        )
    lattice.drop(lambda word: word.category == "Column" and not word.referents)
    for span, referents in found.items():
        if _names_owner(lattice, schema, span, referents):
            continue
        whole = [it for it in referents if not _is_in_lists(it, values)]
        referents = whole or [it._replace(is_doubtful=True) for it in referents]
        beside = (it for at in (span[0], span[0] - 1) for it in lattice.ending(at))
        nouns = {
            (r.model, r.column if not r.name else "")
            for it in (*beside, *lattice.starting(span[1]))
            if it.category in ("Column", "Entity")
            for r in it.referents
        }
        if any(
            not it.needs_noun or {(it.model, it.column), (it.model, "" if it.is_label else None)} & nouns
            for it in referents
        ):
            lattice.add("Value", *span, referents=tuple(referents))


def _names_owner(lattice: Lattice, schema: Schema, span: tuple[int, int], referents: list[Referent]) -> bool:
    """With a `daily_transfers.status`, the "transfer status" is not that of alerts of the type `transfer`."""
    said, holders = singular(lattice.phrase(*span).lower()), {it.model for it in referents}
    columns = (it for it in lattice.starting(span[1]) if it.category == "Column")
    senses = (it for word in columns for it in schema.lexicon.terms.get(term_key(words_of(word.text)), ()))
    owners = {it.model for it in senses if it.kind == "column" and it.cost < SHORTENED} - holders
    is_own = any(
        (r.model, r.column) in {(it.model, it.column) for it in referents}
        for word in lattice.starting(span[1])
        for r in word.referents
    )
    return not is_own and any(said in map(singular, naming.model_words(schema.model(it))) for it in owners)


def _is_in_lists(value: Referent, values: Values) -> bool:
    """A row whose `tags` are "new, vip" has the tag "vip", though they do not equal it."""
    if value.is_label or not is_plural(value.column):
        return False
    lists = (re.split(r" ?[,;|] ?", it) for it in values.held(value.model, value.column))
    return any(len(parts) > 1 and value.values[0] in parts for parts in lists)


def _yes_of(column: Referent, values: Values) -> Referent | None:
    """The name of a text column that holds only yes and no stands for its yes."""
    yes, no = (vocabulary("en").phrases("naming", kind) for kind in ("yes", "no"))
    held = values.held(column.model, column.column)
    if not held or column.cost >= LOOSE or any(fold(value) not in yes + no for value in held):
        return None
    return column._replace(kind="flag", values=tuple(it for it in held if fold(it) in yes) or (yes[0],))


def _matches(lattice: Lattice, values: Values) -> Iterator[tuple[int, int, list[list[Match]]]]:
    """For each stretch, its matches in each column."""
    tokens = lattice.tokens
    known = {
        at for word in lattice.all() if word.category[0].isupper() for at in range(word.first, word.stop)
    }
    for first, token in enumerate(tokens):
        if token.kind == "symbol" or (token.kind == "syllable" and token.joined and first - 1 not in known):
            continue
        for stop in range(first + 1, min(first + MAX_VALUE_TOKENS, len(tokens)) + 1):
            phrase, last = lattice.phrase(first, stop), tokens[stop - 1]
            found = values.find(phrase) if any(map(str.isalpha, phrase)) or token.kind == "quoted" else []
            if last.kind == "symbol" or last.key == "'s":
                found = [match for match in found if fold(match.value).endswith(last.key)]
            elif stop - first < 8 and not (is_korean(phrase) and known.issuperset(range(first, stop))):
                is_adjective = phrase.lower().endswith(("ish", "ese", "an", "ch")) and any(
                    not it.loose for it in found
                )
                aliases = [] if is_adjective else aliases_of(phrase, values)  # "Dutch" may be a value itself
                found += [it for it in aliases if all(it[:2] != m[:2] for m in found)]
            by_column = defaultdict(list)
            for match in found:
                by_column[match.model, match.column].append(match)
            if found:
                yield first, stop, list(by_column.values())


def _needs_noun(lattice: Lattice, schema: Schema, first: int, stop: int, match: Match) -> bool:
    """Whether the words are far likelier to be what they usually are, as with a film called "Last Year"."""
    phrase, rivals = lattice.phrase(first, stop), lattice.covering(first, stop)
    is_label = match.column in (*schema.labels(match.model), FULL_NAME)
    if is_label and any(word.period for word in rivals):  # "in April" is a month, whoever is called April
        return [token.key for token in lattice.tokens[stop : stop + 1]] != ["'s"]
    is_exact = not phrase.islower() and phrase == match.value and (stop > 1 or phrase.isupper())
    if is_exact or lattice.tokens[first].kind == "quoted":
        return False
    categories, column = {word.category for word in rivals}, name_words(match.column)
    is_common = stop - first == 1 and phrase.islower()
    is_code = column[-1:] == ("code",) and not has_word(column, "kinds") and match.value.isupper()
    if not match.category or (is_label and naming.is_person(schema.model(match.model))) or is_code:
        return _has_other_reading(lattice, first, stop) or (is_common and is_word(phrase))
    is_small = (
        len(phrase) < 3 and phrase.isascii() and bool(categories) and lattice.tokens[first - 1].key != "the"
    )  # "no", "it", "us"
    is_other_form = match.loose and not categories.isdisjoint(TERMS[:3]) and not phrase.endswith("s")
    return is_small or is_other_form or "Rank" in categories  # "top sellers", where a tier is called Top


def _has_other_reading(lattice: Lattice, first: int, stop: int) -> bool:
    inside = (range(it.first, it.stop) for it in lattice.all() if first <= it.first and it.stop <= stop)
    return len({at for span in inside for at in span}) == stop - first


def _referents(phrase: str, schema: Schema, values: Values, found: list[Match]) -> Iterator[Referent]:
    """Values that differ only in letter case are one value. Others, such as `A+` and `A-`, are rivals."""
    first, model = found[0], schema.model(found[0].model)
    is_label = first.column in (*schema.labels(model.name), FULL_NAME)
    cost = FREE_TEXT * (not first.category and not is_label)
    value = Referent("value", model.name, first.column, cost=cost, is_label=is_label)
    is_titled = any(len(words_of(match.value)) == len(words_of(phrase)) + 1 > 2 for match in found)
    if is_label and naming.is_person(model) and all(match.loose for match in found) and not is_titled:
        names = tuple(match.value for match in found)
        if first.column != FULL_NAME and not (phrase.islower() and " " not in phrase):
            several = len(names) > 1 or first.rows > 1
            yield value._replace(values=names, is_loose=True, namesakes=names if several else ())
        return
    spellings = defaultdict(list)
    for match in found:
        spellings[fold(match.value).strip()].append(match)
    exact = [spellings[fold(phrase)]] if fold(phrase) in spellings else None
    for matches in exact or [it for it in spellings.values() if not it[0].loose] or spellings.values():
        match, parts = matches[0], naming.name_parts(model)
        named = value._replace(
            values=tuple(each.value for each in matches),
            cost=cost + LOOSE * match.loose,
            is_loose=match.loose,
        )
        if is_label and match.rows > MAX_NAMESAKES and not parts:
            named = named._replace(is_label=False)
        elif is_label and match.rows > 1 and len(schema.key(model.name)) == 1:
            people = (it for it in values.nearest(phrase, FULL_NAME) if it.model == model.name)
            full = [it.value.replace("\t", " ") for it in people if match.column in parts]
            named = named._replace(namesakes=tuple(full) or (phrase,))
        yield named
