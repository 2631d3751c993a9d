"""Questions whose answer is a list: of rows, or of a column's different values."""

from dataclasses import replace

from t2sql.catalog.roles import naming
from t2sql.plan import levels
from t2sql.plan.parts import EDGE, NONE, Part, Reading, at
from t2sql.plan.rules.aggregating import aggregated
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.groups import groups_of, present
from t2sql.plan.rules.restrictions import restrict
from t2sql.plan.rules.scopes import holds_for_zero
from t2sql.query.types import Field, Group, Order, Period, Query

MAX_COLUMNS = 12


def listed(reading: Reading, frame: Frame) -> Query:
    if _threshold_as_measure(reading, frame):
        return aggregated(reading, frame)
    beside = [part for part in frame.find("model") if _is_shown_beside(part)]
    # The columns to sort by, or to rank within.
    extra = [part for part in frame.parts if part.tag != "model" and part.traits & {"grouped", "criterion"}]
    _check_is_a_list(reading, frame, beside, extra)
    for part in extra:
        frame.swap(part, *part.inner)
    for part in beside:
        frame.swap(part, part.but("grouped", marks=NONE))
    columns = frame.shown + extra
    things = frame.head + beside + columns
    reading.base = base = _base(reading, things)
    if frame.ranked and base not in [part.model for part in frame.head or columns]:
        raise reading.unfit(frame.order[0].by)
    if _wants_values(reading, frame, beside, columns):
        return _different_values(reading, frame, base, frame.shown or frame.head, extra)
    if role := next((part for part in frame.head if part.loops), None):
        raise reading.unfit(role)  # the rows listed would be those that have it
    head = Part("model", things[0].start, things[0].end, model=base).flagged(shown=columns)
    where = restrict(reading, head, frame.parts).conditions
    query = Query(rows_of=base, columns=_columns(reading, frame, things), where=where)
    query = replace(query, order=_order(reading, frame, things))
    if not frame.ranked:
        return query
    by = frame.order[0].by
    if (
        reading.is_quantity(by)
        and not any(isinstance(c, Period) for c in where)
        and levels.is_level(reading, by.model, reading.column(by))
    ):
        raise reading.misleading(by, "level")
    within = [part for part in beside + extra if "grouped" in part.traits]
    per = tuple(group for part in within for group in groups_of(reading, base, part))
    where += present(reading, base, tuple(order.by for order in query.order if isinstance(order.by, Group)))
    return replace(query, where=tuple(dict.fromkeys(where)), limit=frame.limit, limit_per=per)


def _is_shown_beside(model: Part) -> bool:
    """As the stores are in "staff and their stores"."""
    joined = model.has("their") or (model.has("and") and model.only("and", "comma", "all"))
    return "head" not in model.traits and (joined or bool(model.traits & {"grouped", "beside"}))


def _check_is_a_list(reading: Reading, frame: Frame, beside: list[Part], extra: list[Part]) -> None:
    if "combined" in frame.marks and not frame.find("threshold") and not frame.ranked:
        raise reading.unfit(at(frame.shown or frame.head, 0))  # it asks for one number
    for part in frame.find("model"):
        listed_too = part.marks and part.only("and", "comma") and "head" not in part.traits
        if listed_too and not reading.schema.is_entity(part.model):
            raise reading.unfit(part)  # "stores and visits" may ask how many visits
    for part in frame.shown + extra:
        if part.tag != "column":
            raise reading.unfit(part)
    others = beside + extra
    if not (frame.head or frame.shown) and (
        not others or any(part.traits & {"by", "per"} for part in others)
    ):
        raise reading.unfit(EDGE, "no_subject")
    for column in frame.shown:  # "budget per member" is a ratio, and so is every Korean "per"
        if any("per" in p.traits and (p.model != column.model or reading.head_final) for p in beside):
            raise reading.unfit(column)


def _columns(reading: Reading, frame: Frame, things: list[Part]) -> tuple[Field, ...]:
    schema, base = reading.schema, reading.base
    had = [
        p for p in frame.find("model") if p.has("with") and p.model != base and schema.reaches(base, p.model)
    ]
    groups = [group for part in things + had for group in groups_of(reading, base, part)]
    if not (frame.shown and frame.head):
        groups = [*schema.identity(base), *groups]
    fields = [group.field for group in groups if group.field]
    if not frame.shown:
        names = [name for name in schema.model(base).columns if not naming.is_technical(name)]
        fields += [Field(base, name) for name in names[:MAX_COLUMNS]]
    return tuple(dict.fromkeys(fields))


def _threshold_as_measure(reading: Reading, frame: Frame) -> bool:
    """ "Customers with over 5 orders" shows the orders too, where that leaves none out."""
    found = frame.find("threshold")
    if len(found) != 1 or not found[0].values or frame.order or len(frame.head or frame.shown) != 1:
        return False
    before = frame.earlier(found[0])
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
            frame.swap(verb, verb.unmarked())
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
    """Whether it asks for the different values of its columns, rather than a line for each row."""
    if frame.head:
        return bool(frame.head[0].via) and not (beside or columns)
    if not frame.shown or beside or frame.ranked:
        return False
    named = any("label" in part.traits and part.model == columns[0].model for part in frame.parts)
    own = (
        p.column in reading.schema.key(p.model) or reading.is_quantity(p) or reading.is_time(p)
        for p in columns
    )
    return frame.distinct or not (named or any(own))


def _different_values(
    reading: Reading, frame: Frame, base: str, shown: list[Part], extra: list[Part]
) -> Query:
    groups = tuple(dict.fromkeys(group for part in shown + extra for group in groups_of(reading, base, part)))
    head = shown[0].but("attribute", "shown", tag="column", model=base, groups=groups)
    if len(groups) > 1 or shown[0].model != base:
        head = head.but(column="", traits=frozenset({"shown"}))
    where = restrict(reading, head, frame.parts).conditions + present(reading, base, groups[:1])
    return Query(groups=groups, where=where, order=_order(reading, frame, shown))


def _order(reading: Reading, frame: Frame, things: list[Part]) -> tuple[Order, ...]:
    """With only a direction, it is by the first number that is shown, or else by the first thing."""
    orders = []
    for by, descending in frame.order:
        quantities = [] if by.arg == "alphabet" else list(filter(reading.is_quantity, things))
        groups = groups_of(reading, reading.base, by if by.tag else (quantities or things)[0])
        orders += [Order(group, descending) for group in groups[-1:]]
    return tuple(orders)
