import errno
import os
import stat

import pytest

from t2sql.errors import SetupError
from t2sql.files import Cache, cache_dir, write_atomically


@pytest.fixture
def shared(tmp_path, monkeypatch):
    folder = tmp_path / "shared"
    folder.mkdir()
    folder.chmod(0o1777)
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(folder))
    return folder


def test_a_shared_cache_folder_gets_a_private_one_inside(shared):
    assert (cache_dir().parent, stat.S_IMODE(cache_dir().stat().st_mode)) == (shared, 0o700)
    assert stat.S_IMODE(shared.stat().st_mode) == 0o1777


def test_a_folder_that_others_can_reach_is_refused(shared):
    cache_dir().chmod(0o777)
    with pytest.raises(SetupError, match="Other users can reach"):
        cache_dir()


def test_another_users_file_is_never_unpickled(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    cache.save("slot", "key", 1)
    assert (cache.load("slot", "key"), cache.load("slot", "other key")) == (1, None)
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    assert cache.load("slot", "key") is None


@pytest.mark.parametrize(("old", "new"), [(b"stat_result", b"gone_result"), (b"text", b"te\xff\xff")])
def test_a_damaged_file_is_built_again(tmp_path, old, new):
    Cache(tmp_path).save("slot", None, [os.stat_result, "text"])
    (tmp_path / "slot").write_bytes((tmp_path / "slot").read_bytes().replace(old, new))
    assert Cache(tmp_path).get("slot", None, lambda: "new") == "new"


def test_a_failed_write_names_the_file(tmp_path):
    (tmp_path / "notes").mkdir()
    with pytest.raises(OSError, match="notes") as raised:
        write_atomically(tmp_path / "notes", b"")
    assert ".t2sql-" not in str(raised.value)


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(shop_copy, cli, tmp_path, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    (shop_copy / "models/added.sql").write_text("select 1 as id")
    for where in (["--demo"], ["--project-dir", shop_copy]):
        outcome = cli("ask", "revenue", *where)
        assert outcome.code == 2
        assert "No space left on device. Make room there, or set T2SQL_CACHE_DIR" in outcome.err
