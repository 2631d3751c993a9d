"""The dashboards and other uses that the project declares."""

from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json

GENERATED_EXPOSURES_FILE = "_t2sql_exposures.yml"


def read_exposures(draft: Draft, manifest: Json) -> None:
    """Those that `t2sql docs` wrote are left out: each only stands for a verified question."""
    for node in (manifest.get("exposures") or {}).values():
        if not node["original_file_path"].endswith(GENERATED_EXPOSURES_FILE):
            models = (draft.names[key] for key in _ancestors(node, manifest) if key in draft.names)
            draft.catalog.exposures[node["name"]] = tuple(sorted(models))


def _ancestors(exposure: Json, manifest: Json) -> set[str]:
    """Its parents, and through any metrics theirs."""
    between = (manifest.get("metrics") or {}) | (manifest.get("semantic_models") or {})
    found: set[str] = set()
    waiting = [exposure]
    while waiting:
        fresh = set(waiting.pop()["depends_on"].get("nodes") or ()) - found
        found |= fresh
        waiting += [between[key] for key in fresh if key in between]
    return found
