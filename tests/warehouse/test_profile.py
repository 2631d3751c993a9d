import os
from dataclasses import replace

import pytest

from t2sql.errors import SetupError
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from t2sql.warehouse.profile import load_target
from tests.warehouse.servers import project_for, warehouse_for

SECRET = "hunter2-swordfish"
TWO_TARGETS = """sample:
  target: "{{ env_var('WHICH', 'dev') }}"
  outputs:
    dev: {type: duckdb, path: dev.duckdb}
    prod: {type: duckdb, path: "{{ env_var('PROD_PATH') }}"}
"""


@pytest.fixture
def project(tmp_path):
    return project_for(tmp_path, {"type": "duckdb"})


@pytest.mark.parametrize(
    "value",
    [
        "plain",
        "007",
        5432,
        "{{ env_var('PORT') }}",
        '{{env_var("PORT")}}',
        "a{{ env_var('PORT', 'x') }}b{{ env_var('UNSET', '') }}c",
        "{{ env_var('EMPTY', 'default') }}",
        "{{ env_var('BRACES') }}",
        "{{ env_var('UNSET', 'back\\\\slash') }}",
        "{{ env_var('PORT') | as_number }}",
        "{{ env_var('PORT') | int + 1 }}",
        "{{ env_var('DBT_ENV_SECRET_KEY') }}",
        "{% if true %}yes{% endif %}",
        "a{# comment #}b",
        "two\nlines\n",
        [{"deep": "{{ env_var('PORT') }}"}, None, True],
    ],
)
def test_values_are_rendered_as_dbt_renders_them(tmp_path, monkeypatch, value):
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    for name, text in {
        "PORT": "5432",
        "EMPTY": "",
        "BRACES": "{{ 1 }}",
        "DBT_ENV_SECRET_KEY": SECRET,
    }.items():
        monkeypatch.setenv(name, text)
    ours = load_target(project_for(tmp_path, {"type": "duckdb", "option": value})).options
    set_invocation_context(os.environ)
    assert ours == ProfileRenderer({}).render_data({"option": value})


def test_only_the_chosen_target_is_rendered(project, monkeypatch):
    project.profiles_file.write_bytes(b"\xef\xbb\xbf" + TWO_TARGETS.replace("\n", "\r\n").encode())
    assert load_target(project).options == {"path": "dev.duckdb"}
    with pytest.raises(SetupError, match="PROD_PATH"):
        load_target(replace(project, target="prod"))
    monkeypatch.setenv("WHICH", "prod")
    monkeypatch.setenv("PROD_PATH", "prod.duckdb")
    assert load_target(project).options == {"path": "prod.duckdb"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "--profiles-dir"),
        ("", "has no profile 'sample'"),
        ("other: {}", r"it has: other\)"),
        ("sample: [1]", "no `outputs`"),
        ("sample: {target: qa, outputs: {dev: {}, prod: {}}}", "no target 'qa'.*dev, prod"),
        ("sample: {target: dev, outputs: {dev: 1}}", "needs a `type`"),
        ("sample: {target: dev, outputs: {dev: {type: absent}}}", "pip install dbt-absent"),
        ("sample: {target: dev, outputs: {dev: {type: duckdb, attach: [1]}}}", "attach"),
        ("sample: {target: dev, outputs: {dev: {type: duckdb, settings: 1}}}", "settings"),
        ("sample: {target: dev, outputs: {dev: &it {type: duckdb, settings: *it}}}", "Cannot render"),
        (f"sample: {{target: dev, outputs: {{dev: {{type: duckdb, token: '{SECRET}{{{{'}}}}}}", "render"),
        (f"sample: {{target: dev, outputs: {{dev: {{password: '{SECRET}", "not valid YAML"),
        (f"sample:\n  password: !{SECRET}\n", "not valid YAML.*line 2"),
    ],
)
def test_a_bad_profile_gets_its_cause_and_no_secret(project, text, said):
    project.profiles_file.unlink()
    if text is not None:
        project.profiles_file.write_text(text)
    with pytest.raises(SetupError, match=said) as raised:
        Warehouse(project, Limits()).run("select 1")
    assert SECRET not in str(raised.value)


def test_a_missing_field_is_named(tmp_path):
    pytest.importorskip("dbt.adapters.postgres")
    output = {
        "type": "postgres",
        "host": "127.0.0.1",
        "port": 1,
        "dbname": "d",
        "schema": "s",
        "pass": SECRET,
    }
    with pytest.raises(SetupError, match="'user' is a required property"):
        warehouse_for(tmp_path, output).run("select 1")


def test_no_secret_reaches_a_message_or_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", SECRET)
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path / "cache"))
    output = {"type": "duckdb", "settings": {"default_collation": "{{ env_var('DBT_ENV_SECRET_KEY') }}"}}
    warehouse = warehouse_for(tmp_path, output)
    with pytest.raises(Exception, match=r"\*\*\*\*\*") as raised:
        warehouse.run("select 1")
    assert SECRET not in str(raised.value) + repr(load_target(warehouse.project))
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "text", ["postgres://me:abc123@host/db", "host=h password=abc123", "md:x?my_token=abc123"]
)
def test_secrets_inside_addresses_are_hidden(project, text):
    assert load_target(project).scrub(text) == text.replace("abc123", "*****")


def test_the_identity_follows_the_login_and_not_its_password(tmp_path):
    def identity(user, password):
        return warehouse_for(tmp_path, {"type": "postgres", "user": user, "password": password}).identity

    assert identity("anna", "anna") == identity("anna", SECRET) != identity("bert", "bert")
