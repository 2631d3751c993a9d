"""Gathers findings by their cause, so that each cause is reported once."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace

from t2sql.check.assumptions import Assumption
from t2sql.review.problems import Problem

Upstream = Callable[[Assumption], tuple[Assumption, ...]]


@dataclass
class Causes:
    """Add the models with parents first. `upstream` gives the tests that would settle an assumption.

    With `each_join`, two models that lack the same test each keep their finding.
    """

    upstream: Upstream
    each_join: bool = False
    problems: dict[str, list[Problem]] = field(default_factory=dict)
    reported_at: dict[str, dict[str, None]] = field(default_factory=dict)
    _first: dict[Hashable, tuple[str, int]] = field(default_factory=dict)

    def add(self, model: str, problems: Iterable[Problem]) -> None:
        own = self.problems.setdefault(model, [])
        for problem in sorted(problems, key=_precedence):
            marks = self._marks(model, problem)
            if all(mark in self._first for mark in marks):
                self.share(self._first[marks[0]], model, problem)
            elif self.each_join and _is_a_loose_doubt(problem) and (error := self.first_error([model])):
                self.share(error, model, problem)
            else:
                causes = problem.finding.causes
                is_its_own = not causes or causes[0].model == model
                for mark in marks if is_its_own else ():
                    self._first.setdefault(mark, (model, len(own)))
                own.append(problem)

    def share(self, place: tuple[str, int], model: str, problem: Problem | None) -> None:
        """The problem at `place` stands for this one too."""
        owner, at = place
        first = self.problems[owner][at]
        symptoms = (*first.symptoms, *(problem.symptoms if problem else ()))
        first = replace(first, symptoms=tuple(dict.fromkeys(symptoms)))
        if owner != model:
            first = replace(first, shared_with=tuple(dict.fromkeys((*first.shared_with, model))))
            self.reported_at.setdefault(model, {})[owner] = None
        elif problem and problem.finding.message != first.finding.message:
            first = replace(first, others=(*first.others, problem.finding))
        self.problems[owner][at] = first

    def first_error(self, models: Iterable[str]) -> tuple[str, int] | None:
        found = (
            (name, at) for name in models for at, it in enumerate(self.problems.get(name, ())) if it.is_error
        )
        return next(found, None)

    def _marks(self, model: str, problem: Problem) -> list[Hashable]:
        """Two findings with the same marks have one cause."""
        finding = problem.finding
        is_local = all(cause.model == model for cause in finding.causes[:1])
        if (
            problem.place
            and is_local
            and (finding.causes or (finding.assumes and self.each_join and not _is_a_loose_doubt(problem)))
        ):
            return [(finding.severity, model, problem.place)]
        if finding.causes:
            cause = finding.causes[0]
            return [(finding.severity, cause.model, cause.span or cause.text)]
        scope = model if self.each_join else None
        tests = (test for each in finding.assumes for test in self.upstream(each))
        return [(finding.severity, scope, test) for test in tests] or [(model, finding.span, finding.message)]


def _is_a_loose_doubt(problem: Problem) -> bool:
    """An unproven aggregate for which no join can be named."""
    finding = problem.finding
    return finding.code == "unproven" and not finding.causes and problem.place == finding.span


def _precedence(problem: Problem) -> tuple[bool, ...]:
    """A certain fault before a doubt, and a broken key before the sums that it breaks."""
    finding = problem.finding
    return (
        not problem.is_error,
        not finding.causes,
        _is_a_loose_doubt(problem),
        not finding.code.endswith("-key"),
    )
