"""A real `t2sql serve`, on a private copy of the example."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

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


@dataclass
class Console:
    root: Path
    link: str
    pid: int

    def __post_init__(self):
        self.url, _, self.token = self.link.partition("/#token=")
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"{self.url}/api", headers=headers, timeout=120, trust_env=False)

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()

    def lines(self, path, **body):
        response = self.http.post(path, json=body).raise_for_status()
        return [json.loads(line) for line in response.iter_lines()]

    def ask(self, question, follows=None):
        return self.lines("ask", question=question, follows=follows)[-1]["answer"]


@contextmanager
def serving(root):
    command = [Path(sys.executable).with_name("t2sql"), "serve", "--project-dir", root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            console = Console(root, process.stdout.readline().split()[-1], process.pid)
            with console.http:
                yield console
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


@pytest.fixture(scope="session")
def console(shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console") / "shop"
    shutil.copytree(shop.parent, folder, ignore=shutil.ignore_patterns(".t2sql", "compiled", "run"))
    with serving(write_files(folder / "dbt_project", FILES)) as running:
        yield running
