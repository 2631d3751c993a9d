"""When the LLM is asked at all, from the command line."""

import io
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.llm.endpoint import Endpoint, Failure, Reply

ODD = "conjure the zorblatt figure"


@pytest.fixture
def ask(cli, shop, monkeypatch):
    def run(endpoint, *arguments):
        monkeypatch.setenv("T2SQL_LLM_API_BASE", endpoint.url)
        return cli("ask", *arguments, "--model", "openai/scripted", "--project-dir", shop, "--format", "json")

    return run


def test_a_question_that_needs_no_llm_never_imports_litellm(shop):
    program = (
        "import sys; from t2sql.cli import invoke\n"
        "common = ['--project-dir', sys.argv[1], '--format', 'json']\n"
        "assert invoke(['ask', 'how many orders', *common]) == 0\n"
        f"assert invoke(['ask', {ODD!r}, '--show-prompt', *common]) == 0\n"
        "assert not {'litellm', 'openai'} & set(sys.modules)"
    )
    with Endpoint("select 1") as endpoint:
        subprocess.run(
            [sys.executable, "-c", program, shop], env=os.environ | endpoint.environment, check=True
        )
    assert endpoint.requests == []


def test_with_no_model_the_refusal_says_how_to_add_one(shop_pipeline):
    answer = shop_pipeline.ask("revenue by zorblatt")
    assert answer.status == "refused" and any("--model" in note for note in answer.notes)


@pytest.mark.parametrize("question", ["delete all cancelled orders", "list the email of each customer"])
def test_forbidden_and_write_requests_never_reach_it(ask, question):
    with Endpoint("select 1") as endpoint:
        assert ask(endpoint, question).json[0]["status"] in ("blocked", "refused")
    assert endpoint.requests == []


def test_a_doubt_about_wording_goes_to_it(ask):
    with Endpoint("select 1") as endpoint:
        assert ask(endpoint, "cancelled orders", "--no-cache").json[0]["route"] == "llm"


def test_a_doubt_between_the_projects_own_terms_does_not(ask):
    with Endpoint("select 1") as endpoint:
        assert ask(endpoint, "total quantity").json[0]["status"] == "clarify"
    assert endpoint.requests == []


def test_ctrl_c_ends_a_batch_that_is_waiting_for_the_model(shop):
    asked = threading.Event()
    command = [sys.executable, "-c", "from t2sql.cli import main; main()", "ask", "--project-dir", shop]
    with Endpoint(lambda _: asked.set() or Reply("select 1", delay=120)) as endpoint:
        options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [*command, "--batch", "-"], env=os.environ | endpoint.environment, **options
        ) as process:
            process.stdin.write(ODD)
            process.stdin.close()
            assert asked.wait(120)
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), "Traceback" in process.stderr.read()) == (130, False)


def test_piped_questions_each_get_a_budget_and_may_answer_the_model(ask, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{ODD}\nthe blorp one\n"))
    monkeypatch.setenv("T2SQL_LLM_MAX_BATCH_TOKENS", "50000")
    with Endpoint(Reply('{"clarify": "Blorp or blip?"}', tokens=(49_000, 1)), "select 1") as endpoint:
        assert [each["status"] for each in ask(endpoint, "--no-cache").json] == ["clarify", "answered"]
    assert "You asked: Blorp or blip?" in endpoint.last_message


def test_a_batch_keeps_its_order_and_resumes_from_the_cache(ask, tmp_path):
    def number(request):
        return request["messages"][-1]["content"].split()[-1]

    def flaky(request):
        return Failure(401) if number(request) == "2" else Reply(f"select {number(request)}", delay=0.2)

    batch = tmp_path / "questions.txt"
    batch.write_text("".join(f"{ODD} {os.urandom(4).hex()} {n}\n" for n in range(4)))
    with Endpoint(flaky) as endpoint:
        first = ask(endpoint, "--batch", batch)
        assert (first.code, [each["rows"] for each in first.json]) == (1, [[[0]], [[1]], [], [[3]]])
        endpoint.script = [lambda request: f"select {number(request)}"]
        second = ask(endpoint, "--batch", batch)
        assert (second.code, [each["usage"]["llm_calls"] for each in second.json]) == (0, [0, 0, 1, 0])
        ask(endpoint, "--batch", batch, "--no-cache")
    assert len(endpoint.requests) == 4 + 1 + 4
