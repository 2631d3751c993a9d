"""The models that a model may read: dbt knows only of those that it names with ref() or source()."""

import re
from collections import defaultdict

from t2sql.catalog.types import Catalog, Model, relation_parts

_WORD = re.compile(r"\w+")
# In SQL, Jinja or Python: `main.x`, `from x`, `table("x")` and `identifier="x"`.
_AS_A_TABLE = re.compile(r"""(\.|\bfrom\s|\bjoin\s|table\s*\(|identifier\s*[=(])[\s"'`\[\\]*(?=(\w+))""")
_CTE = re.compile(r"\b(\w+)\W?\s+as\s*\(")


class Inputs:
    """Found in the text, since reading every model's SQL would take too long."""

    def __init__(self, catalog: Catalog) -> None:
        self._by_word = defaultdict(list)
        self._by_relation = defaultdict(list)
        for model in catalog.models.values():
            # A source may be a file, or a call that reads one.
            if parts := relation_parts((model.relation or "").lower()):
                self._by_relation[parts].append(model.name)
                for word in _WORD.findall(parts[-1])[:1]:
                    self._by_word[word].append(model.name)

    def possible(self, model: Model) -> list[str]:
        """Its parents, and each model whose relation's name is anywhere in its code."""
        words = self._by_word.keys() & _WORD.findall(_code(model))
        named = (name for word in sorted(words) for name in self._by_word[word])
        reads_itself = model.materialized == "incremental"
        return [*model.parents, *(name for name in named if name != model.name or reads_itself)]

    def likely(self, model: Model) -> list[str]:
        """Its parents, and each model whose relation's name stands where a table's would."""
        code = _code(model)
        ctes = set(_CTE.findall(code))
        words = {word for before, word in _AS_A_TABLE.findall(code) if before == "." or word not in ctes}
        named = (name for word in words for name in self._by_word.get(word, ()))
        return [*model.parents, *(name for name in named if name != model.name)]

    def twins(self, model: Model) -> list[str]:
        """Other names for its table, as when a source is declared on a seed."""
        names = self._by_relation.get(relation_parts((model.relation or "").lower()), ())
        return [name for name in names if name != model.name]


def _code(model: Model) -> str:
    return "\n".join(((model.sql or model.code).lower(), *model.hooks))
