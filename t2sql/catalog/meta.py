"""Our keys in a node's or a column's `meta`."""

from typing import Any

from t2sql.text import nearest

Json = dict[str, Any]

_KEYS = ("synonyms", "sensitivity", "additive", "level", "currency", "grain", "entity", "date", "unit")
_TRUE = ("true", "yes", "1")
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(("false", "no", "0"), False)


def has_any(item: Json) -> bool:
    """Whether it has meta or tags at all."""
    config = item.get("config") or {}
    return bool(item.get("meta") or item.get("tags") or config.get("meta") or config.get("tags"))


def synonyms(item: Json) -> tuple[str, ...]:
    return words(item, "synonyms")


def sensitivity(item: Json) -> frozenset[str]:
    labels = {"pii" if label.lower() == "true" else label.lower() for label in words(item, "sensitivity")}
    flagged = any(str(meta.get("contains_pii")).lower() in _TRUE for meta in _metas(item))
    if flagged or "pii" in map(str.lower, tags(item)):
        labels.add("pii")
    return frozenset(labels - {"false"})


def additive(item: Json) -> bool | None:
    """False lets a sum repeat the column, so a word that is neither must not count as that."""
    return _TRUTH.get(word(item, "additive") or "")


def word(item: Json, name: str) -> str | None:
    """The one value of a key, in lower case."""
    return next((text.lower() for text in reversed(words(item, name))), None)


def level(item: Json) -> tuple[bool | None, str | None]:
    """Whether it is a level, and the date column if one is named in place of `true`."""
    if not (given := word(item, "level")):
        return None, None
    return (_TRUTH[given], None) if given in _TRUTH else (True, given)


def tags(item: Json) -> tuple[str, ...]:
    found = as_list(item.get("tags")) + as_list((item.get("config") or {}).get("tags"))
    return tuple(dict.fromkeys(map(str, found)))


def words(item: Json, name: str) -> tuple[str, ...]:
    """`t2sql: {name: ..}` and `t2sql.name: ..` mean the same, and one value may stand for a list."""
    found: list[Any] = []
    for meta in _metas(item):
        ours = meta.get("t2sql")
        found += as_list(meta.get(f"t2sql.{name}"))
        found += as_list(ours.get(name)) if isinstance(ours, dict) else []
    return tuple(dict.fromkeys(text for word in found if (text := str(word).strip())))


def misspelt_key(item: Json) -> tuple[str, str] | None:
    """A key of ours as it was written, and as it was meant. A misspelt label would hide nothing."""
    for meta in _metas(item):
        ours = meta.get("t2sql")
        written = [str(key).removeprefix("t2sql.") for key in meta if str(key).startswith("t2sql.")]
        for key in [*written, *(map(str, ours) if isinstance(ours, dict) else ())]:
            if key not in _KEYS and (close := nearest(key, _KEYS, 0.6)):
                return key, close[0]
    return None


def _metas(item: Json) -> list[Json]:
    places = (item.get("source_meta"), item.get("meta"), (item.get("config") or {}).get("meta"))
    return [meta for meta in places if meta and isinstance(meta, dict)]


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
