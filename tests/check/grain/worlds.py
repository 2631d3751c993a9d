"""Random schemas, data that satisfy their keys, and queries over them.

Every table has the columns a, b, c and v. Each row's v is its identity: a power of 2**DIGIT of its own.
So the digits of any sum of v tell how often each row went into it. The tables themselves also have two
flags: the boolean f, and is_on, which is 0 or 1.
"""

import re
from dataclasses import dataclass, field
from random import Random

from t2sql.catalog.types import Column, Join, Key, Model

DIGIT = 10
TABLES, MAX_ROWS, DATA_SETS = 3, 4, 3
NAMES = "abc"
NO_IDENTITY = re.compile(r"(sum|max|coalesce)\((\w+\.v\b|case|gcd)|else 0|\.v \* |if\(")
FLAGS = [
    "contains({0}::text, '1')::int",
    "starts_with({0}::text, '2')::int",
    "coalesce(regexp_matches({0}::text, '1')::int, 0)",
    "signbit({0} - 1.5)::int",
    "({0} = 1)::int",
    "sign({0} - 1)",
    "({0} % 2)",
]
TABLE_FLAGS = ["{0}.f::int", "(not {0}.f)::int", "(1 - {0}.f::int)", "{0}.is_on", "coalesce({0}.is_on, 0)"]
KEYS = [["a"], ["a"], ["ab"], ["ab"], ["a", "b"], ["a", "bc"], ["ab", "a where c = 1"], ["abc"], []]
JOINS = ["join"] * 6 + ["left join"] * 6 + ["right join", "full join"] * 2 + ["semi join", "anti join"]


@dataclass
class World:
    random: Random
    plainness: float  # how often a choice falls on its first option, which is the simplest
    models: list = field(default_factory=list)
    joins: list = field(default_factory=list)
    data: list = field(default_factory=list)  # several sets of rows, by table
    ctes: list = field(default_factory=list)
    aliases: int = 0
    tables: set = field(default_factory=set)  # the aliases of plain tables
    factor: str = ""  # the alias of the table whose column a multiplies the amount
    function: str = "sum"
    query: str = ""
    oracle: str = ""  # the same groups, with a list of the values that each one adds up

    def pick(self, options):
        return options[0] if self.random.random() < self.plainness else self.random.choice(options)

    def chance(self, one_in):
        return self.pick([False] * (one_in - 1) + [True])

    def some(self, options, most):
        return list(dict.fromkeys(self.pick(options) for _ in range(self.pick(range(most + 1)))))


def random_world(random):
    world = World(random, plainness=random.choice([0, 0.1, 0.3]))
    for number in range(TABLES):
        add_table(world, number)
    world.data = [data_for(world, random) for _ in range(DATA_SETS)]
    source, aliases = joined(world, depth=world.pick([0, 1, 1, 1, 2]), least=1)
    keys = world.some(columns_of(aliases), 2)
    value = amount(world, aliases, one_in=3)
    if world.chance(6):
        value = f"case when {condition(world, aliases)} then {value} {world.pick(['', 'else 0'])} end"
    elif world.chance(8):
        value = f"coalesce({value}, 0)"
    only = f" filter (where {condition(world, aliases)})" if world.chance(8) else ""
    shown, group = "".join(f"{key}, " for key in keys), ""
    if keys and world.chance(6):
        only += f" over (partition by {', '.join(keys)})"
    elif keys:
        group = f" group by {'rollup ' * world.chance(8)}({', '.join(keys)})".replace("by (", "by ", 1)
        group = group if "rollup" in group else group[:-1]
    ctes = f"with {', '.join(world.ctes)} " if world.ctes else ""
    # COUNT and AVG take a total or a zero as one value, which the digits can't show.
    texts = (ctes, source, value, *(model.sql or "" for model in world.models))
    if not any(NO_IDENTITY.search(text) for text in texts):
        world.function = world.pick(["sum", "count", "avg"])
        factors = [alias for alias in aliases if alias in world.tables and alias not in value]
        world.factor = world.pick(factors) if factors and value.endswith(".v") and world.chance(4) else ""
    call, listed = f"{world.function}({value})", f"list({value})"
    if world.factor:
        world.function, call = "sum", f"sum({value} * {world.factor}.a)"
        listed = f"list([{value}, {world.factor}.v, {world.factor}.a])"
    world.query, world.oracle = (
        f"{ctes}select {shown}{each}{only} as result {source}{group}" for each in (call, listed)
    )
    return world


def amount(world, aliases, one_in):
    """Some row's v. Other rows may turn it into 0 or NULL, but never into anything else."""
    v, other = f"{world.pick(aliases)}.v", world.pick(aliases[::-1])
    if not world.chance(one_in):
        return v
    column = f"{other}.{world.pick(NAMES)}"
    flags = [each.format(column) for each in FLAGS]
    flags += [each.format(other) for each in TABLE_FLAGS * 2 if other in world.tables]
    return world.pick(
        [
            *[f"{v} * {world.pick(flags)}"] * 4,
            f"if({condition(world, aliases)}, {v}, 0)",
            f"case when {condition(world, aliases)} then {v} end",
            f"gcd({v}, {column} - {column})",
        ]
    )


def add_table(world, number):
    name = f"t{number}"
    columns = {each: Column(each, "integer", not_null=world.pick([True, False])) for each in NAMES}
    keys = tuple(key_of(text, world.pick([True, False])) for text in world.pick(KEYS))
    columns |= {"v": Column("v", "hugeint"), "f": Column("f", "boolean"), "is_on": Column("is_on", "integer")}
    world.models.append(Model(name, relation=name, columns=columns, columns_complete=True, keys=keys))
    if number and world.chance(3):
        world.joins.append(Join(name, ("b",), "t0", ("a",), "a link", enforced=True))


def data_for(world, random):
    """Few different values, so that joins match often."""
    data = {}
    for number, model in enumerate(world.models[:TABLES]):
        domains = {each: [1, 1, 2] + [None] * (not model.columns[each].not_null) for each in NAMES}
        if any(join.child == model.name for join in world.joins):
            domains["b"] = [
                each for each in domains["b"] if each is None or any(r["a"] == each for r in data["t0"])
            ]
        rows = data[model.name] = []
        for _ in range(3 * MAX_ROWS * bool(domains["b"])):
            row = {each: random.choice(domains[each]) for each in NAMES}
            if len(rows) < MAX_ROWS and not any(
                collide(row, other, key) for other in rows for key in model.keys
            ):
                flags = {"f": random.choice([True, True, False, None]), "is_on": random.choice([1, 1, 0])}
                rows.append(row | {"v": 1 << DIGIT * (number * MAX_ROWS + len(rows))} | flags)
    return data


def key_of(text, nulls_distinct):
    columns, _, where = text.partition(" where ")
    return Key(frozenset(columns), f"the key {text}", where or None, nulls_distinct)


def collide(one, other, key):
    if key.where and not one["c"] == other["c"] == 1:
        return False
    return all(
        one[each] == other[each] and not (key.nulls_distinct and one[each] is None) for each in key.columns
    )


def columns_of(aliases):
    return [f"{alias}.{name}" for alias in aliases for name in "aabc"]


def joined(world, depth, least=0, outer=()):
    """A FROM clause with its WHERE, and the aliases that it shows."""
    aliases = [new_alias(world)]
    sql = f"from {relation(world, depth, aliases[0])} as {aliases[0]}"
    can_be_lateral = not outer
    for _ in range(world.pick([least, least, least, 1, 2])):
        alias, kind = new_alias(world), world.pick(JOINS[:4] if outer else JOINS)
        if depth and can_be_lateral and world.chance(8):
            inner = select(world, 0, aliases, shapes=["plain", "group", "total", "limit", "distinct"])
            sql += f" {world.pick(['join', 'left join'])} lateral ({inner}) as {alias} on true"
        else:
            on = [match(world, aliases, alias) for _ in range(world.pick([1, 1, 1, 2]))]
            on += [condition(world, [*aliases, alias])] * world.chance(3)
            sql += (
                f" {kind} {relation(world, depth - world.chance(2), alias)} as {alias} on {' and '.join(on)}"
            )
            if kind in ("semi join", "anti join"):
                continue
        aliases.append(alias)
    where = [match(world, outer, aliases[0])] if outer else []
    where += [condition(world, [*aliases, *outer]) for _ in range(world.pick([0, 0, 0, 1, 1]))]
    where += [subquery_condition(world, aliases)] if not outer and world.chance(8) else []
    return sql + (f" where {' and '.join(where)}" if where else ""), aliases


def new_alias(world):
    world.aliases += 1
    return f"r{world.aliases}"


def match(world, aliases, alias):
    ours, theirs = world.pick(columns_of(aliases)), f"{alias}.{world.pick('aaabbc')}"
    forms = ["{} = {}"] * 12 + [
        "{} is not distinct from {}",
        "coalesce({}, 1) = coalesce({}, 1)",
        "{} + 1 = {}",
    ]
    return world.pick([*forms, "{} = {} + 1", "{} < {}", "{} % 2 = {} % 2"]).format(ours, theirs)


def condition(world, aliases):
    one, other = world.pick(columns_of(aliases)), world.pick(columns_of(aliases))
    forms = (
        ["{0} = 1"] * 5
        + ["{0} is null"] * 2
        + ["{0} = 2", "{0} is not null", "{0} = {1}", "{0} <> 1", "{0} < 2"]
    )
    forms += [
        "{0} in (1, 2)",
        "({0} = 1 or {1} = 1)",
        "({0} = 1 or {1} is null)",
        "coalesce({0}, 1) = 1",
        "not {0} <> 1",
    ]
    return world.pick(forms).format(one, other)


def subquery_condition(world, aliases):
    ours, alias = world.pick(aliases), new_alias(world)
    one, other = world.pick(["ab", "ba", "ac", "bc"])
    table = f"t{world.pick(range(TABLES))} as {alias}"
    return world.pick(
        [
            f"{ours}.{one} = (select max({alias}.{one}) from {table} where {alias}.{other} = {ours}.{other})",
            f"{ours}.{one} in (select max({alias}.{one}) from {table} group by {alias}.{other})",
            f"{ours}.{one} in (select {alias}.{other} from {table} where {condition(world, [alias])})",
            f"exists (select 1 from {table} where {condition(world, [alias, ours])})",
            f"not exists (select 1 from {table} where {condition(world, [alias, ours])})",
            f"not exists (select 1 from {table} where {alias}.{other} = {ours}.{other} "
            f"and {alias}.{one} > {ours}.{one})",
        ]
    )


def relation(world, depth, alias):
    if depth <= 0 or world.chance(4):
        world.tables.add(alias)
        return f"t{world.pick(range(TABLES))}"
    before = len(world.ctes)
    sql = select(world, depth - 1)
    if world.chance(4):
        operator = world.pick(["union all", "union all", "union", "intersect", "except"])
        sql = f"({sql}) {operator} ({select(world, depth - 1)})"
    home, name = world.pick(["subquery", "cte", "model"]), f"{new_alias(world)}_rows"
    if home == "cte":
        world.ctes.append(f"{name} as ({sql})")
    elif home == "model":
        own, world.ctes[before:] = world.ctes[before:], []
        world.models.append(Model(name, relation=name, sql=(f"with {', '.join(own)} " if own else "") + sql))
    return f"({sql})" if home == "subquery" else name


def select(world, depth, outer=(), shapes=None):
    """Any order that it relies on is total, so that two runs give the same rows."""
    source, aliases = joined(world, depth, outer=outer)
    forms = ["{0}"] * 8 + ["coalesce({0}, {1})", "{0} + 1", "1 + 0 * {0}"]
    picked = [(f"{world.pick(aliases)}.{name}", f"{world.pick(aliases)}.{name}") for name in NAMES]
    a, b, c = (world.pick(forms).format(*pair) for pair in picked)
    v, keys = amount(world, aliases, one_in=4), world.pick([[a], [a], [a, b], [b], [a, b, c]])
    order, listed = f"order by {c}, {b}, {a}, {v}", ", ".join(keys)
    plain = f"{a} as a, {b} as b, {c} as c"
    shape = world.pick(
        shapes
        or [
            "plain",
            "plain",
            "tag",
            "group",
            "group",
            "distinct",
            "rank",
            "number",
            "window",
            "limit",
            "on",
            "total",
            "rollup",
        ]
    )
    grouped = ", ".join(
        f"{x if x in keys else f'max({x})'} as {name}" for x, name in zip((a, b, c), NAMES, strict=True)
    )
    total = f"{world.pick(['sum', 'sum', 'max'])}({v})"
    ranking = world.pick(["row_number", "row_number", "rank"])
    return {
        "plain": f"select {plain}, {v} as v {source}",
        "tag": f"select {a} as a, {b} as b, {world.pick([1, 2])} as c, {v} as v {source}",
        "distinct": f"select distinct {plain}, {v} as v {source}",
        "group": f"select {grouped}, {total} as v {source} group by {listed}",
        "rollup": f"select {grouped}, {total} as v {source} group by rollup ({listed})",
        "total": f"select max({a}) as a, min({b}) as b, count(*) as c, {total} as v {source}",
        "rank": f"select {plain}, {v} as v {source} qualify {ranking}() over (partition by {listed} "
        f"{order if ranking == 'row_number' else f'order by {c}'}) = 1",
        "number": f"select {a} as a, {b} as b, row_number() over (partition by {listed} {order}) as c, "
        f"{v} as v {source}",
        "window": f"select {plain}, {total} over (partition by {listed} "
        f"{world.pick(['', '', f'order by {c}'])}) as v {source}",
        "limit": f"select {plain}, {v} as v {source} {order} limit {world.pick([1, 1, 2])}",
        "on": f"select distinct on ({listed}) {plain}, {v} as v {source} {order}",
    }[shape]
