"""A `Query` in plain words, so that a reader can see how the question was understood."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from t2sql.query.catalog_names import CatalogNames
from t2sql.query.periods import DAY
from t2sql.query.types import (
    Aggregate,
    Among,
    AnyOf,
    Arithmetic,
    Buckets,
    Calculation,
    Change,
    Compare,
    CompareFields,
    CompareTo,
    Condition,
    Earlier,
    Exists,
    Field,
    Formula,
    Group,
    Labels,
    Measure,
    MetricRef,
    Moving,
    Not,
    Number,
    Operand,
    Order,
    Per,
    Period,
    Position,
    Previous,
    Query,
    Rank,
    Rollup,
    Running,
    Share,
    Stage,
    Threshold,
    Today,
)
from t2sql.query.walk import default_order, nodes_of


class Reader(CatalogNames):
    def query(self, query: Query) -> str:
        """A stage or a formula that has a name is called by it, and explained once at the end."""
        meanings: dict[tuple[str, str], None] = {}
        for node in nodes_of(query):
            if isinstance(node, Stage):
                meanings[self.model(node.name), self._clauses(node.query)] = None
            elif isinstance(node, Field | Aggregate) and node.column and node.formula:
                meanings[self._name(node.column, ()), self._formula(node.model, node.formula)] = None
        named = (self.say("query.named", name=name, meaning=meaning) for name, meaning in meanings)
        return "; ".join([self._clauses(query), *named])

    def _clauses(self, query: Query) -> str:
        if query.saved_query:
            saved = self._catalog.saved_queries.get(query.saved_query)
            return self.say("query.saved", name=(saved and saved.label) or query.saved_query)
        bare = [each for each in query.where if _stands_alone(each)]
        tests = [each for each in query.where if each not in bare]
        clauses = [self._subject(query), *map(self.condition, bare)]
        if tests:
            clauses.append(self.say("query.where", conditions=self.conditions(tests)))
        if query.having:
            clauses.append(
                self.say("query.having", conditions=self.listed(map(self.threshold, query.having)))
            )
        if query.keep_empty:
            clauses.append(self.say("query.keep_empty"))
        return ", ".join(clauses + self._order(query))

    def measure(self, measure: Measure) -> str:
        if isinstance(measure, MetricRef):
            return self._narrowed(self.metric(measure.name), measure.where)
        if isinstance(measure, Aggregate):
            return self._narrowed(self._aggregate(measure), measure.where)
        if isinstance(measure, Calculation):
            sides = [
                (str(side) if isinstance(side, Number) else self.measure(side), isinstance(side, Calculation))
                for side in (measure.left, measure.right)
            ]
            return f" {measure.op} ".join(f"({text})" if nested else text for text, nested in sides)
        inner = self.measure(measure.measure)
        if isinstance(measure, Share):
            key = "measure.share_within" if measure.within else "measure.share"
            share = self.say(key, measure=inner, groups=self.groups(measure.within))
            share = (
                self.say("measure.share_of", share=share, whole=self.measure(measure.of))
                if measure.of
                else share
            )
            return self._narrowed(share, measure.where)
        if isinstance(measure, Change):
            key = "measure.relative_change" if measure.relative else "measure.change"
            return self.say(key, measure=inner, grain=self.say(f"grain.{measure.grain}"))
        if not isinstance(measure, Rollup):
            return self._window(measure, inner)
        text = self.say(
            "measure.rollup", measure=self._function(measure, inner), groups=self.groups(measure.per)
        )
        return f"{text} ({self.say('query.keep_empty')})" if measure.keep_empty else text

    def bands(self, edges: Sequence[Number]) -> list[str]:
        ends = [format(Decimal(str(edge)), ",f") for edge in edges]
        middle = [self.say("band.between", low=low, high=high) for low, high in pairwise(ends)]
        return [self.say("band.below", high=ends[0]), *middle, self.say("band.above", low=ends[-1])]

    def _window(self, measure: Earlier | Running | Moving | Rank, inner: str) -> str:
        match measure:
            case Earlier():
                key = "window.previous" if measure.count == 1 else "window.earlier"
                return self.say(
                    key, measure=inner, count=measure.count, grain=self.say(f"grain.{measure.grain}")
                )
            case Running(restart=None):
                return self.say("window.running", measure=inner)
            case Running():
                grain = self.group(Group(None, measure.restart, fiscal=measure.fiscal))
                return self.say("window.to_date", measure=inner, grain=grain)
            case Moving():
                return self.say(f"window.moving_{measure.function}", measure=inner, count=measure.periods)
        key = "window.tile" if measure.tiles else "window.rank"
        first = self.say("window.largest" if measure.descending else "window.smallest")
        text = self.say(key, measure=inner, count=measure.tiles, first=first)
        return (
            self.say("query.per", limit=text, groups=self.groups(measure.within)) if measure.within else text
        )

    def _function(self, measure: Aggregate | Rollup, column: str) -> str:
        percent = f"{float(measure.percentile or 0) * 100:g}"
        return self.say(f"measure.{measure.function}", column=column, percent=percent)

    def _formula(self, model: str, formula: Formula) -> str:
        match formula:
            case Arithmetic():
                left, right = (self._operand(model, side) for side in (formula.left, formula.right))
                return f"({left} {formula.op} {right})"
            case Buckets():
                key = "formula.width" if formula.width else "formula.bands"
                return self.say(key, value=self._operand(model, formula.value), width=formula.width)
            case Labels():
                cases = [
                    self.say(
                        "formula.case", label=shown_value(each.label), conditions=self.conditions(each.where)
                    )
                    for each in formula.cases
                ]
                rest = (
                    [self.say("formula.otherwise", label=shown_value(formula.otherwise))]
                    if formula.otherwise
                    else []
                )
                return f"({'; '.join(cases + rest)})"
            case Today():
                return self.say("formula.today")
            case Per():
                owner = self.groups(formula.per) or self.one_of(model)
                return self.say("formula.per", measure=self.measure(formula.measure), groups=owner)
        return self._sequence(model, formula)

    def _sequence(self, model: str, formula: Position | Previous) -> str:
        rows = self._narrowed(self.model(model), formula.where)
        if formula.per:
            rows = self.say("formula.same", rows=rows, groups=self.groups(map(Group, formula.per)))
        by = self._column(formula.by) if formula.by else self.say("formula.time")
        value = self._column(formula.value) if isinstance(formula, Previous) else ""
        return self.say(
            f"formula.{formula.kind}{'_descending' * formula.descending}", rows=rows, by=by, value=value
        )

    def _operand(self, model: str, operand: Operand) -> str:
        if isinstance(operand, Field):
            return (
                self._column(operand) if operand.model == model and not operand.via else self.field(operand)
            )
        return str(operand) if isinstance(operand, Number) else self._formula(model, operand)

    def field(self, field: Field) -> str:
        """With its model, since many models may have a column of its name."""
        column = self._column(field)
        model = self.one_of(field.model)
        own = field.since or field.formula or model.split()[-1] in column
        return self._by_way_of(column if own else self.say("of", model=model, column=column), field.via)

    def group(self, group: Group) -> str:
        if not group.field:
            unit = f"part.{group.part}" if group.part else f"grain.{group.grain or 'day'}"
            return self.say(f"fiscal.{group.part or group.grain}" if group.fiscal else unit)
        name = self._by_way_of(self._column(group.field), group.field.via)
        if not group.grain and not group.part:
            return name
        return self.say("part.of", unit=self.group(replace(group, field=None)), field=name)

    def groups(self, groups: Iterable[Group]) -> str:
        groups = list(groups)
        return self.listed(self.group(group) for group in [g for g in groups if not g.hidden] or groups)

    def conditions(self, conditions: Iterable[Condition]) -> str:
        return self.listed(map(self.condition, conditions))

    def condition(self, condition: Condition) -> str:
        match condition:
            case Compare():
                field = self.field(condition.field)
                if condition.part:
                    field = self.say("part.of", unit=self.say(f"part.{condition.part}"), field=field)
                value = self.listed(map(self._value, condition.values), "or")
                return self.say(f"condition.{condition.op}", field=field, value=value)
            case CompareFields():
                left, right = self.field(condition.left), self.field(condition.right)
                return self.say(f"condition.{condition.op}", field=left, value=right)
            case CompareTo():
                field, value = self.field(condition.field), self._bound(condition.query)
                return self.say(f"condition.{condition.op}", field=field, value=value)
            case Period(field=Field() as field):
                return self.say("period.field", field=self.field(field), period=self._period(condition))
            case Period():
                return self._period(condition)
            case Exists():
                return self._exists("exists", condition)
            case Not(conditions=(Exists() as missing,)):
                return self._exists("exists_not", missing)
            case Not():
                return self.say("condition.not", conditions=self.conditions(condition.conditions))
            case AnyOf():
                return self.say(
                    "condition.any", conditions=self.listed(map(self.condition, condition.conditions), "or")
                )
            case Among():
                return self.say(
                    "condition.among", field=self.field(condition.field), query=self._clauses(condition.query)
                )

    def threshold(self, test: Threshold) -> str:
        rank = test.measure
        if (
            isinstance(rank, Rank)
            and rank.tiles
            and test.op == "<="
            and isinstance(test.value, int)
            and not rank.within
        ):
            key, percent = f"window.{'top' if rank.descending else 'bottom'}", 100 * test.value / rank.tiles
            return self.say(key, percent=f"{percent:.3g}", measure=self.measure(rank.measure))
        value: object = self._bound(test.value) if isinstance(test.value, Query) else test.value
        value = self.measure(value) if isinstance(value, Measure) else value
        return self.say(f"condition.{test.op}", field=self.measure(test.measure), value=value)

    def _bound(self, query: Query) -> str:
        return self.say("query.bound" if query.where else "query.overall", query=self._clauses(query))

    def _subject(self, query: Query) -> str:
        if query.rows_of:
            shown = [self.group(g) for g in (*query.groups, *map(Group, query.columns))]
            shown += map(self.measure, query.measures)
            key = "query.columns" if shown else "query.rows"
            return self.say(key, model=self.model(query.rows_of), columns=self.listed(shown))
        measures, groups = self.listed(map(self.measure, query.measures)), self.groups(query.groups)
        if not measures:
            return self.say("query.values", groups=groups)
        return self.say("query.by", measures=measures, groups=groups) if groups else measures

    def _order(self, query: Query) -> list[str]:
        if query.limit is None:
            return [self._sorted(order, "query.descending", "query.ascending") for order in query.order]
        orders = [*query.order, *(default_order(measure, query) for measure in query.measures)]
        if orders:
            text = self._sorted(orders[0], "query.top", "query.bottom", limit=query.limit)
        else:
            text = self.say("query.first", limit=query.limit)
        if query.limit_per:
            text = self.say("query.per", limit=text, groups=self.groups(query.limit_per))
        return [text]

    def _sorted(self, order: Order, descending: str, ascending: str, **parts: object) -> str:
        by = self.group(order.by) if isinstance(order.by, Group) else self.measure(order.by)
        return self.say(descending if order.descending else ascending, by=by, **parts)

    def _aggregate(self, measure: Aggregate) -> str:
        if measure.field is None:
            return self.say("measure.rows", model=self.model(measure.model))
        column = self._column(measure.field)
        if measure.function == "sum" and "total" in column.split():
            return column
        model = self._catalog.models.get(measure.model)
        declared = model and model.field(measure.column or "")
        dated = declared and declared.kind in ("date", "timestamp") and not measure.since
        if dated and measure.function in ("min", "max"):
            return self.say(f"measure.{measure.function}_date", column=column)
        return self._function(measure, column)

    def _narrowed(self, measure: str, where: tuple[Condition, ...]) -> str:
        return (
            self.say("measure.where", measure=measure, conditions=self.conditions(where))
            if where
            else measure
        )

    def _exists(self, key: str, condition: Exists) -> str:
        model = self._by_way_of(self.model(condition.model), condition.via)
        key = f"condition.{key}_where" if condition.where else f"condition.{key}"
        return self.say(key, model=model, conditions=self.conditions(condition.where))

    def _period(self, period: Period) -> str:
        if period.fiscal and period.fiscal.year:
            year, quarters = period.fiscal.year, period.fiscal.quarters
            key = ("fiscal.whole_year", "fiscal.one_quarter", "fiscal.quarters")[min(len(quarters), 2)]
            name = self.say(key, year=year, first=min(quarters, default=0), last=max(quarters, default=0))
            return self.say("fiscal.period", name=name, days=self._period(replace(period, fiscal=None)))
        first, last = period.start, period.end and max(period.end, period.end.min + DAY) - DAY
        if first and last:
            return self.say("period.day" if first == last else "period.range", first=first, last=last)
        return self.say(
            "period.since" if first else "period.until" if last else "period.always", first=first, last=last
        )

    def _column(self, field: Field) -> str:
        model = self._catalog.models.get(field.model)
        column = model.field(field.column) if model else None
        name = self._name(field.column, (*column.synonyms, *self._as_key(field)) if column else ())
        name = self._formula(field.model, field.formula) if field.formula and not field.column else name
        if not field.since:
            return name
        start = field.since.field
        origin = self._column(start) if start.model == field.model and not start.via else self.field(start)
        text = self.say(f"elapsed.{field.since.unit}", start=origin, end=name)
        return self.say("elapsed.completed", elapsed=text) if field.since.completed else text

    def _value(self, value: object) -> str:
        return self.say(shown_value(value)) if isinstance(value, bool) else shown_value(value)


def shown_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}'" if isinstance(value, str) else str(value)


def _stands_alone(condition: Condition) -> bool:
    """It reads well with no "where" before it."""
    if isinstance(condition, Not):
        return len(condition.conditions) == 1 and isinstance(condition.conditions[0], Exists)
    return isinstance(condition, Period | Exists)
