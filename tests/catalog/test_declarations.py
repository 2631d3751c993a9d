import json
import os
import shutil
import subprocess
import sys

import pytest

import t2sql
from t2sql.catalog.load import load_catalog
from t2sql.catalog.observed import with_columns
from t2sql.catalog.types import Column, Model
from t2sql.project import find_project
from tests.locales import ASCII

ONE_ROW = "select 1 as id, 1 as a, 1 as b, 'x' as kind"
DISTINCT = "select distinct id from {{ ref('twin') }}"
FILES = {
    "packages.yml": "packages: [{local: vendor/extras}]",
    "dbt_packages/extras/dbt_project.yml": """name: extras
on-run-end: ["{{ extras.top_up('main.topped_up') }}"]""",
    "dbt_packages/extras/models/twin.sql": "{{ config(alias='their_twin') }} select 2 as id",
    "dbt_packages/extras/models/uses_twin.sql": "select * from {{ ref('extras', 'twin') }}",
    "models/twin.sql": ONE_ROW,
    "models/moved.sql": "{{ config(alias='elsewhere', schema='other') }}" + ONE_ROW,
    "models/inline.sql": "{{ config(materialized='ephemeral') }}" + ONE_ROW,
    "models/over_inline.sql": "select id from {{ ref('inline') }}",
    "models/off.sql": "{{ config(enabled=false) }}" + ONE_ROW,
    "models/looped.sql": "select {% for n in [1, 2] %}{{ n }} as c{{ n }},{% endfor %} 3 as c3",
    "models/growing.sql": """{{ config(materialized='incremental', unique_key='id') }}
        select * from {{ ref('twin') }} {% if is_incremental() %} where id > 0 {% endif %}""",
    "models/nosy.sql": "{% set rows = run_query('select 1') %} select 1 as id",
    **{f"models/{name}.sql": ONE_ROW for name in ("tested", "doubtful", "plans_v1", "plans_v2", "signed")},
    "models/hooked.sql": "{{ config(post_hook='insert into {{ this }} values (1)') }}" + DISTINCT,
    "models/granted.sql": "{{ config(post_hook='grant select on {{ this }} to bi') }}" + DISTINCT,
    **{f"models/{name}.sql": DISTINCT for name in ("appended", "audited", "topped_up")},
    "models/appender.sql": """{{ config(
        pre_hook="insert into audit.log select count(*) from main.audited",
        post_hook="INSERT INTO {{ ref('appended') }} values (1)") }} select 1 as id""",
    "dbt_packages/extras/macros/top_up.sql": """
        {% macro top_up(table) %} insert into {{ table }} values (1) {% endmacro %}""",
    "macros/tests.sql": """
        {% test unique_combination_of_columns(model, combination_of_columns) %}
        select 1 where false{% endtest %}
        {% test expect_compound_columns_to_be_unique(model, column_list, row_condition) %}
        select 1 where false{% endtest %}""",
    "snapshots/past.yml": """
snapshots:
  - name: past
    relation: ref('twin')
    config:
      unique_key: id
      strategy: check
      check_cols: all
      snapshot_meta_column_names: {dbt_valid_to: ended}
""",
    "models/schema.yml": """
sources:
  - name: raw
    tables: [{name: events, columns: [{name: id, data_tests: [unique]}]}]
models:
  - name: plans
    latest_version: 2
    versions: [{v: 1}, {v: 2}]
  - name: tested
    description: 검사한 모델, déjà vu
    config: {meta: {t2sql.grain: [kind, id]}}
    data_tests:
      - unique_combination_of_columns: {arguments: {combination_of_columns: [a, b]}}
      - expect_compound_columns_to_be_unique: {arguments: {column_list: [a, kind], row_condition: b > 0}}
      - unique: {arguments: {column_name: "b || '-' || kind"}}
      - unique: {arguments: {column_name: "nullif(a, 1)"}}
    columns:
      - {name: id, data_tests: [unique, not_null], meta: {t2sql: {synonyms: [번호]}}}
      - {name: a, config: {meta: {t2sql: {additive: false, sensitivity: Finance}}}}
      - name: b
        tags: [PII]
        data_tests: [{relationships: {arguments: {to: "ref('plans', v=1)", field: id}}}]
      - name: kind
        meta: {contains_pii: true}
        data_tests: [{accepted_values: {arguments: {values: [x, y]}}}]
  - name: doubtful
    columns:
      - {name: id, data_tests: [{unique: {config: {severity: warn}}}, {not_null: {config: {where: a = 1}}}]}
      - {name: a, data_tests: [{unique: {config: {error_if: ">10"}}}]}
      - {name: b, data_tests: [{unique: {config: {enabled: false}}}]}
  - name: signed
    config: {materialized: table, contract: {enforced: true}}
    constraints: [{type: primary_key, columns: [id]}]
    columns:
      - {name: id, data_type: int}
      - {name: a, data_type: int, constraints: [{type: foreign_key, to: "ref('moved')", to_columns: [id]}]}
""",
}


@pytest.fixture(scope="module")
def root(build_project):
    return build_project(FILES, "parse")


@pytest.fixture(scope="module")
def catalog(root):
    return load_catalog(find_project(root))


def proving(catalog, model):
    return {(" ".join(sorted(key.columns)), key.where) for key in catalog.models[model].keys if key.proves}


def edited(root, tmp_path, change):
    """The catalog after an edit to the manifest."""
    copy = shutil.copytree(root, tmp_path / "copy")
    (copy / "profiles.yml").rename(tmp_path / "unused.yml")
    path = copy / "target/manifest.json"
    data = json.loads(path.read_text("utf-8"))
    for node in data["nodes"].values():
        node["compiled_code"] = "select 1"  # or dbt would be run to compile it
    change(data)
    path.write_text(json.dumps(data), "utf-8")
    return load_catalog(find_project(copy, tmp_path))


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("tested", {("id", None), ("a b", None), ("a kind", "b > 0"), ("b kind", None), ("id kind", None)}),
        ("doubtful", set()),
        ("growing", set()),
        ("signed", {("id", None)}),
        ("past", {("id", "ended is null"), ("dbt_valid_from id", None)}),
        ("raw.events", {("id", None)}),
    ],
)
def test_keys(catalog, model, keys):
    assert proving(catalog, model) == keys


def test_a_hook_that_writes_rows_voids_the_key_that_the_sql_gives(root):
    checker = t2sql.load(root).workspace.checker
    names = ("hooked", "granted", "appended", "audited", "topped_up")
    assert [name for name in names if checker.keys(name)] == ["granted", "audited"]


def test_a_filtered_not_null_test_proves_nothing(catalog):
    assert catalog.models["tested"].columns["id"].not_null
    assert not catalog.models["doubtful"].columns["id"].not_null


def test_a_composite_test_with_a_null_declares_nothing(root, catalog, tmp_path):
    def with_null(manifest):
        for node in manifest["nodes"].values():
            node.get("test_metadata", {}).get("kwargs", {}).get("combination_of_columns", []).append(None)

    after = edited(root, tmp_path, with_null)
    assert "none" not in after.models["tested"].columns
    assert proving(after, "tested") < proving(catalog, "tested")


def test_meta_is_read_in_both_places(catalog):
    model = catalog.models["tested"]
    assert model.description == "검사한 모델, déjà vu"
    assert model.columns["id"].synonyms == ("번호",)
    assert model.columns["a"].additive is False
    assert model.columns["kind"].accepted_values == ("x", "y")
    assert [set(column.sensitivity) for column in model.columns.values()] == [
        set(),
        {"finance"},
        {"pii"},
        {"pii"},
    ]


def test_names_resolve_as_in_dbt(catalog):
    def table(*arguments):
        return catalog.ref(*arguments).relation.replace('"', "")

    assert table("plans") == table("PLANS", None, "2") == "sample.main.plans_v2"
    assert table("plans", None, "1") == "sample.main.plans_v1"
    assert table("twin") == "sample.main.twin"
    assert table("twin", "extras") == "sample.main.their_twin"
    assert table("moved") == "sample.main_other.elsewhere"
    assert catalog.by_relation("main_other", "elsewhere").name == "moved"
    assert catalog.ref("inline").relation is None
    assert catalog.ref("off") is None
    assert "off" in catalog.disabled


def test_a_constraint_is_read_before_and_after_a_build(root, catalog, tmp_path):
    def as_built(manifest):
        constraint = manifest["nodes"]["model.sample.signed"]["columns"]["a"]["constraints"][0]
        constraint["to"] = '"sample"."main_other"."elsewhere"'

    for each in (catalog, edited(root, tmp_path, as_built)):
        joins = {(join.child, *join.child_columns, join.parent, *join.parent_columns) for join in each.joins}
        assert joins == {("signed", "a", "moved", "id"), ("tested", "b", "plans.v1", "id")}


def test_a_constraint_is_read_in_the_form_of_dbt_1_8(root, catalog, tmp_path):
    def as_expression(manifest):
        column = manifest["nodes"]["model.sample.signed"]["columns"]["a"]
        column["constraints"] = [{"type": "foreign_key", "expression": "main_other.elsewhere (id)"}]

    assert edited(root, tmp_path, as_expression).joins == catalog.joins


def test_new_manifest_fields_are_ignored(root, catalog, tmp_path):
    def extend(manifest):
        for holder in (manifest, manifest["metadata"], *manifest["nodes"].values()):
            holder["added_in_a_patch_release"] = {"x": 1}

    assert proving(edited(root, tmp_path, extend), "tested") == proving(catalog, "tested")


def test_a_parsed_project_gets_model_sql_with_no_warehouse(root, catalog):
    def sql(name):
        return " ".join(catalog.models[name].sql.split())

    assert sql("uses_twin") == 'select * from "sample"."main"."their_twin"'
    assert sql("growing") == 'select * from "sample"."main"."twin"'
    assert sql("looped") == "select 1 as c1,2 as c2, 3 as c3"
    assert ONE_ROW in sql("over_inline")
    assert catalog.models["nosy"].sql is None
    assert not list(root.glob("*.duckdb"))


def test_the_warehouse_spells_the_columns():
    model = Model("m", columns={"order_id": Column("order_id", description="kept"), "gone": Column("gone")})
    seen = with_columns(
        model, [("ORDER_ID", "NUMBER(38,0)"), ("Net Sales", "FLOAT"), ("low", "TEXT")], "snowflake"
    )
    assert [(c.name, c.quoted, c.kind) for c in seen.columns.values()] == [
        ("ORDER_ID", False, "number"),
        ("Net Sales", True, "number"),
        ("low", True, "text"),
    ]
    assert seen.columns["order_id"].description == "kept"


def test_the_semantic_layer(shop_catalog):
    metrics = shop_catalog.metrics
    assert {m.type for m in metrics.values()} == {"simple", "ratio", "derived", "cumulative", "conversion"}
    assert metrics["net_revenue"].additive
    assert not any(metrics[name].additive for name in ("active_customers", "stock_on_hand", "return_rate"))
    assert metrics["return_rate"].reads == {("orders", "order_id"), ("orders", "status")}
    assert metrics["returned_revenue"].definition == "sum(order_total) of orders where status = 'returned'"
    assert sum(join.parent == "warehouses" for join in shop_catalog.joins_of("transfers")) == 2


def test_the_project_is_read_as_utf8_under_an_ascii_locale(shop, tmp_path):
    program = f"import t2sql; print(ascii(t2sql.load({str(shop)!r}).workspace.catalog.metrics['revenue']))"
    variables = os.environ | ASCII | {"T2SQL_CACHE_DIR": str(tmp_path)}
    assert ascii("매출") in subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
