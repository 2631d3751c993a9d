"""Questions whose answer is a list: of rows, or of a column's different values."""

from t2sql.plan import naming
from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.aggregating import aggregated
from t2sql.plan.rules.frame import Frame, is_quantity
from t2sql.plan.rules.groups import groups_of, present
from t2sql.plan.rules.restrictions import restrict
from t2sql.plan.rules.scopes import holds_for_zero
from t2sql.query.types import Field, Group, Order, Query

MAX_COLUMNS = 12


def listed(reading: Reading, frame: Frame) -> Query:
    if _threshold_as_measure(reading, frame):
        return aggregated(reading, frame)
    _check_is_a_list(reading, frame)
    beside = [
        p
        for p in frame.find("model")
        if "head" not in p.traits
        and (
            p.traits & {"grouped", "beside"}
            or p.has("their")
            or (p.has("and") and p.only("and", "comma", "all"))
        )
    ]
    for part in frame.find("model"):
        if (
            part.marks
            and part.only("and", "comma")
            and not reading.schema.is_entity(part.model)
            and "head" not in part.traits
        ):
            raise reading.unfit(part)
    extra = [part for part in frame.parts if part.tag != "model" and part.traits & {"grouped", "criterion"}]
    for part in extra:
        frame.swap(part, *part.inner)
    columns = frame.shown + extra
    if not (frame.head or beside or columns) or any(part.tag != "column" for part in columns):
        raise reading.unfit(
            next((p for p in columns if p.tag != "column"), frame.parts[0] if frame.parts else EDGE),
            "unplaced" if columns else "no_subject",
        )
    things = frame.head + beside + columns
    if not (frame.head or frame.shown) and any(part.traits & {"by", "per"} for part in things):
        raise reading.unfit(things[0], "no_subject")
    _check_is_no_ratio(reading, frame, beside)
    base = _base(reading, things)
    for part in beside:
        frame.swap(part, part.but("grouped", marks=frozenset()))
    reading.base = base
    if frame.ranked and base not in [part.model for part in frame.head or frame.shown + extra]:
        raise reading.unfit(frame.order[0][0])
    if _wants_values(reading, frame, beside, columns):
        return _different_values(reading, frame, base, frame.shown or frame.head, extra)
    if role := next((part for part in frame.head if part.loops), None):
        raise reading.unfit(role)  # the rows listed would be those that have it
    head = Part("model", things[0].start, things[0].end, model=base).but(*["shown"] * bool(columns))
    where = restrict(reading, head, frame.parts).conditions
    fields = [group.field for part in things for group in groups_of(reading, base, part)]
    fields += [
        group.field
        for part in frame.find("model")
        if part.has("with") and part.model != base and reading.schema.reaches(base, part.model)
        for group in groups_of(reading, base, part)
    ]
    if not frame.shown or not frame.head:
        fields = [
            *(group.field for group in reading.schema.identity(base)),
            *fields,
            *(_details(reading, base) if not frame.shown else ()),
        ]
    order = tuple(
        Order(group, way) for part, way in frame.order for group in _sort_groups(reading, base, part, things)
    )
    per = tuple(
        group
        for part in beside + extra
        if frame.ranked and "grouped" in part.traits
        for group in groups_of(reading, base, part)
    )
    where += (
        present(reading, base, tuple(o.by for o in order if isinstance(o.by, Group))) if frame.ranked else ()
    )
    shown = tuple(dict.fromkeys(filter(None, fields)))
    return Query(rows_of=base, columns=shown, where=where, order=order, limit=frame.limit, limit_per=per)


def _check_is_a_list(reading: Reading, frame: Frame) -> None:
    if "combined" in frame.marks and not frame.find("threshold") and not frame.ranked:
        raise reading.unfit(next(iter(frame.shown or frame.head), EDGE))  # it asks for one number


def _check_is_no_ratio(reading: Reading, frame: Frame, beside: list[Part]) -> None:
    """ "Budget per member" is a ratio, and so is every Korean "per"."""
    for column in frame.shown:
        if any("per" in p.traits and (p.model != column.model or reading.words.head_final) for p in beside):
            raise reading.unfit(column)


def _threshold_as_measure(reading: Reading, frame: Frame) -> bool:
    """ "Customers with over 5 orders" shows the orders too, where that leaves none out."""
    found = frame.find("threshold")
    if len(found) != 1 or frame.order or len(frame.head or frame.shown) != 1:
        return False
    before = frame.parts[: frame.parts.index(found[0])]
    if frame.head and (holds_for_zero(reading, found[0]) or frame.groups != frame.head):
        return False
    if any(part.tag == "not" or (part.tag == "model" and "head" not in part.traits) for part in before):
        return False
    if any(part.has("and", "but") for part in frame.parts) or any(
        p.tag == "verb" and p is not before[-1] for p in before
    ):
        return False
    for verb in before[-1:]:
        if verb.tag in ("verb", "link"):
            frame.swap(verb, verb._replace(marks=frozenset()))
    frame.swap(
        found[0], found[0].inner[0].but("criterion", marks=frozenset()), found[0].but(tag="limit", inner=())
    )
    return True


def _base(reading: Reading, things: list[Part]) -> str:
    """The model that has one row of each of the others."""
    schema = reading.schema
    candidates = [thing.via[0].rpartition(".")[0] if thing.via else thing.model for thing in things]
    candidates += [
        child
        for thing in things[:1]
        for child in schema.children(thing.model)
        if len(things) > 1 and not schema.times(child)
    ]
    for model in candidates:
        if all(schema.reaches(model, thing.model, thing.via) for thing in things):
            reading.cost += 0.5 * (model != candidates[0] and things[0].tag == "model")
            return model
    raise reading.unfit(things[-1])


def _wants_values(reading: Reading, frame: Frame, beside: list[Part], columns: list[Part]) -> bool:
    if frame.head:
        return bool(frame.head[0].via) and not frame.shown and not beside and not columns
    named = (
        any("label" in part.traits and part.model == columns[0].model for part in frame.parts)
        if columns
        else False
    )
    keyed = any(
        part.column in reading.schema.key(part.model)
        or is_quantity(reading, part)
        or naming.is_time(reading.schema.column(part.model, part.column))
        for part in columns
    )
    return bool(frame.shown) and not beside and not frame.ranked and (frame.distinct or not (named or keyed))


def _different_values(
    reading: Reading, frame: Frame, base: str, shown: list[Part], extra: list[Part]
) -> Query:
    groups = tuple(dict.fromkeys(group for part in shown + extra for group in groups_of(reading, base, part)))
    head = shown[0].but("attribute", "shown", tag="column", model=base, groups=groups)
    if len(groups) > 1 or shown[0].model != base:
        head = head._replace(column="", traits=frozenset({"shown"}))
    where = restrict(reading, head, frame.parts).conditions + present(reading, base, groups[:1])
    order = tuple(
        Order(group, way) for part, way in frame.order for group in _sort_groups(reading, base, part, shown)
    )
    return Query(groups=groups, where=where, order=order)


def _sort_groups(reading: Reading, base: str, part: Part, things: list[Part]) -> tuple[Group, ...]:
    if part.tag:
        return groups_of(reading, base, part)[-1:]
    quantities = [thing for thing in things if is_quantity(reading, thing)] if part.arg != "alphabet" else []
    return groups_of(reading, base, (quantities or things)[0])[-1:]


def _details(reading: Reading, base: str) -> list[Field]:
    columns = reading.schema.model(base).columns
    return [Field(base, name) for name in columns if not name.startswith(("_", "dbt_"))][:MAX_COLUMNS]
