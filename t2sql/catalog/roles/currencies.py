"""Amounts of money, and the column that says which currency each row's amount is in.

`t2sql.currency` in an amount's meta declares it: the name of that column, a currency's code, or `false`.
"""

import re
from typing import NamedTuple

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.descriptions import name_in
from t2sql.catalog.types import Catalog, Column, Join, Model
from t2sql.language.forms import has_word, name_words, singular

_CURRENCY = re.compile(
    r"(?P<whose>.*?) ?\b(iso )?(currency|ccy|curr)( iso| 4217| alpha)*( ?(code|id|key|name))?"
)
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2})(?=(ccy|currency))|(?<=currency)(?=[a-z]{2})|(?<=iso)(?=code)")
_CODES = (
    "usd|eur|gbp|jpy|cny|krw|inr|cad|aud|nzd|chf|sek|nok|dkk|pln|czk|brl|mxn|sgd|hkd|zar|aed|dollars|euros"
)
_CONVERTED = "converted|normalized|normalised|reporting|functional|consolidated|home"
_FIXED_BY_NAME = re.compile(rf"\b({_CODES}|{_CONVERTED}|base currency)\b")
_FIXED_BY_DESCRIPTION = re.compile(
    rf"(\bin (us |u\.s\. )?|\()({_CODES})\b|\bconverted\b|\b({_CONVERTED}|base) currency"
)
_EXCHANGE = {"exchange", "fx", "forex", "conversion"}
# A currency that is named so is that of the amounts that are named so, and of no others.
_SIDES = {
    "original",
    "local",
    "foreign",
    "source",
    "target",
    "from",
    "to",
    "preferred",
    "presentment",
    "quote",
}


class Currency(NamedTuple):
    model: str
    column: str
    via: Join | None = None  # from the amount's model, if the column is a parent's


def currency_of_rows(catalog: Catalog, model: Model, amount: Column) -> Currency | None:
    """None if it is no amount of money, or if all rows have it in one currency."""
    if amount.currency is not None:
        return _find(catalog, model, amount.currency)
    own = currency_columns(model)
    if not own and not any(currency_columns(catalog.models[j.parent]) for j in _to_parents(catalog, model)):
        return None
    if not _is_money(amount):
        return None
    words = _words(amount.name)
    is_fixed = _FIXED_BY_NAME.search(
        f"{' '.join(words)} {amount.unit or ''}"
    ) or _FIXED_BY_DESCRIPTION.search(amount.description.lower())
    # `settlement_currency` goes with `settlement_amount`.
    if paired := [name for name, whose in own.items() if whose and whose <= set(words)]:
        return Currency(model.name, max(paired, key=lambda name: len(own[name])))
    if is_fixed:
        return None
    if general := _general(model, own):
        return Currency(model.name, general)
    for join in () if own else _to_parents(catalog, model):  # A payment is in the currency of its bill.
        parent = catalog.models[join.parent]
        if general := _general(parent, currency_columns(parent)):
            return Currency(parent.name, general, join)
    return None


def currency_columns(model: Model) -> dict[str, frozenset[str]]:
    """Each, with the words that say whose currency it is."""
    found = {}
    for name, column in model.columns.items():
        could_be = ("cur" in name or "ccy" in name) and column.kind in ("text", "number", "unknown")
        if could_be and (match := _CURRENCY.fullmatch(" ".join(_words(column.name)))):
            whose = match["whose"].split()
            is_amount = has_word(whose, "money") if column.kind == "unknown" else naming.is_quantity(column)
            if not is_amount:  # as `amount_in_currency` is
                found[name] = frozenset(whose)
    return found


def is_currency(name: str) -> bool:
    return bool(_CURRENCY.fullmatch(" ".join(_words(name))))


def is_exchange_rate(model: str, column: str) -> bool:
    """An amount that is multiplied or divided by it is in another currency."""
    words = {*map(singular, name_words(column))}
    is_rate = "rate" in words
    said = words | ({*map(singular, name_words(model))} if is_rate else set())
    return (
        bool(said & _EXCHANGE)
        or words == {"rate"}
        or (is_rate and bool(said & {"currenci", *_CODES.split("|")}))
    )


def _general(model: Model, columns: dict[str, frozenset[str]]) -> str | None:
    """The one that holds for the row as a whole."""
    own_words = {*map(singular, name_words(model.name))}
    plain = [name for name, whose in columns.items() if {*map(singular, whose)} <= own_words]
    others = [
        n
        for n, whose in columns.items()
        if not whose & _SIDES and not _FIXED_BY_NAME.search(" ".join(_words(n)))
    ]
    return min(plain, key=len) if plain else others[0] if len(others) == len(columns) == 1 else None


def _is_money(column: Column) -> bool:
    typed = Column(column.name, "decimal") if column.kind == "unknown" else column
    words = name_words(column.name)
    if not naming.is_quantity(typed) or any(has_word(words, it) for it in ("counts", "rates_only")):
        return naming.is_money(typed)
    is_described = has_word(name_in(column.description)[-1:], "takings")  # a name may be an abbreviation
    is_balance = has_word(words[-1:], "levels") and "int" not in (typed.data_type or "").lower()
    return (
        naming.is_money(typed)
        or is_described
        or is_balance
        or not {"subtotal", "net", "gross", "cents"}.isdisjoint(words[-1:])
    )


def _find(catalog: Catalog, model: Model, column: str) -> Currency | None:
    if column in model.columns:
        return Currency(model.name, column)
    joins = (join for join in _to_parents(catalog, model) if column in catalog.models[join.parent].columns)
    is_fixed = column == "false" or len(column) == len("usd")
    unlisted = None if is_fixed else Currency(model.name, column)
    return next((Currency(join.parent, column, join) for join in joins), unlisted)


def _to_parents(catalog: Catalog, model: Model) -> list[Join]:
    return [join for join in catalog.joins_of(model.name) if join.child == model.name != join.parent]


def _words(name: str) -> tuple[str, ...]:
    return name_words(_RUN_TOGETHER.sub("_", name) if name.islower() else name)
