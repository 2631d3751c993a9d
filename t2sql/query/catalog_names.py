"""What a reader calls the project's models, metrics and keys, in each language."""

import re
from collections.abc import Iterable

from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.types import Catalog
from t2sql.language.tokens import is_korean
from t2sql.query.types import Field
from t2sql.query.wording import Wording


class CatalogNames(Wording):
    def __init__(self, catalog: Catalog, language: str) -> None:
        super().__init__(language)
        self._catalog = catalog

    def metric(self, name: str) -> str:
        metric = self._catalog.metrics.get(name)
        label = metric.label if metric and metric.label else name
        # "Net revenue" goes inside sentences, but initials stay as they are.
        plain = label[:1].lower() + label[1:] if label[1:].islower() else label
        return self._name(plain, (label, *metric.synonyms) if metric else ())

    def model(self, name: str) -> str:
        """`crm__account_overview` is "account", if it is the only home of accounts."""
        model, entities = self._catalog.models.get(name), entities_of(self._catalog)
        entity = entities.of(name) if model and "__" in name else None
        is_home = entity and [it.home for it in entities.named(entity.name.split())] == [name]
        return self._name(
            entity.name if entity and is_home else without_layer(name), model.synonyms if model else ()
        )

    def one_of(self, model: str) -> str:
        """Its name in the singular."""
        name = re.sub("ies$", "y", self.model(model))
        return re.sub(r"((?<=[cs]h|ss)es|(?<=x)es|(?<![sui])s)$", "", name)

    def _as_key(self, field: Field) -> list[str]:
        """A key that is named for its model takes that model's name: "고객 ID" for `customer_id`."""
        if self.language != "ko" or not field.column.endswith("id"):
            return []
        owners = [field.model] * any(
            key.columns == {field.column} for key in self._catalog.models[field.model].keys
        )
        owners += [
            join.parent
            for join in self._catalog.joins_of(field.model)
            if join.child == field.model and join.child_columns == join.parent_columns == (field.column,)
        ]
        return [f"{self.model(owner)} ID" for owner in reversed(owners)]

    def _role(self, key: str) -> str:
        model, _, name = key.rpartition(".")
        column = self._catalog.models[model].field(name) if model in self._catalog.models else None
        return self._name(role_name(key), column.synonyms if column else ())

    def _by_way_of(self, name: str, via: tuple[str, ...]) -> str:
        roles = list(map(self._role, via))
        roles = [role for role in roles if role not in name]
        return self.say("via", name=name, role=", ".join(roles)) if roles else name

    def _name(self, name: str, synonyms: Iterable[str]) -> str:
        return next(filter(self._is_korean, synonyms), None) or " ".join(name.replace("_", " ").split())

    def _is_korean(self, text: str) -> bool:
        return self.language == "ko" and is_korean(text)


def without_layer(model: str) -> str:
    return re.sub(r"^(dim|fct|fact|stg|int)_+", "", model)


def role_name(foreign_key: str) -> str:
    """`flights.origin_id` gives `origin`."""
    return foreign_key.rpartition(".")[2].removesuffix("_id").removesuffix("_key")
