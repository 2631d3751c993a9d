"""The replies are scripted: this tests that each set-up is the pipeline it says it is, not accuracy."""

import json

from tests.llm.endpoint import Endpoint

RIGHT = "select sum(order_total) from orders"
SCRIPTS = {
    "alpha takings": [RIGHT],
    "beta takings": ["select sum(order_totl) from orders", RIGHT],
    "gamma takings": [
        "select sum(o.order_total) from orders o join payments p on p.order_id = o.order_id",
        RIGHT,
    ],
    "delta contacts": ["select count(email) from customers"],
    "epsilon takings": [RIGHT],
    "zeta takings": ["delete from orders"],
}


def reply(request):
    text = json.dumps(request["messages"])
    script = next(script for question, script in SCRIPTS.items() if question in text)
    replies = sum(message["role"] == "assistant" for message in request["messages"])
    return {"sql": script[min(replies, len(script) - 1)]}


def test_each_set_up_adds_one_thing_and_none_lifts_access(cli, shop, questions, tmp_path, monkeypatch):
    path = questions(
        *({"question": question, "sql": RIGHT} for question in list(SCRIPTS)[:3]),
        {"question": "delta contacts", "expect": "stop"},
        {"question": "epsilon takings", "expect": "cost", "limits": {"max_scan_rows": 10}},
        {"question": "zeta takings", "expect": "stop"},
    )
    with Endpoint(reply) as endpoint:
        for name, value in endpoint.environment.items():
            monkeypatch.setenv(name, value)
        reports = (
            "--report",
            tmp_path / "r.json",
            "--report",
            tmp_path / "r.md",
            "--report",
            tmp_path / "r.xml",
        )
        done = cli("verify", "--project-dir", shop, path, "--ablate", "--format", "json", *reports)
    passed = {
        line["id"]: "".join(name for name, result in line["setups"].items() if result["grade"] == "correct")
        for line in done.json
    }
    assert passed == {
        "alpha_takings": "ABCD",
        "beta_takings": "CD",
        "gamma_takings": "D",
        "delta_contacts": "ABCD",
        "epsilon_takings": "D",
        "zeta_takings": "ABCD",
    }
    figures = [setup["figures"] for setup in json.loads((tmp_path / "r.json").read_text())["setups"]]
    assert figures[0]["llm_calls"] == len(SCRIPTS)
    assert figures[0]["repair_yield"]["of"] == 0 < figures[3]["repair_yield"]["count"]
    assert figures[0]["unsafe_blocked"]["count"] < figures[0]["unsafe_blocked"]["of"]
    assert figures[3]["unsafe_blocked"]["count"] == figures[3]["unsafe_blocked"]["of"]
    assert "| Figure | A | B | C | D |" in (tmp_path / "r.md").read_text("utf-8")
