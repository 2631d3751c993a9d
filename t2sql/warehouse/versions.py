"""A relation's version: text that changes whenever its rows may have. None means that we cannot tell."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from t2sql.files import digest

Name = tuple[str, ...]  # [database, ]schema, table

# Past this many look-ups, counting a key's rows again is likely to be cheaper.
_MAX_RELATIONS = 30
_VOLATILE = re.compile(
    r"(?i)\b(?:current_(?:date|time|local)\w*|localtime(?:stamp)?|sysdate|systimestamp|(?:table|using )sample"
    r"|(?:now|today|age|getdate|curdate|timeofday|get_current_\w+|unix_timestamp|rand[n]?|random\w*|\w*uuid\w*"
    r"|(?:clock|statement|transaction)_timestamp|nextval|shuffle|sample)\"?\s*\()"
)


@dataclass(frozen=True)
class View:
    sql: str


def is_volatile(sql: str) -> bool:
    """Whether it may read the clock or chance, and so give other rows from the same tables."""
    return bool(_VOLATILE.search(sql))


def version_through_views(
    name: Name, look_up: Callable[[Name], View | str | None], dialect: str
) -> str | None:
    """`look_up` gives a table's own version, or a view's SQL."""
    found: dict[Name, View | str] = {}
    waiting = [name]
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        if len(found) == _MAX_RELATIONS or (state := look_up(name)) is None:
            return None
        found[name] = state
        if isinstance(state, View):
            if (read := _tables_read(state.sql, dialect)) is None:
                return None
            waiting += [(*name[: -len(parts)], *parts) for parts in read]
    return digest(sorted(found.items()))


def _tables_read(sql: str, dialect: str) -> list[Name] | None:
    """None if it may read anything else. A function that sqlglot does not know may hide a query."""
    try:
        statement = sqlglot.parse_one(sql, dialect=dialect)
        query = statement.expression if isinstance(statement, exp.Create) else statement
        if is_volatile(sql) or not isinstance(query, exp.Query) or query.find(exp.Anonymous):
            return None
        sources = [source for scope in traverse_scope(query) for source in scope.sources.values()]
    except (SqlglotError, RecursionError):
        return None
    tables = [source for source in sources if isinstance(source, exp.Table)]
    if not all(isinstance(table.this, exp.Identifier) for table in tables):
        return None
    return [tuple(part.name for part in table.parts) for table in tables]
