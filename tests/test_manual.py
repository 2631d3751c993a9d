"""What the README and the docs show is what happens."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT, TODAY

README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell(command, folder, **variables):
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    variables = os.environ | {"PATH": path} | variables
    return subprocess.run(
        command, shell=True, cwd=folder, env=variables, capture_output=True, encoding="utf-8"
    )


@pytest.mark.parametrize(
    "block", re.findall(r"```console\n\$ (.*?)```", README, re.DOTALL), ids=lambda b: b[:30]
)
def test_the_readme_shows_real_output(shop, block):
    command, *shown = block.splitlines()
    printed = shell(command.replace("--demo", ""), shop, T2SQL_TODAY=str(TODAY)).stdout
    for part in "\n".join(shown).split("..."):
        assert part.strip() in printed


def test_the_first_command_builds_the_example_once_and_it_has_recent_data(tmp_path):
    command = re.search(r"uv run (t2sql .*)", README)[1]
    first = shell(command, tmp_path, T2SQL_CACHE_DIR=str(tmp_path / "cache"))
    assert (first.returncode, "Building" in first.stderr) == (0, True)
    second = shell(
        command.replace("by month", "last month"), tmp_path, T2SQL_CACHE_DIR=str(tmp_path / "cache")
    )
    assert (second.returncode, second.stderr) == (0, "")
    assert re.search(r"^\s*\d+\.\d\d$", second.stdout, re.MULTILINE)


def test_the_python_example_runs(shop, capsys):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[1]
    exec(code.replace("demo=True", f"{str(shop)!r}, settings={{'today': '{TODAY}'}}"))
    assert capsys.readouterr().out.count("'web'") == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
