"""Which cases a change can reach, from an earlier manifest. In doubt a case is run."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from t2sql.catalog.search.words import terms
from t2sql.errors import SetupError
from t2sql.files import digest, read_text
from t2sql.project.artifacts import Json, read_artifacts, read_manifest
from t2sql.verified.entry import BadEntry
from t2sql.verified.files import find_files
from t2sql.verify.baseline import Baseline
from t2sql.verify.cases import Case
from t2sql.workspace import Workspace

_SECTIONS = ("nodes", "sources", "macros", "semantic_models", "metrics", "saved_queries")
# These differ by the target, the time and the dbt command, with no change to the project.
_INCIDENTAL = (
    *("created_at", "compiled", "extra_ctes", "build_path", "root_path", "deferred", "defer_relation"),
    *("database", "schema", "relation_name", "node_relation", "unrendered_config", "depends_on", "contract"),
    *("metadata", "exports", "config_call_dict", "functions", "refs", "sources"),
)
_WORDS = ("name", "label", "description", "synonyms", "values")
_OF_A_MODEL = ("test", "semantic_model", "metric", "saved_query")


def reached(
    workspace: Workspace, cases: Sequence[Case], state: Path, baseline: Baseline | None
) -> list[Case]:
    before = _things(_read_state(state))
    if baseline and baseline.setup != setup_digest(workspace):
        return list(cases)
    now = _things(read_artifacts(workspace.project, workspace.state.inputs, workspace.progress).manifest)
    changed = {
        key for key in before.keys() | now.keys() if _essence(before.get(key)) != _essence(now.get(key))
    }
    affected = _affected(changed, before | now)
    models = {name for name, model in workspace.catalog.models.items() if model.unique_id in affected}
    words = {word for key in changed for word in _changed_words(before.get(key), now.get(key))}

    def is_reached(case: Case) -> bool:
        record = baseline.questions.get(case.id) if baseline else None
        if isinstance(case.entry, BadEntry) or (
            baseline and not (record and record.fingerprint == case.fingerprint)
        ):
            return True
        if not affected:
            return False
        used = _expected_models(case, workspace)
        if not used or not words.isdisjoint(terms(case.question)):
            return True
        used |= set(record.models if record else ())
        return bool(used & models or used - workspace.catalog.models.keys())

    return list(filter(is_reached, cases))


def setup_digest(workspace: Workspace) -> str:
    """The same on every machine."""
    from importlib.metadata import version

    settings = workspace.settings
    verified = [read_text(path) for path in find_files(workspace.project, settings, "verified")]
    llm = {name: value for name, value in vars(settings.llm).items() if name not in ("cache", "api_base")}
    access = settings.role, settings.access, settings.roles
    others = settings.model, settings.today, settings.timezone, settings.limits
    return digest(version("t2sql"), workspace.project.config.get("vars"), access, others, llm, verified)


def _read_state(state: Path) -> Json:
    folder = state.parent if state.name == "manifest.json" else state
    if not (folder / "manifest.json").is_file():
        raise SetupError(
            f"No manifest.json in {folder}. --state takes the target folder of an earlier dbt run."
        )
    return read_manifest(folder)


def _things(manifest: Json) -> dict[str, Json]:
    return {key: thing for section in _SECTIONS for key, thing in (manifest.get(section) or {}).items()}


def _essence(thing: Json | None) -> str | None:
    if thing is None or "macro_sql" in thing:
        return str(thing["macro_sql"]) if thing else None

    def kept(part: Json) -> Json:
        return {key: value for key, value in part.items() if not key.startswith(_INCIDENTAL)}

    return json.dumps(kept(thing) | {"config": kept(thing.get("config") or {})}, sort_keys=True)


def _affected(changed: set[str], things: dict[str, Json]) -> set[str]:
    """All that is built from what changed; and the models that a changed test or metric is about."""
    parents = {
        key: [name for names in (thing.get("depends_on") or {}).values() for name in names if name in things]
        for key, thing in things.items()
    }
    children = defaultdict(list)
    for key, names in parents.items():
        for name in names:
            children[name].append(key)

    def is_about_models(key: str) -> bool:
        return key.partition(".")[0] in _OF_A_MODEL

    edited = _closure(changed, {key: names for key, names in children.items() if key.startswith("macro.")})
    about = _closure(edited, {key: names for key, names in parents.items() if is_about_models(key)})
    described = {key for key in about if not key.startswith("macro.")}
    return _closure(described, children)


def _closure(start: set[str], links: dict[str, list[str]]) -> set[str]:
    found, waiting = set(start), list(start)
    while waiting:
        fresh = set(links.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


def _changed_words(before: Json | None, now: Json | None) -> set[str]:
    """A name, synonym or description that came or went can change how any question with its words is read."""
    old, new = (set(_texts(thing or {})) for thing in (before, now))
    thing = now or before or {}
    if thing.get("resource_type") == "macro":
        return set()
    if thing.get("resource_type") == "test":
        return set(terms(" ".join(set(_texts(thing.get("test_metadata", {}).get("kwargs", {}))))))
    return {term for text in old ^ new for term in terms(text)}


def _texts(value: Any, wanted: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, str(key).rpartition(".")[2] in _WORDS)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, wanted)
    elif wanted and isinstance(value, str):
        yield value


def _expected_models(case: Case, workspace: Workspace) -> set[str]:
    """Empty if it has no SQL, or SQL that does not resolve."""
    sql = case.sql(workspace.settings.current_date())
    report = workspace.checker.check(sql, grain=False) if sql else None
    return set(report.models) if report and report.sql else set()
