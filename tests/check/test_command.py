import io
import subprocess
import sys
from codecs import BOM_UTF8

import pytest

from t2sql.errors import SetupError
from t2sql.review.selection import select_models

SAFE = "select sum(order_total) from {{ ref('orders') }}"
UNSAFE = "select sum(o.order_total) as total\nfrom {{ ref('orders') }} o\njoin order_items i using (order_id)"
JOIN = "from {{ ref('loans') }} l join {{ ref('fees') }} f on f.loan_id = l.id"
PROJECT = {
    "models/loans.sql": "select id, 50 * id as amount from range(1, 3) t(id)",
    "models/rates.sql": "select unnest(string_split('1,2', ',')::int[]) as id",
    "models/fees.sql": "select * from (values (1, 1), (2, 1)) t(id, loan_id)",
    "models/plain.sql": f"select\n  sum(l.amount) as lent\n{JOIN}",
    "models/templated.sql": "{{ config(materialized='table') }}\n{# It's wrong. #}\nselect\n"
    "{% for n in range(3) %}\n  {{ n }} as n{{ n }},\n{% endfor %}\n"
    f"  sum(l.amount) as lent\n{JOIN}",
    "models/fresh.sql": "{{ config(materialized='ephemeral') }} select id from {{ ref('loans') }}",
    "models/fresher.sql": "{{ config(materialized='ephemeral') }} select id + 1 id from {{ ref('fresh') }}",
    "models/tests.yml": "models:\n"
    + "".join(
        f"- {{name: {name}, columns: [{{name: id, data_tests: [unique]}}]}}\n" for name in ("loans", "fees")
    ),
}


@pytest.fixture
def check(cli, shop):
    return lambda *arguments: cli("check", *arguments, "--project-dir", shop)


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def test_one_bad_file_costs_the_others_nothing(check, tmp_path):
    contents = [SAFE, b"\xff\xfe", UNSAFE, "", "drop table orders", SAFE]
    files = [saved(tmp_path, f"{n}.sql", content) for n, content in enumerate(contents)]
    outcome = check(*files, tmp_path / "missing.sql", "--format", "json")
    verdicts = ["safe", "invalid", "unsafe", "invalid", "forbidden", "safe", "invalid"]
    assert (outcome.code, [each["verdict"] for each in outcome.json]) == (1, verdicts)
    assert [bool(each["fix"]) for each in outcome.json] == [verdict == "unsafe" for verdict in verdicts]


@pytest.mark.parametrize(
    "arguments", [(), ("missing.sql",), ("--select", "nothing"), ("-s", "state:modified")]
)
def test_bad_usage_exits_with_two(check, arguments):
    outcome = check(*arguments)
    assert (outcome.code, outcome.out) == (2, "") and outcome.err.startswith("Error: ")


def test_stdin_is_checked_and_its_fix_shown(check, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(UNSAFE.encode())))
    outcome = check("-", "--fix")
    assert outcome.code == 1 and "^^^" in outcome.out and "because it came from stdin" in outcome.out


def test_fix_keeps_refs_the_heading_the_mark_and_line_ends(check, tmp_path):
    file = saved(tmp_path, "a.sql", BOM_UTF8 + f"-- Takings\n{UNSAFE};\n".replace("\n", "\r\n").encode())
    outcome = check(file, "--fix", "--format", "json")
    fixed = file.read_bytes()
    assert (outcome.code, outcome.json[0]["verdict"], outcome.json[0]["fixed"]) == (0, "safe", True)
    assert fixed.startswith(BOM_UTF8 + b"-- Takings\r\n") and fixed.endswith(b";\r\n")
    assert b"{{ ref('orders') }}" in fixed and fixed.count(b"\n") == fixed.count(b"\r\n")
    assert check(file, "--fix").code == 0 and file.read_bytes() == fixed


def test_fix_says_that_the_result_may_change(check, tmp_path):
    assert "the result may change" in check(saved(tmp_path, "a.sql", UNSAFE), "--fix").out


def test_fix_writes_nothing_where_two_readings_are_plausible(check, tmp_path):
    text = "select count(o.order_id) as n from orders o join order_items i on i.order_id = o.order_id"
    outcome = check(file := saved(tmp_path, "a.sql", text), "--fix")
    assert (outcome.code, file.read_text()) == (1, text)
    assert "Each row once" in outcome.out and "/* t2sql: allow fan-out" in outcome.out


def test_fix_leaves_a_file_whose_comments_it_would_lose(check, tmp_path):
    text = UNSAFE.replace("\n", " -- with tax\n", 1)
    outcome = check(file := saved(tmp_path, "a.sql", text), "--fix")
    assert (outcome.code, file.read_text()) == (1, text) and "lose its comments" in outcome.out


def test_a_probe_settles_what_the_tests_do_not(cli, build_project, tmp_path):
    file = saved(tmp_path, "a.sql", "select sum(l.amount) from loans l join rates r on r.id = l.id")
    arguments = ("check", file, "--project-dir", build_project(PROJECT, "run"), "--format", "json")
    assert [cli(*arguments, *flags).json[0]["verdict"] for flags in ((), ("--probe",))] == [
        "unproven",
        "safe",
    ]


def test_models_are_checked_with_file_and_line(cli, build_project, monkeypatch):
    monkeypatch.chdir(build_project(PROJECT, "run"))
    selected = cli("check", "--select", "plain", "templated", "--format", "json")
    places = [
        (each["file"], each["findings"][0]["line"], each["findings"][0]["column"]) for each in selected.json
    ]
    assert places == [("models/plain.sql", 3, 27), ("models/templated.sql", 8, 27)]
    as_file = cli("check", "models/templated.sql", "--fix", "--format", "github")
    assert (
        as_file.code == 1 and "::error file=models/templated.sql,title=t2sql fan-out,line=8," in as_file.out
    )


def test_ephemeral_models_are_inlined(cli, build_project, tmp_path):
    file = saved(
        tmp_path, "a.sql", "select fresher.id, fresh.id from fresher, {{ ref('fresh') }} order by all limit 1"
    )
    outcome = cli("run", file, "--project-dir", build_project(PROJECT, "run"), "--format", "json")
    assert outcome.json[0]["rows"] == [[2, 1]]


@pytest.mark.parametrize(
    ("selector", "excluded", "names"),
    [
        ("orders payments", "", "orders payments"),
        ("+customers", "", "customers stg_customers stg_orders"),
        ("stg_orders+1", "stg_*", "customers order_items orders"),
        ("@stg_customers", "", "customers stg_customers stg_orders"),
        ("marts.inventory,*s_*  utilities", "", None),
        ("shop.marts.sales,order*", "", "order_items orders"),
        ("path:models/utilities/", "", "time_spine"),
        ("models/marts/sales/visits.sql orders.sql", "", "orders visits"),
    ],
)
def test_selectors_mean_what_they_do_to_dbt(shop_catalog, selector, excluded, names):
    if names is None:
        with pytest.raises(SetupError, match="matches none"):
            select_models(shop_catalog, [selector])
    else:
        assert [each.name for each in select_models(shop_catalog, [selector], [excluded])] == names.split()


def test_a_warm_check_imports_nothing_heavy(shop, tmp_path):
    arguments = ["check", str(saved(tmp_path, "a.sql", UNSAFE)), "--project-dir", str(shop)]
    code = f"import sys; from t2sql.cli import invoke; invoke({arguments}); print(*sys.modules)"
    for _ in range(2):
        output = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
    assert {"dbt", "duckdb", "pydantic", "rich", "yaml"}.intersection(
        output.splitlines()[-1].split()
    ) == set()
