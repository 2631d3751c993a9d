import pytest

from t2sql.catalog.types import Column

TYPES = {
    "number": [
        "Nullable(Int64)",
        "Decimal64(2)",
        "Nullable(Decimal(18, 2))",
        "BINARY_DOUBLE",
        "double precision",
    ],
    "text": ["LowCardinality(String)", "LowCardinality(Nullable(String))", "varchar2(20)", "Enum8('a' = 1)"],
    "date": ["Date32", "Nullable(Date)"],
    "timestamp": ["DateTime64(3, 'UTC')", "datetime2"],
    "boolean": ["bit"],
    "other": ["Array(Nullable(Int64))", "bit varying(8)", "Map(String, Int64)"],
}


@pytest.mark.parametrize("kind", TYPES)
def test_other_warehouses_types_have_their_kind(kind):
    assert {name: Column("a", name).kind for name in TYPES[kind]} == dict.fromkeys(TYPES[kind], kind)
