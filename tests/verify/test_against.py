import json
import shutil
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import pytest

from t2sql.answer import Answer
from t2sql.files import digest
from t2sql.query.compiled import Output
from t2sql.verify.against.accepted import FILE_NAME
from t2sql.verify.against.figures import movements
from t2sql.verify.cells import within
from tests.conftest import ROOT, built_once
from tests.verify import two_targets
from tests.verify.conftest import edit


@pytest.fixture(scope="module")
def pull_request(shop):
    def write(folder):
        shutil.copytree(
            shop.parent, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".t2sql", "run")
        )
        return two_targets.open_pull_request(folder / "dbt_project", {"type": "duckdb", "path": "ci.duckdb"})

    return built_once(digest(shop, Path(two_targets.__file__).read_bytes()), write, None)


@pytest.fixture
def against(cli, pull_request):
    def run(*arguments, state=True):
        since = ["--state", pull_request.parent / "state"] * state
        return cli(
            "verify", "--project-dir", pull_request, "--target", "ci", "--against", "dev", *since, *arguments
        )

    yield run
    (pull_request / FILE_NAME).unlink(missing_ok=True)
    for name in ("t2sql.yml", "t2sql-glossary.yml"):
        (pull_request / name).unlink(missing_ok=True)


def test_each_fault_is_told_with_its_figures_and_its_cause(against, shop, tmp_path):
    reports = [tmp_path / name for name in ("r.md", "r.xml", "r.json")]
    done = against("--format", "json", *(part for path in reports for part in ("--report", path)))
    assert done.code == 1
    with duckdb.connect(shutil.copy(shop / "shop.duckdb", tmp_path), read_only=True) as database:
        two_targets.assert_each_fault_is_told(done.json, lambda sql: database.execute(sql).fetchall()[0][0])

    paid = next(line for line in done.json if line["id"] == "metric:amount_paid")
    assert paid["by"] and sum(group["share"] for group in paid["groups"]) > 0.5
    markdown = reports[0].read_text("utf-8")
    assert f"| Amount paid | {paid['before'][0][0]:,.2f} | {paid['after'][0][0]:,.2f} | +" in markdown
    assert "Model payments (models/marts/sales/payments.sql) went from" in markdown
    failed = ElementTree.parse(reports[1]).findall("testsuite/testcase[failure]")
    assert [case.get("name") for case in failed] == [
        it["id"] for it in done.json if it["grade"] == "incorrect"
    ]
    assert json.loads(reports[2].read_text("utf-8"))["results"] == done.json


def test_a_refactoring_passes_with_the_unbuilt_models_read_from_the_other_target(against, questions):
    path = questions(
        {"id": "units", "question": "units sold by category"},
        {"id": "own_sql", "question": "zorp the blips", "sql": "select max(list_price) from products"},
        {"id": "far", "question": "how many suppliers are there"},
    )
    done = against(path, "--only", "units", "--only", "own_sql")
    assert (done.code, done.out.splitlines()[-1]) == (0, "Passed. 2 of 2 the same as on dev.")
    assert "so read from dev: order_items" in done.out


def test_with_no_state_the_model_is_found_by_its_row_count(against, questions):
    [line] = against(
        questions({"question": "amount paid by payment method"}), "--format", "json", state=False
    ).json
    assert (line["conclusion"], [cause["name"] for cause in line["causes"]]) == ("moved", ["payments"])
    assert sum(group["difference"] for group in line["groups"]) == pytest.approx(line["total"]["difference"])


def test_a_change_is_accepted_in_one_step_and_only_that_change(against, pull_request):
    only = "--only", "metric:amount_paid"
    assert against(*only, "--accept").code == 0
    assert [against(*only).code, against(*only, state=False).code] == [0, 0]
    assert against(*only, "--cutoff", "2025-01-01").code == 0  # Other figures, from the same edit.
    assert against(*only, "--cutoff", "2025-01-01", state=False).code == 1
    assert against("--only", "metric:visit_count").code == 1


def test_an_edit_that_was_not_built_does_not_pass(cli, shop, shop_copy, tmp_path):
    shutil.copytree(shop / "target/run", shop_copy / "target/run")
    state = shutil.copytree(shop_copy / "target", tmp_path / "before")
    shutil.copy(shop_copy / "shop.duckdb", tmp_path)
    edit(shop_copy / "profiles.yml", "shop_prod.duckdb", str(tmp_path / "shop.duckdb"))
    edit(
        shop_copy / "models/marts/sales/orders.sql", "'stg_orders') }}", "'stg_orders') }} where order_id > 9"
    )
    command = ("verify", "--project-dir", shop_copy, "--against", "prod", "--only", "revenue")
    done = cli(*command, "--state", state)
    assert (done.code, "the change to orders is not built on this target" in done.out) == (1, True)
    assert "an older build of orders" in cli(*command).out


def test_a_term_for_a_new_column_is_new(against, questions, pull_request):
    terms = "terms: [{term: zorb, model: products, measure: max(markup)}]"
    (pull_request / "t2sql-glossary.yml").write_text(terms, "utf-8")
    done = against(questions({"question": "zorb"}, {"question": "highest list price"}), "--format", "json")
    assert (done.code, [line["conclusion"] for line in done.json]) == (0, ["new", "same"])


def test_a_tolerance_is_relative(against):
    only = "--only", "rows:payments"
    assert [against(*only, "--tolerance", each).code for each in ("0.01", "0.9")] == [1, 0]


def test_a_cutoff_leaves_out_later_rows_of_questions_and_of_sql(against, questions, shop_pipeline):
    sql = (
        "with orders as (select 1 as one) select count(*) from {{ ref('visits') }} where visits.visit_id > 0"
    )
    path = questions(
        {"question": "how many suppliers"}, {"question": "revenue"}, {"question": "zorp", "sql": sql}
    )
    lines = against(path, "--cutoff", "2025-01-01", "--format", "json", state=False).json
    earlier = (
        "select count(*) from suppliers",
        "select sum(order_total) from orders where ordered_at < '2025-01-01'",
        "select count(*) from visits where visited_at < '2025-01-01'",
    )
    assert [line["after"] for line in lines] == [
        [[float(shop_pipeline.run(it).rows[0][0])]] for it in earlier
    ]
    assert {line["conclusion"] for line in lines} == {"same"}


def test_two_empty_results_fail_unless_they_are_expected(against, questions):
    asked = {"question": "revenue in 1999"}
    path = questions({"id": "a", **asked}, {"id": "b", "expect": "empty", **asked})
    done = against(path, "--format", "json", state=False)
    assert (done.code, [line["conclusion"] for line in done.json]) == (1, ["empty", "same"])
    done = against("--only", "metric:amount_paid", "--cutoff", "1999-01-01", "--format", "json")
    assert (done.code, done.json[0]["conclusion"], "nothing could be compared" in done.err) == (
        1,
        "skipped",
        True,
    )


def test_both_sides_obey_the_role_and_the_limits(against, questions, pull_request):
    path = questions(
        {"question": "zorp", "sql": "select email from customers"},
        {"question": "amount paid", "limits": {"max_scan_rows": 10}},
    )
    done = against(path, "--format", "json", state=False)
    assert [(line["conclusion"], line["before"], line["after"]) for line in done.json] == [
        ("stopped", None, None)
    ] * 2
    (pull_request / "t2sql.yml").write_text("roles: {narrow: {target: ci}}")
    assert "may use only the target ci" in against("--role", "narrow").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--accept", "go with --against"),
        ("--against dev", "is the target in use"),
        ("--against nowhere", "has no target 'nowhere'"),
        ("--against prod --update-baseline", "grades nothing"),
        ("--against prod --tolerance 5", "a fraction"),
    ],
)
def test_bad_usage(cli, shop, arguments, message):
    done = cli("verify", "--project-dir", shop, *arguments.split())
    assert (done.code, message in done.err) == (2, True)


KIND, WEIGHT = Output("kind", "kind", "group"), Output("weight", "weight", "measure", additive=True)


def result(rows, *outputs):
    return Answer("", columns=tuple(each.name for each in outputs), outputs=outputs, rows=rows)


def test_rows_are_paired_by_group_whatever_their_order():
    before = result([("oak", 0.1 + 0.2), ("ash", 5.0), ("elm", 1.0)], KIND, WEIGHT)
    after = result([(None, 4.0), ("ash", 2.0), ("oak", 0.3)], KIND, WEIGHT)
    moved = movements(before, after, within(None))
    assert [(it.group, it.difference) for it in moved.figures] == [("(none)", 4), ("ash", -3), ("elm", -1)]
    assert moved.total.difference == 0


def test_a_repeated_row_and_a_changed_date_are_differences():
    name, day = Output("name", "name", "detail"), Output("day", "day", "measure")
    [figure] = movements(
        result([("a",), ("b",)], name), result([("b",), ("a",), ("a",)], name), within(None)
    ).figures
    assert (figure.group, figure.before, figure.after) == ("a", 1, 2)
    [figure] = movements(result([(date(2024, 1, 1),)], day), result([(None,)], day), within(None)).figures
    assert (figure.before, figure.after, figure.difference) == (date(2024, 1, 1), None, None)


def test_a_stored_acceptance_still_holds(against, pull_request):
    shutil.copy(ROOT / "tests/stored/v0.2" / FILE_NAME, pull_request)
    assert against("--only", "rows:payments", state=False).code == 0
