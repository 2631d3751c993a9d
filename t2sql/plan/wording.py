"""A query as a question, from the language file's `wording`. The caller checks how it reads back."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from t2sql.catalog.roles import naming
from t2sql.language.vocabulary import Vocabulary
from t2sql.plan.periods import shifted
from t2sql.plan.schema import Schema
from t2sql.query.types import (
    Aggregate,
    Among,
    AnyOf,
    Change,
    Compare,
    Condition,
    Exists,
    Field,
    Group,
    Measure,
    MetricRef,
    Not,
    Period,
    Query,
    Rollup,
    Share,
    Value,
)


class _NoWords(Exception):
    pass


def wordings(query: Query, schema: Schema, vocabulary: Vocabulary) -> Iterator[str]:
    """With short names first, then with each column's model and each value's quotes."""
    for is_full in (False, True):
        with suppress(_NoWords):
            yield _Writer(schema, vocabulary, is_full).question(query)


@dataclass
class _Writer:
    schema: Schema
    vocabulary: Vocabulary
    is_full: bool

    def say(self, form: str, **values: object) -> str:
        if not (text := self.vocabulary.word(form, **values)):
            raise _NoWords
        return text

    def listed(self, items: Iterable[str], conjunction: str = "and") -> str:
        *rest, last = dict.fromkeys(items)
        return self.say(conjunction, first=", ".join(rest), last=last) if rest else last

    def question(self, query: Query) -> str:
        ranked = {it.field for it in query.groups} | {getattr(it.by, "field", None) for it in query.order}
        implied = [Compare(it, "not_null") for it in ranked if it and (query.order or not query.measures)]
        where = [it for it in query.where if it not in implied and not self.is_soft_delete(it)]
        periods = [it for it in where if isinstance(it, Period) and not it.field]
        text = self.rows(query) if query.rows_of else self.table(query)
        for period in periods:
            text = self.say("during", question=text, period=self.period(period))
        for condition in (it for it in where if it not in periods):
            text = self.say("only", question=text, condition=self.condition(condition))
        for test in query.having:
            text = self.say("only", question=text, condition=self.limit(test.op, test.value))
        return self.ordered(text, query)

    def rows(self, query: Query) -> str:
        model = self.schema.names.plain(self.vocabulary, query.rows_of or "")
        identity = [it.field for it in self.schema.identity(query.rows_of or "")]
        if list(query.columns[: len(identity)]) == identity and len(query.columns) > len(identity) + 1:
            return self.say("rows", model=model)
        return self.say("columns", columns=self.listed(map(self.field, query.columns)), model=model)

    def table(self, query: Query) -> str:
        groups = self.groups(query.groups)
        if not query.measures:
            return self.say("values", columns=groups)
        changes = [it for it in query.measures if isinstance(it, Change)]
        measures = self.listed(map(self.measure, changes[-1:] or query.measures))
        return self.say("by", measures=measures, groups=groups) if groups else measures

    def ordered(self, text: str, query: Query) -> str:
        for by, is_descending in ((it.by, it.descending) for it in query.order[:1]):
            name = self.groups((by,)) if isinstance(by, Group) else self.measure(by)
            if not query.limit:
                return self.say("descending" if is_descending else "ascending", question=text, by=name)
            form = ("top" if is_descending else "bottom") + "_by" * bool(query.rows_of)
            return self.say(form, question=text, count=query.limit, by=name)
        return text

    def groups(self, groups: tuple[Group, ...]) -> str:
        names, rest = [], list(groups)
        while rest:
            field = rest[0].field
            identity = list(self.schema.identity(field.model, field.via)) if field else []
            if (
                field
                and len(identity) > 1
                and [replace(it, hidden=False) for it in rest[: len(identity)]] == identity
            ):
                names.append(self.owner(field))
                del rest[: len(identity)]
            else:
                names.append(self.group(rest.pop(0)))
        return self.listed(names) if names else ""

    def group(self, group: Group) -> str:
        if not (unit := group.grain or group.part):
            return self.field(group.field)
        name = self.say(f"fiscal_{unit}" if group.fiscal else f"{'each' if group.grain else 'cycle'}_{unit}")
        return self.say("unit_of", column=self.field(group.field), unit=name) if group.field else name

    def owner(self, field: Field) -> str:
        if field.via:
            return self.schema.names.role(self.vocabulary, field.via[-1])
        return self.schema.names.unique(self.vocabulary, field.model)

    def field(self, field: Field | None) -> str:
        if not field or field.since or field.formula:
            raise _NoWords
        name = self.schema.names.plain(self.vocabulary, field.model, field.column)
        if field.via:
            return f"{self.owner(field)} {name}"
        return self.schema.names.full(self.vocabulary, field.model, field.column) if self.is_full else name

    def measure(self, measure: Measure) -> str:
        match measure:
            case MetricRef(name, ()):
                return self.schema.names.metric(self.vocabulary, self.schema.catalog.metrics[name])
            case Aggregate(function, model, column, ()) if not column or (column,) == self.schema.key(model):
                return self.say("count", term=self.schema.names.unique(self.vocabulary, model))
            case Aggregate(function, where=(), percentile=None):
                return self.say(function, term=self.field(measure.field))
            case Share(whole, ()):
                return self.say("share", whole=self.measure(whole))
            case Share(whole, (part,)):
                return self.say("share_of", whole=self.measure(whole), condition=self.condition(part))
            case Change(changed, grain):
                return self.say("growth", measure=self.measure(changed), offset=self.say(f"offset_{grain}"))
            case Rollup("avg", inner, per):
                bare = replace(inner, where=()) if isinstance(inner, MetricRef | Aggregate) else inner
                identity = self.schema.identity(per[0].field.model, per[0].field.via) if per[0].field else ()
                groups = self.groups(identity if per == identity[:1] else per)
                return self.say("average_per", measure=self.measure(bare), group=groups)
        raise _NoWords

    def condition(self, condition: Condition) -> str:
        match condition:
            case Compare(field, "=" | "!=" as op, (bool() as truth,)):
                return self.say("true" if truth == (op == "=") else "not_true", column=self.field(field))
            case Compare(field, "=" | "in" | "!=" | "not_in" as op, values, None):
                listed = self.listed(map(self.value, values), "or")
                return self.say(
                    "is" if op in ("=", "in") else "is_not", column=self.field(field), value=listed
                )
            case Compare(field, "<" | "<=" | ">" | ">=" as op, (value,), None):
                return self.say("limited", column=self.field(field), limit=self.limit(op, value))
            case Compare(field, op, values, None):
                return self.say(op, column=self.field(field), value=f'"{values[0]}"' if values else "")
            case Period(field=field):
                return self.say("dated", column=self.field(field), period=self.period(condition))
            case AnyOf(options) if all(isinstance(it, Period) and not it.field for it in options):
                return self.say(
                    "during_any",
                    period=self.listed((self.period(it) for it in options if isinstance(it, Period)), "or"),
                )
            case Exists():
                return self.say("with", rows=self.related(condition))
            case Not((Exists() as inner,)):
                return self.say("without", rows=self.related(inner))
            case Among(field, Query(having=(test,), limit=None)):
                limit = self.limit(test.op, test.value)
                return self.say(
                    "tested", owner=self.owner(field), measure=self.measure(test.measure), limit=limit
                )
        raise _NoWords

    def related(self, exists: Exists) -> str:
        text = self.schema.names.unique(self.vocabulary, exists.model)
        for condition in (it for it in exists.where if not self.is_soft_delete(it)):
            text = self.say("rows_with", rows=text, condition=self.condition(condition))
        return text

    def limit(self, op: str, value: object) -> str:
        if not isinstance(value, int) and not hasattr(value, "as_tuple"):
            raise _NoWords
        names = {"<": "below", "<=": "at_most", ">": "above", ">=": "at_least", "=": "exactly"}
        return self.say(names.get(op, op), number=value)

    def value(self, value: Value) -> str:
        is_plain = not isinstance(value, str) or (value.replace(" ", "").isalpha() and not self.is_full)
        return str(value) if is_plain else f'"{value}"'

    def period(self, period: Period) -> str:
        start, end = period.start, period.end
        if period.fiscal and period.fiscal.year and not (start or end):
            quarters = period.fiscal.quarters
            if len(quarters) > 1:
                raise _NoWords
            return self.say(
                "fiscal_part" if quarters else "fiscal",
                year=period.fiscal.year,
                quarter="".join(map(str, quarters)),
            )
        if start and end and start.day == 1 and start.month == 1 and shifted(start, "year", 1) == end:
            return self.say("in_year", year=start.year)
        if start and end and start.day == 1 and shifted(start, "month", 1) == end:
            return self.say("in_month", year=start.year, month=start.month, name=start.strftime("%B"))
        if start and end:
            return self.say("between", first=start, last=end - timedelta(days=1))
        if not (start or end):
            raise _NoWords
        return self.say("since", first=start) if start else self.say("before", first=end)

    def is_soft_delete(self, condition: Condition) -> bool:
        is_kept = isinstance(condition, Compare) and condition.op in ("!=", "is_null")
        field = getattr(condition, "field", None)
        return bool(
            is_kept and field and field.column == naming.deletion_column(self.schema.model(field.model))
        )
