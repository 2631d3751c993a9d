import shutil

import pytest

from tests.conftest import write_files
from tests.llm.endpoint import MODEL, Endpoint, Failure

FILES = {
    "models/keyed.sql": "select id from range(3) as t (id) group by id",
    "models/loose.sql": "select unnest([1, 1]) as id",
}


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(build_project(FILES), tmp_path / "project")


@pytest.fixture
def debug(cli, root):
    def run(*arguments):
        outcome = cli("debug", "--project-dir", root, "--profiles-dir", root, "--format", "json", *arguments)
        return outcome.code, {line["check"]: line for line in outcome.json}

    return run


def test_a_working_project(debug, cli, root):
    code, found = debug()
    assert (code, [name for name, it in found.items() if it["status"] != "ok"]) == (0, ["keys"])
    assert found["keys"]["detail"].startswith("1 of 2") and "loose" in found["keys"]["next_step"]
    assert "max_scan_bytes 10 GB" in found["limits"]["detail"]
    assert "2 of 2 models are built" in cli("debug", "--project-dir", root).out


@pytest.mark.parametrize(
    ("missing", "check", "next_step"),
    [
        ("dbt_project.yml", "project", "--project-dir"),
        ("profiles.yml", "profile", "dbt init"),
        ("sample.duckdb", "connection", "dbt build"),
    ],
)
def test_what_is_missing_has_its_next_step_and_hides_no_other_check(debug, root, missing, check, next_step):
    (root / missing).unlink()
    code, found = debug()
    assert (code, [name for name, it in found.items() if it["status"] == "failed"]) == (1, [check])
    assert next_step in found[check]["next_step"]
    assert check == "project" or found["keys"]["status"] == "warning"


def test_a_term_whose_column_is_gone_fails(debug, root):
    write_files(root, {"t2sql-glossary.yml": "terms: [{term: zorb, model: loose, column: gone}]"})
    code, found = debug()
    assert (code, found["terms"]["status"]) == (1, "failed")
    assert "loose has no column gone" in found["terms"]["detail"]


def test_an_error_of_several_lines_keeps_them(cli, root):
    assert "try again:\n" in cli("debug", "--project-dir", root, "--target", "nowhere").out


def test_the_llm_is_asked_and_sent_nothing_of_the_project(debug, root):
    with Endpoint("OK", Failure(404)) as endpoint:
        write_files(root, {"t2sql.yml": f"llm: {{api_base: '{endpoint.url}'}}"})
        statuses = [debug("--model", MODEL)[1]["llm"]["status"] for _ in range(2)]
    assert (statuses, "keyed" in endpoint.sent) == (["ok", "failed"], False)
