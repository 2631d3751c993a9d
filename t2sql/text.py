"""Users' text, kept as text."""

import re

# Control characters can move a terminal's cursor, and direction marks can reorder what it shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Safe for a terminal. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(_escaped, text)


def one_line(text: str) -> str:
    return re.sub("[\t\n]", _escaped, printable(text))


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()
