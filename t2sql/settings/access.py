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

    def __post_init__(self) -> None:
        for pattern in self.models:
            if pattern.lower().rpartition(":")[0] not in ("", "tag", "group", "access"):
                raise ValueError(
                    f"{pattern!r} should be a model's name, or start with tag:, group: or access:"
                )
