"""The example gives the same data and the same answers on every real engine as on DuckDB."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

import t2sql
from tests.conftest import TODAY
from tests.warehouse.servers import WITH_SPARK


@pytest.fixture(scope="module", params=["postgres", *["spark"] * WITH_SPARK])
def elsewhere(request):
    return t2sql.load(request.getfixturevalue(f"{request.param}_shop"), settings={"today": TODAY})


def comparable(rows):
    """Engines differ in the type of a quotient, and in whether a truncated date has a time."""

    def plain(value):
        if isinstance(value, int | float | Decimal):
            return round(float(value), 5)
        if isinstance(value, datetime):
            return value.replace(tzinfo=None)
        return datetime.combine(value, time()) if isinstance(value, date) else value

    return [tuple(map(plain, row)) for row in rows]


def test_every_mart_has_the_same_columns_and_rows(shop_pipeline, elsewhere):
    ours, theirs = shop_pipeline.current(), elsewhere.current()
    marts = [model for model in ours.catalog.models.values() if model.materialized == "table"]
    assert len(marts) > 10
    for model in marts:
        other = theirs.catalog.models[model.name]
        kinds = [{name: column.kind for name, column in it.columns.items()} for it in (model, other)]
        assert kinds[0] == kinds[1], model.name
        expected, found = (
            sorted(comparable(parts.warehouse.run(f"select * from {it.relation}").rows), key=repr)
            for parts, it in ((ours, model), (theirs, other))
        )
        assert found == expected, model.name
