"""An explained change as rows and words. It is told as arithmetic: the figures can't show a cause."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from t2sql.answer import Answer
from t2sql.explain.contributions import Part
from t2sql.present.comparison import PeriodComparison, amount, caveats, period_name, signed, unequal_lengths
from t2sql.present.shape import Shape, percent
from t2sql.query.compiled import Output
from t2sql.query.wording import Wording, sentence_case
from t2sql.text import first_few, shortened

if TYPE_CHECKING:
    from t2sql.explain.periods import Explanation
    from t2sql.explain.search import Breakdown

_MAX_DIMENSIONS_TOLD = 3


def tell_explanation(answer: Answer, explanation: Explanation) -> None:
    """`answer` is that of the last query behind the figures. Its rows become the most telling breakdown."""
    words, periods = Wording(answer.language), explanation.periods
    names = period_name(periods[0], words), period_name(periods[1], words)
    answer.explanation, measure = explanation, explanation.measure
    answer.reading = words.say("change.reading", query=explanation.reading, start=names[0], end=names[1])
    answer.outputs, answer.rows = _table(explanation, answer.outputs, measure, names, words)
    answer.columns = tuple(each.name for each in answer.outputs)
    answer.notes += _notes(explanation, words)
    incomplete = caveats(periods, answer, words)
    if explanation.change is None:
        lacking = [
            name
            for name, it in zip(names, (explanation.before, explanation.after), strict=True)
            if it is None
        ]
        told = [
            sentence_case(words.say("change.nothing", label=measure.label, periods=words.listed(lacking)))
        ]
        answer.status, answer.rows = "empty", []
    else:
        comparison = PeriodComparison(
            measure,
            names,
            explanation.before,
            explanation.after,
            whole=bool(answer.covered and not incomplete),
        )
        told = [comparison.sentence(words), *_findings(explanation, answer.outputs[0], measure, words)]
    answer.summary = " ".join([*incomplete, *unequal_lengths(periods, words), *told])


def explanation_data(explanation: Explanation) -> dict[str, Any]:
    """For `to_json`."""
    before, after = ({"start": each.start, "end": each.end} for each in explanation.periods)
    return {
        "before": before | {"value": explanation.before},
        "after": after | {"value": explanation.after},
        "change": explanation.change,
        "dimensions": list(map(breakdown_data, explanation.breakdowns)),
    }


def breakdown_data(breakdown: Breakdown) -> dict[str, Any]:
    def figures(part: Part) -> dict[str, Any]:
        split = {} if part.mix is None else {"mix": part.mix, "rate": part.rate}
        return {"before": part.before, "after": part.after, "contribution": part.contribution} | split

    rest = breakdown.rest
    return {
        "dimension": breakdown.label,
        "stands_out": [part.value for part in breakdown.leaders],
        "parts": [{"value": part.value} | figures(part) for part in breakdown.parts],
        "others": rest and {"count": rest.value} | figures(rest),
    }


def part_name(part: Part, dimension: Output, words: Wording) -> str:
    return shortened(Shape((dimension,), words).text(part.value, 0))


def _table(
    explanation: Explanation,
    outputs: tuple[Output, ...],
    measure: Output,
    names: tuple[str, str],
    words: Wording,
) -> tuple[tuple[Output, ...], list[tuple[Any, ...]]]:
    def column(name: str, label: str | None = None) -> Output:
        return replace(measure, name=name, label=label or words.say(f"change.{name}"), additive=False)

    sides = column("before", names[0]), column("after", names[1])
    if not explanation.breakdowns:
        return (*sides, column("change")), [(explanation.before, explanation.after, explanation.change)]
    best = explanation.breakdowns[0]
    split = ("mix", "rate") if best.mix is not None else ()
    share = replace(column("share_of_change"), fraction=True)

    def row(name: object, part: Part) -> tuple[Any, ...]:
        fraction = round(float(part.contribution / best.change), 6) + 0.0 if best.change else None
        return (
            name,
            part.before,
            part.after,
            part.contribution,
            *(getattr(part, it) for it in split),
            fraction,
        )

    rows = [row(part.value, part) for part in best.parts]
    if best.rest:
        rows.append(row(words.say("change.others", count=f"{best.rest.value:,}"), best.rest))
    return (
        replace(outputs[0], label=best.label),
        *sides,
        *map(column, ("contribution", *split)),
        share,
    ), rows


def _findings(explanation: Explanation, first: Output, measure: Output, words: Wording) -> list[str]:
    def size(change: Decimal) -> str:
        return signed(change, amount(abs(change), measure, words))

    def named(breakdown: Breakdown, parts: tuple[Part, ...]) -> dict[str, str]:
        dimension = first if breakdown is best else Output("", breakdown.label, "group")
        total = sum((part.contribution for part in parts), Decimal())
        values = words.listed(part_name(part, dimension, words) for part in parts)
        share = percent(total / breakdown.change) if breakdown.change else ""
        return {"dimension": breakdown.label, "values": values, "size": size(total), "share": share}

    if not explanation.breakdowns:
        return [words.say("change.no_dimension" if explanation.splits else "change.no_split")]
    best = explanation.breakdowns[0]
    told = [
        words.say(
            "change.leader" if len(each.leaders) == 1 else "change.leaders", **named(each, each.leaders)
        )
        for each in explanation.breakdowns[:_MAX_DIMENSIONS_TOLD]
        if each.leaders
    ]
    if not told:
        tried = words.listed(each.label for each in explanation.breakdowns)
        told = [words.say("change.none_stands_out", dimensions=tried)]
        told += [words.say("change.largest", **named(best, best.parts[:1]))] * bool(
            best.parts[0].contribution
        )
    if best.mix is not None and best.rate is not None and (best.mix or best.rate):
        told.insert(
            1,
            words.say("change.mix_and_rate", dimension=best.label, mix=size(best.mix), rate=size(best.rate)),
        )
    return told


def _notes(explanation: Explanation, words: Wording) -> tuple[str, ...]:
    by_cause: dict[tuple[str, str], list[str]] = {}
    for each in explanation.skipped:
        by_cause.setdefault((each.why, each.reason), []).append(each.label)
    notes = [
        words.say(f"change.skipped_{why}", dimensions=words.listed(labels), reason=reason)
        for (why, reason), labels in by_cause.items()
        if why != "single"
    ]
    if explanation.untried:
        notes.append(words.say("change.untried", dimensions=first_few(explanation.untried, 6)))
    if sum(bool(each.leaders) for each in explanation.breakdowns) > 1:
        notes.append(words.say("change.views"))
    return tuple(notes)
