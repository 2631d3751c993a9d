import re

import yaml

from tests.conftest import ROOT


def test_the_pre_commit_hook_takes_models_and_queries_only():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    paths = ["models/a.sql", "dbt/queries/b.sql", "analyses/c.sql", "dbt/analyses/d.sql", "macros/e.sql"]
    assert [path for path in paths if not re.search(hook["exclude"], path)] == paths[:2]
