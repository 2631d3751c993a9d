import pytest

from t2sql.errors import SetupError
from t2sql.settings import load_settings
from t2sql.settings.limits import format_size


def limits_from(folder, line):
    (folder / "t2sql.yml").write_text(f"limits:\n  {line}\n")
    return load_settings(folder, {}).limits


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_scan_bytes", "10 GB", 10**10),
        ("max_scan_bytes", "1.5gib", 3 * 2**29),
        ("max_scan_bytes", "2048", 2048),
        ("max_scan_bytes", "1,000 kB", 10**6),
        ("max_join_rows", "1e9", 10**9),
        ("max_rows", "10_000", 10_000),
        ("timeout_seconds", "0.5", 0.5),
        ("timeout_seconds", "2 min", 120),
    ],
)
def test_limits_are_read_as_people_write_them(tmp_path, name, text, value):
    assert getattr(limits_from(tmp_path, f"{name}: {text}"), name) == value


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"max_scan_bytes: {it}"
            for it in ("lots", "-1", "0", "10 G", "1,5 GB", "true", "~", "[1]", "99 EB")
        ),
        *(f"max_rows: {it}" for it in ("0", "1.5", "10 GB", ".inf", "1e99")),
        *(f"timeout_seconds: {it}" for it in ("0", ".nan", "soon", "1000 h")),
        "usd_per_tib: -1",
        "max_row: 5",
    ],
)
def test_a_bad_limit_is_named(tmp_path, line):
    with pytest.raises(SetupError, match=line.partition(":")[0]):
        limits_from(tmp_path, line)


@pytest.mark.parametrize(
    ("size", "text"), [(0, "0 B"), (999, "999 B"), (999_999, "1 MB"), (1_234_000_000, "1.23 GB")]
)
def test_sizes_are_shown_short(size, text):
    assert format_size(size) == text
