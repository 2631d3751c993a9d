"""Adds terms to the glossary file, leaving all else in it as it was."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from filelock import FileLock

from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.glossary.apply import with_definitions
from t2sql.catalog.glossary.entries import Definition, definition_from, read_definitions
from t2sql.check.access import Access
from t2sql.editing.changes import FileChange, read_saved, write_all
from t2sql.editing.yaml_text import Uneditable, YamlText
from t2sql.errors import SetupError, Stop
from t2sql.files import cache_dir
from t2sql.history.entry import LogEntry
from t2sql.language.forms import name_words, term_key
from t2sql.workspace import Workspace

Fields = Mapping[str, object]  # of one entry, as the file has them


def define(workspace: Workspace, fields: Fields) -> Definition:
    """Raises SetupError, and writes nothing, unless the term works and the role may see what it means."""
    with FileLock(cache_dir() / "save.lock"):
        definition = usable_definition(workspace, fields)
        write_all([glossary_change(workspace, [fields])])
    return definition


def meaning_of_choice(entry: LogEntry, number: int) -> Fields:
    """What a choice of a logged `clarify` takes the word to mean. Choices count from 1."""
    meanings = entry.trace.get("meanings") or []
    if not 1 <= number <= len(entry.trace["choices"]):
        raise SetupError(f"Entry {entry.id} has no choice {number}. `t2sql history {entry.id}` lists them.")
    if number > len(meanings) or not meanings[number - 1]:
        raise SetupError("That choice rewords the question, and defines no term. Ask it, then `t2sql save`.")
    return dict(meanings[number - 1])


def usable_definition(workspace: Workspace, fields: Fields) -> Definition:
    definition = definition_from(dict(fields), "The term")
    with suppress(Stop):  # Its columns are then checked when the warehouse is next reached.
        workspace = workspace.with_warehouse_columns()
    key = term_key(name_words(definition.term))
    # Tried on what the role sees first, so that an error names nothing hidden.
    with_definitions(workspace.access.visible, [definition])
    catalog = with_definitions(workspace.catalog, [definition])
    if key not in Access(catalog, workspace.settings).visible.terms:
        raise SetupError(f"“{definition.term}” would mean something that this role may not see.")
    return definition


def defined_terms(workspace: Workspace) -> set[str]:
    """By `term_key`, drafts included."""
    definitions = read_definitions(workspace.project.root / FILE_NAME)
    return {term_key(name_words(name)) for each in definitions for name in (each.term, *each.synonyms)}


def glossary_change(workspace: Workspace, entries: Sequence[Fields]) -> FileChange:
    path = workspace.project.root / FILE_NAME
    before = read_saved(path)
    try:
        text = YamlText(before or "", first_line="terms:")
        text.add(text.root, "terms", [{key: value for key, value in it.items() if value} for it in entries])
        return FileChange(path, before, text.edited())
    except Uneditable as reason:
        raise SetupError(f"Cannot add to {path}: {reason}. Add the term by hand.") from reason
