"""An order that cuts nothing: "sorted by price", "highest first"."""

from t2sql.plan.parts import EDGE, NONE, Part, Reading, at
from t2sql.plan.rules.frame import Frame, Sorting
from t2sql.plan.rules.measures import implied


def take_sort(reading: Reading, frame: Frame) -> None:
    operators, ranked_by = frame.find("sort", "direction"), [order.by for order in frame.order]
    criteria = [part for part in frame.parts if "criterion" in part.traits and part not in ranked_by]
    directions = {part.arg for part in operators if part.tag == "direction"}
    if len(directions) > 1 or len(criteria) > 1 or (frame.ranked and criteria):
        raise reading.unfit((operators + criteria)[-1])
    named = [target for operator in reversed(operators) if (target := _sorted_by(frame, operator))]
    if frame.ranked:
        if named or directions - {"desc" if frame.order[0].descending else "asc"}:
            raise reading.unfit(operators[0])
    elif operators or criteria:
        target = _as_criterion(reading, frame, (criteria + named)[0]) if criteria or named else None
        ranks = not operators or any("rank" in reading.said(part).lower() for part in operators)
        descending = "desc" in directions if directions else ranks or not target or target.tag == "measure"
        frame.order = [Sorting(target or EDGE.but(arg="".join(directions)), descending)]
    frame.take("sort", "direction")


def _as_criterion(reading: Reading, frame: Frame, part: Part) -> Part:
    if "grouped" in part.traits:
        return part
    criterion = (implied(reading, part) if part.tag == "model" else part).but("criterion", marks=NONE)
    frame.swap(part, criterion)
    return criterion


def _sorted_by(frame: Frame, operator: Part) -> Part | None:
    """The term after "sorted by". In "rank A by B" and "sort A", that is not A."""
    index = frame.parts.index(operator)
    target = at(frame.parts, index + 1)
    if target.tag not in ("measure", "column", "model", "unit") or target.has("comma", "stop"):
        return None
    leads = not any(part.tag in ("measure", "column", "model") for part in frame.parts[:index])
    if leads and not frame.parts[index].end >= target.end:
        return next(iter(frame.groups), None)
    return target
