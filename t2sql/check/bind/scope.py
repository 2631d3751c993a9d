"""What a name can stand for: the fields of the relations in scope."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import exp
from sqlglot.dialects.dialect import NormalizationStrategy

from t2sql.check.syntax.script import get_dialect

UNLISTED = "*"  # in place of a column's name: those columns of a model that nothing lists
OUTSIDE = ""  # in place of a model's name: a relation that is not part of the project
Origin = tuple[str, str]  # a model and its column
Origins = frozenset[Origin]
NO_ORIGINS: Origins = frozenset()
UNPLACED: Origins = frozenset({(OUTSIDE, UNLISTED)})


class Name(NamedTuple):
    """An identifier as it is written. `spelled` makes one."""

    text: str
    quoted: bool
    lower: str

    @staticmethod
    def of(identifier: exp.Expr) -> Name:
        args = identifier.args
        text = args.get("this")
        return spelled(text if type(text) is str else identifier.name, args.get("quoted") or False)

    def identifier(self) -> exp.Identifier:
        """In lower case, with the spelling kept for `Statement.to_sql`."""
        identifier = exp.Identifier(this=self.lower, quoted=self.quoted)
        if self.text != self.lower:
            identifier.meta["spelling"] = self.text
        return identifier


@lru_cache(maxsize=4096)
def spelled(text: str, quoted: bool = False) -> Name:
    return Name(text, quoted, text.lower())


class Field(NamedTuple):
    """A column of a relation."""

    name: Name
    origins: Origins = NO_ORIGINS  # the model columns that its values are made from
    copied: bool = False  # its values are those of its one origin, unchanged
    unresolved: bool = False  # there is no telling which expression gives it
    star: exp.Expr | None = None  # the `*` that selected it
    made_by: exp.Expr | None = None  # the select item that gives it


@dataclass(slots=True)
class Relation:
    fields: dict[str, Field]  # by lower-case name, in order
    # Set if it may have more columns than `fields`: gives the one of that name. The flag says that
    # the column is sure to be there.
    unlisted: Callable[[Name, bool], Field] | None = None
    unlisted_origins: Origins = NO_ORIGINS
    ordered: bool = True  # False: the order of `fields` rests on a star, or on the catalog's listing

    def origins(self) -> Origins:
        return self.unlisted_origins.union(*(each.origins for each in self.fields.values()))


def respell(identifier: exp.Expr, name: Name) -> None:
    """In place, so that it keeps its position in the text."""
    args = identifier.args
    if args["this"] != name.lower:
        identifier.set("this", name.lower)
    if args.get("quoted") != name.quoted:
        identifier.set("quoted", name.quoted)
    if name.lower != name.text:
        identifier.meta["spelling"] = name.text


def opaque_relation(origins: Origins, fields: Iterable[Field] = (), unresolved: bool = True) -> Relation:
    """One that has a column of any name, made from `origins`."""
    listed = {each.name.lower: each for each in fields}
    return Relation(listed, lambda name, _: Field(name, origins, unresolved=unresolved), origins)


class Source:
    """A relation in a FROM clause."""

    __slots__ = ("alias", "fields", "key", "path", "relation")

    def __init__(self, key: str, alias: Name, relation: Relation) -> None:
        self.key = key  # the name that the query knows it by, folded
        self.alias = alias  # its name in the qualified tree
        self.relation = relation
        self.fields = relation.fields  # unless `model as m(a, b)` renames them
        self.path: tuple[str, ...] = ()  # what may come before its name: its database and schema


# One column, or those that USING merged under a FULL JOIN.
Binding = tuple[tuple[Source, Field], ...]


@dataclass(slots=True, eq=False)
class Scope:
    outer: Scope | None
    ctes: dict[str, tuple[int, Relation]]
    sources: list[Source] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)  # aliases in the qualified tree
    merged: dict[str, Binding] = field(default_factory=dict)  # by USING
    twins: dict[str, Binding] = field(default_factory=dict)  # all that an inner join's USING made equal
    merged_away: set[tuple[Source, str]] = field(default_factory=set)
    aliases: dict[str, tuple[exp.Expr, Field]] = field(default_factory=dict)  # of the select list
    clause: str = "from"  # the one being bound
    variables: frozenset[str] = frozenset()  # of list comprehensions

    def chain(self) -> list[Scope]:
        """This one, then those around it."""
        chain = [scope := self]
        while scope.outer:
            chain.append(scope := scope.outer)
        return chain

    def aliases_in_reach(self) -> set[str]:
        return self.taken | self.outer.aliases_in_reach() if self.outer else self.taken

    def columns_named(self, name: str) -> list[Binding]:
        found: list[Binding] = [self.merged[name]] if name in self.merged else []
        for source in self.sources:
            if (each := source.fields.get(name)) and (source, name) not in self.merged_away:
                found.append(((source, each),))
        return found

    def open_sources(self) -> list[Source]:
        return [source for source in self.sources if source.relation.unlisted]


def origins_of(binding: Binding) -> Origins:
    return NO_ORIGINS.union(*(each.origins for _, each in binding))


def possible_origins(name: Name, sources: Iterable[Source]) -> Origins:
    """Of an unlisted column that any of the sources may have."""
    lookups = (source.relation.unlisted for source in sources)
    return NO_ORIGINS.union(*(unlisted(name, False).origins for unlisted in lookups if unlisted))


@cache
def folder(dialect: str) -> Callable[[Name], str]:
    """Gives equal keys to the names that the engine takes for the same."""
    strategy = get_dialect(dialect).normalization_strategy
    # Engines fold ASCII letters only, where `str.lower` would also turn the kelvin sign into a k.
    table = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
    if to_upper := strategy is NormalizationStrategy.UPPERCASE:
        table = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
    quotes_keep_case = to_upper or strategy is NormalizationStrategy.LOWERCASE

    @lru_cache(maxsize=4096)
    def fold(name: Name) -> str:
        return name.text if quotes_keep_case and name.quoted else name.text.translate(table)

    return fold
