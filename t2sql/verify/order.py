"""Which order of rows a case asks for."""

import sqlglot
from sqlglot import exp

from t2sql.answer import Answer
from t2sql.language.tokens import normalize, tokenize
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.present.cells import is_number
from t2sql.verified.entry import Entry

_ORDERING = ("rank", "sort", "direction")


def sorted_by(entry: Entry, expected: Answer, dialect: str) -> list[int]:
    """The columns of the outermost ORDER BY; or all of them, if it starts with one that is not shown.

    An ascending sort by text or date is mere tidiness, unless the question asks for an order.
    """
    sql, everything = expected.sql or "", list(range(len(expected.columns)))
    if entry.ordered is False or len(expected.rows) < 2:
        return []
    query = sqlglot.parse_one(sql, dialect)
    while isinstance(query, exp.Subquery) and not query.args.get("order"):
        query = query.this
    keys = query.args["order"].expressions if query.args.get("order") else []
    places = []
    for key in keys:
        if (place := _place(key.this, query, expected.columns)) is None:
            break
        places.append(place)
    if entry.ordered or (keys and (keys[0].args.get("desc") or _asks_for_order(entry.question))):
        return places or everything
    return places if places and any(is_number(row[places[0]]) for row in expected.rows) else []


def _asks_for_order(question: str) -> bool:
    tokens, grammar = tokenize(normalize(question)), vocabulary(detect_language(question)).grammar
    at = 0
    while at < len(tokens):  # By the longest phrase, so that "at least" is not "least".
        at, (tag, _) = max(grammar.at(tokens, at), default=(at + 1, ("", "")))
        if tag in _ORDERING:
            return True
    return False


def _place(key: exp.Expr, query: exp.Expr, columns: tuple[str, ...]) -> int | None:
    if key.is_int:
        return int(key.name) - 1
    names = [name.lower() for name in columns]
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in names:
        return names.index(key.name.lower())
    shown = [each.unalias() for each in query.selects] if isinstance(query, exp.Query) else []
    if len(shown) == len(columns) and key in shown:
        return shown.index(key)
    is_shown = isinstance(key, exp.Column) and names.count(key.name.lower()) == 1
    return names.index(key.name.lower()) if is_shown else None
