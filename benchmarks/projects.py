"""The projects that the benchmarks run on."""

import json
import subprocess
from pathlib import Path
from typing import Any

from t2sql.demo import copy_example

Json = dict[str, Any]

_ADJECTIVES = "amber brisk coral dusky eager frosty golden hollow ivory jolly keen lunar misty noble opal"
_NOUNS = """anchor barge cabin depot engine ferry garden harbor island jetty kiosk lantern meadow nursery
    orchard pier quarry ranch studio tower valley wharf yard atrium bakery canal dairy estate foundry
    gallery hangar inlet junction kennel lodge market oasis pantry"""
_MEASURES = "weight length volume pressure voltage humidity altitude density torque"
_TRAITS = "colour texture shape grade finish style flavour"


def example(folder: Path) -> Path:
    root = folder / "example" / "dbt_project"
    if not (root / "target" / "run_results.json").exists():
        dbt(copy_example(root.parent), "build")
    return root


def large(folder: Path, models: int = 2000) -> Path:
    """Areas of four models with 20 columns each: two staging views, a dimension and a fact.

    Three facts in five have a metric: 300 at 2,000 models. Only the first ten areas are built.
    """
    root = folder / f"large_{models}"
    if (root / "target" / "run_results.json").exists():
        return root
    pairs = [f"{first}_{second}" for second in _NOUNS.split() for first in _ADJECTIVES.split()]
    areas = [*pairs, *(f"{first}_{pair}" for first in _ADJECTIVES.split() for pair in pairs)][: models // 4]
    files = _project_files("large")
    for position, area in enumerate(areas):
        files |= _area_files(area, with_metric=position % 5 < 3)
    _write(root, files)
    dbt(root, "run", "--select", "days", *(f"path:models/{area}" for area in areas[:10]))
    return root


def many_rows(folder: Path, rows: int = 100_000_000) -> Path:
    root = folder / "rows"
    if not (root / "target" / "run_results.json").exists():
        sql = f"""{{{{ config(materialized='table') }}}}
            select range as reading_id, ['north', 'south', 'east', 'west'][1 + range % 4] as zone,
            (hash(range) % 100000 / 100)::decimal(10, 2) as amount from range({rows})"""
        key = {"name": "reading_id", "data_tests": ["unique", "not_null"]}
        tests = {"models": [{"name": "readings", "columns": [key]}]}
        _write(root, _project_files("many") | {"models/readings.sql": sql, "models/readings.yml": tests})
        dbt(root, "run")
    return root


def _project_files(name: str) -> dict[str, str | Json]:
    output = {"type": "duckdb", "path": f"{name}.duckdb"}
    spine = {
        "name": "days",
        "time_spine": {"standard_granularity_column": "date_day"},
        "columns": [{"name": "date_day", "granularity": "day"}],
    }
    return {
        "dbt_project.yml": {"name": name, "profile": name},
        "profiles.yml": {name: {"target": "dev", "outputs": {"dev": output}}},
        "models/days.sql": "select date '2024-01-01' + range::int as date_day from range(731)",
        "models/days.yml": {"models": [spine]},
    }


def _area_files(area: str, *, with_metric: bool) -> dict[str, str | Json]:
    shared = {name: f"(range * {at + 3} % 97)::int" for at, name in enumerate(_MEASURES.split())}
    shared |= {name: f"'{name}_' || range % 5" for name in _TRAITS.split()}
    site_key, event_key = f"{area}_site_id", f"{area}_event_id"
    sites = {site_key: "range", "region": "'region_' || range % 4", "owner_email": "range || '@example.com'"}
    sites |= {"opened_on": "date '2024-01-01'", **shared}
    events = {
        event_key: "range",
        site_key: "range % 50",
        "happened_on": "date '2024-01-01' + (range % 700)::int",
    }
    events |= {"amount": "(range % 300)::decimal(10, 2)", **shared}
    files: dict[str, str | Json] = {}
    properties: Json = {"models": []}
    for mart, columns, count in ((f"{area}_sites", sites, 50), (f"{area}_events", events, 5000)):
        selected = ", ".join(f"{sql} as {name}" for name, sql in columns.items())
        files[f"models/{area}/stg_{mart}.sql"] = f"select {selected} from range({count})"
        files[f"models/{area}/{mart}.sql"] = f"select {', '.join(columns)} from {{{{ ref('stg_{mart}') }}}}"
        for name in (f"stg_{mart}", mart):
            described = [_column(area, name, column, at == 0) for at, column in enumerate(columns)]
            properties["models"].append(
                {"name": name, "description": f"Rows of {name}.", "columns": described}
            )
    return files | {f"models/{area}/schema.yml": properties | (_semantics(area) if with_metric else {})}


def _column(area: str, model: str, name: str, is_key: bool) -> Json:
    column: Json = {"name": name, "description": f"The {name} as recorded.".replace("_", " ")}
    if model.startswith("stg_"):
        return column | ({"config": {"tags": ["pii"]}} if name == "owner_email" else {})
    if is_key:
        return column | {"data_tests": ["unique", "not_null"]}
    if name.endswith("_id"):
        arguments = {"to": f"ref('{area}_sites')", "field": name}
        return column | {"data_tests": [{"relationships": {"arguments": arguments}}]}
    return column


def _semantics(area: str) -> Json:
    site = {"name": f"{area}_site", "expr": f"{area}_site_id"}
    sites = {
        "name": f"{area}_sites",
        "model": f"ref('{area}_sites')",
        "entities": [site | {"type": "primary"}],
        "dimensions": [{"name": "region", "type": "categorical"}],
    }
    events = {
        "name": f"{area}_events",
        "model": f"ref('{area}_events')",
        "defaults": {"agg_time_dimension": "happened_on"},
        "entities": [
            {"name": f"{area}_event", "type": "primary", "expr": f"{area}_event_id"},
            site | {"type": "foreign"},
        ],
        "dimensions": [{"name": "happened_on", "type": "time", "type_params": {"time_granularity": "day"}}],
        "measures": [{"name": f"{area}_amount", "agg": "sum", "expr": "amount"}],
    }
    name = f"{area}_takings"
    metric = {"name": name, "label": name, "type": "simple", "type_params": {"measure": f"{area}_amount"}}
    return {"semantic_models": [sites, events], "metrics": [metric]}


def _write(root: Path, files: dict[str, str | Json]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def dbt(root: Path, *arguments: str) -> None:
    subprocess.run(["dbt", *arguments, "--quiet"], cwd=root, check=True)
