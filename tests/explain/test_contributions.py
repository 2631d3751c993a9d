import random
from collections import defaultdict
from decimal import Decimal

import pytest

from t2sql.explain.contributions import Figure, Side, merged, split_change
from t2sql.explain.standing import Sample, standings


def side(groups, ratio=False):
    """From each group's amounts."""

    def figure(amounts):
        return Figure(sum(amounts) / len(amounts), len(amounts)) if ratio else Figure(sum(amounts))

    everything = [amount for amounts in groups.values() for amount in amounts]
    return Side(figure(everything), {name: figure(amounts) for name, amounts in groups.items()})


def test_a_group_on_one_side_counts_from_zero():
    large = Decimal("1234567890123456789012345678901234.56")
    before, after = Side(Figure(7), {"a": Figure(7)}), Side(Figure(large), {None: Figure(large)})
    split = split_change(before, after)
    assert [(part.value, part.contribution) for part in split.parts] == [(None, large), ("a", -7)]
    assert split.change == Decimal("1234567890123456789012345678901227.56")


def test_a_ratio_that_falls_while_every_group_rises_is_mix():
    before, after = {"a": [10] * 9, "b": [1]}, {"a": [11], "b": [2] * 9}
    split = split_change(side(before, True), side(after, True), ratio=True)
    whole = merged(split.parts, None)
    assert (whole.before, whole.after) == (Decimal("9.1"), Decimal("2.9"))
    assert (whole.mix, whole.rate, split.change) == (Decimal("-7.2"), 1, Decimal("-6.2"))


@pytest.mark.parametrize("total", [Figure(9), Figure(float("nan")), Figure(None)])
def test_groups_that_do_not_add_up_are_not_split(total):
    groups = {"a": Figure(5), "b": Figure(5)}
    assert split_change(Side(Figure(10), groups), Side(total, groups)) is None


@pytest.mark.parametrize("ratio", [False, True])
def test_the_parts_of_floats_add_up_exactly(ratio):
    rng = random.Random(1)
    for _ in range(100):
        scale = 10 ** rng.randint(-6, 14)
        before, after = (
            side(
                {name: [rng.uniform(-1, 9) * scale for _ in range(3)] for name in rng.sample("abcdef", 4)},
                ratio,
            )
            for _ in range(2)
        )
        split = split_change(before, after, ratio=ratio)
        assert sum(part.contribution for part in split.parts) == split.change == split.after - split.before
        assert float(split.change) == pytest.approx(after.total.value - before.total.value)
        assert not ratio or all(part.mix + part.rate == part.contribution for part in split.parts)


def leaders(rng, ratio, shift=1.0, growth=1.0):
    """Of five dimensions. `shift` scales the later amounts of value 1 of the second."""

    def rows(count, factor):
        for _ in range(count):
            values = [int(size * rng.random() ** 1.5) for size in (2, 3, 6, 12, 40)]
            yield values, rng.lognormvariate(3, 0.6) * (factor if values[1] == 1 else 1)

    def by(dimension, period):
        groups = defaultdict(list)
        for values, amount in period:
            groups[values[dimension]].append(amount)
        return side(groups, ratio)

    before, after = list(rows(600, 1)), list(rows(int(600 * growth), shift))
    splits = [split_change(by(at, before), by(at, after), ratio=ratio) for at in range(5)]
    judged = standings(splits, Sample(len(before), len(after), 1 if ratio else 2))
    return [(at, part.value) for at, each in enumerate(judged) for part in each.leaders]


@pytest.mark.parametrize("ratio", [False, True])
def test_a_planted_shift_stands_out_and_chance_does_not(ratio):
    rng = random.Random(2)
    assert [leaders(rng, ratio, shift=0.3) for _ in range(10)] == [[(1, 1)]] * 10
    assert [leaders(rng, ratio, growth=growth) for growth in (1, 1.3) * 10] == [[]] * 20
