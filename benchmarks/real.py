"""Whole commands on real projects, given by path. Each is copied first, so that none is changed."""

import json
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.cold import DBT_OPTIONS
from benchmarks.projects import dbt
from benchmarks.timing import Command, Row, medians
from t2sql.files import cache_dir

_OUTER_JOIN = re.compile(r"\bleft (outer )?join\b", re.IGNORECASE)
_FINDINGS_ALLOWED = (0, 1)


def model_checks(source: Path, folder: Path, dblect: str | None, rounds: int) -> Iterator[Row]:
    """`source` is a compiled project."""
    root = _copy(source, folder)
    name = f"{source.name}, {len(_own_models(root)):,} models"
    grainguard = Command(root, lambda _: ("grainguard", "check", "."), _FINDINGS_ALLOWED)
    everything = ("t2sql", "check", "--select", "*")

    def with_empty_cache(_: int) -> tuple[str, ...]:
        shutil.rmtree(cache_dir() / "projects", ignore_errors=True)
        return everything

    first = Command(root, with_empty_cache, _FINDINGS_ALLOWED)
    peer = Command(root, lambda _: (dblect, "check", "."), _FINDINGS_ALLOWED) if dblect else grainguard
    own, theirs = medians(rounds, first, peer)
    peer_name, goal = ("dblect", 2) if dblect else ("grainguard", None)
    yield Row(f"`check` with an empty cache, {name}", own, peer_name, theirs, goal, first.megabytes())
    again = Command(root, lambda _: everything, _FINDINGS_ALLOWED)
    own, theirs = medians(rounds, again, grainguard)
    yield Row(f"`check` again, {name}", own, "grainguard", theirs, 3, again.megabytes())
    yield _after_one_edit(root, name, grainguard, rounds)


def cold_run(source: Path, query: Path, folder: Path, rounds: int) -> Row:
    """`source` is a built project."""
    root, sql = _copy(source, folder), query.read_text("utf-8")
    ours = Command(root, lambda _: ("t2sql", "run", query.resolve()))
    peer = Command(root, lambda _: ("dbt", "show", "--inline", sql, *DBT_OPTIONS))
    own, theirs = medians(rounds, ours, peer)
    return Row(f"cold `run`, {source.name}", own, "`dbt show --inline`", theirs, 4, ours.megabytes())


def _after_one_edit(root: Path, name: str, grainguard: Command, rounds: int) -> Row:
    """Each round starts from the cache that a check of the unedited project left."""
    caches, before, state = cache_dir() / "projects", root.parent / "cache", root.parent / "state"
    shutil.copytree(root / "target", state, ignore=shutil.ignore_patterns("compiled"))
    shutil.copytree(caches, before)
    path = root / _typical_model(root)
    path.write_text(_OUTER_JOIN.sub("inner join", path.read_text("utf-8"), count=1), "utf-8")
    dbt(root, "compile", "--exclude", "resource_type:test")

    def arguments(_: int) -> tuple[object, ...]:
        shutil.rmtree(caches)
        shutil.copytree(before, caches)
        return "t2sql", "check", "--state", state

    ours = Command(root, arguments, _FINDINGS_ALLOWED)
    own, theirs = medians(rounds, ours, grainguard)
    return Row(f"`check --state` after one edit, {name}", own, "grainguard", theirs, 2, ours.megabytes())


def _typical_model(root: Path) -> str:
    """Of the models with an outer join, the one with the median number of descendants."""
    models = _own_models(root)
    children = json.loads((root / "target" / "manifest.json").read_text("utf-8"))["child_map"]

    @cache
    def descendants(node: str) -> frozenset[str]:
        own = [child for child in children[node] if child in models]
        return frozenset(own).union(*map(descendants, own))

    joining = [node for node, model in models.items() if _OUTER_JOIN.search(model["raw_code"])]
    joining.sort(key=lambda node: (len(descendants(node)), node))
    return models[joining[len(joining) // 2]]["original_file_path"]


def _own_models(root: Path) -> dict[str, dict]:
    manifest = json.loads((root / "target" / "manifest.json").read_text("utf-8"))
    own = ("model", manifest["metadata"]["project_name"])
    return {
        key: it for key, it in manifest["nodes"].items() if (it["resource_type"], it["package_name"]) == own
    }


def _copy(source: Path, folder: Path) -> Path:
    shutil.rmtree(folder / source.name, ignore_errors=True)
    return shutil.copytree(source, folder / source.name / "project")
