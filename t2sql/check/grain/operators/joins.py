"""The FROM clause: inner, outer, semi and anti joins."""

from dataclasses import dataclass, field

from sqlglot import exp

from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.facts import Reason, all_of
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import Owner, Value
from t2sql.check.grain.algebra.scope import Link, Scope, Side, Source
from t2sql.check.grain.operators.sources import source_of
from t2sql.check.grain.ownership.conditionals import alternatives
from t2sql.check.grain.ownership.dates import shared_start
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.latest import assume_no_later_row
from t2sql.check.grain.ownership.predicates import assume, equality, when
from t2sql.check.syntax.conditions import tables_in


@dataclass
class Joined:
    """Some sources, joined."""

    sources: list[Source] = field(default_factory=list)
    row: int = 0
    units: tuple[Owner, ...] = ()
    present: int = 0  # to assert for the lateral ones, where these rows exist
    reads: int = 0  # by the lateral ones

    @property
    def aliases(self) -> set[str]:
        return {source.alias for source in self.sources}

    def __add__(self, other: "Joined") -> "Joined":
        sources, units = self.sources + other.sources, self.units + other.units
        return Joined(
            sources, self.row | other.row, units, self.present | other.present, self.reads | other.reads
        )


def read_from(select: exp.Expr, scope: Scope) -> None:
    from_ = select.args.get("from_")
    if from_ is None:
        return
    joined = _joined(from_.this, select.args.get("joins") or [], scope)
    for lateral in select.args.get("laterals") or ():
        joined = _join(joined, _item(lateral, scope), exp.Join(), scope)
    scope.facts.add(0, joined.present)
    scope.row, scope.units = joined.row, joined.units


def _joined(first: exp.Expr, joins: list[exp.Join], scope: Scope) -> Joined:
    # A comma binds more loosely than JOIN: in `a, b right join c` only b is optional.
    before, joined = Joined(), _item(first, scope)
    reaches_back = any(join.side in ("RIGHT", "FULL") or join.method == "POSITIONAL" for join in joins)
    for join in joins:
        right = _item(join.this, scope)
        if reaches_back and not any(value for name, value in join.args.items() if name != "this"):
            before, joined = before + joined, right
        else:
            joined = _join(joined, right, join, scope)
    return before + joined


def _item(node: exp.Expr, scope: Scope, *, with_joins: bool = True) -> Joined:
    if with_joins and node.args.get("joins"):
        outside = scope.link.detach()
        joined = _item(node, scope, with_joins=False)
        for join in node.args["joins"]:
            joined = _join(joined, _item(join.this, scope), join, scope)
        joined.present |= scope.link.detach() | outside
        return joined
    if isinstance(node, exp.Subquery) and not node.alias and not node.args.get("pivots"):
        return _item(node.this, scope)
    source = source_of(node, scope)
    scope.sources[source.alias] = source
    relation = source.relation
    scope.unkeyed |= relation.unkeyed
    scope.filters += relation.filters
    return Joined([source], relation.row, relation.units, relation.present, relation.reads)


def _join(left: Joined, right: Joined, join: exp.Join, scope: Scope) -> Joined:
    on, lateral = join.args.get("on"), right.sources[0].node
    if join.kind in ("SEMI", "ANTI"):
        return _filtered(left, right, join, scope)
    side = join.side or ("FULL" if join.method == "POSITIONAL" else "")
    if isinstance(lateral, exp.Lateral) and (
        lateral.args.get("outer") or lateral.args.get("cross_apply") is False
    ):
        side = "LEFT"
    if join.method == "ASOF" or join.args.get("match_condition"):
        side = side or ("LEFT" if join.args.get("match_condition") else "")
        if side in ("", "LEFT"):
            scope.facts.add(left.row | scope.link.fixed, right.row)
    if not side:
        assume(on, scope)
        return left + right
    return _outer(left, right, join, side, scope)


def _filtered(left: Joined, right: Joined, join: exp.Join, scope: Scope) -> Joined:
    kept, tested = (right, left) if join.side == "RIGHT" else (left, right)
    on = join.args.get("on") or exp.true()
    if join.kind == "SEMI":  # Each row has a witness, and the condition holds of those.
        assume(on, scope)
        kept.present |= tested.present
    else:
        when(on, scope)
        assume_no_later_row(join.this, on, scope, 0)
    for alias in tested.aliases:
        del scope.sources[alias]
    return kept


def _outer(left: Joined, right: Joined, join: exp.Join, kind: str, scope: Scope) -> Joined:
    facts, on = scope.facts, join.args.get("on")
    optional = [each for each, name in ((left, "RIGHT"), (right, "LEFT")) if kind in (name, "FULL")]
    sides = [Side(facts, each.row) for each in optional]
    if kind != "LEFT":
        left.present |= scope.link.detach()
    link = Link(facts, scope)
    facts.equate(link.present, all_of(side.present for side in sides))
    for each, side, other in zip(optional, sides, sides[::-1], strict=True):
        link.guards |= dict.fromkeys(each.aliases, 0 if other is side else other.present)
    assume(on, Scope(scope.derivation, link, scope.node, is_join_condition=True))
    for each, side, other in zip(optional, sides, sides[::-1], strict=True):
        # Whether a row finds a match depends only on what the join reads from it.
        kept, has_kept = right if each is left else left, 0 if other is side else other.present
        reads = all_of(bits for alias, bits in link.reads.items() if alias not in each.aliases) | each.reads
        if not join.method and not join.args.get("match_condition"):
            facts.add(has_kept | reads, side.same)
        facts.add(has_kept | kept.row | scope.link.fixed | _outer_reads(link, left, right), side.same)
        facts.add(side.present, each.present)
        if other is not side:
            facts.add(side.absent, other.present)
    if join.method == "POSITIONAL":
        facts.add(sides[0].present | left.row, right.row)
        facts.add(sides[1].present | right.row, left.row)
    merged = _merged_keys(on, left, sides, scope) if kind == "FULL" else {}
    if kind != "FULL" and len(optional[0].sources) == 1:
        _match_by_relationship(on, optional[0], sides[0], scope)
        assume_no_later_row(optional[0].sources[0].node, on, scope, sides[0].absent)
    for each, side in zip(optional, sides, strict=True):
        _make_optional(each, side, scope)
    scope.merged |= merged
    return left + right


def _outer_reads(link: Link, left: Joined, right: Joined) -> int:
    inside = left.aliases | right.aliases | {""}
    return all_of(bits for alias, bits in link.reads.items() if alias not in inside)


def _make_optional(joined: Joined, side: Side, scope: Scope) -> None:
    for source in joined.sources:
        source.sides.append(side)
    scope.forget(joined.aliases)
    for key, value in scope.merged.items():
        if any(tables_in(leaf) & joined.aliases for leaf in key):
            scope.merged[key] = side.value(value)
    joined.row |= side.same
    joined.units = tuple(map(side.unit, joined.units))
    joined.present = 0


def _merged_keys(
    on: exp.Expr | None, left: Joined, sides: list[Side], scope: Scope
) -> dict[frozenset[exp.Expr], Value]:
    """After `a full join b on a.k = b.k`, `coalesce(a.k, b.k)` is a key if both were."""
    facts, merged, whole = scope.facts, {}, 0
    pairs = [equality(part) for part in simple_conditions(on)]
    for (one, other), null_safe in filter(None, pairs):
        in_left = [{c.table in left.aliases for c in each.find_all(exp.Column)} for each in (one, other)]
        if in_left not in ([{True}, {False}], [{False}, {True}]):
            return {}
        inner = [value_of(each, scope) for each in ((one, other) if in_left[0] == {True} else (other, one))]
        if len({each.kind for each in inner} - {"unknown"}) > 1:
            return {}
        terms = tuple(
            term for each, side in zip(inner, sides, strict=True) for term in each.given(side.present)
        )
        value = Value(facts.bit(), facts.bit(), terms, inner[0].type, starts=shared_start(inner))
        facts.add(value.same, inner[0].same | inner[1].same)
        facts.equate(value.filled, inner[0].filled | inner[1].filled)
        facts.add(inner[0].same | inner[1].same | sides[0].same | sides[1].same, value.same)
        for each, side in zip(inner, sides, strict=True):
            facts.add(side.present | each.same, value.same)
            facts.add(side.present | each.filled, value.filled)
        merged[frozenset(alternatives(one) + alternatives(other))] = value
        whole |= value.same | (0 if null_safe else value.filled)
    if merged and all(pairs):
        facts.add(whole, sides[0].same | sides[1].same)
    return merged


def _match_by_relationship(on: exp.Expr | None, parent: Joined, side: Side, scope: Scope) -> None:
    """A tested foreign key that is not NULL always finds its parent."""
    parts = simple_conditions(on)
    pair = equality(parts[0]) if len(parts) == 1 else None
    whole = parent.sources[0].relation.whole
    if not pair or not whole or parent.row != parent.sources[0].row:
        return
    ours, theirs = sorted(pair.sides, key=lambda each: each.text("table") in parent.aliases)
    if ours.text("table") in parent.aliases or not all(
        isinstance(each, exp.Column) for each in (ours, theirs)
    ):
        return
    child = value_of(ours, scope)
    children = {(origin.model, (origin.column,)) for origin in child.origins}
    parents = {(origin.column,) for origin in value_of(theirs, scope).origins if origin.model == whole}
    for join in scope.derivation.catalog.joins_of(whole):
        is_ours = (join.child, join.child_columns) in children and join.parent_columns in parents
        if is_ours and join.enforced and join.parent == whole:
            scope.facts.add(child.filled, side.present, Reason(join.source, claim=Claim.of_join(join)))
