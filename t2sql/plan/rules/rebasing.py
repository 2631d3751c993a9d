"""Counting things through the events that refer to them: patients by month of visit."""

from t2sql.plan.parts import Part, Reading
from t2sql.plan.rules.routes import is_to_one, route
from t2sql.query.types import Aggregate


def rebased(
    reading: Reading, measure: Part, groups: list[Part], verb: Part | None
) -> tuple[Part, list[Part]]:
    """A count of rows that each lie in many groups becomes a distinct count of the foreign key to them,
    so that filters and groups speak of the same event. Also gives the noun, to be read as a restriction."""
    schema = reading.schema
    far = [group for group in groups if not schema.reaches(measure.model, group.model, group.via)]
    if "counted" not in measure.traits or not far:
        return measure, []
    bottoms = {model for group in far for model in [_bottom(reading, measure, group, verb)]}
    links = [link for bottom in bottoms for link in schema.graph.links.between(bottom, measure.model)]
    if len(bottoms) != 1 or len(links) != 1 or len(links[0].child_columns) != 1:
        return measure, []
    link = links[0]
    if (
        schema.has_quantity(link.child)
        and schema.is_entity(measure.model)
        and "distinct" not in measure.traits
    ):
        if sum(
            schema.is_entity(other.parent) for other in schema.graph.links.to_parents(link.child)
        ) and not any(p.has("that") for p in filter(None, [verb])):
            noun = schema.name(reading.words, measure.model)
            raise reading.ambiguous(
                measure, [reading.words.ask("count", term=reading.words.ask("distinct", term=noun))]
            )
    count = Aggregate("count_distinct", link.child, link.child_columns[0])
    noun = measure.but("grouped", tag="model", measure=None, marks=frozenset())
    return measure.but("rebased", model=link.child, measure=count, inner=()), [noun]


def _bottom(reading: Reading, measure: Part, group: Part, verb: Part | None) -> str:
    schema = reading.schema
    if verb and schema.reaches(verb.model, measure.model) and schema.reaches(verb.model, group.model):
        return verb.model
    path = route(reading, measure.model, group)
    return measure.model if is_to_one(path) else schema.bottom(path)
