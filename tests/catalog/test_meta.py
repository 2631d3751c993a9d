import pytest

from t2sql.catalog import meta


@pytest.mark.parametrize(
    ("written", "read"), [(False, False), ("no", False), (True, True), ("Yes", True), ("ture", None)]
)
def test_only_a_word_for_false_lets_a_sum_repeat_a_column(written, read):
    assert meta.additive({"meta": {"t2sql.additive": written}}) is read


@pytest.mark.parametrize(
    ("written", "read"), [("no", (False, None)), (True, (True, None)), ("Day", (True, "day"))]
)
def test_a_level_is_a_truth_or_a_column(written, read):
    assert meta.level({"meta": {"t2sql": {"level": written}}}) == read
