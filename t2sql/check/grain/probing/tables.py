"""The claims about the warehouse's tables that a query's aggregates rest on.

A model's SQL says how its table was meant to be built, and not what the table holds now. So the query is
derived a second time with each model as a plain table that has only its keys. The keys that this uses can
be probed on the very tables that the query reads.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from t2sql.catalog.types import Key
from t2sql.check.bind.resolve import resolve_model
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.declared import with_keys
from t2sql.check.grain.algebra.facts import Facts, TooComplex, all_of
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.relation import Owner, Relation, Template, Term, table
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.models.names import is_own_id
from t2sql.check.grain.operators.derivation import Derivation
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.probing.premises import claim_of, claims_in
from t2sql.files import digest

_MAX_DERIVED_KEYS = 2  # of one model. Its SQL can give many, which a repeated row breaks together.
_ROWS = "*"  # in the place of a column: the rows of the model, which a count takes

ModelColumn = tuple[str, str]


class Tables(Models):
    """Each model as a table with keys."""

    def __init__(self, models: Models) -> None:
        super().__init__(models.catalog)
        self.models = models
        self._tables: dict[str, Template] = {}
        self._derivations: dict[str, tuple[Derivation, Relation] | None] = {}

    def template(self, name: str) -> Template:
        if name not in self._tables:
            model, facts, keys = self.catalog.models[name], Facts(), self.keys(name)
            keyed = replace(model, keys=tuple(dict.fromkeys((*keys, *model.keys))))
            relation = with_keys(facts, table(facts, name), keyed, self.catalog)
            self._tables[name] = Template(
                facts, relation._replace(whole=name, unkeyed=0 if keys else facts.bit())
            )
        return self._tables[name]

    def keys(self, name: str) -> tuple[Key, ...]:
        return self.models.keys(name)

    def row_keys(self, name: str) -> list[Claim]:
        """What makes each row of a model a thing of its own, so that summing or counting them is right."""
        model = self.catalog.models[name]
        declared = [key for key in model.keys if key.proves]
        derived = [key for key in self.keys(name) if key not in declared]
        if declared:  # It may be a row number, which no join can break. A key that a parent gave can be.
            copies = {own for own, _ in self.models.grain(name).copies}
            derived = [key for key in derived if key.columns and key.columns <= copies]
        keys = [*declared, *derived[:_MAX_DERIVED_KEYS]]
        # A test that only warns proves nothing, but it still says what a row is meant to be.
        keys = keys or [key for key in model.keys if not key.is_disabled]
        distinct = {(key.columns, key.where): key for key in reversed(keys)}
        return [Claim.of_key(name, key) for key in reversed(distinct.values())]

    def summed_keys(self, case: Case) -> list[Claim]:
        """The keys of the models whose rows the aggregate adds up or counts."""
        names = [*(owner.name for owner in case.entering), *(name for name, _ in _columns(case.input.terms))]
        return self._row_keys_of(names)

    def upstream(self, case: Case) -> list[Claim]:
        """What the aggregate's values rest on inside the models that made them."""
        columns = _columns(case.input.terms)
        if case.call.kind == "count" or not columns:
            columns = [(owner.name, _ROWS) for owner in case.entering]
        cache, version = self.catalog.cache.within("claims"), self.catalog.fingerprint
        return [
            claim
            for column in columns
            for claim in cache.get(digest(column), version, partial(self._behind, column))
        ]

    def _rows_behind(self, name: str) -> Iterator[Claim]:
        """For a model with no key: that its look-ups find one row each, so that its rows are its parent's.

        A join on anything but the other model's own id may be meant to multiply rows, and is left alone.
        """
        models, seen = self.catalog.models, {name}
        while name in models and not self.row_keys(name):
            grain = self.models.grain(name)
            if derived := self._derivation(name):
                yield from self._passed_on(*derived, [Term()])
            for each in grain.assumes:
                if (
                    each.kind == "unique"
                    and (model := models.get(each.model))
                    and any(is_own_id(model, it) for it in each.columns)
                ):
                    yield claim_of(each, self.catalog)
            if grain.causes or not grain.rows_of or grain.rows_of[0] in seen:
                return
            seen.add(name := grain.rows_of[0])
            yield from self._row_keys_of([name])

    def _behind(self, start: ModelColumn) -> list[Claim]:
        if start[1] == _ROWS:
            return list(dict.fromkeys(self._rows_behind(start[0])))
        waiting, seen, claims = [start], {start}, []
        while waiting:
            found, read = self._in_model(*waiting.pop())
            claims += found
            waiting += [each for each in read if each not in seen]
            seen.update(read)
        return list(dict.fromkeys(claims))

    def _in_model(self, name: str, column: str) -> tuple[list[Claim], list[ModelColumn]]:
        """The claims that one model's SQL needs for a column, and the parents' columns that go into it."""
        derived = self._derivation(name)
        if derived is None:
            return [], []
        derivation, relation = derived
        value = relation.columns.get(column)
        if value is None:  # It comes through a star.
            return [], [
                (parent, column) for parent, _ in _columns(relation.rest.terms if relation.rest else ())
            ]
        claims = []
        for case in derivation.cases:
            if _goes_into(case, value.terms):
                claims += [*join_claims(case), *self.summed_keys(case)]
        claims += self._passed_on(derivation, relation, value.terms, self.row_keys(name))
        return claims, _columns(value.terms)

    def _passed_on(
        self, derivation: Derivation, relation: Relation, terms: Iterable[Term], keys: Sequence[Claim] = ()
    ) -> list[Claim]:
        """What puts each owner of the terms on one row of the relation.

        Its own `keys` are probed too, and show any repeat under one key. They don't show one owner under two.
        """
        facts = derivation.facts
        judge = Judge(facts, relation.unkeyed, relation.row, relation.units, True, guesses=facts.guesses)
        try:
            owners = [owner for term in terms for owner in judge.owners(term) or ()]
        except TooComplex:
            return []
        if not keys:
            return [*_claims_for(judge, owners), *self._row_keys_of(owner.name for owner in owners)]
        listed = (key.columns for key in keys if not key.where and {*key.columns} <= relation.columns.keys())
        goals = [all_of(relation.columns[name].same for name in columns) for columns in listed]
        ways = ([*_claims_for(judge, owners, goal)] for goal in goals)
        return min(ways, key=len, default=[])

    def _derivation(self, name: str) -> tuple[Derivation, Relation] | None:
        if name not in self._derivations:
            model = self.catalog.models.get(name)
            statement = resolve_model(model, self.catalog) if model and model.kind == "model" else None
            derivation = Derivation(self)
            try:
                found = (derivation, derivation.query(statement.tree, None)) if statement else None
            except Exception:  # The model is opaque, and the proof has said so if that matters.
                found = None
            self._derivations[name] = found
        return self._derivations[name]

    def _row_keys_of(self, names: Iterable[str]) -> list[Claim]:
        models = (name for name in dict.fromkeys(names) if name in self.catalog.models)
        return [claim for name in models for claim in self.row_keys(name)]


def join_claims(case: Case) -> list[Claim]:
    """The declarations by which no join repeats a row of the aggregate."""
    hoped = _claims_for(case.hopeful(), case.entering) if case.repeated else ()
    # An average of one row's copies is right, because the group's keys fix that row.
    copied = [] if case.repeated else [owner for owner in case.entering if not case.judge.proves(owner)]
    fixing = (it for each in copied for it in case.facts.reasons(case.judge.group | each.given, each.row))
    return [*claims_in(case.proof), *hoped, *claims_in(fixing)]


def _claims_for(judge: Judge, owners: Iterable[Owner], goal: int | None = None) -> Iterator[Claim]:
    for owner in owners:
        known = judge.group | owner.row | owner.given
        wanted = judge.goals(owner)[-1] if goal is None else goal
        for _, _, reasons in judge.facts.derivation(known, wanted, judge.guesses):
            yield from claims_in(reasons)


def _goes_into(case: Case, terms: tuple[Term, ...]) -> bool:
    """A count has no column to know it by, so it is known by the rows that it counted."""
    if columns := _columns(case.input.terms):
        return not set(columns).isdisjoint(_columns(terms))
    counted = {part.name for term in terms if not term.columns for each in term.owners for part in each.parts}
    return any(owner.name in counted for owner in case.entering)


def _columns(terms: Iterable[Term]) -> list[ModelColumn]:
    return sorted({column for term in terms for column in term.columns})
