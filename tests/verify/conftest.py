import pytest
import yaml

from tests.conftest import TODAY


@pytest.fixture(autouse=True)
def own_history(tmp_path, monkeypatch):
    monkeypatch.setenv("T2SQL_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("T2SQL_TODAY", str(TODAY))


@pytest.fixture
def questions(tmp_path):
    """Writes a question file, and gives its path."""

    def write(*entries, **shared):
        path = tmp_path / "cases.yml"
        path.write_text(yaml.safe_dump({**shared, "questions": list(entries)}, allow_unicode=True), "utf-8")
        return path

    return write


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")
