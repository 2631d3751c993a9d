"""Tries a new term, and adds it to the glossary file, leaving all else there as it was."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlglot import exp

from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.glossary.apply import with_definitions
from t2sql.catalog.glossary.entries import GlossaryEntry, definition_from, read_definitions
from t2sql.catalog.glossary.expressions import parse_over, sql_of
from t2sql.catalog.types import Catalog, Term
from t2sql.check.access import Access
from t2sql.editing.changes import FileChange, one_editor, read_saved, write_all
from t2sql.editing.yaml_text import Uneditable, YamlText
from t2sql.errors import SetupError, Stop
from t2sql.history.entry import LogEntry
from t2sql.language.forms import name_words, term_key
from t2sql.language.numbers import number_at
from t2sql.language.tokens import tokenize
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan.periods import period_at
from t2sql.text import shortened
from t2sql.workspace import Workspace

Fields = Mapping[str, object]  # of one entry, as the file has them

_SMALL_WORDS = ("mark", "filler", "ending", "by", "not", "unit")  # the grammar's tags


def define(workspace: Workspace, fields: Fields) -> GlossaryEntry:
    """Raises SetupError, and writes nothing, unless the term works and the role may see what it means."""
    with one_editor():
        definition = usable_definition(workspace, fields)
        write_all([glossary_change(workspace, [fields])])
    return definition


def meaning_of_choice(entry: LogEntry, number: int) -> Fields:
    """What a choice of a logged `clarify` takes the word to mean. Choices count from 1."""
    meanings = entry.trace.get("meanings") or []
    if not entry.trace["choices"]:
        raise SetupError(f"“{shortened(entry.question)}” offered no choices. Give the term and its meaning.")
    if not 1 <= number <= len(entry.trace["choices"]):
        raise SetupError(f"Entry {entry.id} has no choice {number}. `t2sql history {entry.id}` lists them.")
    if number > len(meanings) or not meanings[number - 1]:
        raise SetupError("That choice rewords the question, and defines no term. Ask it, then `t2sql save`.")
    return dict(meanings[number - 1])


def usable_definition(workspace: Workspace, fields: Fields) -> GlossaryEntry:
    definition = definition_from(dict(fields), "The term")
    for name in (definition.term, *definition.synonyms):
        _refuse_reserved(name, workspace)
    with suppress(Stop):  # Its columns are then checked when the warehouse is next reached.
        workspace = workspace.with_warehouse_columns()
    key = term_key(name_words(definition.term))
    # Tried on what the role sees first, so that an error names nothing hidden.
    with_definitions(workspace.access.visible, [definition])
    catalog = with_definitions(workspace.catalog, [definition])
    if key not in Access(catalog, workspace.settings).visible.terms:
        raise SetupError(f"“{definition.term}” would mean something that this role may not see.")
    if not definition.metric:
        _try_on_the_data(definition.term, _trial_sql(definition, catalog.terms[key], catalog), workspace)
    return definition


def _refuse_reserved(name: str, workspace: Workspace) -> None:
    """A term has its meaning and no other, so "2024" or "by" would spoil every question that has it."""
    tokens, language = tokenize(name), detect_language(name)
    period = period_at(tokens, 0, workspace.settings.current_date(), language)
    ends = [found.end for found in (period, number_at(tokens, 0, language)) if found]
    if not name.isupper():  # "IT" is not "it".
        ends += [end for end, (tag, _) in vocabulary(language).grammar.at(tokens, 0) if tag in _SMALL_WORDS]
    if len(tokens) in ends:
        raise SetupError(f"Questions need “{name}” as a period, a number or a small word. Use another name.")


def _trial_sql(given: GlossaryEntry, term: Term, catalog: Catalog) -> str:
    """One row that takes all of the term's SQL to compute."""
    model, dialect = catalog.models[term.model], catalog.dialect
    values = [sql_of(model, given.column, dialect)] if given.column else []
    if given.date:
        values.append(exp.cast(sql_of(model, given.date, dialect), "timestamp"))
    query = exp.select(*(exp.Count(this=each) for each in values or [exp.Star()]))
    if given.measure:
        query = query.select(parse_over(model, given.measure, dialect, aggregates=True))
    if given.where:
        query = query.where(sql_of(model, given.where, dialect))
    return query.from_(exp.to_table(model.relation or "", dialect=dialect)).sql(dialect)


def _try_on_the_data(term: str, sql: str, workspace: Workspace) -> None:
    """Only a fault of the SQL counts. A warehouse that is down, or a cost limit, says nothing of the term."""
    report = workspace.checker.check(sql, grain=False)
    try:
        if report.verdict == "invalid":
            fault = next(finding for finding in report.findings if finding.severity == "error")
            raise Stop("error", "syntax", f"{fault.message} {fault.help or ''}".strip())
        if report.may_run and report.sql:
            workspace.warehouse.run(report.sql)
    except Stop as stop:
        if stop.failure in ("syntax", "unknown_name"):
            raise SetupError(f"“{term}” was not added, since no question could use it. {stop}") from stop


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
