"""No key repeats that is proved, or whose assumptions the data meets.

T2SQL_TEST_EXAMPLES sets the number of models, and T2SQL_TEST_SEED picks others.
"""

from collections import Counter
from dataclasses import replace
from random import Random

import duckdb
import pytest

from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra import scope
from t2sql.check.grain.operators import separation
from tests.check.grain import depot, worlds
from tests.check.grain.test_soundness import EXAMPLES, SEED, describe, load

KEYS = [
    worlds.key_of(text, nulls_distinct)
    for text in ("a", "b", "ab", "ac", "abc", "k", "a where c = 1")
    for nulls_distinct in (True, False)
]
SURROGATES = [
    "md5(coalesce(cast(a as text), '_null_') || '-' || coalesce(cast(b as text), '_null_'))",
    "md5(a::text || '|' || c::text)",
    "concat_ws('-', a, b, c)",
    "concat(a, '-', b)",
    "a::text || b::text",
    "coalesce(a, 1)",
]


def model_sql(world):
    depth = world.pick([0, 1, 1, 2])
    sql = worlds.select(world, depth)
    shape = world.random.choice(["one", "one", "one", "union", "absent"])
    if shape == "union":
        sql = f"({sql}) {world.pick(['union all', 'union'])} ({worlds.select(world, depth - 1)})"
    elif shape == "absent":
        other, (ours, theirs) = worlds.select(world, depth - 1), world.pick(["aa", "aa", "ab"])
        world.ctes += [f"earlier as ({sql})", f"later as ({other})"]
        lacking = world.random.choice(
            [
                f"where not exists (select 1 from earlier e where e.{theirs} = l.{ours})",
                f"where not exists (select 1 from earlier e where e.{theirs} = l.{ours} and e.b = l.b)",
                f"where not exists (select 1 from earlier e where e.{theirs} = l.{ours} and e.c = 1)",
                f"where l.{ours} not in (select {theirs} from earlier)",
                f"left join earlier e on e.{theirs} = l.{ours} where e.{world.pick('aab')} is null",
            ]
        )
        sql = f"select * from earlier union all select l.* from later l {lacking}"
    ctes = ", ".join([*world.ctes, f"made as ({sql})"])
    return f"with {ctes} select a, b, c, {world.random.choice(SURROGATES)} as k from made"


def random_project(random):
    world = worlds.World(random, plainness=random.choice([0, 0.1, 0.3]))
    for number in range(worlds.TABLES):
        worlds.add_table(world, number)
    world.data = [worlds.data_for(world, random) for _ in range(worlds.DATA_SETS)]
    # The data keeps the keys that a table does not declare, so assumptions often hold.
    world.models = [replace(each, keys=()) if random.random() < 0.3 else each for each in world.models]
    sql = model_sql(world)
    world.models.append(Model("tested", relation="tested", sql=sql, keys=tuple(KEYS)))
    return world


def is_met(it, connection):
    """None where no query tells."""
    if it.kind not in ("unique", "not_null"):
        return None
    filled = [f"{name} is not null" for name in it.columns]
    if it.kind == "not_null":
        return not connection.execute(f"from {it.model} where not ({' and '.join(filled)})").fetchall()
    where = " and ".join([it.where() or "true", *(filled if it.nulls_distinct else ())])
    repeated = (
        f"select 1 from {it.model} where {where} group by {', '.join(it.columns) or '()'} having count(*) > 1"
    )
    return not connection.execute(repeated).fetchall()


def claims_of(proof, prover):
    """Each key, with what it is said to need."""
    for key in proof.keys:
        if key.status == "proved" or (key.assumes and not key.causes and key.status != "assumed"):
            where = (("c", "= 1"),) if key.where else ()
            own = Assumption(
                "tested", key.columns, tuple(map(Condition._make, where)), "unique", key.nulls_distinct
            )
            yield key.status, own, key.assumes
            if key.assumes:
                yield "upstream", own, [above for each in key.assumes for above in prover.upstream(each)]
    yield from (("derived", Assumption("tested", key), ()) for key in proof.grain.keys)
    yield from (("hoped", Assumption("tested", key), proof.grain.assumes) for key in proof.grain.assumed_keys)


def experiment(examples, tally, first=0):
    connection = duckdb.connect(config={"threads": 1})
    for number in range(first, first + examples):
        world = random_project(Random(f"keys/{SEED}/{number}"))
        prover = depot.checker_of(depot.catalog_of(world.models, world.joins)).model_prover
        proof = prover.prove("tested")
        assert proof.opaque is None, (proof.opaque, world.models[-1].sql)
        tally.update(key.status for key in proof.keys)
        claims = list(claims_of(proof, prover))
        for data in world.data if claims else ():
            load(world, data, connection)
            connection.execute("create or replace table result as from tested")
            for kind, key, assumes in claims:
                if all(is_met(each, connection) for each in assumes):
                    tally[f"run {kind}"] += 1
                    is_kept = is_met(replace(key, model="result"), connection)
                    assert is_kept, (
                        f"A key repeats in {number}: {key!r}, given {assumes}\n{describe(world, data)}"
                    )


def test_no_proved_key_repeats():
    tally = Counter()
    experiment(EXAMPLES // 3, tally)
    print(dict(tally))
    assert min(tally[f"run {kind}"] for kind in ("proved", "unproven", "derived")) > EXAMPLES / 50
    assert tally["broken"] > EXAMPLES


def on_filters_the_preserved_side(monkeypatch):
    monkeypatch.setattr(scope.Link, "value", lambda self, outer, alias: outer)


def any_anti_join_separates(monkeypatch):
    monkeypatch.setattr(separation, "_reads", lambda relation, table, positions: True)


@pytest.mark.parametrize(
    ("break_rule", "first"), [(on_filters_the_preserved_side, 15), (any_anti_join_separates, 246)]
)
def test_a_rule_broken_on_purpose_is_caught(break_rule, first, monkeypatch):
    """It starts at an example that is known to catch the rule, only to save time."""
    break_rule(monkeypatch)
    with pytest.raises(AssertionError, match="A key repeats"):
        experiment(2000, Counter(), first)
