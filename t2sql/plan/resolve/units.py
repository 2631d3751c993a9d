"""Numbers that are said in one unit, of a column or measure that is kept in another."""

from decimal import Decimal

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.units import CENTS, Unit, unit_of
from t2sql.catalog.types import Column
from t2sql.language.forms import has_word, name_words, singular
from t2sql.plan.meaning import Word
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.query.types import Aggregate, Measure, MetricRef, Number
from t2sql.query.walk import parts_of

_SIZES: list[dict[str, int]] = [
    {"ms": 1, "millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000}
    | {"week": 604_800_000},
    {"month": 1, "quarter": 3, "year": 12},
    {"g": 1, "gram": 1, "kilogram": 1000, "tonne": 10**6},
    {"cm": 1, "m": 100, "meter": 100, "kilometer": 100_000},
    {"byte": 1, "mb": 10**6, "gb": 10**9},
]
_SIZE = {singular(name): (kind, size) for kind, sizes in enumerate(_SIZES) for name, size in sizes.items()}


def is_currency(unit: str) -> bool:
    """A currency is given by all its names: `dollar usd $`."""
    return " " in unit


def is_duration(unit: str) -> bool:
    return _SIZE.get(singular(unit), (-1,))[0] in (0, 1)


def number_in(reading: Reading, word: Word, unit: str, column: Column) -> Number:
    """The number, in the column's own unit."""
    assert word.number
    value = word.number.value
    if word.number.percent:
        is_fraction = has_word(name_words(column.name), "fractions") or column.unit == "fraction"
        if not (is_fraction or has_word(name_words(column.name), "percents")):
            raise reading.unfit(word)
        return Decimal(value) / 100 if is_fraction else value
    own = _unit(column)
    is_unstated = naming.is_money(column) and not (own or naming.currency_of(column))
    may_be_cents = is_unstated and any(
        reading.schema.money.may_be_in_cents(it.model) for it in reading.referents.values()
    )
    if may_be_cents or (own and own.name == CENTS and not unit):
        reading.doubt("cents", word)
    try:
        return _exact(value * factor(reading, word, unit, column)) if unit else value
    except Objection:
        if not naming.is_quantity(column) or column.unit == "count":
            raise
        reading.doubt("unit", word)  # It is no reason to take the limit for one of another column.
        return value


def factor(reading: Reading, word: Word, unit: str, column: Column) -> Decimal:
    """How many of the column's units one of the said ones is."""
    own = _unit(column)
    if is_currency(unit):
        stated = naming.currency_of(column)
        if (
            stated not in (None, unit)
            or (own and singular(own.name) in _SIZE)
            or not naming.is_quantity(column)
            or has_word(name_words(column.name), "counts")
        ):
            raise reading.unfit(word)
        if own and own.name == CENTS and not own.is_certain:
            reading.doubt("cents", word)
        return Decimal(100 if own and own.name == CENTS else 1)
    if own and singular(own.name) == singular(unit):
        return Decimal(1)
    said, kept = _SIZE.get(singular(unit)), own and _SIZE.get(singular(own.name))
    if not (said and kept and said[0] == kept[0]):
        raise reading.unfit(word, "unit")
    return Decimal(said[1]) / Decimal(kept[1])


def column_of(reading: Reading, measure: Measure) -> Column:
    """A column that stands for the measure's values, by its name, description and unit."""
    schema = reading.schema
    if schema.counts(measure):
        return Column("count", "integer", unit="count")
    if schema.is_fraction(measure):
        return Column("share", "double", unit="fraction")
    part = next((it for it in parts_of(measure) if isinstance(it, Aggregate | MetricRef)), None)
    if isinstance(part, Aggregate):
        return reading.column(part.field) if part.field else Column("count", "integer", unit="count")
    assert isinstance(part, MetricRef)
    metric = schema.catalog.metrics[part.name]
    own = Column(metric.name, "decimal", description=metric.description, unit=metric.unit)
    summed = None if metric.formula or unit_of(own) else schema.money.summed_column(metric)
    return summed if summed and (unit_of(summed) or naming.currency_of(summed)) else own


def _unit(column: Column) -> Unit | None:
    words = name_words(column.name)
    if unit := unit_of(column):
        return unit
    named = [word for word in words if singular(word) in _SIZE and word != singular(word)]  # `days_late`
    return Unit(named[0]) if len(named) == 1 else Unit("year") if "age" in words else None


def _exact(value: Decimal) -> Number:
    rounded = round(value, 12).normalize()
    return int(rounded) if rounded == rounded.to_integral_value() else rounded
