"""Each model's grain and the owners of its columns: from its declarations, and from its own SQL."""

from threading import RLock

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key, Model
from t2sql.check.bind.resolve import resolve_model
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.declared import with_keys
from t2sql.check.grain.algebra.facts import Facts, TooComplex, all_of
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.keys import identifying, minimal_key
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import (
    Flaw,
    Owner,
    Relation,
    Template,
    Term,
    Value,
    column_of,
    table,
    unmodelled,
)
from t2sql.check.grain.models.stored import as_in_parents, owners_only, versioned
from t2sql.check.grain.operators.derivation import Derivation
from t2sql.check.grain.operators.summaries import MAX_RULES, as_one_table, summarised, with_own_values


class Models:
    """Derives a model when it is first asked for, after the models that it reads."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._templates: dict[str, Template] = {}
        self._keys: dict[str, tuple[Key, ...]] = {}
        self._plain: dict[str, bool] = {}
        self._lock = RLock()

    def template(self, name: str) -> Template:
        with self._lock:
            if name not in self._templates:
                self._derive_with_ancestors(name)
            return self._templates[name]

    def keys(self, name: str) -> tuple[Key, ...]:
        if name not in self._keys:
            declared = [key for key in self.catalog.models[name].keys if key.proves]
            self._keys[name] = (*declared, *self._derived_keys(name, declared))
        return self._keys[name]

    def is_plain(self, name: str) -> bool:
        """No value occurs on two of its rows."""
        if name not in self._plain:
            relation = self.template(name).relation
            values = [*relation.columns.values(), relation.rest]
            is_counted = not relation.units[0].flaw
            self._plain[name] = is_counted and all(value and _is_own(value, relation) for value in values)
        return self._plain[name]

    def _derived_keys(self, name: str, declared: list[Key]) -> list[Key]:
        facts, relation = self.template(name)
        columns, found = dict(relation.columns), []
        while (key := minimal_key(facts, columns, relation.row, nulls_distinct=True)) is not None:
            if not any(each.columns <= set(key) and not each.where for each in declared):
                is_strict = facts.implies(all_of(columns[each].same for each in key), relation.row)
                found.append(Key(frozenset(key), f"the SQL of {name}", nulls_distinct=not is_strict))
            if not key:
                break
            del columns[key[-1]]
        return found

    def _derive_with_ancestors(self, name: str) -> None:
        """Without recursion, because a line of models can be thousands long."""
        stack, started = [name], set()
        while stack:
            model = self.catalog.models[stack[-1]]
            statement = resolve_model(model, self.catalog) if model.kind == "model" else None
            if model.name not in started and model.name not in self._templates:
                started.add(model.name)
                stack += [each for each in (statement.models if statement else ()) if each not in started]
                continue
            stack.pop()
            if model.name not in self._templates:
                # An incremental model reads itself, and there it is a table like any other.
                self._templates[model.name] = plain = self._declared(model, Facts(), None)
                self._templates[model.name] = self._derived(model) or plain

    def _derived(self, model: Model) -> Template | None:
        statement = resolve_model(model, self.catalog) if model.kind == "model" else None
        if statement is None:
            return None
        try:
            template = None if statement.unexpanded else self._from_sql(model, statement)
        except (TooComplex, RecursionError):
            template = None
        if template is None:  # Its SQL may well carry values down, and there is no telling which.
            facts = Facts()
            return self._declared(model, facts, unmodelled(facts, model.name))
        if not model.sql_gives_all_rows:
            facts = Facts()
            return self._declared(model, facts, owners_only(template.relation, facts, model.name))
        return summarised(*template) if len(template.facts.rules) > MAX_RULES else template

    def _from_sql(self, model: Model, statement: Statement) -> Template:
        derivation = Derivation(self, model)
        derived = derivation.query(statement.tree, None)
        facts, relation = self._declared(model, derivation.facts, derived)
        if _is_of_pairs(model, statement, facts, derived):
            flaw = Flaw("chasm", f"the model {model.name} joins independent branches, so its rows are pairs")
            relation = relation._replace(units=(relation.units[0]._replace(flaw=flaw),))
        return Template(facts, relation)

    def _declared(self, model: Model, facts: Facts, derived: Relation | None) -> Template:
        relation = as_one_table(facts, derived, model.name) if derived else table(facts, model.name)
        relation = with_keys(facts, relation, model, self.catalog)
        if derived:
            relation = _with_owner_keys(facts, with_own_values(facts, relation))
        elif model.kind == "snapshot":
            relation = versioned(facts, relation, model)
        elif len(model.parents) > 1:
            relation = as_in_parents(facts, relation, model, self.catalog)
        if not relation.rest and all(_is_own(value, relation) for value in relation.columns.values()):
            relation = relation._replace(rest=column_of(facts, relation.units[0], model.name))
        has_key = any(key.proves for key in model.keys) or (derived and not derived.unkeyed)
        return Template(facts, relation._replace(whole=model.name, unkeyed=0 if has_key else facts.bit()))


def _is_own(value: Value, relation: Relation) -> bool:
    """The value occurs once among the relation's rows."""
    return all(term.owners in ((), relation.units) for term in value.terms)


def _is_of_pairs(model: Model, statement: Statement, facts: Facts, relation: Relation) -> bool:
    """A model's rows are things in their own right if it declares so, or crosses tables on purpose."""
    if len(relation.units) < 2 or model.keys or model.measures:
        return False
    if not all(
        isinstance(each, exp.EQ)
        for join in statement.tree.find_all(exp.Join)
        for each in simple_conditions(join.args.get("on")) or [join]
    ):
        return False
    judge = Judge(facts, relation.unkeyed, relation.row, relation.units, guesses=facts.guesses)
    return judge.owners(Term()) is None


def _with_owner_keys(facts: Facts, relation: Relation) -> Relation:
    """Notes the columns that identify each owner, and forgets the aliases of the model's SQL."""
    known: dict[Owner, Owner] = {}

    def keyed(owner: Owner, given: int) -> Owner:
        if owner not in known:
            key = identifying(facts, relation.columns, owner._replace(given=owner.given | given))
            parts = tuple(part._replace(path=(), key=None) for part in owner.parts)
            known[owner] = owner._replace(path=(), parts=parts, key=None if key is None else tuple(key))
        return known[owner]

    def column(value: Value) -> Value:
        if _is_own(value, relation):
            return value
        terms = (
            t if t.owners == relation.units else t._replace(owners=tuple(keyed(o, t.given) for o in t.owners))
            for t in value.terms
        )
        return value._replace(terms=tuple(terms))

    columns = {name: column(value) for name, value in relation.columns.items()}
    return relation._replace(columns=columns, rest=relation.rest and column(relation.rest))
