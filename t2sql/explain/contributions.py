"""Splitting a change among groups, so that the parts add up to it exactly."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, localcontext

Number = int | float | Decimal

ZERO = Decimal(0)
_DIGITS = 13  # kept of a float or a quotient: the rest depends on the order of adding
_NOISE = Decimal("1e-6")
_PRECISION = 80  # Python's default would round a 38-digit decimal.


@dataclass(frozen=True)
class Figure:
    """A measure's value on one side. `base` is the denominator of a ratio."""

    value: Number | None
    base: Number | None = None


@dataclass(frozen=True)
class Side:
    total: Figure
    groups: Mapping[Hashable, Figure]


@dataclass(frozen=True)
class Part:
    """What one group adds to the change. Of a ratio, `contribution` is `mix` plus `rate`."""

    value: Hashable
    before: Decimal | None
    after: Decimal | None
    contribution: Decimal
    weight_before: Decimal  # its share of the total, or of a ratio's denominator
    weight_after: Decimal
    mix: Decimal | None = None  # from its weight changing
    rate: Decimal | None = None  # from its own ratio changing


@dataclass(frozen=True)
class Split:
    before: Decimal
    after: Decimal
    change: Decimal
    parts: tuple[Part, ...]  # the largest first


def split_change(before: Side, after: Side, *, ratio: bool = False) -> Split | None:
    """None if the groups do not add up to the totals, as when a row is in several of them."""
    with localcontext(prec=_PRECISION):
        figures = [each for side in (before, after) for each in (side.total, *side.groups.values())]
        if not all(exact(number).is_finite() for each in figures for number in (each.value, each.base)):
            return None
        step = None
        if ratio or any(isinstance(each.value, float) for each in figures):
            step = _step([exact(each.value) for each in (figures if not ratio else _totals(before, after))])
        if not all(_adds_up(side, ratio, rounded=step is not None) for side in (before, after)):
            return None
        start, end = (_rounded(exact(each.value), step) for each in _totals(before, after))
        part_of = _part_of_ratio if ratio else _part_of_sum
        sizes = _size(before, ratio), _size(after, ratio)
        values = dict.fromkeys((*before.groups, *after.groups))
        parts = [part_of(value, before, after, sizes, step) for value in values]
        parts.sort(key=lambda part: -abs(part.contribution))
        return Split(start, end, end - start, _with_remainder(parts, end - start))


def merged(parts: Sequence[Part], value: Hashable) -> Part:
    """Several groups as one."""
    with localcontext(prec=_PRECISION):

        def total(name: str) -> Decimal:
            return sum((getattr(part, name) or ZERO for part in parts), ZERO)

        def level(side: str) -> Decimal | None:
            weight = total(f"weight_{side}")
            weighted = sum((getattr(it, side) or ZERO) * getattr(it, f"weight_{side}") for it in parts)
            return _rounded(weighted / weight, _step([weighted / weight])) if weight else None

        shared = total("contribution"), total("weight_before"), total("weight_after")
        if all(part.mix is None for part in parts):
            return Part(value, total("before"), total("after"), *shared)
        return Part(value, level("before"), level("after"), *shared, total("mix"), total("rate"))


def exact(number: Number | None) -> Decimal:
    """A group with no rows counts as 0."""
    return ZERO if number is None else Decimal(str(number))


def difference(before: Number | None, after: Number | None) -> Decimal:
    """Without the noise in the last digits of floats."""
    with localcontext(prec=_PRECISION):
        start, end = exact(before), exact(after)
        is_float = isinstance(before, float) or isinstance(after, float)
        return _rounded(end - start, _step([start, end]) if is_float else None)


def _totals(before: Side, after: Side) -> tuple[Figure, Figure]:
    return before.total, after.total


def _adds_up(side: Side, ratio: bool, *, rounded: bool) -> bool:
    def agree(terms: list[Decimal], total: Decimal) -> bool:
        slack = _NOISE * sum(map(abs, terms), ZERO) if rounded else ZERO
        return abs(sum(terms, ZERO) - total) <= slack

    groups, total = side.groups.values(), side.total
    if not ratio:
        return agree([exact(each.value) for each in groups], exact(total.value))
    numerators = [exact(each.value) * exact(each.base) for each in groups]
    return (
        total.value is not None
        and bool(total.base)
        and agree([exact(each.base) for each in groups], exact(total.base))
        and agree(numerators, exact(total.value) * exact(total.base))
    )


def _size(side: Side, ratio: bool) -> Decimal:
    if ratio:
        return exact(side.total.base)
    return sum((abs(exact(each.value)) for each in side.groups.values()), ZERO) or Decimal(1)


def _part_of_sum(
    value: Hashable, before: Side, after: Side, sizes: tuple[Decimal, Decimal], step: Decimal | None
) -> Part:
    start, end = (_rounded(exact(it.groups.get(value, Figure(0)).value), step) for it in (before, after))
    return Part(value, start, end, end - start, _weight(abs(start), sizes[0]), _weight(abs(end), sizes[1]))


def _part_of_ratio(
    value: Hashable, before: Side, after: Side, sizes: tuple[Decimal, Decimal], step: Decimal | None
) -> Part:
    """A ratio is the sum of each group's weight times its own ratio.

    Each effect is taken at the midpoint of the other, which leaves no cross term. Mix is measured from
    the overall ratio, so that an average group moves nothing by growing. A group on one side only is all mix.
    """
    old, new = (side.groups.get(value, Figure(None)) for side in (before, after))
    old_weight, new_weight = exact(old.base) / sizes[0], exact(new.base) / sizes[1]
    old_ratio = exact((old if old_weight else new).value)
    new_ratio = exact((new if new_weight else old).value)
    overall = (exact(before.total.value) + exact(after.total.value)) / 2
    mix = _rounded((new_weight - old_weight) * ((old_ratio + new_ratio) / 2 - overall), step)
    rate = _rounded((old_weight + new_weight) / 2 * (new_ratio - old_ratio), step)
    return Part(
        value,
        _rounded(old_ratio, step) if old_weight else None,
        _rounded(new_ratio, step) if new_weight else None,
        mix + rate,
        _weight(exact(old.base), sizes[0]),
        _weight(exact(new.base), sizes[1]),
        mix,
        rate,
    )


def _with_remainder(parts: list[Part], change: Decimal) -> tuple[Part, ...]:
    """What rounding leaves over goes to the largest part."""
    remainder = change - sum((part.contribution for part in parts), ZERO)
    if not parts or not remainder:
        return tuple(parts)
    first = replace(parts[0], contribution=parts[0].contribution + remainder)
    if first.mix is not None and first.rate is not None:
        to_mix = abs(first.mix) > abs(first.rate)
        first = replace(first, mix=first.mix + remainder * to_mix, rate=first.rate + remainder * (not to_mix))
    return first, *parts[1:]


def _weight(part: Decimal, whole: Decimal) -> Decimal:
    return _rounded(part / whole, Decimal(1).scaleb(-_DIGITS))


def _step(numbers: list[Decimal]) -> Decimal:
    return Decimal(1).scaleb(max(map(abs, numbers)).adjusted() + 1 - _DIGITS)


def _rounded(number: Decimal, step: Decimal | None) -> Decimal:
    """With no trailing zeros, and no exponent."""
    return number if step is None else Decimal(format(number.quantize(step).normalize() + 0, "f"))
