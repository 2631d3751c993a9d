import pytest

import t2sql
from t2sql.cancellation import Cancellation
from tests.conftest import TODAY


@pytest.mark.parametrize("stage", ["catalog", "plan", "run"])
def test_a_cancelled_question_is_logged_as_such_and_spoils_no_later_one(shop_copy, stage):
    pipeline, cancellation = t2sql.load(shop_copy, settings={"today": TODAY}), Cancellation()
    question = "revenue by channel in Germany"
    with pipeline.workspace.warehouse.session(), cancellation.covering():
        answer = pipeline.ask(question, on_stage=lambda name: name == stage and cancellation.cancel())
    assert pipeline.workspace.history.get(answer.id).failure == "cancelled"
    assert pipeline.ask(question).proved
