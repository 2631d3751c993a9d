"""Settings: a flag beats a T2SQL_* variable, which beats t2sql.yml."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from t2sql.errors import SetupError
from t2sql.files import read_yaml
from t2sql.settings.access import AccessRules, Role
from t2sql.settings.limits import Limits
from t2sql.settings.llm import LlmSettings
from t2sql.settings.section import Section, refuse_newer, validated

__all__ = ["AccessRules", "Limits", "LlmSettings", "Role", "Settings", "load_settings"]

FILE_NAME = "t2sql.yml"
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


@dataclass(frozen=True)
class Settings(Section):
    model: str | None = None
    role: str | None = None
    today: date | None = None
    timezone: str | None = None
    week_start: Weekday = "monday"
    fiscal_year_start: int | None = None  # a month, from 1 to 12
    fiscal_year_named_for: Literal["start", "end"] = "end"
    # Files or glob patterns, from the project's folder. Empty means the default places.
    questions: tuple[str, ...] = ()
    verified: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)
    llm: LlmSettings = field(default_factory=LlmSettings)
    access: AccessRules = field(default_factory=AccessRules)
    roles: dict[str, Role] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.role is not None and self.role not in self.roles:
            known = ", ".join(self.roles) or "none"
            raise ValueError(f"the role {self.role!r} is not under `roles` (defined: {known})")
        if self.fiscal_year_start is not None and not 1 <= self.fiscal_year_start <= 12:
            raise ValueError("fiscal_year_start should be a month, from 1 to 12")
        try:
            self.current_date()
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"unknown time zone {self.timezone!r}; use a name like Asia/Seoul") from None

    @property
    def active_role(self) -> Role:
        return self.roles[self.role] if self.role else Role()

    def current_date(self) -> date:
        now = datetime.now(ZoneInfo(self.timezone or "UTC"))
        return self.today or now.date()


def load_settings(project_root: Path, flags: Mapping[str, object]) -> Settings:
    """`flags` are keyed by path, such as `role` or `limits.max_rows`. None means not given."""
    path = project_root / FILE_NAME
    _refuse_misnamed(path)
    data = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(data, dict):
        raise SetupError(f"{path} should be a mapping of settings, such as `model: NAME`.")
    data = {key: value for key, value in data.items() if value is not None}
    refuse_newer(path, data.pop("format_version", 1), 1)
    given = _from_environment() | {key: value for key, value in flags.items() if value is not None}
    if not data and not given:
        return Settings()
    for key, value in given.items():
        section, _, name = key.rpartition(".")
        holder = data.setdefault(section, {}) if section else data
        if isinstance(holder, dict):
            holder[name] = value
    try:
        return validated(Settings, data)
    except ValueError as error:
        raise SetupError(f"Bad setting in {FILE_NAME}, a T2SQL_* variable or a flag: {error}.") from error


def _refuse_misnamed(path: Path) -> None:
    """Ignoring it would ignore its default role and its limits."""
    for other in path.parent.glob("*[tT]2[sS][qQ][lL].[yY]*"):
        is_alike = other.name.lower().lstrip(".") in ("t2sql.yml", "t2sql.yaml")
        if is_alike and not (path.exists() and other.samefile(path)):
            remedy = "Move its settings into" if path.exists() else "Rename it to"
            raise SetupError(f"t2sql does not read {other}. {remedy} {FILE_NAME}.")


def _from_environment() -> dict[str, Any]:
    calendar = ("today", "timezone", "week_start", "fiscal_year_start", "fiscal_year_named_for")
    variables = {name: name for name in ("model", "role", *calendar)}
    variables |= {f"limits.{limit.name}": limit.name for limit in fields(Limits)}
    variables |= {f"llm.{option.name}": f"llm_{option.name}" for option in fields(LlmSettings)}
    found = {key: os.environ.get(f"T2SQL_{name.upper()}") for key, name in variables.items()}
    return {key: value for key, value in found.items() if value}
