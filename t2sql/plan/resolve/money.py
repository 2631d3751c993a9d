"""Amounts of money that a question does not name: "how much did they spend", "the value of orders"."""

from collections.abc import Sequence
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Metric
from t2sql.language.forms import has_verb, has_word, name_words
from t2sql.plan.meaning import Did, Modifier, Phrase, Related, Total, Word, word_of, words_in
from t2sql.plan.resolve import columns, measures, totals
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named
from t2sql.plan.resolve.selection import Selection
from t2sql.query.types import Aggregate, Function, Measure, MetricRef


def amount(
    reading: Reading, function: str, word: Word, modifiers: Sequence[Modifier], total: Total | None = None
) -> "measures.Measured":
    """The one amount that the rest of the question fits."""
    schema, vocabulary, said = reading.schema, reading.vocabulary, tuple(modifiers)
    for named in (it.verb for it in said if isinstance(it, Did) and it.verb.category == "ColumnVerb"):
        if amounts := [it for it in named.referents if naming.is_money(reading.column(it))]:  # "was billed"
            column = reading.stand_in(word, "Column", *first_named(reading, named, amounts)[1:3])
            return measures.of_column(reading, Total(function, Phrase(column)), said)
    events = _events(reading, word, said)
    metrics = _metrics(reading, word, said, events) if function == "sum" and word.arg != "of" else []
    options: dict[Measure, str] = {MetricRef(it.name): schema.names.metric(vocabulary, it) for it in metrics}
    for model in () if metrics else sorted(events) or schema.near(reading.models):
        for name in schema.money.columns(model) if word.arg == "of" else schema.money.amounts(model):
            fraction = total.fraction if total else None
            measure = Aggregate(cast(Function, function), model, name, percentile=fraction)
            options[measure] = schema.names.full(vocabulary, model, name)
    if not options:
        raise reading.unfit(word, "no_amount")
    chosen = reading.choose(word, "amount", list(options), options.get)  # type: ignore[arg-type]
    reading.leap(word, int(not word.rivals.isdisjoint(("Column", "Metric"))) * 2)
    if word.arg != "of":
        reading.note("corrected", typed=word.text, meant=options[chosen])
    if isinstance(chosen, MetricRef):
        totals.check_no_plainer_metric(reading, word, schema.catalog.metrics[chosen.name])
        return measures.of_metric(reading, word, chosen.name, said)
    assert isinstance(chosen, Aggregate)
    is_of_thing = word.arg == "of" and schema.is_entity(chosen.model)
    if is_of_thing and not has_word(name_words(chosen.column or ""), "amounts"):
        reading.doubt("no_amount", word, [options[chosen]])  # a flat's rent is neither its value nor its size
    if not events and not _may_be_any_amount(reading, chosen):
        reading.doubt("no_amount", word, [options[chosen]])
    if function == "sum":
        totals.check_no_metric(reading, word, chosen.model, chosen.column or "")
    return measures.over(reading, Selection(chosen.model, word, measure=chosen), said)


def _may_be_any_amount(reading: Reading, amount: Aggregate) -> bool:
    """A `budget` or a `repair_cost` is not "the money" just because there is no other."""
    words = naming.own_words(
        reading.schema.model(amount.model), reading.schema.column(amount.model, amount.column or "")
    )
    return has_word(words, "amounts") or has_word(words, "merits") or has_verb(words, "paying")


def _events(reading: Reading, word: Word, said: tuple[Modifier, ...]) -> set[str]:
    """The models whose amount it is, by a verb or an owner. Empty if the question names none."""
    verbs = [it.verb for it in said if isinstance(it, Did) and it.verb.category == "Verb"]
    owners = [
        word_of(it) for it in said if columns.is_owner(it) or (isinstance(it, Related) and it.tie == "object")
    ]
    events = {it.model for each in (word, *verbs) for it in each.referents} or {
        it.model
        for each in owners
        for it in each.referents
        if it.cost <= min(r.cost for r in each.referents) + 0.1
        and (not reading.schema.is_entity(it.model) or word.arg == "of")
    }
    is_ours = not any(it.referents for it in words_in(said))
    is_spent = any(it.arg == "spend" for it in (word, *words_in(said)))
    if (word.arg == "of" and not events) or (is_ours and is_spent):  # what we spend is no revenue
        raise reading.unfit(word)
    return events


def _metrics(reading: Reading, word: Word, said: tuple[Modifier, ...], events: set[str]) -> list[Metric]:
    schema = reading.schema
    metrics = [
        metric
        for metric in schema.money.metrics
        if not events
        or any(it == event or schema.is_part_of(it, event) for it in metric.models for event in events)
    ]
    takings = [it for it in metrics if len(words := name_words(it.name)) == 1 and has_word(words, "takings")]
    if takings and any(it.arg in ("earn", "make", "spend") for it in (word, *words_in(said))):
        return takings
    rivals = [
        it for it in schema.catalog.metrics.values() if it.type == "simple" and schema.money.is_metric(it)
    ]
    if 0 < len(metrics) < len(rivals) and not (
        events or takings
    ):  # the others have filters, and may be meant
        reading.doubt("no_amount", word, [schema.names.metric(reading.vocabulary, it) for it in rivals])
    return metrics
