from datetime import date
from decimal import Decimal

import duckdb
import pytest
import sqlglot

from t2sql.query.types import Period
from t2sql.verified.entry import Entry, Parameter
from t2sql.verified.template import Template
from tests.conftest import TODAY

TEXTS = ["O'Brien", "x'; drop table t; --", "back\\slash\\", "{{ ref('orders') }}", "{{ v }}", "줄\n바꿈"]


def template(sql, kind, dialect="duckdb"):
    parameter = Parameter(kind, "model.column" if kind == "value" else None)
    return Template.of(Entry("id", "a {v}", sql, parameters={"v": parameter}), dialect)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "bigquery", "snowflake", "spark"])
@pytest.mark.parametrize("text", TEXTS)
def test_text_is_one_literal(text, dialect):
    sql = template("select {{ v }}", "value", dialect).bind({"v": text}, TODAY)
    (statement,) = sqlglot.parse(sql, dialect)
    assert [(each.is_string, each.name) for each in statement.selects] == [(True, text)]


@pytest.mark.parametrize(
    ("sql", "kind", "value", "row"),
    [
        ("select 1-{{v}}", "threshold", -5, (6,)),
        ("select {{ v }}", "threshold", Decimal("1E+3"), (1000,)),
        ("select {{ today }} - {{ v }} -- {{ other }}", "days", 15, (date(2025, 5, 31),)),
        ("select CURRENT_DATE, 'current_date', {{ v }}", "n", 3, (TODAY, "current_date", 3)),
        (
            "select {{ today }} >= {{ v.start }}, {{ today }} < {{ v.end }}",
            "period",
            Period(TODAY),
            (True, True),
        ),
    ],
)
def test_values_keep_their_types(sql, kind, value, row):
    assert duckdb.sql(template(sql, kind).bind({"v": value}, TODAY)).fetchall() == [row]


@pytest.mark.parametrize(
    ("sql", "kind", "message"),
    [
        ("select '{{ v }}'", "value", "outside quotes"),
        ("select a_{{ v }}", "value", "stand alone"),
        ("select 1 -- {{ v }}", "n", "never uses"),
        ("select {{ v.start }}", "period", r"never uses \{\{ v.end"),
        ("select {{ w }}, {{ v }}", "n", "not one of: today, v"),
        ("select d between {{ v.start }} and {{ v.end }}", "period", "the day after"),
        ("select d >= {{ v.start }} and d <= {{ v.end }}", "period", "the day after"),
        ("select {{ v }}, 'open", "n", "never closed"),
    ],
)
def test_a_template_that_could_mislead_is_refused(sql, kind, message):
    with pytest.raises(ValueError, match=message):
        template(sql, kind)
