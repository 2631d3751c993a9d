"""The model that a column's name points to, where nothing declares a join."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from t2sql.catalog.roles.naming import is_staging, model_words
from t2sql.catalog.types import Catalog, Model
from t2sql.language.forms import name_words, singular, term_key
from t2sql.query.links import KEY_NAME, Links

# Roles that name no model. They point to a row of the column's own model, or to someone on the staff.
_PARENT = re.compile(r"parent_(id|key)")
_STAFF_ROLE = re.compile(
    r"(.+_)?(manager|supervisor|mentor|approver|reviewer|owner)_(id|key)"
    r"|(.+ed_by|assigned_to)(_id)?"
)
_STAFF = ("employee", "staff", "user")


class Parent(NamedTuple):
    model: Model
    key: str


def likely_parent(model: Model, column: str, catalog: Catalog, links: Links) -> Parent | None:
    """Small numbers are found in any key, so the data cannot choose between parents. The name must."""
    for parent in _candidates(model, column, catalog, links):
        kinds = {model.columns[column].kind, parent.model.columns[parent.key].kind} - {"unknown"}
        if len(kinds) < 2 and (parent.model.name, parent.key) != (model.name, column):
            return parent
    return None


def _candidates(model: Model, column: str, catalog: Catalog, links: Links) -> Iterator[Parent]:
    for link in links.to_parents(model.name):
        if link.inferred and link.child_columns == (column,):
            yield Parent(catalog.models[link.parent], link.parent_columns[0])
    by_subject = catalog.derived("models-by-subject", lambda: _by_subject(catalog))
    if KEY_NAME.fullmatch(column):
        # `home_port_id` is tried as a key of "home ports", then of "ports".
        words = name_words(model.columns[column].name)
        for start in range(len(words) - 1):
            for named in by_subject.get(term_key(words[start:-1]), ()):
                for parent in _own_keys(named, links):
                    if name_words(named.columns[parent.key].name) in (words[start:], words[-1:]):
                        yield parent
    if _PARENT.fullmatch(column):
        yield from _own_keys(model, links)
    elif _STAFF_ROLE.fullmatch(column):
        staff = [by_subject[subject] for subject in map(singular, _STAFF) if subject in by_subject]
        if any(model in models for models in staff):
            yield from _own_keys(model, links)
        elif len(staff) == 1:
            yield from (parent for each in staff[0] for parent in _own_keys(each, links))


def _own_keys(model: Model, links: Links) -> Iterator[Parent]:
    names = (min(key) for key in links.keys(model.name) if len(key) == 1 and key <= model.columns.keys())
    return (Parent(model, name) for name in names if name in ("id", "code") or KEY_NAME.fullmatch(name))


def _by_subject(catalog: Catalog) -> dict[str, list[Model]]:
    """`dim_ports` and `stg_ports` are both under "port", the staging model last."""
    index = defaultdict(list)
    for model in sorted(catalog.models.values(), key=lambda model: (is_staging(model), model.name)):
        index[term_key(model_words(model))].append(model)
    return dict(index)
