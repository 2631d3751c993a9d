"""Whole commands on real projects, given by path. Each is copied first, so that none is changed."""

import json
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks import caches
from benchmarks.cold import cold, dbt_inline
from benchmarks.projects import dbt
from benchmarks.tables import Compared
from benchmarks.timing import Command, medians

_OUTER_JOIN = re.compile(r"\bleft (outer )?join\b", re.IGNORECASE)
_FINDINGS_ALLOWED = (0, 1)


def model_checks(source: Path, folder: Path, dblect: str | None, rounds: int) -> Iterator[Compared]:
    """`source` is a compiled project."""
    root, edited = folder / source.name / "project", folder / source.name / "edited"
    if not edited.exists():
        _edit_one_model(_copy(source, root))
        root.rename(edited)
    name = f"{source.name}, {len(_own_models(_copy(source, root))):,} models"
    grainguard = Command(root, lambda _: ("grainguard", "check", "."), _FINDINGS_ALLOWED)
    peers = [Command(root, lambda _: (dblect, "check", "."), _FINDINGS_ALLOWED)] if dblect else []
    everything = "t2sql", "check", "--select", "*"
    first = Command(root, lambda _: caches.empty() or everything, _FINDINGS_ALLOWED)
    again = Command(root, lambda _: everything, _FINDINGS_ALLOWED)
    first_cost, again_cost, theirs, *others = medians(rounds, first, again, grainguard, *peers, warm_up=False)
    for cost in others:
        yield Compared(f"`check` with an empty cache, {name}", first_cost, "dblect", cost, 2)
    yield Compared(f"`check` with an empty cache, {name}", first_cost, "grainguard", theirs)
    yield Compared(f"`check` again, {name}", again_cost, "grainguard", theirs, 3)

    # Each round starts from the cache that the check of the unedited project left, or from none.
    left = _copy(caches.projects(), root.with_name("cache"))
    _copy(edited, root)
    change = "t2sql", "check", "--state", source.resolve() / "target"
    cached = Command(root, lambda _: _copy(left, caches.projects()) and change, _FINDINGS_ALLOWED)
    fresh = Command(root, lambda _: caches.empty() or change, _FINDINGS_ALLOWED)
    cached_cost, fresh_cost, theirs = medians(rounds, cached, fresh, grainguard, warm_up=False)
    yield Compared(f"`check --state` after one edit, {name}", cached_cost, "grainguard", theirs, 2)
    yield Compared(f"the same with an empty cache, {name}", fresh_cost, "grainguard", theirs)


def cold_run(source: Path, query: Path, folder: Path, rounds: int) -> Iterator[Compared]:
    """`source` is a built project."""
    root, sql = _copy(source, folder / source.name / "project"), query.read_text("utf-8")
    ours, peer = cold(root, "run", lambda _: query.resolve()), dbt_inline(root, "show", lambda _: sql)
    own, theirs = medians(rounds, ours, peer)
    yield Compared(f"cold `run`, {source.name}", own, "`dbt show --inline`", theirs, 4)


def _edit_one_model(root: Path) -> None:
    path = root / _typical_model(root)
    path.write_text(_OUTER_JOIN.sub("inner join", path.read_text("utf-8"), count=1), "utf-8")
    dbt(root, "compile", "--exclude", "resource_type:test")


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


def _copy(source: Path, place: Path) -> Path:
    shutil.rmtree(place, ignore_errors=True)
    return shutil.copytree(source, place)
