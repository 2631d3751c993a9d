import json
import re

import pytest

from t2sql.llm.query_json import query_from_json, query_to_json
from tests.conftest import ROOT
from tests.query.test_compiler import CASES

BLOCKS = re.findall(r"```json\n(.*?)```", (ROOT / "docs/analysis.md").read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("block", BLOCKS, ids=range(len(BLOCKS)))
def test_each_example_is_proved_on_the_shop(shop_pipeline, block):
    answer = shop_pipeline.run(query_from_json(json.loads(block)))
    assert (answer.status, answer.proved) == ("answered", True), answer.summary


def test_every_query_survives_json():
    for query, _ in CASES.values():
        assert query_from_json(json.loads(json.dumps(query_to_json(query)))) == query
