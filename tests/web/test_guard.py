import json
import socket
import sys

import httpx
import psutil
import pytest

from t2sql.web.server import build_app


def test_it_listens_on_loopback_only(console):
    listening = [c.laddr.ip for c in psutil.Process(console.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


def test_every_route_needs_the_token(console):
    routes = [(method, path) for path, item in build_app(None).openapi()["paths"].items() for method in item]
    assert len(routes) > 15
    with httpx.Client(base_url=console.url, trust_env=False) as stranger:
        for method, path in routes:
            assert stranger.request(method, path.format(entry_id=1)).status_code == 401, path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": "console.invalid:{port}"}, 403),
        ({"Host": "127.0.0.1:1"}, 403),
        ({"Origin": "http://console.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, 200),
    ],
)
def test_token_host_and_origin(console, headers, status):
    port = console.http.base_url.port
    sent = {name: text.format(port=port) if isinstance(text, str) else text for name, text in headers.items()}
    response = console.http.get("project", headers=sent)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_request_is_refused(console, chunked):
    body = b'{"question": "' + b"a" * 70_000 + b'"}'
    headers = {"Content-Type": "application/json"}
    assert (
        console.http.post("ask", content=iter([body]) if chunked else body, headers=headers).status_code
        == 413
    )


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b'{"question": "revenue", "role": "support"}', "role"),
        (b"{}", "question"),
        (b'{"question": "revenue", "follows": "x"}', "follows"),
        (b"{", "JSON"),
    ],
)
def test_a_bad_request_names_its_fault(console, body, named):
    response = console.http.post("ask", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 400
    assert named in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("ask", rb'{"question": "a\ud800\u0000"}', 200),
        ("catalog/preview", rb'{"name": "a\ud800"}', 400),
        ("ask", b"[" * 60_000, 400),
    ],
    ids=["half a character", "half a character in a name", "deep nesting"],
)
def test_odd_json_is_no_crash(console, path, body, status):
    response = console.http.post(path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert "error" not in json.loads(response.text.splitlines()[-1])


def test_a_busy_port_is_explained(cli, shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "--project-dir", shop, "--port", taken.getsockname()[1])
    assert outcome.code == 2
    assert "--port" in outcome.err


@pytest.mark.parametrize(
    ("command", "extra", "library"), [("serve", "web", "uvicorn"), ("mcp", "mcp", "mcp.server")]
)
def test_a_missing_extra_gives_its_install_command(cli, monkeypatch, command, extra, library):
    monkeypatch.delitem(sys.modules, f"t2sql.{extra}.server", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    outcome = cli(command)
    assert outcome.code == 2
    assert f"pip install '.[{extra}]'" in outcome.err
