"""Counting things through the events that refer to them: patients by month of visit."""

from t2sql.catalog.roles import naming
from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.rules.routes import route
from t2sql.plan.schema import is_to_one
from t2sql.query.types import Aggregate

REBASED = 0.45


def rebased(
    reading: Reading, measure: Part, groups: list[Part], verb: Part | None
) -> tuple[Part, list[Part]]:
    """A count of rows that each lie in many groups becomes a distinct count of the foreign key to them,
    so that filters and groups speak of the same event. Also gives the noun, to be read as a restriction."""
    schema = reading.schema
    far = [group for group in groups if not schema.reaches(measure.model, group.model, group.via)]
    if "counted" not in measure.traits or not far:
        return measure, []
    bottoms = {_bottom(reading, measure, group, verb) for group in far}
    links = [link for bottom in bottoms for link in schema.graph.links.between(bottom, measure.model)]
    if len(bottoms) != 1 or len(links) != 1 or len(links[0].child_columns) != 1:
        return measure, []
    link = links[0]
    goods = schema.is_entity(measure.model) and not naming.is_person(schema.model(measure.model))
    if goods and schema.quantities(link.child) and "distinct" not in measure.traits:
        raise count_or_units(reading, measure)
    reading.cost += REBASED
    count = Aggregate("count_distinct", link.child, link.child_columns[0])
    noun = measure.but("grouped", "rebased", tag="model", measure=None, marks=frozenset())
    return measure.but("rebased", model=link.child, measure=count, inner=()), [noun]


def count_or_units(reading: Reading, measure: Part) -> Decline:
    """Things that come in quantities may be counted by kind or by the unit."""
    schema, words = reading.schema, reading.words
    inside = [part for part in reading.tagged if measure.start <= part.start < measure.end and part.model]
    phrase = Part("", inside[0].start, inside[-1].end) if inside else measure
    kinds = reading.replaced(phrase, words.ask("distinct", term=reading.said(phrase)))
    nouns = [part for part in inside if part.tag == "model"][-1:]
    units = [
        reading.replaced(noun, name)
        for noun in nouns
        for child in schema.children(measure.model)
        for column in schema.quantities(child)
        for name in [reading.name(child, column)]
    ]
    return reading.ambiguous(measure, questions=[kinds, *units])


def _bottom(reading: Reading, measure: Part, group: Part, verb: Part | None) -> str:
    schema = reading.schema
    if verb and schema.reaches(verb.model, measure.model) and schema.reaches(verb.model, group.model):
        return verb.model
    path = route(reading, measure.model, group)
    return measure.model if is_to_one(path) else schema.bottom(path)
