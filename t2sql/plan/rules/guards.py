"""Readings that compose, but would give the number of a different question. Each check declines one kind."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import name_words
from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.rules.measures import names_rows
from t2sql.plan.rules.scopes import Scope, Tree

BARE = 0.6  # a noun that restricts nothing
OWN_LABEL = 1.0


def check_quantifier(tree: Tree, part: Part) -> None:
    """ "Bought only A" and "bought all products" say more than that some row exists."""
    far = bool(part.model) and not tree.schema.reaches(tree.root.model, part.model)
    inside = far or (tree.current.many and part.tag != "measure")
    tested = tree.previous.tag in ("verb", "link") or part.has("that", "with", "have") or tree.current.many
    exclusive = (
        part.touches("only") and part.tag != "threshold" and not (part.arg == "except" and part.has("comma"))
    )
    universal = part.has("all") and ((tested and far) or bool(tree.negation))
    if universal or (exclusive and (inside or part.tag in ("link", "verb", "not"))):
        raise tree.reading.unfit(part)


def check_conjunction(tree: Tree, part: Part) -> None:
    """A conjunction that no rule has used, where reading it as a plain "and" would be a guess."""
    previous, joined = tree.previous, part.has("and")
    after_verb = joined and previous.tag in ("verb", "link")
    contrast = tree.negation or part.has("only", "have", "be", "with")
    if (
        part.has("or")
        # "with no A and B"
        or (part.tag == "model" and joined and part.only("and", "a") and tree.current.negated)
        # "all but A"
        or (part.has("but") and part.tag in ("condition", "period", "model") and not contrast)
        # "opened and closed in May" may ask for two counts, or give the period to one verb
        or (after_verb and (part.tag in ("verb", "link") or {"participle", "value"} <= part.traits))
        # "and their orders" asks to see them
        or (part.tag == "model" and joined and part.has("their") and "grouped" not in part.traits)
        # "revenue with and without A"
        or (part.tag == "not" and joined and part.has("with") and previous.tag == "measure")
    ):
        raise tree.reading.unfit(part)


def check_object(tree: Tree, part: Part, parent: Scope) -> None:
    """In "A 안 산 고객의 매출", A is what they did not buy. It is not about the revenue."""
    follows = tree.reading.head_final and tree.current.many and tree.previous.tag in ("verb", "model")
    if follows and part.only("object", "a", "topic") and not parent.tested and parent is not tree.subject():
        raise tree.reading.unfit(part)


def check_row_negation(tree: Tree, part: Part) -> None:
    """ "Never" speaks of all of a thing's rows, and "not paid and overdue" may negate one or both."""
    negation = tree.negation
    listed = negation and "and" in part.traits and not part.marks and tree.reading.said(negation) == "not"
    if negation and (negation.arg == "never" or listed):
        raise tree.reading.unfit(negation)


def check_metric(tree: Tree, part: Part) -> None:
    """A metric's own filter cannot be overruled, and a count of distinct things has no row for those that
    did nothing, nor one that holds both of two values."""
    metric = tree.schema.metric(tree.head.measure)
    if not metric or tree.current is not tree.root or part.tag in ("measure", "not", "link"):
        return
    if metric.filtered and "value" in part.traits and (part.model, part.column) in metric.reads:
        raise tree.reading.unfit(part)
    counted = [
        m
        for m in metric.measures
        if m.agg == "count_distinct" and (m.expression.lower(),) != tree.schema.key(m.model)
    ]
    negation = tree.negation and tree.negation.arg != "except"
    acts = part.tag != "condition" or bool(tree.negation and tree.negation.has("do", "have", "that"))
    both = "and" in part.traits and (
        part.has("all", "object") or any(p.tag in ("both", "verb") for p in tree.parts)
    )
    if counted and ((negation and acts) or both):
        raise tree.reading.unfit(part)


def check_role(tree: Tree, part: Part) -> None:
    """Those who "are managers" are not those who have one."""
    if (
        part.via
        and "grouped" not in part.traits
        and (part.has("be") or (tree.negation and tree.negation.has("be")))
        and part.only("be", "a", "that")
    ):
        raise tree.reading.unfit(part)
    # "The size of its parent" is not the size of a thing that has one.
    had = part.has("have", "with", "that") or tree.negation or tree.previous.tag == "verb"
    if part.loops and not had and part.traits.isdisjoint(("grouped", "head")):
        raise tree.reading.unfit(part)


def check_role_predicate(tree: Tree, part: Part) -> None:
    """In "which parents are large" and "whose parent is large", the verb is not about the children's rows."""
    asked = any(p.loops and "head" in p.traits and p.end <= part.start for p in tree.parts)
    if part.tag != "measure" and (asked or tree.previous.loops):
        raise tree.reading.unfit(part)


def check_role_column(tree: Tree, part: Part, scope: Scope) -> None:
    """ "With parent Alpha" is not about the parent's own `parent_name`, and "how many agents in Peru"
    is not about the country of the clients that hold their key."""
    counted = tree.previous
    if "role" in counted.traits and tree.schema.is_entity(counted.model):
        above = part.model != counted.model and tree.schema.reaches(counted.model, part.model)
        if not above:
            raise tree.reading.unfit(part)
    for role in (part, scope.opener):
        stem = name_words(role.via[-1].rpartition(".")[2])[:-1] if role.loops else ()
        if stem and name_words(part.column)[: len(stem)] == stem:
            raise tree.reading.unfit(part)


def check_value_as_thing(tree: Tree, part: Part) -> None:
    """Those who "have a card" are not those who have a payment by card."""
    had = (part.has("a") and part.has("have", "with")) or bool(
        tree.negation and tree.negation.has("have", "with")
    )
    if (
        had
        and "value" in part.traits
        and part.traits.isdisjoint(("named", "label"))
        and not names_rows(tree.reading, part.but("plural"))
    ):
        raise tree.reading.unfit(part)


def check_weighting(tree: Tree) -> None:
    """ "The average price of products sold" may be over products or over sales."""
    if tree.head.function not in ("sum", "avg", "median") or not tree.schema.is_entity(tree.root.model):
        return
    for scope in tree.root.children:
        event = (
            scope.many
            and scope.opener.tag != "threshold"
            and any(tree.schema.times(s.model) for s in scope.tree())
        )
        if event and not scope.negated and not any(part.has("that", "with") for part in tree.parts):
            raise tree.reading.unfit(scope.opener)


def check_own_label(tree: Tree, part: Part, scope: Scope) -> None:
    """ "Works by Emma" are not the works called Emma, and "Ann's employees" are not Ann."""
    if "label" not in part.traits or part.via or part.model != scope.model:
        return
    if tree.previous.arg in ("relate", "place") and scope is tree.current and scope.opener.tag != "bridge":
        raise tree.reading.unfit(tree.previous)
    about_rows = scope is tree.root and (tree.head.tag == "model" or "counted" in tree.head.traits)
    meant = (
        tree.previous.via
        or {"named", "shown"} & (part.traits | tree.head.traits)
        or part.has("named")
        or tree.negation
    )
    if about_rows and not meant:
        loops = any(link.parent == part.model for link in tree.schema.graph.links.to_parents(part.model))
        if loops or any(other.arg == "relate" for other in tree.parts):
            raise tree.reading.unfit(part)
        tree.reading.cost += OWN_LABEL


def check_many_side(tree: Tree, part: Part) -> None:
    """The total of orders that hold a kind of item is not the total of that kind of item."""
    head = tree.head
    counts = head.tag != "measure" or not head.traits.isdisjoint(("counted", "attribute"))
    counts |= tree.schema.counts(head.measure)
    named = any(other.tag == "model" and other.model == head.model for other in tree.parts)
    if not (counts or named or tree.schema.is_entity(head.model)):
        raise many_side(tree.reading, head, part)


def many_side(reading: Reading, measure: Part, part: Part) -> Decline:
    """With the finer metrics that can be split that way as choices."""
    schema = reading.schema
    paths = schema.graph.paths(measure.model, part.model, part.via)
    if not paths or (paths[0].kind == "shared" and any(step.link.inferred for step in paths[0].steps)):
        names = {"source": reading.name(measure.model), "target": reading.name(part.model)}
        return reading.unfit(part, "no_route", **names)
    finer = [
        schema.metric_name(reading.words, metric)
        for model in schema.children(measure.model)
        for metric in schema.metrics_of(model)
        if schema.reaches(model, part.model)
    ]
    decline = reading.unfit(part, "many_side", measure=f'"{reading.said(measure)}"')
    decline.questions = tuple(reading.replaced(measure, name) for name in finer[:4] if measure.end)
    return decline


def is_exception(tree: Tree, negation: Part, noun: Part) -> bool:
    """ "Excluding the top store" and "by city, not store" do not ask for the rows that have no store."""
    lacks = (
        negation.has("have", "with", "that", "do", "be")
        or noun.has("a")
        or tree.reading.said(negation) != "not"
    )
    return negation.arg == "except" or not lacks


def check_bare(tree: Tree, scope: Scope) -> None:
    """A noun in a list was asked for, so it cannot be a restriction that restricts nothing."""
    noun = scope.opener
    if "excepted" in noun.traits and not (scope.many or scope.conditions or scope.children):
        raise tree.reading.unfit(noun)
    if "bare" in noun.traits and not (scope.conditions or scope.children):
        tree.reading.cost += BARE
        _check_owner(tree, scope)
        if noun.only("and", "comma") and "modifier" not in noun.traits and not tree.reading.head_final:
            raise tree.reading.unfit(noun)


def _check_owner(tree: Tree, scope: Scope) -> None:
    """The "cost of a truck" is its own price, or unknown. It is not that of the fuel that it was given."""
    schema, head, noun = tree.schema, tree.head, scope.opener
    owns = noun.has("of") or "modifier" in noun.traits
    if (
        not (owns and head.function and head.column)
        or scope.many
        or schema.is_part_of(head.model, scope.model)
    ):
        return
    priced = naming.is_money(tree.reading.column(head)) and schema.money_columns(scope.model)
    far = bool(scope.path and len(scope.path.steps) > 1) and not naming.is_person(schema.model(scope.model))
    if priced or far or (head.function != "sum" and "plural" not in noun.traits):
        raise tree.reading.unfit(noun)


def check_idle(tree: Tree, scope: Scope) -> None:
    """A noun that ends up testing nothing was there for some other reason."""
    noun = scope.opener
    if noun.tag != "model" or not scope.parent or scope.conditions or scope.children or scope.negated:
        return
    if scope.many:  # the path has come back to where it began
        idle = any(outer.many and outer.model == scope.model for outer in scope.parent.chain())
    else:  # "cancelled by a store" is not "cancelled, and has a store"
        idle = "agent" in noun.traits or (
            "bare" in noun.traits and bool(noun.via or (tree.reading.head_final and noun.has("be")))
        )
        idle = idle and noun.traits.isdisjoint(("grouped", "head")) and not noun.has("with", "have")
    if idle:
        raise tree.reading.unfit(noun)
