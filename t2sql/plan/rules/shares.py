"""Shares: of the rows that meet a condition, or of each group in the whole."""

from dataclasses import dataclass, replace
from itertools import takewhile

from t2sql.plan.parts import Part, Reading, at
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.restrictions import restrict
from t2sql.query.types import Group, Measure, Period, Query, Share


@dataclass
class SharePhrase:
    operator: Part
    part: list[Part]  # the restrictions that pick the part out of the whole


def take_share(reading: Reading, frame: Frame) -> SharePhrase | None:
    """Takes the part's restrictions out of the frame, and leaves those of the whole."""
    operators = frame.take("share")
    if not operators:
        return None
    _merge_repeated(reading, frame)
    measures = frame.find("measure")
    if len(measures) != 1 or len(operators) > 1:
        raise reading.unfit(operators[0])
    measure = measures[0]
    metric = reading.schema.metric(measure.measure)
    if reading.head_final:
        _take_part_from_head(reading, frame)
    own_rows = any(head.model == measure.model for head in frame.head) and reading.head_final
    if own_rows or measure.function in ("avg", "median", "min", "max"):
        raise reading.unfit(operators[0])
    part = [] if operators[0].arg == "rate" else _predicate(reading, frame, measure)
    if not part:
        part = _lone_restriction(reading, frame, measure, operators[0])
    # "The percentage of cancelled orders by store" is likelier each store's rate than its part of them all.
    kind = metric and reading.schema.is_conditional(metric) and not reading.schema.is_money(metric)
    kind = kind and not operators[0].has("own")  # "each store's share"
    if not part and (kind or not (frame.groups or frame.shown)):
        raise reading.unfit(operators[0])
    return SharePhrase(operators[0], part)


def _take_part_from_head(reading: Reading, frame: Frame) -> None:
    """ "매출 중 골드 회원의 비중" is one share, and not one for each of those members."""
    for head in frame.head if not frame.ranked else ():
        if head in frame.parts and "asked" not in head.traits:
            if not (
                head.inner or frame.following(head).tag in ("verb", "not", "condition", "model", "threshold")
            ):
                raise reading.unfit(head)
            frame.swap(head, head.but(traits=head.traits - {"grouped", "head"}))
            frame.head = []


def _merge_repeated(reading: Reading, frame: Frame) -> None:
    """ "Web revenue as a share of total revenue" names its measure twice."""
    first = next(iter(frame.find("measure")), None)
    for other in frame.find("measure", "model"):
        same = (
            first
            and other is not first
            and (other.measure == first.measure or ("counted" in first.traits and other.model == first.model))
        )
        if (
            first
            and same
            and "grouped" not in other.traits
            and (other.tag == "measure" or other.has("among", "of", "in", "all"))
        ):
            frame.swap(other, *(inner.but(marks=frozenset({"among"})) for inner in other.inner))


def _predicate(reading: Reading, frame: Frame, measure: Part) -> list[Part]:
    """Takes what follows the main verb: "what share of orders in May | were returned"."""
    index = frame.parts.index(measure)
    rest = [
        p
        for p in (frame.parts[:index] if reading.head_final else frame.parts[index + 1 :])
        if "grouped" not in p.traits
    ]
    part = rest if reading.head_final else _last_clause(reading, frame, rest)
    if all(p.tag == "link" for p in part):
        return []
    # What is excluded is excluded from the whole, and so is a period that no verb of the part has.
    part = part[: next((n for n, p in enumerate(part) if p.arg == "except" or (n and p.has("comma"))), None)]
    tags = {p.tag for p in part}
    if tags.isdisjoint(("verb", "model", "threshold")) and not tags.isdisjoint(("condition", "column")):
        part = [p for p in part if p.tag != "period" or p.column]
    frame.parts = [p for p in frame.parts if p not in part]
    return part


def _last_clause(reading: Reading, frame: Frame, rest: list[Part]) -> list[Part]:
    """From the main verb, or else from the one relative clause, up to a group or an "among"."""
    verbs = (p for p in rest if p.has("be", "have", "do") or (p.tag == "link" and p.arg != "occur"))
    main = [p for p in verbs if not p.has("that")]
    relative = [p for p in rest if p.has("that", "with") or p.tag in ("verb", "not")]
    clauses = [p for p in relative if at(rest, rest.index(p) - 1).tag not in ("verb", "not", "link")]
    clauses = [p for p in clauses if p.has("that", "with")] or clauses
    if not main and len(clauses) > 1:
        raise reading.unfit(relative[-1])
    start = next(iter(main or clauses or relative), None)
    if start is None:
        return []
    index = rest.index(start)
    index -= at(rest, index - 1).tag == "not"  # "never had"

    def goes_on(part: Part) -> bool:
        return not (
            part.has("among") or any(start.start < group.start < part.start for group in frame.groups)
        )

    return list(takewhile(goes_on, rest[index:]))


def _lone_restriction(reading: Reading, frame: Frame, measure: Part, operator: Part) -> list[Part]:
    """With no verb, "the share of web orders" is clear only if there is one condition and no group."""
    loose = [
        p
        for p in frame.parts
        if p.tag not in ("measure", "period", "link") and "grouped" not in p.traits and not p.has("among")
    ]
    adjectives = [p for p in measure.inner if p.tag != "period"]
    splits = frame.groups or frame.shown
    if splits:
        late = all(any(group.start < p.start for group in splits) for p in loose)
        rate = len(adjectives) == 1 and "counted" in measure.traits and not loose
        owner = (
            len(loose) == 1
            and not adjectives
            and ("own" in loose[0].after or reading.said(loose[0]).endswith("'s"))
        )
        if not (rate or owner):
            if adjectives or not late:
                raise reading.ambiguous(operator)
            return []
    if len([p for p in loose if p.tag != "model" or p.inner]) + len(adjectives) > 1:
        if len(adjectives) != 1 or "counted" not in measure.traits:
            raise reading.ambiguous(operator)
        loose = []
    frame.parts = [p for p in frame.parts if p not in loose]
    frame.swap(measure, measure.but(inner=tuple(p for p in measure.inner if p not in adjectives)))
    return [*adjectives, *loose]


def shared(
    reading: Reading, query: Query, phrase: SharePhrase, measure: Part, groups: dict[Part, tuple[Group, ...]]
) -> tuple[Query, Measure]:
    whole = query.measures[0]
    if not phrase.part:
        within = (
            [part for part in groups if "each" in part.traits or part.tag == "unit"]
            if len(groups) > 1
            else []
        )
        if len(groups) - len(within) != 1:
            raise reading.ambiguous(phrase.operator)
        share = Share(whole, within=tuple(group for part in within for group in groups[part]))
        return replace(query, measures=(whole, share)), share
    conditions = restrict(reading, measure.but("distinct", inner=()), phrase.part).conditions
    # In "what share were returned in May", May is the whole.
    periods = tuple(c for c in conditions if isinstance(c, Period) and c.field is None)
    periods = periods if len(periods) < len(conditions) else ()
    if not conditions:
        raise reading.unfit(phrase.operator)
    share = Share(whole, tuple(c for c in conditions if c not in periods))
    return replace(query, measures=(share,), where=query.where + periods), share
