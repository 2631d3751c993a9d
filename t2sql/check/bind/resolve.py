"""From SQL text to a `Statement`."""

from contextlib import suppress
from dataclasses import dataclass, field
from threading import RLock

from t2sql.catalog.types import Catalog, Model
from t2sql.check.bind.calls import refuse_unlisted_functions
from t2sql.check.bind.queries import Binder
from t2sql.check.bind.scope import UNLISTED, Field, Name, Relation, spelled
from t2sql.check.bind.statement import Statement
from t2sql.check.bind.tables import Permissions, Tables
from t2sql.check.rejection import Rejected, invalid
from t2sql.check.syntax.parse import parse, too_deep
from t2sql.check.syntax.script import MAX_CHARACTERS, Script, too_large

Outputs = tuple[tuple[str, bool], ...]

_MAX_STATEMENTS = 256  # A tree takes some 40 kB, and a project may have 20,000 models.
_lock = RLock()


@dataclass
class _Memo:
    statements: dict[str, Statement | None] = field(default_factory=dict)  # the latest to be used last
    relations: dict[str, Relation] = field(default_factory=dict)


def resolve(
    sql: str, catalog: Catalog, access: Permissions | None = None, owner: Model | None = None
) -> Statement:
    """Raises `Rejected`. With `access`, only its models and functions pass, and no hint names a hidden one.

    `owner` is the model whose SQL this is, which may name relations outside the project.
    """
    script = Script(sql, catalog.dialect, access.functions if access else frozenset())
    parsed = parse(script)
    if access:
        refuse_unlisted_functions(script, parsed)
    tables = Tables(script, catalog, lambda model: relation_of(model, catalog), access, owner)
    binder = Binder(script, tables)
    try:
        outputs = binder.bind_query(parsed.nodes[0], None)
    except RecursionError:
        raise too_deep() from None
    binder.read_whole(outputs, parsed.nodes[0])
    return Statement(
        script,
        catalog,
        parsed,
        outputs,
        binder.reads,
        binder.sources,
        binder.bound,
        binder.unexpanded,
        tables.used,
        lambda model: relation_sql(model, catalog),
        owner,
    )


def resolve_model(model: Model, catalog: Catalog) -> Statement | None:
    """The model's own SQL, or None if that is unknown or can't be read. Shared: never change it."""
    statements = _memo(catalog).statements
    with _lock:
        if model.name not in statements:
            for each in _after_unread_parents(model, catalog):
                statements[each.name] = None  # An incremental model may read itself.
                with suppress(Rejected):
                    statements[each.name] = resolve(each.sql, catalog, owner=each) if each.sql else None
                keep_outputs(each, statements.get(each.name), catalog)
                if len(statements) > _MAX_STATEMENTS:
                    del statements[next(iter(statements))]
        statement = statements[model.name] = statements.pop(model.name, None)
        return statement


def relation_of(model: Model, catalog: Catalog) -> Relation:
    """The model's columns: those declared, and where these may not be all, those that its SQL gives."""
    relations = _memo(catalog).relations
    if model.name not in relations:
        keep_outputs(model, None if model.columns_complete else resolve_model(model, catalog), catalog)
    return relations[model.name]


def keep_outputs(model: Model, statement: Statement | None, catalog: Catalog) -> None:
    """`statement` is the model's own SQL, which then need not be read again for its columns."""
    relations = _memo(catalog).relations
    if model.name not in relations:
        outputs = outputs_of(statement) if statement and not model.columns_complete else ((), True)
        relations[model.name] = _relation(model, *outputs)


def relation_sql(model: Model, catalog: Catalog) -> str:
    """What stands for the model in a FROM clause. An ephemeral one has no relation, so its SQL does."""
    if model.relation:
        return model.relation
    statement = resolve_model(model, catalog)
    if statement is None:
        message = f"The ephemeral model {model.name} can't be inlined, because its SQL is not known."
        raise invalid("unknown-model", message, help="Run `dbt compile`.")
    if len(statement.sql) > 5 * MAX_CHARACTERS:
        raise too_large(f"passes {5 * MAX_CHARACTERS:,} characters once its ephemeral models are inlined")
    return f"({statement.sql})"


def outputs_of(statement: Statement) -> tuple[Outputs, bool]:
    """The name of each column that it gives and whether that is quoted, and whether it may give more."""
    fields = statement.outputs.fields
    names = tuple(
        (each.name.text, each.name.quoted) for key, each in fields.items() if not key.startswith("_col_")
    )
    return names, bool(statement.outputs.unlisted) or len(names) < len(fields)


def know_outputs(catalog: Catalog, name: str, outputs: Outputs | None, *, has_more: bool) -> None:
    """For a model whose `outputs_of` were kept, so that its SQL need not be read again."""
    model = catalog.models[name]
    _memo(catalog).relations[name] = _relation(
        model, () if model.columns_complete else outputs or (), has_more
    )


def _relation(model: Model, outputs: Outputs, has_more: bool) -> Relation:
    def own(name: Name, _sure: bool = True) -> Field:
        return Field(name, frozenset({(model.name, name.lower)}), copied=True)

    names = {text.lower(): spelled(text, quoted) for text, quoted in outputs}
    complete = model.columns_complete or (model.kind == "model" and not has_more)
    declared = {key: spelled(each.name, each.quoted) for key, each in model.columns.items()}
    fields = {key: own(name) for key, name in (names | declared | names).items()}
    if complete:
        return Relation(fields, ordered=False)
    return Relation(fields, own, frozenset({(model.name, UNLISTED)}), ordered=False)


def _after_unread_parents(model: Model, catalog: Catalog) -> list[Model]:
    """Parents first, so that a long line of models needs no deep recursion."""
    read, listed = _memo(catalog).statements, _memo(catalog).relations
    ordered, seen, stack = [], {model.name}, [(model, iter(model.parents))]
    while stack:
        name = next(stack[-1][1], None)
        parent = catalog.models.get(name or "")
        if name is None:
            ordered.append(stack.pop()[0])
        elif parent and not parent.columns_complete and not (name in seen or name in read or name in listed):
            seen.add(name)
            stack.append((parent, iter(parent.parents)))
    return ordered


def _memo(catalog: Catalog) -> _Memo:
    return catalog.derived("resolved", _Memo)
