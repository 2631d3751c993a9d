"""Reading a reply: its final whole answer, wherever the model put it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from t2sql.answer import Plan
from t2sql.errors import Stop
from t2sql.llm.looks import Look
from t2sql.llm.query_json import query_from_json
from t2sql.llm.trees import parse
from t2sql.settings.section import validated

MAX_CHARACTERS = 200_000
FORMS = ("query", "sql", "clarify", "refuse", "look")

_REASONING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_OPENING = re.compile(r'(?P<fence>```+|~~~+)(?:[ \t]*(?P<tag>[\w+-]*)[ \t]*\n|sql\b|json\b)?|\{(?=\s*")')
_FORM_KEY = re.compile(rf'"(?:{"|".join(FORMS)})"\s*:')
_OTHER_LANGUAGES = ("text", "txt", "plaintext", "csv", "markdown", "md", "python", "bash", "sh", "yaml")
_CLAUSE = re.compile(r"(where|having|and|or|on|limit|(group|order)\s+by|(\w+\s+){0,2}join)\b", re.IGNORECASE)
_QUERY_AFTER_PROSE = re.compile(
    r"^(?![ \t]*--).*[:.][ \t]*\n(?=\s*(?:select|with)\b)", re.IGNORECASE | re.MULTILINE
)
_EXPRESSION = re.compile(
    r"(case\b|[\w.]+\s*([(=<>!*/+-]|\Z))(?!.*\b(from|select)\b)", re.IGNORECASE | re.DOTALL
)
_STATEMENT = re.compile(
    r"(select|with|insert|update|delete|merge|create|drop|alter|truncate)\b", re.IGNORECASE
)
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)  # Models put raw line ends in strings.


def read_reply(text: str, dialect: str) -> Plan | Look:
    """Raises Stop for a question back, a refusal, or (as `syntax`) a reply that cannot be read.

    A broken final answer is reported. An earlier draft never stands in for it.
    """
    if len(text) > MAX_CHARACTERS:
        raise _unreadable(f"it is longer than {MAX_CHARACTERS:,} characters")
    text = _REASONING.sub("", text.replace("\r\n", "\n")).strip()
    if parse(text, dialect):
        return Plan("llm", sql=text)
    *_, final = list(_answers(text, dialect)) or [_unfenced_sql(text)]
    if isinstance(final, Stop):
        raise final
    return Plan("llm", sql=final) if isinstance(final, str) else _plan(final)


def _answers(text: str, dialect: str) -> Iterator[str | dict[str, Any] | Stop]:
    """Each fenced query and each JSON object in one of the reply's forms, in order."""
    at = 0
    while opening := _OPENING.search(text, at):
        if opening["fence"] and not text[opening.end() :].lstrip().startswith("{"):
            block, fence, _ = text[opening.end() :].partition(opening["fence"])
            at = opening.end() + len(block) + len(fence)
            if _is_statement(block.strip(), (opening["tag"] or "").lower(), dialect):
                yield block.strip()
            continue
        start = text.index("{", opening.start())
        try:
            data, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            rest = text[start:].partition(opening["fence"] or "```")[0]
            at = start + len(rest)
            if _FORM_KEY.search(rest):
                yield _unreadable(f"its JSON is not valid ({error})")
        else:
            if data.keys() & FORMS:
                yield data
        if opening["fence"]:
            closing = text.find(opening["fence"], at)
            at = len(text) if closing < 0 else closing + len(opening["fence"])


def _is_statement(block: str, tag: str, dialect: str) -> bool:
    """Not a sample of the output, nor a clause or an expression quoted in an explanation."""
    if not block or tag in (*_OTHER_LANGUAGES, "json") or _CLAUSE.match(block):
        return False
    if _STATEMENT.match(block) or parse(block, dialect):
        return True
    return not _EXPRESSION.match(block) and bool(tag or re.search(r"\b(select|from)\b", block, re.IGNORECASE))


def _unfenced_sql(text: str) -> str | Stop:
    if starts := [match.end() for match in _QUERY_AFTER_PROSE.finditer(text)]:
        return text[starts[-1] :].strip()
    if _STATEMENT.match(text):
        return text
    return _unreadable("it holds neither SQL nor a JSON object in one of the five forms")


def _plan(data: dict[str, Any]) -> Plan | Look:
    given = [form for form in FORMS if data.get(form)]
    if "refuse" in given:
        raise Stop("refused", "not_understood", f"The model declined: {_line(data['refuse'])}")
    if "clarify" in given:
        raise Stop("clarify", "ambiguous", _line(data["clarify"]), choices=_lines(data.get("choices")))
    if not given:
        raise _unreadable("its query is empty")
    if given == ["look"]:
        try:
            return validated(Look, data["look"])
        except ValueError as error:
            raise _unreadable(f"its look is not valid: {error}") from None
    notes = tuple(f"Assumed by the model: {line}" for line in _lines(data.get("assumptions")))
    written = data[given[0]]
    if isinstance(written, str):
        return Plan("llm", sql=re.sub(r"\A```\w*\s|```\Z", "", written.strip()).strip(), notes=notes)
    try:
        return Plan("llm", query=query_from_json(written), notes=notes)
    except ValueError as error:
        raise _unreadable(f"its query is not valid: {error}") from None


def _lines(value: object) -> list[str]:
    return [_line(each) for each in (value if isinstance(value, list) else [value])[:10] if each]


def _line(value: object) -> str:
    return " ".join(str(value).encode(errors="replace").decode().split())[:500]


def _unreadable(reason: str) -> Stop:
    return Stop("error", "syntax", f"The model's reply cannot be read: {reason}.")
