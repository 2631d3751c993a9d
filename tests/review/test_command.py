"""On a real dbt project, and on a branch of it that was built for another target."""

import json
import shutil

import pytest

import t2sql
from t2sql.errors import SetupError
from t2sql.mcp.server import Tools
from t2sql.project import Project
from t2sql.project.dbt import OWN_DBT, run_dbt
from t2sql.review.changes import changes_since
from tests.conftest import PROJECT_FILES

JOIN = "join {{ ref('loans') }} l on l.loan_id = r.loan_id"
PROJECT = "name: sample\nprofile: sample\nvars: {least: %d}\n"
MAIN = {
    "dbt_project.yml": PROJECT % 0,
    "profiles.yml": PROJECT_FILES["profiles.yml"].replace("type:", "schema: live, type:"),
    "packages.yml": "packages: [{local: shelf}]\n",
    "dbt_packages/shelf/dbt_project.yml": "name: shelf\n",
    "dbt_packages/shelf/models/desks.sql": "select unnest([1, 1 + 1]) as floor, unnest([1, 1]) as desk",
    "dbt_packages/shelf/models/seats.sql": "select unnest([1, 1, 2]) as floor, 1 as desk, 2 as price",
    "dbt_packages/shelf/models/rent.sql": "select sum(s.price) as rent from {{ ref('seats') }} s "
    "left join {{ ref('desks') }} d using (floor, desk)",
    "macros/cents.sql": "{% macro cents(x) %}{{ x }} * 100{% endmacro %}",
    "seeds/loans.csv": "branch,loan_id,pin\nnorth,1,7\nsouth,1,8\n",
    "seeds/repayments.csv": "repayment_id,branch,loan_id,paid\n1,north,1,10\n2,south,1,20\n",
    "models/ledger.sql": "{# One row for each repayment. #}\nselect r.repayment_id, r.paid\n"
    f"from {{{{ ref('repayments') }}}} r\n{JOIN} and l.branch = r.branch\n",
    "models/takings.sql": "select sum(paid) as paid from {{ ref('ledger') }}",
    "models/in_cents.sql": "select {{ cents('paid') }} as paid from {{ ref('repayments') }}",
    "models/large.sql": "select * from {{ ref('repayments') }} where paid > {{ var('least') }}",
    "models/stamped.sql": "select '{{ run_started_at }}' as stamp from {{ ref('loans') }}",
    "models/branches.sql": "select distinct branch from {{ ref('loans') }}",
    "models/old_fault.sql": f"select sum(r.paid) as paid from {{{{ ref('repayments') }}}} r {JOIN}",
    "tests/one_loan.sql": "select branch, loan_id from {{ ref('loans') }} group by 1, 2 having count(*) > 1",
    "models/schema.yml": """
seeds:
  - {name: repayments, columns: [{name: repayment_id, data_tests: [unique, not_null]}]}
models:
  - {name: ledger, columns: [{name: repayment_id, data_tests: [unique]}]}
exposures:
  - {name: board_pack, type: dashboard, owner: {name: Finance}, depends_on: [ref('takings')]}
""",
    "questions.yml": "questions: [{id: total_paid, question: Total paid, sql: select paid from takings}]",
}
BRANCH = MAIN | {
    "dbt_project.yml": PROJECT % 15,
    "profiles.yml": MAIN["profiles.yml"].replace("live", "review"),
    "macros/cents.sql": MAIN["macros/cents.sql"].replace("100", "1000"),
    "models/ledger.sql": MAIN["models/ledger.sql"].replace(" and l.branch = r.branch", ""),
    "models/more.yml": "models: [{name: branches, columns: [{name: branch, data_tests: [unique]}]}]",
}
BUILD = "build --exclude resource_type:test"


@pytest.fixture(scope="module")
def state(build_project):
    return build_project(MAIN, BUILD) / "target"


@pytest.fixture(scope="module")
def branch(build_project):
    return build_project(BRANCH, BUILD)


def dbt(root, *arguments):
    run_dbt(Project(root, root), arguments, root / "target", program=OWN_DBT)


def test_files_macros_variables_and_tests_change_a_model_and_the_target_does_not(branch, state):
    changes = changes_since(t2sql.load(branch).workspace, state)
    assert (changes.edited, changes.redeclared) == ({"ledger", "in_cents", "large"}, {"branches"})
    assert changes.reached - changes.models == {"takings"}


def test_against_itself_it_reports_nothing(cli, branch):
    outcome = cli("check", "--state", branch / "target", "--project-dir", branch, "--format", "json")
    assert (outcome.code, outcome.out) == (0, "") and "No model has changed." in outcome.err


def test_only_the_new_fault_is_reported_at_its_join_with_what_it_reaches(cli, branch, state):
    outcome = cli("check", "--state", state, "--probe", "--project-dir", branch, "--format", "json")
    (ledger,) = [each for each in outcome.json if each["findings"]]
    (finding,) = ledger["findings"]
    assert (outcome.code, ledger["model"], finding["code"], finding["line"]) == (1, "ledger", "broken-key", 4)
    assert [(key["columns"], key["status"]) for key in ledger["keys"]] == [(["repayment_id"], "broken")]
    reached = {"models": ["takings"], "metrics": [], "exposures": ["board_pack"], "questions": ["total_paid"]}
    assert finding["reaches"] == reached
    assert "Today ledger repeats 2 keys, in 2 extra rows." in finding["notes"]


def test_a_probe_says_how_far_off_a_sum_is(cli, branch):
    outcome = cli("check", "--select", "old_fault", "--probe", "--project-dir", branch)
    assert "repeats 2 rows of repayments, and the sum is 2.0 times what it should be" in outcome.out


def test_a_pull_request_gets_annotations_and_a_summary(cli, branch, state, tmp_path, monkeypatch):
    monkeypatch.chdir(branch)
    outcome = cli("check", "--state", state, "--example", "--format", "github", "--report", tmp_path / "a.md")
    assert "::error file=models/ledger.sql,title=t2sql broken-key,line=4," in outcome.out
    summary = (tmp_path / "a.md").read_text("utf-8")
    assert summary.startswith("### t2sql check: failed") and "repayment_id = 1 comes out 2 times" in summary


@pytest.mark.parametrize(
    ("selector", "models"),
    [
        ("state:modified,l*", "large ledger"),
        ("state:new", ""),
        ("package:shelf", "desks rent seats"),
        ("rent ledger", "ledger rent"),
        ("*", "branches in_cents large ledger old_fault stamped takings"),
    ],
)
def test_selectors_take_states_and_packages(cli, branch, state, selector, models):
    outcome = cli("check", "-s", selector, "--state", state, "--project-dir", branch, "--format", "json")
    assert [each["model"] for each in outcome.json] == models.split()


def test_a_state_that_is_no_manifest_of_this_project_is_refused(cli, branch, shop, tmp_path):
    (tmp_path / "manifest.json").write_text("{")
    for state, cause in (
        (branch, "No manifest.json"),
        (tmp_path, "is broken"),
        (shop / "target", "not sample"),
    ):
        outcome = cli("check", "--state", state, "--project-dir", branch)
        assert outcome.code == 2 and cause in outcome.err


def test_the_unit_test_fails_on_the_fault_and_passes_after_the_fix(cli, branch, tmp_path):
    root = shutil.copytree(branch, tmp_path / "project")
    assert "Wrote" in cli("check", "-s", "ledger", "--write-tests", "--project-dir", root).err
    with pytest.raises(SetupError, match="actual differs from expected"):
        dbt(root, "test", "--select", "test_type:unit")
    outcome = cli("check", root / "models/ledger.sql", "--fix", "--project-dir", root)
    assert outcome.code == 0 and (root / "models/ledger.sql").read_text() == MAIN["models/ledger.sql"]
    dbt(root, "test", "--select", "test_type:unit")


def test_an_agent_checks_its_edit_before_dbt_has_seen_it(branch, tmp_path):
    root = shutil.copytree(branch, tmp_path / "project")
    tools = Tools(t2sql.load(root))
    (root / "models/branches.sql").write_text("select branch from {{ ref('loans') }}")
    (result,) = json.loads(tools.check_models())["results"]
    assert (result["model"], result["findings"][0]["code"]) == ("branches", "broken-key")
    assert result["findings"][0]["example"]["rows_out"]["rows"] == [["a"], ["a"]]


def test_the_test_that_a_package_lacks_is_written_in_the_project_and_proves_it(cli, branch, tmp_path):
    root = shutil.copytree(branch, tmp_path / "project")

    def verdict():
        return cli("check", "-s", "rent", "--project-dir", root, "--format", "json").json[0]["verdict"]

    assert verdict() == "unproven"
    outcome = cli("docs", "--tests", "--write", "--project-dir", root)
    assert "1. unique on desks (desk, floor): the proof of rent would rest on it" in outcome.out
    dbt(root, "test", "--select", "path:tests/t2sql")
    assert verdict() == "safe"
