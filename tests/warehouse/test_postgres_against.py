import shutil

from tests.verify.two_targets import EXPECTED, assert_each_fault_is_told, open_pull_request
from tests.warehouse.servers import as_admin


def test_a_pull_request_in_one_schema_is_compared_with_another(postgres, postgres_shop, cli, tmp_path):
    root = shutil.copytree(postgres_shop.parent, tmp_path / "shop") / "dbt_project"
    open_pull_request(root, postgres | {"schema": "pull_request"})
    targets = "--target", "ci", "--against", "dev", "--state", root.parent / "state"
    only = [f"--only={it}" for it in (*EXPECTED, "metric:*t_revenue", "metric:revenue", "rows:*", "totals:*")]
    done = cli("verify", "--project-dir", root, *targets, *only, "--today", "2025-06-15", "--format", "json")
    assert done.code == 1
    assert_each_fault_is_told(
        done.json, lambda sql: as_admin(postgres, f"set search_path = shop; {sql}")[0][0]
    )
