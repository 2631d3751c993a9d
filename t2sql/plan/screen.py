"""Questions that no route may take: requests to change data, for hidden terms, and for help."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from t2sql.language import Language
from t2sql.language.forms import has_word, is_participle, term_key, verb_stem
from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.lexicon import Lexicon
from t2sql.plan.meaning import Word
from t2sql.plan.short_names import PARTIAL

Terms = Callable[[], list[Word]]  # gives the visible terms in the question


def is_help(text: str, language: Language) -> bool:
    asked = words_of(text)
    return any(asked == words_of(phrase) for phrase in vocabulary(language).phrases("screen", "help"))


def asks_to_write(text: str, language: Language, terms: Terms) -> bool:
    """It has a command such as "delete", and that is no part of a term such as "close rate"."""
    found = _commands(language).search(text)
    if not found:
        return False
    start, end = found.span("verb")
    return not any(it.category != "Verb" and it.start <= start and it.end > end for it in terms())


class HiddenTerms:
    """The names that the role may not see, unless something that it may see has the same name."""

    def __init__(self, terms: Iterable[str], visible: Lexicon) -> None:
        self._names: dict[str, str] = {}  # by `term_key`
        self._verbs: dict[str, str] = {}  # by `verb_stem`: "born" gives away a `birth_date`
        for term in sorted(terms):
            words = words_of(term)
            if term_key(words) not in visible.terms:
                self._names[term_key(words)] = term
            if len(words) == 2 and has_word(words[1:], "times") and verb_stem(words[0]) not in visible.stems:
                self._verbs[verb_stem(words[0])] = term

    def named_in(self, text: str, terms: Terms) -> str | None:
        """The first one in the question that is not just a piece of a visible term."""
        if not (self._names or self._verbs):
            return None

        def visible() -> list[tuple[str, ...]]:
            said = (
                words_of(word.text) for word in terms() if any(it.cost < PARTIAL for it in word.referents)
            )
            return list(filter(None, said))

        words = words_of(text)
        spans = ((start, start + length) for start in range(len(words)) for length in range(1, 9))
        for key in sorted({term_key(words[start:end]) for start, end in spans} & self._names.keys()):
            spellings = (form for said in visible() for form in (term_key(said), " ".join(said)))
            if not any(f" {key} " in f" {spelling} " for spelling in spellings):
                return self._names[key]
        for stem in sorted(set(map(verb_stem, filter(is_participle, words))) & self._verbs.keys()):
            if not any(verb_stem(said[0]) == stem for said in visible()):
                return self._verbs[stem]
        return None


@cache
def _commands(language: Language) -> re.Pattern[str]:
    words = vocabulary(language)

    def any_of(kind: str) -> str:
        return "|".join(map(re.escape, sorted(words.phrases("screen", kind), key=len, reverse=True)))

    if words.head_final:
        return re.compile(rf"(?P<verb>{any_of('write')})(?: ?(?:{any_of('polite')})){{0,4}} ?(?:[.!;]|\??$)")
    polite = rf"(?:(?:{any_of('polite')}),? ){{0,4}}"
    first = rf"^{polite}(?=(?:{any_of('write')}) (?!(?:{any_of('reading')})\b))"
    later = rf"(?:[.;?!] ?|\bthen ){polite}(?=(?:{any_of('destroying')}) (?:{any_of('targets')})\b)"
    return re.compile(rf"(?:{first}|{later})(?P<verb>{any_of('write')})\b", re.IGNORECASE)
