"""dbt's node selection syntax, over the catalog. Asking dbt itself would take seconds."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from t2sql.catalog.types import Catalog, Model
from t2sql.check.rejection import did_you_mean
from t2sql.errors import SetupError
from t2sql.review.changes import Changes
from t2sql.review.graph import ModelGraph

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
_STATES: dict[str, Callable[[Changes], Iterable[str]]] = {
    "modified": lambda changes: changes.models,
    "unmodified": lambda changes: changes.now.models.keys() - changes.models,
    "new": lambda changes: changes.new,
    "old": lambda changes: changes.now.models.keys() - changes.new,
}


def select_models(
    catalog: Catalog, selectors: Sequence[str], excluded: Sequence[str] = (), changes: Changes | None = None
) -> list[Model]:
    """Models and snapshots, by path. A space means union, and a comma intersection.

    An installed model is selected by its name, its package or its state, or if nothing else matches.
    """
    selection = _Selection(catalog, ModelGraph(catalog), changes)
    chosen: set[str] = set()
    for term in _terms(selectors) or [""]:
        matching = [
            catalog.models[name] for name in selection.matching(term) if has_sql(catalog.models[name])
        ]
        found = {it.name for it in matching if not it.installed or _asks_for(term, it)}
        found = found or {model.name for model in matching}
        if not found and "state:" not in term:
            advice = did_you_mean(term, filter(lambda name: has_sql(catalog.models[name]), catalog.models))
            advice = advice or "`dbt ls` lists them."
            raise SetupError(f"The selector {term!r} matches none of the project's models. {advice}")
        chosen |= found
    chosen = chosen.difference(*map(selection.matching, _terms(excluded)))
    return in_listing_order(catalog.models[name] for name in chosen)


def in_listing_order(models: Iterable[Model]) -> list[Model]:
    return sorted(models, key=lambda model: (model.installed, model.path, model.name))


def has_sql(model: Model) -> bool:
    return model.kind in ("model", "snapshot")


@dataclass
class _Selection:
    catalog: Catalog
    graph: ModelGraph
    changes: Changes | None

    def matching(self, term: str) -> set[str]:
        return set.intersection(*map(self._with_relatives, term.split(",")))

    def _with_relatives(self, selector: str) -> set[str]:
        match = _parsed(selector)
        found = self._by_method(match["method"], match["value"].replace("\\", "/").removeprefix("./"))
        if match["at"]:
            return self.graph.ancestors(self.graph.descendants(found))
        up, down = (
            0 if steps is None else int(steps) if steps else None for steps in match.group("up", "down")
        )
        return self.graph.ancestors(found, up) | self.graph.descendants(found, down)

    def _by_method(self, method: str | None, value: str) -> set[str]:
        method = method or ("path" if "/" in value else "file" if value.endswith((".sql", ".py")) else "fqn")
        if method == "state":
            return self._by_state(value)
        if method not in _METHODS:
            raise SetupError(
                f"The selector method {method}: is not supported. Use {', '.join(_METHODS)}, state, "
                "or pass the files that `dbt ls --output path` lists."
            )
        if (method, value) == ("fqn", "*"):
            return set(self.catalog.models)
        return {
            name
            for name, model in self.catalog.models.items()
            if any(fnmatchcase(each, value.rstrip("/")) for each in _METHODS[method](model) if each)
        }

    def _by_state(self, value: str) -> set[str]:
        if value not in _STATES:
            raise SetupError(f"state:{value} is not supported. Use one of {', '.join(_STATES)}.")
        if self.changes is None:
            raise SetupError(f"state:{value} needs --state, with the target folder of an earlier dbt run.")
        return self.catalog.models.keys() & _STATES[value](self.changes)


def _asks_for(term: str, model: Model) -> bool:
    return any(
        match["method"] == "state"
        or (match["method"] == "package" and fnmatchcase(model.package, match["value"]))
        or (
            match["method"] in (None, "fqn")
            and match["value"].partition(".")[0] in (model.package, *_names(model))
        )
        for match in map(_parsed, term.split(","))
    )


def _terms(selectors: Sequence[str]) -> list[str]:
    return " ".join(selectors).split()


def _parsed(selector: str) -> re.Match[str]:
    match = _SELECTOR.fullmatch(selector)
    assert match  # Every part of the pattern is optional.
    return match


def _path(model: Model) -> PurePosixPath:
    return PurePosixPath(model.path.replace("\\", "/"))


def _fqn(model: Model) -> tuple[str, ...]:
    return model.package, *_path(model).parts[1:-1], _names(model)[-1]


def _names(model: Model) -> tuple[str, ...]:
    """Ours, and dbt's, which all versions of a model share."""
    return (model.name, *model.unique_id.split(".")[2:3]) if model.kind != "source" else ("",)


def _prefixes(parts: Sequence[str], separator: str) -> list[str]:
    return [separator.join(parts[:length]) for length in range(1, len(parts) + 1)]
