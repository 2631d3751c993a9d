"""Questions that no route may take: requests to change data, and requests for help."""

import re
from functools import cache

from t2sql.answer import Language
from t2sql.plan.language import vocabulary
from t2sql.plan.tokens import words_of


def is_help(text: str, language: Language) -> bool:
    asked = words_of(text)
    return any(asked == words_of(phrase) for phrase in vocabulary(language).phrases("screen", "help"))


def write_verb(text: str, language: Language) -> tuple[int, int] | None:
    """Where a command such as "delete" stands in the text."""
    found = _commands(language).search(text)
    return found.span("verb") if found else None


@cache
def _commands(language: Language) -> re.Pattern[str]:
    words = vocabulary(language)

    def any_of(kind: str) -> str:
        return "|".join(map(re.escape, sorted(words.phrases("screen", kind), key=len, reverse=True)))

    if words.head_final:
        return re.compile(rf"(?P<verb>{any_of('write')})(?: ?(?:{any_of('polite')})){{0,4}} ?(?:[.!;]|\??$)")
    opening = rf"(?:^|[.;?!] ?|\bthen )(?:(?:{any_of('polite')}),? ){{0,4}}"
    return re.compile(rf"{opening}(?P<verb>{any_of('write')}) (?!(?:{any_of('reading')})\b)", re.IGNORECASE)
