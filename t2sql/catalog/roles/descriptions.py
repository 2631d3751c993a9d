"""What a description says of every row. Only its first clause is read, and not if that hedges."""

import re
from functools import lru_cache

from t2sql.language.forms import has_verb_family, has_word, is_participle
from t2sql.language.tokens import words_of

MAX_CLAUSE_WORDS = 16
MAX_NAME_WORDS = 4
_ALIAS = re.compile(
    r"^[a-z ]+s \(([a-z ]+s)\)|(?:; the|\balso (?:called|known as)(?: the| an?)?) ([a-z ]+)(?:\.|$)"
)
_VALUE_LIST = re.compile(r"\w+( \w+)?( \([^)]*\))?(, [^,.;]{1,30})+,? or ")  # "Call, meeting or demo."


def verbs_in(description: str) -> list[str]:
    words = _first_clause(description)
    return [
        word
        for before, word in zip(("", *words), words, strict=False)
        if is_participle(word) or has_verb_family(word) or before in ("who", "that")
    ]


def events_in(description: str) -> list[str]:
    """Of a model: "Completed purchases" were bought, but "Everything on sale" was not sold."""
    noun = _opening(description)[0][-1:]  # "Printing equipment" is not printed
    return [word for word in verbs_in(description) if is_participle(word) or word in noun]


def dates_in(description: str) -> list[str]:
    """Of a model, from any sentence: "closing" in "Costs are booked on the closing date"."""
    return re.findall(r"\b(?:by|on) (?:the |its |their )?(\w+) date\b", description.lower())


@lru_cache(maxsize=2**14)
def name_in(description: str) -> tuple[str, ...]:
    """Another name for the thing: "waiting time" in "The waiting time of the call, in minutes"."""
    name, rest = _opening(description)
    whole = not rest or rest[0] in ("in", "who", "that") or rest[:2] in (("of", "the"), ("for", "the"))
    return name if whole and len(name) <= MAX_NAME_WORDS and "and" not in name else ()


@lru_cache(maxsize=2**14)
def aliases_in(description: str) -> tuple[tuple[str, ...], ...]:
    """Names that it gives outright: "Vehicles (cars) that we own", "Amount billed; the service revenue."."""
    found = (words_of(match[1] or match[2]) for match in _ALIAS.finditer(description.lower()))
    plain = (name for name in found if not (has_word(name, "boundaries") or has_word(name, "hedges")))
    return tuple(name for name in plain if len(name) <= MAX_NAME_WORDS and not has_word(name[-1:], "vague"))


@lru_cache(maxsize=2**14)
def echoes_in(description: str) -> frozenset[str]:
    """Words that add nothing when they are said of the thing: "home" in "Home visits, one a row"."""
    name, rest = _opening(description)
    units = rest[rest.index("in") + 1 :] if "in" in rest else ()
    words = (*name, *events_in(description), *(word for word in units if has_word([word], "units")))
    return frozenset(word for word in words if len(word) > 2 and "and" not in name)


@lru_cache(maxsize=2**14)
def _opening(description: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The first noun phrase, and what follows it."""
    plain = re.sub(
        r"^(?:(?:one|a) (?:row|record) (?:per|for each) |the |an? |all )?(?:\w+'s )?", "", description.lower()
    )
    words = () if _VALUE_LIST.match(description) else _first_clause(plain)
    end = next((at for at, word in enumerate(words) if has_word([word], "boundaries")), len(words))
    return words[:end], words[end:]


@lru_cache(maxsize=2**14)
def _first_clause(description: str) -> tuple[str, ...]:
    words = words_of(re.split(r"[.,;:(]", re.sub(r" \(\w+\)(?= )", "", description), maxsplit=1)[0])
    return () if len(words) > MAX_CLAUSE_WORDS or has_word(words, "hedges") else words
