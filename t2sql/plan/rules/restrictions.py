"""Decides which rows each condition, verb and period speaks of, reading from the head outwards."""

from dataclasses import dataclass, field, replace

from t2sql.plan import naming
from t2sql.plan.forms import has_verb, has_word, name_words
from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.conditions import flag_condition, negated, routed
from t2sql.plan.rules.rebasing import count_or_units, rebased
from t2sql.plan.rules.routes import (
    dated_as,
    default_time,
    is_to_one,
    old_versions,
    period_conditions,
    route,
    time_options,
    via_of,
    wrong_direction,
)
from t2sql.plan.rules.scopes import Conditions, Scope, conditions_of
from t2sql.plan.tokens import words_of
from t2sql.query.types import Compare, Condition, Field, MetricRef
from t2sql.query.walk import fields_of

MANY_SIDE = 0.4
ELSEWHERE = 0.3  # a condition that follows a noun, and is not about it
BARE = 0.6  # a noun that restricts nothing


@dataclass
class Restriction:
    conditions: Conditions
    time: Field | None  # for time groups; None is the measure's own


def restrict(reading: Reading, head: Part, parts: list[Part], time_group: Part | None = None) -> Restriction:
    """`head` is the measure, or the listed model. It is among `parts` if its place there matters."""
    binder = _Binder(reading, head, Scope(head.model, head), parts)
    binder.current = binder.root
    for part in parts:
        binder.read(part)
    time = binder.finish(time_group)
    return Restriction(conditions_of(reading, binder.root), time)


@dataclass
class _Binder:
    reading: Reading
    head: Part
    root: Scope
    parts: list[Part]
    current: Scope = field(init=False)
    previous: Part = EDGE
    negation: Part | None = None
    both: bool = False
    carried: frozenset[str] = frozenset()  # the marks of words that wait for their object
    deferred: list[tuple[Part, bool]] = field(default_factory=list)

    def read(self, part: Part) -> None:
        part = flag_condition(self.reading, part)
        if (
            part.has("or")
            or self.is_universal(part)
            or (part.has("and") and self.current.negated and part.tag == "model" and part.only("and", "a"))
        ):
            raise self.reading.unfit(part)
        resumes = (
            part.has("be", "do", "have") and not part.has("that") and self.previous.tag not in ("not", "link")
        )
        if resumes and not self.reading.words.head_final and self.previous.tag != "verb":
            self.current = self.root
        part = part._replace(marks=part.marks | self.carried)
        if part.tag in ("not", "both", "link", "new"):
            self.operator(part)
        else:
            handlers = {
                "model": self.mention,
                "verb": self.verb,
                "condition": self.condition,
                "period": self.period,
            }
            handlers |= {"weekdays": self.period, "threshold": self.threshold, "measure": self.measure}
            if part.tag not in handlers:
                raise self.reading.unfit(part)
            self.carried = frozenset()
            handlers[part.tag](part)
        self.previous = part

    def is_universal(self, part: Part) -> bool:
        """ "Bought only A" and "bought all products" say more than that some row exists."""
        tested = (
            self.previous.tag in ("verb", "link") or part.has("that", "with", "have") or self.current.many
        )
        marks = part.marks | (part.after & {"only"})
        far = part.model and not self.reading.schema.reaches(self.root.model, part.model)
        exclusive = (
            "only" in marks
            and part.tag != "threshold"
            and (far or (self.current.many and part.tag != "measure"))
        )
        return bool(exclusive or (part.has("all") and tested and far))

    def operator(self, part: Part) -> None:
        self.carried = part.marks & {"that", "with", "and", "but", "have"}
        if part.tag == "not":
            if self.negation:
                raise self.reading.unfit(part)
            self.negation = part
        elif part.tag == "both":
            self.both = True
        elif part.arg not in ("relate", "place"):
            self.current.dated = part.arg or "begin"
        if part.tag == "new" or part.arg == "begin":
            self.deferred.append((part, False))

    def measure(self, part: Part) -> None:
        if self.negation:
            raise self.reading.unfit(self.negation)
        self.current = self.root
        self.modify(part, self.root)

    def mention(self, part: Part) -> None:
        part = self.with_role(part)
        if (
            "grouped" in part.traits
            and not part.inner
            and not self.reading.schema.reaches(self.root.model, part.model, part.via)
        ):
            return None
        relative = part.has("that", "with", "have") or bool(self.negation)
        if part.has("and", "but"):
            self.current = self.subject()
        same = next((s for s in self.current.chain() if s.model == part.model and not part.via), None)
        if same and self.negation and self.negates_attribute():
            scope = self.attribute_scope(part)
        elif same and (same is self.current or not relative):
            scope = same
            if self.negation:
                return self.negated_kind(part, scope)
        else:
            scope = self.enter(part, relative)
            linked = (
                relative or part.inner or self.previous.tag in ("verb", "link") or "grouped" in part.traits
            )
            scope.opener = part if linked else part.but("bare")
        self.current = scope
        self.modify(part, scope)
        return None

    def negated_kind(self, part: Part, scope: Scope) -> None:
        """ "Excluding cancelled orders" negates the adjective."""
        if len(part.inner) != 1 or part.inner[0].tag not in ("condition", "column"):
            raise self.reading.unfit(part)
        self.current = scope
        self.condition(flag_condition(self.reading, part.inner[0]))

    def modify(self, noun: Part, scope: Scope) -> None:
        for modifier in noun.inner:
            self.current, self.previous = scope, EDGE
            self.read(modifier)
        self.current = scope

    def with_role(self, part: Part) -> Part:
        """ "Approved by Ann": the verb names the foreign key that leads to what follows."""
        verb = self.previous
        if verb.tag != "verb" or not verb.arg or part.via:
            return part
        links = self.reading.schema.graph.links.to_parents(verb.model)
        if not any(link.name == verb.arg and link.parent == part.model for link in links):
            return part
        if verb.model == part.model and not part.has("by", "to"):
            raise self.reading.unfit(verb)
        self.current.verb = self.current.verb and self.current.verb.but("used")
        return part.but(via=(verb.arg,))

    def verb(self, part: Part) -> None:
        asked = any(other.has("do") for other in self.parts if other.start <= part.start)
        auxiliary = self.negation or asked or (part.has("that", "and") and part.only("that", "and", "but"))
        if part.traits.isdisjoint(("participle", "plural")) and (part.has("be") or not auxiliary):
            raise self.reading.unfit(part)  # "are open" is a state, and no form of "opened"
        relative = part.has("that", "with") or bool(self.negation)
        if part.has("and", "but") or (self.negation and self.current.many):
            self.current = self.subject()
        same = next((s for s in self.current.chain() if s.model == part.model), None)
        if same and (same is self.current or not relative or same is self.root and not part.has("that")):
            scope = same
        else:
            self.check_subject(part)
            scope = self.enter(part.but(via=self.role_towards(part)), relative)
            self.reading.cost += 0.01 * len(scope.path.steps if scope.path else ()) + 0.005 * self.is_detail(
                part.model
            )
            self.check_units(part, scope)
        if scope.verb and "used" not in scope.verb.traits:
            self.state(scope)
        flipped = bool(self.negation) != ("false" in part.traits)
        scope.verb = part.but(traits=part.traits - {"false"} | ({"false"} if flipped else set()))
        scope.dated, self.negation, self.current = "occur", None, scope

    def check_subject(self, verb: Part) -> None:
        """ "Tickets created in May" is not about when their account was, nor the other way round."""
        schema = self.reading.schema
        if any(p.model == verb.model and p.tag != "verb" for part in self.parts for p in (part, *part.inner)):
            return
        if schema.reaches(self.current.model, verb.model) and schema.is_entity(verb.model):
            raise self.reading.unfit(verb)
        self.reading.cost += 0.6 * ("generic" in verb.traits and "whole" not in verb.traits)

    def check_state(self, part: Part) -> None:
        """ "Accounts that are closed" are not those that have a closed ticket."""
        schema, subject = self.reading.schema, self.current.model
        state = "flag" in part.traits or (
            has_word(name_words(part.column), "states") and "named" not in part.traits
        )
        said_of_subject = part.has("be") or (self.negation and self.negation.has("be"))
        inherited = schema.reaches(subject, part.model) and (
            subject == part.model or not schema.is_entity(subject)
        )
        outer = any(scope.model == part.model for scope in self.current.chain())
        if state and said_of_subject and not inherited and not outer:
            raise self.reading.unfit(part)

    def role_towards(self, verb: Part) -> tuple[str, ...]:
        links = self.reading.schema.graph.links.to_parents(verb.model)
        return tuple(
            link.name for link in links if link.name == verb.arg and link.parent == self.current.model
        )

    def is_detail(self, model: str) -> bool:
        return any(
            not self.reading.schema.is_entity(link.parent)
            for link in self.reading.schema.graph.links.to_parents(model)
        )

    def check_units(self, verb: Part, scope: Scope) -> None:
        """ "How many products were sold" may count products or units."""
        schema, root = self.reading.schema, self.root.model
        if "counted" not in self.head.traits or "distinct" in self.head.traits:
            return
        acts = not any(part.has("be", "do") for part in self.parts) and naming.is_person(schema.model(root))
        units = any(schema.quantities(m) and schema.reaches(m, scope.model) for m in schema.children(root))
        if units and not acts and not any(outer.negated for outer in scope.chain()):
            raise count_or_units(self.reading, self.head)

    def enter(self, part: Part, relative: bool) -> Scope:
        """Opens a scope for the part's model, under the scope that it belongs to."""
        if self.negation and self.negates_attribute():
            self.current = self.attribute_scope(part)
        parent = self.parent_for(part, relative)
        path = route(self.reading, parent.model, part)
        if not is_to_one(path):
            self.check_many_side(part, parent)
            self.reading.cost += 0.02
            bottom = self.reading.schema.bottom(path)
            if bottom != part.model:
                cut = max(at for at, step in enumerate(path.steps) if not step.up) + 1
                parent = self.child(parent, bottom, part.but(tag="bridge"), path.via[:cut])
                if part.tag == "condition":
                    return parent
                path = replace(path, steps=path.steps[cut:], kind="parent")
        return self.child(parent, part.model, part, path.via)

    def parent_for(self, part: Part, relative: bool) -> Scope:
        schema, current = self.reading.schema, self.current
        reached = next((s for s in current.chain() if schema.reaches(s.model, part.model, part.via)), None)
        if reached and (reached is current or not relative):
            return reached
        if not any(scope.many or scope.negated for scope in current.chain()):
            return current if relative or "modifier" in part.traits else self.root
        for scope in current.chain():
            paths = schema.graph.paths(scope.model, part.model, part.via)
            if scope is self.subject() or (paths and paths[0].kind != "shared"):
                if scope is not current and self.previous.tag == "verb" and part.only("a", "both"):
                    raise self.reading.unfit(part)  # the verb's object has nothing to do with the verb
                return scope
        return self.root

    def child(self, parent: Scope, model: str, opener: Part, via: tuple[str, ...]) -> Scope:
        path = route(self.reading, parent.model, opener.but(model=model, via=via))
        scope = Scope(model, opener, parent, path, negated=bool(self.negation))
        self.negation = None
        parent.children.append(scope)
        return scope

    def check_many_side(self, part: Part, parent: Scope) -> None:
        """The total of orders that hold a kind of item is not the total of that kind of item."""
        schema, head = self.reading.schema, self.head
        metric = schema.metric(head.measure)
        counts = "counted" in head.traits or head.tag != "measure" or "attribute" in head.traits
        counts |= bool(metric and metric.type == "simple" and metric.measures[0].agg.startswith("count"))
        named = any(other.tag == "model" and other.model == head.model for other in self.parts)
        if parent is self.root and not (counts or named or schema.is_entity(head.model)):
            raise many_side(self.reading, head, part)

    def negates_attribute(self) -> bool:
        return self.current is self.root and bool(self.head.column) and "attribute" in self.head.traits

    def attribute_scope(self, part: Part) -> Scope:
        """ "Genres that never sold" have no row that sold, rather than some row that did not."""
        scope = Scope(
            self.root.model, part, self.root, negated=True, attribute=Field(self.head.model, self.head.column)
        )
        self.negation = None
        self.root.children.append(scope)
        return scope

    def subject(self) -> Scope:
        """The nearest scope that is not inside an existence test."""
        outermost = [scope for scope in self.current.chain() if scope.many or scope.negated]
        return (outermost[-1].parent or self.root) if outermost else self.current

    def condition(self, part: Part) -> None:
        reading, part = self.reading, self.with_role(part)
        if (
            self.previous.tag == "model"
            and part.model != self.previous.model
            and part.only("in", "from", "with", "that", "be", "a", "have", "of")
        ):
            reading.cost += ELSEWHERE
        self.check_state(part)
        reading.cost += wrong_direction(part)
        self.repeat_for_contrast(part)
        scope = self.holder(part)
        if scope is None:
            reading.cost += MANY_SIDE
            self.current = scope = self.enter(part, part.has("that", "with"))
        self.check_own_label(part, scope)
        path = route(reading, scope.model, part)
        reading.cost += 0.1 * bool(path.steps)
        via = via_of(reading, scope.model, path)
        variants = [tuple(routed(c, via) for c in member.conditions) for member in part.inner]
        self.add(scope, part, tuple(routed(c, via) for c in part.conditions), variants)

    def add(self, scope: Scope, part: Part, conditions: Conditions, variants: list[Conditions]) -> None:
        tested = any(s.many for s in scope.chain())
        if self.negation:
            scope.conditions += negated(conditions)
        elif (
            variants
            and tested
            and (self.both or ("and" in part.traits and not any(s.negated for s in scope.chain())))
        ):
            if scope.each or "attribute" in self.head.traits:
                raise self.reading.unfit(part)
            scope.each = variants
        elif (self.both and "attribute" in self.head.traits) or any(
            _clash(c, other) for c in conditions for other in scope.conditions
        ):
            raise self.reading.unfit(part)
        else:
            scope.conditions += conditions
        self.negation, self.both = None, False

    def holder(self, part: Part) -> Scope | None:
        """The innermost open scope that has one row of the part's model, other than through an outer one."""
        schema = self.reading.schema
        scopes = [self.current] if "modifier" in part.traits else self.current.chain()
        found = [scope for scope in scopes if schema.reaches(scope.model, part.model, part.via)]
        if (
            part.has("that", "with")
            and found[:1] != [self.current]
            and not self.current.many
            and self.current.parent
        ):
            return None
        for inner, outer in zip(found, found[1:], strict=False):
            passed = [step.target for step in schema.graph.paths(inner.model, part.model, part.via)[0].steps]
            if outer.model in passed and (inner.many or "bare" not in inner.opener.traits):
                continue
            rivals = schema.graph.paths(outer.model, part.model, part.via)[0].steps
            unclear = inner.negated or not (
                inner.many or part.has("of", "that", "from", "with") or inner.opener.via
            )
            if passed and unclear and len(rivals) == 1 and rivals[0].target != inner.model and not part.via:
                raise self.reading.ambiguous(part)
            return inner
        return found[-1] if found else None

    def repeat_for_contrast(self, part: Part) -> None:
        """ "Bought A but not B" is a second test, like the first but for that one thing."""
        tests = [scope for scope in self.current.chain() if scope.many]
        if not (self.negation and tests and self.negation.has("but", "and")):
            return
        first = tests[-1]
        kinds = [c for scope in first.tree() for c in scope.conditions]
        same = all(isinstance(c, Compare) and c.field.column == part.column for c in kinds)
        if (
            first.negated
            or len(kinds) != 1
            or not first.parent
            or not (same or (part.tag == "period" and kinds[0].kind == "period"))
        ):
            if self.negation.has("but"):
                raise self.reading.unfit(self.negation)
            return
        self.current = replace(first, negated=True, conditions=[], children=[])
        first.parent.children.append(self.current)
        self.negation = None
        if part.tag == "condition" and not self.reading.schema.reaches(first.model, part.model):
            self.current = self.enter(part, True)

    def check_own_label(self, part: Part, scope: Scope) -> None:
        """ "Tracks by Queen" are not the tracks called Queen, and "Ann's employees" are not Ann."""
        if (
            "label" in part.traits
            and part.model == self.current.model
            and self.previous.arg in ("relate", "place")
            and not part.via
        ):
            raise self.reading.unfit(self.previous)
        about_rows = self.head.tag == "model" or "counted" in self.head.traits
        if (
            "label" in part.traits
            and part.model == self.root.model
            and scope is self.root
            and about_rows
            and not part.via
        ):
            if not (
                {"named", "shown"} & (part.traits | self.head.traits) or part.has("named") or self.negation
            ):
                if any(
                    link.parent == part.model
                    for link in self.reading.schema.graph.links.to_parents(part.model)
                ):
                    raise self.reading.unfit(part)
                self.reading.cost += 1

    def threshold(self, part: Part) -> None:
        verb = (
            self.current.verb if self.current.opener.tag == "verb" and self.previous.tag == "verb" else None
        )
        if verb and self.current.parent and not self.current.conditions:
            self.negation = self.previous if self.current.negated else self.negation
            self.current.parent.children.remove(self.current)
            self.current = self.current.parent
        subject = (
            self.subject()
            if part.has("and", "but") or self.current.opener.tag == "threshold"
            else self.current
        )
        if subject is self.root and "attribute" in self.head.traits:
            part = part.but(groups=self.head.groups)
        measure, extra = rebased(self.reading, part.inner[0], [part.but(model=subject.model)], verb)
        path = route(self.reading, measure.model, part.but(model=subject.model, via=()))
        if not is_to_one(path) or "rollup" in measure.traits or not (path.steps or part.groups):
            raise self.reading.unfit(part)
        scope = Scope(measure.model, part.but(inner=(measure,)), subject, path, negated=bool(self.negation))
        subject.children.append(scope)
        self.negation = None
        self.modify(
            measure.but(
                inner=(*measure.inner, *extra, *filter(None, [verb and verb._replace(marks=frozenset())]))
            ),
            scope,
        )

    def period(self, part: Part) -> None:
        if part.column:
            self.condition(self.as_condition(part, Field(part.model, part.column)))
            return
        self.repeat_for_contrast(part)
        scope = self.timed_scope(part)
        if scope is None:
            self.deferred.append((part, bool(self.negation)))
            self.negation = None
        else:
            self.date(scope, part)

    def as_condition(self, part: Part, on: Field | None) -> Part:
        members = tuple(m.but(conditions=period_conditions(self.reading, m, on)) for m in part.inner)
        return part.but(tag="condition", conditions=period_conditions(self.reading, part, on), inner=members)

    def timed_scope(self, part: Part) -> Scope | None:
        schema = self.reading.schema
        for scope in self.current.chain():
            if (
                scope.verb
                and scope.verb.column
                and ("used" not in scope.verb.traits or scope is self.current)
            ):
                return scope
            times = schema.times(scope.model)
            if scope is self.root or not times or (schema.is_entity(scope.model) and not scope.dated):
                continue
            if (
                not self.root_is_timed()
                or scope.verb
                or scope.negated
                or any(s.many and s.parent is not self.root for s in scope.chain())
            ):
                if scope.opener.tag == "threshold" and self.root_is_timed() and self.head.tag == "measure":
                    raise self.reading.ambiguous(part)
                return scope
            if [t.column for t in times] != [t.column for t in schema.times(self.root.model)]:
                if scope.dated and scope.opener.tag == "model":
                    return scope
                options = [
                    *time_options(self.reading, self.root.model, part),
                    *time_options(self.reading, scope.model, part),
                ]
                raise self.reading.ambiguous(part, options)
        return None

    def root_is_timed(self) -> bool:
        """ "Customers in 2024" need not be those who signed up then."""
        schema, model = self.reading.schema, self.root.model
        times = schema.times(model)
        if isinstance(self.head.measure, MetricRef) or not schema.is_entity(model):
            return bool(times)
        if times and has_verb(name_words(times[0].column), "later"):
            return False
        return bool(times) and (
            schema.is_named_for_rows(times[0])
            or self.root.dated
            and not any(s.many for s in self.root.tree())
            or naming.label_is_title(schema.model(model))
        )

    def time_of(self, scope: Scope, part: Part) -> Field | None:
        """None is the measure's own time."""
        schema = self.reading.schema
        metric = schema.metric(self.head.measure) if scope is self.root else None
        own = (
            [(m.model, m.time_column) for m in metric.measures]
            if metric
            else [(t.model, t.column) for t in schema.graph.time_fields(scope.model)]
        )
        if scope.verb and scope.verb.column:
            scope.verb = scope.verb.but("used")
            time = Field(scope.model, scope.verb.column)
        else:
            time = (
                Field(scope.model, own[0][1])
                if metric and own[0][1]
                else default_time(self.reading, scope.model, part)
            )
            self.check_creation(scope, time, part)
            self.check_ending(scope, time, part)
            own = own[:1] if metric else own
        implicit = (
            set(own) == {(time.model, time.column)} and scope is self.root and self.head.tag == "measure"
        )
        return None if implicit and part.tag != "weekdays" else time

    def check_ending(self, scope: Scope, time: Field, part: Part) -> None:
        """If rows have a date on which they end, "cancelled in May" and "active in May" are not about when
        they began."""
        schema = self.reading.schema
        columns = schema.model(scope.model).columns
        ends = [
            n
            for n, c in columns.items()
            if naming.is_time(c) and has_verb(name_words(n), "finishing") and n != time.column
        ]
        states = [
            p
            for part in self.parts
            for p in (part, *part.inner)
            if p.model == scope.model and p.tag in ("condition", "column")
        ]
        said = [word for state in states for word in words_of(self.reading.said(state))]
        verbs = [
            word
            for state in states
            if state in self.parts or "plural" in state.traits
            for word in words_of(self.reading.said(state))
        ]
        if ends and (has_verb(verbs, "finishing") or has_word(said, "ongoing")) and not scope.dated:
            names = [
                schema.name(self.reading.words, scope.model, name)
                for name in (*ends, time.column)
                if name in columns
            ]
            raise self.reading.ambiguous(part, [dated_as(self.reading, name, part) for name in names])

    def check_creation(self, scope: Scope, time: Field, part: Part) -> None:
        """When a thing was "made" or "opened" need not be the date that it is for."""
        schema = self.reading.schema
        columns = schema.model(scope.model).columns
        births = [n for n, c in columns.items() if naming.is_time(c) and has_verb(name_words(n), "creation")]
        if scope.dated not in ("make", "begin") or time.column in births:
            return
        if births or (scope.dated == "begin" and has_verb(name_words(time.column), "later")):
            names = [
                schema.name(self.reading.words, scope.model, name)
                for name in (*births, time.column)
                if name in columns
            ]
            raise self.reading.ambiguous(part, [dated_as(self.reading, name, part) for name in names])

    def date(self, scope: Scope, part: Part) -> None:
        time = self.time_of(scope, part)
        dated = self.as_condition(part, time)
        if scope.verb and "false" in scope.verb.traits:
            self.negation = part
        if part.period and part.period.yearless and (period := dated.conditions[0]).kind == "period":
            self.reading.notes.append(
                self.reading.words.say(
                    "corrected",
                    typed=self.reading.said(part),
                    meant=f"{self.reading.said(part)} {period.start.year if period.start else period.end and period.end.year}",
                )
            )
        self.add(scope, dated, dated.conditions, [member.conditions for member in dated.inner])

    def finish(self, time_group: Part | None) -> Field | None:
        for verb in (part for part in self.parts if part.tag == "link" and part.arg == "event"):
            # Things that are sold or visited are so through some event.
            if self.reading.schema.is_entity(self.root.model) and not any(s.many for s in self.root.tree()):
                raise self.reading.unfit(verb)
        if self.negation or self.both:
            raise self.reading.unfit(self.negation or self.previous)
        news = [part for part, _ in self.deferred if part.tag in ("new", "link")]
        periods = [entry for entry in self.deferred if entry[0] not in news]
        if news and not (
            time_group or any(p.tag == "period" for part in self.parts for p in (part, *part.inner))
        ):
            raise self.reading.unfit(news[0])
        for part, negative in periods:
            self.negation = part if negative else None
            self.date(self.owner_of_time(part), part)
        time = None
        if time_group:
            scope = self.owner_of_time(time_group)
            if any(s.many for s in scope.chain()):
                raise self.reading.unfit(time_group)
            verb, time = scope.verb, self.time_of(scope, time_group)
            scope.verb = verb and verb.but("counted")
        for scope in self.root.tree():
            self.state(scope)
            self.check_history(scope)
            if "bare" in scope.opener.traits and not (scope.conditions or scope.children):
                self.reading.cost += BARE
                if (
                    scope.opener.only("and", "comma")
                    and "modifier" not in scope.opener.traits
                    and not self.reading.words.head_final
                ):
                    raise self.reading.unfit(scope.opener)  # it was asked for, and restricts nothing
        return time

    def check_history(self, scope: Scope) -> None:
        """A model with a row for each version of a thing says nothing of today unless one version is picked."""
        versions = naming.version_columns(self.reading.schema.model(scope.model))
        named = scope.opener.tag == "model" and scope.many
        picked = any(field and field.column in versions for c in scope.conditions for field in fields_of(c))
        if (
            versions
            and (scope is self.root or scope.many)
            and not (picked or named or isinstance(self.head.measure, MetricRef))
        ):
            raise old_versions(self.reading, scope.opener, scope.model)

    def owner_of_time(self, part: Part) -> Scope:
        schema = self.reading.schema
        scopes = list(self.root.tree())
        verbs = [s for s in scopes if s.verb and s.verb.column and "used" not in s.verb.traits]
        events = [s for s in scopes[1:] if s.many and schema.times(s.model) and not schema.is_entity(s.model)]
        timed = self.root_is_timed()
        verbs = [s for s in verbs if not timed or s is self.root or not s.verb or not s.verb.has("that")]
        found = verbs or (
            [self.root] if timed else events[:1] if len({s.parent for s in events}) == len(events) else events
        )
        if len(found) == 1:
            return found[0]
        if not found and not schema.times(self.root.model):
            raise self.reading.unfit(part, "no_time", model=schema.name(self.reading.words, self.root.model))
        raise self.reading.ambiguous(part, time_options(self.reading, self.root.model, part))

    def state(self, scope: Scope) -> None:
        """A verb with no period says that the event took place: its date, or who did it, is there."""
        verb, scope.verb = scope.verb, None
        if not verb or "used" in verb.traits:
            return
        name = verb.column or verb.arg.rpartition(".")[2]
        column = self.reading.schema.column(scope.model, name) if name else None
        role = scope.path and verb.arg in scope.path.via
        always = not column or column.not_null or "whole" in verb.traits or role
        loop = not verb.column and any(
            k.name == verb.arg and k.parent == k.child
            for k in self.reading.schema.graph.links.to_parents(scope.model)
        )
        if (
            loop
            or (always and "false" in verb.traits)
            or (column and naming.is_planned(column) and "counted" not in verb.traits)
        ):
            raise self.reading.unfit(verb)
        if not always:
            scope.conditions.append(
                Compare(Field(scope.model, name), "is_null" if "false" in verb.traits else "not_null")
            )


def many_side(reading: Reading, measure: Part, part: Part) -> Exception:
    """With the metrics that can be split that way as choices."""
    schema = reading.schema
    fitting = [
        m
        for m in schema.catalog.metrics.values()
        if all(schema.reaches(b, part.model) for b in m.models if schema.reaches(b, measure.model))
        and m.models
        and schema.reaches(m.models[0], measure.model)
    ]
    decline = reading.unfit(part, "many_side", measure=f'"{reading.said(measure)}"')
    decline.questions = tuple(
        reading.replaced(measure, schema.metric_name(reading.words, m)) for m in fitting[:4]
    )
    return decline


def _clash(one: Condition, other: Condition) -> bool:
    """No row meets both, so the question cannot have meant them together."""
    if one.kind == "period" and other.kind == "period" and one.field == other.field:
        return bool(one.start and one.end and other.start and other.end)
    if one.kind == "compare" and other.kind == "compare" and one.field == other.field:
        return one != other and {one.op, other.op} <= {"=", "in"}
    return False
