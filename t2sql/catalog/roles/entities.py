"""What one row of each model is, and which model is the home of each kind of thing.

`shop__order_details`, `stg_shop__order` and `int_orders` may all hold one row for each order. A question
about orders goes to one of them, their home.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Catalog, Model
from t2sql.language.forms import has_word, name_words, term_key

Words = tuple[str, ...]
KeyBasis = Literal["declared", "name", "none"]

_ROW_IS = re.compile(
    r"\b(?:each|one|a|every) (?:row|record) (?:represents|per|for each|is) ([a-z ]+?)"
    r"(?:[.,;:(]| enriched| with |$)"
)
_MART, _STAGING, _INTERMEDIATE, _RAW = range(4)


class Entity(NamedTuple):
    name: str  # as its model spells it: "order line", "orders"
    home: str
    key: str  # the one column that identifies it; empty if there is none
    key_basis: KeyBasis  # a key that only its name suggests proves nothing: the gate probes it
    others: tuple[str, ...] = ()  # models of the same things that the home stands for
    is_declared: bool = False  # by `t2sql.entity` or the glossary


class Entities:
    def __init__(self, catalog: Catalog) -> None:
        self._named: dict[str, list[Entity]] = defaultdict(list)
        self._of: dict[str, Entity] = {}
        rivals = defaultdict(list)
        for model in catalog.models.values():
            if candidate := _candidate(model):
                rivals[term_key(candidate.words)].append(candidate)
        for key, candidates in rivals.items():
            for entity in _homes(candidates):
                self._named[key].append(entity)
                self._of |= dict.fromkeys((entity.home, *entity.others), entity)

    def __iter__(self) -> Iterator[Entity]:
        return (entity for found in self._named.values() for entity in found)

    def named(self, words: Sequence[str]) -> tuple[Entity, ...]:
        """More than one is an ambiguity, such as the accounts of two source systems."""
        return tuple(self._named.get(term_key(words), ()))

    def of(self, model: str) -> Entity | None:
        """What its rows are, whether or not it is their home."""
        return self._of.get(model)

    def referred_to(self, model: str, column: str) -> Entity | None:
        """The entity that a column such as `account_id` is named for, if it can be only one."""
        words = name_words(column)
        if len(words) < 2 or not has_word(words[-1:], "keys"):
            return None
        keyed = [entity for entity in self.named(words[:-1]) if _same_key(entity.key, words)]
        own = [entity for entity in keyed if source_system(entity.home) == source_system(model)]
        found = own or [e for e in keyed if not (source_system(e.home) and source_system(model))]
        return found[0] if len(found) == 1 else None


def entities_of(catalog: Catalog) -> Entities:
    return catalog.derived("entities", lambda: Entities(catalog))


def source_system(model: str) -> str:
    """`crm` for `stg_crm__accounts` and `crm__account_overview`. Empty if the name gives none."""
    prefix = name_words(model.rpartition("__")[0])
    return " ".join(prefix[has_word(prefix[:1], "model_affixes") :])


class _Candidate(NamedTuple):
    model: Model
    words: Words
    key: str
    key_basis: KeyBasis
    is_plainly_named: bool = True

    @property
    def rank(self) -> tuple[bool, int, bool]:
        return not self.model.entity, _layer(self.model), not self.is_plainly_named


def _candidate(model: Model) -> _Candidate | None:
    words = name_words(model.entity) or naming.model_words(model)
    if not words or not model.relation or model.is_time_spine or naming.is_old_version(model):
        return None
    if not model.entity and len(words) > 1:
        if has_word(words[-1:], "scratch_suffixes"):
            return None
        key, basis = _key(model, words[:-1])
        # `order_details` may be the orders, enriched, or their lines. Only its key or description can tell.
        if has_word(words[-1:], "enriched_suffixes") and _same_key(key, (*words[:-1], *name_words(key)[-1:])):
            said = _ROW_IS.search(model.description.lower())
            if basis == "declared" or (said and _ends_with(name_words(said[1]), words[:-1])):
                return _Candidate(model, words[:-1], key, basis, is_plainly_named=False)
    return _Candidate(model, words, *_key(model, words))


def _key(model: Model, subject: Words) -> tuple[str, KeyBasis]:
    named = [
        column
        for column in model.columns
        if column.endswith(("id", "key"))
        and has_word(words := name_words(column)[-1:], "keys")
        and _same_key(column, (*subject, *words))
    ]
    keys = [key.columns for key in model.keys if key.proves and not key.where]
    single = [min(key) for key in keys if len(key) == 1]
    if single:
        return next((column for column in named if column in single), single[0]), "declared"
    if named and not model.keys and model.kind != "snapshot" and not naming.version_columns(model):
        return max(named, key=len), "name"
    return "", "none"


def _same_key(key: str, reference: Words) -> bool:
    """`account_id` refers to a key named `account_id` or `id`."""
    words = name_words(key)
    return (
        bool(words) and words[-1] == reference[-1] and term_key(words[:-1]) in ("", term_key(reference[:-1]))
    )


def _ends_with(words: Words, tail: Words) -> bool:
    return term_key(words[-len(tail) :]) == term_key(tail)


def _layer(model: Model) -> int:
    """An intermediate model is a step in some calculation, and may hold only some of the things."""
    if not naming.is_staging(model):
        return _MART
    said = (*name_words(model.name)[:1], model.domain)
    if model.kind != "model" or has_word(said[:1], "raw_layers"):
        return _RAW
    return _INTERMEDIATE if has_word(said, "intermediate_layers") else _STAGING


def _homes(candidates: list[_Candidate]) -> list[Entity]:
    homes: list[tuple[_Candidate, list[str]]] = []
    for each in sorted(candidates, key=lambda it: (it.rank, -len(it.model.columns), it.model.name)):
        if (others := next((others for home, others in homes if _stands_for(home, each)), None)) is None:
            homes.append((each, []))
        else:
            others.append(each.model.name)
    return [
        Entity(" ".join(it.words), it.model.name, it.key, it.key_basis, tuple(others), bool(it.model.entity))
        for it, others in homes
    ]


def _stands_for(home: _Candidate, other: _Candidate) -> bool:
    """Two marts that both have the thing's own name are rivals, and so are two source systems."""
    if home.model.entity:
        return not other.model.entity
    systems = {source_system(it.model.name) for it in (home, other)} - {""}
    if len(systems) > 1:
        return False
    return home.rank < other.rank or not other.is_plainly_named
