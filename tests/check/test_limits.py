"""Input that would take long gets a quick answer or a quick refusal."""


def test_an_overlong_question_is_refused_before_it_is_read(shop_pipeline):
    answer = shop_pipeline.ask("revenue by country " * 500_000)
    assert (answer.status, "longer than 10,000" in answer.summary) == ("refused", True)
    assert len(answer.question) < 300
