"""Runs the examples in docs/findings.md."""

import re
from dataclasses import replace

import pytest

from t2sql.files import Cache
from tests.check.sample import checker_of, codes, model
from tests.conftest import ROOT

PAGE = (ROOT / "docs" / "findings.md").read_text("utf-8")
MODELS = re.findall(r"-- models/(\w+)\.sql(?:, with a unique test on (\w+))?\n(.*?)```", PAGE, re.DOTALL)
EXAMPLES = re.findall(r"### ([\w-]+)\n.*?-- bad(, with --probe)?\n(.*?)-- good\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def workspace(shop_pipeline):
    workspace = shop_pipeline.current()
    with workspace.warehouse.session():
        yield workspace


@pytest.fixture(scope="module")
def checker(workspace):
    catalog = workspace.catalog
    added = {
        name: model(
            name,
            "amount currency" * (name == "takings"),
            key=key,
            sql=sql,
            relation=None,
            columns_complete=False,
        )
        for name, key, sql in MODELS
    }
    refs = catalog.refs | {(None, name, None): name for name in added}
    return checker_of(replace(catalog, models=catalog.models | added, refs=refs, cache=Cache()))


@pytest.mark.parametrize(("code", "probed", "bad", "good"), EXAMPLES, ids=[each[0] for each in EXAMPLES])
def test_examples_do_what_the_page_says(workspace, checker, code, probed, bad, good):
    def found(sql, probe=None):
        report = checker.check(sql, probe=probe)
        after = report.verdict == "safe" and checker.check_result(sql, workspace.probe(report.sql))
        return codes(report) + ([after.code] if after else [])

    assert code in found(bad, (lambda sql: workspace.probe(sql)) if probed else None)
    assert found(good) == []


def test_every_code_is_on_the_page():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "t2sql" / "check").rglob("*.py"))
    raised = set(re.findall(r'\b(?:Finding|Flaw|invalid|forbidden)\(\s*"([\w-]+)"', source))
    assert len(raised) > 20 and raised <= {
        *(each[0] for each in EXAMPLES),
        *re.findall(r"\| `([\w-]+)`", PAGE),
    }
