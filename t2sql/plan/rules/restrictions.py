"""Decides which rows each condition, verb and period speaks of, reading from the head outwards."""

from dataclasses import dataclass, replace

from t2sql.plan.parts import EDGE, NONE, Part, Reading
from t2sql.plan.rules import guards, row_kinds, states, timing, verbs
from t2sql.plan.rules.conditions import clash, flag_condition, negated, routed
from t2sql.plan.rules.currencies import check_currency_filter
from t2sql.plan.rules.rebasing import rebased
from t2sql.plan.rules.routes import JOINED, MANY_SIDE, route, via_of, wrong_direction
from t2sql.plan.rules.scopes import Conditions, Scope, Tree, conditions_of
from t2sql.plan.rules.totals import check_total
from t2sql.plan.schema import is_to_one
from t2sql.query.types import Compare, Field

ELSEWHERE = 0.3  # a condition that follows a noun, and is not about it
STEP = 0.01  # only to choose between a verb's senses


@dataclass
class Restriction:
    conditions: Conditions
    time: Field | None  # for time groups; None is the measure's own


def restrict(reading: Reading, head: Part, parts: list[Part], time_group: Part | None = None) -> Restriction:
    """`head` is the measure, or the listed model. It is among `parts` if its place there matters."""
    binder = _Binder(reading, head, parts)
    for part in parts:
        binder.read(part)
    time = binder.finish(time_group)
    return Restriction(conditions_of(reading, binder.root), time)


class _Binder(Tree):
    def __init__(self, reading: Reading, head: Part, parts: list[Part]) -> None:
        super().__init__(reading, head, parts)
        self.both = False
        self.last_negation: Part | None = None  # of the condition before this one
        self.carried = NONE  # the marks of words that wait for their object
        self.deferred: list[tuple[Part, bool]] = []  # periods, and whether each is negated
        self.needs_period: Part | None = None
        self.timed: list[Scope] = []

    def read(self, part: Part) -> None:
        part = flag_condition(self.reading, part)
        guards.check_conjunction(self, part)
        guards.check_quantifier(self, part)
        guards.check_metric(self, part)
        main_verb = part.has("be", "do", "have") and not part.has("that") and not self.reading.head_final
        elided = (
            part.tag == "not" and part.has("but") and self.following(part).tag == "period"
        )  # "but haven't in May"
        if part.has("among") and not self.reading.head_final:
            self.current = self.subject()
        if main_verb and not elided and self.previous.tag not in ("not", "link", "verb"):
            guards.check_role_predicate(self, part)
            self.current = self.root
        part, self.carried = part.but(marks=part.marks | self.carried), NONE
        handlers = dict.fromkeys(("not", "both", "link", "new"), self.operator)
        handlers |= {"model": self.mention, "measure": self.measure, "verb": self.verb, "period": self.period}
        handlers |= {"weekdays": self.period, "condition": self.condition, "threshold": self.threshold}
        handlers["extreme"] = self.extreme
        if part.tag not in handlers:
            raise self.reading.unfit(part)
        handlers[part.tag](part)
        if part.tag in ("verb", "link", "measure", "threshold") or "grouped" in part.traits:
            self.last_negation = None
        self.previous = part

    def finish(self, time_group: Part | None) -> Field | None:
        verbs.check_skipped(self)
        guards.check_weighting(self)
        if self.negation or self.both:
            raise self.reading.unfit(self.negation or self.previous)
        for period, negative in self.deferred:
            self.negation = period if negative else None
            self.date(timing.final_owner(self, period), period)
        time = None
        if time_group:
            scope = timing.final_owner(self, time_group)
            if scope.tested:
                raise self.reading.unfit(time_group)
            verb, time = scope.verb, timing.time_of(self, scope, time_group)
            scope.verb = verb and verb.but("grouped")
            self.timed.append(scope)
        timing.check_own_period(self, self.timed)
        for scope in self.root.tree():
            timing.close_verb(self, scope)
            row_kinds.check_history(self, scope)
            row_kinds.check_snapshot(self, scope)
            guards.check_bare(self, scope)
            guards.check_idle(self, scope)
            verbs.check_outcome(self, scope)
            verbs.check_stage(self, scope)
            row_kinds.leave_out_deleted(self, scope)
            if scope.opener.tag == "threshold":
                check_total(self.reading, scope.opener.inner[0], tuple(scope.conditions))
            if scope.dated == "begin" and scope not in self.timed:
                raise self.reading.unfit(self.needs_period or EDGE)  # "new" says nothing without a period
        return time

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
            self.needs_period = part if self.current.dated == "begin" else self.needs_period

    def extreme(self, part: Part) -> None:
        if not self.current.many:
            raise self.reading.unfit(part)
        self.current.extreme = part

    def measure(self, part: Part) -> None:
        if self.negation:
            raise self.reading.unfit(self.negation)
        self.modify(part, self.root)

    def modify(self, noun: Part, scope: Scope) -> None:
        for modifier in noun.inner:
            self.current, self.previous = scope, EDGE
            self.read(modifier)
        self.current = scope

    def mention(self, part: Part) -> None:
        guards.check_role(self, part)
        part = self.with_role(part)
        grouped = "grouped" in part.traits
        if grouped and not part.inner and not self.schema.reaches(self.root.model, part.model, part.via):
            return
        relative = part.has("that", "with", "have") or bool(self.negation)
        if part.has("and", "but"):
            self.current = self.subject()
        if self.negation and self.negation.arg == "except" and part.model == self.root.model and not part.via:
            self.current = self.root  # "fees of new members, excluding waived fees" leaves out no member
        scope = None if part.via else self.open_scope(part.model)
        if scope and self.negates_attribute():
            scope = self.attribute_scope(part)
        elif not scope or (relative and scope is not self.current):
            excepts = self.negation and guards.is_exception(self, self.negation, part)
            scope, part = self.enter(part, relative), part.flagged(excepted=excepts)
            linked = relative or grouped or part.inner or self.previous.tag in ("verb", "link")
            agent = self.previous.tag == "verb" and self.previous.column and not relative
            scope.opener = part.flagged(bare=not linked, agent=agent and not self.is_own(self.previous))
        elif self.negation and [inner.tag for inner in part.inner] not in (["condition"], ["column"]):
            raise self.reading.unfit(part)  # otherwise it negates the adjective: "excluding void cases"
        self.modify(part, scope)

    def with_role(self, part: Part) -> Part:
        """ "Approved by Ann": the verb names the foreign key that leads to what follows."""
        verb = self.current.verb
        if self.previous.tag != "verb" or not verb:
            return part
        if part.via or not self.roles(verb, part.model):
            verbs.check_negated(self, part)
            return part
        if verb.model == part.model and not part.has("by", "to"):
            raise self.reading.unfit(verb)
        self.current.verb = verb.but("used")
        self.negation = verb if "false" in verb.traits else self.negation
        return part.but(via=(verb.arg,))

    def verb(self, part: Part) -> None:
        verbs.check_form(self, part)
        # "Revenue from orders paid by card" has a clause on the orders, as if it said "that were".
        reduced = self.reading.head_final or (
            self.previous.has("of", "from", "for")
            and not part.marks
            and not (
                self.schema.is_entity(self.current.model) and self.schema.reaches(self.root.model, part.model)
            )
        )
        part = (
            part.but(marks=part.marks | {"that"})
            if reduced and self.previous.tag == "model" and "grouped" not in self.previous.traits
            else part
        )
        relative = part.has("that", "with") or bool(self.negation)
        if part.has("and", "but") or (self.negation and self.current.many):
            self.current = self.subject()
        scope = self.open_scope(part.model)
        if not scope or (scope is not self.current and relative and (part.has("that") or scope.parent)):
            verbs.check_subject(self, part)
            scope = self.enter(part.but(via=self.roles(part, self.current.model)), relative)
            links = self.schema.graph.links.to_parents(part.model)
            detail = any(not self.schema.is_entity(link.parent) for link in links)
            self.reading.cost += STEP * (len(scope.path.steps if scope.path else ()) + detail / 2)
            verbs.check_units(self, scope, part)
        timing.close_verb(self, scope)
        scope.verb = part.but(traits=part.traits ^ {"false"} if self.negation else part.traits)
        scope.dated, self.negation, self.current = "occur", None, scope
        for extreme in part.inner:
            self.read(extreme)

    def enter(self, part: Part, relative: bool) -> Scope:
        """Opens a scope for the part's model, under the scope that it belongs to."""
        if self.negates_attribute():
            self.current = self.attribute_scope(part)
        parent = self.parent_for(part, relative)
        guards.check_object(self, part, parent)
        path = route(self.reading, parent.model, part)
        via = path.via
        if not is_to_one(path):
            if parent is self.root:
                guards.check_many_side(self, part)
            self.reading.cost += 2 * STEP
            if (bottom := self.schema.bottom(path)) != part.model:
                cut = [step.target for step in path.steps].index(bottom) + 1 if bottom != parent.model else 0
                parent, via = (
                    self.child(parent, part.but(tag="bridge", model=bottom, via=via[:cut])),
                    via[cut:],
                )
                if part.tag == "condition":
                    return parent
        return self.child(parent, part, via)

    def child(self, parent: Scope, opener: Part, via: tuple[str, ...] | None = None) -> Scope:
        path = route(self.reading, parent.model, opener if via is None else opener.but(via=via))
        return self.attach(Scope(opener.model, opener, parent, path))

    def negates_attribute(self) -> bool:
        return bool(self.negation and self.current is self.root and "attribute" in self.head.traits)

    def attribute_scope(self, part: Part) -> Scope:
        """ "Cities with no stores" have no row that has one, rather than some row that has none."""
        return self.attach(Scope(self.root.model, part, self.root, attribute=self.head.own_field))

    def condition(self, part: Part) -> None:
        reading, part = self.reading, self.with_role(part)
        attached = self.previous.tag == "model" and part.only(
            "in", "from", "with", "that", "be", "a", "have", "of"
        )
        reading.cost += ELSEWHERE * (attached and part.model != self.previous.model) + wrong_direction(part)
        states.check(self, part)
        check_currency_filter(reading, self.head, self.previous, part)
        self.extend_negation(part)
        self.repeat_for_contrast(part)
        scope = self.holder(part)
        if scope is None:
            guards.check_value_as_thing(self, part)
            if "absent" in part.traits and not self.negation:  # "with no fee": with no row that has one
                part, self.negation = part.but(conditions=negated(part.conditions)), part
            reading.cost += MANY_SIDE
            self.current = scope = self.enter(part, part.has("that", "with"))
        guards.check_own_label(self, part, scope)
        guards.check_role_column(self, part, scope)
        path = route(reading, scope.model, part)
        reading.cost += JOINED * bool(path.steps)
        self.add(scope, part, via_of(reading, scope.model, path))

    def extend_negation(self, part: Part) -> None:
        """ "Excluding A and B" leaves out both. What else follows may or may not be left out with them."""
        negation, self.last_negation = self.last_negation, self.negation
        if not negation or "modifier" in negation.traits:  # "non-urgent"
            return
        if self.negation or part.touches("only") or part.has("be", "have", "but", "that"):
            return
        if self.reading.head_final and part.has("in"):  # "미국에서 A 빼고"
            return
        if negation.arg == "except" and part.has("and") and part.only("and", "comma"):
            self.negation = self.last_negation = negation
        elif negation.arg == "except" or part.only("and", "comma"):
            raise self.reading.unfit(part)

    def add(self, scope: Scope, part: Part, via: tuple[str, ...] = ()) -> None:
        conditions = tuple(routed(condition, via) for condition in part.conditions)
        each = self.both or ("and" in part.traits and not any(outer.negated for outer in scope.chain()))
        several = bool(part.inner) and scope.tested and each and not self.negation
        unclear = (several or self.both) and (bool(scope.each) or "attribute" in self.head.traits)
        guards.check_row_negation(self, part)
        conditions = negated(conditions) if self.negation else conditions
        contradicts = not several and any(clash(a, b) for a in conditions for b in scope.conditions)
        if unclear or contradicts:
            raise self.reading.unfit(part)
        if several:
            scope.each = [tuple(routed(c, via) for c in member.conditions) for member in part.inner]
        else:
            scope.conditions += conditions
        self.negation, self.both = None, False

    def repeat_for_contrast(self, part: Part) -> None:
        """ "Bought A but not B" is a second test, like the first but for that one thing."""
        tests = [scope for scope in self.current.chain() if scope.many]
        if not (self.negation and tests and self.negation.has("but", "and")):
            return
        first = tests[-1]
        said = [condition for scope in first.tree() for condition in scope.conditions]
        about = [c.field.column if isinstance(c, Compare) else c.kind for c in said]
        if first.negated or about != [part.column or part.tag]:
            if self.negation.has("but"):
                raise self.reading.unfit(self.negation)
            return
        self.current = self.attach(replace(first, conditions=[], children=[]))
        if part.tag == "condition" and not self.schema.reaches(first.model, part.model):
            self.current = self.enter(part, True)

    def threshold(self, part: Part) -> None:
        opened = self.current
        verb = opened.verb if opened.opener.tag == "verb" and self.previous.tag == "verb" else None
        if verb and opened.parent and not opened.conditions:  # "paid over $5": the verb joins the threshold
            self.negation = self.previous if opened.negated else self.negation
            opened.parent.children.remove(opened)
            self.current = opened.parent
        further = part.has("and", "but") or self.current.opener.tag == "threshold"
        subject = self.subject() if further else self.current
        if subject is self.root and "attribute" in self.head.traits:
            part = part.but(groups=self.head.groups)
        measure, noun = rebased(self.reading, part.inner[0], [part.but(model=subject.model)], verb)
        path = route(self.reading, measure.model, part.but(model=subject.model, via=()))
        if not is_to_one(path) or "rollup" in measure.traits or not (path.steps or part.groups):
            raise self.reading.unfit(part)
        scope = self.attach(Scope(measure.model, part.but(inner=(measure,)), subject, path))
        acts = [verb.unmarked()] if verb else []
        self.modify(measure.but(inner=(*measure.inner, *noun, *acts)), scope)

    def period(self, part: Part) -> None:
        timing.check_place(self, part)
        timing.check_to_date(self, part)
        if part.has("and") and not part.column:
            self.extend_negation(part)
        if part.column:
            self.condition(timing.as_condition(self.reading, part, part.own_field))
            return
        self.repeat_for_contrast(part)
        if scope := timing.open_owner(self, part):
            self.date(scope, part)
        else:
            self.deferred.append((part, bool(self.negation)))
            self.negation = None

    def date(self, scope: Scope, period: Part) -> None:
        time = timing.time_of(self, scope, period)
        self.timed.append(scope)
        if scope.verb and "false" in scope.verb.traits:
            self.negation = period
        self.add(scope, timing.as_condition(self.reading, period, time))
