"""Adds a canned or a verified question to its file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import yaml

from t2sql.editing.changes import FileChange, one_editor, read_saved, write_all
from t2sql.editing.yaml_text import Uneditable, YamlText
from t2sql.errors import SetupError
from t2sql.files import read_yaml
from t2sql.history.entry import LogEntry
from t2sql.language.tokens import words_of
from t2sql.verified.entry import BadEntry
from t2sql.verified.files import Kind, find_files, id_from, load_file, parse_entries
from t2sql.verified.library import build_library
from t2sql.verify.cases import Case, case_of
from t2sql.verify.logged import Fields, expectation, logged_wording, require_lasting_sql
from t2sql.workspace import Workspace

# Beside dbt_project.yml, t2sql or dbt would fail on questions in a file of such a name.
_OTHER_FILES = ("t2sql", "t2sql-glossary", "packages", "dependencies", "selectors", "profiles", "vars")


@dataclass(frozen=True)
class Saved:
    id: str
    question: str
    paths: tuple[Path, ...]
    unlisted: dict[Kind, Path]  # those that t2sql does not find by itself


def save_question(
    workspace: Workspace,
    logged: LogEntry,
    *,
    question: str | None = None,
    id: str | None = None,
    file: Path | None = None,
    verified: bool = False,
    pinned: Sequence[Fields] = (),
) -> Saved:
    """`question` replaces the logged wording. With `verified`, it also answers that question from now on."""
    text = " ".join((question or logged_wording(logged, workspace)).split())
    expected = expectation(logged, workspace)
    if verified:
        require_lasting_sql(logged, text, expected, workspace)
    targets = _targets(workspace, file, verified=verified, generated=logged.route in ("builtin", "llm"))
    with one_editor():
        canned = _id_of(text, targets["questions"], workspace) if len(set(targets.values())) > 1 else None
        if canned:  # It was saved before, and now gains its verified entry.
            del targets["questions"]
        _refuse_repeat(text, targets.values(), workspace)
        name = canned if canned and not id else _free_id(id, text, targets.values(), workspace)
        entries = {path: {"id": name, "question": text, **expected} for path in targets.values()}
        if verified and targets["verified"] != targets.get("questions"):
            entries[targets["verified"]] = {"id": name, "question": text, "sql": expected["sql"]}
        if pinned and "questions" not in targets:
            raise SetupError(
                "Only a canned question can be pinned, and this would become only a verified one."
            )
        if pinned:
            entries[targets["questions"]]["pinned"] = list(pinned)
        changes = [_with_entry(path, fields) for path, fields in entries.items()]
        _require_usable_library(changes, targets.get("verified"), workspace)
        write_all(changes)
    unlisted = {
        kind: path
        for kind, path in targets.items()
        if path.resolve() not in find_files(workspace.project, workspace.settings, kind)
    }
    return Saved(name, text, tuple(entries), unlisted)


def trial_case(workspace: Workspace, logged: LogEntry, question: str) -> Case:
    """The case that saving would add, so that it can be run first."""
    path = _default_file(workspace, "questions")
    fields = {"id": _free_id(None, question, [path], workspace), "question": question}
    [entry] = parse_entries({"questions": [fields | expectation(logged, workspace)]}, path)
    return case_of(entry, path, workspace.catalog.dialect)


def _targets(workspace: Workspace, file: Path | None, *, verified: bool, generated: bool) -> dict[Kind, Path]:
    """SQL that a person wrote gets no canned question: that test ignores its verified entry, and fails."""
    if file and (file.suffix not in (".yml", ".yaml") or file.stem in _OTHER_FILES):
        raise SetupError(f"{file} can't be a question file. Name one such as questions_sales.yml.")
    if verified and not generated:
        return {"verified": file or _default_file(workspace, "verified")}
    canned: dict[Kind, Path] = {"questions": file or _default_file(workspace, "questions")}
    return canned | {"verified": _default_file(workspace, "verified")} if verified else canned


def _default_file(workspace: Workspace, kind: Kind) -> Path:
    """A new file goes beside dbt_project.yml, where dbt does not read it."""
    project = workspace.project
    found = find_files(project, workspace.settings, kind)
    with_entries = [path for path in found if load_file(path, project)]
    in_settings = found if getattr(workspace.settings, kind) else []
    return [*with_entries, *in_settings, project.root / f"{kind}.yml"][0]


def _refuse_repeat(question: str, targets: Iterable[Path], workspace: Workspace) -> None:
    for path in targets:
        if name := _id_of(question, path, workspace):
            raise SetupError(f"{path} already has that question, as {name!r}. Edit or remove it there.")


def _id_of(question: str, path: Path, workspace: Workspace) -> str | None:
    entries = load_file(path, workspace.project) if path.exists() else ()
    return next((entry.id for entry in entries if words_of(entry.question) == words_of(question)), None)


def _free_id(given: str | None, question: str, targets: Iterable[Path], workspace: Workspace) -> str:
    """A verified question's id is avoided too: a case of that id would hide it."""
    project, settings = workspace.project, workspace.settings
    paths = [*find_files(project, settings, "questions"), *find_files(project, settings, "verified")]
    paths += filter(Path.exists, targets)
    taken = {entry.id for path in paths for entry in load_file(path, project)}
    taken |= workspace.catalog.saved_queries.keys()
    if name := (given or "").strip():
        if name in taken:
            raise SetupError(f"The id {name!r} is already in use. Choose another with --id.")
        return name
    stem = id_from(question) or "question"
    return next(name for name in chain([stem], (f"{stem}_{n}" for n in count(2))) if name not in taken)


def _with_entry(path: Path, fields: Fields) -> FileChange:
    """The new text is read back, to show that it holds the old entries and the new one."""
    before = read_saved(path)
    data = (None if before is None else read_yaml(path)) or {}
    old = parse_entries(data or None, path)
    [new] = parse_entries(data | {"questions": [fields]}, path)
    if isinstance(new, BadEntry):
        raise SetupError(f"It cannot be saved. {new.fault}")
    try:
        text = YamlText(before or "", first_line="questions:")
        text.add(text.root, "questions", [fields])
        after = text.edited()
        if parse_entries(yaml.safe_load(after), path) != (*old, new):
            raise Uneditable("it would be read differently")
    except (Uneditable, yaml.YAMLError) as reason:
        raise SetupError(f"Cannot add to {path}: {reason}. Name another file with --file.") from reason
    return FileChange(path, before, after)


def _require_usable_library(changes: list[FileChange], target: Path | None, workspace: Workspace) -> None:
    """One faulty verified entry, such as a phrasing that another has too, would stop every question."""
    project = workspace.project
    files = {path: load_file(path, project) for path in find_files(project, workspace.settings, "verified")}
    edited = {
        change.path.resolve(): parse_entries(yaml.safe_load(change.after or ""), change.path)
        for change in changes
        if change.path == target or change.path.resolve() in files
    }
    try:
        if edited:
            today = workspace.settings.current_date()
            build_library((files | edited).items(), workspace.catalog, workspace.access.visible, today)
    except SetupError as error:
        raise SetupError(f"It cannot be saved. {error}") from error
