"""A real `t2sql mcp`, driven over stdio by the SDK's client."""

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from t2sql.history.store import connect
from tests.conftest import TODAY

FAN_OUT = "select sum(o.order_total) as total from orders o join order_items i on i.order_id = o.order_id"


class Agent:
    def __init__(self, portal, client, log):
        self.portal, self.client, self.log = portal, client, log

    def text(self, tool, *, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == fails, content.text
        return content.text

    def json(self, tool, **arguments):
        return json.loads(self.text(tool, **arguments), parse_float=Decimal)


@pytest.fixture(scope="module")
def agent(shop, tmp_path_factory):
    state, noise = tmp_path_factory.mktemp("state"), []
    server = StdioServerParameters(
        command=str(Path(sys.executable).with_name("t2sql")),
        args=["mcp", "--project-dir", str(shop)],
        env=os.environ | {"T2SQL_TODAY": str(TODAY), "T2SQL_STATE_DIR": str(state)},
    )

    async def note_what_is_not_protocol(message):
        if isinstance(message, Exception):
            noise.append(message)

    client = Client(server, message_handler=note_what_is_not_protocol)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client, state / "history.sqlite")
    assert noise == []


@pytest.fixture(scope="module")
def truth(shop):
    def value(sql):
        with duckdb.connect(next(shop.glob("*.duckdb")), read_only=True) as database:
            return database.sql(sql).fetchall()[0][0]

    return value


def test_the_tools_are_read_only_and_described(agent):
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    assert tools.keys() == {"search", "describe", "check", "check_models", "run", "ask", "query"}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools.values())
    assert 'kind: "any_of"' in tools["query"].input_schema["properties"]["query"]["description"]


def test_a_blocked_query_and_its_fix(agent, truth):
    assert agent.json("check", sql=FAN_OUT)["verdict"] == "unsafe"
    blocked = agent.json("run", sql=FAN_OUT, fails=True)
    assert (blocked["status"], blocked["failure"]) == ("blocked", "grain")
    assert "order_items" in blocked["findings"][0]["message"]
    assert "rows" not in blocked

    assert agent.json("check", sql=blocked["fix"])["verdict"] == "safe"
    fixed = agent.json("run", sql=blocked["fix"])
    once = truth("select sum(order_total) from orders where order_id in (select order_id from order_items)")
    assert fixed["rows"] == [[once]] != [[truth(FAN_OUT)]]

    log = connect(agent.log)
    logged = log.execute("select interface, status from entries where id >= ?", [blocked["id"]]).fetchall()
    log.close()
    assert logged == [("mcp", "blocked"), ("mcp", "answered")]


def test_an_agents_comment_allows_nothing(agent, shop_pipeline):
    sql = f"{FAN_OUT} -- t2sql: allow {agent.json('check', sql=FAN_OUT)['findings'][0]['code']}: it is meant"
    assert shop_pipeline.check(sql).verdict == "safe"
    assert agent.json("check", sql=sql)["verdict"] == "unsafe"
    assert agent.json("run", sql=sql, fails=True)["status"] == "blocked"


@pytest.mark.parametrize("sql", ["delete from orders", "select email from customers"])
def test_forbidden_sql_is_blocked(agent, sql):
    assert agent.json("run", sql=sql, fails=True)["verdict"] == "forbidden"


def test_ask_follow_up_and_a_structured_query_agree(agent, truth):
    first = agent.json("ask", question="revenue")
    followed = agent.json("ask", question="in 2024", follows=first["id"])
    period = {"kind": "period", "start": "2024-01-01", "end": "2025-01-01"}
    structured = agent.json(
        "query", query={"measures": [{"kind": "metric", "name": "revenue"}], "where": [period]}
    )
    expected = truth("select sum(order_total) from orders where year(ordered_at) = 2024")
    assert followed["rows"] == structured["rows"] == [[expected]]


def test_a_refusal_says_what_to_try(agent):
    refused = agent.json("ask", question="revenue by flumph", fails=True)
    assert refused["missing"] == ["flumph"]
    assert "`search`" in refused["notes"][-1]


def test_search_and_describe_show_only_what_the_role_may_see(agent):
    found = agent.text("search", question="revenue by customer email")
    assert "metric revenue =" in found
    assert "model customers" in found
    assert 'customers.country holds ["Canada"]' in agent.text("search", question="buyers in Canada")
    described = agent.text("describe", names=["customers", "revenue", "ordrs"])
    assert "one row per customer_id" in described
    assert "joined from: orders" in described
    assert "The nearest are: orders" in described
    assert "email" not in found + described
    assert "order_items" in agent.text("describe")


def test_rows_are_exact_few_and_marked_when_cut(agent):
    digits = "12345678901234567890.12345678"
    result = agent.json(
        "run", sql=f"select cast('{digits}' as decimal(38, 8)), '007' from orders", max_rows=2
    )
    assert result["rows"] == [[Decimal(digits), "007"]] * 2
    assert result["truncated"]
    assert "Do not total them" in result["warning"]
    assert len(agent.text("run", sql="select repeat('x', 9000) from orders limit 40")) < 50_000
    assert "rows" not in agent.json("run", sql="select * from orders", dry_run=True)


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("query", {"query": {"measures": [{"kind": "sum"}]}}, "`kind` should be one of"),
        ("query", {"query": {"measures": [{"kind": "metric", "name": "flumph"}]}}, "flumph"),
        ("ask", {"question": "by month", "follows": 10**30}, "no entry"),
        ("describe", {"names": ["flumph"]}, "Try `search`"),
        ("run", {"sql": "select from where"}, "invalid"),
    ],
)
def test_bad_input_is_explained(agent, tool, arguments, said):
    assert said in agent.text(tool, fails=True, **arguments)


def test_a_cancelled_call_stops_its_query(agent):
    endless = "with recursive r (n) as (select 1 union all select n from r) select max(n) as cancel_me from r"

    def outcome():
        with closing(sqlite3.connect(agent.log)) as log:
            return [row for row in log.iterdump() if "cancel_me" in row and "was cancelled" in row]

    agent.json("run", sql="select count(*) from orders")
    call = agent.portal.start_task_soon(agent.client.call_tool, "run", {"sql": endless})
    time.sleep(1)
    assert not call.done(), call.result()
    call.cancel()
    deadline = time.monotonic() + 20  # Its own time-out is a minute.
    while not outcome() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert outcome()
    assert agent.json("run", sql="select count(*) from orders")["status"] == "answered"


def test_a_misspelt_argument_runs_nothing(agent):
    said = agent.text("run", fails=True, sql="select count(*) from orders", dryrun=True)
    assert "run has no argument 'dryrun'. It takes: sql, max_rows, dry_run." in said
