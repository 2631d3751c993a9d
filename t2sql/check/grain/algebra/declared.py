"""What the project declares about a model, as facts."""

from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp

from t2sql.catalog.roles.naming import names_a_flag
from t2sql.catalog.types import Catalog, Column, Key, Model
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.facts import Facts, Reason, all_of
from t2sql.check.grain.algebra.ranges import Range, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Origin, Owner, Relation, Term, Value, Watch, unlisted

_ADDING_MEASURES = {"sum", "count", "average", "median", "percentile", "sum_boolean"}


def with_keys(facts: Facts, relation: Relation, model: Model, catalog: Catalog) -> Relation:
    """Adds the declared keys as rules, and those that prove nothing as guesses."""
    columns = dict(relation.columns)

    def column(name: str) -> Value:
        if name not in columns:
            rest = relation.rest or Value(relation.row, 0, (Term(relation.units),))
            columns[name] = unlisted(facts, rest, name)
        return columns[name]

    for key in (*model.keys, *_referenced_keys(model, catalog)):
        need = all_of(
            column(n).same | (column(n).filled if key.nulls_distinct else 0) for n in sorted(key.columns)
        )
        for condition in simple_conditions(parsed_condition(key.where, catalog.dialect)):
            met = facts.bit()
            need |= met
            for name in {each.name for each in condition.find_all(exp.Column)}:
                columns[name] = column(name)._replace(
                    watches=(*column(name).watches, Watch(condition, name, met))
                )
                if _rejects_only_null(condition):
                    facts.add(column(name).filled, met)
        if key.proves:
            facts.add(need, relation.row, Reason(key.source, claim=Claim.of_key(model.name, key)))
        else:
            text = f"{key.source} proves nothing: {key.weakness}."
            facts.guess(need, relation.row, Reason(text, model.name, columns=key.columns))
    for name, value in columns.items():
        _add_not_null(facts, value, model, name)
    return relation._replace(columns=columns)


def with_declarations(facts: Facts, value: Value, model: Model, name: str, owner: Owner) -> Value:
    """One column of a model, as it is read. `owner` is the model's own row."""
    column = model.columns.get(name)
    terms = value.terms
    if column and column.additive is False:
        terms = (Term((owner,), columns=frozenset({(model.name, name)}), rate=True),)
    elif (column and column.additive) or _is_measured(model, name):
        own = owner._replace(parts=())
        terms = (Term((own,), columns=frozenset().union(*(term.columns for term in terms))),)
    if _is_flag(column or Column(name), value):
        terms = tuple(term._replace(flag="yes") for term in terms)
    elif any(term.flag == "maybe" for term in terms):  # Its author has named it as a number.
        terms = tuple(term._replace(flag="") for term in terms)
    if column and column.not_null and not any(name in key.columns for key in model.keys):
        _add_not_null(facts, value, model, name)
    origins = (*value.origins, Origin(model.name, name, owner.row))
    return value._replace(terms=terms, origins=origins, type=(column and column.data_type) or value.type)


def _is_flag(column: Column, value: Value) -> bool:
    if column.accepted_values:
        return {each.lower() for each in column.accepted_values} <= {"0", "1", "true", "false"}
    is_computed = bool(value.terms) and all(
        term.tally or term.zero or term.flag == "yes" for term in value.terms
    )
    return is_computed or column.kind == "boolean" or names_a_flag(column.name)


def _add_not_null(facts: Facts, value: Value, model: Model, name: str) -> None:
    if name in model.columns and model.columns[name].not_null:
        claim = Claim(model.name, (name,), "not_null", source=f"not_null on {model.name}.{name}")
        facts.add(0, value.filled, Reason(claim.source, claim=claim))


def _referenced_keys(model: Model, catalog: Catalog) -> list[Key]:
    """A relationship suggests that its parent's columns are a key, but never checks it."""
    declared = {key.columns for key in model.keys}
    weakness = "a relationship does not check that its parent is unique"
    return [
        Key(frozenset(join.parent_columns), join.source, weakness=weakness)
        for join in catalog.joins_of(model.name)
        if join.parent == model.name and declared and not any(k & {*join.parent_columns} for k in declared)
    ]


def _is_measured(model: Model, name: str) -> bool:
    """The semantic layer adds this column up at this model's grain."""
    return any(
        measure.agg in _ADDING_MEASURES and name in _value_columns(measure.expression)
        for measure in model.measures
    )


@lru_cache(maxsize=4096)
def _value_columns(expression: str) -> frozenset[str]:
    if expression.isidentifier():
        return frozenset({expression.lower()})
    tree = parsed_condition(expression, "") or exp.Null()
    return frozenset(each.name for each in tree.find_all(exp.Column) if not each.find_ancestor(exp.Predicate))


def parsed_condition(sql: str | None, dialect: str) -> exp.Expr | None:
    """A condition that can't be read becomes one that no filter meets."""
    if not sql:
        return None
    with suppress(sqlglot.errors.SqlglotError):
        return unqualified(sqlglot.parse_one(sql, dialect=dialect))
    return exp.Null()


def unqualified(condition: exp.Expr, names: dict[exp.Expr, str] | None = None) -> exp.Expr:
    """With bare lower-case column names, or those of `names`."""

    def rename(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        return exp.column(names[node] if names else node.name.lower(), quoted=False)

    return condition.transform(rename)


def _rejects_only_null(condition: exp.Expr) -> bool:
    tested = range_of(condition)
    return tested is not None and isinstance(tested.subject, exp.Column) and tested.values == Range()
