"""The other names of a country: "Germany" for "German", "DE" and "독일"."""

from functools import cache

from t2sql.plan.forms import term_key
from t2sql.plan.language import vocabulary
from t2sql.plan.tokens import is_korean, words_of
from t2sql.plan.values import Match, Values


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
