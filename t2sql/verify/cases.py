"""The canned questions to run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol, TypeVar

from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.language.vocabulary import detect_language
from t2sql.settings import Limits
from t2sql.settings.section import validated
from t2sql.verified.entry import BadEntry, Entry
from t2sql.verified.files import find_files, load_file
from t2sql.verified.template import Template
from t2sql.workspace import Workspace


class _Named(Protocol):
    @property
    def id(self) -> str: ...


WithId = TypeVar("WithId", bound=_Named)


@dataclass(frozen=True)
class Case:
    entry: Entry | BadEntry
    path: Path
    template: Template | None = None

    def sql(self, today: date) -> str:
        return self.template.bind({}, today) if self.template else ""

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def question(self) -> str:
        """Empty where the case is SQL that the gate must stop."""
        return self.entry.question

    @property
    def language(self) -> str:
        stated = self.entry.language if isinstance(self.entry, Entry) else None
        return stated or (detect_language(self.question) if self.question else "sql")

    @property
    def fingerprint(self) -> str:
        """Changes with anything that bears on the grade."""
        entry = self.entry
        if isinstance(entry, BadEntry):
            return ""
        limits = sorted(entry.limits.items())
        return digest(
            entry.question,
            entry.sql.split(),
            entry.expect,
            entry.today,
            entry.ordered,
            entry.tolerance,
            limits,
            *entry.pinned,  # With none, it is what baselines from before pinning hold.
        )


def load_cases(
    workspace: Workspace, files: Sequence[Path] = (), *, needs_expectation: bool = True
) -> list[Case]:
    """From `files`, or else the project's own. What cannot be read becomes a case that says why."""
    paths = list(dict.fromkeys(files)) or find_files(workspace.project, workspace.settings, "questions")
    verified = find_files(workspace.project, workspace.settings, "verified")
    cases: list[Case] = []
    for path in paths:
        try:
            entries = load_file(path, workspace.project)
        except SetupError as error:
            if len(paths) == 1:
                raise
            entries = (BadEntry(str(path), "", str(error)),)
        if path.resolve() in verified:  # Its templates have no one result to compare with.
            entries = tuple(each for each in entries if isinstance(each, BadEntry) or not each.parameters)
        cases += [case_of(entry, path, workspace.catalog.dialect, needs_expectation) for entry in entries]
    return _with_unique_ids(cases)


def only(cases: Sequence[WithId], patterns: Sequence[str]) -> list[WithId]:
    """With no patterns, all."""
    for pattern in patterns:
        if not any(fnmatchcase(case.id, pattern) for case in cases):
            raise SetupError(f"No question has an id that matches {pattern!r}.")
    return [case for case in cases if any(fnmatchcase(case.id, pattern) for pattern in patterns or "*")]


def case_of(entry: Entry | BadEntry, path: Path, dialect: str, needs_expectation: bool = True) -> Case:
    if isinstance(entry, BadEntry):
        return Case(entry, path)
    try:
        if entry.parameters:
            raise ValueError("a canned question takes no `parameters`; keep it in a verified file")
        if needs_expectation and not (entry.sql or entry.expect or entry.pinned):
            raise ValueError(
                "it needs `sql`, `pinned` or `expect: stop`; only `--against` needs none of them"
            )
        if entry.limits:
            validated(Limits, entry.limits)
        return Case(entry, path, Template.of(entry, dialect))
    except ValueError as error:
        return Case(BadEntry(entry.id, entry.question, f"{path} ({entry.id}): {error}."), path)


def _with_unique_ids(cases: Iterable[Case]) -> list[Case]:
    first: dict[str, Case] = {}
    checked = []
    for case in cases:
        if first.setdefault(case.id, case) is not case and isinstance(case.entry, Entry):
            fault = f"{case.path}: the id {case.id!r} is already used in {first[case.id].path}. Rename one."
            case = replace(case, entry=BadEntry(case.id, case.question, fault))
        checked.append(case)
    return checked
