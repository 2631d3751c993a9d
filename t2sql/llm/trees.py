"""Comparing one attempt with another, by syntax tree and not by spelling."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import ErrorLevel, exp

from t2sql.answer import Plan
from t2sql.check.rejection import Rejected
from t2sql.check.syntax.parse import parse as parse_script
from t2sql.check.syntax.script import Script
from t2sql.llm.query_json import query_to_json
from t2sql.query.types import Compare, Period, Query, Threshold
from t2sql.query.walk import nodes_of

_REF = re.compile(r"""\{\{\s*ref\(\s*['"](\w+)['"]\s*\)\s*\}\}""")


@dataclass(frozen=True)
class Outline:
    """What the repair rules need to know about a plan."""

    text: str  # the same for every spelling of one tree
    filter_values: tuple[str, ...]
    limits: tuple[int, ...]  # a sample counts as a limit of 0


def outline_of(plan: Plan, dialect: str) -> Outline:
    if plan.query:
        return _outline_of_query(plan.query)
    tree = parse(plan.sql or "", dialect)
    if tree is None:
        return Outline(" ".join((plan.sql or "").lower().split()), (), ())
    filters = (exp.Where, exp.Having, exp.Qualify, exp.Join, exp.Case, exp.If)
    values = [node.name for node in tree.find_all(exp.Literal) if node.find_ancestor(*filters)]
    limits = [
        int(count.name)
        for node in tree.find_all(exp.Limit, exp.Fetch)
        for count in node.find_all(exp.Literal)
        if count.name.isdecimal()
    ]
    limits += [0 for _ in tree.find_all(exp.TableSample)]
    return Outline(_text(tree, dialect), tuple(values), tuple(limits))


def difference(before: str | None, after: str | None, dialect: str) -> str:
    """The clauses that one query has and the other lacks."""
    trees = [tree for sql in (before, after) if (tree := parse(sql or "", dialect))]
    if len(trees) < 2:
        return ""
    old, new = (dict.fromkeys(_clauses(tree, dialect)) for tree in trees)
    changes = [f"- {clause}" for clause in old if clause not in new]
    return "\n".join(changes + [f"+ {clause}" for clause in new if clause not in old])


def parse(sql: str, dialect: str) -> exp.Expr | None:
    """None unless it is one read-only query."""
    try:
        return parse_script(Script(sql, dialect)).nodes[0]
    except Rejected:
        return None


def _outline_of_query(query: Query) -> Outline:
    values: list[object] = []
    for node in nodes_of(query):
        match node:
            case Compare():
                values += node.values
            case Period():
                values += filter(None, (node.start, node.end))
            case Threshold() if not isinstance(node.value, Query):
                values.append(node.value)
    limits = [node.limit for node in nodes_of(query) if isinstance(node, Query) and node.limit is not None]
    return Outline(
        json.dumps(query_to_json(query), ensure_ascii=False), tuple(map(str, values)), tuple(limits)
    )


def _clauses(tree: exp.Expr, dialect: str) -> Iterator[str]:
    for select in tree.find_all(exp.Select):
        yield from (f"SELECT {_text(column, dialect)}" for column in select.expressions)
        if where := select.args.get("where"):
            tests = where.this.flatten() if isinstance(where.this, exp.And) else [where.this]
            yield from (f"WHERE {_text(test, dialect)}" for test in tests)
        for part in select.iter_expressions():
            if part.arg_key not in ("expressions", "where") and not isinstance(part, exp.With):
                yield _text(part, dialect)


def _text(node: exp.Expr, dialect: str) -> str:
    text = node.sql(dialect, normalize=True, comments=False, unsupported_level=ErrorLevel.IGNORE)
    return _REF.sub(r"\1", text)
