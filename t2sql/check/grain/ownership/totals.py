"""Who owns an aggregate's result: the same for a group and for a window."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, all_of
from t2sql.check.grain.algebra.relation import Flag, Flaw, Owner, Term, Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership.aggregates import Case, Input, finest_owner, is_excused, is_fixed
from t2sql.check.grain.ownership.functions import Call

_MAX_AMOUNTS = 3


def result_of(call: Call, read: Input, facts: Facts) -> Value:
    if call.kind in ("count", "distinct"):
        return Value(facts.bit(), 0, type="bigint")
    if isinstance(call.function, exp.LogicalAnd | exp.LogicalOr):
        return Value(facts.bit(), facts.bit(), type="boolean")
    keeps_type = read.values and (call.kind == "pick" or isinstance(call.function, exp.Sum))
    return Value(facts.bit(), facts.bit(), type=read.values[0].type if keeps_type else None)


def passes_on(call: Call, read: Input, cases: list[Case], keys: int, scope: Scope) -> bool:
    """Each group has one owner, so the result is still that owner's value."""
    if call.kind in ("count", "distinct") or not read.terms or _flaw(call, read, cases, scope):
        return False
    is_doubted = any(owner.trait == "inner" for case in cases for owner in case.entering)
    return not is_doubted and all(is_fixed(term, keys, scope.facts) for term in read.terms)


def parts_of(call: Call, read: Input, cases: list[Case], facts: Facts) -> list[Owner]:
    """What a sum of these results would add up."""
    if call.kind == "distinct" or (call.distinct and call.kind == "blind"):
        return [Owner(all_of(each.same for each in read.values), "the distinct values", "distinct")]
    if call.kind == "pick":
        owned = (term for term in read.terms if term.owners and not (term.tally or term.rate))
        return [owner for term in owned for owner in finest_owner(term, facts)]
    return [owner for case in cases for owner in case.entering]


def owned_by(total: Owner, call: Call, read: Input, cases: list[Case], scope: Scope) -> tuple[Term, ...]:
    # Kept apart, so that a UNION ALL can tell that `sum(a + b)` and `a` share an amount.
    amounts = list(dict.fromkeys(term.columns for term in read.terms if term.columns))
    if call.kind != "sum" or not 1 < len(amounts) <= _MAX_AMOUNTS:
        amounts = [frozenset().union(*amounts)]
    is_tally = call.kind == "pick" and all(term.tally or not term.owners for term in read.terms)
    flags = {term.flag for term in read.terms if term.owners} if call.kind == "pick" else set()
    owner = total._replace(flaw=_flaw(call, read, cases, scope))
    flag: Flag = flags.pop() if len(flags) == 1 else ""
    return tuple(Term((owner,), columns=columns, tally=is_tally, flag=flag) for columns in amounts)


def _flaw(call: Call, read: Input, cases: list[Case], scope: Scope) -> Flaw | None:
    """In a query an inner aggregate has a finding of its own. In a model nobody would hear of it."""
    flaws = (owner.flaw for term in read.terms for owner in term.owners if owner.flaw)
    inherited = next((flaw for flaw in flaws if flaw.code == "inflated-column"), None)
    model = scope.derivation.model
    if (
        inherited
        or model is None
        or all(case.verdict != "unsafe" for case in cases)
        or is_excused(call, scope)
    ):
        return inherited
    written = call.node.sql(scope.derivation.dialect)
    return Flaw(
        "inflated-column", f"the model {model.name} computes its input as {written} over repeated rows"
    )
