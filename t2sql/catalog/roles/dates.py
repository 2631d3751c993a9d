"""Which of a model's dates is its own: the one that a period applies to when a question names none."""

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.types import Catalog, Model
from t2sql.language.forms import has_verb, has_word, name_words, singular, verb_stem

_COARSENESS = {"week": 1, "month": 2, "quarter": 3, "year": 4}


def own_dates(catalog: Catalog, model: Model) -> tuple[str, ...]:
    """More than one is an ambiguity. None: it has no date, though a parent of it may."""
    if model.time_column:
        return (model.time_column,)
    # `_loaded_at` and `dbt_updated_at` say when a row was copied, not when anything happened.
    dates = [key for key, it in model.columns.items() if naming.is_time(it) and not naming.is_technical(key)]
    if len(dates) < 2:
        return tuple(dates)
    entity = entities_of(catalog).of(model.name)
    subject = name_words(entity.name) if entity else naming.model_words(model)
    dates = [key for key in dates if not is_of_another(catalog, model, key, subject)] or dates
    dates = [key for key in dates if not _is_truncation(key, dates)]
    if any(has_verb(name_words(key), "making") for key in dates):
        dates = [key for key in dates if not has_word(name_words(key), "spans")] or dates
    first = [key for key in dates if not has_verb(name_words(key), "later")]
    named = [k for k in dates if is_named_for(k, subject) and (k in first or "out" in name_words(k))]
    earliest = [key for key in first if not has_verb(name_words(key), "following")]
    made = [key for key in earliest if has_verb(name_words(key), "making")]
    return tuple(named or (made if made == earliest else ()) or first or dates)


def date_keys(catalog: Catalog, model: Model) -> list[str]:
    """A fact may hold its main date as `opened_date_key`, and only later ones as dates. Otherwise empty."""
    if model.time_column or not all(has_verb(name_words(it), "later") for it in own_dates(catalog, model)):
        return []
    return [
        name
        for name, column in model.columns.items()
        if "date" in name_words(name)[:-1] and naming.is_identifier(column)
        if not has_verb(name_words(name), "later")
    ]


def is_named_for(date: str, subject: tuple[str, ...]) -> bool:
    """As `visited_at` is for visits, `signed_up_at` for signups, and `date` for anything."""
    words = [word for word in name_words(date) if not has_word([word], "times")]
    if len(words) == 2 and has_word(words[1:], "particles"):
        return singular(subject[-1]) == singular(verb_stem(words[0]) + words[1])
    return list(map(verb_stem, words)) in ([], [verb_stem(subject[-1])])


def is_of_another(catalog: Catalog, model: Model, date: str, subject: tuple[str, ...]) -> bool:
    """A wide model holds its parents' dates: `owner_created_at` beside `owner_id`."""
    words = name_words(date)
    if len(words) < 3 or singular(words[0]) in map(singular, subject):
        return False
    owners = (words[:end] for end in range(1, len(words) - 1))
    return any(f"{'_'.join(it)}_id" in model.columns or entities_of(catalog).named(it) for it in owners)


def _is_truncation(date: str, dates: list[str]) -> bool:
    """`date_month` beside `date_day`, or `booked_week` beside `booked_at`."""
    *stem, unit = name_words(date)
    others = (words for words in map(name_words, dates) if list(words[:-1]) == stem)
    return any(_COARSENESS.get(words[-1], 0) < _COARSENESS.get(unit, 0) for words in others)
