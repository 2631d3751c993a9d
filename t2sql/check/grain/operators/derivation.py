"""Derives the facts of a whole query, bottom-up, and judges each aggregate on the way."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key, Model
from t2sql.check.bind.tables import EPHEMERAL_PREFIX
from t2sql.check.grain.algebra.budget import MAX_BITS, TooComplex
from t2sql.check.grain.algebra.facts import Facts
from t2sql.check.grain.algebra.relation import Relation, Template, renamed, unknown_value, unmodelled
from t2sql.check.grain.algebra.scope import Link, OuterReference, Scope
from t2sql.check.grain.operators import windows
from t2sql.check.grain.operators.generated import generated
from t2sql.check.grain.operators.pivots import pivoted
from t2sql.check.grain.operators.pruning import Pruned, for_columns
from t2sql.check.grain.operators.recursion import is_recursive, recursive
from t2sql.check.grain.operators.selects import limited, select
from t2sql.check.grain.operators.sources import source_of
from t2sql.check.grain.operators.summaries import summarised_cte
from t2sql.check.grain.operators.unions import set_operation
from t2sql.check.grain.ownership import predicates
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import MAY_AGGREGATE, Call, call_of

if TYPE_CHECKING:
    from t2sql.check.bind.statement import Statement
    from t2sql.check.model_proof import Grain

_FEW_RULES = 20
_UNMODELLED_CLAUSES = ("match", "connect", "pivots")


class KnownModels(Protocol):
    """What is known of the models that a query names."""

    catalog: Catalog

    def template(self, name: str) -> Template: ...

    def earlier_rows(self, name: str) -> Template: ...

    def bits_by_column(self, name: str) -> dict[str, int]: ...

    def grain(self, name: str) -> Grain: ...

    def keys(self, name: str) -> tuple[Key, ...]: ...

    def is_from_a_source(self, name: str) -> bool: ...


def cases_of(statement: Statement, calls: list[Call], models: KnownModels) -> list[Case]:
    """Judges `calls_of(statement)` from the declarations alone."""
    derivation = Derivation(models, statement=statement)
    derivation.has_unions = exp.Union in statement.kinds
    derivation.wanted = calls
    with suppress(_AllProved):
        derivation.query(statement.tree, None)
    return derivation.cases


def calls_of(statement: Statement) -> list[Call]:
    """The aggregates that repeats would change."""
    functions = statement.find_instances(*MAY_AGGREGATE)
    return [call for call in map(call_of, functions) if call and call.minds_repeats]


class _AllProved(Exception):
    """The rest of the derivation could not change the verdict."""


class Derivation:
    """`model` is the one whose SQL this is, if other queries will read the result."""

    # Expressions contain conditions and windows, which contain expressions.
    when = staticmethod(predicates.when)
    unless = staticmethod(predicates.unless)
    window = staticmethod(windows.window)

    def __init__(
        self, models: KnownModels, model: Model | None = None, statement: Statement | None = None
    ) -> None:
        self.models = models
        self.model = model
        self._statement = statement
        self.catalog = models.catalog
        self.dialect = models.catalog.dialect
        self.facts = Facts()
        self.cases: list[Case] = []
        self.ctes: dict[int, Template | exp.Expr] = {}  # a correlated one is derived wherever it is named
        self.has_unions = True  # a model may end up in one
        self.wanted: list[Call] = []  # the aggregates to judge, if nothing else is needed
        self.skipped: list[exp.CTE] = []  # ephemeral parents, which have summaries of their own
        self.gaps: dict[Hashable, Any] = {}  # for `models.gaps`, by the rows that aggregates read
        self.pruned = Pruned(set(), {})
        self._queries = 0

    @property
    def is_statement(self) -> bool:
        return self.model is None

    @property
    def statement(self) -> Statement:
        assert self._statement, "Only the derivation of a statement can be explained."
        return self._statement

    def template(self, name: str) -> Template:
        owner = self._statement.owner if self._statement else None
        return self.models.earlier_rows(name) if owner and owner.name == name else self.models.template(name)

    def template_at(self, table: exp.Expr, name: str) -> Template:
        """With only what bears on the columns that are read there."""
        template, read = self.template(name), self.pruned.columns.get(id(table))
        if read is None or len(template.facts.rules) < _FEW_RULES or (self.model and self.model.name == name):
            return template
        return for_columns(template, read, self.models.bits_by_column(name))

    def note_doubts(self, case: Case) -> None:
        """Called for each aggregate, before its result gets its owners."""

    def query(self, node: exp.Expr, outer: Scope | None, facts: Facts | None = None) -> Relation:
        facts = outer.facts if outer else facts or self.facts
        self._queries += 1
        if max(facts.size, self._queries * 10) > MAX_BITS:
            raise TooComplex
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            if self.model and _is_an_inlined_model(cte):
                self.skipped.append(cte)
            else:
                self._cte(cte)
        scope = Scope(self, Link(facts, outer), node)
        if isinstance(node, exp.Subquery) and not (node.args.get("joins") or node.args.get("pivots")):
            return limited(node, self.query(node.this, outer, facts), scope)
        if isinstance(node, exp.Select) and not _is_unmodelled(node):
            return select(node, scope)
        if isinstance(node, exp.SetOperation):
            return limited(node, set_operation(node, scope), scope)
        if isinstance(node, exp.Values):
            return generated(node, node, scope)
        if isinstance(node, exp.Pivot) and node.this and not node.this.args.get("joins"):
            relation = pivoted(node, source_of(node.this, scope), scope).relation
            rest = relation.rest or unknown_value(facts, "the unpivot")
            return relation._replace(rest=rest, reads=scope.link.close())
        return unmodelled(facts, node.key.upper())._replace(reads=facts.bit() if outer else 0)

    def stop_if_proved(self) -> None:
        proved = {id(case.call.node) for case in self.cases}
        are_all_judged = self.wanted and all(id(call.node) in proved for call in self.wanted)
        if are_all_judged and all(case.verdict == "safe" for case in self.cases):
            raise _AllProved

    def _first_cte_read(self, query: exp.Expr) -> Template | None:
        if not isinstance(query, exp.Select) or not query.args.get("from_") or _is_unmodelled(query):
            return None
        table = query.args["from_"].this
        found = None if table.meta_get("model") else self.ctes.get(table.meta_get("cte"))
        return found if isinstance(found, Template) else None

    def _cte(self, cte: exp.CTE) -> None:
        number, judged = cte.meta["cte"], len(self.cases)
        first = self._first_cte_read(cte.this)
        facts = first.facts.included_first() if first else Facts()
        try:
            relation = recursive(cte, self, facts) if is_recursive(cte) else self.query(cte.this, None, facts)
        except OuterReference:
            del self.cases[judged:]
            self.ctes[number] = exp.Null() if is_recursive(cte) else cte.this
            return
        if names := cte.alias_column_names:
            relation = unmodelled(facts, cte.alias) if relation.rest else renamed(relation, names)
        self.ctes[number] = summarised_cte(facts, relation, cte.alias)


def _is_an_inlined_model(cte: exp.CTE) -> bool:
    """dbt made it of an ephemeral model, and the model's own SQL names that model and not the CTE."""
    if not cte.alias.startswith(EPHEMERAL_PREFIX) or cte.parent is None or cte.parent.parent is None:
        return False
    own = cte.parent.parent.walk(
        prune=lambda node: type(node) is exp.CTE and node.alias.startswith(EPHEMERAL_PREFIX)
    )
    tables = (node for node in own if type(node) is exp.Table and node.name.startswith(EPHEMERAL_PREFIX))
    return all(table.meta_get("model") for table in tables)


def _is_unmodelled(node: exp.Select) -> bool:
    joins, where = node.args.get("joins") or (), node.args.get("where")
    if joins and where and any(each.args.get("join_mark") for each in where.find_all(exp.Column)):
        return True  # Oracle's (+)
    return any(map(node.args.get, _UNMODELLED_CLAUSES)) or any(join.args.get("pivots") for join in joins)
