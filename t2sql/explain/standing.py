"""Whether some values of a dimension account for more of a change than their size, or chance, would give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from t2sql.explain.contributions import Part, Split

MAX_LEADERS = 3
# 1: the leaders account for the whole change. 0: they only moved with the rest.
_MIN_LIFT = 0.4
_MIN_SCORE = 12.0  # a squared z-score
_PRIOR_VALUES = 4  # the assumed spread weighs as much as this many observed values
_MAX_DISPERSION = 8.0  # Beyond this, the other dimensions show the same shift, and not chance.
_FEW_ROWS = 10  # A group of a few rows varies more than its weight suggests, so each counts as having more.


@dataclass(frozen=True)
class Sample:
    """What chance variation is estimated from."""

    rows_before: int
    rows_after: int
    spread: float  # the variance that one row adds, relative to the square of the mean


@dataclass(frozen=True)
class Standing:
    leaders: tuple[Part, ...]  # empty if nothing stands out
    strength: float  # ranks the dimensions


@dataclass(frozen=True)
class _Scored:
    part: Part
    excess: float  # beyond what it would add if every group had moved alike
    variance: float  # of that excess, by chance
    margin: float  # added to the variance when it is judged alone

    @property
    def score(self) -> float:
        """A squared z-score."""
        return self.excess**2 / (self.variance + self.margin)


def standings(splits: Sequence[Split], sample: Sample | None) -> list[Standing]:
    """With no `sample`, nothing is put down to chance: two builds of the same data should agree."""
    scored = [_scored(split, sample) for split in splits]
    found = []
    for split, own in zip(splits, scored, strict=True):
        others = [each for each in scored if each is not own and len(each) > 1]
        # The more values there are, the further the furthest of them strays by chance.
        bar = (_MIN_SCORE + 2 * math.log(len(own) or 1)) * _dispersion(others) if sample else 0
        found.append(_standing(float(split.change), own, bar))
    return found


def _standing(change: float, scored: list[_Scored], bar: float) -> Standing:
    beyond = [
        each
        for each in scored
        if each.score > bar and each.excess * change > 0 and float(each.part.contribution) * change > 0
    ]
    # A value that adds a tenth as much as the first is not worth naming beside it.
    leaders = [each for each in beyond[:MAX_LEADERS] if abs(each.excess) * 10 > abs(beyond[0].excess)]
    excess = abs(sum(each.excess for each in leaders))
    accounted = abs(sum(float(each.part.contribution) for each in leaders))
    rest = 1 - sum(float(each.part.weight_before) for each in leaders)
    if leaders and excess >= _MIN_LIFT * rest * abs(change) and accounted >= _MIN_LIFT * abs(change):
        return Standing(tuple(each.part for each in leaders), max(each.score for each in leaders))
    return Standing((), fmean([each.score for each in scored] or [0]))


def _scored(split: Split, sample: Sample | None) -> list[_Scored]:
    level = float(max(map(abs, (split.before, split.after, *(it.contribution for it in split.parts))))) or 1
    rates = sum(float(part.rate or 0) for part in split.parts)  # Groups that move alike have no mix.
    per_row = 1 / max(sample.rows_before, 1) + 1 / max(sample.rows_after, 1) if sample else 1e-6
    whole = level**2 * per_row * (sample.spread if sample else 1)  # the variance of the change
    found = []
    for part in split.parts:
        weight = float(part.weight_before + part.weight_after) / 2
        alike = float(part.weight_before * split.change) if part.rate is None else weight * rates
        variance, margin = abs(weight * (1 - weight)) * whole, _FEW_ROWS * per_row * whole
        found.append(_Scored(part, float(part.contribution) - alike, variance, margin))
    return found


def _dispersion(others: list[list[_Scored]]) -> float:
    """How much more than assumed the data varies, judged by the other dimensions.

    The median leaves out one that moves with this one, as a city does with its country.
    """
    if not others:
        return 1.0
    observed = median(
        sum(it.excess**2 for it in each) / (sum(it.variance for it in each) or 1) for each in others
    )
    count = sum(len(each) - 1 for each in others)
    return min((_PRIOR_VALUES + count * observed) / (_PRIOR_VALUES + count), _MAX_DISPERSION)
