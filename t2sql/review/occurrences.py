"""SQL that looks for a symptom: in an example's rows, or in the warehouse."""

from dataclasses import dataclass

from sqlglot import exp

from t2sql.check.bind.scope import NO_ORIGINS, Origins
from t2sql.review.problems import Symptom
from t2sql.review.row_ids import RowId, RowIds, amounts_in, is_grouped, joined, window_of
from t2sql.review.steps import Steps, sources_of


@dataclass(frozen=True)
class Occurrences:
    """A query with a row for each time that something is taken. Its columns are `things`, which should
    tell all of its rows apart, and `amount`."""

    query: exp.Select
    things: tuple[tuple[str, ...], ...]  # several, if each of them must repeat for a fault to show
    origins: Origins  # the parents' columns that it shows
    call: exp.AggFunc | None = None
    # Row numbers are given anew in each branch of a union, and only a single thread gives the same ones.
    needs_one_thread: bool = False

    def damage_sql(self, steps: Steps) -> str:
        """One row: how many things repeat, the amount as it is taken, and the amount with each once."""
        counts = [
            "select coalesce(sum(case when times > 1 then 1 else 0 end), 0) as repeated, "
            "sum(taken) as taken, sum(once) as once from (select count(*) as times, sum(amount) as taken, "
            f"max(amount) as once from t2sql_occurrences group by {', '.join(columns)}) as things"
            for columns in self.things
        ]
        ctes = steps.with_clause(steps.steps_read(self.query))
        return (
            f"{ctes + ',' if ctes else 'with'} t2sql_occurrences as ({steps.text(self.query)}) "
            f"{' union all '.join(counts)}" + " order by 1 limit 1" * (len(counts) > 1)
        )


def occurrences_of(symptom: Symptom, steps: Steps) -> Occurrences | None:
    """It alters `steps`. None if the SQL has a form that this can't follow."""
    if symptom.kind == "key":
        return _of_key(symptom, steps)
    ids = RowIds(steps, symptom.by_value)
    if symptom.kind == "aggregate":
        call = steps.aggregate_at(symptom.span)
        return _of_aggregate(call, symptom, steps, ids) if call else None
    if symptom.kind == "join":
        return _of_join(symptom, steps, ids)
    rows = [each for each in ids.of_step(steps.result) if each.table == symptom.owner][:1]
    steps.altered()
    if not rows:
        return None
    query = _listing([rows[0].value], exp.Literal.number(1)).from_(steps.reference(steps.result))
    query = query.where(rows[0].value.is_(exp.null()).not_())
    return Occurrences(query, (("thing_0",),), NO_ORIGINS, needs_one_thread=ids.crossed_a_union)


def _of_key(symptom: Symptom, steps: Steps) -> Occurrences:
    fields = steps.statement.outputs.fields
    columns = [exp.column(fields[it].name.identifier() if it in fields else it) for it in symptom.columns]
    query = _listing([*columns] or [exp.Literal.number(1)], exp.Literal.number(1))
    query = query.from_(steps.reference(steps.result))
    query = query.where(symptom.where, dialect=steps.catalog.dialect)
    for column in columns if symptom.nulls_distinct else ():
        query = query.where(column.is_(exp.null()).not_())
    origins = NO_ORIGINS.union(*map(steps.output_origins, symptom.columns))
    return Occurrences(query, (tuple(query.named_selects[:-1]),), origins)


def _of_aggregate(call: exp.AggFunc, symptom: Symptom, steps: Steps, ids: RowIds) -> Occurrences | None:
    select, window = call.parent_select, window_of(call)
    if select is None or call.this is None or (window and is_grouped(select)):
        return None
    value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
    groups = list(window.args.get("partition_by") or ()) if window else _group_keys(select)
    origins = NO_ORIGINS.union(*map(steps.origins, (value, *groups)))
    amounts = [it for it in amounts_in(value) if symptom.owner in dict(steps.origins(it))]
    rows = ids.of_value(select, exp.Tuple(expressions=[it.copy() for it in amounts]) if amounts else value)
    if not rows:
        return None
    owners = [[each] for each in rows] if symptom.counts_pairs else [_owned(rows, symptom.owner)]
    is_summed = isinstance(call, exp.Sum | exp.Avg)
    query = _listing([*groups, *map(joined, owners)], value if is_summed else exp.Literal.number(1))
    query = _over_the_rows_of(select, query)
    if isinstance(call.parent, exp.Filter):
        query = query.where(call.parent.expression.this.copy())
    if not value.is_star:
        query = query.where(exp.paren(value).neq(0) if is_summed else exp.paren(value).is_(exp.null()).not_())
    for owner in owners:
        query = query.where(exp.paren(joined(owner)).is_(exp.null()).not_())
    names = query.named_selects[:-1]
    things = tuple((*names[: len(groups)], owner) for owner in names[len(groups) :])
    return Occurrences(query, things, origins, call, ids.crossed_a_union)


def _of_join(symptom: Symptom, steps: Steps, ids: RowIds) -> Occurrences | None:
    """The rows that the join's other tables give together, once for each match."""
    join = steps.join_at(symptom.span)
    if join is None or (select := join.parent_select) is None:
        return None
    named = {
        alias: (alias, source.meta_get("model"), steps.titles.get(source.meta_get("step")))
        for alias, source in list(sources_of(select).items())[: (join.index or 0) + 2]
    }
    several = next((alias for alias in reversed(named) if symptom.owner in named[alias]), join.this.alias)
    rows = ids.of_sources(select, {alias: [] for alias in named if alias != several})
    if not rows:
        return None
    query = _over_the_rows_of(select, _listing([joined(rows)], exp.Literal.number(1)))
    query.set("joins", query.args["joins"][: (join.index or 0) + 1])
    if len(query.args["joins"]) < len(select.args["joins"]):
        query.set("where", None)  # It may name the later tables.
    query = query.where(exp.paren(rows[0].value).is_(exp.null()).not_())
    return Occurrences(query, (("thing_0",),), NO_ORIGINS, needs_one_thread=ids.crossed_a_union)


def _over_the_rows_of(select: exp.Expr, query: exp.Select) -> exp.Select:
    copy = select.copy()
    for clause in ("from_", "joins", "laterals", "where"):
        query.set(clause, copy.args.get(clause))
    return query


def _owned(rows: list[RowId], owner: str | None) -> list[RowId]:
    return [each for each in rows if each.table == owner][:1] or rows


def _group_keys(select: exp.Expr) -> list[exp.Expr]:
    group = select.args.get("group")
    if group and group.args.get("all"):
        return [item.unalias() for item in select.expressions if not item.find(exp.AggFunc, exp.Window)]
    nested = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)
    nodes = group.dfs(prune=lambda node: not isinstance(node, nested)) if group else ()
    return [node for node in nodes if not isinstance(node, nested) and node.find(exp.Column)]


def _listing(things: list[exp.Expr], amount: exp.Expr) -> exp.Select:
    named = (exp.alias_(exp.paren(thing), f"thing_{at}") for at, thing in enumerate(things))
    return exp.select(*named, exp.alias_(exp.paren(amount), "amount"))
