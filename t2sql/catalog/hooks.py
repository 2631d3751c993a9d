"""Finds the tables that hooks may write to. The SQL of such a model does not describe all of its rows."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.model_sql import macros_called
from t2sql.catalog.types import relation_parts

_UPKEEP = re.compile(
    r"\s*(grant|revoke|analyze|vacuum|optimize|comment|create\s+(unique\s+)?index)\b[^;]*;?\s*", re.IGNORECASE
)
# The target of a statement that adds or changes rows. A DELETE can't break a key.
_TARGET = re.compile(
    r"\b(?:insert|merge|update|copy|replace|rename\s+to|swap\s+with)\s+"
    r"(?:(?:or|replace|ignore|into|overwrite|only|table|view)\s+)*((?:\{\{.*?\}\}|[^\s(;])+)",
    re.DOTALL,
)
_NAMED_BY_JINJA = re.compile(r"\{\{-?\s*(this\s*-?\}\}|(ref|source)\s*\(\s*['\"])")
_QUOTED_NAME = re.compile(r"['\"]([\w.]+)['\"]")
_WORD = re.compile(r"\w+")


def read_hooks(draft: Draft, manifest: Json) -> None:
    macros = manifest.get("macros") or {}
    code_of = cache(lambda sql, called: _with_macros(sql, called, macros))  # Many models share a hook.
    writers: dict[str, set[str]] = defaultdict(set)  # the code that may write to a table, by its name
    own: dict[str, set[str]] = defaultdict(set)
    for key, node in manifest["nodes"].items():
        config = node.get("config") or {}
        before, after = (
            [hook.get("sql", "") for hook in config.get(f"{when}-hook") or []] for when in ("pre", "post")
        )
        on_run = [node["raw_code"]] if node["resource_type"] == "operation" else []
        used = (node.get("depends_on") or {}).get("macros") or []
        for sql in (*before, *after, *on_run):
            code = code_of(sql, tuple(macro for macro in used if macro.rpartition(".")[2] in sql))
            # A model's own post-hook gets no benefit of the doubt.
            if key in draft.names and sql in after and not _UPKEEP.fullmatch(sql):
                own[draft.names[key]].add(code)
            for name in _written_names(code) - {"this"}:
                writers[name].add(f"{code}\n{node.get('alias') or ''}".lower())  # It may read `this`.
    for name, model in list(draft.catalog.models.items()) if own or writers else ():
        table = relation_parts((model.relation or "").lower())[-1:]
        if hooks := own[name].union(*(writers.get(each, ()) for each in (name.lower(), *table))):
            draft.update(name, hooks=tuple(sorted(hooks)))


def _with_macros(sql: str, called: tuple[str, ...], macros: Json) -> str:
    bodies = (macro["macro_sql"] for macro in macros_called({"depends_on": {"macros": called}}, macros))
    return "\n".join((sql, *bodies)).lower()


@lru_cache(maxsize=256)
def _written_names(code: str) -> frozenset[str]:
    """The words of each target. Where a variable holds one, any name that the code quotes may be it."""
    targets = _TARGET.findall(code)
    if any(target.endswith("}}") and not _NAMED_BY_JINJA.search(target) for target in targets):
        targets += _QUOTED_NAME.findall(code)
    return frozenset(word for target in targets for word in _WORD.findall(target))
