"""What the reports of `--against` all say, as plain text and as data."""

from collections import Counter
from typing import Any

from t2sql.answer import Answer
from t2sql.present.cells import json_value
from t2sql.present.comparison import amount, signed
from t2sql.present.shape import percent, value_text
from t2sql.query.compiled import Output
from t2sql.query.wording import Wording
from t2sql.text import counted, first_few, shortened
from t2sql.verify.against.checks import BY_MONTH
from t2sql.verify.against.compared import ChangedNode, Compared, Impact
from t2sql.verify.against.figures import Movement
from t2sql.verify.report.wording import Table

FIGURE_COLUMNS = ("Before", "After", "Difference", "Share of it")
_MAX_FIGURES = 100  # of one result, in JSON
_MAX_FINDINGS = 3


def verdict(impact: Impact) -> str:
    counts = Counter("accepted" if it.accepted else it.conclusion for it in impact.results if not it.fails)
    same = f"{counts['same']:,} of {len(impact.results):,} the same as on {impact.against}"
    told = [same if impact.results else "Nothing to compare"]
    told += [f"{counts[kind]:,} {kind}" for kind in ("accepted", "new", "skipped") if counts[kind]]
    told += [f"{len(impact.unreached):,} not reached by the change"] * bool(impact.unreached)
    lead = f"Failed: {'; '.join(impact.reasons)}." if impact.reasons else "Passed."
    return f"{lead} {', '.join(told)}." + f" Wrote {impact.written}." * bool(impact.written)


def moved(impact: Impact) -> list[Compared]:
    """Those that fail come first."""
    return sorted((it for it in impact.results if it.conclusion == "moved"), key=lambda it: it.accepted)


def moved_table(impact: Impact) -> Table:
    """A metric that moved in total has no second row for its months."""
    rows, results = [], moved(impact)
    monthly = {result.check.id + BY_MONTH for result in results}
    for result in results:
        figure = result.headline
        if figure is None or result.check.id in monthly:
            continue
        others = len(result.movements.figures) - 1
        several = result.after is not None and sum(it.role == "measure" for it in result.after.outputs) > 1
        parts = [figure.measure * several, figure.group]
        parts += [f"and {others:,} more"] * (others > 0 and not result.movements.total)
        place = f" ({', '.join(filter(None, parts))})" * any(parts)
        name = shortened(result.check.question or result.check.id) + place + " (accepted)" * result.accepted
        rows.append([name, *_figures(figure), result.causes[0].name if result.causes else ""])
    columns = ["Moved", "Before", "After", "Difference", "Nearest change"]
    width = len(columns) - (not any(row[-1] for row in rows))
    return columns[:width], [row[:width] for row in rows]


def groups_table(result: Compared) -> Table:
    several = len({each.measure for each in result.groups}) > 1
    with_share = any(each.share is not None for each in result.groups)
    rows = [
        [
            each.group + f": {each.measure}" * several,
            *_figures(each),
            *["" if each.share is None else percent(each.share)] * with_share,
        ]
        for each in result.groups
    ]
    return [f"By {result.by}", "Before", "After", "Difference", *["Share of it"] * with_share], rows


def cause_lines(impact: Impact) -> list[tuple[str, list[str]]]:
    """Each cause once, with its findings. That of the most results comes first."""
    nearest = Counter(it.causes[0].name for it in impact.results if it.causes)
    every = [cause for result in impact.results for cause in result.causes]
    findings: dict[str, list[str]] = {}
    for cause in sorted(every, key=lambda cause: -nearest[cause.name]):
        findings.setdefault(cause_text(cause), []).extend(cause.findings)
    return [(text, list(dict.fromkeys(found))[:_MAX_FINDINGS]) for text, found in findings.items()]


def cause_text(cause: ChangedNode) -> str:
    name = f"{cause.kind.capitalize()} {cause.name}" + f" ({cause.path})" * bool(cause.path)
    if cause.before is None or cause.after is None:
        return f"{name} changed."
    if cause.kind == "metric":
        differs = cause.before != cause.after
        return f"{name} was {cause.before}, and is {cause.after}." if differs else f"{name} changed."
    if cause.before == cause.after:
        return f"{name} changed, and still has {counted(int(cause.after), 'row')}."
    return f"{name} went from {cause.before:,} to {counted(int(cause.after), 'row')}."


def remark_lines(impact: Impact) -> list[str]:
    """Results that have the same reason share a line."""
    ids: dict[tuple[str, str], list[str]] = {}
    for result in sorted(impact.results, key=lambda it: not it.fails):
        if result.reason:
            label = result.conclusion + ", accepted" * result.accepted
            ids.setdefault((label, result.reason), []).append(result.check.id)
    return [
        *impact.faults,
        *(f"{first_few(names, 3)} ({label}): {why}" for (label, why), names in ids.items()),
    ]


def note_lines(impact: Impact) -> list[str]:
    notes = list(impact.notes)
    if impact.cutoff:
        notes.append(f"Rows dated {impact.cutoff} or later are left out on both sides.")
    if impact.tolerance:
        notes.append(f"A difference of up to {percent(impact.tolerance)} counts as none.")
    if any(result.fails for result in impact.results) and not (impact.unbuilt or impact.faults):
        notes.append(
            "If this is intended, run the same command with --accept, and commit the file that it writes."
        )
    return notes


def difference_text(result: Compared) -> str:
    if not (figure := result.headline):
        return result.reason
    before, after, change = _figures(figure)
    where = f" for {figure.group}" * bool(figure.group)
    return f"{figure.measure}{where} was {before}, and is {after}" + f": {change}" * bool(change)


def compared_data(result: Compared) -> dict[str, Any]:
    """`before` and `after` are the rows of each side, or null where it stopped."""

    def rows(answer: Answer | None) -> object:
        return json_value(answer.rows) if answer and answer.ok else None

    def figures(*found: Movement) -> list[object]:
        return [json_value(vars(each)) for each in found]

    after, total = result.after, result.movements.total
    return {
        "id": result.check.id,
        "grade": "incorrect" if result.fails else "correct",
        "question": result.check.question,
        "conclusion": result.conclusion,
        "accepted": result.accepted,
        "difference": difference_text(result) or None,
        "reason": result.reason or None,
        "columns": after.columns if after else (),
        "before": rows(result.before),
        "after": rows(after),
        "total": figures(total)[0] if total else None,
        "figures": figures(*result.movements.figures[:_MAX_FIGURES]),
        "by": result.by or None,
        "groups": figures(*result.groups),
        "causes": result.causes,
        "sql": after and after.sql,
    }


def impact_data(impact: Impact) -> dict[str, Any]:
    return {
        "passed": not impact.reasons,
        "verdict": verdict(impact),
        **{
            name: getattr(impact, name)
            for name in ("against", "reasons", "notes", "faults", "cutoff", "tolerance")
        },
        "skipped": [check.id for check in impact.unreached],
        "results": list(map(compared_data, impact.results)),
    }


def _figures(figure: Movement) -> list[str]:
    output, change = Output("", "", "measure", fraction=figure.fraction), figure.difference
    sides = [
        "none" if it is None else shortened(value_text(it, output)) for it in (figure.before, figure.after)
    ]
    if change is None:
        return [*sides, ""]
    relative = f" ({signed(figure.relative, percent(abs(figure.relative)))})" if figure.relative else ""
    return [*sides, signed(change, amount(abs(change), output, Wording("en"))) + relative]
