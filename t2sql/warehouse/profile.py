"""The profile's target, rendered as dbt renders it. It holds secrets, so it is never cached."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from t2sql.errors import SetupError
from t2sql.files import read_yaml
from t2sql.project import Project, dbt_variable
from t2sql.warehouse.failures import message_of

_SECRET_KEY = re.compile(
    r"pass|pwd|secret|token|(private|api|access|account)_?key|key_id|connection_string", re.I
)
_SECRET_IN_TEXT = re.compile(
    r"(?i)((?:password|pwd|token|secret|signature|sig)=|://[^/:@\s]+:(?=\S+@))[^\s&@'\"]+"
)
_ENV_VAR = re.compile(r"""\{\{ *env_var\( *(['"])(\w+)\1 *(?:, *(['"])([^'"\\{}]*)\3 *)?\) *\}\}""")
_NEEDS_JINJA = re.compile(r"\{[{%#]|[\r\n]")


@dataclass(frozen=True)
class Target:
    project: Project
    profile: str
    name: str
    type: str
    options: dict[str, Any] = field(repr=False)
    inlined: tuple[str, ...] = ()  # SQL of the project's own that becomes part of queries
    timezone: str | None = None  # the setting. None: the profile's or the server's zone, else UTC

    def __str__(self) -> str:
        return f"target {self.name!r} of profile {self.profile!r} in {self.project.profiles_file}"

    def scrub(self, message: object) -> str:
        return _scrub(str(message), self.options)

    def without_secrets(self) -> dict[str, str]:
        """Each option is scrubbed on its own, because a password may equal the user's name."""
        return {key: _mask(str(value), _secrets_in({key: value})) for key, value in self.options.items()}


def load_target(project: Project) -> Target:
    path = project.profiles_file
    profile_name, profile = _find_profile(project)
    outputs = {str(name): output for name, output in profile["outputs"].items()}
    name = project.target or str(_render(project, {"target": profile.get("target", "default")})["target"])
    if name not in outputs:
        raise SetupError(
            f"The profile {profile_name!r} in {path} has no target {name!r}. "
            f"Its targets are: {', '.join(outputs)}."
        )
    options = _render(project, outputs[name]) if isinstance(outputs[name], dict) else {}
    kind = options.pop("type", None)
    if not isinstance(kind, str) or not kind.isidentifier():
        raise SetupError(f"The target {name!r} in {path} needs a `type`, such as duckdb or postgres.")
    options.pop("threads", None)
    if project.defer_to and kind == "duckdb":
        options = _with_attached(
            options, load_target(replace(project, target=project.defer_to, defer_to=None))
        )
    return Target(project, profile_name, name, kind, options)


def target_names(project: Project) -> list[str]:
    return list(map(str, _find_profile(project)[1]["outputs"]))


def _with_attached(options: dict[str, Any], other: Target) -> dict[str, Any]:
    """Other engines see all of a server's schemas. DuckDB sees another target's file only once attached."""
    path, attached = other.options.get("path"), options.get("attach") or []
    if not path or not isinstance(attached, list):
        return options
    known = (it.get("path") for it in (options, *attached) if isinstance(it, dict))
    if any(Path(str(each)).stem == Path(str(path)).stem for each in known):
        return options
    return options | {"attach": [*attached, {"path": path}]}


def _find_profile(project: Project) -> tuple[str, dict[str, Any]]:
    path = project.profiles_file
    given = dbt_variable("PROFILE") or project.config.get("profile")
    if not given:
        raise SetupError(f"dbt_project.yml in {project.root} names no profile. Add `profile: NAME` to it.")
    name = str(_render(project, {"profile": given})["profile"])
    if not path.is_file():
        raise SetupError(f"There is no {path}. Pass --profiles-dir, or create a profile with `dbt init`.")
    profiles = read_yaml(path, repeats_allowed=True)
    profiles = profiles if isinstance(profiles, dict) else {}
    if name not in profiles:
        known = ", ".join(str(other) for other in profiles if other != "config") or "none"
        raise SetupError(f"{path} has no profile {name!r} (it has: {known}). Add it, or pass --profiles-dir.")
    profile = profiles[name]
    if not isinstance(profile, dict) or not isinstance(profile.get("outputs"), dict):
        raise SetupError(f"The profile {name!r} in {path} has no `outputs`. Check it with `dbt debug`.")
    return name, profile


def _render(project: Project, data: dict[str, Any]) -> dict[str, Any]:
    """dbt's renderer takes 0.7 s to import, so it is left for what is more than a plain env_var()."""
    try:
        return dict(_substitute(data))
    except (_NeedsDbt, RecursionError):
        return _render_with_dbt(project, data)


class _NeedsDbt(Exception):
    pass


def _substitute(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _substitute(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_substitute(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    if not isinstance(value, str) or _NEEDS_JINJA.search(_ENV_VAR.sub("x", value)) or "{{{" in value:
        raise _NeedsDbt
    return _ENV_VAR.sub(_variable, value)


def _variable(call: re.Match[str]) -> str:
    value: str | None = os.environ.get(call[2], call[4])
    if value is None:
        raise _NeedsDbt
    return value


def _render_with_dbt(project: Project, data: dict[str, Any]) -> dict[str, Any]:
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    try:
        return dict(ProfileRenderer({}).render_data(data))
    except Exception as error:  # Jinja lets any exception through.
        detail = " ".join(_scrub(message_of(error), data).split()).rstrip(".")
        advice = "Set the variable or mend the profile; `dbt debug` checks it."
        raise SetupError(f"Cannot render {project.profiles_file}: {detail}. {advice}") from None


def _scrub(message: str, options: dict[str, Any]) -> str:
    marked = (value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET"))
    return _mask(message, (*marked, *_secrets_in(options)))


def _mask(message: str, secrets: Iterable[str]) -> str:
    spellings = {text for secret in secrets if secret.strip() for text in (secret, repr(secret)[1:-1])}
    for secret in sorted(spellings, key=len, reverse=True):
        pattern = re.escape(secret)
        message = re.sub(pattern if len(secret) > 3 else rf"(?<!\w){pattern}(?!\w)", "*****", message)
    return _SECRET_IN_TEXT.sub(r"\1*****", message)


def _secrets_in(value: Any, secret: bool = False, depth: int = 0) -> Iterator[str]:
    if depth > 8:  # A YAML alias can refer to itself.
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets_in(item, bool(_SECRET_KEY.search(str(key))), depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(item, secret, depth + 1)
    elif secret and value is not None:
        yield str(value)
