"""A real `t2sql serve`, on a private copy of the example."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import TODAY, write_files

MARKUP = "<img src=x onerror=document.title=1><b>bold</b>"
DIGITS = "12345678901234567890.12345678"
FILES = {
    "t2sql.yml": f"""
today: {TODAY}
questions: [canned.yml]
verified: [trusted.yml]
roles:
  support: {{sensitivity: [pii]}}
""",
    "../metrics/console.yml": """
metrics:
  - name: trade_takings
    label: Trade takings
    type: simple
    type_params: {measure: order_total}
    filter: "{{ Dimension('customer__segment') }} = 'wholesale'"
""",
    "trusted.yml": f"""
questions:
  - id: awkward
    question: awkward cells
    sql: >
      select '{MARKUP}' as "<i>name</i>", cast('{DIGITS}' as decimal(38, 8)) as exact, '=1+1' as formula,
      '007' as code, null as nothing from orders limit 1
  - id: contacts
    question: who can we write to
    sql: select email from customers
  - id: large_orders
    question: orders of more than {{amount}} dollars in {{days}} days
    parameters: {{amount: {{type: threshold}}, days: {{type: days, default: 30}}}}
    sql: >
      select count(*) as n from orders
      where order_total > {{{{ amount }}}} and ordered_at > {{{{ today }}}} - {{{{ days }}}}
""",
    "canned.yml": """
questions:
  - id: right
    question: revenue by channel
    sql: select channel, sum(order_total) from orders group by 1
  - id: wrong
    question: order count by status
    sql: select status, count(*) + 1 from orders group by 1
  - id: private
    question: addresses on file
    sql: select count(email) from customers
""",
}


CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=120_000)  # On a busy machine the server takes over 30 s to import litellm.


class Console:
    def __init__(self, root, *options):
        self.root, self.options, self.port = root, options, 0

    def start(self):
        """On the port that it had before, if any."""
        program = Path(sys.executable).with_name("t2sql")
        command = [program, "serve", "--project-dir", self.root, "--port", str(self.port), *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.link = self.process.stdout.readline().split()[-1]
        self.url, _, self.token = self.link.partition("/#token=")
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"{self.url}/api", headers=headers, timeout=120, trust_env=False)
        self.pid, self.port = self.process.pid, self.http.base_url.port

    def stop(self, how=signal.SIGINT):
        self.http.close()
        self.process.send_signal(how)
        self.process.communicate(timeout=30)
        return self.process.returncode

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        assert self.stop() == 0

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()

    def lines(self, path, **body):
        response = self.http.post(path, json=body).raise_for_status()
        return [json.loads(line) for line in response.iter_lines()]

    def ask(self, question, follows=None):
        return self.lines("ask", question=question, follows=follows)[-1]["answer"]


@contextmanager
def edited(path, change=lambda text: text):
    """Puts the file back as it was, or takes it away if there was none."""
    before = path.read_text("utf-8") if path.exists() else None
    path.write_text(change(before or ""), "utf-8")
    try:
        yield path
    finally:
        path.unlink() if before is None else path.write_text(before, "utf-8")


@pytest.fixture(scope="session")
def console(shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console") / "shop"
    shutil.copytree(shop.parent, folder, ignore=shutil.ignore_patterns(".t2sql", "compiled", "run"))
    with Console(write_files(folder / "dbt_project", FILES)) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must end before other modules' tests begin."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def opened(browser, console, **options):
    """Fails on a script error, a breach of the content policy, or a request to anywhere else."""

    def note(message):
        is_of_a_request = "/api/" in message.location["url"]  # The page itself reports those.
        if message.type == "error" and not is_of_a_request:
            faults.append(message.text)

    with browser.new_page(**options) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note)
        page.on("request", lambda request: console.url in request.url or faults.append(request.url))
        page.goto(console.link)
        expect(page.get_by_role("combobox")).to_be_focused()
        yield page
        assert faults == []


@pytest.fixture
def page(browser, console, request):
    with opened(browser, console, **getattr(request, "param", {})) as page:
        yield page
