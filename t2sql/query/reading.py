"""A `Query` in plain words, so that a reader can see how the question was understood."""

import re
from collections.abc import Iterable

from t2sql.catalog.types import Catalog
from t2sql.query.periods import DAY
from t2sql.query.types import (
    Aggregate,
    Among,
    AnyOf,
    Calculation,
    Change,
    Compare,
    CompareFields,
    CompareTo,
    Condition,
    Exists,
    Field,
    Group,
    Measure,
    MetricRef,
    Not,
    Order,
    Period,
    Query,
    Share,
    Threshold,
)
from t2sql.query.wording import Wording

_HANGUL = re.compile("[가-힣]")


class Reader(Wording):
    def __init__(self, catalog: Catalog, language: str) -> None:
        super().__init__(language)
        self._catalog = catalog

    def query(self, query: Query) -> str:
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
        return ", ".join(clauses + self._order(query))

    def measure(self, measure: Measure) -> str:
        if isinstance(measure, MetricRef):
            return self._narrowed(self.metric(measure.name), measure.where)
        if isinstance(measure, Aggregate):
            return self._narrowed(self._aggregate(measure), measure.where)
        if isinstance(measure, Calculation):
            sides = [
                (self.measure(side), isinstance(side, Calculation)) for side in (measure.left, measure.right)
            ]
            return f" {measure.op} ".join(f"({text})" if nested else text for text, nested in sides)
        inner = self.measure(measure.measure)
        if isinstance(measure, Share):
            key = "measure.share_within" if measure.within else "measure.share"
            return self._narrowed(
                self.say(key, measure=inner, groups=self.groups(measure.within)), measure.where
            )
        if isinstance(measure, Change):
            key = "measure.relative_change" if measure.relative else "measure.change"
            return self.say(key, measure=inner, grain=self.say(f"grain.{measure.grain}"))
        total = self.say(f"measure.{measure.function}", column=inner)
        return self.say("measure.rollup", measure=total, groups=self.groups(measure.per))

    def metric(self, name: str) -> str:
        metric = self._catalog.metrics.get(name)
        label = metric.label if metric and metric.label else name
        # "Net revenue" goes inside sentences, but "MRR" stays as it is.
        plain = label[:1].lower() + label[1:] if label[1:].islower() else label
        return self._name(plain, (label, *metric.synonyms) if metric else ())

    def model(self, name: str) -> str:
        model = self._catalog.models.get(name)
        return self._name(without_layer(name), model.synonyms if model else ())

    def field(self, field: Field) -> str:
        """With its model, since many models may have a column of its name."""
        column = self._column(field)
        model = _singular(self.model(field.model))
        own = field.since or model.split()[-1] in column
        return self._by_way_of(column if own else self.say("of", model=model, column=column), field.via)

    def group(self, group: Group) -> str:
        if not group.field:
            return self.say(f"part.{group.part}" if group.part else f"grain.{group.grain or 'day'}")
        name = self._by_way_of(self._column(group.field), group.field.via)
        if not group.grain and not group.part:
            return name
        return self.say("part.of", unit=self.group(Group(None, group.grain, group.part)), field=name)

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
                    "condition.among", field=self.field(condition.field), query=self.query(condition.query)
                )

    def threshold(self, test: Threshold) -> str:
        value = self._bound(test.value) if isinstance(test.value, Query) else test.value
        return self.say(f"condition.{test.op}", field=self.measure(test.measure), value=value)

    def _bound(self, query: Query) -> str:
        return self.say("query.bound" if query.where else "query.overall", query=self.query(query))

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
        orders = [*query.order, *(Order(measure, descending=True) for measure in query.measures)]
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
        return self.say(f"measure.{measure.function}", column=column)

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
        if not field.since:
            return name
        start = field.since.field
        origin = self._column(start) if start.model == field.model and not start.via else self.field(start)
        return self.say(f"elapsed.{field.since.unit}", start=origin, end=name)

    def _as_key(self, field: Field) -> list[str]:
        """A key that is named for its model takes that model's name: "고객 ID" for `customer_id`."""
        if self.language != "ko" or not field.column.endswith("id"):
            return []
        owners = [field.model] * any(
            key.columns == {field.column} for key in self._catalog.models[field.model].keys
        )
        owners += [
            join.parent
            for join in self._catalog.joins_of(field.model)
            if join.child == field.model and join.child_columns == join.parent_columns == (field.column,)
        ]
        return [f"{self.model(owner)} ID" for owner in reversed(owners)]

    def _role(self, key: str) -> str:
        model, _, name = key.rpartition(".")
        column = self._catalog.models[model].field(name) if model in self._catalog.models else None
        return self._name(role_name(key), column.synonyms if column else ())

    def _value(self, value: object) -> str:
        return self.say(shown_value(value)) if isinstance(value, bool) else shown_value(value)

    def _by_way_of(self, name: str, via: tuple[str, ...]) -> str:
        roles = list(map(self._role, via))
        roles = [role for role in roles if role not in name]
        return self.say("via", name=name, role=", ".join(roles)) if roles else name

    def _name(self, name: str, synonyms: Iterable[str]) -> str:
        return next(filter(self._is_korean, synonyms), None) or " ".join(name.replace("_", " ").split())

    def _is_korean(self, text: str) -> bool:
        return self.language == "ko" and bool(_HANGUL.search(text))


def shown_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}'" if isinstance(value, str) else str(value)


def without_layer(model: str) -> str:
    return re.sub(r"^(dim|fct|fact|stg|int)_+", "", model)


def role_name(foreign_key: str) -> str:
    """`flights.origin_id` gives `origin`."""
    return foreign_key.rpartition(".")[2].removesuffix("_id").removesuffix("_key")


def _stands_alone(condition: Condition) -> bool:
    """It reads well with no "where" before it."""
    if isinstance(condition, Not):
        return len(condition.conditions) == 1 and isinstance(condition.conditions[0], Exists)
    return isinstance(condition, Period | Exists)


def _singular(name: str) -> str:
    return re.sub(r"((?<=[cs]h|ss)es|(?<=x)es|(?<![sui])s)$", "", re.sub("ies$", "y", name))
