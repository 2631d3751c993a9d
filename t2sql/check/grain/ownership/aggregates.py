"""Judges one aggregate call where it stands, and keeps what findings, probes and fixes need."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, NamedTuple, get_args

from sqlglot import exp

from t2sql.check.allow import Allowances
from t2sql.check.grain.algebra.facts import Facts, Reason, all_of
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.relation import Owner, RepeatCode, Term, Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.functions import Call
from t2sql.check.grain.ownership.predicates import when
from t2sql.check.grain.ownership.unit_values import is_meant_for_each_row
from t2sql.check.report import Finding
from t2sql.check.syntax.conditions import tables_in

Verdict = Literal["safe", "unproven", "unsafe"]


class Input(NamedTuple):
    """What an aggregate reads from each row."""

    values: list[Value]
    terms: tuple[Term, ...]  # bound by its FILTER, and by its arguments not being NULL
    given: int


@dataclass(eq=False)
class Case:
    """One aggregate under one set of group keys."""

    call: Call
    scope: Scope
    keys: list[exp.Expr]
    judge: Judge
    input: Input
    verdict: Verdict = "safe"
    proof: list[Reason] = field(default_factory=list)
    entering: list[Owner] = field(default_factory=list)  # the rows that it adds up
    repeated: list[Term] = field(default_factory=list)  # the terms that are not proved, the worst first
    unit_values: list[Term] = field(default_factory=list)  # taken once for each row, by their names alone
    # Only if it is not safe:
    values: dict[exp.Expr, Value] = field(default_factory=dict)  # of all columns, and the expressions met
    unkeyed: int = 0

    @property
    def facts(self) -> Facts:
        return self.judge.facts

    def values_read(self) -> list[Value]:
        columns = (each for argument in self.call.arguments for each in argument.find_all(exp.Column))
        return [self.scope.sources[c.table].value(c.name) for c in columns if c.table in self.scope.sources]

    def hopeful(self) -> Judge:
        """Retries the proof, assuming that unverified keys hold."""
        guesses = self.facts.guesses
        group = self.judge.group | self.unkeyed
        return replace(self.judge, group=group, guesses=guesses, last_resort=_is_only_doubted)


def input_of(call: Call, scope: Scope) -> Input:
    values = [value_of(argument, scope) for argument in call.arguments]
    given = all_of(when(condition, scope) for condition in call.conditions)
    if not isinstance(call.function, exp.ArrayAgg | exp.JSONArrayAgg):  # These keep NULLs.
        given |= all_of(value.filled for value in values)
    owned = reduce(terms.multiplied, [value.terms for value in values], terms.CONSTANT)
    if call.kind != "sum":
        owned = terms.nonzero(owned) if owned else owned
    live = tuple(term._replace(given=term.given | given) for term in owned if not term.zero)
    return Input(values, live, given)


def judged(call: Call, read: Input, keys: list[exp.Expr], scope: Scope) -> Case:
    group = all_of(value_of(key, scope).same for key in keys) | scope.link.fixed
    minds_flaws = call.kind == "sum" or isinstance(call.function, exp.Avg)
    judge = Judge(scope.facts, group, scope.row, scope.units, call.kind == "sum", minds_flaws)
    case = Case(call, scope, keys, judge, read, unkeyed=scope.unkeyed)
    for term in read.terms:
        if (call.distinct or _averages_copies(case, term)) and is_fixed(term, group, scope.facts):
            case.entering += finest_owner(term, scope.facts)
        elif (owners := _owners(judge, term, scope)) is not None:
            case.entering += owners
        elif (owners := _as_a_unit_value(case, term)) is not None:
            case.entering += owners
            case.unit_values.append(term)
        else:
            case.repeated.append(term)
    for owner in case.entering:
        case.proof += scope.facts.reasons(judge.start(owner), judge.goals(owner)[-1])
    if case.repeated:
        _classify(case, scope)
        scope.derivation.note_doubts(case)
    if not _belongs_outside(call, scope):
        scope.derivation.cases.append(case)
    return case


def judged_again(case: Case, judge: Judge) -> Case:
    """A case that was not safe, under a judge who knows more."""
    again = replace(case, judge=judge, verdict="safe", entering=[], repeated=[])
    for term in case.input.terms:
        owners = judge.owners(term)
        again.entering += owners or ()
        again.repeated += [term] if owners is None else []
    if again.repeated:
        again.entering += _weigh(again)
    return again


def is_excused(call: Call, scope: Scope) -> bool:
    """In a model, an allow comment on an aggregate means that its author has vouched for it."""
    if scope.derivation.is_statement:
        return False
    statement = scope.derivation.statement
    allowances, span = Allowances(statement, enabled=True), statement.span(call.node)
    return any(allowances.allows(Finding(code, "error", "", span)) for code in get_args(RepeatCode))


def is_fixed(term: Term, group: int, facts: Facts) -> bool:
    """A whole group has one owner of this term."""
    rows = all_of(owner.row for owner in term.owners)
    return bool(term.owners) and not term.tally and facts.implies(group | term.given, rows)


def finest_owner(term: Term, facts: Facts) -> list[Owner]:
    """The rows behind a term, opened if it is a total."""
    rows = all_of(owner.row for owner in term.owners)
    finest = next(
        (o for o in term.owners if facts.implies(o.row | o.given | term.given, rows)), term.owners[0]
    )
    return [each._replace(given=each.given | finest.given | term.given) for each in finest.parts or (finest,)]


def _averages_copies(case: Case, term: Term) -> bool:
    """The average of a value and its copies is that value."""
    if not isinstance(case.call.function, exp.Avg | exp.Median) or any(map(case.judge.minds, term.owners)):
        return False
    return case.facts.implies(case.judge.group | case.input.given, case.input.values[0].same)


def _belongs_outside(call: Call, scope: Scope) -> bool:
    """In `(select sum(o.total))` the sum is over the rows of the query around it, where nothing judges it."""
    tables = tables_in(call.node) if scope.link.reads else set()
    return bool(tables) and tables <= scope.link.reads.keys() - {""}


def _owners(judge: Judge, term: Term, scope: Scope) -> list[Owner] | None:
    """An owner that is once in the whole input is preferred: its totals can be added up again."""
    if (
        len(term.owners if term.owners and not term.rate else scope.units) > 1
        and judge.group != scope.link.fixed
    ):
        ungrouped = replace(judge, group=scope.link.fixed).owners(term)
        if ungrouped is not None:
            return ungrouped
    return judge.owners(term)


def _as_a_unit_value(case: Case, term: Term) -> list[Owner] | None:
    """Only in a model, which its team has reviewed. A query must have it declared."""
    scope = case.scope
    if scope.derivation.is_statement or case.call.kind != "sum" or case.call.distinct:
        return None
    if not is_meant_for_each_row(term, case.judge, scope.link.fixed, scope.derivation.catalog):
        return None
    return case.judge.owners(term._replace(rate=True))


def _classify(case: Case, scope: Scope) -> None:
    columns = {exp.column(name, source.alias, quoted=False): value for source, name, value in scope.columns()}
    case.values = scope.values | columns
    case.judge.facts = scope.facts.copy()  # Later clauses add facts that the aggregate can't rely on.
    hoped = _weigh(case)
    case.entering += hoped
    if not scope.derivation.is_statement and not is_excused(case.call, scope):
        # Whoever adds it up inherits the doubt.
        case.entering += [
            Owner(
                owner.row | case.judge.group,
                owner.name,
                "inner",
                owner.given | scope.unkeyed,
                unless=scope.row,
            )
            for owner in hoped
            if owner.trait != "inner"
        ]


def _weigh(case: Case) -> list[Owner]:
    """Sets the verdict. Gives the owners that would enter once if the guesses held."""
    hopeful = case.hopeful()
    hopes = {term: hopeful.owners(term) for term in case.repeated}
    case.repeated.sort(key=lambda term: hopes[term] is not None)
    case.verdict = "unsafe" if hopes[case.repeated[0]] is None else "unproven"
    return [owner for term, owners in hopes.items() for owner in _whichever(term, owners or [], case)]


def _whichever(term: Term, hoped: list[Owner], case: Case) -> list[Owner]:
    """With no keys, any factor of a product may be the finest. A model hands them on as one."""
    if case.scope.derivation.is_statement or len(hoped) != 1 or len(term.owners) < 2 or term.tally:
        return hoped
    if any(owner.parts or owner.trait != "row" for owner in term.owners):
        return hoped
    return [hoped[0]._replace(row=all_of(owner.row for owner in term.owners))]


def _is_only_doubted(owner: Owner) -> bool:
    """Nothing shows a repeat of it, even where a summary has left out the guesses behind it."""
    return owner.trait in ("unknown", "inner")
