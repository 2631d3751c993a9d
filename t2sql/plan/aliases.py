"""Other names of a value: "German", "DE" and "독일" for "Germany", and "female" for "F"."""

from functools import cache

from t2sql.language import Language
from t2sql.language.forms import has_word, name_words, term_key
from t2sql.language.tokens import is_korean, words_of
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan.values import Match, Values


def aliases_of(phrase: str, values: Values) -> list[Match]:
    key, language = term_key(words_of(phrase)), detect_language(phrase)
    sexes = vocabulary("en").phrases("sexes", "columns")
    found = countries_in(phrase, values)
    for code in _spellings(language, "sexes").get(key, ()):  # "female" is the `F` of a column called `gender`
        found += [it for it in values.find(code) if not set(name_words(it.column)).isdisjoint(sexes)]
    for state in _spellings(language, "states").get(key, ()):  # 취소 is the `cancelled` of a status column
        found += [
            it for it in values.find(state) if not it.loose and has_word(name_words(it.column), "states")
        ]
    return found


@cache
def _spellings(language: Language, table: str) -> dict[str, list[str]]:
    """How the data may spell each name of that table in the language file."""
    entries = vocabulary(language).table(table).items()
    return {term_key(words_of(name)): spellings.split() for spellings, names in entries for name in names}


def countries_in(phrase: str, values: Values) -> list[Match]:
    """The values that are another name of the country that the phrase names."""
    names = _countries(is_korean(phrase)).get(term_key(words_of(phrase)), [])
    return [match for name in names for match in values.find(name) if _fits_country(match, name)]


def _fits_country(match: Match, name: str) -> bool:
    """A two-letter code is a country only in a column that says so: CA is a state too."""
    return not match.loose and (len(name) > 2 or name in ("US", "UK") or "country" in match.column)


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
