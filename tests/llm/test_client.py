"""Real litellm against a scripted server."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from t2sql.answer import Usage
from t2sql.cancellation import Cancellation
from t2sql.errors import Stop
from t2sql.llm import client as client_module
from t2sql.llm.client import Client
from t2sql.settings import LlmSettings
from tests.llm.endpoint import MODEL, Body, Endpoint, Failure, Reply

KEY = "k3y-0123456789-abcdefghij"
PRICES = {"usd_per_million_input_tokens": 1000, "usd_per_million_output_tokens": 2000}


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client_module, "FIRST_WAIT_SECONDS", 0)


def client_for(endpoint, model=MODEL, **settings):
    return Client(model, LlmSettings(api_base=endpoint.url, **settings))


def say(client, text="hello", usage=None):
    return client.reply([{"role": "user", "content": text}], usage or Usage(), json=True)


@pytest.mark.parametrize(
    ("step", "message", "requests", "tokens"),
    [
        (Failure(401, f"Incorrect API key provided: {KEY[:8]}***"), "key .* missing or was rejected", 1, 0),
        (Failure(403, "Project does not have access to model"), "may not use .* access to model", 1, 0),
        (Failure(402), "out of credit", 1, 0),
        (Failure(429, "insufficient_quota"), "out of credit", 1, 0),
        (Failure(429, "You exceeded your current quota, please check your plan"), "out of credit", 1, 0),
        (Failure(429, "You exceeded your current quota. Please retry in 7s."), "rate limit", 3, 0),
        (Failure(400, "Your credit balance is too low"), "out of credit", 1, 0),
        (Failure(404), "has no model", 1, 0),
        (Failure(400, f"bad header {KEY}"), "was rejected", 1, 0),
        (Failure(400, "This model's maximum context length is 8 tokens"), "llm.schema_tokens", 1, 0),
        (Failure(429), "rate limit", 3, 0),
        (Failure(500, f"upstream https://me:{KEY[:8]}@host/?key={KEY[:8]} broke"), "or failed", 3, 0),
        (Failure(503), "or failed", 3, 0),
        (Reply(""), "empty reply", 3, 330),
        (Reply(None), "empty reply", 3, 330),
        (Reply("select 1 from t", "length"), "cut off", 1, 110),
        (Reply("select", "content_filter"), "content filter", 1, 110),
    ],
)
def test_each_failure_has_its_message_bounded_retries_and_its_cost(
    step, message, requests, tokens, tmp_path, capfd, caplog
):
    usage = Usage()
    with Endpoint(step) as endpoint, pytest.raises(Stop, match=message) as raised:
        say(client_for(endpoint, max_output_tokens=50, **PRICES), usage=usage)
    assert (raised.value.status, raised.value.failure) == ("error", "llm")
    assert len(endpoint.requests) == usage.llm_calls == requests
    assert usage.input_tokens + usage.output_tokens == tokens
    assert usage.cost_usd == pytest.approx(0.12 * tokens / 110)
    assert KEY[:8] not in raised.value.reason + caplog.text
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.rglob("*"))


def test_a_time_out_is_bounded():
    with Endpoint(Reply("late", delay=1.5)) as endpoint, pytest.raises(Stop, match="timed out"):
        say(client_for(endpoint, timeout_seconds=0.4, retries=1))
    assert len(endpoint.requests) == 2


def test_a_server_that_is_down_is_named_as_such():
    with socket.socket() as closed, pytest.raises(Stop, match="could not be reached"):
        closed.bind(("127.0.0.1", 0))
        say(Client(MODEL, LlmSettings(api_base=f"http://127.0.0.1:{closed.getsockname()[1]}", retries=0)))


def test_a_name_with_no_provider_is_explained():
    with Endpoint("hi") as endpoint, pytest.raises(Stop, match="provider/model"):
        say(client_for(endpoint, "no-such-model"))


def test_waits_as_long_as_a_rate_limit_asks_and_recovers():
    with Endpoint(Failure(429, headers={"Retry-After": 1}), "fine") as endpoint:
        assert say(client_for(endpoint)) == "fine"
    assert endpoint.times[1] - endpoint.times[0] >= 1


def test_a_local_server_needs_no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with Endpoint("fine") as endpoint:
        assert say(client_for(endpoint)) == "fine"


def test_anthropic_is_asked_to_cache_the_system_message_and_needs_its_key(monkeypatch):
    messages = [{"role": "system", "content": "rules"}, {"role": "user", "content": "hello"}]
    with Endpoint(Failure(401)) as endpoint:
        for key in ("", KEY):
            monkeypatch.setenv("ANTHROPIC_API_KEY", key)
            with pytest.raises(Stop, match="missing or was rejected"):
                client_for(endpoint, "anthropic/claude-sonnet-4-5").reply(messages, Usage(), json=True)
    assert endpoint.requests[-1]["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_claude_on_bedrock_gets_a_cache_point_and_a_denial_is_no_bad_key(monkeypatch):
    # With a token and a region, no credentials are looked for.
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    messages = [{"role": "system", "content": "rules"}, {"role": "user", "content": "hello"}]
    denial = Failure(403, "You don't have access to the model with the specified model ID.")
    with Endpoint(denial) as endpoint, pytest.raises(Stop, match="may not use"):
        client = client_for(endpoint, "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0")
        client.reply(messages, Usage(), json=True)
    assert ["cachePoint" in sent["system"][-1] for sent in endpoint.requests] == [True]


def test_ollama_gets_room_for_the_prompt_and_its_cut_off_reply_is_noticed(monkeypatch):
    reply = {"message": {"role": "assistant", "content": "select 1"}, "response": "select 1", "done": True}
    reply |= {"done_reason": "length", "prompt_eval_count": 20_000, "eval_count": 4000}
    with Endpoint(Body(reply)) as endpoint, pytest.raises(Stop, match="cut off"):
        monkeypatch.setenv("OLLAMA_API_BASE", endpoint.url)  # litellm asks there about the model.
        say(client_for(endpoint, "ollama/small"), "word " * 12_000)
    assert [sent["options"]["num_ctx"] for sent in endpoint.requests if "options" in sent] == [32_768]


def test_a_cancelled_request_is_not_tried_again():
    cancellation = Cancellation()
    with Endpoint(lambda _: cancellation.cancel() or Failure(503)) as endpoint:
        with cancellation.covering(), pytest.raises(Stop, match="cancelled"):
            say(client_for(endpoint))
        assert len(endpoint.requests) == 1


@pytest.mark.parametrize("status", [200, 302, 418])
def test_a_response_that_is_no_completion_is_an_error_and_no_crash(status):
    with Endpoint(Failure(status)) as endpoint, pytest.raises(Stop):
        say(client_for(endpoint, retries=0))


def test_json_mode_is_given_up_once_the_provider_rejects_it():
    with Endpoint(lambda sent: Failure(400) if "response_format" in sent else "fine") as endpoint:
        client = client_for(endpoint, json_mode=True)
        assert [say(client, "one"), say(client, "two")] == ["fine", "fine"]
    assert ["response_format" in sent for sent in endpoint.requests] == [True, False, False]


@pytest.mark.parametrize(("model", "known"), [(MODEL, False), ("openai/gpt-4o-mini", True)])
def test_a_price_is_litellms_or_unknown_and_never_zero(model, known):
    usage = Usage()
    with Endpoint("fine") as endpoint:
        say(client_for(endpoint, model), usage=usage)
    assert usage.cost_usd > 0 if known else usage.cost_usd is None


def test_a_server_that_reports_no_usage_is_still_counted():
    usage = Usage()
    with Endpoint(Reply("fine", tokens=(0, 0))) as endpoint:
        say(client_for(endpoint), "word " * 300, usage)
    assert usage.input_tokens >= 300


def test_replies_are_cached_by_model_and_prompt_and_hold_no_key(tmp_path):
    usage = Usage()
    with Endpoint(f"첫째 {KEY}", "second", "third", "fourth") as endpoint:
        assert say(client_for(endpoint)) == say(client_for(endpoint), usage=usage) == "첫째 [key]"
        assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "replies").iterdir())
        assert say(client_for(endpoint), "another prompt") == "second"
        assert say(client_for(endpoint, "openai/another")) == "third"
        assert say(client_for(endpoint, cache=False)) == say(client_for(endpoint)) == "fourth"
        with Endpoint("elsewhere") as other:
            assert say(client_for(other)) == "elsewhere"
    assert (len(endpoint.requests), usage) == (4, Usage())


def test_with_the_cache_off_nothing_is_kept(tmp_path):
    with Endpoint("fine") as endpoint:
        say(client_for(endpoint, cache=False))
    assert not list(tmp_path.rglob("*"))


@pytest.mark.parametrize(("setting", "limit"), [("max_question_tokens", 300), ("max_question_usd", 0.3)])
def test_a_question_stops_before_the_call_that_may_pass_its_budget(setting, limit):
    usage = Usage()
    with Endpoint("fine") as endpoint:
        client = client_for(endpoint, max_output_tokens=100, cache=False, **PRICES, **{setting: limit})
        with pytest.raises(Stop, match=f"llm.{setting}") as raised:
            for _ in range(5):
                say(client, usage=usage)
        assert say(client) == "fine"
    assert (raised.value.status, raised.value.failure) == ("blocked", "cost")
    assert 0 < usage.input_tokens + usage.output_tokens <= 300 and usage.cost_usd <= 0.3


@pytest.mark.parametrize(("setting", "limit"), [("max_batch_tokens", 600), ("max_batch_usd", 0.7)])
def test_threads_cannot_pass_the_batch_budget_together(setting, limit):
    def outcome(_):
        try:
            return say(client, "x" * 300)
        except Stop as stop:
            return setting in stop.reason

    with Endpoint(Reply("fine", delay=0.05)) as endpoint, ThreadPoolExecutor(8) as threads:
        client = client_for(endpoint, max_output_tokens=10, cache=False, **PRICES, **{setting: limit})
        outcomes = list(threads.map(outcome, range(12)))
        assert (outcomes.count("fine"), outcomes.count(True)) == (5, 7)
        client.budget.start_batch()
        assert say(client) == "fine"


def test_calls_run_side_by_side_up_to_the_limit():
    with Endpoint(Reply("fine", delay=0.5)) as endpoint, ThreadPoolExecutor(6) as threads:
        client = client_for(endpoint, concurrency=3)
        assert list(threads.map(lambda text: say(client, text), "abcdef")) == ["fine"] * 6
    assert endpoint.most_at_once == 3


def test_calls_are_spaced_by_the_rate_limit():
    with Endpoint("fine") as endpoint, ThreadPoolExecutor(4) as threads:
        say(client_for(endpoint), "warm up")  # The first call is slow by itself.
        client = client_for(endpoint, requests_per_minute=240)
        started = time.monotonic()
        list(threads.map(lambda text: say(client, text), "abcd"))
    assert endpoint.times[-1] - started >= 0.75


@pytest.mark.parametrize(
    "bad",
    [
        {"concurrency": 0},
        {"retries": -1},
        {"max_batch_usd": float("nan")},
        {"usd_per_million_input_tokens": 1},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        LlmSettings(**bad)
