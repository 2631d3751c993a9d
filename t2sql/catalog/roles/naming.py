"""What the name of a model or column says about it."""

import re
from functools import lru_cache

from t2sql.catalog.roles.descriptions import name_in
from t2sql.catalog.types import Column, Metric, Model
from t2sql.language.forms import has_verb, has_word, is_participle, is_plural, name_words, singular
from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import vocabulary

# A pattern, not a word class: the prover asks of every column, and need not load the vocabulary for it.
_FLAG_NAME = re.compile(
    r"^(?i:is|has|was|had|did|can)(_|[A-Z][a-z])|(?i:(^|_)(flag|flg|ind|indicator|yn))$|[a-z]Flag$"
)


def model_words(model: Model) -> tuple[str, ...]:
    """`stg_crm__accounts` and `dim_accounts` are both "accounts"."""
    return _without_affixes(model.name.split(".")[-2 if is_old_version(model) else -1])


@lru_cache(maxsize=2**14)
def _without_affixes(name: str) -> tuple[str, ...]:
    words = name_words(name.rpartition("__")[2] or name)
    while len(words) > 1 and has_word(words[:1], "model_affixes"):
        words = words[1:]
    return words[:-1] if len(words) > 1 and has_word(words[-1:], "model_suffixes") else words


def is_old_version(model: Model) -> bool:
    return ".v" in model.name and bool(re.search(r"\.v\d+$", model.name))


def own_words(model: Model, column: Column) -> tuple[str, ...]:
    """A column's words without its model's: `account_status` in `accounts` is "status"."""
    words, owner = name_words(column.name), set(map(singular, model_words(model)))
    while len(words) > 1 and singular(words[0]) in owner:
        words = words[1:]
    return words


def is_staging(model: Model) -> bool:
    return model.kind in ("seed", "source") or has_word(
        (*name_words(model.name)[:1], model.domain), "staging"
    )


def is_technical(column: str) -> bool:
    """It says how a row was loaded, and nothing about the thing."""
    return column.startswith(("_", "dbt_"))


def is_identifier(column: Column) -> bool:
    return has_word(name_words(column.name)[-1:], "keys")


def is_flag(column: Column) -> bool:
    words = name_words(column.name)
    if column.kind == "unknown" and column.expression:
        return has_word(words[:1], "flags")
    return column.kind == "boolean" or (column.kind == "number" and has_word(words[:1] + words[-1:], "flags"))


@lru_cache(maxsize=2**14)
def names_a_flag(name: str) -> bool:
    """Whatever its type, the column holds yes or no."""
    return bool(_FLAG_NAME.search(name))


def names_a_quantity(name: str) -> bool:
    words = name_words(name)
    return not names_a_flag(name) and any(has_word(words, kind) for kind in ("sums", "units", "money"))


def is_time(column: Column) -> bool:
    return column.kind in ("date", "timestamp")


def is_year(column: Column) -> bool:
    return column.kind == "number" and "year" in name_words(column.name)


def is_quantity(column: Column) -> bool:
    """A number that measures something, unlike a key, a code or a year."""
    coded = has_word(name_words(column.name)[-1:], "codes") or is_identifier(column)
    return column.kind == "number" and not (coded or is_flag(column) or is_year(column))


def is_money(column: Column) -> bool:
    words = name_words(column.name)
    priced = has_word(words, "money") or words[-1:] == ("total",)
    measured = has_word(words, "units") and not has_word(words, "money_units")
    counted = has_word(words, "counts") or has_word(words[-1:], "rates_only")
    return is_quantity(column) and priced and not (measured or counted)


def adds_up(column: Column) -> bool:
    """Whether its name alone asks for its sum, as "amount" does and "price" does not."""
    words = name_words(column.name)
    said = [word for word in words if word not in ("daily", "price")] if "total" in words else words
    rate = column.additive is False or has_word(said, "rates") or is_per_unit(column)
    worth = words[-1:] == ("value",) and has_word(words[:-1], "dealings")
    is_bare = len(words) == 1 or (len(words) == 2 and is_participle(words[1]))
    counted = is_bare and is_plural(words[0]) and not has_word(words, "units")  # `attendees`, `seats_sold`
    is_said = has_word(words, "sums") or has_word(name_in(column.description)[-1:], "takings")
    return is_quantity(column) and (worth or counted or is_said) and not rate


def is_per_unit(column: Column) -> bool:
    words = name_words(column.name)
    return words[:1] == ("unit",) and has_word(words[1:], "money")


def currency_of(thing: Column | Metric) -> str | None:
    """The currency that its name or description states, as one of `Vocabulary.currencies`."""
    text = f"{' '.join(name_words(thing.name))} {thing.description}".lower()
    said = {*map(singular, words_of(text)), *text}
    return next((names for names in vocabulary("en").currencies if not said.isdisjoint(names.split())), None)


def is_planned(column: Column) -> bool:
    """A date that may lie ahead, so that having one does not mean that the event took place."""
    return has_verb(name_words(column.name), "planned")


def label_columns(model: Model) -> tuple[str, ...]:
    """What people call a row by: its name or title, or its first and last names."""
    texts = {
        name: own_words(model, column) for name, column in model.columns.items() if column.kind == "text"
    }
    for label in ("name", "full name", "display name"):
        if found := [name for name, words in texts.items() if " ".join(words) == label]:
            return (found[0],)
    if len(parts := name_parts(model)) == 2:
        return parts
    nouns = {singular(model_words(model)[-1])} if model_words(model) else set()
    titled = [
        n
        for n, words in texts.items()
        if len(words) == 1 and (has_word(words, "labels") or singular(words[0]) in nouns)
    ]
    unique = {min(key.columns) for key in model.keys if len(key.columns) == 1}
    names = [name for name, words in texts.items() if words[-1].endswith(("name", "title"))]
    dimension = has_word(name_words(model.name)[:1], "dimensions")
    return tuple(
        (titled or [name for name in names if name in unique or (dimension and len(names) == 1)])[:1]
    )


def name_parts(model: Model) -> tuple[str, ...]:
    """The columns of a person's first and last names."""
    found = {" ".join(own_words(model, column)): name for name, column in model.columns.items()}
    first = found.get("first name") or found.get("given name") or found.get("forename")
    last = found.get("last name") or found.get("family name") or found.get("surname")
    return (first, last) if first and last else ()


def label_is_title(model: Model) -> bool:
    """Its rows have a subject line, as events do, rather than a name."""
    return any(has_word(name_words(label), "subjects") for label in label_columns(model))


def is_person(model: Model) -> bool:
    """Whether "who" may ask for its rows."""
    said = (*name_in(model.description)[-1:], *model_words(model)[-1:])
    return bool(name_parts(model)) or (bool(label_columns(model)) and has_word(said, "people"))


def may_be_person(model: Model) -> bool:
    return is_person(model) or bool(re.search("(er|or|ant|ent|ist|ian|ee)s?$", "".join(model_words(model))))


def is_money_model(model: Model) -> bool:
    return has_word(model_words(model)[-1:], "money_models")


def is_summary(model: Model) -> bool:
    """Its rows are totals already."""
    return has_word(name_words(model.name), "summaries")


def deletion_column(model: Model) -> str | None:
    """The flag or date that marks a row as deleted, though it is still there."""
    marks = (name for name, column in model.columns.items() if is_flag(column) or is_time(column))
    return next((name for name in marks if _marks_own_deletion(model, name)), None)


def _marks_own_deletion(model: Model, name: str) -> bool:
    """In a model of order lines, `product_is_deleted` is about the product."""
    words = own_words(model, model.columns[name])
    owner = words[: words.index("deleted")] if "deleted" in words else None
    is_plain = is_technical(name) or all(
        has_word([it], "flags") or has_word([it], "softly") for it in owner or ()
    )
    return owner is not None and is_plain


def version_columns(model: Model) -> list[str]:
    """Those that tell a thing's current row from its earlier ones."""
    return list(filter(_marks_version, model.columns))


@lru_cache(maxsize=2**14)
def _marks_version(name: str) -> bool:
    return " ".join(name_words(name)) in vocabulary("en").phrases("naming", "versions")
