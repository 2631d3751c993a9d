"""What names suggest of a key. They choose between assumptions, and never make a proof."""

from t2sql.catalog.roles.naming import model_words
from t2sql.catalog.types import Model
from t2sql.language.forms import has_word, name_words, singular


def is_own_id(model: Model, column: str) -> bool:
    """`id`, or `order_id` in `stg_orders`."""
    *thing, last = name_words(column) or ("",)
    return last in ("id", "key") and _ends_with(model, thing)


def is_natural_key(model: Model, column: str) -> bool:
    """`region` or `region_code` in `dim_regions`, unless the model keeps versions of its rows."""
    words = name_words(column)
    is_marked = any(has_word(words[-1:], kind) for kind in ("keys", "codes", "labels"))
    has_versions = model.kind == "snapshot" or any(key.where for key in model.keys)
    has_versions = has_versions or any(
        has_word((" ".join(name_words(name)),), "versions") for name in model.columns
    )
    return not has_versions and _ends_with(model, list(words[:-1] if is_marked else words))


def _ends_with(model: Model, words: list[str]) -> bool:
    own = [singular(word) for word in model_words(model)]
    return [*map(singular, words)] == own[len(own) - len(words) :]
