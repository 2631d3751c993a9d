"""A relation as the prover sees it: values, the rows that own them, and its own row identity.

Every `int` here is a conjunction of the bits in `facts.py`.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Column, ColumnKind
from t2sql.check.grain.algebra.facts import Facts, Reason
from t2sql.check.grain.algebra.ranges import Range
from t2sql.check.report import Cause

if TYPE_CHECKING:
    from t2sql.check.grain.algebra.scope import Scope

Move = Callable[[int], int]
# Of the findings on an aggregate that may take a row twice.
RepeatCode = Literal[
    "fan-out",
    "carried-value",
    "chasm",
    "merged-amounts",
    "overlapping-union",
    "resummed-total",
    "inflated-column",
    "unproven",
]
Flag = Literal["", "yes", "maybe"]
Trait = Literal[
    "row",  # of a table
    "group",  # of a GROUP BY or a window partition
    "statistic",  # a group's average or the like: a yardstick for other values, not an amount
    "distinct",  # a value that COUNT(DISTINCT) counted
    "running",  # a row under a running total
    "overlap",  # a row that is in two branches of a UNION ALL
    "inner",  # a row that a model's own aggregate is not proved to take once
    "unknown",  # the SQL doesn't tell which row it is
]


class Flaw(NamedTuple):
    """A value that was already wrong before the aggregate that reads it."""

    code: RepeatCode
    text: str
    causes: tuple[Cause, ...] = ()  # in the model that made it


class Owner(NamedTuple):
    """The rows that a value belongs to."""

    row: int  # the two rows carry the same owner
    name: str
    trait: Trait = "row"
    given: int = 0  # holds wherever the owner is present
    absent: tuple[int, ...] = ()  # the ways in which an outer join leaves it out
    parts: tuple["Owner", ...] = ()  # for a total: the rows that were added up
    unless: int = 0  # for "overlap": the two rows come from one branch. For "inner": they are one input row
    flaw: Flaw | None = None
    path: tuple[str, ...] = ()  # the aliases that lead to it, outermost first
    key: tuple[str, ...] | None = None  # the columns that identify it at the end of `path`

    def moved(self, move: Move, alias: str | None = None) -> "Owner":
        return Owner(
            move(self.row),
            self.name,
            self.trait,
            move(self.given),
            self.absent and tuple(map(move, self.absent)),
            self.parts and tuple(part.moved(move, alias) for part in self.parts),
            move(self.unless),
            self.flaw,
            (alias, *self.path) if alias else self.path,
            self.key,
        )


class Term(NamedTuple):
    """One summand of a value. It enters a group once if any of its factors' `owners` does."""

    owners: tuple[Owner, ...] = ()  # none: a constant, which belongs to the rows at hand
    given: int = 0  # holds wherever the term is not NULL or left out by a CASE
    columns: frozenset[tuple[str, str]] = frozenset()  # the (table, column) pairs that it started from
    tally: bool = False  # a constant that counts rows: `owners` are all the tables that were joined
    rate: bool = False  # declared non-additive: it may enter once for each row of the join
    zero: bool = False
    negated: bool = False
    share: bool = False  # divided by a count, so perhaps meant once for each row that was counted
    flag: Flag = ""  # it is 0 or 1, so in a product it only picks rows

    def moved(self, move: Move, alias: str | None = None) -> "Term":
        owners = tuple([owner.moved(move, alias) for owner in self.owners])
        return Term(owners, move(self.given), *self[2:])


class Watch(NamedTuple):
    """A filter that unlocks more facts, such as the `where` of a test."""

    condition: exp.Expr
    column: str  # what `condition` calls the value that carries this watch
    gives: int
    given: int = 0


class Origin(NamedTuple):
    """A model's column that a value is an unchanged copy of."""

    model: str
    column: str
    row: int


class Witness(NamedTuple):
    """For `max(key)`: a column of the model's row that has this key, and the group key that equals it."""

    model: str
    key: str
    column: str
    same: int


class Value(NamedTuple):
    same: int  # the two rows agree on it, NULL counting as a value
    filled: int  # it is NULL in neither
    terms: tuple[Term, ...] = ()
    type: str | None = None
    empty: int = 0  # what follows if it is NULL in both
    watches: tuple[Watch, ...] = ()
    origins: tuple[Origin, ...] = ()  # the nearest last
    range: Range | None = None  # for a literal, a rank or a tag: the values that it can have
    starts: str = ""  # the period of which it is always the first instant, such as "MONTH"
    spread: int = 0  # for `count(*) over (partition by ..)` or 1 over it: the rows that it counts
    witnesses: tuple[Witness, ...] = ()
    made_of: tuple[Range | None, ...] = ()  # for a surrogate key: the range of each of its ingredients

    @property
    def kind(self) -> ColumnKind:
        return kind_of_type(self.type)

    def moved(self, move: Move, alias: str | None = None) -> "Value":
        return Value(
            move(self.same),
            move(self.filled),
            tuple([term.moved(move, alias) for term in self.terms]),
            self.type,
            move(self.empty),
            self.watches
            and tuple(Watch(w.condition, w.column, move(w.gives), move(w.given)) for w in self.watches),
            self.origins and tuple(Origin(o.model, o.column, move(o.row)) for o in self.origins),
            self.range,
            self.starts,
            move(self.spread),
            self.witnesses and tuple(each._replace(same=move(each.same)) for each in self.witnesses),
            self.made_of,
        )

    def rows_of(self, model: str, column: str) -> set[int]:
        """The rows of the model in which this value is that column."""
        return {each.row for each in self.origins if (each.model, each.column) == (model, column)}

    def given(self, bits: int) -> tuple[Term, ...]:
        """Its terms, for use where `bits` hold."""
        return tuple(term._replace(given=term.given | bits) for term in self.terms) if bits else self.terms


class Filter(NamedTuple):
    """A condition that all rows of a relation meet, kept to show that UNION ALL branches are disjoint."""

    subject: Hashable  # equal for the same column or expression in two branches
    range: Range
    same: int
    owner: int  # the row that alone decides whether it is met

    @property
    def is_on_a_column(self) -> bool:
        """Its subject is a model and one of its columns."""
        return isinstance(self.subject, tuple) and isinstance(self.subject[0], str)


class Union(NamedTuple):
    node: exp.SetOperation
    branches: tuple["Relation", ...]
    same_branch: int  # the two rows come from one of them
    chosen: int = 0  # for each branch, the bit that says that both come from it


class Relation(NamedTuple):
    columns: dict[str, Value]
    row: int  # the two rows are one row
    units: tuple[Owner, ...]  # the tables that were joined: `count(*)` counts the finest
    rest: Value | None = None  # stands for any column that is not listed
    unkeyed: int = 0  # turns on the guesses at the keys of its tables that have none
    present: int = 0  # for a correlated query: what to assert where its rows are known to exist
    reads: int = 0  # and the two rows agree on all that it reads from outside
    whole: str | None = None  # the model of which it has every row
    filters: tuple[Filter, ...] = ()
    scope: "Scope | None" = None  # of the SELECT that it comes from, for findings and fixes
    union: Union | None = None  # likewise. The bits in these two stay as they are when the relation moves

    def moved(self, move: Move, alias: str | None = None) -> "Relation":
        """Leaves `columns` and `rest` as they are: models are wide, so those move when they are read."""
        return self._replace(
            row=move(self.row),
            units=tuple(unit.moved(move, alias) for unit in self.units),
            unkeyed=move(self.unkeyed),
            filters=tuple(Filter(f.subject, f.range, move(f.same), move(f.owner)) for f in self.filters),
        )


class Template(NamedTuple):
    """A CTE or a model: derived once, and instantiated wherever it is named."""

    facts: Facts
    relation: Relation


@lru_cache(maxsize=1024)
def kind_of_type(name: str | None) -> ColumnKind:
    return Column("", name).kind


def column_of(facts: Facts, owner: Owner, table: str = "", name: str = "") -> Value:
    """A new column of `owner`'s rows."""
    value = Value(facts.bit(), facts.bit(), (Term((owner,), columns=frozenset({(table, name)})),))
    facts.add(owner.row, value.same)
    return value


def unlisted(facts: Facts, rest: Value, name: str) -> Value:
    """One of the columns that `rest` stands for."""
    terms = [t._replace(columns=frozenset([(table, name) for table, _ in t.columns])) for t in rest.terms]
    value = Value(facts.bit(), facts.bit(), tuple(terms))
    facts.add(rest.same, value.same)
    facts.add(value.filled, rest.filled)
    return value


def table(facts: Facts, name: str) -> Relation:
    """Rows that own all of their columns, and have no known key."""
    owner = Owner(facts.bit(), name)
    return Relation({}, owner.row, (owner,), column_of(facts, owner, name))


def with_guessed_key(facts: Facts, relation: Relation, reason: Reason) -> Relation:
    switch = facts.bit()
    facts.guess(switch, relation.row, reason)
    return relation._replace(unkeyed=switch)


def unmodelled(facts: Facts, name: str) -> Relation:
    """The result of a construct that has no rule here: neither its key nor its owners are known."""
    relation = table(facts, name)._replace(rest=unknown_value(facts, name))
    return with_guessed_key(facts, relation, Reason(f"The keys of {name} are not derived."))


def unknown_value(facts: Facts, name: str) -> Value:
    return column_of(facts, Owner(facts.bit(), name, "unknown"), name)


def renamed(relation: Relation, names: list[str]) -> Relation:
    """By position."""
    columns = list(relation.columns.items())
    named = [(new, value) for new, (_, value) in zip(names, columns, strict=False)]
    return relation._replace(columns=dict(named + columns[len(names) :]))


def unique(owners: Iterable[Owner]) -> tuple[Owner, ...]:
    return tuple(dict.fromkeys(owners))
