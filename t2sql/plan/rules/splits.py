"""The groups of a question that has measures: what it asks for, what it splits by, what it averages over."""

from dataclasses import dataclass

from t2sql.language.forms import has_word, name_words
from t2sql.plan.parts import Part, Reading
from t2sql.plan.rules.frame import Frame
from t2sql.query.types import MetricRef


@dataclass
class Splits:
    heads: list[Part]
    others: list[Part]
    per: Part | None  # "average revenue per month" has no row for each month

    @property
    def shown(self) -> list[Part]:
        return [part for parts in (self.others, self.heads) for part in sorted(parts, key=lambda p: p.start)]

    @property
    def all(self) -> list[Part]:
        return [*self.heads, *self.others, *filter(None, [self.per])]


def take_splits(reading: Reading, frame: Frame) -> Splits:
    heads, others = frame.head + frame.shown, [part for part in frame.groups if "head" not in part.traits]
    for part in others:
        if part.tag != "model":
            frame.swap(part, *part.inner)
    heads += _take_sort_columns(reading, frame, heads + others)
    measures = frame.find("measure")
    for part in frame.shown:
        _check_shown(
            reading, frame, part, [g for g in (heads if frame.ranked else heads + others) if g.tag == "model"]
        )
    for trend in frame.take("trend"):
        if not any(part.tag == "unit" for part in others):
            raise reading.ambiguous(
                trend, [reading.words.operator(f"every:{u}") for u in ("month", "year", "day")]
            )
    if not heads + others:
        _check_single_row(reading, frame)
    per = _per(reading, measures, others)
    return Splits(
        heads, [part for part in others if part is not per and not _is_own_row(part, measures)], per
    )


def _take_sort_columns(reading: Reading, frame: Frame, groups: list[Part]) -> list[Part]:
    """Groups can be sorted only by what each of them has one of."""
    criteria = [part for part in frame.find("column", "unit") if "criterion" in part.traits]
    for part in criteria:
        frame.parts.remove(part)
        if frame.ranked or not any(
            g.names(part) or (g.tag, g.model) == ("model", part.model) for g in groups
        ):
            raise reading.unfit(part)
    return [part for part in criteria if part.tag == "column"]


def _check_shown(reading: Reading, frame: Frame, part: Part, entities: list[Part]) -> None:
    """A column beside a measure must describe the groups, or be what is asked for."""
    measures = frame.find("measure")
    if "asked" in part.traits:
        return
    first = all(part.start < measure.start for measure in measures)
    if part.tag == "unit":
        fits = frame.ranked or any("criterion" in measure.traits for measure in measures)
    elif not frame.ranked and _is_adjective(reading, part, measures):
        fits = False
    elif entities and part.model:
        fits = any(reading.schema.reaches(entity.model, part.model) for entity in entities)
    else:
        ordered = first or (reading.head_final and not all("counted" in m.traits for m in measures))
        fits = frame.ranked or (ordered and not reading.is_quantity(part))
    if not fits:
        raise reading.unfit(part)


def _is_adjective(reading: Reading, column: Part, measures: list[Part]) -> bool:
    """The "fuel cost" is no cost for each type of fuel. In Korean, whatever comes earlier describes it."""
    later = [measure for measure in measures if measure.start >= column.end]
    if reading.head_final:
        groups = reading.said(column).endswith(reading.words.operator("by:each"))  # its name ends in "by"
        return bool(later) and not (groups or column.touches("and"))
    return any(not reading.text[column.end : measure.start].strip() for measure in later)


def _check_single_row(reading: Reading, frame: Frame) -> None:
    """A list is no number, and "in 2023 and 2024" or "open and closed tickets" may ask for two."""
    words, measures = reading.words, frame.find("measure")
    if (frame.listed or frame.ask == "which") and all(isinstance(m.measure, MetricRef) for m in measures):
        raise reading.unfit(measures[0])
    if "combined" in frame.marks:
        return
    for measure in measures:
        for part in measure.inner:
            if (
                part.tag == "condition"
                and "and" in part.traits
                and reading.schema.reaches(measure.model, part.model)
            ):
                values = [reading.said(member) for member in part.inner]
                joints = (words.phrases("marks", "or")[0], words.operator("versus"))
                raise reading.ambiguous(part, [f" {joint} ".join(values) for joint in joints])
    tested = frame.find("both") or any(reading.schema.is_entity(measure.model) for measure in measures)
    for part in frame.find("period") if not tested else ():
        if part.period and "and" in part.traits and "combined" not in part.traits:
            split = reading.replaced(
                part, f"{reading.said(part)} {words.operator(f'every:{part.period.unit}')}"
            )
            raise reading.ambiguous(part, questions=[reading.extended("combined"), split])


def _is_own_row(group: Part, measures: list[Part]) -> bool:
    """ "The average cost per call" is the average cost."""
    averages = all(m.function in ("avg", "median") and m.model == group.model for m in measures)
    return group.tag == "model" and "per" in group.traits and averages


def _per(reading: Reading, measures: list[Part], groups: list[Part]) -> Part | None:
    rollup = next((part for part in measures if "rollup" in part.traits), None)
    per = [part for part in groups if "per" in part.traits]
    if rollup and rollup.options:
        return Part("unit", rollup.start, rollup.end, rollup.options[0])
    if rollup:
        if not (per or reading.head_final):
            per = [part for part in groups if "each" in part.traits and part.tag == "unit"]
        if not per:
            raise reading.unfit(rollup)
        return per[0]
    schema = reading.schema
    sums = any(
        m.function == "avg"
        and ("plural" in m.traits or reading.adds_up(m) or has_word(name_words(m.column), "worth"))
        for m in measures
        if m.column
    )
    sums |= any(
        m.type == "ratio" and "average" in name_words(m.name)
        for p in measures
        if (m := schema.metric(p.measure))
    ) and any(g.tag == "model" for g in per)
    for group in per:
        event = (
            group.tag == "model" and not schema.is_entity(group.model) and not _is_own_row(group, measures)
        )
        several = group.tag == "unit" or (group.tag == "model" and not _is_own_row(group, measures))
        korean = reading.head_final and not _is_own_row(group, measures)  # its "per" is never a grouping
        # "Visits per member by city" is a ratio for each city.
        ratio = group.tag == "model" and several and any("by" in other.traits for other in groups)
        if (
            korean
            or ratio
            or (event and not all("counted" in m.traits for m in measures))
            or (sums and several)
        ):
            word = next((part for part in reading.tagged if (part.tag, part.arg) == ("by", "per")), group)
            # A row for each, or one average.
            raise reading.ambiguous(
                word, [reading.words.operator("by:each")], [_as_rollup(reading, measures[0])]
            )
    return None


def _as_rollup(reading: Reading, measure: Part) -> str:
    form = "total" if measure.function == "avg" else "average"
    noun = next((p for p in reading.tagged if form == "total" and p.field == measure.field), measure)
    return reading.replaced(noun, reading.words.ask(form, term=reading.said(noun)))
