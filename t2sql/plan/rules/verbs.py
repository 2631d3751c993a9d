"""Whether a verb says of its subject what the project says with it."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Part, with_inner
from t2sql.plan.rules.rebasing import count_or_units
from t2sql.plan.rules.scopes import Scope, Tree

GENERIC_VERB = 0.6


def check_form(tree: Tree, verb: Part) -> None:
    """ "Are open" is a state, and no form of "opened"."""
    asked = any(other.has("do") for other in tree.parts if other.start <= verb.start)
    joined = verb.marks == {"and"} and any(
        other.tag == "verb" for other in tree.parts if other.start < verb.start
    )
    denied = tree.negation and (
        tree.negation.arg == "never" or tree.reading.said(tree.negation).endswith("nt")
    )
    auxiliary = denied or asked or joined or (verb.has("that") and verb.only("that", "but"))
    if "plural" in verb.traits and "modifier" not in verb.traits and not tree.previous.tag:
        raise tree.reading.unfit(verb)  # with no subject before it, it is a noun: "sales and units"
    if tree.reading.said(verb).endswith("ing") and verb.column and tree.following(verb).tag == "period":
        return  # "permits expiring in May"
    if verb.traits.isdisjoint(("participle", "plural")) and (verb.has("be") or not auxiliary):
        raise tree.reading.unfit(verb)


def check_subject(tree: Tree, verb: Part) -> None:
    """A verb of a model that the question does not name must plainly be what its subject does."""
    schema, subject = tree.schema, tree.current.model
    if any(part.model == verb.model and part.tag != "verb" for part in with_inner(tree.parts)):
        return
    modifier = "modifier" in verb.traits
    if schema.reaches(subject, verb.model):
        fits = schema.is_part_of(subject, verb.model)  # a ticket is not "created" when its account is
    elif "whole" in verb.traits or tree.roles(verb, subject):
        near = schema.is_entity(subject) or schema.graph.links.between(verb.model, subject)
        fits = bool(near or schema.is_part_of(verb.model, subject)) and not _has_own_date(tree, subject, verb)
    else:
        main = [time.column for time in schema.times(verb.model)] == [verb.column]
        own = main and schema.is_named_for_rows(verb.own_field)
        acts = own or (schema.is_entity(subject) and not (modifier or verb.has("be")))
        fits = main and acts and schema.reaches(verb.model, subject)
    if not fits:
        raise tree.reading.foreign(verb, subject)
    tree.reading.cost += GENERIC_VERB * ("generic" in verb.traits and "whole" not in verb.traits)


def _has_own_date(tree: Tree, model: str, verb: Part) -> bool:
    """Trucks with a `purchase_date` were "purchased" then, whatever else was purchased for them."""
    dates = tree.schema.dates_of_verb(model, tree.reading.said(verb))
    return any(not has_word(name_words(date), "ordinals") for date in dates)


def check_outcome(tree: Tree, scope: Scope) -> None:
    """An order whose refund was rejected is not "refunded"."""
    doing = tuple(tree.reading.words.phrases("doing"))  # which makes a verb of a Korean noun
    verb = scope.opener.tag == "verb" or tree.reading.text[scope.opener.end :].startswith(doing)
    if not (verb and scope.many and scope.parent):
        return
    model = tree.schema.model(scope.model)
    settles = naming.is_money_model(model) and not tree.schema.is_entity(scope.parent.model)
    if settles and _holds_state(tree, model.name, "failures"):
        raise tree.reading.ambiguous(scope.opener, [] if doing else [f"with {tree.reading.name(model.name)}"])


def check_stage(tree: Tree, scope: Scope) -> None:
    """A general verb is not skipped where it may name a stage that only some of the rows reach."""
    schema, reading = tree.schema, tree.reading
    if schema.is_entity(scope.model) or tree.metric_of(scope) or not (scope is tree.root or scope.many):
        return
    models = [m for m in schema.near([scope.model]) if m == scope.model or schema.is_part_of(scope.model, m)]
    for link in (part for part in tree.parts if part.tag == "link"):
        for model in models:
            unmet = tree.reading.is_kind(link, "fulfilling") and _holds_state(tree, model, "unfulfilled")
            if unmet or _has_stage_date(tree, model, link):
                raise reading.misleading(link, "stage", model=reading.name(model))


def _has_stage_date(tree: Tree, model: str, link: Part) -> bool:
    """Money is "collected" on its payment date, and goods "come in" on the date of their receipt."""
    schema, incoming = tree.schema, tree.reading.is_kind(link, "incoming")
    amount = tree.head.function == "sum" and naming.is_money(tree.reading.column(tree.head))
    stages = ["receive", "arrive"] if incoming else []
    if naming.is_money_model(schema.model(model)):
        stages += ["paid"] if incoming or tree.reading.is_kind(link, "earning") else []
    elif incoming and amount:
        stages.append("paid")
    dates = {date for stage in stages for date in schema.dates_of_verb(model, stage)}
    in_use = {time.column for time in schema.times(model)} | {part.column for part in tree.reading.tagged}
    return bool(dates) and dates.isdisjoint(in_use)


def _holds_state(tree: Tree, model: str, kind: str) -> bool:
    """Some of its rows have a status of that kind, and the question does not speak of their status."""
    states = tree.schema.states(model)
    if any(part.model == model and part.column in states for part in tree.reading.tagged):
        return False
    held = (value for name in states for value in tree.reading.probes.values.column(model, name) or ())
    return any(has_verb(name_words(value), kind) for value in held)


def check_units(tree: Tree, scope: Scope, verb: Part) -> None:
    """ "How many products were sold" may count products or units."""
    schema, root = tree.schema, tree.root.model
    if "counted" not in tree.head.traits or "distinct" in tree.head.traits:
        return
    acts = not any(part.has("be", "do") for part in tree.parts) and naming.is_person(schema.model(root))
    units = any(schema.quantities(m) and schema.reaches(m, scope.model) for m in schema.children(root))
    goods = schema.is_entity(root) and not naming.may_be_person(schema.model(root))
    units |= scope.tested and goods and has_verb(words_of(tree.reading.said(verb)), "selling")
    if units and not acts and not any(outer.negated for outer in scope.chain()):
        raise count_or_units(tree.reading, tree.head)


def check_negated(tree: Tree, part: Part) -> None:
    """ "Not shipped to Peru" does not say that they were not shipped."""
    verb = tree.current.verb
    if tree.previous.tag == "verb" and verb and "false" in verb.traits and not part.has("and", "but", "be"):
        raise tree.reading.unfit(part)


def check_skipped(tree: Tree) -> None:
    """A general verb adds no condition, so what it says must be in the query already."""
    schema, root = tree.schema, tree.root
    scopes = list(root.tree())
    # Things that are sold or visited are so through some event.
    eventless = schema.is_entity(root.model) and not any(scope.many for scope in scopes)
    # "Bills collected in May" are not those of May.
    of_rows = tree.head.tag == "model" or schema.counts(tree.head.measure)
    dated = any(part.tag == "period" for part in tree.parts) and not root.children
    own_date = of_rows and dated and not naming.is_money_model(schema.model(root.model))
    # To take part in a thing is not to manage it.
    takes_part = any(scope.opener.tag == "bridge" and schema.times(scope.model) for scope in scopes)
    for link in (part for part in tree.parts if part.tag == "link"):
        words = words_of(tree.reading.said(link))
        if (
            (eventless and link.arg == "event")
            or (own_date and has_verb(words, "afterwards"))
            or (takes_part and has_verb(words, "owning"))
        ):
            raise tree.reading.unfit(link)
