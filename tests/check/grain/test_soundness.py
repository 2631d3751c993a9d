"""`safe` never meets a repeated row, and every fix gives the result that takes each row once.

T2SQL_TEST_EXAMPLES sets the number of examples, and T2SQL_TEST_SEED picks others.
"""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import duckdb
import pytest

from t2sql.check.grain.algebra import scope
from t2sql.check.grain.models import templates
from t2sql.check.grain.ownership import terms
from tests.check.grain import depot
from tests.check.grain.worlds import DIGIT, random_world

EXAMPLES = int(os.environ.get("T2SQL_TEST_EXAMPLES", "250"))
SEED = int(os.environ.get("T2SQL_TEST_SEED", "1"))
COLUMNS = "a int, b int, c int, v hugeint, f boolean, is_on int"
ONCE_EACH = {"sum": sum, "count": len, "avg": lambda values: sum(values) / max(len(values), 1)}


def experiment(examples, tally, *, first=0, thorough=True):
    connection = duckdb.connect(config={"threads": 1})
    for number in range(first, first + examples):
        tally["examples"] += 1
        check_world(random_world(Random(f"{SEED}/{number}")), connection, tally, thorough)


def check_world(world, connection, tally, thorough):
    checker = depot.checker_of(depot.catalog_of(world.models, world.joins))
    declared = checker.check(world.query)
    tally.update([declared.verdict, f"{declared.verdict} {world.function}"])
    assert "not-understood" not in [finding.code for finding in declared.findings], world.query
    assert declared.verdict in ("safe", "unsafe", "unproven"), (declared.findings, world.query)

    def rows(sql):
        return connection.execute(sql).fetchall()

    for data in world.data[: None if declared.verdict == "safe" else int(thorough)]:
        load(world, data, connection)
        groups, repeats = (products if world.factor else amounts)(world, rows(world.oracle))
        tally["with a repeated row"] += repeats
        report = declared
        if declared.verdict == "unproven":
            report = checker.check(world.query, probe=rows)
            tally[f"probed {report.verdict}"] += 1
        assert "not-understood" not in [finding.code for finding in report.findings], world.query
        assert not (report.verdict == "safe" and repeats), f"A row is repeated:\n{describe(world, data)}"
        if report.verdict == "safe" and is_in_several_groups(world, groups):
            tally["in several groups"] += 1
            assert "several-groups" in [each.code for each in report.findings], describe(world, data)
        if report.fix and not is_reshaped(world):
            tally["fixed"] += 1
            tally[f"fixed {world.function}"] += 1
            right = ordered((*group[:-1], ONCE_EACH[world.function](group[-1])) for group in groups)
            fixed = ordered((*row[:-1], row[-1] or 0) for row in rows(checker.check(report.fix).sql))
            if world.function == "avg":
                right = [(*row[:-1], pytest.approx(float(row[-1]), rel=1e-12)) for row in right]
            assert fixed == right, f"The fix is wrong:\n{describe(world, data)}\n{report.fix}"


def amounts(world, listed):
    """Each group's keys with the amounts that it takes, and whether any group takes one twice."""
    groups = [(*row[:-1], entries(row[-1])) for row in listed]
    # The average of one row's copies is right.
    weighed = [group[-1] for group in groups if world.function != "avg" or len(group[-1]) > 1]
    return groups, any(count > 1 for counts in weighed for count in counts.values())


def products(world, listed):
    """A product is repeated unless one of its factors' rows enters each group once."""
    taken = [[tuple(each) for each in row[-1] or () if None not in each] for row in listed]
    groups = [(*row[:-1], [v * a for v, _, a in set(each)]) for row, each in zip(listed, taken, strict=True)]
    return groups, all(any(len({t[side] for t in each}) < len(each) for each in taken) for side in (0, 1))


def is_in_several_groups(world, groups):
    outer = world.query.rpartition(" as result ")
    is_plain = not (
        world.factor or " over (" in outer[0].rpartition("select ")[2] or "rollup" in outer[2][-60:]
    )
    taken = [amount for group in groups for amount in group[-1]]
    return is_plain and len(taken) > len(set(taken))


def ordered(rows):
    return sorted(rows, key=lambda row: (repr(row[:-1]), row[-1]))


def is_reshaped(world):
    """Mending an inner total changes which total is the greatest, or which rows are equal."""
    inner = world.query.rpartition(" as result ")[0] + world.query.rpartition(" as result ")[2]
    return inner.count("sum(") > 1 and any(
        word in inner for word in ("max(", "order by", "distinct", "union (", "intersect", "except")
    )


def load(world, data, connection):
    statements = []
    for name, rows in data.items():
        values = ", ".join(str(tuple(row.values())).replace("None", "null") for row in rows)
        statements.append(f"create table if not exists {name} ({COLUMNS}); truncate {name}")
        statements += [f"insert into {name} values {values}"] * bool(rows)
    statements += [
        f"create or replace view {model.name} as {model.sql}" for model in world.models if model.sql
    ]
    connection.execute(";".join(statements))


def entries(values):
    """How often each row's identity occurs in these sums of identities."""
    found = Counter()
    for value in filter(None, values or ()):
        for place in range(0, value.bit_length(), DIGIT):
            found[1 << place] += (value >> place) % (1 << DIGIT)
    return +found


def describe(world, data):
    lines = [world.query]
    for model in world.models:
        filled = [column.name for column in model.columns.values() if column.not_null]
        keys = [(key.source, key.nulls_distinct) for key in model.keys]
        rows = [tuple(row.values())[:3] for row in data.get(model.name, ())]
        lines.append(f"{model.name}: {model.sql or (keys, filled, rows)}")
    return "\n".join(lines)


def test_one_row_of_a_window_total_keeps_the_doubt_of_its_input():
    total = "select a, b, c, sum(v) over (partition by b) as v from"
    world = random_world(Random(0))
    table = replace(world.models[0], keys=())
    totals = replace(table, name="totals", relation="totals", sql=f"{total} ({total} {table.name})")
    checker = depot.checker_of(depot.catalog_of([table, totals], []))
    numbered = "select b, v, row_number() over (partition by b) as n from totals"
    assert checker.check(f"select b, sum(v) from ({numbered}) where n = 1 group by b").verdict == "unproven"


def test_safe_never_meets_a_repeated_row_and_fixes_are_right():
    tally = Counter()
    experiment(EXAMPLES, tally)
    print(dict(tally))
    assert min(tally["safe"], tally["fixed"], tally["with a repeated row"]) > EXAMPLES / 50
    assert all(tally[f"{outcome} {function}"] for outcome in ("safe", "fixed") for function in ONCE_EACH)


def with_broken_keys(data, random):
    """In each table one row takes another's a, b and c, or a NULL. Its identity stays its own."""
    broken = {name: [dict(row) for row in rows] for name, rows in data.items()}
    for rows in (rows for rows in broken.values() if len(rows) > 1 and random.random() < 0.6):
        row, other = random.sample(rows, 2)
        row.update({name: other[name] for name in random.choice(["abc", "abc", "ab", "a"])})
        if random.random() < 0.2:
            row["a"] = other["a"] = None
    return broken


def test_with_a_probe_safe_holds_on_data_that_breaks_its_tests():
    connection, tally = duckdb.connect(config={"threads": 1}), Counter()

    def rows(sql):
        return connection.execute(sql).fetchall()

    for number in range(EXAMPLES):
        world = random_world(random := Random(f"{SEED}/{number}"))
        checker = depot.checker_of(depot.catalog_of(world.models, world.joins))
        if checker.check(world.query).verdict == "safe":
            load(world, data := with_broken_keys(world.data[0], random), connection)
            _, repeats = (products if world.factor else amounts)(world, rows(world.oracle))
            report = checker.check(world.query, probe=rows)
            assert "not-understood" not in [finding.code for finding in report.findings], world.query
            assert not (report.verdict == "safe" and repeats), f"A row is repeated:\n{describe(world, data)}"
            tally[report.verdict, repeats] += 1
    print(dict(tally))
    assert tally["safe", False] and tally["unsafe", True]


def half_a_key_is_a_key(monkeypatch):
    real = templates.with_keys

    def halved(facts, relation, model, catalog):
        keys = tuple(replace(key, columns=frozenset(sorted(key.columns)[:1])) for key in model.keys)
        return real(facts, relation, replace(model, keys=keys), catalog)

    monkeypatch.setattr(templates, "with_keys", halved)


def on_filters_the_preserved_side(monkeypatch):
    monkeypatch.setattr(scope.Link, "value", lambda self, outer, alias: outer)


def a_flag_owns_a_product(monkeypatch):
    monkeypatch.setattr(terms, "_is_an_amount", lambda term: bool(term.owners))


@pytest.mark.parametrize(
    ("break_rule", "first"),
    [(half_a_key_is_a_key, 0), (on_filters_the_preserved_side, 105), (a_flag_owns_a_product, 105)],
)
def test_a_rule_broken_on_purpose_is_caught(break_rule, first, monkeypatch):
    """It starts at an example that is known to catch the rule, only to save time."""
    break_rule(monkeypatch)
    with pytest.raises(AssertionError, match="A row is repeated"):
        experiment(2000, Counter(), first=first, thorough=False)
