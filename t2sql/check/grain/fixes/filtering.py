"""Drops a join that does nothing, and turns one that only filters into EXISTS."""

from sqlglot import exp

from t2sql.check.grain.fixes.task import Task
from t2sql.check.syntax.conditions import conjuncts, tables_in

_ANY_CORRELATION = {"duckdb", "postgres"}


def filter_instead_of_join(task: Task) -> bool:
    select, unwanted = task.select, task.repeaters()
    read = task.counted().union(*map(tables_in, task.outputs))
    joins = list(select.args.get("joins") or ())
    if not task.scope.is_grouped or not unwanted.isdisjoint(read) or select.args.get("laterals"):
        return False
    items = [exp.Join(this=select.args["from_"].this.copy()), *(join.copy() for join in joins)]
    if not all(map(_is_plain, items)):
        return False
    where = _parts(select.args.get("where"))
    items = _without_idle(items, unwanted, read.union(*map(tables_in, where)))
    kept = [join for join in items if join.this.alias not in unwanted]
    moved = [join for join in items if join.this.alias in unwanted]
    if not kept or kept[0].side or any(join.side for join in moved):
        return False
    conditions = [part for join in moved for part in _parts(join.args.get("on"))] + where
    for join in kept:
        parts = _parts(join.args.get("on"))
        staying = [] if join is kept[0] else [part for part in parts if tables_in(part).isdisjoint(unwanted)]
        if not tables_in(join.this).isdisjoint(unwanted) or (join.side and staying != parts):
            return False
        if parts and not staying and join is not kept[0]:
            return False  # It would be left with a cross join.
        conditions += [part for part in parts if part not in staying]
        if staying:  # An `on true` stays as it is: without it, a LEFT JOIN would print as a comma.
            join.set("on", exp.and_(*staying))
    tests = [
        _exists(group, conditions, task.draft.statement.dialect) for group in _connected(moved, conditions)
    ]
    if None in tests:
        return False
    staying = [*(part for part in conditions if tables_in(part).isdisjoint(unwanted)), *filter(None, tests)]
    select.set("from_", exp.From(this=kept[0].this))
    select.set("joins", kept[1:] or None)
    select.set("where", exp.Where(this=exp.and_(*staying)) if staying else None)
    return True


def _is_plain(join: exp.Join) -> bool:
    is_outer_apply = isinstance(join.this, exp.Lateral) and join.this.args.get("cross_apply") is False
    is_special = (
        join.method or join.args.get("match_condition") or join.this.args.get("pivots") or is_outer_apply
    )
    is_ordinary = join.side in ("", "LEFT") and join.kind in ("", "INNER", "OUTER", "CROSS")
    return is_ordinary and not is_special and bool(join.this.alias) and not join.this.args.get("joins")


def _without_idle(joins: list[exp.Join], unwanted: set[str], read: set[str]) -> list[exp.Join]:
    """A LEFT JOIN that nothing reads keeps every row, so it can go."""
    kept = []
    for join in reversed(joins):
        if not (join.side and join.this.alias in unwanted - read):
            kept.append(join)
            read = read | tables_in(join)
    return kept[::-1]


def _connected(joins: list[exp.Join], conditions: list[exp.Expr]) -> list[list[exp.Join]]:
    """Tables that share a condition need one EXISTS. Others get one each."""
    groups = [{join.this.alias} for join in joins]
    for tables in [*map(tables_in, conditions), *(tables_in(j.this) | {j.this.alias} for j in joins)]:
        linked = [group for group in groups if group & tables]
        if linked:
            groups = [*(group for group in groups if not group & tables), set().union(*linked)]
    return [[join for join in joins if join.this.alias in group] for group in groups]


def _exists(joins: list[exp.Join], conditions: list[exp.Expr], dialect: str) -> exp.Expr | None:
    aliases = {join.this.alias for join in joins}
    ours = [part for part in conditions if tables_in(part) & aliases]
    correlated = [part for part in ours if tables_in(part) - aliases]
    if dialect not in _ANY_CORRELATION and not (
        correlated and all(isinstance(part, exp.EQ) for part in correlated)
    ):
        return None  # Many engines can only decorrelate equalities.
    query, seen = exp.select("1").from_(joins[0].this), {joins[0].this.alias}
    for join in joins[1:]:
        seen.add(join.this.alias)
        on = [part for part in ours if tables_in(part) <= seen and join.this.alias in tables_in(part)]
        ours = [part for part in ours if part not in on]
        query.append(
            "joins", exp.Join(this=join.this, on=exp.and_(*on) if on else None, kind=None if on else "CROSS")
        )
    return exp.Exists(this=query.where(*ours))


def _parts(condition: exp.Expr | None) -> list[exp.Expr]:
    return [part for part in conjuncts(condition) if part != exp.true()]
