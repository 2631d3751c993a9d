import duckdb


def test_a_locked_database_is_not_sent_for_repair(scripted, shop_copy):
    pipeline, endpoint = scripted(*["select count(*) from orders"] * 2, project=shop_copy)
    pipeline.current()
    with duckdb.connect(next(shop_copy.glob("*.duckdb"))):
        answer = pipeline.ask("count them")
    assert (answer.failure, "is locked" in answer.summary) == ("warehouse", True)
    assert len(endpoint.requests) <= 1
