"""What makes a model or a metric the same in two manifests, whichever target each was written for."""

from collections import defaultdict
from functools import cache

from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.model_sql import macros_called
from t2sql.catalog.nodes import relation_nodes
from t2sql.catalog.types import Digests
from t2sql.files import digest

# These say where a relation is kept and how it is described, not which rows it has.
_NO_BEARING_ON_ROWS = ("database", "schema", "alias", "tags", "meta", "docs", "persist_docs", "grants")
_OF_A_TEST = ("severity", "where", "warn_if", "error_if", "fail_calc", "limit")
_OF_A_SEMANTIC_MODEL = ("entities", "measures", "dimensions", "defaults", "primary_entity")
_OF_A_METRIC = ("type", "type_params", "filter", "time_granularity")


def read_digests(draft: Draft, manifest: Json) -> None:
    macros = manifest.get("macros") or {}

    @cache  # Many nodes call the same macros.
    def of_macro(name: str) -> str:
        called = macros_called({"depends_on": {"macros": [name]}}, macros)
        return digest(sorted(macro["macro_sql"] for macro in called))

    declared = defaultdict(list)
    for node in manifest["nodes"].values():
        if node["resource_type"] == "test":
            settings = _values(node.get("config") or {}, _OF_A_TEST)
            test = digest(node["unique_id"], settings, node.get("checksum"))
            for tested in [node["attached_node"]] if node.get("attached_node") else _parents(node):
                declared[tested].append(test)
    for node in (manifest.get("semantic_models") or {}).values():
        for described in _parents(node):
            declared[described].append(digest(_values(node, _OF_A_SEMANTIC_MODEL)))
    for node in relation_nodes(manifest):
        given = node.get("unrendered_config") or {}
        config = sorted((key, repr(value)) for key, value in given.items() if key not in _NO_BEARING_ON_ROWS)
        draft.catalog.digests[draft.names[node["unique_id"]]] = Digests(
            code=digest(node.get("checksum"), config, node.get("identifier")),
            macros={name: of_macro(name) for name in _parents(node, "macros")},
            declarations=digest(sorted(declared[node["unique_id"]]), _claims(node)),
        )
    draft.catalog.metric_digests.update(_of_metrics(manifest))


def _claims(node: Json) -> list[object]:
    """What the model and its columns declare other than by tests."""
    items = (node, *(node.get("columns") or {}).values())
    claims = ((it["name"], it.get("meta"), it.get("constraints"), it.get("data_type")) for it in items)
    return [claim for claim in claims if any(claim[1:])]


def _of_metrics(manifest: Json) -> dict[str, str]:
    """Each covers the metrics and the semantic models that the metric is computed from."""
    metrics = manifest.get("metrics") or {}
    known = {
        key: digest(_values(node, _OF_A_SEMANTIC_MODEL))
        for key, node in (manifest.get("semantic_models") or {}).items()
    }

    def of(key: str) -> str:
        if key not in known:
            known[key] = ""  # ends a cycle
            node = metrics.get(key, {})
            known[key] = digest(_values(node, _OF_A_METRIC), sorted(map(of, _parents(node))))
        return known[key]

    return {node["name"]: of(key) for key, node in metrics.items()}


def _parents(node: Json, kind: str = "nodes") -> list[str]:
    return (node.get("depends_on") or {}).get(kind) or []


def _values(node: Json, keys: tuple[str, ...]) -> list[object]:
    return [node.get(key) for key in keys]
