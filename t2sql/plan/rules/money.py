"""Questions about money that name no measure: "how much did they spend"."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.plan.parts import Part, Reading, Rewrite, at, with_inner
from t2sql.query.types import Aggregate, MetricRef


def how_much(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "The value of orders", "how much was refunded", "how much did they spend"."""
    part, noun = parts[index], at(parts, index + 1)
    owned = part.tag == "money" and noun.tag == "model" and noun.has("of") and noun.only("of", "all")
    if owned and len(columns := reading.schema.money_columns(noun.model)) == 1:
        return [part.but(tag="column", model=noun.model, column=columns[0]), noun], 2
    if part.tag != "much":
        return None
    prices = {
        column for p in noun.inner if p.model for column in reading.schema.scale_columns(p.model, "price")
    }
    if noun.has("do") and reading.is_quantity(noun) and prices - {noun.column} and "cost" in noun.column:
        raise reading.unfit(noun)  # "how much does it cost" asks for its own price
    named = any(
        p.tag in ("measure", "money", "spend", "change") or reading.is_quantity(p) for p in parts[index + 1 :]
    )
    return ([noun.but("much", marks=part.marks)], 2) if named else ([part.but(tag="money")], 1)


def money_alone(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    part = parts[index]
    if part.tag not in ("money", "spend"):
        return None
    measured = any(
        (p.tag == "measure" and "counted" not in p.traits)
        or (p.tag == "column" and naming.is_money(reading.column(p)))
        for p in parts
    )
    if part.tag == "spend" and (measured or any(other.tag == "money" for other in parts)):
        if part.has("with") or any(other.tag == "not" for other in parts):
            raise reading.unfit(part)  # in "with spend but no sales" it is a condition of its own
        return [part.but(tag="link", arg="occur")], 1
    return [money_measure(reading, parts, part)], 1


def money_measure(reading: Reading, parts: list[Part], part: Part) -> Part:
    """The one amount of money that the rest of the question fits. Several are an ambiguity."""
    schema = reading.schema
    others = [other.model for other in with_inner(parts) if other.model]
    events = [p.model for p in parts if p.tag == "verb" or (p.tag == "model" and is_money_noun(reading, p))]
    if part.arg == "of" and not events:
        raise reading.unfit(part)
    if any(p.tag == "spend" for p in parts) and not others and not any(p.arg == "who" for p in parts):
        raise reading.unfit(part)
    found = [
        part.but(
            tag="measure",
            model=metric.models[0],
            measure=MetricRef(metric.name),
            note=schema.metric_name(reading.words, metric),
        )
        for metric in schema.money_metrics
    ]
    for model in schema.near(others) if not found or events else ():
        if not any(known.model == model for known in found):
            columns = [c for c in schema.money_columns(model) if naming.adds_up(schema.column(model, c))]
            names = {c: schema.full_name(reading.words, model, c) for c in columns}
            found += [
                part.but(
                    tag="measure", model=model, column=c, note=names[c], measure=Aggregate("sum", model, c)
                )
                for c in columns
            ]
    found = [
        m
        for m in found
        if m.model in events[:1] or not events
        if all(schema.reaches(m.model, o) for o in others)
    ]
    if not found:
        raise reading.unfit(part)
    if len(found) > 1:
        raise reading.ambiguous(part, [measure.note for measure in found])
    check_no_metric(reading, found[0], found[0].column)
    _check_no_plainer_metric(reading, found[0])
    reading.note_meaning(part, found[0].note)
    return found[0]


def check_no_metric(reading: Reading, amount: Part, column: str) -> None:
    """Where the project adds up only some rows of a column, an amount that names no column may mean that."""
    schema = reading.schema
    metrics = [m for m in schema.sums_of(amount.model) if m.measures[0].expression.lower() == column]
    if metrics and all(metric.filtered for metric in metrics):
        names = [schema.metric_name(reading.words, metric) for metric in metrics]
        raise reading.ambiguous(amount, [*names, schema.full_name(reading.words, amount.model, column)])


def _check_no_plainer_metric(reading: Reading, amount: Part) -> None:
    """Beside a `gross_amount` of all rows, a `revenue` of only some may be the money that is meant."""
    schema = reading.schema
    chosen = schema.metric(amount.measure)
    if not chosen or len(name_words(chosen.name)) == 1:
        return
    plainer = [
        metric
        for metric in schema.sums_of(amount.model)
        if metric.filtered and len(name_words(metric.name)) == 1
        if has_word(name_words(metric.name), "money")
    ]
    if plainer:
        raise reading.ambiguous(amount, [schema.metric_name(reading.words, m) for m in (*plainer, chosen)])


def is_money_noun(reading: Reading, noun: Part) -> bool:
    """The word for its rows is a word for their amount too, as "payments" is."""
    model = reading.schema.model(noun.model)
    said = has_word(name_words(reading.said(noun))[-1:], "money_models")
    translated = reading.head_final and noun.tag == "model" and naming.is_money_model(model)
    return (said or translated) and any(map(naming.is_money, model.columns.values()))
