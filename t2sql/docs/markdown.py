"""Text that stays text when dbt renders it as Jinja, and its docs site as Markdown."""

import re

from t2sql.text import printable

_CODE_OR_LINK = re.compile(r"`([^`]+)`|((?:\b\w{2,9}://|\bwww\.)[^\s`]*[^\s`.,;)])")
_MARKUP = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]")
_HTML = re.compile(r"<(?=\S)|&(?=#?\w+;)|[~|](?=[~|])")


def prose(text: str) -> str:
    """One line. What was set as code stays so, and an address becomes code, which is not a link."""
    parts, done, text = [], 0, _one_line(text)
    for match in _CODE_OR_LINK.finditer(text):
        parts += [_escaped(text[done : match.start()]), code(match[1] or match[2])]
        done = match.end()
    return without_jinja("".join([*parts, _escaped(text[done:])]))


def code(text: str) -> str:
    return f"`{label(text).replace('`', chr(39))}`"


def label(text: str) -> str:
    """For a place that is not read as Markdown."""
    return without_jinja(_one_line(text))


def sql_block(sql: str) -> str:
    """Indented, because no line of it can then close the block."""
    lines = without_jinja(printable(sql)).strip().split("\n")
    return "\n".join(f"    {line}".rstrip() for line in lines)


def without_jinja(text: str) -> str:
    """`{% raw %}` would not do: the text could close it, and dbt renders some descriptions twice."""
    return re.sub(r"\{(?=[{%#])|[%#](?=\})", r"\g<0> ", text)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _escaped(text: str) -> str:
    return _HTML.sub(lambda match: f"&#{ord(match[0])};", _MARKUP.sub(r"\\\g<0>", text))
