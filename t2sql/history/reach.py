"""Which entries a role may read. Those of another role can hold values that are hidden from it."""

from dataclasses import dataclass

from t2sql.settings import Role, Settings


@dataclass(frozen=True)
class ReadableRoles:
    """Of a role that is in neither list, it reads all but the entries that offered values from the data."""

    whole: tuple[str | None, ...]  # roles that see no more than it does. None stands for no role
    barred: tuple[str | None, ...] = ()  # roles that are granted a label which it is not

    @classmethod
    def of(cls, settings: Settings) -> "ReadableRoles":
        active, roles = settings.active_role, [(None, Role()), *settings.roles.items()]
        return cls(
            tuple(name for name, role in roles if active.covers(role)),
            tuple(name for name, role in roles if not active.has_labels_of(role)),
        )

    def as_sql(self) -> tuple[str, list[object]]:
        whole = " or ".join(["role is ?"] * len(self.whole))
        others = " and ".join(
            [
                "coalesce(failure, '') not in ('unknown_value', 'ambiguous')",
                *["role is not ?"] * len(self.barred),
            ]
        )
        return f"({whole} or {others})", [*self.whole, *self.barred]
