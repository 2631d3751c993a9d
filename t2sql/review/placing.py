"""Moves a problem from the compiled SQL to the line of the model's file that has its cause."""

import re
from dataclasses import replace

from t2sql.check.report import Span
from t2sql.review.problems import Problem, Reach
from t2sql.review.source_map import SourceMap
from t2sql.text import counted, first_few

_COMPILED_LINE = re.compile(r"Line \d+ ")


def placed(problem: Problem, source: SourceMap, edit: Span | None) -> Problem:
    """`edit` is the first change to the compiled SQL, for a problem that has no place of its own."""
    finding, place = problem.finding, problem.place or edit
    span = source.span(place)
    notes = [note for note in finding.notes if not _COMPILED_LINE.match(note)]
    own = [source.line(it.span) for it in (finding, *problem.others) if it.span and it.owner]
    lines = [str(line) for line in sorted({*filter(None, own)})]
    if len(lines) > 1 or (lines and lines != [str(source.line(place))]):
        subject = "The aggregates on lines {} are" if len(lines) > 1 else "The aggregate on line {} is"
        notes.append(f"{subject.format(first_few(lines, 8))} affected.")
    notes += [f"Also: {it.message}" for it in problem.others if not it.owner][:3]
    if problem.shared_with:
        notes.append(f"The same cause affects {first_few(problem.shared_with, 4)}.")
    notes += _reach_note(problem.reach)
    return replace(
        problem, finding=replace(finding, span=span, notes=tuple(notes)), line=source.line(place), others=()
    )


def _reach_note(reach: Reach) -> list[str]:
    kinds = {
        "model": reach.models,
        "metric": reach.metrics,
        "exposure": reach.exposures,
        "question": reach.questions,
    }
    parts = [f"{counted(len(names), kind)} ({first_few(names, 3)})" for kind, names in kinds.items() if names]
    return [f"It reaches {', '.join(parts)}."] if parts else []
