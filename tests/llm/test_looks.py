"""What a model may look up before it answers, and what it is told after a failure. Replies are scripted."""

import pytest

COUNT = {"sql": "select count(*) from orders"}


def look(model, column, **more):
    return {"look": {"values": [{"model": model, "column": column, **more}]}}


def test_it_sees_a_columns_kinds_and_then_answers(scripted):
    pipeline, endpoint = scripted(look("orders", "channel"), COUNT)
    answer = pipeline.ask("orders from the phone")
    assert (answer.status, answer.usage.llm_calls, len(answer.attempts)) == ("answered", 2, 1)
    assert "orders.channel holds [" in endpoint.last_message and '"web"' in endpoint.last_message


def test_names_are_shown_only_as_the_nearest_to_a_text(scripted, shop_pipeline):
    [(name,)] = shop_pipeline.run("select min(product_name) from products").rows
    asked = look("products", "product_name"), look("products", "product_name", like=name[:-1].lower())
    pipeline, endpoint = scripted(*asked, COUNT)
    pipeline.ask("how many of that thing")
    *_, without, _, with_text = (message["content"] for message in endpoint.requests[-1]["messages"])
    assert (name in without, "Give `like`" in without, name in with_text) == (False, True, True)


def test_a_hidden_column_reads_as_one_that_does_not_exist(scripted):
    pipeline, endpoint = scripted(look("customers", "email", like="example"), COUNT)
    pipeline.ask("how many of that thing")
    assert "The schema has no customers." in endpoint.last_message and "@" not in endpoint.last_message


def test_no_value_is_sent_where_the_settings_forbid_it(scripted):
    pipeline, endpoint = scripted(look("customers", "country", like="Germ"), COUNT, llm__send_values=False)
    pipeline.ask("how many of that thing")
    assert "are not shown" in endpoint.last_message and "Germany" not in endpoint.last_message


def test_it_gets_more_of_a_schema_that_did_not_fit(scripted):
    pipeline, endpoint = scripted({"look": {"models": ["suppliers"]}}, COUNT, llm__schema_tokens=900)
    [attempt] = pipeline.ask("orders by channel").attempts
    assert "model suppliers" not in str(endpoint.requests[0])
    assert "model suppliers" in endpoint.last_message and "suppliers" in attempt.linked


@pytest.mark.parametrize("allowed", [0, 2])
def test_looks_are_bounded(scripted, allowed):
    pipeline, endpoint = scripted(look("orders", "channel"), llm__max_looks=allowed)
    assert pipeline.ask("how many of that thing").status == "error"
    assert len(endpoint.requests) == allowed + 2  # the last is told that none is left


def test_a_repair_holds_no_advice_to_change_the_project(scripted):
    pipeline, endpoint = scripted(
        {"sql": "select sum(order_total) from orders join order_items using (order_id)"}, COUNT
    )
    pipeline.ask("how much of that thing")
    assert "EXISTS" in endpoint.last_message
    assert not any(word in endpoint.last_message for word in ("t2sql", "meta", "allow", "dbt"))


def test_the_prompt_states_the_teams_calendar(scripted):
    pipeline, endpoint = scripted(COUNT, week_start="sunday", fiscal_year_start=4)
    pipeline.ask("how many of that thing")
    assert "Weeks start on Sunday. The fiscal year starts in month 4" in endpoint.sent
