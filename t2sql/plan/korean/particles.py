"""Puts other words into a question, so that the particles around them still fit."""

import re

from t2sql.query.wording import PARTICLES, with_particle

_CLOSED = {form: closed for closed, opened in PARTICLES.items() for form in (closed, opened)}
_PARTICLE = re.compile(f"(?:{'|'.join(_CLOSED)})(?![가-힣])")


def joined(before: str, words: str, after: str) -> str:
    if words == "별":  # a suffix
        before = before.rstrip()
    if particle := _PARTICLE.match(after):
        return before + with_particle(words, _CLOSED[particle[0]]) + after[particle.end() :]
    return before + words + after
