"""From one tagging of a question to its `Query`. The rules are listed here, in the order that they apply."""

from dataclasses import replace
from itertools import pairwise

from t2sql.plan import naming
from t2sql.plan.forms import has_word, name_words
from t2sql.plan.parts import EDGE, Part, Reading, Rewrite, at, rewritten
from t2sql.plan.rules import conditions, limits, measures, money, nouns
from t2sql.plan.rules.aggregating import aggregated
from t2sql.plan.rules.follow_up import followed_up, is_fragment
from t2sql.plan.rules.frame import Frame, framed, grouping, idle_by
from t2sql.plan.rules.heads import take_head, value_as_noun
from t2sql.plan.rules.listing import listed
from t2sql.plan.rules.ranking import take_order
from t2sql.query.types import AnyOf, Not, Period, Query


def compose(reading: Reading, previous: Query | None) -> Query:
    """Raises `Decline` if any part is left without a role."""
    parts = rewritten(
        reading,
        _with_marks(reading, _without_echoes(reading, reading.tagged)),
        limits.unit_first,
        measures.periodic_average,
        limits.amount,
        limits.limit,
        nouns.compound,
        conditions.value_list,
        conditions.named_value,
        conditions.text_match,
        conditions.value_condition,
        limits.identifier,
        limits.exact_amount,
        conditions.dated,
        conditions.null_test,
        nouns.adjective,
        nouns.noun_modifier,
        nouns.stray_modifier,
        nouns.ownership,
    )
    for part, before in zip(parts, (EDGE, *parts), strict=False):
        if "shadowed" in part.traits and part.tag == "column" and before.tag != "limit":
            # `employee_count` is "employees" too, but so is a model.
            raise reading.ambiguous(part, [reading.schema.name(reading.words, part.model, part.column)])
    if reading.words.head_final:
        parts = [part._replace(marks=part.after, after=part.marks) for part in reversed(parts)]
    parts = rewritten(
        reading,
        parts,
        measures.head_first,
        money.how_much,
        measures.extremes,
        measures.count,
        measures.late_count,
        measures.function,
        measures.implicit_sum,
        limits.bounded,
        money.money_alone,
        measures.absent_measure,
        _alternatives,
        idle_by,
        grouping,
    )
    _check_links(reading, parts)
    _check_pronouns(reading, parts)
    frame = framed(reading, parts)
    if previous and is_fragment(reading, frame):
        return followed_up(reading, frame, previous)
    value_as_noun(reading, frame)
    take_order(reading, frame)
    take_head(reading, frame)
    _take_now(reading, frame)
    _take_as_of(reading, frame)
    return aggregated(reading, frame) if frame.find("measure") else listed(reading, frame)


def _without_echoes(reading: Reading, tagged: list[Part]) -> list[Part]:
    """A word from a description is accounted for by the thing that it describes, and "records" by a model."""
    for index, part in enumerate(tagged):
        if part.tag == "rows" and "model" not in (at(tagged, index - 1).tag, at(tagged, index + 2).tag):
            raise reading.unfit(part)
        if part.tag == "echo":
            described = (other for other in tagged if other.tag in nouns.NOUNS and other.model == part.model)
            if not any(
                other.column == part.column and getattr(other.measure, "name", "") == part.arg
                for other in described
            ):
                raise reading.unfit(part)
            if at(tagged, index - 1).tag in ("not", "by") or at(tagged, index - 1).arg in (
                "with",
                "a",
                "from",
                "only",
            ):
                raise reading.unfit(part)
    return [part for part in tagged if part.tag not in ("echo", "rows")]


def _with_marks(reading: Reading, tagged: list[Part]) -> list[Part]:
    """Small words become marks on the parts beside them."""
    parts: list[Part] = []
    marks: frozenset[str] = frozenset()
    for part in tagged:
        if part.tag == "mark" or _is_relative(reading, parts, marks, part):
            if part.arg == "include" and (marks & {"comma", "stop"} or not parts):
                raise reading.unfit(part)  # "revenue, include refunds" widens; it does not narrow
            marks |= {"that" if part.tag == "ask" else "with" if part.arg == "include" else part.arg}
        elif part.tag not in ("filler", "ending"):
            if parts:
                parts[-1] = parts[-1]._replace(after=marks)
            parts.append(part._replace(marks=marks))
            marks = frozenset()
    if not parts:
        raise reading.unfit(EDGE, "no_subject")
    return [*parts[:-1], parts[-1]._replace(after=marks)]


def _is_relative(reading: Reading, parts: list[Part], marks: frozenset[str], part: Part) -> bool:
    """ "Customers who ...", but not "for each year, who ..."."""
    if part.tag != "ask" or part.arg == "what" or reading.words.head_final or marks & {"stop", "show"}:
        return False
    leading = bool(parts) and parts[0].tag == "by" and len(parts) < 4
    return not leading and any(other.tag in ("model", "column", "measure") for other in parts)


def _alternatives(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A or B" on different columns."""
    first, second = (conditions.flag_condition(reading, at(parts, index + step)) for step in (0, 1))
    if (
        first.tag != "condition"
        or second.tag != "condition"
        or not second.has("or")
        or first.via
        or second.via
    ):
        return None
    if (
        first.has("and")
        or at(parts, index + 2).has("and")
        or at(parts, index - 1).tag in ("not", "condition")
    ):
        raise reading.unfit(second)
    conditions.check_same_direction(reading, first, second)
    lower = next(
        (a for a, b in ((first, second), (second, first)) if reading.schema.reaches(a.model, b.model)), None
    )
    if lower is None:
        raise reading.unfit(second)
    either = tuple(
        p.conditions[0] if len(p.conditions) == 1 else Not((Not(p.conditions),)) for p in (first, second)
    )
    return [lower.but(conditions=(AnyOf(either),), inner=(), traits=frozenset()).over(first, second)], 2


def _check_links(reading: Reading, parts: list[Part]) -> None:
    """A verb such as "handled" must have two things to relate, or it may be a filter."""
    every = [p for part in parts for p in (part, *part.inner) if p.model]
    things = {(p.model, p.column if p.tag in ("column", "condition") else "", p.via) for p in every}
    who = any(part.arg == "who" for part in parts)
    for link, following in pairwise(parts):
        if (
            who
            and link.arg == "relate"
            and following.tag == "condition"
            and not following.marks
            and len(things) == 1
        ):
            raise reading.unfit(link)  # "who manages Ann" does not ask whose manager is Ann
    if len(things) > 1 or any(part.tag == "share" or part.arg == "who" for part in parts):
        return
    staged = any(
        has_word(name_words(name), "states") for p in every for name in reading.schema.model(p.model).columns
    )
    for part in parts:
        ours = part.has("do") and part is parts[-1]  # "how many do we run"
        if part.tag == "link" and (
            staged if part.arg == "event" else part.arg in ("relate", "place") and not ours
        ):
            raise reading.unfit(part)


def _check_pronouns(reading: Reading, parts: list[Part]) -> None:
    """ "Those customers", "their revenue" and "they" must stand for something in this question."""
    said = [part for part in parts if part.tag in nouns.NOUNS]
    for part in said:
        before = part.after if reading.words.head_final else part.marks
        that = (
            part.tag == "model"
            and len(before) == 2
            and part.has("that")
            and part.has("for", "in", "of", "from")
        )
        again = any(other is not part and other.model == part.model for other in said)
        first = all(other.start >= part.start for other in said)
        if (("those" in before or (that and not reading.words.head_final)) and not again) or (
            "their" in before and first
        ):
            raise reading.unfit(part)
    for part in parts[1:]:
        if part.has("instead"):  # in the middle of a question, it takes back what stands before it
            raise reading.unfit(part)
    if len(said) == 1 and any("they" in part.marks | part.after for part in parts):
        raise reading.unfit(said[0])


def _take_as_of(reading: Reading, frame: Frame) -> None:
    """A balance "as of" a date is the last one until then. For other measures that is unclear."""
    for as_of in frame.find("as_of"):
        period = at(frame.parts, frame.parts.index(as_of) + 1)
        metrics = [reading.schema.metric(part.measure) for part in frame.find("measure")]
        balances = [
            m and (m.type == "cumulative" or any(x.non_additive_over for x in m.measures)) for m in metrics
        ]
        if not (period.period and period.period.unit and balances and all(balances)):
            raise reading.unfit(as_of)
        if period.period.unit == "day" and all(m and m.type != "cumulative" for m in metrics):
            until = tuple(Period(end=day.end) for day in period.period.readings)
            frame.swap(period, period.but(period=replace(period.period, readings=until)))
        frame.parts.remove(as_of)


def _take_now(reading: Reading, frame: Frame) -> None:
    """ "Currently" changes nothing only where rows hold no history, or a condition picks the current ones."""
    schema = reading.schema
    for now in frame.take("now"):
        subject = next(iter(frame.find("measure") or frame.head or frame.shown), EDGE)
        metric = schema.metric(subject.measure)
        if metric and any(measure.non_additive_over for measure in metric.measures):
            continue
        every = [p for part in frame.parts for p in (part, *part.inner)]
        stated = any(
            p.tag == "not"
            or (p.tag == "column" and naming.is_flag(schema.column(p.model, p.column)))
            or (p.tag == "condition" and has_word(name_words(p.column), "endings"))
            for p in every
        )
        if not (stated or (subject.model and _is_timeless(reading, subject.model))):
            raise reading.unfit(now)


def _is_timeless(reading: Reading, model: str) -> bool:
    """Nothing in its rows can say that they ended. A second date may, whatever it is called."""
    columns = reading.schema.model(model).columns
    dates = [n for n, column in columns.items() if naming.is_time(column) and "birth" not in name_words(n)]
    ends = any(has_word(name_words(name), "endings") for name in columns)
    return reading.schema.is_entity(model) and len(dates) < 2 and not ends
