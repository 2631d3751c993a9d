"""Reading the JSON files that dbt writes."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2sql.errors import SetupError

Json = dict[str, Any]

OLDEST_MANIFEST = 12  # dbt 1.8
NEWEST_MANIFEST = 12


def read_manifest(folder: Path) -> Json:
    path = folder / "manifest.json"
    manifest = _read_json(path)
    version = schema_version(manifest)
    if version is None or not isinstance(manifest.get("nodes"), dict):
        raise SetupError(f"{path} is not a dbt manifest. Run `dbt parse` to write it again.")
    if version < OLDEST_MANIFEST:
        raise SetupError(
            f"dbt {manifest['metadata'].get('dbt_version')} wrote {path}, and t2sql reads none older "
            "than 1.8. Upgrade dbt, and run `dbt parse`."
        )
    return manifest


def schema_version(manifest: Json) -> int | None:
    metadata = manifest["metadata"] if isinstance(manifest.get("metadata"), dict) else {}
    found = re.search(r"/manifest/v(\d{1,9})(\.json)?$", str(metadata.get("dbt_schema_version")))
    return int(found[1]) if found else None


def dbt_version_in(folder: Path) -> tuple[int, ...]:
    """From the start of the manifest, which may be large and out of date. Empty if unknown."""
    with suppress(OSError), (folder / "manifest.json").open("rb") as file:
        if found := re.search(rb'"dbt_version": *"(\d+)\.(\d+)\.(\d+)', file.read(2000)):
            return tuple(map(int, found.groups()))
    return ()


def read_optional(path: Path) -> Json:
    return _read_json(path) if path.is_file() else {}


def _read_json(path: Path) -> Json:
    advice = "Delete it, or run dbt to write it again."
    try:
        data = json.loads(path.read_text("utf-8-sig"), object_hook=_without_blanks)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is broken: {error}. {advice}") from error
    if not isinstance(data, dict):
        raise SetupError(f"{path} is broken: it is not a JSON object. {advice}")
    return data


def _without_blanks(item: Json) -> Json:
    """A column or a node's config, without its unset keys. They are half the memory of a large manifest."""
    if "quote" in item and "constraints" in item:
        config = item.get("config")
        if isinstance(config, dict) and not any(config.values()):
            del item["config"]
    elif "materialized" not in item or "enabled" not in item:
        return item
    return {key: value for key, value in item.items() if value or value in (False, "")}
