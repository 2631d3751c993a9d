"""Parts to `Group`s."""

from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import is_plural
from t2sql.plan.parts import Part, Reading
from t2sql.plan.rules.routes import JOINED, MANY_SIDE, may_be_missing, route, via_of
from t2sql.plan.rules.row_kinds import old_versions
from t2sql.plan.schema import is_to_one
from t2sql.query.types import Compare, Condition, DatePart, Field, Grain, Group


def groups_of(reading: Reading, base: str, part: Part, time: Field | None = None) -> tuple[Group, ...]:
    """An entity gives its key and its name, so that rows of one name stay apart."""
    schema = reading.schema
    if part.tag in ("unit", "cycle") and not part.model:
        return (_by_time(reading, part, time),)
    path = route(reading, base, part)
    via = via_of(reading, base, path)
    reading.cost += JOINED * bool(path.steps) + MANY_SIDE * (not is_to_one(path))
    if not is_to_one(path) and naming.version_columns(schema.model(schema.bottom(path))):
        raise old_versions(reading, part, schema.bottom(path))
    field = Field(part.model, part.column, via, part.since)
    if (
        {"grouped", "measured"} <= part.traits
        and part.column
        and reading.adds_up(part)
        and naming.is_money(reading.column(part))
    ):
        raise reading.unfit(part)  # "paid by coupon" is no group for each `coupon_amount`
    if part.tag == "unit":
        return (_by_time(reading, part, field),)
    labelled = part.tag == "column" and (
        schema.labels(part.model) == (part.column,) or "whole" in part.traits
    )
    apart = bool(path.steps) or "whole" in part.traits or "measured" not in part.traits
    if part.tag == "model" or (labelled and apart and schema.key(part.model)):
        return schema.identity(part.model, via) or _no_key(reading, part)
    by_day = (
        reading.column(part).kind == "timestamp" and "grouped" in part.traits and "measured" in part.traits
    )
    return (Group(field, "day" if by_day else None),)


def _no_key(reading: Reading, part: Part) -> tuple[Group, ...]:
    if "measured" in part.traits:
        raise reading.unfit(part)
    return ()


def _by_time(reading: Reading, part: Part, field: Field | None) -> Group:
    column = field and reading.column(field)
    if column and naming.is_year(column):
        if part.arg != "year":
            raise reading.unfit(part)
        return Group(field)
    if part.tag == "cycle":
        return Group(field, part=cast(DatePart, part.arg))
    if part.arg == "hour":  # of the day, or of the calendar
        options = [reading.words.operator("cycle:hour")]
        raise reading.unfit(part) if is_plural(reading.said(part)) else reading.ambiguous(part, options)
    return Group(field, cast(Grain, part.arg))


def present(reading: Reading, base: str, groups: tuple[Group, ...]) -> tuple[Condition, ...]:
    """Leaves out the group of rows that have no such thing: "no customer" is not the top customer."""
    schema = reading.schema
    return tuple(
        Compare(field, "not_null")
        for field in (group.field for group in groups)
        if field and schema.reaches(base, field.model, field.via)
        for path in schema.graph.paths(base, field.model, field.via)[:1]
        if not schema.graph.column(field).not_null or may_be_missing(reading, path)
    )
