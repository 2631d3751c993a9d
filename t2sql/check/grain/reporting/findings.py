"""Puts a case that is not safe into words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Key
from t2sql.check.assumptions import Assumption
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.keys import minimal_key
from t2sql.check.grain.algebra.relation import Owner, RepeatCode, Term
from t2sql.check.grain.algebra.scope import Source
from t2sql.check.grain.models.gaps import gap_of
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call
from t2sql.check.grain.reporting.culprits import Culprit, culprits, forgotten_condition, repeated_owner
from t2sql.check.grain.reporting.rates import may_be_a_rate
from t2sql.check.grain.reporting.suggestions import suggested_tests
from t2sql.check.report import Finding
from t2sql.check.syntax.conditions import tables_in

_MAX_QUOTE = 80
_DECLARE_RATE = (
    "If the column is a price or a rate, meant once for each joined row, declare "
    "`t2sql: {additive: false}` in its meta, or add the comment `-- t2sql: allow CODE: why`."
)
_SHARE_OUT = (
    "If this shares an amount out among the rows that repeat it, divide by "
    "`count(*) over (partition by <the amount's key>)`, or add the comment `-- t2sql: allow CODE: why`."
)
_WHOSE_VALUE = (
    "Name the table of each column, and aggregate in a plain SELECT. Combine the values of two tables with "
    "arithmetic or CASE, not with another function, or add the comment `-- t2sql: allow CODE: why`."
)
_FLAW_HELP = {
    "merged-amounts": "Keep the owner's key among the DISTINCT or GROUP BY columns.",
    "chasm": "If such a pair is what a row of that model means, give it a uniqueness test or `t2sql.grain`.",
    "inflated-column": "Mend that model: `t2sql check --select` shows the place.",
}


class Words(NamedTuple):
    code: RepeatCode
    message: str
    notes: list[str]
    help: str


def explain(case: Case, statement: Statement, models: Models, probed: Sequence[str] = ()) -> Finding:
    """`probed` is what a probe found."""
    term = case.repeated[0]
    owner, call = repeated_owner(case, term), _quoted(case.call.node, statement)
    if case.verdict == "unproven":
        words = _unproven(case, owner, call)
    elif (flaw := owner.flaw) and case.judge.minds(owner):
        words = Words(flaw.code, f"{call} can't be trusted: {flaw.text}.", [], _FLAW_HELP[flaw.code])
    elif inner := _repeated_inside(case, owner):
        words = _inside(inner, call)
    else:
        words = _fan_out(case, term, owner, call, statement, models)
    span = statement.span(case.call.node)
    advice = words.help.replace("allow CODE:", f"allow {words.code}:")
    assumes, causes, *_ = gap_of(case)
    notes = (*words.notes, *probed)
    return Finding(
        words.code, "error", words.message, span, notes, advice, () if causes else assumes, causes, owner.name
    )


def untested(tests: Sequence[str], settled: Finding) -> list[Finding]:
    """A probe passed today. A test would keep it so, and save the probe."""
    message = "No test declares this key. Only a probe of today's data shows that it holds."
    advice = ("Add this test to keep it so:\n" + test for test in tests)
    return [Finding("untested-key", "warning", message, settled.span, help=each) for each in advice]


def unmodelled(call: Call, statement: Statement) -> Finding:
    message = f"{_quoted(call.node, statement)} stands in a construct whose rows are not derived."
    advice = "Compute it in a plain SELECT or a CTE."
    return Finding("unproven", "error", message, statement.span(call.node), help=advice)


def _unproven(case: Case, owner: Owner, call: str) -> Words:
    assumes = gap_of(case).assumes
    if not assumes or owner.trait == "unknown":
        message = f"It can't be told which rows own the value in {call}."
        return Words("unproven", message, [], _WHOSE_VALUE)
    advice = "Run with --probe to settle it from the data."
    if tests := suggested_tests(assumes, case.scope.derivation.catalog):
        advice += " If this test passes, it is a proof:\n" + "\n".join(dict.fromkeys(tests))
    message = f"{call} may take {_one(owner)} more than once: the declared keys can't tell."
    return Words("unproven", message, _doubts(case, assumes), advice)


def _doubts(case: Case, assumes: tuple[Assumption, ...]) -> list[str]:
    """With the reason why a test that seems to declare one of them does not count."""
    models = case.scope.derivation.catalog.models
    weak = [
        f"{key.source} proves nothing: {key.weakness}."
        for each in assumes
        for key in (models[each.model].keys if each.model in models else ())
        if not key.proves and key.columns <= {*each.columns}
    ]
    return list(dict.fromkeys([*(each.as_a_doubt for each in assumes), *weak]))


def _repeated_inside(case: Case, owner: Owner) -> Owner | None:
    """What is repeated, if that is not the value itself but something that went into it."""
    hopeful = case.hopeful()
    if owner.trait in ("overlap", "running"):
        return owner
    parts = (part._replace(given=part.given | owner.given) for part in owner.parts)
    return next((part for part in parts if not hopeful.proves(part)), None) if hopeful.proves(owner) else None


def _inside(inner: Owner, call: str) -> Words:
    if inner.trait == "overlap":
        return Words(
            "overlapping-union",
            f"{call} can take a row of {inner.name} twice: it may be in two branches of the UNION ALL.",
            ["Example: a row of 100 that meets the filters of both branches gives 200."],
            "Use one SELECT with OR, a UNION that includes the key, or filters that exclude each other.",
        )
    example = "Example: a row of 100 that belongs to two groups is in both totals, so together they give 200."
    if inner.trait == "distinct":
        example = "Example: a value that occurs in two groups is 1 in each, so together they give 2."
    return Words(
        "resummed-total",
        f"{call} adds up totals that can share {_one(inner)}.",
        [example],
        "Each total is right by itself. Compute the overall figure from the rows, not from the totals.",
    )


def _fan_out(case: Case, term: Term, owner: Owner, call: str, statement: Statement, models: Models) -> Words:
    found = culprits(case, owner)
    repeats = f"{call} can take {_one(owner)} more than once"
    if not found:
        return Words("fan-out", f"{repeats}.", [], "Aggregate before the rows are repeated.")
    culprit, name = found[0], found[0].source.name
    notes = [*_join_note(culprit, statement), *_key_note(culprit, models)]
    slip = next(filter(None, (forgotten_condition(each, models) for each in found[:3])), None)
    if not term.owners or (term.tally and len(term.owners) > 1):
        ours = owner.name
        if ours == name and owner.path:  # a self join
            ours, name = f"{name} {owner.path[0]}", f"{name} {culprit.source.alias}"
        message = f"{call} counts pairs of {ours} and {name}, which is the count of neither."
        notes.append(f"Example: 2 rows of {ours} beside 3 rows of {name} count as 6.")
        return Words(
            "chasm", message, notes, slip or "Count each before joining, or use count(distinct <key>)."
        )
    advice = slip or (
        _DECLARE_RATE if may_be_a_rate(case, term, found) else _advice(case, term, owner, models)
    )
    if case.call.distinct:
        message = (
            f"{call} hides the repeats of {owner.name}, but it also merges different rows with equal values."
        )
        notes.append(f"Example: {_two(owner)} of 100 each give 100, not 200.")
        return Words("merged-amounts", message, notes, advice)
    notes.append(_example(case, owner, name))
    if culprit.holds_owner:
        return Words("carried-value", f"{repeats}: {name} carries its value on several rows.", notes, advice)
    return Words("fan-out", f"{repeats}: the join to {name} repeats it.", notes, advice)


def _join_note(culprit: Culprit, statement: Statement) -> list[str]:
    if culprit.holds_owner:
        return []
    joins = culprit.scope.node.args.get("joins") or ()
    alias = culprit.source.alias
    own = (join for join in joins if join.this is culprit.source.node)
    using = (join for join in joins if alias in tables_in(join))
    join = next(own, None) or next(using, None)
    span = statement.span(join) if join else None
    if join is None or span is None:
        return []
    line = statement.text.count("\n", 0, span.start) + 1
    return [f"Line {line} repeats the rows: {_quoted(join, statement)}"]


def _key_note(culprit: Culprit, models: Models) -> list[str]:
    """The key that the query comes nearest to covering, and what it lacks."""
    source = culprit.source
    keys = models.keys(source.model.name) if source.model else _derived_keys(source)
    fixed = {name for name, _ in source.read()} - set(culprit.loose)
    key = min(
        keys, key=lambda each: (len(each.columns - fixed) + bool(each.where), bool(each.where)), default=None
    )
    if key is None:
        return []
    where = f" where {key.where}" if key.where else ""
    stated = f"{source.name} has one row for each ({', '.join(sorted(key.columns))}){where}, by {key.source}"
    if missing := sorted(key.columns - fixed):
        return [f"{stated}. Nothing in the query picks one {' and '.join(missing)}."]
    return [f"{stated}. The query lacks that filter." if where else f"{stated}, but NULLs may repeat."]


def _derived_keys(source: Source) -> tuple[Key, ...]:
    columns = {name: value.moved(source.move) for name, value in source.relation.columns.items()}
    key = minimal_key(source.facts, columns, source.row, given=source.relation.reads, nulls_distinct=True)
    return (Key(frozenset(key), "its SQL"),) if key else ()


def _example(case: Case, owner: Owner, name: str) -> str:
    rows = f"Example: {_two(owner)}"
    repeated = f"If the first goes with two rows of {name}"
    if case.call.kind == "count":
        return f"{rows}. {repeated}, the count is 3, not 2."
    if case.call.kind == "sum":
        return f"{rows} hold 100 and 50. {repeated}, the sum is 250, not 150."
    if isinstance(case.call.function, exp.Avg):
        return f"{rows} hold 100 and 50. {repeated}, the average is 83.3, not 75."
    return f"{rows} hold 100 and 50. {repeated}, it reads 100, 100 and 50."


def _advice(case: Case, term: Term, owner: Owner, models: Models) -> str:
    if any(each.share for each in case.repeated):
        return _SHARE_OUT
    if case.call.kind == "count":
        keys = models.keys(owner.name) if owner.name in models.catalog.models else ()
        key = next((min(each.columns) for each in keys if len(each.columns) == 1 and not each.where), "<key>")
        return f"Write count(distinct {key}) to count {owner.name}, or count(*) to count the joined rows."
    each = f"each of {owner.name}" if _is_plural(owner) else f"each row of {owner.name}"
    once = f"Take {each} once: aggregate before joining, or filter with EXISTS."
    return f"{once} {_DECLARE_RATE}" if owner.trait == "row" and not term.rate else once


def _one(owner: Owner) -> str:
    return f"one of {owner.name}" if _is_plural(owner) else f"a row of {owner.name}"


def _two(owner: Owner) -> str:
    return f"two of {owner.name}" if _is_plural(owner) else f"two rows of {owner.name}"


def _is_plural(owner: Owner) -> bool:
    """A name that is not a table's is a plural with its article."""
    return owner.name.startswith("the ")


def _quoted(node: exp.Expr, statement: Statement) -> str:
    span = statement.span(node)
    text = " ".join(statement.text[span.start : span.end].split()) if span else ""
    # The names of some functions don't know their place in the text.
    if not re.match(r"\w+\s*\(" if isinstance(node, exp.Func) else ".", text):
        text = node.sql(statement.dialect)
    return text if len(text) <= _MAX_QUOTE else text[: _MAX_QUOTE - 3] + "..."
