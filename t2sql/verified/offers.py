"""Phrasings as whole questions, to offer to a person or to show to an LLM."""

from collections.abc import Mapping

from t2sql.language.vocabulary import detect_language
from t2sql.verified.library import Library
from t2sql.verified.matching import PhrasingMatch, PhrasingMatcher
from t2sql.verified.phrasing import Phrasing
from t2sql.verified.slots import Filling, shown


def as_question(library: Library, phrasing: Phrasing, given: Mapping[str, Filling]) -> str:
    """With a default or a stand-in for what is not `given`. A default in another language becomes dates."""
    verified = library.verified.get(phrasing.source)
    texts = {
        name: each.text if detect_language(each.text) == phrasing.language else shown(each.value)
        for name, each in (verified.stand_ins if verified else {}).items()
    }
    return phrasing.filled(texts | {name: each.text for name, each in given.items()})


def suggestion(matcher: PhrasingMatcher, phrasing: Phrasing) -> str | None:
    """With the question's own periods, numbers and values. None if it needs a value that is not known."""
    parameters = matcher.library.parameters(phrasing)
    given = {name: spans[0] for name in parameters if (spans := matcher.fillings(phrasing, name))}
    if any(p.type == "value" and p.default is None and name not in given for name, p in parameters.items()):
        return None
    return as_question(matcher.library, phrasing, given)


def choices(library: Library, readings: list[PhrasingMatch]) -> list[str]:
    """Where two would be worded alike, each takes another of its phrasings."""

    def wordings(reading: PhrasingMatch) -> list[str]:
        own = reading.phrasing
        others = [phrasing for phrasing in library.phrasings if phrasing.source == own.source]
        able = [phrasing for phrasing in (own, *others) if phrasing.scales.keys() >= reading.given.keys()]
        return [as_question(library, phrasing, reading.given) for phrasing in able or [own]]

    options = list(map(wordings, readings))
    unique = [[text for text in own if sum(text in other for other in options) == 1] for own in options]
    return list(dict.fromkeys((texts or own)[0] for texts, own in zip(unique, options, strict=True)))
