"""Which of the project's things a word stands for, given the rows that it is said of, and by which joins."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words, term_key
from t2sql.language.tokens import words_of
from t2sql.plan.meaning import Referent, Word
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Selection
from t2sql.plan.schema import Schema, is_to_one
from t2sql.query.graph import Path
from t2sql.query.links import Link, is_named_after
from t2sql.query.types import Aggregate, Among, Compare, Field, Group, Query

PARENT, MANY = 1, 3  # the leap of a word that is about a parent row, or about one of many related rows
MAX_SUBJECTS = 12
_FAR = 1000  # a word that needs many related rows is further from these than from any other
_DIRECTIONS = {"from": "origins", "to": "destinations"}


def plainness(word: Word, referent: Referent) -> int:
    """0 for a name or synonym; 1 for its last words; 2 for a word of its description; else 3."""
    cost = referent.cost - 0.2 * (referent.kind == "verb")
    better: tuple[str, ...] = (
        ("Metric", "Entity") if referent.kind in ("column", "value", "flag") else ("Metric",)
    )
    better += ("Function", "Rank") * (referent.kind == "column")
    better += ("Value",) * bool(referent.role and word.is_plural)  # "managers" may be a job title
    is_shadowed = referent.kind not in ("metric", "verb") and not word.rivals.isdisjoint(better)
    return sum(cost >= step for step in (0.4, 0.65, 0.8)) + is_shadowed


def first_named(reading: Reading, word: Word, referents: Sequence[Referent] | None = None) -> Referent:
    """For a word that is said of no rows. Each likely referent makes a reading."""
    found = _cheapest(word.referents if referents is None else referents)
    if not found:
        raise reading.unfit(word)
    if reading.referents.get(word) in found:
        return reading.referents[word]
    # What happens to an order happens to its lines.
    is_part = reading.schema.is_part_of
    found = [
        it
        for it in found
        if it.kind != "verb" or not any(o.model != it.model and is_part(it.model, o.model) for o in found)
    ] or found
    found.sort(key=lambda it: (it.cost, it.model))
    likely = [it for it in found if plainness(word, it) <= plainness(word, found[0]) + 1][:MAX_SUBJECTS]
    chosen = reading.choose(word, "referent", likely, None)
    # A wide model's copy of a column gives way to the mart that it was built from.
    sources = (it.model for it in likely if not naming.is_staging(reading.schema.model(it.model)))
    is_copy = chosen.kind == "column" and not set(sources).isdisjoint(
        reading.schema.model(chosen.model).parents
    )
    return _taken(reading, word, chosen, int(is_copy))


def nearest(
    reading: Reading,
    rows: Selection,
    word: Word,
    referents: Sequence[Referent] | None = None,
    penalty: Callable[[Referent], int] = lambda _: 0,
) -> Referent:
    """The plainest referent, counting the joins to it. Each of several makes a reading."""
    schema, found = reading.schema, _cheapest(word.referents if referents is None else referents)
    found = [it for it in found if (it.model, it.column) in reading.in_use] or found
    reaches = {
        it: reach + penalty(it) for it in found if (reach := reach_of(schema, rows.model, it)) is not None
    }
    if not reaches:
        if not found:
            raise reading.unfit(word)
        raise reading.unfit(
            word, "no_route", source=reading.name(rows.model), target=reading.name(found[0].model)
        )
    least = min(plainness(word, it) + reach for it, reach in reaches.items())
    best = [it for it, reach in reaches.items() if plainness(word, it) + reach == least]
    best = [it for it in best if not any(_hides(schema, rows.model, other, it) for other in best)] or best
    known = reading.referents.get(word)
    chosen = known if known in reaches else reading.choose(word, "referent", best, None)
    assert chosen
    reading.leap(word, 0 if chosen in best else MANY)
    if chosen not in best and chosen.kind == "column" and best[0].model == rows.model:
        reading.checks.append(partial(_check_is_copy, reading, word, best[0], chosen))
    reading.attach(word, rows.word, _FAR * (reaches[chosen] >= MANY and chosen.kind != "verb"))
    return _taken(reading, word, chosen, reaches[chosen])


def reach_of(schema: Schema, source: str, referent: Referent) -> int | None:
    paths = _paths(schema, source, referent.model, referent.role if referent.kind == "model" else "")
    if not paths:
        return None
    if is_to_one(paths[0]):
        return PARENT * bool(paths[0].steps and not schema.is_part_of(source, referent.model))
    return MANY + ("child", "bridge", "shared").index(paths[0].kind)


def is_near(schema: Schema, source: str, referents: Iterable[Referent]) -> bool:
    return any(reach_of(schema, source, it) in (0, PARENT) for it in referents)


def route(reading: Reading, source: str, word: Word, target: str, role: str = "", tie: str = "") -> Path:
    """Each of several paths makes a reading."""
    paths = _paths(reading.schema, source, target, role)
    if not paths:
        raise reading.unfit(word, "no_route", source=reading.name(source), target=reading.name(target))
    if len(paths) > 1:
        paths = [path for path in paths if not any(step.link.inferred for step in path.steps)] or paths
        if kind := _DIRECTIONS.get(tie):
            paths = [it for it in paths if has_word(name_words(_key_of(it, paths)[1]), kind)] or paths
        if tie not in ("subject", "object"):  # a verb may mean the other role
            paths = [it for it in paths if _is_named(reading, word, it, paths)] or paths
        paths = [
            it for it in paths if not any(_follows(reading.schema, it, other) for other in paths)
        ] or paths
    if len(paths) == 1 and not role:
        others = _other_bridges(reading.schema, source, target, paths[0])
        pairings = [it for it in others if _only_pairs(reading.schema, reading.schema.bottom(it))]
        paths = pairings if pairings and paths[0].kind != "bridge" else paths + others
    path = reading.choose(word, f"path from {source}", paths, partial(_spoken, reading, word, paths))
    reading.keys.update(path.via)
    for link in (it.link for it in path.steps if it.link.inferred):
        reading.guessed_joins.append((word, link))
        reading.checks.append(partial(_check_link, reading, word, link))
    for model in (it.target for it in path.steps[:-1] if not it.to_one):
        if naming.version_columns(reading.schema.model(model)):
            reading.doubt("history", word, model=reading.name(model))
    return path


def _check_is_copy(reading: Reading, word: Word, own: Referent, other: Referent) -> None:
    """Rows that have a column of that name are not split by another model's, unless the two agree."""
    count = (Aggregate("count", own.model),)
    split = (Query(count, (Group(Field(it.model, it.column)),)) for it in (own, other))
    if not reading.probes.give_same_rows(*split):
        reading.doubt("unclear", word)


def _check_link(reading: Reading, word: Word, link: Link) -> None:
    """A join that only names suggest is not the one meant, if most rows find no partner by it."""
    count, linked = (
        Aggregate("count", link.child),
        Compare(Field(link.child, link.child_columns[0]), "not_null"),
    )
    keys = Query(groups=(Group(Field(link.parent, link.parent_columns[0])),))
    matched = reading.probes.count(Query((count,), where=(linked, Among(linked.field, keys))))
    if matched is not None and 2 * matched < (reading.probes.count(Query((count,), where=(linked,))) or 0):
        reading.doubt("no_route", word, source=reading.name(link.child), target=reading.name(link.parent))


def agent_role(reading: Reading, rows: Selection, model: str, tie: str) -> str:
    """The foreign key that the clause's verb names, if this phrase says who did it: "managed by Ann"."""
    verb = reading.referents.get(rows.verb) if rows.verb else None
    if not (verb and verb.role and tie in ("by", "subject", "to", "each")):
        return ""
    links = reading.schema.graph.links.to_parents(verb.model)
    return verb.role if any(verb.role in link.names and link.parent == model for link in links) else ""


def unmistakable(reading: Reading, word: Word, referent: Referent) -> str:
    """Words that have no other referent."""
    schema, vocabulary = reading.schema, reading.vocabulary
    if referent.kind == "metric":
        return schema.names.metric(vocabulary, schema.catalog.metrics[referent.name])
    if referent.role and referent.kind == "model":
        return schema.names.role(vocabulary, referent.role)
    if referent.kind == "model":
        return schema.names.unique(vocabulary, referent.model)
    if referent.kind == "verb" and referent.column:
        return reading.ask("with_date", column=reading.name(referent.model, referent.column))
    if referent.kind not in ("column", "flag", "value"):
        return word.text
    values = [value.replace("\t", " ") for value in referent.values[:1] if referent.kind == "value"]
    if referent.is_label:
        return " ".join([reading.name(referent.model), *values])
    name = schema.names.full(vocabulary, referent.model, referent.column)
    return reading.ask("with_value", column=name, value=values[0]) if values else name


def _taken(reading: Reading, word: Word, referent: Referent, reach: int) -> Referent:
    if word not in reading.referents and referent.is_doubtful:
        reading.doubt("unclear", word, [unmistakable(reading, word, referent)])
    reading.referents[word] = referent
    reading.leap(word, plainness(word, referent) + reach)
    return referent


def _cheapest(referents: Sequence[Referent]) -> list[Referent]:
    """Within one model, a plainer name hides a less plain one."""
    least: dict[str, float] = {}
    for referent in referents:
        least[referent.model] = min(referent.cost, least.get(referent.model, referent.cost))
    return [it for it in referents if it.cost <= least[it.model] + 0.01]


def _hides(schema: Schema, source: str, near: Referent, far: Referent) -> bool:
    """Of a customer's city and the city of that customer's agent, "city" is the customer's."""
    if near.model == far.model or (near.kind == "model" and (near.role or far.role)):
        return False
    if near.kind == "verb":  # what happens to an order happens to its lines
        return schema.is_part_of(far.model, near.model) and not schema.reaches(source, far.model)
    if near.is_label and far.is_label and schema.reaches(far.model, near.model):
        return naming.may_be_person(schema.model(near.model))  # a work that is named after its maker
    is_namesake = name_words(near.column) == name_words(far.column)
    return is_namesake and schema.reaches(source, near.model) and schema.reaches(near.model, far.model)


def _paths(schema: Schema, source: str, target: str, role: str) -> list[Path]:
    paths = list(schema.graph.paths(source, target, (role,) if role else ()))
    if role:
        return [
            path for path in paths if path.steps and path.steps[-1].up and role in path.steps[-1].link.names
        ]
    if paths and paths[0].kind == "shared" and not paths[0].to_one:
        # Two events of one person have nothing to do with each other, but two parts of one event do.
        top = next(step.source for step in paths[0].steps if not step.up)
        is_guessed = any(step.link.inferred for step in paths[0].steps)
        if is_guessed or (schema.is_entity(top) and schema.times(source) and schema.times(target)):
            return []
    return paths


def _key_of(path: Path, paths: Sequence[Path]) -> tuple[str, str]:
    """The foreign key that tells this path from the others, as its model and column."""
    name = next((name for name in path.via if not all(name in other.via for other in paths)), "")
    model, _, column = name.rpartition(".")
    return model, column


def _is_named(reading: Reading, word: Word, path: Path, paths: Sequence[Path]) -> bool:
    """Of `customer_id` and `consignee_id`, the word "customer" means the first."""
    (model, column), said = _key_of(path, paths), term_key(words_of(word.text))
    rivals = [_key_of(other, paths) for other in paths if other is not path]
    is_plain = term_key(name_words(column)[:-1]) == said
    return is_plain and all(term_key(name_words(other)[:-1]) != said for _, other in rivals) and bool(model)


def _follows(schema: Schema, path: Path, other: Path) -> bool:
    """Orders and products meet in the lines, and in the returns only because those are of lines."""
    if path.kind != "bridge" or other.kind != "bridge":
        return False
    links = schema.graph.links.to_parents(schema.bottom(path))
    return any(link.parent == schema.bottom(other) != link.child and not link.inferred for link in links)


def _other_bridges(schema: Schema, source: str, target: str, path: Path) -> list[Path]:
    """Two models may be related through several others, as by a purchase and by a review."""
    if path.kind != "bridge" and not _passes_role(schema, path):
        return []
    bottom = schema.bottom(path)
    if path.kind == "bridge" and _only_pairs(schema, bottom):
        return []
    keys = [
        link.name
        for child in schema.children(target)
        if bottom == target or not (schema.reaches(child, bottom) or schema.reaches(bottom, child))
        if not schema.is_entity(child)
        if schema.reaches(child, source) and not naming.is_staging(schema.model(child))
        for link in schema.graph.links.between(child, target)
        if not link.inferred or any(step.link.inferred for step in path.steps)
    ]
    return [other for key in keys for other in schema.graph.paths(source, target, (key,))]


def _only_pairs(schema: Schema, model: str) -> bool:
    return not schema.dates(model) and len(naming.model_words(schema.model(model))) > 1


def _passes_role(schema: Schema, path: Path) -> bool:
    """It leads on through a key such as `editor_id`, which relates only some of the rows."""
    links = (it.link for it in path.steps if len(path.steps) > 1 and not it.to_one)
    return any(not is_named_after(it.child_columns[0], schema.model(it.parent)) for it in links)


def _spoken(reading: Reading, word: Word, paths: Sequence[Path], path: Path) -> str:
    model, column = _key_of(path, paths)
    if not model:
        return word.text
    if sum(_key_of(other, paths)[0] == model for other in paths) < 2:
        return f"{reading.name(model)} {word.text}"
    role = reading.schema.names.role(reading.vocabulary, f"{model}.{column}")
    return role if word.category == "Entity" else f"{role} {word.text}"
