import pytest

from t2sql.text import nearest


@pytest.mark.parametrize(
    ("word", "known", "options", "expected"),
    [
        ("ordres", ["borders", "orders", "items"], {}, ["orders", "borders"]),
        ("SAO PAULO", ["São Paulo"], {}, ["São Paulo"]),
        ("매츨", ["매장", "매출"], {}, ["매출"]),
        ("total", ["order_total_cents"], {}, []),
        ("total", ["order_total_cents"], {"in_part": True}, ["order_total_cents"]),
        ("item", ["items", "items", "item"], {"limit": 5}, ["item", "items"]),
    ],
)
def test_nearest_names(word, known, options, expected):
    assert nearest(word, known, 0.7, **options) == expected
