"""What the parts of a question mean, in no language and no word order.

A question is a `Phrase`: a head with modifiers. Its words still hold all that they may refer to, and
`resolve` picks among those once it knows which rows each is said of.

The types are tuples, which hash quickly. So no two modifiers may have fields that could be equal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar, cast, dataclass_transform

if TYPE_CHECKING:
    from t2sql.language.numbers import Number
    from t2sql.plan.periods import PeriodPhrase
    from t2sql.query.types import Condition, Group

    # mypy compares named tuples field by field, which takes minutes on unions that contain themselves.
    @dataclass_transform(frozen_default=True)
    class Node(tuple[Any, ...]):
        def __bool__(self) -> Literal[True]: ...
        def _replace(self, **changes: Any) -> Self: ...

else:
    Node = NamedTuple

T = TypeVar("T")

TIME_UNITS = ("Unit", "Every", "Cycle", "Trend")  # "month", "monthly", "day of week", "over time"


class Referent(NamedTuple):
    """One thing in the project that a word may stand for.

    A `verb` holds for the rows of `model`. Its `column` says when, and its `role` who.
    An `echo` is a word from the description of a model, column or metric.
    """

    kind: Literal["model", "column", "metric", "measure", "value", "flag", "verb", "echo"]
    model: str
    column: str = ""
    name: str = ""  # of a metric or measure
    role: str = ""  # a foreign key, as `model.column`
    cost: float = 0.0  # 0 for its own name; more for a shortened or described one
    values: tuple[str, ...] = ()
    is_opposite: bool = False  # "unpaid"
    is_doubtful: bool = False  # said without the word that narrows it: "revenue" for `shipping_revenue`
    is_event: bool = False  # a verb that holds for every row of its model
    is_label: bool = False  # a value that is the name of a row
    is_loose: bool = False  # a value said in another form, or by a part of it
    needs_noun: bool = False  # a value only where its column or model is named: "status on", "the film Up"
    namesakes: tuple[str, ...] = ()  # several rows have this name; these would tell them apart


@dataclass(eq=False)
class Word:
    """A stretch of the question in one category. docs/planner.md lists the categories."""

    category: str
    first: int  # token indexes
    stop: int
    start: int  # character offsets
    end: int
    text: str
    arg: str = ""  # which of its category it is: `avg` for a `Function`
    referents: tuple[Referent, ...] = ()
    number: Number | None = None
    period: PeriodPhrase | None = None
    form: Literal["", "s", "ed", "ing"] = ""  # its ending: a plural, or a verb's form
    rivals: frozenset[str] = field(default_factory=frozenset)  # the other categories of the same stretch

    @property
    def is_plural(self) -> bool:
        return self.form == "s"

    @property
    def is_light(self) -> bool:
        """A verb that is none of the project's, and only ties two things or says that rows exist."""
        return not self.referents

    def __repr__(self) -> str:
        return f"{self.category}:{self.text}"


class Phrase(Node):
    """`each` makes a group of it, `distinct` asks for different values, and `all` for every one."""

    head: Head
    modifiers: tuple[Modifier, ...] = ()
    quantifier: Literal["", "a", "the", "all", "each", "no", "distinct", "their"] = ""


# Heads


class Total(Node):
    """An aggregate. What restricts its rows belongs to `of`; its groups and limits are outside it."""

    function: str  # count, sum, avg, min, max, median or percentile
    of: Phrase
    fraction: Decimal | None = None  # of a percentile


class Several(Node):
    items: tuple[Phrase, ...]
    conjunction: Literal["and", "or", "both", "versus"]


class Portion(Node):
    """With no `whole` it is a rate of the rows that `part` is said of."""

    word: Word
    whole: Phrase | None
    part: tuple[Modifier, ...] = ()


class Computed(Node):
    left: Phrase
    operator: str
    right: Phrase


class Movement(Node):
    """A change over time. Its word's `arg` is any, up, down, grow or rate."""

    word: Word
    of: Phrase
    grain: str = ""  # against so much earlier


class Window(Node):
    of: Phrase
    function: Literal["running", "moving", "earlier"]
    size: int = 1
    grain: str = ""  # of `size`; for a running total, the unit in which it restarts


class Elapsed(Node):
    """The time between two events or dates. With no `start`, from the row's own date; no `end`, to today."""

    word: Word
    unit: str
    start: Phrase | None
    end: Phrase | None


class Bands(Node):
    of: Phrase
    edges: tuple[Limit, ...]
    width: int | Decimal | None = None


class Given(Node):
    """Rows that are resolved already, for which a measure is taken. No rule builds it."""

    word: Word
    model: str
    keys: tuple[Group, ...]
    where: tuple[Condition, ...] = ()
    role: str = ""


# Modifiers

# How one phrase is tied to another: by a preposition, or by its place in a clause or a compound.
Tie = Literal[
    "of", "in", "for", "from", "to", "with", "by", "as",
    "subject", "object", "be", "named", "adjective", "own",
]  # fmt: skip


class Related(Node):
    """The other phrase may be rows, a value, a column with its test, or a measure with its `Limit`."""

    other: Phrase
    tie: Tie


class Limit(Node):
    """`bound` is a number, or a phrase for a column, a measure or an average."""

    op: str
    bound: Word | Phrase
    unit: str = ""  # as said: minute, kg, or a currency's names
    scale: str = ""  # the adjective's, such as price for "cheaper than"


class When(Node):
    """`periods` are `Period` or `Weekdays` words."""

    periods: tuple[Word, ...]
    conjunction: Literal["and", "or", "both", "versus"] = "or"
    tie: Literal["in", "for", "adjective", "as_of"] = "in"


class Did(Node):
    """A clause about the rows. Its verb is the project's, a `Light` one, or a state such as "cancelled"."""

    verb: Word
    parts: tuple[Modifier, ...] = ()
    mood: Literal["", "present", "adjective"] = ""


class Without(Node):
    modifier: Modifier
    how: Literal["not", "never", "except"]


class Joined(Node):
    conjunction: Literal["and", "or"]
    modifiers: tuple[Modifier, ...]


class Steps(Node):
    """Events in order of time: each took place at or after the first that the one before it allows."""

    word: Word
    steps: tuple[Modifier, ...]


class By(Node):
    """A group; or, beside a `Top`, what is ranked by. `every` is "monthly" before a measure."""

    what: Phrase
    how: Literal["group", "per", "each", "every"]


class Top(Node):
    """The first `count` by the phrase that it modifies, by `scale`, or by a `By` beside it."""

    word: Word
    descending: bool
    count: Word | None = None  # type: ignore[assignment]  # hides `tuple.count`
    scale: str = ""  # also `count` for "most common", and `time` for "latest"
    is_open: bool = False  # with no count, a plural means all in order: "top customers"


class Nth(Node):
    """Among the rows that share an owner, in order of time."""

    word: Word
    place: int
    from_last: bool = False


class Sorted(Node):
    by: Phrase | None
    direction: Literal["", "asc", "desc", "alphabet"] = ""


class Shown(Node):
    items: tuple[Phrase, ...]


class Matching(Node):
    """`op` is contains, starts_with, ends_with; or with no text is_null, true or false."""

    op: str
    word: Word


class Dated(Node):
    """Names the date that periods are on."""

    by: Phrase


class Remark(Node):
    """A word about the whole phrase. Its category is `Remark`, `Measurement` or `Echo`."""

    word: Word


Head = Word | Total | Several | Portion | Computed | Movement | Window | Elapsed | Bands | Given
Modifier = (
    Related
    | Limit
    | When
    | Did
    | Without
    | Joined
    | Steps
    | By
    | Top
    | Nth
    | Sorted
    | Shown
    | Matching
    | Dated
    | Remark
)


class Question(Node):
    phrase: Phrase
    asks: Literal["", "show", "list", "which", "why"] = ""


class Edit(Node):
    """A follow-up.

    `narrow` adds conditions; `replace` swaps a value, period, group, limit or measure; `add` keeps the old
    one too; `remove` takes one off. `phrase` is a new measure, or what to remove.
    """

    action: Literal["narrow", "replace", "add", "remove", "count"]
    modifiers: tuple[Modifier, ...] = ()
    phrase: Phrase | None = None
    instead_of: Phrase | None = None


def words_in(meaning: object) -> Iterator[Word]:
    if isinstance(meaning, Word):
        yield meaning
    elif isinstance(meaning, tuple):
        for part in meaning:
            yield from words_in(part)


def word_of(meaning: object) -> Word:
    """The one that stands for a phrase or modifier."""
    return next(words_in(meaning))


def category_of(phrase: Phrase) -> str:
    """Of its head, if that is one word."""
    return phrase.head.category if isinstance(phrase.head, Word) else ""


def is_measure(phrase: Phrase) -> bool:
    """By its form alone. A column may stand for its sum too, and rows for their count."""
    if isinstance(phrase.head, Several):
        return all(map(is_measure, phrase.head.items))
    is_made = isinstance(phrase.head, Total | Portion | Computed | Movement | Window)
    return is_made or category_of(phrase) in ("Metric", "Money")


def is_time(modifier: Modifier) -> bool:
    if isinstance(modifier, By):
        return category_of(modifier.what) in TIME_UNITS and all(
            isinstance(it, When) for it in modifier.what.modifiers
        )
    return isinstance(modifier, When)


def having(phrase: Phrase, *modifiers: Modifier) -> Phrase:
    return phrase._replace(modifiers=(*phrase.modifiers, *modifiers))


def parted(modifiers: Iterable[T], is_taken: Callable[[T], object]) -> tuple[tuple[T, ...], tuple[T, ...]]:
    """Those that are taken, and the rest."""
    found = [(bool(is_taken(it)), it) for it in modifiers]
    return tuple(it for taken, it in found if taken), tuple(it for taken, it in found if not taken)


def replaced(meaning: T, old: object, new: object) -> T:
    """With `new` wherever that very object `old` stands inside it."""
    if meaning is old:
        return cast(T, new)
    if not isinstance(meaning, tuple):
        return meaning
    parts = [replaced(part, old, new) for part in meaning]
    return cast(T, type(meaning)(*parts) if hasattr(meaning, "_fields") else tuple(parts))


def nodes_in(meaning: object) -> Iterator[object]:
    """It, and all that it is made of."""
    yield meaning
    for part in meaning if isinstance(meaning, tuple) and not isinstance(meaning, Given) else ():
        yield from nodes_in(part)
