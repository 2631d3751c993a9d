"""Other names that a column's description gives its values: "company (corporate, 기업)", "현금(cash)"."""

import re
from collections.abc import Iterator

from t2sql.language.forms import has_word
from t2sql.language.tokens import is_korean, words_of

MAX_WORDS = 2
_KOREAN = r"[가-힣]+(?: [가-힣]+)?"


def glosses_of(value: str, description: str) -> Iterator[str]:
    """What stands in brackets after the value, unless it is a remark. Korean may also stand before it."""
    if not re.search("[(=:]", description):
        return
    name = "[ _]".join(map(re.escape, re.split("[ _]", value)))
    quoted = rf"""['"`]?{name}['"`]?"""
    opening = r"(?:^|[,;:./] ?|\b(?:or|and|of|either|is|또는) )"
    patterns = (
        rf"{opening}{quoted} ?\(([^()]*)\)",
        rf"{opening}{quoted} ?[=:] ?({_KOREAN})(?=$|[,;./])",
        rf"{opening}({_KOREAN}) ?\({quoted}\)",
    )
    for pattern in patterns:
        for listed in re.findall(pattern, description, re.IGNORECASE):
            yield from filter(_is_name, map(str.strip, re.split("[,/]", listed)))


def _is_name(gloss: str) -> bool:
    if is_korean(gloss):
        return bool(re.fullmatch(_KOREAN, gloss))
    words = words_of(gloss)
    remark = any(has_word(words, kind) for kind in ("hedges", "boundaries", "links"))
    return 0 < len(words) <= MAX_WORDS and all(map(str.isalpha, words)) and not remark
