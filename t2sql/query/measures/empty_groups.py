"""The groups that have no rows: every period, every band, and every row of a parent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.draft import Cte, SqlDraft
from t2sql.query.periods import DAY
from t2sql.query.sql.expressions import Expr, arithmetic, compare
from t2sql.query.sql.literals import number
from t2sql.query.types import Buckets, Group, Labels, Period

_PART_VALUES = {"weekday": range(1, 8), "hour": range(24)}
# How many digits count the periods of a series whose ends only the data knows.
_DIGITS = {"day": 5, "week": 4, "month": 4, "quarter": 3, "year": 3}
_BAND_DIGITS = 3
_FEWEST_DAYS = {"day": 1, "week": 7, "month": 28, "quarter": 89, "year": 365}


@dataclass
class EmptyGroups:
    """What to list. The groups that it says nothing of keep the combinations of values that have rows."""

    periods: dict[Group, Period] = field(default_factory=dict)  # open ends are the data's
    bands: bool = False  # buckets, labels, weekdays and hours
    weekdays: dict[Group, Group] = field(default_factory=dict)  # each with the day that decides it
    parents: list[tuple[Sequence[Group], Cte]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.periods or self.bands or self.parents)


def has_known_values(group: Group) -> bool:
    """So that those with no rows can be listed."""
    formula = group.field.formula if group.field and not group.field.since else None
    return bool(
        group.grain or group.is_plain or group.part in _PART_VALUES or isinstance(formula, Labels | Buckets)
    )


def with_empty_groups(draft: SqlDraft, keys: dict[Group, str], present: str, wanted: EmptyGroups) -> str:
    """The name of a CTE with the groups of the CTE `present`, and the empty ones."""
    sql, values = draft.sql, dict[Group, Expr]()
    tables: list[str] = []

    def add(groups: Sequence[Group], table: str, names: Sequence[str]) -> None:
        tables.append(table)
        values.update({group: sql.ref(name, table) for group, name in zip(groups, names, strict=True)})

    for groups, table in wanted.parents:
        add(groups, table.name, [output.name for output in table.outputs])
    for group, name in keys.items():
        if group not in wanted.weekdays and (every := _every_value(draft, group, name, present, wanted)):
            add([group], draft.define(draft.reserve(f"every_{name}"), every), [name])
    values |= {group: sql.dates.part(values[day].copy(), "weekday") for group, day in wanted.weekdays.items()}
    if rest := {group: name for group, name in keys.items() if group not in values}:
        seen = sql.select_from(present, rest.values()).distinct(copy=False)
        add(list(rest), draft.define(draft.reserve("groups_with_rows"), seen), list(rest.values()))
    product = sql.select_from(tables[0]).select(
        *(sql.alias(values[g], n) for g, n in keys.items()), copy=False
    )
    product.set("joins", [exp.Join(this=sql.named_table(table), kind="CROSS") for table in tables[1:]])
    union = exp.union(sql.select_from(present, keys.values()), product, copy=False)
    return draft.define(draft.reserve("every_group"), union)


def _every_value(
    draft: SqlDraft, group: Group, name: str, present: str, wanted: EmptyGroups
) -> exp.Query | None:
    if group in wanted.periods:
        return _periods(draft, group, name, present, wanted.periods[group])
    formula = group.field.formula if group.field and not group.field.since else None
    if not wanted.bands:
        return None
    if group.part in _PART_VALUES:
        return _listed(draft, name, list(map(number, _PART_VALUES[group.part])))
    if isinstance(formula, Labels):
        labels = [*(case.label for case in formula.cases), *filter(None, [formula.otherwise])]
        return _listed(draft, name, list(map(exp.Literal.string, labels)))
    if isinstance(formula, Buckets) and formula.width:
        select, count = _numbers(draft, _BAND_DIGITS)
        first, last = _ends(draft, select, name, present)
        value = arithmetic(first, "+", arithmetic(count, "*", number(formula.width)))
        return select.select(draft.sql.alias(value, name)).where(compare(value.copy(), "<=", last))
    if isinstance(formula, Buckets):
        return _listed(draft, name, list(map(exp.Literal.string, draft.reader.bands(formula.edges))))
    return None


def _periods(draft: SqlDraft, group: Group, name: str, present: str, asked: Period) -> exp.Query:
    sql, grain = draft.sql, str(group.grain)
    if grain not in _DIGITS:
        raise Stop("refused", "unsupported", "Empty periods are listed by day or longer.")

    def start_of(day: date) -> Expr:
        return sql.dates.moment(sql.calendar.start_of(day, grain, fiscal=group.fiscal), is_date=True)

    start, end = asked.start, asked.end and min(asked.end - DAY, draft.today)
    if start and end:
        most = max((end - start).days, 0) // _FEWEST_DAYS[grain] + 1
        select, count = _numbers(draft, min(len(str(most)), _DIGITS[grain]))
        first, last = start_of(start), start_of(end)
    else:
        select, count = _numbers(draft, _DIGITS[grain])
        first, last = _ends(draft, select, name, present)
        first, last = start_of(start) if start else first, start_of(end) if end else last
    select.where(compare(count, "<=", sql.dates.elapsed(first.copy(), last, grain)), copy=False)
    return select.select(sql.alias(sql.dates.added(first, count.copy(), grain), name), copy=False)


def _numbers(draft: SqlDraft, digits: int) -> tuple[exp.Select, Expr]:
    """A row for each number of so many digits. Engines share no function for a series."""
    sql = draft.sql
    ten = draft.define(draft.reserve("digits"), _listed(draft, "digit", list(map(number, range(10)))))
    select = sql.select_from(ten)
    count: Expr = sql.ref("digit", ten)
    for place in (10**power for power in range(1, digits)):
        table = sql.named_table(ten)
        table.set("alias", sql.table_alias(f"times_{place}"))
        select.append("joins", exp.Join(this=table, kind="CROSS"))
        count = arithmetic(count, "+", arithmetic(sql.ref("digit", table.alias), "*", number(place)))
    return select, count


def _ends(draft: SqlDraft, select: exp.Select, name: str, present: str) -> tuple[Expr, Expr]:
    """Joins the least and the greatest value that has rows."""
    sql, key = draft.sql, draft.sql.ref(name, present)
    ends = [sql.alias(exp.Min(this=key), "least_key"), sql.alias(exp.Max(this=key.copy()), "greatest_key")]
    table = draft.define(draft.reserve(f"{name}_range"), sql.select_from(present).select(*ends))
    select.append("joins", exp.Join(this=sql.named_table(table), kind="CROSS"))
    return sql.ref("least_key", table), sql.ref("greatest_key", table)


def _listed(draft: SqlDraft, name: str, values: list[Expr]) -> exp.Query:
    selects = [exp.Select(expressions=[draft.sql.alias(value, name)]) for value in values]
    return exp.union(*selects, distinct=False, copy=False) if len(selects) > 1 else selects[0]
