"""The outermost SELECT: its columns, thresholds, order and limit."""

from dataclasses import dataclass, replace

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.completion import completed, empty_groups_model, groups_model
from t2sql.query.dialect import Expr, compare
from t2sql.query.draft import Draft, Names
from t2sql.query.measures import Measures
from t2sql.query.naming import group_names, measure_name
from t2sql.query.rows import Rows
from t2sql.query.scope import Scope
from t2sql.query.traits import is_additive, is_count, is_fraction, names_a_unit, reads_snapshots
from t2sql.query.types import Field, Group, Measure, Order, Output, Query
from t2sql.query.values import number
from t2sql.query.walk import measures_of


@dataclass(frozen=True)
class _Term:
    value: Expr
    output: Output | None = None  # None: it only groups or sorts


_Terms = dict[Group | Measure, _Term]


def measure_groups(draft: Draft, asked: Query) -> tuple[exp.Select, list[Output]]:
    query, catalog = completed(draft, asked), draft.graph.catalog
    groups = tuple(dict.fromkeys(map(_shown, query.groups)))
    scope, measures = Scope(groups, query.where), Measures(draft, groups)
    values = {measure: measures.value(measure, scope) for measure in measures_of(query)}
    if not values:
        measures.list_groups(groups_model(draft, groups), scope)
    elif everything := empty_groups_model(draft, query):
        model, own_groups, where = everything
        measures.list_groups(model, Scope(groups, where), own_groups)
    # BigQuery allows no window over a GROUP BY expression, and Spark can't sort by an unselected aggregate
    # after HAVING.
    inline = not query.limit_per and not (query.having and set(values) - set(query.measures))
    joined, names = measures.frames.join(inline=inline), measures.frames.names
    for test in query.having:
        joined.keep(compare(joined.resolve(values[test.measure]), test.op, number(test.value)))

    terms: _Terms = {}
    for group in groups:
        output = Output(
            measures.frames.keys[group],
            draft.reader.group(group),
            "time" if group.grain else "group",
            group.grain,
        )
        terms[group] = _Term(joined.keys[group], None if group in _hidden(query) else output)
    whole = not (draft.overlapping or query.having or query.limit is not None)
    one_unit = not any(group.field and names_a_unit(group.field.column) for group in query.groups)
    for measure, value in values.items():
        adds = is_additive(measure, catalog) and not reads_snapshots(measure, catalog)
        output = Output(
            names.take(measure_name(measure)),
            draft.reader.measure(measure),
            "measure",
            additive=whole and adds and (one_unit or is_count(measure, catalog)),
            fraction=is_fraction(measure, catalog),
        )
        terms[measure] = _Term(joined.resolve(value), output if measure in query.measures else None)
    dates = [
        _Term(
            joined.resolve(value),
            Output(names.take("as_of", f"{name}_as_of"), draft.reader.say("as_of"), "as_of"),
        )
        for (name, _), value in measures.metrics.dates.items()
    ]
    ranking = [*(Order(g) for g in groups if g.grain or g.part), *(Order(m, True) for m in list(values)[:1])]
    if query.limit is not None and values:  # "The top 3" of periods are the largest, not the first.
        ranking = ranking[-1:]
    ties = [Order(group) for group in sorted(groups, key=_hidden(query).__contains__)]
    return _finish(draft, joined.select, query, terms, dates, (ranking, ties) if groups else ([], []))


def list_rows(draft: Draft, query: Query) -> tuple[exp.Select, list[Output]]:
    assert query.rows_of
    model = draft.graph.model(query.rows_of)
    fields = query.columns or tuple(Field(model.name, name) for name in model.columns)
    if not fields:
        raise Stop("refused", "unsupported", f"The columns of {model.name} are not known. Build it first.")
    shown = tuple(dict.fromkeys((*query.groups, *map(Group, fields))))
    keys = [key for key in draft.graph.links.keys(model.name) if key <= model.columns.keys()]
    key = tuple(
        Group(Field(model.name, name), hidden=True) for name in sorted(min(keys, key=len, default=()))
    )
    if measures_of(query):
        if not key:
            raise Stop(
                "refused",
                "unsupported",
                f"{model.name} has no key, so its rows can't be measured one by one.",
            )
        return measure_groups(draft, replace(query, rows_of=None, groups=shown + key, columns=()))

    sorting = [order.by for order in query.order if isinstance(order.by, Group)]
    groups = tuple(dict.fromkeys(map(_shown, (*shown, *key, *sorting, *query.limit_per))))
    rows, names = Rows(draft, model.name, Names(field.column for field in fields)), Names()
    terms: _Terms = {}
    for group, value in zip(groups, rows.arrange(groups, query.where), strict=True):
        output = None
        if group in shown:
            output = Output(names.take(*group_names(group, shown)), draft.reader.group(group), "detail")
        terms[group] = _Term(value, output)
    sortable = [g for g in shown if g.field and draft.graph.column(g.field).kind != "other"]
    ties = [Order(group) for group in (*sortable[:1], *(key if key and not draft.overlapping else sortable))]
    return _finish(draft, rows.select, query, terms, [], ([], ties))


def _finish(
    draft: Draft,
    select: exp.Select,
    query: Query,
    terms: _Terms,
    extras: list[_Term],
    default: tuple[list[Order], list[Order]],  # how to sort if the query does not say, and how to break ties
) -> tuple[exp.Select, list[Output]]:
    sql = draft.sql
    shown = [(term.value, term.output) for term in (*terms.values(), *extras) if term.output]
    if not shown:
        raise Stop("refused", "unsupported", "The query shows nothing: give it a measure, a group or rows.")
    if query.limit is not None and not 0 < query.limit < 2**31:
        raise Stop("refused", "unsupported", f"The limit must be a positive number, not {query.limit}.")
    select.set("expressions", [sql.alias(value.copy(), output.name) for value, output in shown])
    ranking = list(query.order) or default[0]
    if query.limit_per and query.limit is not None:
        select = _top_of_each(draft, select, query, terms, ranking or default[1], default[1])
    else:
        if orders := _sorted_by(draft, ranking + default[1], terms, by_name=True):
            select.order_by(*orders, copy=False)
        if query.limit is not None:
            select.limit(query.limit, copy=False)
    return select, [output for _, output in shown]


def _top_of_each(
    draft: Draft, select: exp.Select, query: Query, terms: _Terms, ranking: list[Order], ties: list[Order]
) -> exp.Select:
    """Rows that tie for the last place all stay."""
    sql, shown = draft.sql, select.named_selects
    names = Names(shown)
    place = names.take("place")
    window = exp.Window(
        this=exp.Rank(),
        partition_by=[_term(terms, group).value.copy() for group in query.limit_per],
        order=exp.Order(expressions=_sorted_by(draft, ranking, terms, by_name=False)),
    )
    select.select(sql.alias(window, place), copy=False)
    per = [_term(terms, group).output for group in query.limit_per]
    rest = [_term(terms, order.by).output for order in ties]
    order = dict.fromkeys([*(o.name for o in per if o), place, *(o.name for o in rest if o)])
    source = draft.define(draft.reserve("ranked"), select)
    outer = exp.Select(expressions=[sql.ref(name, source) for name in shown]).from_(sql.named_table(source))
    outer.where(compare(sql.ref(place, source), "<=", number(query.limit or 0)), copy=False)
    return outer.order_by(
        *(exp.Ordered(this=sql.ref(n, source), nulls_first=False) for n in order), copy=False
    )


def _sorted_by(draft: Draft, orders: list[Order], terms: _Terms, *, by_name: bool) -> list[exp.Ordered]:
    found: dict[int, exp.Ordered] = {}
    for order in orders:
        term = _term(terms, order.by)
        value = draft.sql.ref(term.output.name) if term.output and by_name else term.value.copy()
        found.setdefault(id(term), exp.Ordered(this=value, desc=order.descending or None, nulls_first=False))
    return list(found.values())


def _term(terms: _Terms, by: Group | Measure) -> _Term:
    found = terms.get(_shown(by) if isinstance(by, Group) else by)
    if found is None:
        raise Stop("refused", "unsupported", "The result can be sorted or limited only by its own groups.")
    return found


def _shown(group: Group) -> Group:
    return replace(group, hidden=False)


def _hidden(query: Query) -> frozenset[Group]:
    return frozenset(_shown(group) for group in query.groups if group.hidden) - set(query.groups)
