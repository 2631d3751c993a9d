"""Which joins a part of the question is reached by, and which date a period is on."""

from datetime import date

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words, term_key
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.periods import written
from t2sql.query.graph import Path
from t2sql.query.links import Link
from t2sql.query.types import AnyOf, Compare, Condition, Field, Period

JOINED = 0.1  # the cost of a reading that needs a join
MANY_SIDE = 0.4  # and of one that joins to many rows
_DIRECTIONS = {"from": "origins", "to": "destinations"}


def route(reading: Reading, source: str, part: Part) -> Path:
    """The one path from `source` to the part's model."""
    schema = reading.schema
    paths = list(schema.graph.paths(source, part.model, part.via))
    if paths and paths[0].kind == "shared":
        # Two events of one person have nothing to do with each other, but two parts of one event do.
        top = next(step.source for step in paths[0].steps if not step.up)
        paths = [] if schema.is_entity(top) else paths
    if not paths:
        names = [reading.name(model) for model in (source, part.model)]
        raise reading.unfit(part, "no_route", source=names[0], target=names[1])
    paths = [path for path in paths if not any(step.link.inferred for step in path.steps)] or paths
    for mark, kind in _DIRECTIONS.items():
        if len(paths) > 1 and part.has(mark):
            paths = [
                p for p in paths if has_word(name_words(_role(p, paths).rpartition(".")[2]), kind)
            ] or paths
    paths = [path for path in paths if _is_plain_role(reading, path, paths)] or paths
    paths = [path for path in paths if not any(_follows(reading, path, other) for other in paths)] or paths
    rivals = _other_bridges(reading, source, part, paths[0]) if len(paths) == 1 else []
    if len(paths) > 1 or rivals:
        raise reading.ambiguous(
            part, [_spoken(reading, part, path, paths + rivals) for path in paths + rivals]
        )
    return paths[0]


def wrong_direction(part: Part) -> float:
    """ "From Oslo" is unlikely to be about a column called `destination`."""
    opposite = "destinations" if part.has("from") else "origins" if part.has("to") else ""
    return 0.5 * bool(opposite and has_word(name_words(part.column), opposite))


def via_of(reading: Reading, source: str, path: Path) -> tuple[str, ...]:
    """Empty where the path is the one that would be taken anyway."""
    target = path.steps[-1].target if path.steps else source
    return () if reading.schema.graph.paths(source, target) == (path,) else path.via


def may_be_missing(reading: Reading, path: Path) -> bool:
    """Whether a row may have no row at the end of the path."""
    return not all(
        step.up and all(reading.schema.column(step.source, c).not_null for c in step.link.child_columns)
        for step in path.steps
    )


def _role(path: Path, paths: list[Path]) -> str:
    """The foreign key that tells this path from the others."""
    return next((name for name in path.via if not all(name in other.via for other in paths)), "")


def _follows(reading: Reading, path: Path, other: Path) -> bool:
    """Orders and products meet in the lines, and in the returns only because those are of lines."""
    schema = reading.schema
    if path.kind != "bridge" or other.kind != "bridge":
        return False
    links = schema.graph.links.to_parents(schema.bottom(path))
    return any(link.parent == schema.bottom(other) != link.child and not link.inferred for link in links)


def _is_plain_role(reading: Reading, path: Path, paths: list[Path]) -> bool:
    """Of `customer_id` and `consignee_id`, the word "customer" means the first. A verb may mean the other."""
    links = [step.link for step in path.steps]
    for other in paths:
        rivals = [step.link for step in other.steps if step.link not in links]
        own = [link for link in links if all(step.link != link for step in other.steps)]
        if other is not path and not any(_names_better(reading, a, b) for a in own for b in rivals):
            return False
    return len(paths) > 1


def _names_better(reading: Reading, link: Link, rival: Link) -> bool:
    name = term_key(naming.model_words(reading.schema.model(link.parent)))
    plain, other = (term_key(name_words(each.child_columns[0])[:-1]) == name for each in (link, rival))
    parts = reading.tagged
    said = any(
        part.model == link.parent and term_key(words_of(reading.said(part))[:1]) == name for part in parts
    )
    verbs = [
        p
        for p in parts
        if p.tag == "link" or (p.tag == "verb" and (link.child == rival.child or not p.column))
    ]
    return link.parent == rival.parent and plain and not other and said and not verbs


def _other_bridges(reading: Reading, source: str, part: Part, path: Path) -> list[Path]:
    """Two models may be related through several others, as by a purchase and by a review."""
    schema = reading.schema
    if path.kind != "bridge" or part.via:
        return []
    bottom = schema.bottom(path)
    others = [
        link.name
        for child in schema.children(part.model)
        if not schema.reaches(child, bottom)
        and not schema.reaches(bottom, child)
        and not schema.is_entity(child)
        if schema.reaches(child, source) and not naming.is_staging(schema.model(child))
        for link in schema.graph.links.between(child, part.model)
        if not link.inferred or any(step.link.inferred for step in path.steps)
    ]
    names = set(naming.model_words(schema.model(bottom)))
    dedicated = not schema.times(bottom) and len(names) > 1
    return (
        [] if dedicated else [p for name in others for p in schema.graph.paths(source, part.model, (name,))]
    )


def _spoken(reading: Reading, part: Part, path: Path, paths: list[Path]) -> str:
    model, _, column = _role(path, paths).rpartition(".")
    if not model:
        return reading.said(part)
    words = reading.name(model, column).split()
    role = " ".join(words[:-1] if len(words) > 1 and has_word(words[-1:], "references") else words)
    link = next(step.link for step in path.steps if step.link.name == f"{model}.{column}")
    if reading.head_final and role.isascii():
        role = reading.name(link.parent)
    if sum(_role(other, paths).startswith(f"{model}.") for other in paths) < 2:
        return f"{reading.name(model)} {reading.said(part)}"
    return role if part.tag == "model" and link.parent == part.model else f"{role} {reading.said(part)}"


def default_time(reading: Reading, model: str, part: Part) -> Field:
    schema = reading.schema
    times = schema.times(model)
    if not times:
        raise reading.unfit(part, "no_time", model=reading.name(model))
    if len(times) > 1:
        raise reading.ambiguous(part, time_options(reading, model, part))
    return Field(times[0].model, times[0].column)


def time_options(reading: Reading, model: str, part: Part) -> list[str]:
    schema = reading.schema
    return [dated_as(reading, reading.name(t.model, t.column), part) for t in schema.times(model)]


def no_event_date(reading: Reading, state: Part, time: Part) -> Decline:
    """A status does not say when it came about, so this asks which date `time` is on."""
    decline = reading.ambiguous(time, time_options(reading, state.model, time))
    decline.reason = decline.doubt = reading.words.say(
        "no_event_date", model=reading.name(state.model), words=f'"{reading.said(state)}"'
    )
    return decline


def dated_as(reading: Reading, column: str, part: Part) -> str:
    if part.tag != "period":
        return f"{column} {reading.said(part)}"
    return reading.words.ask("dated", column=column, period=reading.said(part))


def period_conditions(reading: Reading, part: Part, field: Field | None) -> tuple[Condition, ...]:
    """With no field, on each measure's own time."""
    if part.tag == "weekdays":
        assert field
        return (Compare(field, "in", tuple(map(int, part.arg.split())), part="weekday"),)
    spans: list[Period] = []
    for period in sorted(
        (only_period(reading, member) for member in part.inner or [part]), key=lambda p: p.start or date.min
    ):
        if spans and spans[-1].end == period.start:
            period = Period(spans.pop().start, period.end)
        spans.append(period)
    if field and naming.is_year(reading.column(field)):
        return _years(reading, part, spans, field)
    periods = tuple(Period(span.start, span.end, field) for span in spans)
    return periods if len(periods) == 1 else (AnyOf(periods),)


def only_period(reading: Reading, part: Part) -> Period:
    assert part.period
    readings = part.period.readings
    if not readings:
        raise reading.unfit(part, "bad_date")
    if len(readings) > 1:
        raise reading.ambiguous(part, [written(period) for period in readings])
    return readings[0]


def _years(reading: Reading, part: Part, spans: list[Period], field: Field) -> tuple[Condition, ...]:
    edges = [edge for span in spans for edge in (span.start, span.end) if edge]
    if any((edge.month, edge.day) != (1, 1) for edge in edges):
        raise reading.unfit(part)
    if len(edges) == 2 * len(spans):
        years = tuple(
            year for a, b in zip(edges[::2], edges[1::2], strict=True) for year in range(a.year, b.year)
        )
        return (Compare(field, "=" if len(years) == 1 else "in", years),)
    if len(spans) > 1:
        raise reading.unfit(part)
    return (Compare(field, ">=" if spans[0].start else "<", (edges[0].year,)),)
