"""An incremental model's table after two runs on the same input, as one query."""

import re
from dataclasses import replace

from sqlglot import exp

from t2sql.catalog.model_sql import without_jinja
from t2sql.catalog.types import Catalog, Model

_LATER_BLOCK = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}((?:(?!\{%).)*)\{%-?\s*endif\s*-?%\}", re.DOTALL
)
_THIS = re.compile(r"\{\{-?\s*this\s*-?\}\}")


def after_two_runs(model: Model, source: str, catalog: Catalog) -> Model | None:
    """`source` is the text of its file. None if that has more Jinja, or the strategy is not a plain one."""
    config = model.incremental
    later = _THIS.sub("first_run", _LATER_BLOCK.sub(r"\1", source))
    first, second = (without_jinja(code, catalog, model.package) for code in (source, later))
    if not (config and first and second) or config.strategy not in (None, "append", "merge", "delete+insert"):
        return None
    names = (
        exp.column(name).sql(catalog.dialect) for name in config.unique_key if config.strategy != "append"
    )
    same_key = " and ".join(f"second_run.{name} = first_run.{name}" for name in names) or "1 = 0"
    sql = (
        f"with first_run as (\n{first}\n), second_run as (\n{second}\n) select * from first_run "
        f"where not exists (select 1 from second_run where {same_key}) union all select * from second_run"
    )
    return replace(model, sql=sql)
