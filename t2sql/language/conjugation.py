"""The forms of a verb or adjective, from its stem. Those that point to the future are left out."""

from typing import NamedTuple

_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = " ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_CONTRACTED = {"ㅣ": "ㅕ", "ㅗ": "ㅘ", "ㅜ": "ㅝ", "ㅚ": "ㅙ"}


class Forms(NamedTuple):
    words: list[str]  # each can stand alone
    bases: list[str]  # each needs an ending


def is_stem(phrase: str) -> bool:
    """As a dictionary writes one: `높-`."""
    return phrase.endswith("-") and "가" <= phrase[-2:-1] <= "힣"


def forms_of(phrase: str) -> list[str]:
    """Itself, unless it is a stem."""
    return [form for forms in conjugated(phrase[:-1]) for form in forms] if is_stem(phrase) else [phrase]


def is_adnominal(form: str) -> bool:
    """It stands before a noun: 높은, 큰, 사는, 있던."""
    return "가" <= form[-1] <= "힣" and _final(form) == "ㄴ"


def conjugated(stem: str) -> Forms:
    """The form that goes before a noun comes first."""
    final = _final(stem)
    short = _with(stem, final=" ") if final == "ㄹ" else stem  # 만들 + 는 is 만드는
    soft = _with(stem, final=" ") + "우" if final == "ㅂ" and len(stem.split()[-1]) > 1 else short
    before_noun = _with(soft, final="ㄴ") if _final(soft) == " " else f"{stem}은"
    infinitives = _infinitives(stem if soft == short else soft)
    pasts = [_with(infinitive, final="ㅆ") for infinitive in infinitives]
    words = [before_noun, f"{short}는", f"{stem}게", *(f"{base}던" for base in (stem, *pasts))]
    if _final(short) == " ":
        words += [f"{_with(short, final='ㅂ')}니까", f"{_with(short, final='ㄹ')}까"]
    words += [infinitive for infinitive in infinitives if len(infinitive) > 1]
    words.append(f"{infinitives[0]} 본")  # "has ever"
    bases = [stem, short, *pasts, *infinitives]
    return Forms(words, [base for base in dict.fromkeys(bases) if base not in words])


def _infinitives(stem: str) -> list[str]:
    """The stem with 아 or 어."""
    vowel = _vowel(stem)
    if stem.endswith("하"):
        return [f"{stem[:-1]}해", f"{stem}여"]
    if _final(stem) != " ":
        return [stem + ("아" if _is_bright(stem) else "어")]
    if vowel == "ㅡ":
        head = stem[:-1]
        joined = _with(stem, vowel="ㅏ" if head.strip() == head and head and _is_bright(head) else "ㅓ")
        return [_with(head, final="ㄹ") + joined[-1] if stem.endswith("르") else joined]
    contracted = _with(stem, vowel=_CONTRACTED.get(vowel, vowel))
    return [contracted, f"{stem}어"] if vowel in "ㅚㅜ" else [contracted]


def _is_bright(word: str) -> bool:
    return _vowel(word) in "ㅏㅗ"


def _vowel(word: str) -> str:
    return _VOWELS[(ord(word[-1]) - ord("가")) // len(_FINALS) % len(_VOWELS)]


def _final(word: str) -> str:
    return _FINALS[(ord(word[-1]) - ord("가")) % len(_FINALS)]


def _with(word: str, vowel: str = "", final: str = "") -> str:
    """The word with another vowel or final consonant in its last syllable."""
    vowels = _VOWELS.index(vowel or _vowel(word)) - _VOWELS.index(_vowel(word))
    finals = _FINALS.index(final or _final(word)) - _FINALS.index(_final(word))
    return word[:-1] + chr(ord(word[-1]) + vowels * len(_FINALS) + finals)
