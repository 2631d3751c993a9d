import pytest

from t2sql.catalog.draft import Draft
from t2sql.catalog.singular_tests import uniqueness_in
from tests.check.sample import catalog_of, model

REPEATS = "having count(*) > 1"


@pytest.mark.parametrize(
    ("sql", "key"),
    [
        (f"select a, b, count(*) from T group by 1, b {REPEATS}", (["a", "b"], None, False)),
        (f"SELECT t.a AS k FROM T t WHERE a IS NOT NULL GROUP BY k {REPEATS.upper()}", (["a"], None, True)),
        (
            f"{{{{ config(tags='x') }}}} select a from T where b = 1 group by a {REPEATS}",
            (["a"], "b = 1", False),
        ),
        ("select a from T group by a having count(*) > 2", None),
        ("select a from T group by a having count(b) > 1", None),
        (f"select a from T group by a {REPEATS} and min(b) > 0", None),
        (f"select a from T group by a {REPEATS} limit 0", None),
        (f"select a from T join other using (a) group by a {REPEATS}", None),
        (f"select a from T where a in (select a from other) group by a {REPEATS}", None),
        (f"select nullif(a, 0) as a from T group by 1 {REPEATS}", None),
        (f"select a from T group by rollup (a) {REPEATS}", None),
        (f"select a from T {{% if x %}} where b {{% endif %}} group by a {REPEATS}", None),
    ],
)
def test_only_a_plain_check_for_repeats_is_a_key(sql, key):
    node = {"raw_code": sql.replace(" T ", " {{ ref('things') }} "), "package_name": "sample"}
    found = uniqueness_in(node, Draft(catalog_of(model("things", "a b")), {}))
    assert found == (key and ("things", *key))
