"""The value index, and what the planner makes of untidy data."""

import shutil

import duckdb
import pytest

import t2sql
from t2sql.plan import values
from tests.conftest import TODAY

FILES = {
    "models/accounts.sql": """{{ config(materialized='table') }}
        select i as account_id, 'Firm ' || chr(64 + i::int) as account_name, i > 18 as is_deleted,
            ['Gold', 'gold', 'Basic', 'Other'][i % 4 + 1] as tier, ['Yes', 'No'][i % 2 + 1] as verified,
            ['NO', 'US'][i % 2 + 1] as country, 'secret' || chr(96 + i::int) as passphrase
        from range(1, 21) as t (i)""",
    "models/bills.sql": """{{ config(materialized='table') }}
        select i as bill_id, i * 100 as amount_cents, ['EUR', 'USD'][i % 2 + 1] as currency, i as discount_pct
        from range(1, 11) as t (i)""",
    "models/agg_usage.sql": """{{ config(materialized='table') }}
        select (date '2025-01-01' + to_months(i::int))::date as month, i as clicks from range(5) as t (i)""",
    "models/emp.sql": """{{ config(materialized='table') }}
        select * from (values (1, 'Frank Ode', null, 'Manager', 5), (2, 'Frank Ray', 1, 'Clerk', 20),
            (3, 'Will Young', 1, 'Clerk', 0)) as t (emp_id, emp_nm, mgr_id, job_title, wait_minutes)""",
    "models/emp.yml": """models: [{name: emp, columns: [{name: emp_id, data_tests: [unique]},
        {name: mgr_id, data_tests: [relationships: {arguments: {to: "ref('emp')", field: emp_id}}]}]}]""",
    "models/schema.yml": """models: [{name: accounts, columns: [
        {name: account_id, data_tests: [unique]}, {name: passphrase, config: {tags: [pii]}}]}]""",
}


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(
        build_project(FILES, "run"), tmp_path / "project", ignore=shutil.ignore_patterns(".t2sql")
    )


@pytest.fixture(scope="module")
def untidy(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})


@pytest.mark.parametrize(
    ("question", "number"),
    [
        ("how many accounts", 18),
        ("how many deleted accounts", 2),
        ("how many gold accounts", 9),
        ("how many verified accounts", 9),
        ("how many accounts are not verified", 9),
        ("how many accounts have no country", 0),
        ("how many accounts are with us", 18),
        ("total amount in EUR", 3000),
        ("how many bills have an amount over 500 cents", 5),
        ("how many employees have a manager", 2),
        ("how many employees does Will Young manage", 0),
        ("how many employees have the job title manager", 1),
        ("total clicks in Q1 2025", 3),
    ],
)
def test_untidy_data(untidy, question, number):
    assert untidy.ask(question).rows == [(number,)]


@pytest.mark.parametrize(
    "question",
    [
        "total amount",
        "how many bills have an amount over 5",
        "total discount",
        "total wait minutes for Frank",
        "how many young employees",
        "the longest employee",
        "how many waits",
        "average clicks",
        "total clicks by week",
        "total clicks since 15 March 2025",
        "how many accounts including deleted",
    ],
)
def test_a_meaningless_number_is_not_given(untidy, question):
    assert untidy.ask(question).status in ("refused", "clarify", "blocked")


def test_a_hidden_column_is_never_read(untidy):
    found = untidy.current().values.among(["accounts"])
    assert found.find("Firm C")
    assert not found.find("secretc") + found.nearest("secret")


def test_new_values_are_found_once_the_data_changes(root):
    pipeline = t2sql.load(root)
    assert pipeline.ask("how many Platinum accounts").status == "refused"
    with duckdb.connect(root / "sample.duckdb") as database:
        database.execute("update accounts set tier = 'Platinum' where account_id = 1")
    assert pipeline.ask("how many Platinum accounts").rows == [(1,)]


def test_a_column_too_large_to_list_is_searched(root, monkeypatch):
    monkeypatch.setattr(values, "MAX_VALUES", 5)
    pipeline = t2sql.load(root)
    assert pipeline.current().values.column("accounts", "account_name") is None
    assert pipeline.ask("what is the tier of Firm B").rows[0][-1] == "Basic"


def test_a_value_is_not_called_absent_when_the_limits_forbid_reading(root):
    answer = t2sql.load(root, settings={"limits.max_scan_rows": 1}).ask("how many accounts have tier Basic")
    assert answer.failure == "not_understood"
    assert "could not be read" in answer.summary


def test_a_plain_question_reads_no_values(root):
    pipeline = t2sql.load(root)
    pipeline.ask("number of bills by currency")
    assert not list(pipeline.workspace.access.visible.cache.folder.glob("values-*"))
    pipeline.ask("number of bills in EUR")
    assert len(list(pipeline.workspace.access.visible.cache.folder.glob("values-*"))) == 1
