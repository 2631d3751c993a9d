import json
from datetime import date
from decimal import Decimal

import pytest

from t2sql.errors import Stop
from t2sql.llm.query_json import query_from_json, query_to_json
from t2sql.llm.reply import read_reply
from t2sql.query.types import Compare, Field, MetricRef, Not, Period, Query

SQL = "with a as (select 1 as x),\nb as (select x from a)\nselect x from b join {{ ref('t') }} using (x)"
DRAFT = "select 0 from draft"
AS_JSON = json.dumps({"sql": SQL})


@pytest.mark.parametrize(
    "reply",
    [
        SQL,
        f"```sql\n{SQL}\n```",
        f"```\n{SQL}\n```",
        f"~~~duckdb\n{SQL}\n~~~",
        f"```sql {SQL}```",
        f"```SQL\n{SQL}\n```".replace("\n", "\r\n"),
        f"Here it is:\n```sql\n{SQL}",
        f"First try:\n```sql\n{DRAFT}\n```\nThat is wrong. Better:\n```sql\n{SQL}\n```\nDone.",
        f"<think>Maybe\n```sql\n{DRAFT}\n```\n</think>\n{SQL}",
        f"Maybe {DRAFT}</think>{AS_JSON}",
        f"I would select the rows with care.\nA draft:\n{DRAFT}\n\nThe final query:\n{SQL}",
        f"```sql\n{SQL}\n```\nNote\n```sql\nWHERE x > 1\n```\nand\n```sql\nsum(x)\n```",
        f'```sql\n{SQL}\n```\nIt gives:\n```\n| x |\n| 1 |\n```\nor\n```json\n{{"x": 1}}\n```',
        AS_JSON,
        AS_JSON.replace("\\n", "\n"),
        f"```json\n{AS_JSON}\n```",
        f"```json{AS_JSON}```",
        f"```sql\n{DRAFT}\n```\nFinal: {AS_JSON} Hope that helps.",
        f'```json\n{{"sql": "{DRAFT}"}}\n```\nNo:\n```sql\n{SQL}\n```',
        f'```json\n{{"sql": "{DRAFT}",}}\n```\nSorry:\n{AS_JSON}',
        json.dumps({"query": SQL}),
        json.dumps({"sql": f"```sql\n{SQL}\n```", "query": None, "clarify": None, "refuse": ""}),
    ],
)
def test_takes_the_final_whole_query(reply):
    assert read_reply(reply, "duckdb").sql == SQL


@pytest.mark.parametrize(
    "sql",
    ["selec x form t", "with t as (select 1 from) select x from t", "drop table t", "select 1; drop table t"],
)
def test_a_bad_final_query_goes_to_the_gate_and_no_draft_stands_in(sql):
    assert read_reply(f"```sql\n{DRAFT}\n```\nBetter:\n```sql\n{sql}\n```", "duckdb").sql == sql


@pytest.mark.parametrize(
    "sql",
    ["delete from t", "select 1; drop table t", """select '{"sql": "select 2"}' as x""", "select '```' as x"],
)
def test_bare_sql_is_taken_whole(sql):
    assert read_reply(sql, "duckdb").sql == sql


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I am not sure what you mean", "neither SQL nor"),
        (f"<think>```sql\n{DRAFT}\n```", "neither SQL nor"),
        (f'```sql\n{DRAFT}\n```\n{{"sql": "select 1', "JSON is not valid"),
        ("Let me see." + "\n" * 150_000 + "No", "neither SQL nor"),
        ('{"sql": ""}', "empty"),
        ('{"query": {"measurs": []}}', "measurs: unknown key"),
        ('{"query": {"measures": [{"kind": "metric"}]}}', "measures.0.metric.name: Field required"),
        ('{"query": {"where": [{"conditions": []}]}}', "`kind` should be one of"),
        ('{"query": {"limit": ' + "[" * 50 + "]" * 50 + "}}", "nests more than"),
        ('{"query": ' + "[" * 50_000, "JSON is not valid"),
        ("select " * 50_000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unreadable_reply_says_why(reply, reason):
    with pytest.raises(Stop, match=reason) as raised:
        read_reply(reply, "duckdb")
    assert (raised.value.status, raised.value.failure) == ("error", "syntax")


def test_a_query_keeps_its_types_and_survives_json():
    price = {
        "kind": "compare",
        "field": {"model": "m", "column": "c"},
        "op": "in",
        "values": [0.1, "007", True],
    }
    where = [{"kind": "not", "conditions": [price]}, {"kind": "period", "start": "2024-01-01", "end": None}]
    reply = {"query": {"measures": [{"kind": "metric", "name": "x"}], "where": where}, "assumptions": "Net."}
    plan = read_reply(json.dumps(reply), "duckdb")
    compare = Compare(Field("m", "c"), "in", (Decimal("0.1"), "007", True))
    assert plan.query == Query((MetricRef("x"),), where=(Not((compare,)), Period(date(2024, 1, 1))))
    assert plan.notes == ("Assumed by the model: Net.",)
    assert query_from_json(json.loads(json.dumps(query_to_json(plan.query)))) == plan.query


@pytest.mark.parametrize(
    ("reply", "status", "choices"),
    [
        ({"clarify": "Which?", "choices": ["a", "b"], "sql": "select 1"}, "clarify", ("a", "b")),
        ({"refuse": "No such metric.", "sql": "select 1"}, "refused", ()),
    ],
)
def test_a_question_or_a_refusal_outweighs_a_query_beside_it(reply, status, choices):
    with pytest.raises(Stop) as raised:
        read_reply(json.dumps(reply), "duckdb")
    assert (raised.value.status, raised.value.choices) == (status, choices)
