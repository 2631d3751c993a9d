"""Keys, joins and values that tests, constraints and configuration declare."""

import re
from dataclasses import dataclass

from sqlglot import exp

from t2sql.catalog import meta
from t2sql.catalog.calls import resolve_call
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json, as_list
from t2sql.catalog.nodes import relation_nodes, snapshot_column
from t2sql.catalog.singular_tests import uniqueness_in
from t2sql.catalog.types import DISABLED, Join, Key, Validity, relation_parts

# Unique values of such an expression mean unique inputs, because only a NULL input makes it NULL.
_KEEPS_VALUES = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Paren, exp.DPipe, exp.Concat, exp.ConcatWs, exp.Add),
    *(exp.Coalesce, exp.Cast, exp.DataType, exp.DataTypeParam, exp.Lower, exp.Upper, exp.Trim, exp.MD5),
)


@dataclass(frozen=True)
class _Test:
    model: str
    package: str
    arguments: Json
    source: str
    where: str | None
    weakness: str | None


def read_declarations(draft: Draft, manifest: Json) -> None:
    disabled = [node for nodes in (manifest.get("disabled") or {}).values() for node in nodes]
    for node in (*manifest["nodes"].values(), *disabled):
        read = _READERS.get((node.get("test_metadata") or {}).get("name", ""))
        if read and (test := _test(node, draft)):
            read(test, draft)
        elif node["resource_type"] == "test" and not node.get("test_metadata"):
            _read_singular_test(node, draft)
    for node in relation_nodes(manifest):
        model = draft.names[node["unique_id"]]
        _read_constraints(node, model, draft)
        _read_configured_keys(node, model, draft)


def _test(node: Json, draft: Draft) -> _Test | None:
    given = node["test_metadata"].get("kwargs") or {}
    arguments = {**given, **(given.get("arguments") or {}), "column_name": given.get("column_name")}
    model = draft.names.get(node.get("attached_node") or "")
    if model is None and (call := re.search(r"\b(ref|source)\([^()]*\)", str(given.get("model")))):
        found = resolve_call(call[0], draft.catalog, node["package_name"])
        model = found.name if found else None
    if model is None:
        return None
    config = node.get("config") or {}
    filters = [config.get("where"), *map(arguments.get, ("where", "row_condition", "from_condition"))]
    filters = [str(condition) for condition in filters if condition]
    where = " and ".join(f"({f})" for f in filters) if len(filters) > 1 else next(iter(filters), None)
    weakness = _weakness(config)
    return _Test(model, node["package_name"], arguments, f"test {node['name']}", where, weakness)


def _weakness(config: Json) -> str | None:
    def setting(name: str, default: str) -> str:
        return str(config.get(name) or default).replace(" ", "").lower()

    if config.get("enabled") is False:
        return DISABLED
    if setting("severity", "error") != "error":
        return "its severity is warn"
    strict = setting("error_if", "!=0") in ("!=0", "<>0", ">0", ">=1") and config.get("limit") != 0
    if not strict or setting("fail_calc", "count(*)") != "count(*)":
        return "it tolerates some failures"
    return None


def _read_unique(test: _Test, draft: Draft) -> None:
    lists = ("combination_of_columns", "column_list", "column_names")
    listed = next((test.arguments[name] for name in lists if test.arguments.get(name)), None)
    columns = _key_columns(as_list(listed or test.arguments["column_name"]), test.model, draft)
    # The dbt_utils test groups by its columns, so NULLs count as equal.
    nulls_distinct = "combination_of_columns" not in test.arguments
    draft.add_key(test.model, Key(columns, test.source, test.where, nulls_distinct, test.weakness))


def _read_singular_test(node: Json, draft: Draft) -> None:
    if found := uniqueness_in(node, draft):
        columns, weakness = _key_columns([*found.columns], found.model, draft), _weakness(node["config"])
        draft.add_key(
            found.model, Key(columns, f"test {node['name']}", found.where, found.nulls_distinct, weakness)
        )


def _read_not_null(test: _Test, draft: Draft) -> None:
    column = draft.column_name(test.model, str(test.arguments["column_name"] or ""))
    if column and not test.where and not test.weakness:
        draft.update_column(test.model, column, not_null=True)


def _read_accepted_values(test: _Test, draft: Draft) -> None:
    column = draft.column_name(test.model, str(test.arguments["column_name"] or ""))
    values = test.arguments.get("values") or test.arguments.get("value_set")
    if column and isinstance(values, list) and not test.where and not test.weakness:
        quoted = test.arguments.get("quote", True)
        texts = [str(value) if quoted else str(value).strip("'") for value in values if value is not None]
        if not any("{{" in text for text in texts):
            draft.update_column(
                test.model, column, accepted_values=tuple(t.replace("''", "'") for t in texts)
            )


def _read_relationship(test: _Test, draft: Draft) -> None:
    arguments = test.arguments
    parent = _referenced(str(arguments.get("to")), test.package, draft)
    if parent and test.weakness != DISABLED:
        ends = [arguments["column_name"]], [arguments.get("field")]
        _add_join(draft, test.model, parent, ends, test.source, not test.where and not test.weakness)


def _read_constraints(node: Json, model: str, draft: Draft) -> None:
    constraints = list(node.get("constraints") or [])
    for column in (node.get("columns") or {}).values():
        constraints += [{**each, "columns": [column["name"]]} for each in column.get("constraints") or []]
    enforced = bool(((node.get("config") or {}).get("contract") or {}).get("enforced"))
    weakness = None if enforced else "the model's contract is not enforced"
    for constraint in constraints:
        kind, names = constraint.get("type"), constraint.get("columns") or []
        source = f"{str(kind).replace('_', ' ')} constraint on {model}"
        columns = _key_columns(names, model, draft)
        if kind in ("primary_key", "unique"):
            draft.add_key(model, Key(columns, source, None, kind == "unique", weakness))
        if kind in ("primary_key", "not_null") and enforced:
            for name in columns:
                draft.update_column(model, name, not_null=True)
        if kind == "foreign_key":
            to, to_columns = _foreign_end(constraint)
            if parent := _referenced(to, node["package_name"], draft):
                _add_join(draft, model, parent, (names, to_columns), source, enforced)


def _foreign_end(constraint: Json) -> tuple[str, list[object]]:
    """Before dbt 1.9 there was only `expression: schema.table (column)`."""
    if older := re.fullmatch(r"(.+?)\s*\(([^()]+)\)\s*", constraint.get("expression") or ""):
        return older[1], [name.strip() for name in older[2].split(",")]
    return str(constraint.get("to")), constraint.get("to_columns") or []


def _read_configured_keys(node: Json, model: str, draft: Draft) -> None:
    stated = _key_columns(list(meta.words(node, "grain")), model, draft)
    draft.add_key(model, Key(stated, f"t2sql.grain of {model}", nulls_distinct=False))
    config = node.get("config") or {}
    columns = _key_columns(as_list(config.get("unique_key")), model, draft)
    source = f"unique_key of {model}"
    if node["resource_type"] == "snapshot" and columns:
        valid_to, still_valid = snapshot_column(node, "dbt_valid_to"), config.get("dbt_valid_to_current")
        is_open = f"{valid_to} = {still_valid}" if still_valid else f"{valid_to} is null"
        draft.add_key(model, Key(columns, source, is_open))
        valid_from = snapshot_column(node, "dbt_valid_from").lower()
        draft.add_key(model, Key(columns | {valid_from}, source))
        draft.update(model, validity=Validity(columns, valid_from, valid_to.lower()))
    elif config.get("materialized") == "incremental":
        draft.add_key(model, Key(columns, source, weakness="dbt does not test an incremental unique_key"))


def _key_columns(texts: list[object], model: str, draft: Draft) -> frozenset[str]:
    """Empty unless unique values of all of `texts` prove that their columns are unique."""
    columns: set[str] = set()
    if None in texts:
        return frozenset()
    for text in map(str, texts):
        if draft.column_name(model, text) is None:
            tree = draft.parse(text)
            if tree is None or not all(type(node) in _KEEPS_VALUES for node in tree.walk()):
                return frozenset()
        columns.update(draft.columns_in(model, text))
    return frozenset(columns)


def _referenced(text: str, package: str, draft: Draft) -> str | None:
    """A constraint's `to` is a `ref()` before a build, and a relation after it."""
    call = text.strip().removeprefix("{{").removesuffix("}}")
    found = resolve_call(call, draft.catalog, package) or draft.catalog.by_relation(*relation_parts(text))
    return found.name if found else None


def _add_join(
    draft: Draft,
    child: str,
    parent: str,
    ends: tuple[list[object], list[object]],
    source: str,
    enforced: bool,
) -> None:
    own, other = (
        tuple(draft.column_name(model, str(name or "")) or "" for name in names)
        for model, names in zip((child, parent), ends, strict=True)
    )
    if own and len(own) == len(other) and all(own + other):
        draft.add_join(Join(child, own, parent, other, source, enforced))


_READERS = {
    **dict.fromkeys(("unique", "unique_where", "unique_combination_of_columns"), _read_unique),
    **dict.fromkeys(
        ("expect_column_values_to_be_unique", "expect_compound_columns_to_be_unique"), _read_unique
    ),
    **dict.fromkeys(("not_null", "expect_column_values_to_not_be_null"), _read_not_null),
    **dict.fromkeys(("accepted_values", "expect_column_values_to_be_in_set"), _read_accepted_values),
    **dict.fromkeys(("relationships", "relationships_where"), _read_relationship),
}
