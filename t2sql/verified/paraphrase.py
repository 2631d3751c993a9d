"""The units that carry a wording's meaning, in one standard order, so that paraphrases come out alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from t2sql.language import Language
from t2sql.language.forms import is_participle, singular
from t2sql.language.vocabulary import vocabulary
from t2sql.verified.units import Unit, own_words

_NOTHING = Unit("", frozenset(), "")
_OPENING = ("filler", "show", "list", "be", "do", "a", "all")
_PARTICLES = ("ending", "be", "topic", "object", "that")
_CASES = {"be": "subject", "object": "object"}  # by the tag of a Korean particle


def meaningful(units: Sequence[Unit], language: Language, *, directed: bool) -> list[Unit]:
    """Without the words that change no reading. Where the data is `directed`, "in X" is not "from X"."""
    head_final = vocabulary(language).head_final
    kept = [unit for unit, after in _with_next(units) if not _is_idle(unit, after)]
    kept = _without_particles(kept, language) if head_final else _without_auxiliaries(_with_stems(kept))
    kept = _without_prepositions(kept, language, directed)
    for rewrite in (_bound_as_comparison, _superlative_as_ranking, _count_after_rank):
        kept = rewrite(kept)
    if head_final:
        kept = [u for u, after in _with_next(kept) if not ("by:by" in u.keys and after.tag == "rank")]
    return kept


def _is_idle(unit: Unit, after: Unit) -> bool:
    """Brackets can group conditions, and a dash before a number can be its sign."""
    if unit.tag == "comma":
        is_sign = unit.text not in ",;:" and after.tag in ("number", "threshold")
        return unit.text not in "()" and not is_sign
    return unit.tag in ("neutral", "stop")


def _with_stems(units: list[Unit]) -> list[Unit]:
    """After "did" or "not", `order` may be the verb that `ordered` is."""
    stemmed, verb_follows = [], False
    for unit in units:
        verb_follows |= unit.tag in ("do", "not")
        may_be_verb = unit.is_content and unit.text.isalpha() and not unit.text.endswith("ing")
        is_verb = may_be_verb and (verb_follows or is_participle(unit.text))
        stemmed.append(replace(unit, keys=unit.keys | {unit.stem}) if is_verb else unit)
    return stemmed


def _without_auxiliaries(units: list[Unit]) -> list[Unit]:
    kept: list[Unit] = []
    for at, (unit, after) in enumerate(_with_next(units)):
        if not (_is_auxiliary(unit, units[at + 1 :]) if kept else _only_opens(unit, after)):
            kept.append(unit)
    return kept


def _only_opens(unit: Unit, after: Unit) -> bool:
    opens = (unit.tag, after.tag) in (("who", "be"), ("much", "term"))
    return opens or unit.tag in _OPENING or _only_asks(unit)


def _is_auxiliary(unit: Unit, rest: list[Unit]) -> bool:
    is_negated = bool(rest) and rest[0].tag == "not"
    verb, after_verb = [*rest[is_negated:], _NOTHING, _NOTHING][:2]
    is_before_verb = verb.is_content and is_participle(verb.text)
    if unit.tag == "be":  # "Who were referred" is not "who referred", but it is "referred by".
        return not is_before_verb or after_verb.text == "by"
    if unit.tag == "with":
        return is_negated or (is_before_verb and unit.text in ("have", "has", "had", "having"))
    return unit.tag in ("a", "do", "that", "who")


def _without_particles(units: list[Unit], language: Language) -> list[Unit]:
    """A particle ends a word, and leaves its `role` on it. The same syllable elsewhere is part of a name."""
    kept: list[Unit] = []
    ends_word, role = True, ""
    for unit in reversed(units):
        is_particle = unit.tag in _PARTICLES and unit.joined and ends_word
        closes = not kept and (unit.tag in ("filler", "show", "list", "who") or _only_asks(unit))
        if is_particle and kept:
            role = role or _role_of(unit, language)
        elif not (is_particle or closes):
            keys = frozenset({unit.text}) if unit.tag in _PARTICLES else unit.keys
            kept.append(replace(unit, keys=keys, role=role))
            role = ""
        ends_word = not unit.joined or is_particle or closes or (ends_word and unit.tag == "in")
    return kept[::-1]


def _role_of(particle: Unit, language: Language) -> str:
    voices = own_words(language).meanings.get((particle.text[0],), ())
    return _CASES.get(particle.tag) or next((each for each in voices if each in ("active", "passive")), "")


def _without_prepositions(units: list[Unit], language: Language, directed: bool) -> list[Unit]:
    """Those that only attach a period or a value: "in 2024", "over the last 30 days", "from X"."""
    words = vocabulary(language)
    recent = {
        singular(word) for kind in ("last", "past") for word in words.phrases("calendar", "words", kind)
    }
    units = [
        Unit("recent", frozenset({"recent"}), "")
        if after.tag == "days" and singular(unit.text) in recent
        else unit
        for unit, after in _with_next(units)
    ]

    def attaches(unit: Unit, to: Unit) -> bool:
        if to.tag == "value":
            return not directed and unit.tag in ("in", "from")
        spans = (
            "before_period" in own_words(language).meanings.get((unit.text,), ()) and not to.text.isdigit()
        )
        return to.tag in ("period", "recent", *["days"] * words.head_final) and (unit.tag == "in" or spans)

    ordered = units[::-1] if words.head_final else units
    kept = [unit for unit, neighbour in _with_next(ordered) if not attaches(unit, neighbour)]
    return kept[::-1] if words.head_final else kept


def _bound_as_comparison(units: list[Unit]) -> list[Unit]:
    """ "5 or more" is "at least 5"."""
    units = list(units)
    for at in range(1, len(units)):
        if units[at].tag == "bound" and units[at - 1].tag in ("number", "threshold", "n", "days"):
            units[at - 1 : at + 1] = units[at], units[at - 1]
    return units


def _superlative_as_ranking(units: list[Unit]) -> list[Unit]:
    """ "5 shops with the most sales" is "top 5 shops by sales"."""
    start = int(bool(units) and units[0].tag in ("n", "number"))
    tags = [unit.tag for unit in units[start : start + 4]]
    if tags in (["term", "with", "rank", "term"], ["term", "with", "rank", "word"]):
        by = Unit("by", frozenset({"by:by"}), "")
        return [units[start + 2], *units[: start + 1], by, *units[start + 3 :]]
    return units


def _count_after_rank(units: list[Unit]) -> list[Unit]:
    """ "5 best shops" and "상위 매장 5곳" are "top 5 shops"."""
    units = list(units)
    for at, unit in enumerate(units):
        if unit.tag in ("n", "number"):
            if not at and units[1:2] and units[1].tag == "rank":
                units[:2] = units[1], unit
                break
            if at == len(units) - 1 and [each.tag for each in units[-3:-1]] == ["rank", "term"]:
                units[-2:] = unit, units[-2]
                break
    return units


def _with_next(units: Sequence[Unit]) -> Iterator[tuple[Unit, Unit]]:
    return zip(units, [*units[1:], _NOTHING], strict=False)


def _only_asks(unit: Unit) -> bool:
    return bool(unit.keys & {"ask:what", "ask:which"})
