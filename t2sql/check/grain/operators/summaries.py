"""Shrinks what was derived for a CTE or a model to what a query over it can use."""

from collections.abc import Iterator, Sequence
from functools import cache

from t2sql.check.grain.algebra.chase import Chase, single_bits
from t2sql.check.grain.algebra.facts import Facts, Reason, Rule, all_of, holds, reasons_of
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.relation import Move, Owner, Relation, Template, Term, Value, with_guessed_key
from t2sql.check.grain.operators.overlaps import MAX_FILTERS

# Without a bound, fifty CTEs that each read the last one twice would have 2**50 rules.
MAX_RULES = 4000
_MAX_TERMS = 8
_MAX_KEYS = 4
_MAX_ORIGINS = 4


def as_one_table(facts: Facts, relation: Relation, name: str) -> Relation:
    """Gives the relation a row identity of its own."""
    owner = Owner(facts.bit(), name)
    facts.equate(owner.row, relation.row)
    return relation._replace(row=owner.row, units=(owner,), present=0, reads=0)


def with_own_values(facts: Facts, relation: Relation) -> Relation:
    """Values that occur once each now belong to the relation's own rows. The others keep their owners."""
    own = relation.units[0]
    summing = Judge(facts, 0, relation.row, (), opens_totals=True, minds_flaws=True)
    plain = Judge(facts, 0, relation.row, ())

    def settled(term: Term) -> Term:
        alone = term._replace(rate=False)
        if term.zero or not term.owners:
            return term._replace(owners=() if term.zero else (own,), tally=not term.zero, given=0)
        if summing.owners(alone) is not None:
            return term._replace(owners=(own,), given=0)
        if not term.tally and (owners := plain.owners(alone)):
            return term._replace(owners=(owners[0]._replace(row=own.row, name=own.name),))
        return term

    def column(value: Value) -> Value:
        terms = tuple(dict.fromkeys(map(settled, value.terms)))
        if len(terms) > _MAX_TERMS:
            others = [term for term in terms if term.owners != (own,) and not term.zero]
            owner = Owner(facts.bit(), own.name, "unknown")
            terms = (Term((own,)), *others) if len(others) < _MAX_TERMS else (Term((owner,)),)
        return value._replace(terms=terms)

    columns = {name: column(value) for name, value in relation.columns.items()}
    filters = [
        each._replace(owner=own.row)
        for each in relation.filters
        if facts.implies(each.owner, own.row) and not facts.implies(0, own.row)
    ]
    rest = relation.rest and column(relation.rest)
    return relation._replace(columns=columns, rest=rest, filters=(*relation.filters, *filters)[-MAX_FILTERS:])


def summarised_cte(facts: Facts, relation: Relation, name: str) -> Template:
    is_small = len(facts.rules) <= MAX_RULES
    if is_small and all(len(v.terms) <= 2 * _MAX_TERMS for v in relation.columns.values()):
        return Template(facts, relation._replace(present=0, reads=0))
    result = with_own_values(facts, as_one_table(facts, relation, name))
    if is_small:
        return Template(facts, result._replace(units=relation.units))
    countable = Judge(facts, 0, relation.row, relation.units).owners(Term()) is not None
    facts, result = summarised(facts, result)
    if not countable:
        result = result._replace(units=(Owner(facts.bit(), name, "unknown"),))
    if result.unkeyed:
        result = with_guessed_key(facts, result, Reason(f"No key of {name} is known."))
    return Template(facts, result)


def summarised(facts: Facts, relation: Relation, guesses: Sequence[Rule] = ()) -> Template:
    """Keeps the rules between the relation's own bits that a query may need. Forgetting is sound.

    Of the guesses it keeps only `guesses`.
    """
    relation = _without_trees(relation)
    values = [*relation.columns.values(), *filter(None, [relation.rest])]
    kept = all_of(map(used_bits, values)) | used_bits(relation)
    kept |= all_of(need | gives for need, gives, _ in guesses)
    periods = {}
    for (moment, unit), bit in facts.periods.items():  # A finer period comes before a coarser one.
        if holds(moment, kept):
            periods[moment, unit] = bit
            kept |= bit
    places = {bit: 1 << at for at, bit in enumerate(single_bits(kept))}

    @cache
    def move(bits: int) -> int:
        return all_of([places[bit] for bit in single_bits(bits & kept)])

    summary = Facts()
    summary.size = len(places)
    starts = [*_starts(relation), *periods.values()]
    for (need, why), gives in _Projection(facts.chase(), kept, relation).rules(starts, facts.rules).items():
        summary.add(move(need), move(gives), *why)
    summary.guesses = [(move(need), move(gives), why) for need, gives, why in guesses]
    summary.periods = {(move(moment), unit): move(bit) for (moment, unit), bit in periods.items()}
    return Template(summary, _moved(relation, move))


def keys_of(chase: Chase, columns: dict[str, int], row: int) -> Iterator[list[str]]:
    """Each lacks a column of those before it."""
    columns = dict(columns)
    for _ in range(_MAX_KEYS):
        if (key := chase.key(columns, row)) is None:
            return
        yield key
        if not key:
            return
        del columns[key[-1]]


class _Projection:
    """What each of some sets of bits implies among the bits that are kept."""

    def __init__(self, always: Chase, kept: int, relation: Relation) -> None:
        self.always, self.kept, self.relation = always, kept, relation
        self.tested = always.declared()  # true of any two rows, but only by a test such as not_null
        self.found: dict[tuple[int, tuple[Reason, ...]], int] = {}
        self.reach: dict[int, int] = {}
        values = relation.columns.values()
        self.owners = {owner.row for value in values for term in value.terms for owner in term.owners}

    def rules(self, starts: list[int], rules: list[Rule]) -> dict[tuple[int, tuple[Reason, ...]], int]:
        always, row = self.always, self.relation.row
        self.found[0, ()] = always.known & self.kept & ~self.tested
        for bit in single_bits(self.tested & self.kept):
            self._note(0, reasons_of(always.trace(bit, always.known & ~self.tested)[0]), bit)
        for start in (row, *starts):
            self._follow(start)
        for start in (*self._keys(), *self._meetings(rules)):
            self._follow(start)
        return self.found

    def _follow(self, start: int) -> None:
        always, row = self.always, self.relation.row
        start &= ~always.known
        if not start & always.watched or start in self.reach:
            return
        # An owner's row comes with many conditions, and each adds little to what the row gives.
        first = next((bit for bit in single_bits(start) if bit in self.owners), 0) if start != row else row
        chase = always.given(first).until(start, row)
        self.reach[start] = chase.known
        news = chase.known & self.kept & ~always.known & ~start
        if start & (start - 1):
            news &= ~all_of(self.reach.get(bit, 0) for bit in single_bits(start))
        if news & row:
            self._explained(chase, start, news & row)
            news &= ~self.reach.get(row & ~always.known, 0) & ~row
        if declared := news & chase.declared(self.tested, always):
            self._explained(chase, start, declared)
        self._note(start, (), news & ~declared)

    def _explained(self, chase: Chase, start: int, goal: int) -> None:
        """A kept bit that a test gives becomes a need: the query may have it without that test."""
        stop = start | (self.always.known & (self.kept | ~self.tested))
        used, reached = chase.trace(goal, stop)
        self._note(start | (reached & self.tested), reasons_of(used), goal)

    def _note(self, need: int, why: tuple[Reason, ...], gives: int) -> None:
        if gives:
            self.found[need, why] = self.found.get((need, why), 0) | gives

    def _keys(self) -> Iterator[int]:
        """The columns that identify the relation's rows, or the rows that own one of its values."""
        columns = self.relation.columns
        for bits in (
            {name: value.same | value.filled for name, value in columns.items()},
            {name: value.same for name, value in columns.items()},
        ):
            keys = list(keys_of(self.always, bits, self.relation.row))
            yield from (all_of(bits[name] for name in key) for key in keys)
            if not keys:
                break
        same = {name: value.same for name, value in columns.items()}
        tags = [watch.gives for value in columns.values() for watch in value.watches if watch.column == "tag"]
        for branch in tags[:_MAX_KEYS]:  # One branch of a UNION may have a key that the whole has not.
            for key in keys_of(self.always.given(branch), same, self.relation.row):
                yield branch | all_of(same[name] for name in key)
        for term in dict.fromkeys(term for value in columns.values() for term in value.terms):
            for owner in term.owners:
                if owner.key:
                    yield all_of(same.get(name, 0) for name in owner.key) | owner.given | term.given

    def _meetings(self, rules: list[Rule]) -> Iterator[int]:
        """For each rule that tells a row from several bits, kept bits that give those."""
        rows = self.reach.get(self.relation.row & ~self.always.known, 0)
        narrowest = sorted(self.reach, key=lambda start: self.reach[start].bit_count())
        narrowest = [start for start in narrowest if not holds(self.relation.row, self.reach[start])]
        identities = _row_bits(self.relation, rules)
        reached, unknown = self.kept | all_of(self.reach[each] for each in narrowest), ~self.always.known
        for need, gives, why in rules:
            if (why or gives & identities) and gives & rows and (need := need & unknown) & (need - 1):
                if need & ~reached:
                    continue
                start = need & self.kept
                for bit in single_bits(need & ~self.kept):
                    if not (giver := next((each for each in narrowest if self.reach[each] & bit), 0)):
                        break
                    start |= giver
                else:
                    yield start


def _row_bits(relation: Relation, rules: list[Rule]) -> int:
    """The relation's row, and the rows that it is made of."""
    parts = all_of(need for need, gives, why in rules if gives == relation.row and not why)
    owners = (owner for value in relation.columns.values() for term in value.terms for owner in term.owners)
    return relation.row | parts | all_of(owner.row for owner in owners)


def _without_trees(relation: Relation) -> Relation:
    """Drops what points into the SQL's tree."""
    columns = {
        name: value._replace(origins=(*value.origins[:1], *value.origins[1 - _MAX_ORIGINS :]))
        if len(value.origins) > _MAX_ORIGINS
        else value
        for name, value in relation.columns.items()
    }
    filters = tuple(each for each in relation.filters if each.is_on_a_column)
    return relation._replace(columns=columns, filters=filters, scope=None, union=None)


def used_bits(holder: Value | Relation) -> int:
    """For a relation, without those of its columns."""
    found = []

    def note(bits: int) -> int:
        found.append(bits)
        return bits

    holder.moved(note)
    return all_of(found)


def _starts(relation: Relation) -> Iterator[int]:
    """Single bits come before the sets that hold them."""
    values = [*relation.columns.values(), *filter(None, [relation.rest])]
    for value in values:
        yield from (value.same, value.filled, value.empty, value.same | value.filled)
        yield from (origin.row for origin in value.origins)
        yield from (watch.gives | watch.given for watch in value.watches)
    for term in dict.fromkeys(term for value in values for term in value.terms):
        yield term.given
        for owner in term.owners:
            for each in (owner, *owner.parts):
                if each.row != relation.row:
                    yield from (each.row, each.row | each.given | owner.given | term.given)
                if each.trait == "inner":
                    yield each.unless


def _moved(relation: Relation, move: Move) -> Relation:
    columns = {name: value.moved(move) for name, value in relation.columns.items()}
    return relation.moved(move)._replace(columns=columns, rest=relation.rest and relation.rest.moved(move))
