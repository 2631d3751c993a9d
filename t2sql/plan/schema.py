"""What the rules need to know about models: their keys, labels, dates and neighbours."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.dates import date_keys, is_named_for, is_of_another, own_dates
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.roles.levels import level_of
from t2sql.catalog.types import Column, Metric, Model
from t2sql.language.forms import has_word, name_words, singular, verb_stem
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.lexicon import lexicon_of
from t2sql.plan.money import Money
from t2sql.plan.names import Names
from t2sql.query.calendar import Calendar
from t2sql.query.graph import JoinGraph, Path
from t2sql.query.traits import is_fraction
from t2sql.query.types import Aggregate, Field, Group, Measure, MetricRef, Query
from t2sql.query.walk import parts_of

MAX_NEAR = 40
MAX_HOPS = 4


class Schema:
    def __init__(self, graph: JoinGraph, calendar: Calendar) -> None:
        self.graph, self.catalog, self.calendar = graph, graph.catalog, calendar
        self.lexicon = lexicon_of(self.catalog)
        self.labels = cache(lambda model: naming.label_columns(self.model(model)))
        self.is_entity = cache(self._is_entity)
        self.times = cache(self._times)
        self.children = cache(self._children)
        self.money, self.names = Money(self), Names(self)
        self.level = cache(lambda model, column: level_of(self.model(model), self.column(model, column)))
        self._near = cache(self._neighbourhood)

    def model(self, name: str) -> Model:
        return self.catalog.models[name]

    def column(self, model: str, name: str) -> Column:
        return self.graph.column(Field(model, name))

    def key(self, model: str) -> tuple[str, ...]:
        """The columns of the model's plainest key; none if it has no key."""
        columns = self.model(model).columns
        keys = [tuple(sorted(key)) for key in self.graph.links.keys(model) if key and key <= columns.keys()]
        keys.sort(key=lambda key: (len(key), not naming.is_identifier(columns[key[0]])))
        return keys[0] if keys else ()

    def _is_entity(self, model: str) -> bool:
        """Its rows are things, rather than events."""
        prefix = name_words(model)[:1]
        if has_word(prefix, "facts") or has_word(prefix, "dimensions"):
            return has_word(prefix, "dimensions")
        timeless = not self.dates(model)
        if not timeless and has_word(name_words(model), "periodic"):
            return False
        return bool(self.labels(model)) or (
            timeless and not self.graph.time_fields(model) and bool(self.children(model))
        )

    def identity(self, model: str, via: tuple[str, ...] = ()) -> tuple[Group, ...]:
        """Groups that keep its rows apart and show what they are called."""
        owner = self.model(model)
        unique = {min(key.columns) for key in owner.keys if len(key.columns) == 1}
        codes = [
            name
            for name, column in owner.columns.items()
            if (
                has_word(naming.own_words(owner, column)[:1], "references")
                and (name in unique or not self.labels(model))
            )
            or (name in unique and not self.labels(model))
        ]
        names = dict.fromkeys((*self.key(model), *codes[:3], *self.labels(model)))
        return tuple(Group(Field(model, name, via)) for name in names)

    def reaches(self, source: str, target: str, via: tuple[str, ...] = ()) -> bool:
        """Each row of `source` has at most one row of `target`."""
        paths = self.graph.paths(source, target, via)
        return bool(paths) and is_to_one(paths[0])

    def is_part_of(self, model: str, whole: str) -> bool:
        """As a line is of its order, so that what happens to the one happens to the other."""
        if not self.reaches(model, whole) or self.is_entity(model) or self.is_entity(whole):
            return False
        own, other = (set(map(singular, naming.model_words(self.model(name)))) for name in (model, whole))
        return not own.isdisjoint(other) or all(time.model != model for time in self.times(model))

    def lends_state(self, owner: str, model: str) -> bool:
        """Whether the model's rows may be called by the owner's state: "cancelled" lines."""
        thing = self.is_entity(owner) and not self.is_entity(model) and self.reaches(model, owner)
        return owner == model or thing or self.is_part_of(model, owner)

    def dates(self, model: str) -> list[str]:
        return [name for name, column in self.model(model).columns.items() if naming.is_time(column)]

    def own_dates(self, model: str) -> list[str]:
        """Without those of a parent that a wide model holds, such as `owner_created_at`."""
        return [
            it
            for it in self.dates(model)
            if not is_of_another(self.catalog, self.model(model), it, self.noun(model))
        ]

    def can_end(self, model: str) -> bool:
        return any(
            has_word(name_words(name), "endings") or "term" in name_words(name)
            for name in self.model(model).columns
        )

    def years(self, model: str) -> list[str]:
        return [name for name, column in self.model(model).columns.items() if is_year(column)]

    def states(self, model: str) -> list[str]:
        return [name for name in self.model(model).columns if has_word(name_words(name), "states")]

    def dates_of_verb(self, model: str, verb: str) -> list[str]:
        """The model's columns that say when it took place."""
        senses = self.lexicon.stems.get(verb_stem(verb.lower()), ())
        return [
            sense.column for sense in senses if (sense.kind, sense.model) == ("verb", model) and sense.column
        ]

    def own_dates_of_verb(self, model: str, verb: str) -> list[str]:
        return [it for it in self.dates_of_verb(model, verb) if it in self.own_dates(model)]

    def is_defined(self, model: str, column: str) -> bool:
        """The glossary has a term for the column."""
        return any((it.model, it.column) == (model, column) for it in self.catalog.terms.values())

    def is_fraction(self, measure: Measure) -> bool:
        return is_fraction(measure, self.catalog)

    def is_count_formula(self, metric: Metric | None) -> bool:
        return bool(metric and metric.additive and all(it.agg.startswith("count") for it in metric.measures))

    def is_audience(self, column: str) -> bool:
        return has_word(name_words(column), "audiences")

    def near(self, anchors: Iterable[str]) -> tuple[str, ...]:
        return self._near(tuple(sorted(set(anchors)))[:MAX_NEAR])

    def bases(self, measure: Measure) -> tuple[str, ...]:
        if isinstance(measure, MetricRef):
            return self.catalog.metrics[measure.name].models
        return (measure.model,) if isinstance(measure, Aggregate) else ()

    def models_of(self, query: Query) -> tuple[str, ...]:
        """Those whose rows it measures or lists."""
        parts = (part for measure in query.measures for part in parts_of(measure))
        return tuple(filter(None, (*(model for part in parts for model in self.bases(part)), query.rows_of)))

    def metric(self, measure: Measure | None) -> Metric | None:
        return self.catalog.metrics[measure.name] if isinstance(measure, MetricRef) else None

    def counts(self, measure: Measure | None) -> bool:
        if metric := self.metric(measure):
            first = metric.measures[0]
            return metric.type == "simple" and (first.agg.startswith("count") or first.expression == "1")
        return isinstance(measure, Aggregate) and measure.function.startswith("count")

    def tallies(self, measure: Measure | None) -> bool:
        """It is a count or a sum, so it is zero for a thing that has no rows."""
        metric = self.metric(measure)
        adds = metric.additive if metric else isinstance(measure, Aggregate) and measure.function == "sum"
        return adds or self.counts(measure)

    def metrics_of(self, model: str) -> list[Metric]:
        """Those that add up the model's rows, with no filter of their own."""
        return [metric for metric in self.sums_of(model) if not metric.filtered]

    def sums_of(self, model: str) -> list[Metric]:
        return self.additive_metrics.get(model, [])

    @cached_property
    def additive_metrics(self) -> dict[str, list[Metric]]:
        found = defaultdict(list)
        for metric in self.catalog.metrics.values():
            if metric.type == "simple" and metric.additive:
                found[metric.models[0]].append(metric)
        return found

    def numbers(self, model: str) -> list[str]:
        return [name for name, column in self.model(model).columns.items() if naming.is_quantity(column)]

    def quantities(self, model: str) -> list[str]:
        """The columns by which one of its rows stands for several units."""
        columns = self.model(model).columns
        return [
            name
            for name in columns
            if has_word(name_words(name), "quantities") and naming.adds_up(columns[name])
        ]

    def scale_columns(self, model: str, scale: str) -> list[str]:
        """What "longest" or "cheapest" measures: the columns that its likeliest word fits."""
        columns = [name for name, column in self.model(model).columns.items() if naming.is_quantity(column)]
        if scale == "price":  # the most expensive job is not the one with the dearest parts
            columns = [name for name in columns if not has_word(name_words(name), "portions")]
        for word in vocabulary("en").phrases("scales", scale, "columns"):
            if found := [name for name in columns if self.measures(model, name, word)]:
                if word not in ("total", "amount"):
                    return found
                return [] if self.is_entity(model) else self.money.columns(model) or found
        return []

    def measures(self, model: str, column: str, word: str) -> bool:
        """A unit says what a column measures only if nothing else does: `minutes`, not `wait_minutes`."""
        words, wanted = naming.own_words(self.model(model), self.column(model, column)), name_words(word)
        unit = has_word(wanted, "units") and len(words) > 1 and not has_word(words[:1], "heads")
        return singular(wanted[0]) in map(singular, words) and not unit

    def bottom(self, path: Path) -> str:
        """The model on a path that has the most rows."""
        return next((step.target for step in reversed(path.steps) if not step.up), path.steps[0].source)

    def _times(self, model: str) -> tuple[Field, ...]:
        """What a period applies to when the question names no date. More than one is an ambiguity."""
        owner, found = self.model(model), self.graph.time_fields(model)
        detail = any(join.child == model for join in self.catalog.joins_of(model)) or not naming.is_summary(
            owner
        )
        if not found or (found[0].model != model and (self.is_entity(found[0].model) or not detail)):
            return tuple(Field(model, name) for name in self.years(model))
        own = own_dates(self.catalog, self.model(found[0].model))
        found = tuple(it for it in found if it.model != found[0].model or it.column in own)
        if found[0].model != model or not (keys := date_keys(self.catalog, owner)):
            return found
        links = (it for it in self.graph.links.to_parents(model) if it.child_columns[0] in keys)
        return tuple(
            Field(link.parent, date, (link.name,))
            for link in links
            for date in own_dates(self.catalog, self.model(link.parent))
        )

    def is_named_for_rows(self, field: Field) -> bool:
        return is_named_for(field.column, self.noun(field.model))

    def is_line_of_event(self, date: Field) -> bool:
        """As `ordered_at` is in the lines of an order, where it is a copy of the order's own date."""
        parents = (it.parent for it in self.graph.links.to_parents(date.model))
        return any(
            self.is_part_of(date.model, it) and is_named_for(date.column, self.noun(it)) for it in parents
        )

    def has_roles(self, model: str) -> bool:
        return any(link.parent == model for link in self.graph.links.to_parents(model))

    def noun(self, model: str) -> tuple[str, ...]:
        """What its rows are called."""
        entity = entities_of(self.catalog).of(model)
        return (
            name_words(entity.name)
            if entity and entity.home == model
            else naming.model_words(self.model(model))
        )

    def _children(self, model: str) -> list[str]:
        links = self.graph.links
        return [c for c in links.children(model) if c in self.lexicon.models and links.between(c, model)]

    def _neighbourhood(self, anchors: tuple[str, ...]) -> tuple[str, ...]:
        """The anchors, their ancestors, then what else a few joins reach, nearest first."""
        hops = dict.fromkeys(anchors, 0)
        for downward in (False, True):
            queue = list(hops)
            for model in queue:
                for other in self._neighbours(model, downward) if hops[model] < MAX_HOPS else ():
                    if other not in hops and len(hops) < MAX_NEAR:
                        hops[other] = hops[model] + 1
                        queue.append(other)
        return tuple(hops)

    def _neighbours(self, model: str, downward: bool) -> list[str]:
        """A mart's staging models add nothing to it."""
        links, staged = self.graph.links, naming.is_staging(self.model(model))
        children = (
            [c for c in links.children(model) if staged or not naming.is_staging(self.model(c))]
            if downward
            else []
        )
        return [
            m
            for m in (*(link.parent for link in links.to_parents(model)), *children)
            if m in self.lexicon.models
        ]


def is_year(column: Column) -> bool:
    return naming.is_year(column) or (column.kind == "text" and name_words(column.name) == ("year",))


def is_to_one(path: Path) -> bool:
    """A foreign key is taken to lead to one row. The checker stops the query if no key proves that."""
    return path.kind in ("same", "parent") or path.to_one
