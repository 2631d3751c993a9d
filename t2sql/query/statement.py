"""The outermost SELECT: its columns, thresholds, order and limit."""

from dataclasses import dataclass, replace

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.compiled import Output
from t2sql.query.completion import completed, groups_model, source_of_empty_groups
from t2sql.query.draft import Built, Names, SqlDraft
from t2sql.query.measures.values import Measures
from t2sql.query.naming import group_names, measure_name
from t2sql.query.rows.select import Rows
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.expressions import Expr, compare, is_known
from t2sql.query.sql.literals import number
from t2sql.query.traits import grows_with_rows, has_total, is_fraction
from t2sql.query.types import Buckets, Change, Field, Group, Measure, Order, Query
from t2sql.query.units import unit_of_measure
from t2sql.query.walk import default_order, measures_of, parts_of


@dataclass(frozen=True)
class _Term:
    value: Expr
    output: Output | None = None  # None: it only groups or sorts
    sort_key: Expr | None = None  # where its values do not sort as they should


_Terms = dict[Group | Measure, _Term]


@dataclass(frozen=True)
class _Sorting:
    ranking: list[Order]  # what the query sorts by
    tiebreak: list[Order]  # so that every run gives the same rows in the same order


def measure_groups(draft: SqlDraft, asked: Query) -> Built:
    query, catalog = completed(draft, asked), draft.graph.catalog
    groups = tuple(dict.fromkeys(group.shown for group in query.groups))
    scope, measures = MeasureScope(groups, query.where), Measures(draft, groups)
    changes = [each for each in measures_of(query) if any(isinstance(p, Change) for p in parts_of(each))]
    measures.shows_zeros = bool(changes and scope.time_group)  # A fall of 100% is a fall to 0.
    if query.keep_empty and measures_of(query):
        measures.keep_empty(measures_of(query), scope)
    values = {measure: measures.value(measure, scope) for measure in measures_of(query)}
    if not values:
        measures.list_groups(groups_model(draft, groups), scope)
    elif not query.keep_empty and (source := source_of_empty_groups(draft, query)):
        measures.list_groups(source.model, MeasureScope(groups, source.where), source.groups)
    # BigQuery allows no window over a GROUP BY expression, and Spark can't sort by an unselected aggregate
    # after HAVING.
    inline = not query.limit_per and not (query.having and set(values) - set(query.measures))
    has_rows = measures.frames.has_rows() if changes else None
    joined, names = measures.frames.join(inline=inline), measures.frames.names
    if has_rows:
        told = [is_known(value) for measure, value in values.items() if not grows_with_rows(measure, catalog)]
        joined.select.where(joined.resolve(exp.or_(has_rows, *told)), copy=False)
    for test in query.having:
        if isinstance(test.value, Measure):
            bound = joined.resolve(values[test.value])
        else:
            bound = draft.one_number(test.value) if isinstance(test.value, Query) else number(test.value)
        joined.keep(joined.resolve(values[test.measure]), test.op, bound)

    terms: _Terms = {}
    for group in groups:
        shown = None if group in _hidden(query) else _group_output(draft, group, measures.frames.keys[group])
        key = joined.keys[group]
        place = measures.frames.sort_key(group, key)
        terms[group] = _Term(key, shown, None if place is key else place)
    whole = not (draft.overlapping or query.having or query.limit is not None)
    for measure, value in values.items():
        output = Output(
            names.take(measure_name(measure)),
            _label(draft, measure),
            "measure",
            additive=whole and has_total(measure, groups, catalog),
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
    return _finish(draft, joined.select, query, terms, dates, _group_sorting(query, groups))


def _label(draft: SqlDraft, measure: Measure) -> str:
    """A total in cents must not be taken for one in dollars."""
    label, unit = draft.reader.measure(measure), unit_of_measure(measure, draft.graph.catalog)
    if unit and not unit.is_certain:
        draft.note("unit", measure=label, unit=unit.name)
    return f"{label} ({unit.name})" if unit and unit.is_certain and unit.name not in label.lower() else label


def _group_output(draft: SqlDraft, group: Group, name: str) -> Output:
    field = group.field or Field("")
    buckets = field.formula if isinstance(field.formula, Buckets) else None
    return Output(
        name,
        draft.reader.group(group),
        "time" if group.grain else "group",
        group.grain,
        fiscal=group.fiscal,
        year_number=group.part == "year",
        bucket=buckets is not None,
        bucket_width=float(buckets.width) if buckets and buckets.width else None,
        elapsed=field.since.unit if field.since else None,
    )


def list_rows(draft: SqlDraft, query: Query) -> Built:
    assert query.rows_of
    model = draft.graph.model(query.rows_of)
    fields = query.columns or tuple(Field(model.name, name) for name in model.columns)
    if not fields:
        raise Stop("refused", "unsupported", f"The columns of {model.name} are not known. Build it first.")
    shown = tuple(dict.fromkeys((*query.groups, *map(Group, fields))))
    key = tuple(Group(field, hidden=True) for field in draft.graph.key(model.name))
    if measures_of(query):
        if not key:
            reason = f"{model.name} has no key, so its rows can't be measured one by one."
            raise Stop("refused", "unsupported", reason)
        return measure_groups(draft, replace(query, rows_of=None, groups=shown + key, columns=()))

    sorted_by = [order.by for order in query.order if isinstance(order.by, Group)]
    groups = tuple(dict.fromkeys(group.shown for group in (*shown, *key, *sorted_by, *query.limit_per)))
    rows, names = Rows(draft, model.name, Names(field.column for field in fields)), Names()
    terms: _Terms = {}
    for group, value in zip(groups, rows.arrange(groups, query.where), strict=True):
        output = None
        if group in shown:
            output = Output(names.take(*group_names(group, shown)), draft.reader.group(group), "detail")
        terms[group] = _Term(value, output)
    sorting = _Sorting(list(query.order), _row_tiebreak(draft, query, shown, key))
    return _finish(draft, rows.select, query, terms, [], sorting)


def _group_sorting(query: Query, groups: tuple[Group, ...]) -> _Sorting:
    """By default: time, then the first measure. But "the top 3" of periods are the largest, not the first."""
    if not groups:
        return _Sorting(list(query.order), [])
    times = [Order(group) for group in groups if group.is_ordered]
    largest = [default_order(measure, query) for measure in measures_of(query)[:1]]
    default = largest if largest and query.limit is not None else times + largest
    hidden_last = sorted(groups, key=lambda group: group in _hidden(query))
    return _Sorting(list(query.order) or default, list(map(Order, hidden_last)))


def _row_tiebreak(
    draft: SqlDraft, query: Query, shown: tuple[Group, ...], key: tuple[Group, ...]
) -> list[Order]:
    """The first column, then the key. Where rows may share a key, the other columns too."""
    column = draft.graph.column
    sortable = [group for group in shown if group.field and column(group.field).kind != "other"]
    cuts_null_keys = query.limit and not all(group.field and column(group.field).not_null for group in key)
    others = sortable if not key or draft.overlapping or cuts_null_keys else []
    return list(map(Order, (*sortable[:1], *key, *others)))


def _finish(
    draft: SqlDraft,
    select: exp.Select,
    query: Query,
    terms: _Terms,
    extras: list[_Term],
    sorting: _Sorting,
) -> Built:
    sql = draft.sql
    shown = [(term.value, term.output) for term in (*terms.values(), *extras) if term.output]
    if not shown:
        raise Stop("refused", "unsupported", "The query shows nothing: give it a measure, a group or rows.")
    if query.limit is not None and not 0 < query.limit < 2**31:
        raise Stop("refused", "unsupported", f"The limit must be a positive number, not {query.limit}.")
    select.set("expressions", [sql.alias(value.copy(), output.name) for value, output in shown])
    outputs = [output for _, output in shown]
    parts = [part for part, term in terms.items() if term.output]
    if query.limit_per and query.limit:
        return Built(_top_of_each(draft, select, query, terms, sorting), outputs, parts=parts)
    if orders := _sorted_by(draft, sorting.ranking + sorting.tiebreak, terms, by_name=True):
        select.order_by(*orders, copy=False)
    if not query.limit:
        return Built(select, outputs, parts=parts)
    ranked_by = [_term(terms, order.by).value for order in sorting.ranking]
    return Built(select.limit(query.limit, copy=False), outputs, ranked_by, parts)


def _top_of_each(
    draft: SqlDraft, select: exp.Select, query: Query, terms: _Terms, sorting: _Sorting
) -> exp.Select:
    """Rows that tie for the last place all stay."""
    sql, shown = draft.sql, select.named_selects
    names = Names(shown)
    place = names.take("place")
    window = exp.Window(
        this=exp.Rank(),
        partition_by=[_term(terms, group).value.copy() for group in query.limit_per],
        order=exp.Order(
            expressions=_sorted_by(draft, sorting.ranking or sorting.tiebreak, terms, by_name=False)
        ),
    )
    select.select(sql.alias(window, place), copy=False)
    per = [_term(terms, group).output for group in query.limit_per]
    rest = [_term(terms, order.by).output for order in sorting.tiebreak]
    order = dict.fromkeys([*(o.name for o in per if o), place, *(o.name for o in rest if o)])
    source = draft.define(draft.reserve("ranked"), select)
    outer = exp.Select(expressions=[sql.ref(name, source) for name in shown]).from_(sql.named_table(source))
    outer.where(compare(sql.ref(place, source), "<=", number(query.limit or 0)), copy=False)
    return outer.order_by(
        *(exp.Ordered(this=sql.ref(n, source), nulls_first=False) for n in order), copy=False
    )


def _sorted_by(draft: SqlDraft, orders: list[Order], terms: _Terms, *, by_name: bool) -> list[exp.Ordered]:
    found: dict[int, exp.Ordered] = {}
    for order in orders:
        term = _term(terms, order.by)
        named = term.output and by_name and not term.sort_key
        value = (
            draft.sql.ref(term.output.name) if term.output and named else (term.sort_key or term.value).copy()
        )
        found.setdefault(id(term), exp.Ordered(this=value, desc=order.descending or None, nulls_first=False))
    return list(found.values())


def _term(terms: _Terms, by: Group | Measure) -> _Term:
    found = terms.get(by.shown if isinstance(by, Group) else by)
    if found is None:
        raise Stop("refused", "unsupported", "The result can be sorted or limited only by its own groups.")
    return found


def _hidden(query: Query) -> frozenset[Group]:
    return frozenset(group.shown for group in query.groups if group.hidden) - set(query.groups)
