"""Short ways to write a Query and to read its rows."""

from datetime import date, datetime
from decimal import Decimal

from t2sql.query.types import Aggregate, Compare, Field, Group, Measure, MetricRef, Period, Query


def field(name, *via):
    return Field(*name.split("."), via)


def by(name, *via, **options):
    return Group(field(name, *via), **options)


def each(grain):
    return Group(grain=grain)


def metric(name, *where):
    return MetricRef(name, where)


def total(name, *where, function="sum"):
    return Aggregate(function, *name.split("."), where)


def count(model, *where):
    return Aggregate("count", model, None, where)


def aggregate(function, value, *where, **options):
    return Aggregate(
        function, value.model, value.column, where, value.since, formula=value.formula, **options
    )


def has(name, op, *values, **options):
    return Compare(field(name), op, values, **options)


def during(start, end, name=None):
    return Period(start and date.fromisoformat(start), end and date.fromisoformat(end), name and field(name))


def ask(*parts, **options):
    """Sorts its arguments into the Query's measures, groups and conditions."""
    groups = tuple(part for part in parts if isinstance(part, Group))
    measures = tuple(part for part in parts if isinstance(part, Measure))
    where = tuple(part for part in parts if part not in groups + measures)
    options = {key: tuple(value) if isinstance(value, list) else value for key, value in options.items()}
    return Query(measures, groups, where=where, **options)


def plain(rows):
    return [tuple(map(_plain, row)) for row in rows]


def _plain(value):
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float | Decimal):
        return round(float(value), 4)
    return value.isoformat() if isinstance(value, date) else value
