"""The `access` and `roles` sections of t2sql.yml."""

from dataclasses import dataclass

from t2sql.settings.section import Section


@dataclass(frozen=True)
class AccessRules(Section):
    """What every role may use beyond models and the built-in functions."""

    sources: bool = False
    seeds: bool = False
    functions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Role(Section):
    """`models` holds names (with `*`), `tag:x`, `group:x` and `access:x`."""

    models: tuple[str, ...] = ("*",)
    sensitivity: tuple[str, ...] = ()
    target: str | None = None

    def has_labels_of(self, other: "Role") -> bool:
        own, theirs = ({label.lower() for label in role.sensitivity} for role in (self, other))
        return "*" in own or theirs <= own

    def covers(self, other: "Role") -> bool:
        """It may see all that the other may."""
        has_models = "*" in self.models or {*other.models} <= {*self.models}
        return self.has_labels_of(other) and has_models and self.target in (None, other.target)

    def __post_init__(self) -> None:
        for pattern in self.models:
            if pattern.lower().rpartition(":")[0] not in ("", "tag", "group", "access"):
                raise ValueError(
                    f"{pattern!r} should be a model's name, or start with tag:, group: or access:"
                )
