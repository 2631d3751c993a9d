"""Top and bottom N, and superlatives."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan import levels
from t2sql.plan.parts import EDGE, NONE, Part, Reading, at
from t2sql.plan.rules.frame import Frame, Sorting
from t2sql.plan.rules.measures import counted, implied
from t2sql.plan.rules.money import is_money_noun, money_measure
from t2sql.plan.rules.routes import default_time
from t2sql.query.types import Aggregate

UNRANKED = 0.3  # a reading with nothing to rank by yields to one that has
MAX_LIMIT = 10**6
_DESCENDING = ("top", "most", "best", "common", "popular")


def take_ranking(reading: Reading, frame: Frame) -> None:
    _take_questions(reading, frame)
    if ranks := frame.find("rank", "scale"):
        _take_rank(reading, frame, ranks)


def _take_questions(reading: Reading, frame: Frame) -> None:
    """ "How long is ..." asks for a column."""
    for part in frame.find("scale"):
        if part.arg.endswith(" ask"):
            owner = next((other for other in frame.parts if other.model), EDGE)
            frame.swap(part, _scale_column(reading, part, owner)[0])
            frame.parts = [other for other in frame.parts if reading.said(other) != "last"]


def _take_rank(reading: Reading, frame: Frame, ranks: list[Part]) -> None:
    rank = ranks[0] if reading.head_final and ranks[0].arg not in ("top", "bottom") else ranks[-1]
    if len(ranks) > 2 or (len(ranks) == 2 and not any(other.arg == "top" for other in ranks)):
        raise reading.unfit(rank)
    _check_subject(reading, frame, rank)
    frame.limit = _take_count(reading, frame, ranks)
    frame.parts = [part for part in frame.parts if part is rank or part not in ranks]
    target = _take_criterion(reading, frame, rank)
    heads = [part for part in frame.nouns if not reading.is_flag(part)] + frame.find("ask")
    if frame.limit is None:
        frame.limit = _unstated_limit(reading, frame, rank, heads)
    sold = "selling" in reading.said(rank)
    if rank.arg in ("best", "worst") and not sold and not _more_is_better(reading, target):
        raise reading.ambiguous(rank, [reading.words.operator(f"rank:{end}") for end in ("most", "least")])
    if not heads:
        _without_head(reading, frame, rank, target)


def _take_criterion(reading: Reading, frame: Frame, rank: Part) -> Part:
    """Replaces the rank word with what is ranked by, and sets the order."""
    index = frame.parts.index(rank)
    target, flipped = _target(reading, frame, rank, index)
    if (before := frame.before(rank)).tag in ("verb", "link"):
        frame.swap(before, before.unmarked())
    summed_up = "total" in target.traits or target.function == "sum" or frame.find("share") or frame.groups
    asked_first = target in frame.parts[:index] and "criterion" not in target.traits
    if frame.limit and rank.arg in ("top", "bottom") and summed_up and asked_first:
        raise reading.unfit(rank)  # "the total of the top 5" and "the top 5's revenue by year" rank first
    frame.parts.remove(rank)
    criterion = target.but("criterion", marks=NONE)
    if target in frame.parts:
        frame.swap(target, criterion)
    else:
        frame.parts.insert(index, criterion)
    descending = rank.arg in _DESCENDING or rank.arg.endswith(" most")
    frame.order, frame.ranked = [Sorting(criterion, descending != flipped)], True
    return criterion


def _unstated_limit(reading: Reading, frame: Frame, rank: Part, heads: list[Part]) -> int | None:
    """One for "the top store", all for "the top stores", and a question for "the largest stores"."""
    head = at([part for part in heads if part.tag == "model"] or heads, 0)
    if not (_is_plural(reading, head) or (reading.head_final and rank.arg in ("top", "bottom"))):
        return 1
    if rank.arg in ("top", "bottom", "best", "worst") or frame.find("sort", "direction"):
        return None
    raise reading.ambiguous(head, [f"{count} {reading.said(head)}" for count in (1, 5, 10)])


def _check_subject(reading: Reading, frame: Frame, rank: Part) -> None:
    """ "The staff of the store with the most sales" ranks stores, and then asks something else."""
    earlier = frame.earlier(rank)
    models = [part for part in earlier if part.tag == "model" and "grouped" not in part.traits]
    relative = any(part.has("with", "that") for part in (rank, *earlier[-1:]))
    if relative and len(models) > 1 and "plural" not in models[-1].traits and not reading.head_final:
        raise reading.unfit(rank)
    if rank.arg.startswith(("time", "age")) and any("criterion" in part.traits for part in frame.parts):
        raise reading.unfit(rank)  # "the first 5 by revenue" may be the highest or the lowest


def _is_plural(reading: Reading, noun: Part) -> bool:
    """Its verb tells, in "which species has"."""
    verb = words_of(reading.text[noun.end :])[:1]
    return "plural" in noun.traits and set(verb).isdisjoint(reading.words.phrases("singular_verbs"))


def _more_is_better(reading: Reading, target: Part) -> bool:
    metric = reading.schema.metric(target.measure)
    return has_word(
        name_words(f"{target.column} {metric.name if metric else ''} {reading.said(target)}"), "merits"
    )


def _take_count(reading: Reading, frame: Frame, ranks: list[Part]) -> int | None:
    for number in frame.find("number"):
        index = frame.parts.index(number)
        beside = (at(frame.parts, index - 1), at(frame.parts, index + 1))
        placed = any(part in ranks or part.tag in ("model", "column", "unit") for part in beside)
        if placed and (reading.head_final or not number.has("in", "for", "from") or beside[1] in ranks):
            count = number.values[0]
            if (
                not isinstance(count, int)
                or not 0 < count <= MAX_LIMIT
                or number.traits & {"percent", "currency"}
            ):
                raise reading.unfit(number)
            frame.parts.remove(number)
            return count
    return None


def _target(reading: Reading, frame: Frame, rank: Part, index: int) -> tuple[Part, bool]:
    """What is ranked by, and whether more of it means less of the adjective."""
    following, before = at(frame.parts, index + 1), at(frame.parts, index - 1)
    criterion = next((part for part in frame.parts if "criterion" in part.traits), None)
    if rank.tag == "scale" and not criterion:
        if reading.is_quantity(following) or (
            following.tag == "measure" and rank.arg.startswith(("size", "length"))
        ):
            if rank.arg.startswith(("time", "age")):
                raise reading.unfit(rank)
            return following, False
        return _scaled(reading, frame, rank, following)
    if rank.arg in ("common", "rare", "popular", "unpopular") and not criterion:
        return _frequency(reading, frame, rank, following), False
    if rank.arg in ("most", "least") or not criterion:
        for beside in (following, before) if reading.head_final else (following,):
            beside = at(frame.parts, index + 2) if beside.tag == "link" and reading.head_final else beside
            if found := _beside(reading, frame, rank, beside):
                return found, False
    if criterion and criterion.tag == "model":
        frame.swap(criterion, criterion := implied(reading, criterion))
    if criterion:
        return criterion, False
    return _unstated(reading, frame, rank, before), False


def _beside(reading: Reading, frame: Frame, rank: Part, part: Part) -> Part | None:
    if part.tag == "share" or ("grouped" in part.traits and part.tag == "unit"):
        part = frame.following(part)
    if part.tag == "measure" or reading.is_quantity(part):
        return part
    participle = part.tag == "model" and [inner.tag for inner in part.inner] == ["verb"]
    if participle and rank.arg in ("most", "least") and part is frame.nouns[0]:  # "the most visited store"
        if has_word(words_of(reading.said(part.inner[0])), "money"):
            raise reading.unfit(part)  # the "highest paid" earn it; they need not be what was paid for
        frame.swap(part, part.but(inner=()), part.inner[0].but(traits=frozenset({"participle"})))
        return None
    others = [noun for noun in (*frame.nouns, *frame.find("ask")) if noun is not part]
    if "grouped" in part.traits and reading.head_final:
        return None
    if rank.arg not in ("most", "least") or not others or part.has("in", "for", "from") or part.tag == "unit":
        return None
    countable = part.tag in ("model", "column") or (
        "plural" in part.traits and part.tag in ("verb", "condition")
    )
    if not countable or ("plural" not in part.traits and not reading.head_final and part.tag == "column"):
        return None
    if part.tag == "model" and is_money_noun(reading, part) and frame.find("link") and not reading.head_final:
        measure = counted(part)
    else:
        measure = implied(reading, part).flagged(distinct=frame.distinct)
    frame.swap(part, measure)
    return measure


def _unstated(reading: Reading, frame: Frame, rank: Part, before: Part) -> Part:
    """ "Who visited the most" counts visits. "Top customers" needs a measure."""
    schema = reading.schema
    measures = frame.find("measure", "change")
    quantities = [part for part in frame.nouns if reading.is_quantity(part)]
    if len(candidates := [p for p in measures if p.tag == "measure"] or quantities) == 1:
        return candidates[0]
    verb = next(iter(frame.find("verb")), None)
    if verb and rank.arg in ("most", "least"):
        if naming.is_money_model(schema.model(verb.model)) and not frame.find("times"):
            return money_measure(reading, frame.parts, rank)
        sized = any(schema.quantities(m) for m in (verb.model, *schema.children(verb.model)))
        if frame.take("times") or not sized:
            return counted(verb.but(column="", inner=()))
    head = next(iter(frame.nouns), EDGE)
    near = (
        [model for model in schema.near([head.model]) if schema.reaches(model, head.model)]
        if head.model
        else []
    )
    reading.cost += UNRANKED
    metrics = [metric for model in near for metric in schema.metrics_of(model)]
    names = [schema.metric_name(reading.words, metric) for metric in metrics]
    names += [reading.name(model, column) for model in near for column in schema.quantities(model)]
    names += [
        reading.words.ask("count", term=reading.name(c))
        for c in (schema.children(head.model) if head.model else ())
    ]
    raise reading.ambiguous(
        rank, questions=[reading.extended("ranked_by", measure=name) for name in names[:4]]
    )


def _frequency(reading: Reading, frame: Frame, rank: Part, following: Part) -> Part:
    """The count of rows that "most common" or "most popular" ranks by."""
    schema = reading.schema
    noun = next(iter(frame.nouns), EDGE)
    rows = next(
        (part for part in (*frame.nouns[:0:-1], *frame.find("verb")) if part.tag in ("model", "verb")), None
    )
    if rows and rows.tag == "model":
        frame.swap(rows, counted(rows))
        return counted(rows)
    if rows:
        models = [rows.model]
    elif noun.tag == "column" and (rank.arg in ("common", "rare") or not schema.is_entity(noun.model)):
        models = [noun.model]
    else:
        models = (
            [child for child in schema.children(noun.model) if not schema.is_entity(child)]
            if noun.model
            else []
        )
    if (
        len(models) != 1
        or levels.is_snapshot(reading, models[0])
        or (rank.arg.endswith("popular") and not _shows_use(reading, models[0]))
    ):
        return _unstated(reading, frame, rank, following)
    reading.note_meaning(rank, reading.words.ask("count", term=reading.name(models[0])))
    return counted(Part("model", rank.start, rank.end, model=models[0]))


def _shows_use(reading: Reading, model: str) -> bool:
    """Each row is one use. It does not stand for several, and it is no item that has uses of its own."""
    schema = reading.schema
    columns = schema.model(model).columns.values()
    if (
        not schema.times(model)
        or schema.quantities(model)
        or any(naming.is_quantity(c) and has_word(name_words(c.name), "audiences") for c in columns)
    ):
        return False
    event = has_word(name_words(model)[:1], "facts") or any(
        map(schema.is_named_for_rows, schema.times(model))
    )
    return event or not any(
        schema.times(child) for child in schema.children(model) if not schema.is_part_of(child, model)
    )


def _scaled(reading: Reading, frame: Frame, rank: Part, following: Part) -> tuple[Part, bool]:
    beside = frame.before(rank) if reading.head_final else following
    if reading.is_time(beside) and rank.arg.startswith(("time", "age")):
        return beside, rank.arg.startswith("age")
    if following.tag == "verb" and following.column and rank.arg.startswith("time"):
        return rank.but(tag="column", model=following.model, column=following.column), False
    if reading.said(rank).endswith("ly") and any(part.tag == "condition" for part in following.inner[:1]):
        raise reading.unfit(rank)  # an adverb needs a verb, and a status is none
    verbs = [part for part in following.inner if part.tag == "verb" and part.column]  # "most recently closed"
    verbs += [part for part in frame.find("verb") if part.column and part.model == following.model]
    if len(verbs) == 1 and rank.arg.startswith("time") and following.tag == "model":
        frame.swap(following, following.but("ranked"))
        return rank.but(tag="column", model=verbs[0].model, column=verbs[0].column), False
    before = frame.before(rank)
    if before.tag == "verb" and before.column and rank.arg.startswith("time"):
        return rank.but(tag="column", model=before.model, column=before.column), False
    owner = beside if beside.tag == "model" else next((p for p in frame.nouns if p.tag == "model"), EDGE)
    column, flipped = _scale_column(reading, rank, owner)
    if owner.tag == "model":
        frame.swap(owner, owner.but("ranked"))
    return column, flipped


def _scale_column(reading: Reading, rank: Part, owner: Part) -> tuple[Part, bool]:
    schema, scale = reading.schema, rank.arg.split()[0]
    if not owner.model or not rank.arg.endswith((" most", " least", " ask")):
        raise reading.unfit(rank)
    columns = schema.scale_columns(owner.model, scale)
    if len(columns) > 1:
        names = [reading.name(owner.model, column) for column in columns]
        raise reading.ambiguous(
            rank, questions=[reading.extended("ranked_by", measure=name) for name in names]
        )
    if columns:
        return rank.but(tag="column", model=owner.model, column=columns[0]), False
    births = [name for name in schema.model(owner.model).columns if "birth" in name_words(name)]
    if scale == "age" and births and not rank.arg.endswith(" ask"):
        return rank.but(tag="column", model=owner.model, column=births[0]), True
    person = scale == "age" and (naming.is_person(schema.model(owner.model)) or rank.arg.endswith(" ask"))
    if scale not in ("time", "age") or person:
        raise reading.unfit(rank)
    time = default_time(reading, owner.model, rank)
    years = schema.years(owner.model)
    if years and time.column not in years and not schema.is_named_for_rows(time):
        raise reading.ambiguous(rank)  # the newest building may be the last built or the last bought
    return rank.but(tag="column", model=time.model, column=time.column), scale == "age"


def _without_head(reading: Reading, frame: Frame, rank: Part, target: Part) -> None:
    """ "The highest price" is a maximum; "the highest monthly revenue" is of one month."""
    groups = frame.groups
    if target.tag == "column" and frame.limit == 1 and not any(group.tag == "unit" for group in groups):
        measure = Aggregate(
            "max" if frame.order[0].descending else "min", target.model, target.column, since=target.since
        )
        frame.swap(target, target.but(tag="measure", measure=measure, traits=frozenset()))
        frame.order, frame.limit, frame.ranked = [], None, False
    elif len(groups) == 1 and (groups[0].traits.isdisjoint(("by", "each", "per")) or frame.limit != 1):
        frame.swap(groups[0], groups[0].but(traits=frozenset({"asked"})))
    elif target.tag != "column" or groups:
        raise reading.unfit(rank)
