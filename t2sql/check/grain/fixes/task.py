"""What a rewrite is given: one SELECT, its aggregates, and the owners that it repeats."""

from typing import NamedTuple

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.relation import Owner, Term
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import WRAPPERS, call_of, is_inside, own_nodes
from t2sql.check.grain.probing.drafts import Draft
from t2sql.check.grain.reporting.culprits import culprits, forgotten_condition, repeated_owner
from t2sql.check.grain.reporting.rates import may_be_a_rate

_MAX_SOURCES = 20
FROM_CLAUSES = ("from_", "joins", "laterals", "where")


class Task(NamedTuple):
    draft: Draft
    cases: list[Case]  # all of the SELECT's, the safe ones too
    owners: dict[Case, list[Owner]]  # of the unsafe ones, one for each repeated term

    @property
    def scope(self) -> Scope:
        return self.cases[0].scope

    @property
    def select(self) -> exp.Expr:
        found = self.draft.copy_of(self.scope.node)
        assert found is not None
        return found

    @property
    def outputs(self) -> list[exp.Expr]:
        """The clauses that come after the joins and their filters."""
        return [
            each for each in self.select.iter_expressions() if each.arg_key not in (*FROM_CLAUSES, "with_")
        ]

    def places(self, case: Case) -> list[exp.Expr]:
        """Wherever the draft has this aggregate: it may be in ORDER BY and HAVING too."""
        node = case.call.node
        return [
            each
            for each in own_nodes(*self.outputs)
            if each == node and not is_inside(each, WRAPPERS) and _window_of(each) == _window_of(node)
        ]

    def repeaters(self) -> set[str]:
        """The aliases of the tables whose rows some owner leaves open."""
        found = set()
        for case, owners in self.owners.items():
            for owner in owners:
                known = case.facts.closure(case.judge.group | owner.row | owner.given)
                found |= {
                    alias for alias, source in self.scope.sources.items() if not holds(source.row, known)
                }
        return found

    def counted(self) -> set[str]:
        """The aliases of the tables whose rows some aggregate takes once each."""
        owners = [owner for case in self.cases for owner in (*case.entering, *self.owners.get(case, ()))]
        return {owner.path[0] for owner in owners if owner.path}


def task_for(cases: list[Case], draft: Draft, models: Models) -> Task | None:
    """None if it is unclear what the query means, so that any rewrite would be a guess."""
    select = draft.copy_of(cases[0].scope.node)
    if not isinstance(select, exp.Select) or select.is_star:
        return None
    if len(cases[0].scope.sources) > _MAX_SOURCES or select.args.get("sample") or select.args.get("prewhere"):
        return None
    owners = {
        case: [repeated_owner(case, term) for term in case.repeated]
        for case in cases
        if case.verdict == "unsafe"
    }
    for case, repeated in owners.items():
        if _is_a_row_count(case, repeated[0]) or _may_cancel_out(case, repeated[0], cases, draft.statement):
            return None
        for term, owner in zip(case.repeated, repeated, strict=True):
            if not _is_curable(case, term, owner):
                return None
            repeating = culprits(case, owner)
            if may_be_a_rate(case, term, repeating) or any(
                forgotten_condition(each, models) for each in repeating
            ):
                return None
    return Task(draft, cases, owners)


def _window_of(aggregate: exp.Expr) -> exp.Expr | None:
    return aggregate.parent if is_inside(aggregate, (exp.Window,)) else None


def _is_a_row_count(case: Case, owner: Owner) -> bool:
    """`count(c.id) .. group by c.id` stands for `count(*)`. Taking each row once would make it 1."""
    return case.call.kind == "count" and case.facts.implies(case.judge.group | owner.given, owner.row)


def _may_cancel_out(case: Case, owner: Owner, cases: list[Case], statement: Statement) -> bool:
    """In `sum(total) / count(*)` and `avg(total) * count(*)` both operands hold the repeats.

    Taking them out of one would mix two grains.
    """
    partners = {
        other.call.node for other in cases if other.verdict == "safe" and _shares_repeats(other, case, owner)
    }
    partners |= {  # max(line_count)
        node
        for node, value in case.scope.values.items()
        if value.type == "bigint" and (call := call_of(node)) and call.kind == "pick"
    }
    for arithmetic in statement.find(exp.Div, exp.IntDiv, exp.SafeDivide, exp.Mul, exp.SafeMultiply):
        operands = _operands(arithmetic, statement)
        if case.call.node in operands and not operands.isdisjoint(partners):
            return True
    return False


def _shares_repeats(safe: Case, unsafe: Case, owner: Owner) -> bool:
    """An average over the joined rows goes with any other figure of those rows."""
    if safe.call.kind == "count" or unsafe.call.kind == "statistic":
        return True
    terms = safe.input.terms
    return any(t.tally or not t.owners or owner.row in {each.row for each in t.owners} for t in terms)


def _operands(root: exp.Expr, statement: Statement) -> set[exp.Expr]:
    """With those of the subqueries' select items that it reads."""
    waiting, found = [root], set()
    while waiting:
        news = [node for node in own_nodes(waiting.pop()) if node not in found]
        found.update(news)
        waiting += filter(None, map(statement.made_by, news))
    return found


def _is_curable(case: Case, term: Term, owner: Owner) -> bool:
    """One table owns the value, and it is that table's rows which repeat, not something inside them."""
    if not term.owners or term.share or owner.flaw or owner.trait in ("unknown", "running"):
        return False
    if case.judge.proves(owner):
        return False
    rivals = term.owners
    if term.rate:
        rivals = tuple(
            unit for unit in case.judge.units if case.facts.implies(unit.row | unit.given, term.owners[0].row)
        )
    known = case.facts.closure(owner.row | owner.given)
    return all(holds(rival.row, known) for rival in rivals)
