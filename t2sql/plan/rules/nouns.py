"""Compound nouns and adjectives. Both languages put the modifier first, so these read in written order."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.parts import NONE, NOUNS, Part, Reading, Rewrite, at
from t2sql.plan.rules.measures import as_rows, names_rows


def compound(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    first, second = parts[index], at(parts, index + 1)
    if first.tag == second.tag == "column" and first.field == second.field and second.only("in"):
        return [first.over(first, second)], 2  # "length in minutes"
    if (
        (first.tag, first.arg, second.tag) == ("unit", "day", "scale")
        and second.arg.startswith("time")
        and second.has("of")
    ):
        return [second.over(first, second)], 2  # "the date of the first visit" shows that visit
    dated = reading.is_time(second) or (
        second.tag == "verb" and second.column and "participle" not in second.traits
    )
    if first.tag == "unit" and dated and second.marks == {"of"} and at(parts, index - 1).tag == "by":
        return [_time_unit(first, second.model, second.column, second.via).over(first, second)], 2
    if second.marks and not _is_one_term(reading, parts, index):
        return None
    merged = None
    predicate = "participle" in second.traits or at(parts, index + 2).tag in ("limit", "number", "value")
    if first.tag == "model" and (
        second.marks or "plural" not in first.traits or (second.tag == "column" and not predicate)
    ):
        merged = _of_model(reading, first, second)
    elif first.tag in ("verb", "column") and second.tag == "unit" and first.column:
        timed = naming.is_time(reading.column(first))
        if timed and (first.tag == "column" or "participle" not in first.traits or second.arg == "day"):
            merged = _time_unit(second, first.model, first.column, first.via)
    return ([merged.over(first, second)], 2) if merged else None


def _is_one_term(reading: Reading, parts: list[Part], index: int) -> bool:
    """In "by customer's city" the possessive only says which city; in "each customer's city" it is a noun."""
    if reading.head_final:
        owned = at(parts, index + 1).only("of") and "clause" not in parts[index].traits
        return owned and at(parts, index + 2).tag in ("by", "function", "value")
    before = at(parts, index - 1)
    return at(parts, index + 1).only("own") and (
        before.tag in ("function", "sort") or before.arg in ("by", "per")
    )


def ownership(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "the name and city of customers" or "customers and their city", those are the customers' own."""
    owner = parts[index]
    if owner.tag != "model":
        return None
    owned = []
    grouped = at(parts, index - 2).tag == "by" and owner.has("for")  # "by outlet for these hotels"
    if owner.has("of", "for") and not (reading.head_final or grouped):
        owned += _column_run(parts, index - 1 - (at(parts, index - 1).tag == "condition"), -1)
    if at(parts, index + 1).has("own", "their") or (reading.head_final and at(parts, index + 1).has("of")):
        owned += _column_run(parts, index + 1, 1)
    for column in owned:
        if column.model != owner.model and "owned" not in column.traits:
            reached = reading.schema.reaches(owner.model, column.model)
            amount = naming.is_quantity(reading.column(column))
            counted = at(parts, parts.index(column) - 1).tag in ("count", "function", "scale", "rank")
            if not reached and not amount and not counted:
                raise reading.unfit(column)
            reading.cost += 0.4 if reached else 0.5
    if owner.via and owned:
        start = min(index, *map(parts.index, owned))
        if start < index or any(column.model != owner.model for column in owned):
            raise reading.unfit(owner)
        return [column.but(via=owner.via) for column in owned], 1 + len(owned)
    return None


def _column_run(parts: list[Part], start: int, step: int) -> list[Part]:
    run = []
    while at(parts, start).tag == "column":
        run.append(parts[start])
        if not at(parts, start + max(step, 0)).has("and", "comma"):
            break
        start += step
    return run


def _of_model(reading: Reading, owner: Part, second: Part) -> Part | None:
    schema = reading.schema
    if second.tag == "column" and not naming.is_flag(reading.column(second)):
        if second.model == owner.model:
            reading.cost += 0.3 * ("plural" in owner.traits and not second.marks)
            return second.but("owned", via=owner.via)
        if has_word(words_of(reading.said(second))[:1], "references"):
            raise reading.unfit(second)  # a "case number" is no other model's number
        if schema.reaches(owner.model, second.model) and not naming.is_quantity(reading.column(second)):
            reading.cost += 0.4
            return second.but("owned", via=(*owner.via, *_route(reading, owner, second)))
        reading.cost += 0.6
    elif second.tag == "model" and not second.via and second.model != owner.model:
        if schema.reaches(owner.model, second.model):
            return second.but(via=(*owner.via, *_route(reading, owner, second)))
    elif second.tag == "model" and second.via and second.via[0].startswith(f"{owner.model}."):
        return second.but(via=(*owner.via, *second.via))
    elif second.tag == "model" and owner.via and second.model == owner.model:
        return second.but(via=owner.via)
    elif (
        second.tag == "unit"
        and len(times := schema.times(owner.model)) == 1
        and not schema.is_entity(owner.model)
    ):
        return _time_unit(second, times[0].model, times[0].column, owner.via)
    elif second.tag == "money" and len(columns := schema.money_columns(owner.model)) == 1:
        return second.but("owned", tag="column", model=owner.model, column=columns[0], via=owner.via)
    return None


def _route(reading: Reading, owner: Part, second: Part) -> tuple[str, ...]:
    paths = reading.schema.graph.paths(owner.model, second.model)
    return paths[0].via if len(paths) == 1 else ()


def _time_unit(unit: Part, model: str, column: str, via: tuple[str, ...]) -> Part:
    """ "Signup month"; "signup date" is the column itself."""
    return unit.but(tag="column" if unit.arg == "day" else "unit", model=model, column=column, via=via)


def noun_modifier(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Subscription revenue" is the revenue of rows that have a subscription, not that of each."""
    first, noun, before = parts[index], at(parts, index + 1), at(parts, index - 1)
    amount = reading.is_quantity(noun)
    if (
        first.tag != "model"
        or ("plural" in first.traits and (noun.tag != "measure" or any(p.tag == "rank" for p in parts)))
        or noun.marks
        or not (amount or noun.tag in ("model", "measure"))
    ):
        return None
    if (
        "participle" in noun.traits
        or before.tag in ("ask", "by", "each")
        or (reading.head_final and any(p.tag == "rank" for p in parts))
    ):
        return None
    if reading.head_final and (first.has("with", "that") or before.tag in ("verb", "not", "link")):
        return None  # it heads a clause of its own
    return [noun.but(inner=(first.but("modifier", marks=NONE), *noun.inner)).over(first, noun)], 2


def described_value(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "senior nurses" both words are values, and the last stands for its rows."""
    value, before, following = parts[index], at(parts, index - 1), at(parts, index + 1)
    described = before.model == value.model and not value.marks and _may_modify(reading, before, value)
    last = following.marks or following.tag not in (*NOUNS, "condition")
    if value.tag == "condition" and described and last and names_rows(reading, value):
        return [as_rows(value)], 1
    return None


def denied_state(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "Never won a deal" is "has no won deal"."""
    state, noun = parts[index], at(parts, index + 1)
    if at(parts, index - 1).tag != "not" or not {"value", "participle"} <= state.traits:
        return None
    if (noun.tag, noun.model) != ("model", state.model) or noun.marks != {"a"}:
        return None
    return [
        noun.but(inner=(state.but("modifier", marks=NONE), *noun.inner))
        .over(state, noun)
        .but(marks=noun.marks)
    ], 2


def adjective(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Runs of conditions, participles and periods go inside the noun that they stand before."""
    end = index
    while _may_modify(reading, at(parts, end), at(parts, end + 1)) and (
        end == index or parts[end].only("own", "comma")
    ):
        end += 1
    noun = at(parts, end)
    possessive = ("own", "of") if reading.head_final else ("own",)
    if end == index or noun.tag not in NOUNS or not noun.only(*possessive):
        return None
    if noun.via and noun.marks:
        return None  # "Ann's manager" is not called Ann
    before = at(parts, index - 1)
    if (
        before.tag in NOUNS
        and parts[index].tag == "verb"
        and not parts[index].has("of", "and", "for", "from", "with", "a", "in")
    ):
        return None  # "users opened cases"
    modifiers = tuple(_modifier(reading, part, noun) for part in parts[index:end])
    if reading.is_flag(noun):
        return None
    return [noun.but(inner=(*modifiers, *noun.inner)).over(parts[index], noun)], end - index + 1


def _may_modify(reading: Reading, part: Part, following: Part) -> bool:
    if part.tag == "column":
        return naming.is_flag(reading.column(part))
    if part.tag == "not":
        return reading.said(part).lower() == "non"
    if part.tag == "verb":
        return "participle" in part.traits and not reading.head_final
    if part.tag == "period":
        return not part.has("in", "for", "from") and not reading.head_final
    return part.tag == "new" or (part.tag == "condition" and "adjective" in part.traits)


def _modifier(reading: Reading, part: Part, noun: Part) -> Part:
    """A state describes its own rows: "active doctors" are not the doctors of an active clinic."""
    schema = reading.schema
    if part.model and part.model != noun.model:
        flag = part.tag == "column" or part.tag == "verb"
        state = flag or has_word(name_words(part.column), "states")
        inherited = schema.lends_state(part.model, noun.model)
        if (
            state
            and not inherited
            and not (part.tag == "verb" and noun.tag == "model" and schema.reaches(part.model, noun.model))
        ):
            raise reading.foreign(part, noun.model)
        reading.cost += 0.3
    return part.but("modifier", marks=frozenset())


def stray_modifier(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A word that can be skipped as a verb cannot as an adjective: "registered users", "shipping cost"."""
    part, noun, before = parts[index], at(parts, index + 1), at(parts, index - 1)
    if (
        part.tag == "link"
        and part.has("of", "from", "for", "a", "in", "with", "their", "to")
        and not reading.head_final
    ):
        raise reading.unfit(part)  # a noun: "revenue from leads"
    prenominal = noun.tag in NOUNS and not noun.marks and not reading.head_final
    if prenominal and part.tag in ("link", "verb", "now"):
        subject = before.tag in (*NOUNS, "condition", "not", "ask") or part.has("do", "have", "that")
        if part.tag != "now" and (not subject or part.has("of", "from", "for", "with", "a", "in")):
            raise reading.unfit(part)
    if prenominal and part.tag == "every" and noun.tag == "model" and before.tag in ("count", "list", "ask"):
        reading.cost += 0.6  # "how many monthly plans"
    return None


def shadowed_column(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The word "employees" may be short for `employee_count`, but not where a model has that name."""
    part = parts[index]
    limited = at(parts, index - 1).tag == "limit" or (
        "metric" in part.traits and at(parts, index + 1).tag == "limit"
    )
    if "shadowed" in part.traits and part.tag == "column" and not limited:
        options = [reading.name(part.model, part.column)]
        raise reading.unfit(part) if "metric" in part.traits else reading.ambiguous(part, options)
    return None


def first_event(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "customers whose first order was in May", "first" picks one order of each, and ranks nothing."""
    scale, event = parts[index], at(parts, index + 1)
    if scale.tag != "scale" or not scale.arg.startswith("time") or event.marks:
        return None
    period = at(parts, index - 1 if reading.head_final else index + 2)
    others = parts[index + 2 :] if reading.head_final else parts[:index]
    subject = any(p.tag in ("model", "measure") and reading.schema.is_entity(p.model) for p in others)
    happens = event.tag == "verb" or (event.tag == "model" and "plural" not in event.traits)
    if not (subject and happens and period.tag == "period") or reading.schema.is_entity(event.model):
        return None
    marks = scale.marks - {"their"} | {"that"} if not reading.head_final else scale.marks
    found = event.but(inner=(scale.but(tag="extreme", marks=NONE),)).over(scale, event).but(marks=marks)
    return ([found], 2) if reading.head_final else ([found, period.but(marks=period.marks - {"be"})], 3)
