"""The shorter names that a column goes by, each with how much less likely it is than its own."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Column, Model
from t2sql.language.forms import has_word, is_participle, name_words, singular, verb_stem

SHORTENED = 0.1  # without a unit, or a word such as "name"
PARTIAL = 0.45  # only the last words of the name

_LEFT_OVER = ("remaining", "outstanding")

Words = tuple[str, ...]


def short_names(model: Model, column: Column, own: Words) -> Iterator[tuple[Words, float]]:
    words = name_words(column.name)
    if words[-1:] == ("cents",) and "_".join(words[:-1]) in model.columns:
        return
    for name in dict.fromkeys((words, own)):
        forms = _remembered_short_forms(name, column.name, column.data_type, column.expression)
        yield from (
            (short, cost) for short, cost in forms if "_".join(short) not in model.columns and _is_name(short)
        )
    if (
        naming.is_flag(column)
        and len(words) > 2
        and singular(words[-1]) in map(singular, naming.model_words(model))
    ):
        yield without(words[:-1], "flags", 0), 2 * SHORTENED  # `is_urgent_case` in `cases`


def _is_name(words: Words) -> bool:
    """ "Last" is no name of `last_name`."""
    return len(words) != 1 or not has_word(words, "ordinals")


def initials(name: Words) -> str:
    """ "po" for purchase orders. Empty for a name of one word."""
    return "".join(word[0] for word in name) if 1 < len(name) < 5 and all(map(str.isalpha, name)) else ""


def loose_key(words: Sequence[str]) -> str:
    """The same for `days_order_to_shipment` and "days from order to ship". Only "to" keeps words in order.

    Empty for fewer than three words, whose order may be all that tells two names apart.
    """
    kept = [verb_stem(singular(word)) for word in words if not has_word([word], "fillers")]
    if len(kept) < 3 or has_word(words[:1], "fillers") or has_word(words[-1:], "fillers"):
        return ""
    return "~" + " to ".join(" ".join(sorted(part.split())) for part in " ".join(kept).split(" to "))


@lru_cache(maxsize=2**14)
def _remembered_short_forms(
    words: Words, name: str, data_type: str | None, expression: str | None
) -> list[tuple[Words, float]]:
    """Most of a large project's columns have namesakes."""
    return list(_short_forms(words, Column(name, data_type, expression=expression)))


def _short_forms(words: Words, column: Column) -> Iterator[tuple[Words, float]]:
    if naming.is_flag(column):
        yield without(without(words, "flags", 0), "flags", -1), SHORTENED
        return
    if naming.is_time(column):
        core = without(without(words, "times", -1), "times", 0)
        for tail in ("date", "time"):
            yield (*core, tail), SHORTENED
            yield (tail, "of", *core), SHORTENED
        if len(core) == 1 and is_participle(core[0]):
            yield ("date", *core), SHORTENED
        if words[-1] in ("at", "on"):
            yield (*words, "date"), SHORTENED
        return
    bare = without(without(words, "units", -1), "in", -1)
    yield bare, SHORTENED
    yield from _spoken_forms(words)
    if column.kind == "number" and bare:
        yield from _number_forms(words, bare)
    if len(bare) == 2 and bare[1] != "number":  # "the number of orders" is no `order_number`
        yield (bare[1], "of", bare[0]), SHORTENED
    yield without(bare, "tails", -1), 0.2
    for name in (bare, without(bare, "labels", -1)):
        if not has_word(name[:-1], "links"):
            yield from ((name[start:], PARTIAL) for start in range(1, len(name)))


def _spoken_forms(words: Words) -> Iterator[tuple[Words, float]]:
    if len(words) == 2 and words[0] == "address":
        yield words[1:], SHORTENED
    if has_word(words[-1:], "phones"):
        yield (*words, "number"), SHORTENED
    if any(map(str.isdigit, words[1:-1])):  # `product_2_id`
        yield tuple(word for word in words if not word.isdigit()), 2 * SHORTENED
    if len(words) == 2 and (rest := [it for it in words if it not in _LEFT_OVER]) and len(rest) == 1:
        for word in _LEFT_OVER if has_word(rest, "money") else ():
            yield from (((rest[0], word), 2 * SHORTENED), ((word, rest[0]), 2 * SHORTENED))


def _number_forms(words: Words, bare: Words) -> Iterator[tuple[Words, float]]:
    """`bare` is the name without its unit."""
    yield without(without(bare, "heads", 0), "heads", 0), SHORTENED
    periodic = without(without(bare, "heads", 0), "cadences", 0)
    if periodic != without(bare, "heads", 0):  # `total_daily_sales_amount`, in a table of days
        yield periodic, SHORTENED
        yield without(periodic, "amounts", -1), 2 * SHORTENED
    if bare != words and words[-1] != "percent":
        yield words[-1:], PARTIAL
    if bare != words and has_word(words[-1:], "time_units"):
        yield (*bare, "time"), SHORTENED
    if bare[-1] == "count":
        yield bare[:-1], SHORTENED
    if bare[0] == "number" and bare[1:2] not in ((), ("of",)):  # `num_seats`
        yield ("number", "of", *bare[1:]), SHORTENED
    if bare == ("quantity",):
        yield ("unit",), PARTIAL
    if len(bare) == 2 and is_participle(bare[1]):
        yield bare[:1], PARTIAL


@lru_cache(maxsize=2**16)
def narrows(name: Words, said: Words) -> bool:
    return has_word([word for word in name if word not in said], "portions")


def is_shared(model: Model, name: Words, said: Words) -> bool:
    """Beside an `email_address`, "email" is no name of `email_type`."""
    if name[:-1] != said or not has_word(name[-1:], "kinds"):
        return False
    others = (naming.own_words(model, it) for it in model.columns.values() if it.kind == "text")
    return any(it[:-1] == said and it != name and not has_word(it[-1:], "references") for it in others)


def without(words: Words, kind: str, at: int) -> Words:
    if len(words) > 1 and has_word([words[at]], kind):
        return words[1:] if at == 0 else words[:-1]
    return words
