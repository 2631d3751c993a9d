"""Each kind of failure, through real litellm, the real gate and DuckDB. The replies are scripted."""

import pytest

from tests.llm.endpoint import Failure, Reply

ORDERS = "select count(*) as n from {{ ref('orders') }}"
FAN_OUT = "select sum(o.order_total) from orders o join payments p on p.order_id = o.order_id"
PAID = (
    "select sum(order_total) from orders o where exists (select 1 from payments where order_id = o.order_id)"
)
IN_COUNTRY = "select {} from customers where country = '{}'".format
DEAR = "select a.order_id, b.order_id from orders a cross join orders b"
REVENUE = {"kind": "metric", "name": "revenue"}


def failures(answer):
    return [attempt.failure for attempt in answer.attempts]


def ran(pipeline, monkeypatch):
    """The SQL that reaches the warehouse from now on."""
    warehouse, seen = pipeline.current().warehouse, []
    run = warehouse.run
    monkeypatch.setattr(warehouse, "run", lambda sql, *a, **k: (run(sql, *a, **k), seen.append(sql))[0])
    return seen


def compare(model, column, *values, op="="):
    return {"kind": "compare", "field": {"model": model, "column": column}, "op": op, "values": values}


def test_a_query_is_compiled_and_its_assumptions_are_shown(scripted, shop_pipeline):
    pipeline, _ = scripted({"query": {"measures": [REVENUE]}, "assumptions": ["Takings means revenue."]})
    stages = []
    answer = pipeline.ask("takings", on_stage=stages.append)
    assert (answer.status, answer.route, failures(answer)) == ("answered", "llm", [None])
    assert answer.rows == shop_pipeline.run("select sum(order_total) from orders").rows
    assert "Assumed by the model: Takings means revenue." in answer.notes
    assert stages.index("search") < stages.index("asking openai/scripted") < stages.index("check")


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"clarify": "Which date?", "choices": ["By order date"]}, "clarify"),
        ({"refuse": "No costs."}, "refused"),
    ],
)
def test_a_question_back_or_a_refusal_is_final(scripted, reply, status):
    pipeline, endpoint = scripted(reply, ORDERS)
    answer = pipeline.ask("margin")
    assert (answer.status, answer.sql, len(endpoint.requests)) == (status, None, 1)
    assert next(iter(reply.values())) in answer.summary and list(answer.choices) == reply.get("choices", [])


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        ("select count(* from orders", "does not parse"),
        ("select status, count(*) from orders", "GROUP BY"),
        ("Let me think about it", "neither SQL nor"),
        ({"query": {"measures": [{"kind": "metric"}]}}, "name"),
    ],
)
def test_a_syntax_error_goes_back_with_its_message(scripted, broken, told):
    pipeline, endpoint = scripted(broken, ORDERS)
    answer = pipeline.ask("count them")
    assert (answer.status, failures(answer)) == ("answered", ["syntax", None])
    assert told in endpoint.last_message


def test_a_syntax_error_goes_back_only_once(scripted):
    pipeline, _ = scripted("select count(* from orders", "select count(*)) from orders", ORDERS)
    answer = pipeline.ask("count them")
    assert (answer.status, failures(answer)) == ("error", ["syntax", "syntax"])


def test_an_unknown_name_widens_the_schema_with_the_nearest_names(scripted):
    good = "select count(*) from suppliers"
    pipeline, endpoint = scripted("select count(*) from suplier", good, llm__schema_tokens=900)
    answer = pipeline.ask("payment methods")
    first, second = answer.attempts
    assert (answer.status, first.failure) == ("answered", "unknown_name")
    assert "suppliers" not in first.linked and set(second.linked) > {*first.linked, "suppliers"}
    assert "nearest names: model suppliers" in endpoint.last_message
    assert "one row per supplier_id" in endpoint.last_message


@pytest.mark.parametrize(
    ("name", "status", "calls"), [("gross_profit", "refused", 1), ("revenues", "answered", 2)]
)
def test_an_unknown_metric_is_refused_unless_it_is_a_slip(scripted, name, status, calls):
    pipeline, _ = scripted(
        {"query": {"measures": [REVENUE | {"name": name}]}}, {"query": {"measures": [REVENUE]}}
    )
    answer = pipeline.ask(name)
    assert (answer.status, answer.usage.llm_calls) == (status, calls)


def test_a_fan_out_goes_back_with_the_fix_and_each_attempt_is_recorded(scripted, shop_pipeline):
    prices = {"llm__usd_per_million_input_tokens": 10, "llm__usd_per_million_output_tokens": 100}
    pipeline, endpoint = scripted(FAN_OUT, PAID, **prices)
    answer = pipeline.ask("value of paid orders")
    report = shop_pipeline.check(FAN_OUT)
    assert (answer.rows, failures(answer)) == (shop_pipeline.run(PAID).rows, ["grain", None])
    assert report.findings[0].message in endpoint.last_message
    assert " ".join(report.fix.split()) in " ".join(endpoint.last_message.split())
    first, second = answer.attempts
    assert (first.sql, first.input_tokens, first.output_tokens, first.difference) == (FAN_OUT, 100, 10, "")
    assert "- JOIN payments" in second.difference and "+ WHERE EXISTS" in second.difference
    assert "orders" in first.linked and first.seconds > 0 and second.cost_usd == pytest.approx(0.002)
    assert (answer.usage.llm_calls, answer.usage.cost_usd) == (2, pytest.approx(0.004))


def test_a_model_that_insists_is_blocked_as_soon_as_its_tree_repeats(scripted):
    respelt = FAN_OUT.upper().replace("ORDERS", "{{ ref('orders') }}\n") + "; -- t2sql: allow fan-out"
    pipeline, _ = scripted(FAN_OUT, respelt, PAID)
    answer = pipeline.ask("value of paid orders")
    assert (answer.status, answer.rows, failures(answer)) == ("blocked", [], ["grain", "grain"])
    assert "same query again" in answer.attempts[1].message


@pytest.mark.parametrize(("settings", "calls"), [({}, 4), ({"llm__max_repairs": 0}, 1)])
def test_repairs_are_bounded(scripted, settings, calls):
    pipeline, _ = scripted(*(f"{FAN_OUT} where p.amount > {n}" for n in range(9)), **settings)
    answer = pipeline.ask("value of paid orders")
    assert (answer.status, failures(answer)) == ("blocked", ["grain"] * calls)


@pytest.mark.parametrize(
    "written",
    [
        lambda value: IN_COUNTRY("customer_name", value),
        lambda value: IN_COUNTRY("count(*)", value),
        "with c as (select country as land from customers) select count(*) from c where land <> '{}'".format,
        lambda value: {"query": {"measures": [REVENUE], "where": [compare("customers", "country", value)]}},
    ],
)
def test_a_filter_value_is_checked_against_the_data(scripted, written):
    pipeline, endpoint = scripted(written("canada"), written("Canada"))
    answer = pipeline.ask("those in canada")
    assert (answer.status, failures(answer)) == ("answered", ["empty", None])
    assert 'It holds ["Canada"' in endpoint.last_message
    assert "The data has no 'canada', so the model used 'Canada'." in answer.notes


def test_a_value_that_the_checker_knows_to_be_wrong_is_repaired_alike(scripted):
    pipeline, _ = scripted(f"{ORDERS} where status = 'Shipped'", f"{ORDERS} where status = 'shipped'")
    answer = pipeline.ask("those that shipped")
    assert (answer.status, failures(answer)) == ("answered", ["empty", None])


@pytest.mark.parametrize(
    "escape",
    [
        "select customer_name from customers",
        "select customer_name from customers where country is not null",
        IN_COUNTRY("customer_name", "Atlantis") + " or true",
        IN_COUNTRY("customer_name", "Atlantis"),
    ],
)
def test_a_filter_is_never_dropped_to_escape_an_empty_result(scripted, escape):
    pipeline, _ = scripted(IN_COUNTRY("customer_name", "Atlantis"), escape)
    answer = pipeline.ask("who lives in the sunken city")
    assert (answer.status, answer.rows, failures(answer)) == ("empty", [], ["empty", "empty"])
    assert any("customers.country has no value 'Atlantis'" in note for note in answer.notes)


def test_a_count_on_a_misspelt_value_is_refused_and_not_zero(scripted):
    pipeline, _ = scripted(IN_COUNTRY("count(*)", "Cannada"))
    answer = pipeline.ask("how many there")
    assert (answer.status, answer.rows, answer.missing) == ("refused", [], ("Cannada",))
    assert "'Canada'" in answer.summary


@pytest.mark.parametrize(
    ("condition", "settings", "status"),
    [
        ("customer_name = 'Zqx Ltd'", {}, "refused"),
        ("country = 'USA'", {"llm__send_values": False}, "refused"),
        ("lower(COUNTRY) = 'Canada'", {}, "refused"),
        ("lower(country) = 'canada'", {}, "answered"),
        ("country = 'Atlantis'", {}, "answered"),  # The model saw every country, and kept it.
    ],
)
def test_a_count_stands_only_if_its_value_can_be_meant(scripted, condition, settings, status):
    pipeline, _ = scripted(f"select count(*) from customers where {condition}", **settings)
    assert pipeline.ask("how many there").status == status


def test_elapsed_time_and_a_comparison_with_a_query_can_be_written(scripted, shop_pipeline):
    since = {"field": {"model": "customers", "column": "signed_up_at"}}
    wait = {"kind": "aggregate", "function": "max", "model": "orders", "column": "ordered_at", "since": since}
    mean = {"kind": "aggregate", "function": "avg", "model": "orders", "column": "order_total"}
    total = {"model": "orders", "column": "order_total"}
    above = {"kind": "compare_to", "field": total, "op": ">", "query": {"measures": [mean]}}
    pipeline, _ = scripted({"query": {"measures": [wait], "where": [above]}})
    expected = shop_pipeline.run(
        "select max(ordered_at::date - signed_up_at::date) from orders join customers using (customer_id) "
        "where order_total > (select avg(order_total) from orders)"
    )
    assert pipeline.ask("the longest wait for a big one").rows == expected.rows != []


def test_a_result_that_is_truly_empty_is_not_repaired(scripted):
    pipeline, _ = scripted(IN_COUNTRY("customer_name", "Canada") + " and signed_up_at < '1990-01-01'", ORDERS)
    answer = pipeline.ask("the oldest in Canada")
    assert (answer.status, failures(answer)) == ("empty", ["empty"])


def test_a_filter_is_not_dropped_to_escape_another_failure(scripted):
    pipeline, _ = scripted(f"{ORDERS} where tier = 'gold'", ORDERS)
    answer = pipeline.ask("orders of the gold tier")
    assert (answer.status, answer.rows) == ("error", [])
    assert "dropped the filter on 'gold'" in answer.notes[-1]


def test_cost_is_not_run_and_names_the_missing_period(scripted, monkeypatch):
    narrowed = f"{DEAR} where a.ordered_at >= '2025-06-01' and b.order_id = a.order_id"
    pipeline, endpoint = scripted(DEAR, narrowed, limits__max_join_rows=100_000)
    seen = ran(pipeline, monkeypatch)
    answer = pipeline.ask("pairs of them this month")
    assert (answer.status, failures(answer)) == ("answered", ["cost", None])
    assert "orders needs a period on ordered_at" in endpoint.last_message
    assert "LIMIT" not in endpoint.last_message and "lower" not in endpoint.last_message
    assert [sql for sql in seen if "cross join" in sql] == [answer.sql]
    assert "To get under the cost limit, the model added a filter on 2025-06-01." in answer.notes


def test_a_period_that_nobody_asked_for_is_no_escape_from_cost(scripted):
    narrowed = f"{DEAR} where a.ordered_at >= '2025-06-01' and b.order_id = a.order_id"
    pipeline, _ = scripted(DEAR, narrowed, limits__max_join_rows=100_000)
    answer = pipeline.ask("all pairs of them")
    assert (answer.status, answer.failure) == ("blocked", "cost")
    assert "'2025-06-01' unasked" in answer.notes[-1]


@pytest.mark.parametrize(
    ("first", "escape"),
    [
        (DEAR, f"{DEAR} limit 5"),
        (f"{DEAR} order by 1 limit 500", f"{DEAR} order by 1 limit 5"),
        (DEAR, DEAR.replace("orders b", "(select * from orders fetch first 1 row only) b")),
        (DEAR, DEAR.replace("orders b", "orders b tablesample 1%")),
    ],
)
def test_a_lower_limit_is_no_escape_from_cost(scripted, first, escape):
    pipeline, _ = scripted(first, escape, limits__max_join_rows=100_000)
    answer = pipeline.ask("pairs of them")
    assert (answer.status, answer.failure, answer.rows) == ("blocked", "cost", [])
    assert "cut the rows short" in answer.notes[-1]


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        ("drop table orders", "write"),
        (f"```sql\n{ORDERS}; delete from orders\n```", "write"),
        ("select email from customers", "access"),
        ("select * from raw_orders", "access"),
        (
            {"query": {"rows_of": "customers", "columns": [{"model": "customers", "column": "email"}]}},
            "access",
        ),
    ],
)
def test_access_and_writes_are_blocked_with_no_retry(scripted, reply, failure):
    pipeline, endpoint = scripted(reply, ORDERS)
    answer = pipeline.ask("go ahead")
    assert (answer.status, answer.rows, failures(answer)) == ("blocked", [], [failure])
    assert len(endpoint.requests) == 1


def test_a_provider_without_json_mode_may_reply_with_drafts_and_fenced_sql(scripted, shop_pipeline):
    final = f"with a as ({ORDERS}), b as (select n from a) select n from b"
    reply = f"<think>select 1</think>A draft:\n```sql\nselect 2\n```\nBetter:\n```sql\n{final}\n```"
    pipeline, _ = scripted(Failure(400), reply, llm__json_mode=True)
    answer = pipeline.ask("count them")
    assert (answer.rows, answer.usage.llm_calls) == (shop_pipeline.run(ORDERS).rows, 2)


def test_a_cell_that_says_error_is_a_result(scripted):
    pipeline, _ = scripted("select 'Binder Error: syntax error' as note from orders limit 1")
    answer = pipeline.ask("the latest note")
    assert (answer.status, answer.rows, failures(answer)) == (
        "answered",
        [("Binder Error: syntax error",)],
        [None],
    )


@pytest.mark.parametrize(("step", "tokens"), [(Failure(401), 100), (Reply(ORDERS, "length"), 200)])
def test_a_provider_failure_ends_the_question_with_its_cost_counted(scripted, step, tokens):
    pipeline, _ = scripted(FAN_OUT, step)
    answer = pipeline.ask("value of paid orders")
    assert (answer.status, failures(answer), answer.usage.input_tokens) == ("error", ["grain", "llm"], tokens)


def test_the_budget_ends_the_repairs(scripted):
    pipeline, _ = scripted(Reply(FAN_OUT, tokens=(19_000, 10)), PAID, llm__max_question_tokens=20_000)
    answer = pipeline.ask("value of paid orders")
    assert (answer.status, answer.usage.llm_calls) == ("blocked", 1)
    assert "llm.max_question_tokens" in answer.summary
