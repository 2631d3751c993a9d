"""What the terminal, Markdown and JUnit reports all say, as plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from t2sql.settings.limits import format_size
from t2sql.text import counted, first_few
from t2sql.verify.ablation import Trial
from t2sql.verify.figures import ProjectCoverage, RunFigures, Tally
from t2sql.verify.job import JobOutcome
from t2sql.verify.result import CaseResult

Table = tuple[list[str], list[list[str]]]

_CHANGES = {"broken": "newly broken", "fixed": "newly fixed", "known": "known failure", "new": "new"}
_NAMED = 12


@dataclass(frozen=True)
class Notice:
    """One case that a reader should look at."""

    id: str
    label: str
    fails: bool  # False if it is fixed, or fails in the baseline too
    facts: list[tuple[str, str]]
    code: list[tuple[str, str, str]]  # title, language, text


def headline(outcome: JobOutcome) -> str:
    figures = outcome.figures
    correct, total = figures.accuracy.count, figures.accuracy.of
    counts = [f"{correct:,} of {total:,} correct"]
    others = (figures.partial, "partial"), (total - correct - figures.partial, "incorrect")
    counts += [f"{count:,} {grade}" for count, grade in others if count]
    if outcome.skipped:
        counts.append(f"{counted(len(outcome.skipped), 'question')} not reached by the change")
    verdict = f"Failed: {'; '.join(outcome.reasons)}." if outcome.reasons else "Passed."
    return f"{verdict} {', '.join(counts)}." + f" Wrote {outcome.written}." * bool(outcome.written)


def notices(outcome: JobOutcome) -> list[Notice]:
    """Failures first."""
    worth_a_look = (r for r in outcome.results if not r.passed or outcome.change(r) == "fixed")
    found = [notice_of(result, outcome) for result in worth_a_look]
    return sorted(found + verified_notices(outcome), key=lambda notice: not notice.fails)


def notice_of(result: CaseResult, outcome: JobOutcome) -> Notice:
    change = outcome.change(result)
    label = ", ".join(filter(None, (result.grade, _CHANGES.get(change or ""))))
    facts = [
        ("Question", result.case.question),
        ("Read as", result.answer.reading if result.answer else ""),
        ("Stage", result.stage or ""),
        ("Difference", result.difference),
        ("Mend", result.mend),
    ]
    difference = outcome.baseline.sql_difference(result) if outcome.baseline else ""
    code = [("SQL, against the baseline", "diff", difference) if difference else ("SQL", "sql", result.sql)]
    if result.expected and result.expected.fix:
        code.append(("The expected SQL, counting each row once", "sql", result.expected.fix))
    fails = not result.passed and change != "known"
    shown_code = [block for block in code if block[2]] if change != "known" else []
    return Notice(result.case.id, label, fails, [fact for fact in facts if fact[1]], shown_code)


def verified_notices(outcome: JobOutcome) -> list[Notice]:
    mend = "Mend", "Correct the SQL of this verified question, or the model that it reads."
    return [
        Notice(
            name, "broken verified question", True, [("Stage", "validation"), ("Difference", why), mend], []
        )
        for name, why in outcome.broken_verified.items()
    ]


def figure_rows(figures: RunFigures) -> dict[str, str]:
    """A figure that does not apply is empty."""
    groups = {"level": figures.by_level, "language": figures.by_language, "route": figures.by_route}
    seconds = sorted(figures.seconds.items(), key=lambda item: -item[1])
    llm_cost = "price unknown" if figures.llm_usd is None else f"${figures.llm_usd:,.4f}"
    scanned = [
        format_size(figures.scan_bytes) if figures.scan_bytes is not None else "",
        counted(figures.scan_rows, "row") if figures.scan_rows is not None else "",
        f"${figures.warehouse_usd:,.4f}" if figures.warehouse_usd else "",
    ]
    return {
        "Accuracy": _share(figures.accuracy),
        **{
            f"  {kind} {name}": _share(each)
            for kind, shares in groups.items()
            for name, each in shares.items()
        },
        "Wrong answers": f"{figures.wrong:,}",
        **{f"Failed at {stage}": f"{count:,}" for stage, count in figures.failures_by_stage.items()},
        "Schema recall": _percent(figures.schema_recall),
        "Schema precision": _percent(figures.schema_precision),
        "Repair yield": _share(figures.repair_yield),
        "Unsafe queries blocked": _share(figures.unsafe_blocked),
        "Time": f"{sum(figures.seconds.values()):,.2f} s",
        **{f"  {stage}": f"{spent:,.2f} s" for stage, spent in seconds if spent >= 0.005},
        "LLM calls": f"{figures.llm_calls:,}",
        "LLM tokens": f"{figures.tokens:,}" if figures.llm_calls else "",
        "LLM cost": llm_cost if figures.llm_calls else "",
        "Scanned (estimate)": ", ".join(filter(None, scanned)),
    }


def figures_table(figures: RunFigures) -> Table:
    return ["Figure", "Value"], [[name, value] for name, value in figure_rows(figures).items() if value]


def coverage_lines(coverage: ProjectCoverage | None) -> list[str]:
    if coverage is None:
        return []
    parts = (
        ("Models", coverage.models, "Not covered", coverage.uncovered_models),
        ("Metrics", coverage.metrics, "Not covered", coverage.uncovered_metrics),
        ("Columns", coverage.columns, "Not covered, in covered models", coverage.uncovered_columns),
    )
    return [
        f"{kind} covered: {_share(share)}." + f" {lead}: {first_few(names, _NAMED)}." * bool(names)
        for kind, share, lead, names in parts
        if share.of
    ]


def trial_tables(trials: Sequence[Trial]) -> list[Table]:
    """The set-ups, their figures side by side, and the cases on which they differ."""
    names = [trial.setup.name for trial in trials]
    columns = [figure_rows(trial.figures) for trial in trials]
    figures = [[row, *(each.get(row, "") for each in columns)] for row in _merged(map(list, columns))]
    cases = [
        [results[0].case.id, *(r.grade + f" ({r.stage})" * (not r.passed) for r in results)]
        for results in zip(*(trial.results for trial in trials), strict=True)
        if not all(result.passed for result in results)
    ]
    tables = [
        (["Set-up", "Has"], [[trial.setup.name, trial.setup.title] for trial in trials]),
        (["Figure", *names], [row for row in figures if any(row[1:])]),
        (["Question", *names], cases),
    ]
    return [table for table in tables if table[1]]


def _merged(orders: Iterable[list[str]]) -> list[str]:
    """Every name, each after the one that it follows in its own list."""
    merged: list[str] = []
    for order in orders:
        for at, name in enumerate(order):
            if name not in merged:
                merged.insert(merged.index(order[at - 1]) + 1 if at else 0, name)
    return merged


def _share(share: Tally) -> str:
    return f"{share.count:,}/{share.of:,} ({_percent(share.fraction)})" if share.of else ""


def _percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}".replace(".0%", "%")
