"""Sorts the parts into the head, the groups, the measures, the order and the restrictions."""

from dataclasses import dataclass, field
from typing import NamedTuple

from t2sql.catalog.roles import naming
from t2sql.plan.parts import EDGE, NONE, Part, Reading, Rewrite, at, with_inner

_GROUPS = ("model", "column", "unit", "cycle")


class Sorting(NamedTuple):
    by: Part  # with no tag, if the question gives only a direction
    descending: bool


@dataclass
class Frame:
    """Each rule takes out the parts that it uses. What is left must be a restriction."""

    parts: list[Part]
    marks: frozenset[str]  # of the whole question
    ask: str = ""  # which, what, who or when
    listed: bool = False
    distinct: bool = False
    head: list[Part] = field(default_factory=list)  # what each row of the answer is
    shown: list[Part] = field(default_factory=list)  # the columns that it asks to see
    order: list[Sorting] = field(default_factory=list)
    limit: int | None = None
    ranked: bool = False

    def take(self, *tags: str) -> list[Part]:
        taken = [part for part in self.parts if part.tag in tags]
        self.parts = [part for part in self.parts if part.tag not in tags]
        return taken

    def find(self, *tags: str) -> list[Part]:
        return [part for part in self.parts if part.tag in tags]

    def before(self, part: Part) -> Part:
        return at(self.parts, self.parts.index(part) - 1)

    def following(self, part: Part) -> Part:
        return at(self.parts, self.parts.index(part) + 1)

    def earlier(self, part: Part) -> list[Part]:
        return self.parts[: self.parts.index(part)]

    def swap(self, old: Part, *new: Part) -> None:
        index = self.parts.index(old)
        self.parts[index : index + 1] = new

    def swap_everywhere(self, old: Part, new: Part) -> None:
        self.swap(old, new)
        self.order = [Sorting(new if by == old else by, descending) for by, descending in self.order]

    @property
    def groups(self) -> list[Part]:
        return [part for part in self.parts if "grouped" in part.traits]

    @property
    def nouns(self) -> list[Part]:
        """Models, columns and units that have no role yet."""
        return [p for p in self.find(*_GROUPS) if p.traits.isdisjoint(("grouped", "criterion"))]


def basis(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """With a period, "based on the ship date" says which date it is on. Otherwise it is a plain "by"."""
    by, date = parts[index], at(parts, index + 1)
    if (by.tag, by.arg) != ("by", "basis"):
        return None
    timed = any(p.tag in ("period", "unit", "every") for p in with_inner(parts))
    if timed and reading.is_time(date):
        return [date.but("participle", tag="verb", marks=NONE, inner=()), *date.inner], 2
    return [by.but(arg="by")], 1


def idle_by(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A "by", "each" or "across" that opens no group."""
    by, first = parts[index], at(parts, index + 1)
    if by.tag != "by":
        return None
    if first.tag in ("distinct", "by"):
        return [by if first.tag == "distinct" else first.but(marks=by.marks)], 2
    if not first.tag and by.arg == "each" and any(part.tag in _GROUPS for part in parts[:index]):
        return [], 1  # "list the cities and the number of stores in each"
    if by.arg not in ("by", "across"):
        return None
    passive = at(parts, index - 1).tag in ("verb", "link") and first.tag in (
        "rank",
        "scale",
        "threshold",
        "both",
    )
    if passive or first.tag == "condition" or _is_agent(parts, index):
        reading.cost += 0.2 * (first.tag == "condition")
        return [first.but(marks=first.marks | by.marks | {"by"})], 2
    if by.arg == "across" and first.tag == "period":
        return [first.but("combined")], 2
    if (
        by.arg == "across"
        and first.tag == "column"
        and not any(p.tag in ("versus", "breakdown") for p in parts)
    ):
        if not first.has("all") or first.inner:
            raise reading.unfit(by)  # one total, or one for each
        return [], 2
    return None


def grouping(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "By A, B and C". A measure after "by" is what to rank by."""
    by, first = parts[index], at(parts, index + 1)
    if by.tag == "every":
        return [by.but("grouped", tag="unit")], 1
    if by.tag != "by" or (by.arg in ("every", "each") and _is_universal(parts, index)):
        return None
    kind = "each" if by.arg == "every" else by.arg
    if (
        first.tag == "condition"
        and kind == "each"
        and reading.schema.is_entity(first.model)
        and "label" not in first.traits
    ):
        first = first.but(
            tag="model", column="", conditions=(), inner=(first.but("modifier"),)
        )  # "each nurse"
    if kind == "by" and is_criterion(reading, parts, index):
        return [first.but("criterion", marks=frozenset())], 2
    if first.tag not in _GROUPS or (kind == "per" and reading.is_quantity(first)) or "only" in first.marks:
        return None
    if (
        first.tag == "column"
        and at(parts, index - 1).column
        and "participle" in at(parts, index - 1).traits
        and naming.is_time(reading.column(first))
    ):
        return None  # "paid by the due date"
    members = [first.but(marks=by.marks & {"from", "to"})]
    while _continues(reading, at(parts, index + 1 + len(members)), index == 0):
        members.append(parts[index + 1 + len(members)].unmarked())
    return [member.but("grouped", kind) for member in members], len(members) + 1


def _is_universal(parts: list[Part], index: int) -> bool:
    """ "Who ordered every month" is no grouping."""
    verbs = [part for part in parts[:index] if part.tag in ("verb", "link") or part.has("that")]
    relative = any(part.has("that") for part in verbs) or (bool(verbs) and parts[0].arg in ("which", "who"))
    ranks = any(part.tag in ("rank", "scale") for part in parts)
    counts = any(part.tag == "measure" for part in parts[:index])
    return not ranks and (
        (relative and not counts)
        or (
            parts[index].arg == "every"
            and bool(verbs)
            and (relative or at(parts, index - 1).tag in ("verb", "link"))
        )
    )


def _is_agent(parts: list[Part], index: int) -> bool:
    """ "Placed by customers in Peru" and "across all stores" name no group."""
    by, noun, following = parts[index], at(parts, index + 1), at(parts, index + 2)
    if noun.tag != "model" or by.arg not in ("by", "across"):
        return False
    plural = "plural" in noun.traits
    if by.arg == "across":
        return plural and not any(part.tag in ("versus", "breakdown") for part in parts)
    passive = at(parts, index - 1).tag in ("verb", "link")
    described = bool(noun.inner) or (
        following.tag in ("condition", "verb", "not", "threshold")
        and (following.model == noun.model or following.has("that", "with"))
    )
    ranks = any(part.tag in ("rank", "sort") for part in parts) and not passive
    return noun.has("a") or (plural and not ranks and (passive or described))


def is_criterion(reading: Reading, parts: list[Part], index: int) -> bool:
    target = at(parts, index + 1)
    ranks = [at for at, part in enumerate(parts) if part.tag in ("rank", "scale", "sort")]
    measured = any(part.tag == "measure" for part in parts[:index])
    if target.tag == "measure":
        return True
    headed = any(part.tag in _GROUPS and not reading.is_quantity(part) for part in parts[:index])
    if reading.is_quantity(target):
        return not measured and (bool(ranks) or (headed and reading.adds_up(target)))
    open_rank = any(
        parts[at].arg in ("top", "bottom", "best", "worst") or parts[at].tag == "sort" for at in ranks
    )
    return target.tag == "model" and "plural" in target.traits and open_rank and headed


def _continues(reading: Reading, part: Part, leading: bool) -> bool:
    joints = ("and", "also") if leading else ("and", "comma", "also")
    if (
        part.tag not in _GROUPS
        or not (part.has(*joints) and part.only(*joints, "comma"))
        or "only" in part.after
    ):
        return False
    if reading.is_flag(part) and not part.has("and") and "and" not in part.after:
        raise reading.unfit(part)  # "by city, active" may be a group or a filter
    return not reading.is_quantity(part) and not (part.tag == "model" and "plural" in part.traits)


def framed(reading: Reading, parts: list[Part]) -> Frame:
    frame = Frame(parts, frozenset().union(*(part.marks | part.after for part in parts)))
    for ask in frame.find("ask"):
        index = frame.parts.index(ask)
        nouns = (
            p
            for p in frame.parts[index + 1 : index + 4]
            if p.tag not in ("number", "rank", "scale", "distinct")
        )
        noun = next(nouns, EDGE)
        if (
            noun.tag in _GROUPS
            and ask.arg in ("which", "what")
            and at(frame.parts, index + 1).only("of", "all")
        ):
            frame.swap(noun, noun.but("asked"))
        if ask.arg == "what" and noun.tag == "model" and noun.has("do"):
            raise reading.unfit(ask)  # "what did they pay" does not ask for them
        if ask.arg == "where" or (frame.ask and frame.ask != ask.arg and "what" not in (frame.ask, ask.arg)):
            raise reading.unfit(ask)
        frame.ask = ask.arg if ask.arg != "what" or not frame.ask else frame.ask
        if ask.arg not in ("who", "when") or (
            ask.arg == "who" and noun.tag in ("model", "column") and "be" in ask.after
        ):
            frame.parts.remove(ask)
    frame.listed = bool(frame.take("list"))
    for distinct in frame.find("distinct"):
        earlier = frame.earlier(distinct)
        if (
            any(part.tag in (*_GROUPS, "measure", "function") for part in earlier)
            and earlier[-1].tag != "rank"
        ):
            raise reading.unfit(distinct)  # "customers in different cities"
    frame.distinct = bool(frame.take("distinct"))
    return frame
