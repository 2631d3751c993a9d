import json

import duckdb
import pytest
from filelock import FileLock

from t2sql.answer import Answer
from t2sql.history.log import History
from t2sql.project import find_project
from t2sql.web.memory import Memory
from tests.web.conftest import edited


def everything_shown(console):
    replies = [console.get(f"catalog/{tab}") for tab in ("models", "metrics", "terms", "verified")]
    replies += [
        console.get("catalog/model", name="customers"),
        console.http.post("catalog/preview", json={"name": "customers"}).json(),
        console.get("completions", text="em"),
        console.get("completions", text="이메"),
        console.get("checks"),
    ]
    return [json.dumps(reply, ensure_ascii=False) for reply in replies]


def test_stages_come_before_the_answer(console):
    *stages, last = console.lines("ask", question="revenue by channel")
    order = list(dict.fromkeys(line["stage"] for line in stages))
    assert order == ["catalog", "plan", "compile", "check", "run", "summary"]
    assert last["answer"]["status"] == "answered"


def test_hidden_things_show_only_under_a_role_from_the_settings(console):
    markers = {2: "이메일", 3: "email", 4: "email", 5: "@", 6: "email", 7: "이메일", 8: "private"}
    for text in everything_shown(console):
        assert not any(marker in text for marker in markers.values())
    assert "private" not in json.dumps(console.lines("checks", ids=["private"]))
    assert console.get("catalog/models", search="email") == []
    assert console.http.get("glossary/values", params={"model": "customers", "column": "email"}).is_error
    hidden_term = {"term": "inbox", "model": "customers", "column": "email"}
    assert console.http.post("glossary", json=hidden_term).is_error
    with edited(console.root / "t2sql.yml", lambda text: text + "role: support\n"):
        assert console.get("project")["role"] == "support"
        shown = everything_shown(console)
        assert [at for at, marker in markers.items() if marker not in shown[at]] == []


def test_another_roles_entries_do_not_exist(console):
    secret = Answer("zebra question", status="refused", failure="not_understood", missing=("zebra",))
    other = History(find_project(console.root)).record(secret, interface="cli", role="support")
    for path in ("history", "history.csv", "statistics", f"history/{other}", f"history/{other}/follow-ups"):
        assert "zebra" not in console.http.get(path, params={"role": "support"}).text
    assert console.http.post(f"history/{other}/save", json={"question": "x"}).status_code == 400
    assert console.get("conversation", turn=other) == []
    assert "no entry" in console.lines("ask", question="by month", follows=other)[-1]["error"]


def test_rows_are_not_shown_again_once_the_role_may_see_less(console):
    with edited(console.root / "t2sql.yml", lambda text: text + "role: support\n") as settings:
        asked = console.ask("who can we write to")
        assert console.get("conversation", turn=asked["id"]) == [asked]
        settings.write_text(settings.read_text("utf-8").replace("[pii]", "[]"), "utf-8")
        [card] = console.get("conversation", turn=asked["id"])
    assert asked["table"]["rows"] and card["table"]["rows"] == []


def test_the_memory_of_results_drops_the_oldest_first():
    memory = Memory(max_bytes=20)
    for key in ("first", "second", "first", "third"):
        memory.keep(key, "12345678")
    assert [memory.recall(key) is not None for key in ("first", "second", "third")] == [True, False, True]


def test_history_and_statistics_share_their_filters(console):
    for question in ("revenue by status in 2019", "flumph by status in 2019", "flumph in 2019"):
        console.ask(question)
    matching = {"search": "in 2019", "outcome": "refused"}
    entries = console.get("history", **matching)["entries"]
    assert [entry["question"] for entry in entries] == ["flumph in 2019", "flumph by status in 2019"]
    assert console.get("history", before=entries[0]["id"], **matching)["entries"] == entries[1:]
    statistics = console.get("statistics", **matching)
    assert statistics["total"]["questions"] == 2
    assert [(gap["term"], gap["questions"]) for gap in statistics["gaps"]] == [("flumph", 2)]
    assert len(console.http.get("history.csv", params=matching).text.splitlines()) == 3
    assert "Cannot read 'soon'" in console.http.get("history", params={"since": "soon"}).json()["detail"]


def test_a_model_has_its_grain_and_the_direction_of_its_joins(console):
    orders = console.get("catalog/model", name="orders")
    assert [key["columns"] for key in console.get("catalog/grain", name="orders")["keys"]] == [["order_id"]]
    assert (orders["entity"]["key"], orders["dates"]) == ("order_id", ["ordered_at"])
    joins = {join["model"]: join["to_one"] for join in orders["joins"]}
    assert (joins["customers"], joins["order_items"]) == (True, False)
    assert "revenue" in [metric["name"] for metric in orders["metrics"]]


def test_a_preview_is_logged(console):
    answer = console.http.post("catalog/preview", json={"name": "orders"}).json()
    assert (answer["verdict"], len(answer["table"]["rows"])) == ("safe", 20)
    assert console.get(f"history/{answer['id']}")["models"] == ["orders"]


@pytest.mark.parametrize("question", ["revenue", "revenue by channel", "채널별 매출"])
def test_each_offered_follow_up_is_answered(console, question):
    first = console.ask(question)
    offered = console.get(f"history/{first['id']}/follow-ups")
    assert offered
    assert {console.ask(text, first["id"])["status"] for text in offered} == {"answered"}


def test_the_database_is_free_between_questions(console):
    console.ask("revenue")
    everything_shown(console)
    with duckdb.connect(next(console.root.glob("*.duckdb"))):
        assert "locked" in console.ask("revenue")["summary"]
    assert console.ask("revenue")["status"] == "answered"


def test_it_notices_a_changed_project_and_shows_that_stage_as_it_runs(console):
    assert console.ask("revenue by conduit")["status"] == "refused"
    properties = console.root / "models/marts/sales/_sales.yml"
    properties.write_text(
        properties.read_text("utf-8").replace("[sales channel,", "[conduit, sales channel,"), "utf-8"
    )
    with (
        FileLock(find_project(console.root).cache_folder / "target" / "lock") as parsing,
        console.http.stream("POST", "ask", json={"question": "revenue by conduit"}) as response,
    ):
        lines = map(json.loads, response.iter_lines())
        assert next(lines) == {"stage": "catalog"}
        parsing.release()
        *_, last = lines
    assert last["answer"]["status"] == "answered"


def test_broken_settings_are_explained_until_they_are_mended(console):
    with edited(console.root / "t2sql.yml", lambda text: text + "role: nobody\n"):
        assert "nobody" in console.http.get("catalog/models").json()["detail"]
        assert "nobody" in console.lines("ask", question="revenue")[-1]["error"]
    assert console.ask("revenue")["status"] == "answered"
