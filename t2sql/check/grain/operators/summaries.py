"""Shrinks what was derived for a CTE or a model to what a query over it can use."""

from collections.abc import Iterator

from t2sql.check.grain.algebra.facts import Facts, Reason, all_of, holds
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.keys import minimal_key
from t2sql.check.grain.algebra.relation import Move, Owner, Relation, Template, Term, Value, with_guessed_key
from t2sql.check.grain.operators.overlaps import MAX_FILTERS

# Without a bound, fifty CTEs that each read the last one twice would have 2**50 rules.
MAX_RULES = 1200
_MAX_TERMS = 8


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
            return term._replace(owners=() if term.zero else (own,), tally=not term.zero)
        if summing.owners(alone) is not None:
            return term._replace(owners=(own,))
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
    if len(facts.rules) <= MAX_RULES and all(
        len(v.terms) <= 2 * _MAX_TERMS for v in relation.columns.values()
    ):
        return Template(facts, relation._replace(present=0, reads=0))
    countable = Judge(facts, 0, relation.row, relation.units).owners(Term()) is not None
    facts, result = summarised(facts, with_own_values(facts, as_one_table(facts, relation, name)))
    if not countable:
        result = result._replace(units=(Owner(facts.bit(), name, "unknown"),))
    if result.unkeyed:
        result = with_guessed_key(facts, result, Reason(f"No key of {name} is known."))
    return Template(facts, result)


def summarised(facts: Facts, relation: Relation) -> Template:
    """Keeps the rules between the relation's own bits that joins are likely to need. Forgetting is sound."""
    relation = relation._replace(
        filters=(),
        scope=None,
        columns={name: value._replace(origins=value.origins[:1]) for name, value in relation.columns.items()},
    )
    kept = _used_bits(relation)
    places = {bit: 1 << at for at, bit in enumerate(_bits(kept))}

    def move(bits: int) -> int:
        return all_of(places[bit] for bit in _bits(bits & kept))

    summary = Facts()
    summary.size = len(places)
    always = facts.closure(0)
    summary.add(0, move(always))
    for start in _starts(facts, relation, kept):
        known = facts.closure(start | always)
        if holds(relation.row, known) and start != relation.row:
            summary.add(move(start), move(relation.row), *facts.reasons(start, relation.row))
            known &= ~facts.closure(relation.row | always)
        summary.add(move(start), move(known & ~always))
    summary.guesses = [
        (move(need), move(gives), why) for need, gives, why in facts.guesses if holds(need | gives, kept)
    ]
    return Template(summary, _moved(relation, move))


def _used_bits(relation: Relation) -> int:
    found = []

    def note(bits: int) -> int:
        found.append(bits)
        return bits

    _moved(relation, note)
    return all_of(found)


def _starts(facts: Facts, relation: Relation, kept: int) -> list[int]:
    values = [*relation.columns.values(), *filter(None, [relation.rest])]
    starts = [relation.row, *(need for need, gives, why in facts.rules if why and holds(need, kept))]
    for value in values:
        starts += [value.same, value.same | value.filled, value.empty]
        for term in value.terms:
            starts += [
                o.row | o.given | owner.given | term.given
                for owner in term.owners
                for o in (owner, *owner.parts)
            ]
    for strict in (True, False):
        key = minimal_key(facts, relation.columns, relation.row, nulls_distinct=not strict) or ()
        starts.append(
            all_of(relation.columns[n].same | (0 if strict else relation.columns[n].filled) for n in key)
        )
    return [start for start in dict.fromkeys(starts) if start]


def _moved(relation: Relation, move: Move) -> Relation:
    columns = {name: value.moved(move) for name, value in relation.columns.items()}
    return relation.moved(move)._replace(columns=columns, rest=relation.rest and relation.rest.moved(move))


def _bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest
        bits ^= lowest
