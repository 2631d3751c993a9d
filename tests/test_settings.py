from datetime import date

import pytest

from t2sql.errors import SetupError
from t2sql.settings import load_settings


def load(folder, data, **flags):
    (folder / "t2sql.yml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_settings(folder, flags)


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    text = "model: file\nlimits: {max_rows: 1, timeout_seconds: 1}\ntoday: 2024-01-01"
    monkeypatch.setenv("T2SQL_MODEL", "variable")
    monkeypatch.setenv("T2SQL_MAX_ROWS", "2")
    settings = load(tmp_path, text, model="flag")
    assert (settings.model, settings.limits.max_rows, settings.limits.timeout_seconds) == ("flag", 2, 1)
    assert settings.current_date() == date(2024, 1, 1)


def test_the_time_zone_decides_the_date(tmp_path):
    east, west = (load(tmp_path, f"timezone: {zone}") for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"))
    assert east.current_date() > west.current_date()


def test_a_file_as_people_save_it(tmp_path):
    assert load(tmp_path, "\ufeff\r\nmodel: 모델\r\nlimits:\r\n\r\n").model == "모델"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("limts: {}", "limts: unknown key"),
        ("limits: {max_rows: many}", "limits.max_rows"),
        ("role: cfo", "'cfo' is not under `roles`"),
        ("timezone: Mars/Base", "unknown time zone"),
        ("format_version: 2\nnovel: 1", "newer t2sql"),
        ("today: 15/03/2025", "today: should be a date such as"),
        ("today: 20250315", "today: should be a date such as"),
        ("- a list", "should be a mapping"),
        ("model: a\nmodel: b", "'model' is repeated on line 2"),
        ("model: [", "not valid YAML"),
        ("model: é".encode("utf-16"), "Save it as UTF-8"),
        ("a: " + "[" * 200 + "]" * 200, "past the limits"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "past the limits",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_settings_name_the_cause(tmp_path, data, message):
    with pytest.raises(SetupError, match=message):
        load(tmp_path, data)


@pytest.mark.parametrize("name", ["t2sql.yaml", ".t2sql.yml", "T2SQL.YAML"])
def test_a_misnamed_file_is_not_passed_over(tmp_path, name):
    (tmp_path / name).write_text("role: support")
    with pytest.raises(SetupError, match="Rename it to t2sql"):
        load_settings(tmp_path, {})
    (tmp_path / "t2sql.yml").touch()
    with pytest.raises(SetupError, match="Move its settings into t2sql"):
        load_settings(tmp_path, {})
