"""dbt's node selection syntax, over the catalog. Asking dbt itself would take seconds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from t2sql.catalog.types import Catalog, Model
from t2sql.check.rejection import did_you_mean
from t2sql.errors import SetupError

_SELECTOR = re.compile(
    r"(?P<at>@)?(?:(?P<up>\d{0,9})\+)?(?:(?P<method>[\w.]+):)?(?P<value>.*?)(?:\+(?P<down>\d{0,9}))?",
    re.DOTALL,
)
# What each method compares its value with.
_METHODS: dict[str, Callable[[Model], Iterable[str | None]]] = {
    "fqn": lambda model: (*_prefixes(_fqn(model), "."), *_prefixes(_fqn(model)[1:], "."), *_names(model)),
    "path": lambda model: _prefixes(_path(model).parts, "/"),
    "file": lambda model: (_path(model).name, _path(model).stem),
    "tag": lambda model: model.tags,
    "group": lambda model: (model.group,),
    "access": lambda model: (model.access,),
    "package": lambda model: (model.package, None if model.installed else "this"),
    "source": lambda model: _prefixes(model.name.split("."), ".") if model.kind == "source" else (),
    "resource_type": lambda model: (model.kind,),
    "config.materialized": lambda model: (model.materialized,),
}


def select_models(catalog: Catalog, selectors: Sequence[str], excluded: Sequence[str] = ()) -> list[Model]:
    """The project's own models and snapshots, by path. A space means union, and a comma intersection."""
    children = defaultdict(list)
    for model in catalog.models.values():
        for parent in model.parents:
            children[parent].append(model.name)

    def union(given: Sequence[str]) -> set[str]:
        terms = (term.split(",") for term in " ".join(given).split())
        return set().union(
            *(set.intersection(*(_selected(each, catalog, children) for each in term)) for term in terms)
        )

    checkable = {
        name: model
        for name, model in catalog.models.items()
        if model.kind in ("model", "snapshot") and not model.installed
    }
    for selector in " ".join(selectors).split() or [""]:
        if not union([selector]) & checkable.keys():
            advice = did_you_mean(selector, checkable) or "`dbt ls` lists them."
            raise SetupError(f"The selector {selector!r} matches none of the project's own models. {advice}")
    chosen = (union(selectors) - union(excluded)) & checkable.keys()
    return sorted((checkable[name] for name in chosen), key=lambda model: (model.path, model.name))


def _selected(selector: str, catalog: Catalog, children: Mapping[str, Sequence[str]]) -> set[str]:
    match = _SELECTOR.fullmatch(selector)
    assert match  # Every part of the pattern is optional.
    value = match["value"].replace("\\", "/").removeprefix("./")
    method = match["method"] or (
        "path" if "/" in value else "file" if value.endswith((".sql", ".py")) else "fqn"
    )
    if method not in _METHODS:
        raise SetupError(
            f"The selector method {method}: is not supported. Use {', '.join(_METHODS)}, "
            "or pass the files that `dbt ls --output path` lists."
        )
    found = {
        name
        for name, model in catalog.models.items()
        if any(fnmatchcase(each, value.rstrip("/")) for each in _METHODS[method](model) if each)
    }
    parents = {name: model.parents for name, model in catalog.models.items()}
    if match["at"]:
        return _reach(_reach(found, children, ""), parents, "")
    return _reach(found, parents, match["up"]) | _reach(found, children, match["down"])


def _reach(start: set[str], edges: Mapping[str, Sequence[str]], steps: str | None) -> set[str]:
    """`steps` is the number beside a `+`: empty for no limit, None for no `+`."""
    reached, edge = set(start), start
    left = 0 if steps is None else int(steps) if steps else -1
    while edge and left:
        edge = {other for name in edge for other in edges.get(name, ())} - reached
        reached, left = reached | edge, left - 1
    return reached


def _path(model: Model) -> PurePosixPath:
    return PurePosixPath(model.path.replace("\\", "/"))


def _fqn(model: Model) -> tuple[str, ...]:
    return model.package, *_path(model).parts[1:-1], _names(model)[-1]


def _names(model: Model) -> tuple[str, ...]:
    """Ours, and dbt's, which all versions of a model share."""
    return (model.name, *model.unique_id.split(".")[2:3]) if model.kind != "source" else ("",)


def _prefixes(parts: Sequence[str], separator: str) -> list[str]:
    return [separator.join(parts[:length]) for length in range(1, len(parts) + 1)]
