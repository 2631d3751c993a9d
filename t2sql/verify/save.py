"""From an answer in the history to a canned question."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import yaml
from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import cache_dir, read_yaml, write_atomically
from t2sql.history.entry import Entry as Logged
from t2sql.history.filters import Filter
from t2sql.history.log import current_user
from t2sql.plan.tokens import words_of
from t2sql.plan.verified.entry import BadEntry, Entry
from t2sql.plan.verified.files import Kind, find_files, id_from, load_file, parse_entries
from t2sql.plan.verified.template import holds_dates
from t2sql.plan.verified.wording import names_fixed_period
from t2sql.verify.append import appended
from t2sql.verify.refs import with_refs
from t2sql.workspace import Workspace


@dataclass(frozen=True)
class Saved:
    id: str
    paths: tuple[Path, ...]


def logged_answer(workspace: Workspace, entry_id: int | None) -> Logged:
    """By its id; or else this user's last one, leaving out those of `t2sql verify`."""
    history = workspace.history
    if entry_id is not None:
        found = history.get(entry_id)
    else:
        found = next(
            (e for e in history.entries(Filter(user=current_user())) if e.interface != "verify"), None
        )
    if found is None:
        missing = "no answer yet" if entry_id is None else f"no entry {entry_id}"
        raise SetupError(f"The history has {missing}. Run `t2sql ask`, or see `t2sql history`.")
    return found


def save_question(
    workspace: Workspace,
    logged: Logged,
    *,
    question: str | None = None,
    id: str | None = None,
    file: Path | None = None,
    verified: bool = False,
) -> Saved:
    """`question` replaces the logged wording. With `verified`, it also answers that question from now on."""
    text = " ".join((question or logged.question).split())
    if logged.route is None and not question:
        raise SetupError("That answer is of SQL, not of a question. Say what it asks with --question.")
    body = _body(logged, workspace)
    if verified and "sql" not in body:
        raise SetupError(f"That question was not answered ({logged.status}), so it has no SQL to verify.")
    if verified and "today" in body and not names_fixed_period(text):
        raise SetupError(
            "Its SQL holds dates that count from the day it was asked, so it would go stale. "
            "Write it in a verified file, with {{ today }} or a parameter of type period."
        )
    targets = _targets(workspace, file, verified=verified, generated=logged.route in ("builtin", "llm"))
    with FileLock(cache_dir() / "save.lock"):
        taken = _ids_in_use(workspace, targets, text)
        name = (id or "").strip() or _free_id(id_from(text) or "question", taken)
        if name in taken:
            raise SetupError(f"The id {name!r} is already in use. Choose another with --id.")
        entries = {path: {"id": name, "question": text, **body} for path in targets.values()}
        if verified and targets["verified"] != targets.get("questions"):
            entries[targets["verified"]].pop("today", None)
        drafts = {path: _with_entry(path, entry) for path, entry in entries.items()}
        for path, draft in drafts.items():
            write_atomically(path, draft)
    return Saved(name, tuple(drafts))


def _body(logged: Logged, workspace: Workspace) -> dict[str, object]:
    if logged.status == "error":
        raise SetupError(
            f"That question ended in an error, so there is nothing to save: {logged.trace['reason']}"
        )
    if logged.status not in ("answered", "empty"):
        return {"expect": logged.status}
    if logged.sql is None:
        raise SetupError("That answer ran no query, so there is nothing to save. Ask about the data first.")
    if logged.trace.get("truncated"):
        raise SetupError(
            "That result was cut at the row limit, and a cut result never passes. Narrow it first."
        )
    sql = with_refs(logged.sql, logged.trace.get("models", ()), workspace.catalog)
    sql = "\n".join(line.rstrip() for line in sql.strip().splitlines())
    asked_on = date.fromisoformat(logged.trace.get("today") or logged.at.date().isoformat())
    pinned = {"today": asked_on} if holds_dates(sql) else {}
    return {**pinned, "sql": sql + "\n" * ("\n" in sql)}


def _targets(workspace: Workspace, file: Path | None, *, verified: bool, generated: bool) -> dict[Kind, Path]:
    """A test hides its own verified entry, so SQL that no route generated could never pass one."""
    if verified and not generated:
        return {"verified": file or _default_file(workspace, "verified")}
    canned: dict[Kind, Path] = {"questions": file or _default_file(workspace, "questions")}
    return canned | {"verified": _default_file(workspace, "verified")} if verified else canned


def _default_file(workspace: Workspace, kind: Kind) -> Path:
    """A new file goes beside dbt_project.yml, where dbt does not read it."""
    project = workspace.project
    own = [path for path in find_files(project, workspace.settings, kind) if load_file(path, project)]
    listed = getattr(workspace.settings, kind) and find_files(project, workspace.settings, kind)
    return Path((own or listed or [project.root / f"{kind}.yml"])[0])


def _ids_in_use(workspace: Workspace, targets: dict[Kind, Path], question: str) -> set[str]:
    """A verified question's id is avoided too: a case of that id would hide it."""
    project, taken = workspace.project, set(workspace.catalog.saved_queries)
    kinds: tuple[Kind, ...] = ("questions", "verified")
    for kind in kinds:
        target = targets.get(kind)
        for path in {
            *find_files(project, workspace.settings, kind),
            *[target] * bool(target and target.exists()),
        }:
            for entry in load_file(path, project) if path else ():
                taken.add(entry.id)
                if path == target and words_of(entry.question) == words_of(question):
                    raise SetupError(
                        f"{path} already has that question, as {entry.id!r}. Edit or remove it there."
                    )
    return taken


def _free_id(stem: str, taken: set[str]) -> str:
    return next(
        name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken
    )


def _with_entry(path: Path, entry: dict[str, object]) -> bytes:
    """The file's new bytes, once they are shown to hold the old entries and the new one."""
    data = read_yaml(path) if path.exists() else None
    before = parse_entries(data, path)
    shared = {key: value for key, value in (data or {}).items() if key != "questions"}
    wanted = parse_entries({**shared, "questions": [entry]}, path)
    if isinstance(wanted[0], BadEntry):
        raise SetupError(f"It cannot be saved. {wanted[0].fault}")
    text = appended(path.read_bytes().decode() if path.exists() else "", entry)
    try:
        after: tuple[Entry | BadEntry, ...] = parse_entries(yaml.safe_load(text), path)
    except yaml.YAMLError:
        after = ()
    if after != before + wanted:
        raise SetupError(
            f"{path} is laid out in a way that t2sql cannot add to. Name another file with --file."
        )
    return text.encode()
