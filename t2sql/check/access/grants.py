"""Which models and labels the active role is granted."""

from fnmatch import fnmatchcase
from functools import cached_property

from t2sql.catalog.types import Catalog, Model
from t2sql.check.access.sensitivity import Labels, Sensitivity, find_sensitivity, labels_in
from t2sql.files import digest
from t2sql.settings import Settings


class Grants:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.catalog = catalog  # hidden things included
        self.functions = frozenset(name.lower() for name in settings.access.functions)
        self._rules = settings.access
        self._role, self._role_name = settings.active_role, settings.role
        self._granted = frozenset(label.lower() for label in self._role.sensitivity)
        self._permitted: set[str] = set()

    @property
    def fingerprint(self) -> str:
        """The same for roles that see the same."""
        return digest(self._rules, self._role.models, sorted(self._granted))

    @cached_property
    def sensitivity(self) -> Sensitivity:
        """The labels of each column that has any, granted or not."""
        return self.catalog.derived(
            f"sensitivity-{digest(sorted(self.functions))}",
            lambda: find_sensitivity(self.catalog, self.functions),
        )

    def labels_hiding(self, model: str, column: str) -> Labels:
        """Those of the column that the role is not granted."""
        return self.withheld(labels_in(self.sensitivity, model, column))

    def withheld(self, labels: Labels) -> Labels:
        return frozenset() if "*" in self._granted else labels - self._granted

    def refusal(self, model: Model) -> tuple[str, str] | None:
        """Why the model may not be queried, and what would allow it."""
        if model.name in self._permitted:
            return None
        allowed_kind = {"seed": self._rules.seeds, "source": self._rules.sources}.get(model.kind, True)
        if not allowed_kind:
            advice = f"Query a model built on it, or set `access.{model.kind}s: true` in t2sql.yml."
            return f"{model.name} is a {model.kind}, and {model.kind}s may not be queried.", advice
        if not any(_grants(pattern, model) for pattern in self._role.models):
            advice = "Use a role whose `models` in t2sql.yml cover it."
            return f"The role {self._role_name} may not query {model.name}.", advice
        if labels := self.withheld(model.sensitivity):
            return f"{model.name} is hidden as {listed(labels)}.", how_to_see(labels)
        self._permitted.add(model.name)
        return None


def listed(labels: Labels) -> str:
    return " and ".join(sorted(labels))


def how_to_see(labels: Labels) -> str:
    return f"Use a role that t2sql.yml grants {listed(labels)} under `sensitivity`."


def _grants(pattern: str, model: Model) -> bool:
    if pattern == "*":
        return True
    method, _, wanted = pattern.lower().rpartition(":")
    values = {"": (model.name,), "tag": model.tags, "group": (model.group,), "access": (model.access,)}[
        method
    ]
    return any(fnmatchcase(value.lower(), wanted) for value in values if value)
