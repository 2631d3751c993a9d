"""The join graph: how rows of one model reach rows of another, and which column is a model's time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from t2sql.catalog.roles.naming import is_technical, is_time
from t2sql.catalog.roles.versions import validity_of
from t2sql.catalog.types import Catalog, Column, Model
from t2sql.errors import Stop
from t2sql.query.computed_types import formula_type
from t2sql.query.links import KeysOf, Link, Links, with_named_keys
from t2sql.query.totalled import TotalledBy
from t2sql.query.types import Field

MAX_STEPS = 5
_MAX_WAYS = 6  # to one ancestor
# same: no join. parent: only up foreign keys. child: only down them. bridge: down, then up.
# shared: up to a common parent, then down, and perhaps up again. The earlier kind is the likelier one.
PathKind = Literal["same", "parent", "child", "bridge", "shared"]
_Chain = tuple[Link, ...]  # from child to parent


class _Move(NamedTuple):
    """A step whose keys are not looked up yet, since that may mean parsing a model's SQL."""

    link: Link
    up: bool


_Route = list[_Move]


@dataclass(frozen=True)
class Step:
    link: Link
    up: bool  # from the child to the parent
    to_one: bool  # a key proves that each row has at most one match
    as_of: bool = False  # the target keeps versions, of which one holds at any time

    @property
    def source(self) -> str:
        return self.link.child if self.up else self.link.parent

    @property
    def target(self) -> str:
        return self.link.parent if self.up else self.link.child

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The source's and the target's columns that must be equal."""
        pairs = zip(self.link.child_columns, self.link.parent_columns, strict=True)
        return [pair if self.up else (pair[1], pair[0]) for pair in pairs]


@dataclass(frozen=True)
class Path:
    steps: tuple[Step, ...]
    kind: PathKind

    @property
    def to_one(self) -> bool:
        return all(step.to_one for step in self.steps)

    @property
    def via(self) -> tuple[str, ...]:
        """The `via` that selects this path."""
        return tuple(step.link.name for step in self.steps)


class JoinGraph:
    def __init__(self, catalog: Catalog, keys: KeysOf) -> None:
        self.catalog = catalog
        self.links = Links(catalog, with_named_keys(catalog, keys))
        self._paths = cache(self._best_paths)
        self._climbs = cache(self._all_climbs)

    def paths(
        self, source: str, target: str, via: tuple[str, ...] = (), *, children_first: bool = False
    ) -> tuple[Path, ...]:
        """The likeliest paths that use every foreign key in `via`. More than one is an ambiguity.

        A model's reference to itself is followed only if `via` names it: to the parent row, or with
        `children_first` to the child rows.
        """
        return self._paths(self.model(source).name, self.model(target).name, via, children_first)

    def path(
        self, source: str, target: str, via: tuple[str, ...] = (), *, children_first: bool = False
    ) -> Path:
        found = self.paths(source, target, via, children_first=children_first)
        if not found:
            through = f" through {', '.join(via)}" if via else ""
            advice = "If they are related, declare it with a relationships test."
            raise Stop(
                "refused", "unsupported", f"No join leads from {source} to {target}{through}. {advice}"
            )
        if len(found) > 1:
            ways = "; or ".join(" then ".join(path.via) for path in found)
            raise Stop("clarify", "ambiguous", f"{source} reaches {target} in more than one way: {ways}.")
        return found[0]

    def has_one(self, source: str, target: str, via: tuple[str, ...] = ()) -> bool:
        """Each row of `source` has at most one row of `target`, and in one way only."""
        found = self.paths(source, target, via)
        return len(found) == 1 and found[0].to_one

    def time_fields(self, model: str) -> tuple[Field, ...]:
        """What "when" may mean for the model's rows. More than one is an ambiguity."""
        chains: list[_Chain] = [()]
        for _ in range(3):
            found = tuple(
                Field(end, column, tuple(link.name for link in chain))
                for chain in chains
                for end in [chain[-1].parent if chain else model]
                for column in time_columns(self.model(end))
            )
            if found:
                return found
            chains = [longer for chain in chains for longer in self._extend(model, chain)]
        return ()

    def time_field(self, model: str) -> Field:
        found = self.time_fields(model)
        if not found:
            raise Stop("refused", "unsupported", f"{model} has no date or time, nor has any parent of it.")
        if len(found) > 1:
            names = " or ".join(f"{field.model}.{field.column}" for field in found)
            raise Stop("clarify", "ambiguous", f"{model} has more than one date. Say which: {names}.")
        return found[0]

    def model(self, name: str) -> Model:
        found = self.catalog.models.get(name)
        if found is None:
            raise Stop("refused", "unknown_name", f"There is no model named {name}.", missing=[name])
        return found

    def column(self, field: Field) -> Column:
        model = self.model(field.model)
        if field.formula:
            found: Column | None = Column(
                field.column or f"the {field.formula.kind}", formula_type(self, field.formula)
            )
        else:
            found = model.field(field.column)
        if found is None:
            reason = f"{field.model} has no column named {field.column}."
            raise Stop("refused", "unknown_name", reason, missing=[field.column])
        return Column(f"the time to {found.name}", "double") if field.since else found

    def key(self, model: str) -> tuple[Field, ...]:
        """Its shortest key, if it has one."""
        keys = [key for key in self._keys(model) if key <= self.model(model).columns.keys()]
        return tuple(Field(model, name) for name in sorted(min(keys, key=len, default=())))

    def tiebreak(self, model: str) -> tuple[Field, ...]:
        """What puts its rows in the same order on every run."""
        columns = self.model(model).columns
        return self.key(model) or tuple(
            Field(model, name) for name in columns if columns[name].kind != "other"
        )

    def totalled_by(self, field: Field) -> TotalledBy | None:
        """If each value of the field stands for a whole period."""
        return None

    def parent_links(self, model: str) -> list[Link]:
        return self.links.to_parents(model)

    def _keys(self, model: str) -> list[frozenset[str]]:
        return self.links.keys(self.model(model).name)

    def _best_paths(
        self, source: str, target: str, via: tuple[str, ...], children_first: bool
    ) -> tuple[Path, ...]:
        loops = [link for link in self.links.to_parents(target) if link.parent == target]
        tail = [self._step(link, not children_first) for name in via for link in loops if name in link.names]
        needed = {name for name in via if not any(name in link.names for link in loops)}
        if source == target and not needed:
            own: PathKind = "same" if not tail else "child" if children_first else "parent"
            return (Path(tuple(tail), own),)
        kinds: list[PathKind] = ["child", "parent"] if children_first else ["parent", "child"]
        for kind in (*kinds, "bridge", "shared"):
            routes = [
                route
                for route in self._routes(source, target, kind)
                if needed <= {name for link, _ in route for name in link.names}
            ]
            routes = [route for route in routes if not self._crosses_versions(route)] or routes
            if routes:
                found = [(*(self._step(*move) for move in route), *tail) for route in _shortest(routes)]
                return tuple(Path(steps, "bridge" if self._is_bridged(steps) else kind) for steps in found)
        return ()

    def _routes(self, source: str, target: str, kind: PathKind) -> Iterator[_Route]:
        for up, down, onward in self._legs(source, target, kind):
            route = [_Move(link, True) for link in up] + [_Move(link, False) for link in reversed(down)]
            route += [_Move(link, True) for link in onward]
            visited = [link.parent if rising else link.child for link, rising in route]
            simple = len(set(visited)) == len(visited) and source not in visited[:-1]
            if simple and len(route) <= MAX_STEPS and len({link for link, _ in route}) == len(route):
                yield route

    def _legs(self, source: str, target: str, kind: PathKind) -> Iterator[tuple[_Chain, _Chain, _Chain]]:
        """Each route as a chain to climb, one to descend, and one to climb again."""
        if kind == "parent":
            yield from ((chain, (), ()) for chain in self._chains(source, target))
        elif kind == "child":
            yield from (((), chain, ()) for chain in self._chains(target, source))
        else:
            ups = [chain for chain in self._climbs(source) if chain] if kind == "shared" else [()]
            for onward in self._approaches(target, two_steps=kind == "bridge"):
                bottom = onward[0].child if onward else target
                for up in ups:
                    top = up[-1].parent if up else source
                    yield from ((up, down, onward) for down in self._chains(bottom, top))

    def _approaches(self, target: str, *, two_steps: bool) -> list[_Chain]:
        """The short chains that climb to the target, with the empty one."""
        links = self.links
        last = [link for child in links.children(target) for link in links.between(child, target)]
        longer = [
            (first, link)
            for link in (last if two_steps else ())
            for child in links.children(link.child)
            for first in links.to_parents(child)
            if first.parent == link.child
        ]
        return [(), *((link,) for link in last), *longer]

    def _chains(self, child: str, parent: str) -> list[_Chain]:
        return [
            (*chain, link)
            for chain in self._climbs(child)
            for end in [chain[-1].parent if chain else child]
            if end != parent
            for link in self.links.between(end, parent)
        ]

    def _all_climbs(self, model: str) -> list[_Chain]:
        """The chains up from the model, with the empty one. A few ways to each ancestor are enough."""
        climbs: list[_Chain] = [()]
        ways: dict[str, int] = {}
        for chain in climbs:
            for longer in self._extend(model, chain) if len(chain) < MAX_STEPS - 1 else ():
                ways[longer[-1].parent] = ways.get(longer[-1].parent, 0) + 1
                if ways[longer[-1].parent] <= _MAX_WAYS:
                    climbs.append(longer)
        return climbs

    def _extend(self, model: str, chain: _Chain) -> list[_Chain]:
        seen = {model, *(link.parent for link in chain)}
        links = self.links.to_parents(chain[-1].parent if chain else model)
        return [(*chain, link) for link in links if link.parent not in seen]

    def _is_bridged(self, steps: tuple[Step, ...]) -> bool:
        """It crosses a table that only pairs its two parents, which makes even a `shared` path a real one."""
        return any(
            not down.up
            and up.up
            and not down.to_one
            and self.links.is_unique(up.source, down.link.child_columns + up.link.child_columns)
            for down, up in pairwise(steps)
        )

    def _step(self, link: Link, up: bool) -> Step:
        end = (link.parent, link.parent_columns) if up else (link.child, link.child_columns)
        if self._is_unique(*end):
            return Step(link, up, to_one=True)
        validity = validity_of(self.model(end[0]))
        as_of = validity is not None and validity.key <= set(end[1])
        return Step(link, up, to_one=as_of, as_of=as_of)

    def _is_unique(self, model: str, columns: tuple[str, ...]) -> bool:
        return self.links.is_unique(model, columns)

    def _crosses_versions(self, route: _Route) -> bool:
        return any(validity_of(self.model(link.parent if up else link.child)) for link, up in route[:-1])


def _shortest(routes: list[_Route]) -> list[_Route]:
    """Declared joins come before inferred ones, then fewer steps before more."""

    def cost(route: _Route) -> tuple[bool, int, int]:
        inferred = sum(link.inferred for link, _ in route)
        return bool(inferred) and len(route) > 1, len(route), inferred

    def passes(route: _Route) -> set[str]:
        return {link.child for link, _ in route}

    least = min(map(cost, routes))
    best = [route for route in routes if cost(route) == least]
    # A longer path to the parent is a second reading, unless the shorter one is a shortcut along it:
    # a line's supplier has a country, and so has its order's customer.
    rivals = [
        route
        for route in routes
        if all(up and not link.inferred for link, up in route)
        and not any(passes(other) <= passes(route) for other in routes if len(other) < len(route))
    ]
    return best + [route for route in rivals if route not in best and not least[0]]


def time_columns(model: Model) -> list[str]:
    if model.time_column:
        return [model.time_column]
    return [name for name, column in model.columns.items() if is_time(column) and not is_technical(name)]
