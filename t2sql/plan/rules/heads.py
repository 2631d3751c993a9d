"""Decides what each row of the answer is, and which bare nouns stand for measures."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.parts import EDGE, Part, Reading, at
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.measures import aggregate_of, as_rows, counted, implied, names_rows, summed
from t2sql.plan.rules.money import is_money_noun
from t2sql.plan.rules.routes import default_time


def take_head(reading: Reading, frame: Frame) -> None:
    _take_who_and_when(reading, frame)
    _take_breakdown(reading, frame)
    _count_coordinated(reading, frame)
    head = _head_model(reading, frame)
    if head and _is_counted(reading, frame, head):
        frame.swap(head, counted(head) if frame.find("share", "rate") else implied(reading, head))
        head = None
    for column in frame.find("column"):
        if "grouped" not in column.traits and _is_measured(reading, frame, column, head):
            _promote(reading, frame, column)
    _average_afterwards(reading, frame)
    if head and frame.find("measure") and not _heads_measures(frame, head):
        head = None
    if head:
        frame.swap(head, head := head.but("grouped", "head"))
        frame.head = [head]
    frame.shown = [part for part in frame.nouns if part.tag != "model" and not reading.is_flag(part)]
    for part in frame.shown:
        _check_place(reading, frame, part)
    for part in frame.shown:
        frame.swap(part, *part.inner)
    labelled = next((p for p in frame.shown if p.column and p.column in reading.schema.labels(p.model)), None)
    tallied = labelled and any(
        m.model == labelled.model and "counted" in m.traits for m in frame.find("measure")
    )
    if not head and labelled and not frame.distinct and not tallied:
        frame.head = [labelled.but("grouped", "head", tag="model", column="", inner=())]


def _check_place(reading: Reading, frame: Frame, column: Part) -> None:
    """A column that is not asked for, and that no condition has used, would be a dropped filter."""
    index = frame.parts.index(column)
    before, following = at(frame.parts, index - 1), at(frame.parts, index + 1)
    first = all(
        part.tag in ("period", "condition") or ("grouped" in part.traits and "head" not in part.traits)
        for part in frame.parts[:index]
    )
    joined = column.has("and", "comma", "stop", "show", "their", "own", "with") or (
        "grouped" in before.traits and not column.marks and "head" not in before.traits
    )
    ranked = frame.ranked and "criterion" in before.traits and column.only("be")
    placed = first or joined or ranked or "asked" in column.traits or reading.head_final
    qualifies = (
        following.tag in ("column", "condition", "number", "quoted")
        and following.only("be", "named")
        and "criterion" not in following.traits
        and "grouped" not in following.traits
    )
    if (
        not placed
        or (qualifies and not first and not reading.head_final)
        or (qualifies and following.tag == "column" and not following.marks)
    ):
        raise reading.unfit(column)


def value_as_noun(reading: Reading, frame: Frame) -> None:
    """ "List the nurses", "signups by month", "cancellation rate"."""
    if rates := frame.find("rate"):
        what = at(frame.parts, frame.parts.index(rates[0]) + (1 if reading.head_final else -1))
        if not ("value" in what.traits or reading.is_flag(what)) or frame.find("measure"):
            raise reading.unfit(rates[0])
        frame.swap(what, counted(as_rows(what)))
        frame.swap(rates[0], rates[0].but(tag="share", arg="rate"))
    elif len(frame.parts) == 1 and reading.is_flag(flag := frame.parts[0]) and "plural" in flag.traits:
        frame.swap(flag, as_rows(flag))
    elif not frame.find("measure", "model", "column") or _opens_clause(reading, frame):
        for part in frame.find("condition", "verb")[:1]:
            if names_rows(reading, part) and not part.has("in", "for", "from"):
                frame.swap(part, as_rows(part))


def _opens_clause(reading: Reading, frame: Frame) -> bool:
    """ "Nurses with no visits" are nurses, although only the visits are a model."""
    first, second = at(frame.parts, 0), at(frame.parts, 1)
    return first.tag == "condition" and second.has("with", "that", "have") and not reading.head_final


def _take_who_and_when(reading: Reading, frame: Frame) -> None:
    for ask in frame.find("ask"):
        others = [part for part in frame.parts if part.model]
        if not others:
            raise reading.unfit(ask)
        if ask.arg == "when":
            verb = next((part for part in frame.find("verb") if part.column), None)
            time = verb.field if verb else default_time(reading, others[0].model, ask)
            frame.swap(ask, ask.but(tag="column", model=time.model, column=time.column))
            continue
        asked = next(
            (
                part
                for part in frame.nouns
                if not reading.is_quantity(part) and not part.has("in", "for", "from", "with", "of", "a")
            ),
            None,
        )
        if asked and reading.head_final:
            frame.parts.remove(ask)
            continue
        source = next(iter(frame.find("measure", "threshold", "verb")), others[0]).model
        frame.swap(ask, ask.but("asked", tag="model", model=person_of(reading, ask, source)))


def person_of(reading: Reading, ask: Part, source: str) -> str:
    """The one kind of person that the rows are about, with nothing else near that may be one."""
    schema = reading.schema
    things = [
        m
        for m in schema.near([source])
        if schema.reaches(source, m) and (schema.is_entity(m) or schema.labels(m))
    ]
    if not naming.may_be_person(schema.model(source)):
        things = [model for model in things if model != source]
    nearest = [m for m in things if not any(other != m and schema.reaches(other, m) for other in things)]
    people = [model for model in nearest if naming.may_be_person(schema.model(model))]
    if len(people) != 1 or not naming.is_person(schema.model(people[0])):
        names = [reading.name(m) for m in things if naming.may_be_person(schema.model(m))]
        raise reading.ambiguous(ask, [reading.words.ask("which", term=name) for name in names])
    return people[0]


def _take_breakdown(reading: Reading, frame: Frame) -> None:
    """ "The distribution of status" counts the rows that have each."""
    if not frame.take("breakdown") or frame.groups:
        return
    for column in frame.nouns:
        if column.tag == "column" and not (reading.is_quantity(column) and reading.adds_up(column)):
            rows = (
                []
                if len(frame.nouns) > 1 or frame.find("measure")
                else [counted(column.but(column="", inner=()))]
            )
            frame.swap(column, column.but("grouped", "by"), *rows)
            return
    raise reading.unfit(frame.parts[0] if frame.parts else EDGE)


def _count_coordinated(reading: Reading, frame: Frame) -> None:
    """ "Revenue and orders by month"."""
    for noun in frame.nouns:
        index = frame.parts.index(noun)
        before, following = at(frame.parts, index - 1), at(frame.parts, index + 1)
        if (
            noun.tag != "model"
            or not ("plural" in noun.traits or reading.head_final)
            or "asked" in noun.traits
        ):
            continue
        if frame.find("ratio", "arithmetic") and noun.only("of", "to") and len(frame.find("measure")) < 2:
            frame.swap(noun, implied(reading, noun))
            continue
        after_measure = (
            before.tag == "measure" or (reading.is_quantity(before) and frame.groups)
        ) and _is_joined(noun)
        measured = following.tag == "measure" or (
            frame.groups and (following.tag == "model" or reading.is_quantity(following))
        )
        leads = (
            measured
            and _is_joined(following)
            and not (frame.ranked or frame.listed or noun.has("of", "for", "from", "in"))
        )
        if after_measure or (leads and (frame.groups or not reading.schema.is_entity(noun.model))):
            frame.swap(noun, implied(reading, noun))


def _is_joined(part: Part) -> bool:
    return part.has("and", "comma") and part.only("and", "comma", "topic", "object")


def _head_model(reading: Reading, frame: Frame) -> Part | None:
    nouns = [part for part in frame.nouns if not reading.is_flag(part)]
    models = [part for part in nouns if part.tag == "model"]
    named = next((part for part in models if part.traits & {"asked", "ranked"}), None)
    ranked = next((part for part in models if "ranked" in part.traits), None)
    if ranked and ranked is not models[0]:
        if not reading.schema.reaches(ranked.model, models[0].model) or models[0].inner:
            raise reading.unfit(ranked)
        frame.swap(models[0], models[0].but("beside"))
        return ranked
    if named or not models:
        return named
    first, index = models[0], frame.parts.index(models[0])
    earlier = frame.parts[:index]
    if any(part.tag == "measure" for part in earlier):
        ranks = frame.ranked and all("criterion" in part.traits for part in earlier if part.tag == "measure")
        return first if ranks and first is nouns[0] else None
    if first is nouns[0]:
        return first
    owns = first.has("of", "for", "from", "all", "in") and not any(
        "asked" in part.traits or part.tag in ("verb", "link", "not") for part in earlier
    )
    return first if owns and not frame.distinct else None


def _is_counted(reading: Reading, frame: Frame, head: Part) -> bool:
    """Whether a bare noun asks how many there are."""
    others = [
        part for part in frame.nouns if part is not head and part.tag != "model" and not reading.is_flag(part)
    ]
    if frame.find("share", "change", "offset", "trend", "versus") and not frame.find("measure"):
        return not any(reading.is_quantity(part) for part in others) and "asked" not in head.traits
    if frame.find("measure") or frame.listed or frame.order or others or "asked" in head.traits:
        return False
    if frame.groups:
        if not ("plural" in head.traits or reading.head_final or reading.schema.is_entity(head.model)):
            raise reading.unfit(head)
        return True
    plain = not (frame.marks & {"show", "all", "that", "with"} or frame.find("threshold", "not"))
    if (
        plain
        and not reading.schema.is_entity(head.model)
        and not any("label" in p.traits for p in frame.parts)
    ):
        forms = ("total", "count", "list") if is_money_noun(reading, head) else ("count", "list")
        if not frame.ask or is_money_noun(reading, head):
            raise reading.which_form(head, *forms)
    return False


def _is_measured(reading: Reading, frame: Frame, column: Part, head: Part | None) -> bool:
    """Whether a bare number is to be added up, rather than shown or sorted by for each row."""
    if not reading.is_quantity(column) or (frame.find("function") and not frame.find("measure")):
        return False
    schema = reading.schema
    others = [
        p for p in frame.nouns if p.tag != "model" and not reading.is_quantity(p) and not reading.is_flag(p)
    ]
    rows = [head] if head else [g for g in frame.groups if g.tag == "model"]
    rows = rows or [
        p for p in others if p.column and p.column in (*schema.labels(p.model), *schema.key(p.model))
    ]
    if frame.find("share", "change", "offset", "trend", "versus"):
        return True
    if any(schema.reaches(row.model, column.model) for row in rows):
        first = frame.parts.index(column) < frame.parts.index(rows[0])
        if (
            not head
            or not first
            or frame.listed
            or frame.order
            or others
            or ("plural" in column.traits and head.has("of"))
        ):
            return False
        adds = reading.adds_up(column)
        worth = has_word(words_of(reading.said(column)), "worth")
        if (
            ((worth and not adds) or (adds and schema.is_entity(head.model)))
            and "plural" in head.traits
            and not frame.groups
        ):
            # "The budget of projects in Peru" may be one number, or one for each.
            raise reading.which_form(column, "total", "list")
        return not schema.is_entity(head.model) and bool(frame.groups or adds)
    if rows or frame.groups or frame.find("measure") or (others and frame.order):
        return True
    one = any(
        "label" in part.traits and schema.reaches(part.model, column.model)
        for part in (*frame.parts, *column.inner)
    )
    return not (others or frame.listed or frame.order or one)


def _promote(reading: Reading, frame: Frame, column: Part) -> None:
    said = name_words(reading.said(column))
    own_name = len(said) > 1 or set(said) <= set(name_words(column.column))
    if "participle" in column.traits and not (own_name or frame.ranked) and frame.find("model", "measure"):
        raise reading.unfit(column)  # "were delayed" is a state, not the delay
    frame.swap_everywhere(column, implied(reading, column).but("implied"))


def _average_afterwards(reading: Reading, frame: Frame) -> None:
    """ "How many visits per day, on average", "how long is a call on average"."""
    for function in frame.find("function"):
        targets = frame.find("measure") or [part for part in frame.nouns if reading.is_quantity(part)]
        if len(targets) != 1 or function.arg not in ("avg", "sum") or function.has("in"):
            raise reading.unfit(function)
        target = targets[0]
        if function.arg == "sum":
            new = summed(target) if target.tag == "column" else target
        elif target.tag == "column" or (target.column and not any("per" in g.traits for g in frame.groups)):
            new = aggregate_of(target, "avg")
        else:
            new = target.but("rollup", arg="avg")
        frame.swap_everywhere(target, new)
        frame.parts.remove(function)


def _heads_measures(frame: Frame, head: Part) -> bool:
    """ "Customers and their revenue" has a row for each; "the cost of calls" has not."""
    earlier = frame.earlier(head)
    measured = any(part.tag == "measure" and "criterion" not in part.traits for part in earlier)
    return "asked" in head.traits or not (
        measured or (head.has("among", "for", "in", "from") and not frame.ranked and head is frame.parts[0])
    )
