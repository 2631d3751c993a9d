"""Amounts of money: which currency they are in, and whether their rows mix several."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import name_words
from t2sql.plan.parts import Part, Reading
from t2sql.query.types import Condition, Field, Group


def currency_of(reading: Reading, amount: Part) -> str | None:
    """The one that the project states for a metric or a column."""
    metric = reading.schema.metric(amount.measure)
    if not metric:
        return naming.currency_of(reading.column(amount)) if amount.column else None
    columns = (reading.schema.model(measure.model).field(measure.expression) for measure in metric.measures)
    stated = [naming.currency_of(metric), *(naming.currency_of(column) for column in columns if column)]
    return next(filter(None, stated), None)


def in_cents(reading: Reading, amount: Part) -> bool:
    return "cents" in name_words_of(reading, amount)


def name_words_of(reading: Reading, amount: Part) -> tuple[str, ...]:
    """Of its column, or of its metric and the column that the metric adds up."""
    metric = reading.schema.metric(amount.measure)
    column = reading.schema.summed_column(metric) if metric else None
    return name_words(f"{amount.column} {metric.name if metric else ''} {column.name if column else ''}")


def check_currency_filter(reading: Reading, head: Part, previous: Part, value: Part) -> None:
    """In "revenue in USD" and "over 100 USD", USD picks rows only if the amount is in each row's currency."""
    if not naming.is_currency(value.column) or "named" in value.traits:
        return
    after_number = previous.tag == "condition" and previous.column and not value.marks
    amount = previous if after_number else head
    metric = reading.schema.metric(amount.measure)
    converted = currency_of(reading, amount) or (metric and metric.models != (value.model,))
    if converted and not reading.schema.counts(amount.measure):
        raise reading.unfit(value)


def check_one_currency(
    reading: Reading, measure: Part, where: tuple[Condition, ...], groups: tuple[Group, ...]
) -> None:
    if currency_of(reading, measure):
        return
    fixed = [group.field for group in groups]
    fixed += [c.field for c in where if c.kind == "compare" and c.op == "="]
    for field in _currency_columns(reading, measure.model)[:1]:
        if any(other and (other.column == field.column or _is_key(reading, other, field)) for other in fixed):
            return
        held = reading.probes.values.column(field.model, field.column)
        if held is None or len(held) > 1:
            decline = reading.misleading(measure, "currencies")
            group = reading.name(field.model, field.column)
            decline.questions = (reading.words.ask("by", measure=reading.text.rstrip("?. "), group=group),)
            raise decline


def _currency_columns(reading: Reading, model: str) -> list[Field]:
    """The model's own, or else a parent's: a payment is in the currency of its bill."""
    schema = reading.schema
    models = [model, *(link.parent for link in schema.graph.links.to_parents(model))]
    return [Field(m, name) for m in models for name in schema.model(m).columns if naming.is_currency(name)]


def _is_key(reading: Reading, field: Field, currency: Field) -> bool:
    return field.model == currency.model and (field.column,) == reading.schema.key(field.model)
