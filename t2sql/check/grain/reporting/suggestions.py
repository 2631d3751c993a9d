"""The dbt tests that would declare what a proof lacks."""

import json
from collections.abc import Collection

from t2sql.catalog.types import Catalog
from t2sql.check.assumptions import Assumption
from t2sql.check.grain.probing.premises import claim_of


def suggested_tests(assumptions: Collection[Assumption], catalog: Catalog) -> list[str]:
    """YAML for the models' properties. None at all, unless tests can declare every one."""
    if any(each.kind != "unique" or not (each.columns or each.conditions) for each in assumptions):
        return []
    return [_as_test(each, claim_of(each, catalog).where) for each in assumptions]


def _as_test(key: Assumption, where: str | None) -> str:
    columns = key.columns or tuple(dict.fromkeys(each.column for each in key.conditions))
    config = f"config: {{where: {json.dumps(where, ensure_ascii=False)}}}" if where else ""
    if len(columns) == 1 and key.nulls_distinct:
        test = f"[{{unique: {{{config}}}}}]" if config else "[unique]"
        lines = ["  columns:", f"    - name: {columns[0]}", f"      data_tests: {test}"]
    else:
        lines = ["  data_tests:", "    - dbt_utils.unique_combination_of_columns:"]
        lines += [f"        arguments: {{combination_of_columns: [{', '.join(columns)}]}}"]
        lines += [f"        {config}"] if config else []
    return "\n".join([f"- name: {key.model}", *lines])
