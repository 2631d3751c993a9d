"""Finds the model that a table name stands for, and notes what to send in its place."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sqlglot import exp

from t2sql.catalog.calls import resolve_call
from t2sql.catalog.types import Catalog, Model, relation_parts
from t2sql.check.bind.scope import Name, Origins, Relation, spelled
from t2sql.check.rejection import Rejected, did_you_mean, forbidden, invalid
from t2sql.check.report import Span
from t2sql.check.syntax.script import Script

EPHEMERAL_PREFIX = "__dbt__cte__"
_SYSTEM_OR_FILE = re.compile(
    r"(^|\.)(information_schema|pg_|duckdb_|sqlite_|pragma_|st[lv]_|sv[lv]_|sys_|sys\.|system\.|snowflake\.)"
    r"|__tables|[/\\*@:]|\.(csv|tsv|json|jsonl|ndjson|parquet|txt|xlsx|gz|db|duckdb)$"
)


class Permissions(Protocol):
    """What the binder asks of `check.access.Access`."""

    functions: frozenset[str]

    @property
    def visible(self) -> Catalog: ...

    def labels_hiding(self, model: str, column: str) -> frozenset[str]: ...

    def refusal(self, model: Model) -> tuple[str, str] | None: ...


@dataclass(slots=True)
class TableUse:
    span: Span  # of the model's name in the text
    model: Model
    alias: str | None  # to add, where the relation has another name than the query uses


class Tables:
    """`owner` is the model whose own SQL is being read: it may name relations that the project lacks."""

    def __init__(
        self,
        script: Script,
        catalog: Catalog,
        relation_of: Callable[[Model], Relation],
        access: Permissions | None,
        owner: Model | None,
    ) -> None:
        self.script = script
        self.catalog = catalog
        self.relation_of = relation_of
        self.access = access
        self.owner = owner
        self.used: list[TableUse] = []

    def find(self, parts: list[exp.Expr]) -> tuple[Model, Span] | None:
        names = [part.name for part in parts]
        span = self._span(parts, ".".join(names))
        call = self.script.calls.get(parts[0].meta_get("start")) if len(parts) == 1 else None
        model = resolve_call(call.text, self.catalog) if call else self._named(names)
        if model is None:
            if self.owner and not call:
                return None
            raise self._unknown([call.name] if call else names, span)
        if self.access and (refusal := self.access.refusal(model)):
            raise forbidden("model-not-permitted", refusal[0], span, refusal[1])
        if span is None:
            raise invalid("syntax", f"The name of {model.name} can't be read as it is written. Use ref().")
        return model, span

    def inlined_parent(self, name: Name) -> Model | None:
        """The ephemeral model that dbt made this CTE of. Its tests and labels still apply."""
        if not self.owner or not name.text.startswith(EPHEMERAL_PREFIX):
            return None
        parents = (self.catalog.models.get(each) for each in self.owner.parents)
        own = name.text.removeprefix(EPHEMERAL_PREFIX)
        inlined = (each for each in parents if each and not each.relation)
        return next((each for each in inlined if own in _cte_names(each)), None)

    def name_at(self, name: Name) -> Name:
        """What an unaliased `{{ ref('orders') }}` is known by."""
        if self.script.calls and name.text.startswith("{{") and not name.quoted:
            start = next((at for at in self.script.calls if self.script.text.startswith(name.text, at)), None)
            if start is not None:
                return spelled(self.script.calls[start].name)
        return name

    def may_name(self, origins: Origins) -> bool:
        return not self.access or not any(self.access.labels_hiding(*origin) for origin in origins)

    def _span(self, parts: list[exp.Expr], name: str) -> Span | None:
        """Of its name. None if the parser has split or joined tokens so that we can't be sure."""
        start, end = parts[0].meta_get("start"), parts[-1].meta_get("end")
        if start is None or end is None:
            return None
        tokens = self.script.tokens[self.script.index_at(start) : self.script.index_at(end + 1)]
        if "".join([token.text for token in tokens]) != name:
            return None
        return Span(tokens[0].start, tokens[-1].end + 1)

    def _named(self, parts: list[str]) -> Model | None:
        catalog = self.catalog
        if self.owner:
            parents = (catalog.models[name] for name in self.owner.parents if name in catalog.models)
            found = next((parent for parent in parents if _has_relation(parent, parts)), None)
            return found or catalog.by_relation(*parts)
        by_name = catalog.ref(parts[-1])
        if by_name and (len(parts) == 1 or _has_relation(by_name, parts)):
            return by_name
        return catalog.by_relation(*parts) or catalog.models.get(".".join(parts))

    def _unknown(self, parts: list[str], span: Span | None) -> Rejected:
        name = ".".join(parts)
        models = (self.access.visible if self.access else self.catalog).models
        advice = did_you_mean(parts[-1], models)
        schemas = (relation_parts((model.relation or "").lower()) for model in models.values())
        foreign = len(parts) > 1 and not any(parts[-2].lower() in schema[:-1] for schema in schemas)
        if foreign or _SYSTEM_OR_FILE.search(name.lower()):
            message = f"{name} is not a model of this project, and only models may be read."
            return forbidden("not-a-model", message, span, advice)
        if parts[-1] in self.catalog.disabled:
            return invalid("unknown-model", f"The model {name} is disabled.", span, "Enable it in dbt.")
        return invalid("unknown-model", f"There is no model named {name}.", span, advice)


def _cte_names(model: Model) -> tuple[str, ...]:
    """dbt names a version's CTE as it would its table: `orders_v2`."""
    return *model.name.split("."), "_".join(model.unique_id.split(".")[2:])


def _has_relation(model: Model, parts: list[str]) -> bool:
    relation = (model.relation or "").lower()
    return parts[-1].lower() in relation and relation_parts(relation)[-len(parts) :] == tuple(
        map(str.lower, parts)
    )
