from dataclasses import replace

import duckdb
import pytest
import sqlglot

import t2sql
from t2sql.catalog.types import Catalog
from t2sql.check.access import Access
from t2sql.check.checker import Checker
from t2sql.errors import Stop
from t2sql.query.compiler import Compiler
from t2sql.query.types import Change, Share
from t2sql.settings import Settings
from tests.conftest import TODAY
from tests.query import analysis, cases
from tests.query.cases import DISTRICT, FARES, TRIPS, Y2024, Y2025
from tests.query.shorthand import ask, by, count, each, metric, plain, total

CASES, STOPS = cases.CASES | analysis.CASES, cases.STOPS | analysis.STOPS


@pytest.mark.parametrize("name", CASES)
def test_right_rows(on_engine, name):
    query, expected = CASES[name]
    parts = on_engine.current()
    compiled = parts.compiler.compile(query, TODAY)
    if (parts.catalog.dialect, name) == ("spark", "labels that look at children"):
        with pytest.raises(Stop, match=r"rejected the query.*planning"):
            parts.warehouse.run(compiled.sql)
        pytest.xfail("Spark cannot plan a group that depends on EXISTS")
    result = parts.warehouse.run(compiled.sql)
    assert plain(result.rows) == expected, compiled.sql
    assert result.columns == tuple(output.name for output in compiled.outputs)
    report = parts.checker.check(compiled.sql)
    findings = [each for each in report.findings if each.code != "several-groups"]
    assert (report.verdict, findings) == ("safe", []), compiled.sql
    assert not (report.findings and compiled.outputs[-1].additive)


@pytest.mark.parametrize("name", STOPS)
def test_stops(transit, name):
    query, failure, words = STOPS[name]
    with pytest.raises(Stop, match=words) as raised:
        transit.current().compiler.compile(query, TODAY)
    assert raised.value.failure == failure


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (ask(metric("running_fares"), each("year")), "first day of each year"),
        (ask(metric("fares_ytd"), each("month")), "last day of each month"),
        (ask(metric("weekly_fares"), each("month")), "averaged over the days"),
        (ask(metric("fares_ytd"), Y2024), "as of 2024-12-31"),
        (ask(metric("credit")), "last date that has rows"),
        (ask(metric("own_credit")), "each rider counts with its own last date"),
        (ask(total("legs.km"), DISTRICT), "legs is joined to trips on trip_id, by name alone"),
        (ask(total("legs.km"), Y2024), "dated by trips.started_at"),
        (ask(FARES, by("clubs.club_name")), "do not add up"),
        (ask(Change(FARES, "year"), Y2025), "2025-01-01 to 2025-06-15 is compared with the same days"),
        (ask(Change(FARES, "month")), "shown by month"),
    ],
)
def test_notes_say_what_was_done(transit, query, words):
    assert words in " ".join(transit.current().compiler.compile(query, TODAY).notes)


@pytest.mark.parametrize(
    ("query", "additive", "fraction"),
    [
        (ask(FARES, DISTRICT), True, False),
        (ask(TRIPS, each("month")), True, False),
        (ask(FARES, DISTRICT, limit=2), False, False),
        (ask(FARES, by("legs.zone")), False, False),
        (ask(metric("travellers"), DISTRICT), False, False),
        (ask(metric("fares_ytd"), each("month")), False, False),
        (ask(metric("northern_fares_per_joiner"), each("year")), False, False),
        (ask(metric("northern_share"), each("year")), False, True),
        (ask(metric("yearly_growth")), False, True),
        (ask(Share(FARES), DISTRICT), False, True),
    ],
)
def test_outputs_say_what_may_be_totalled(transit, query, additive, fraction):
    output = transit.current().compiler.compile(query, TODAY).outputs[-1]
    assert (output.additive, output.fraction) == (additive, fraction)


def test_columns_have_readable_names(transit):
    ends = [by("stations.station_name", f"trips.{end}_id") for end in ("origin", "destination")]
    query = ask(each("month"), *ends, metric("fares", Y2024), total("trips.fare"), count("trips"))
    names = [output.name for output in transit.current().compiler.compile(query, TODAY).outputs]
    assert (
        " ".join(names)
        == "month origin_station_name destination_station_name fares_2024 total_fare trips_count"
    )


def checker_for(catalog: Catalog, adapter):
    return Checker(Access(replace(catalog, adapter=adapter, cache=type(catalog.cache)()), Settings()))


def compiler_for(catalog: Catalog, adapter, **settings):
    return Compiler(checker_for(catalog, adapter), Settings(**settings))


def checker_as(parts, adapter):
    quote = "`" if adapter in ("bigquery", "databricks") else '"'
    models = {
        n: replace(m, relation=m.relation.replace('"', quote), sql=None)
        for n, m in parts.catalog.models.items()
    }
    manifest = parts.catalog.semantic_manifest.replace('\\"', quote.replace('"', '\\"'))
    catalog = replace(parts.catalog, models=models, semantic_manifest=manifest)
    return checker_for(catalog, adapter)


@pytest.mark.parametrize("adapter", ["bigquery", "databricks", "snowflake", "trino"])
def test_an_analysts_queries_pass_the_gate_in_other_dialects(transit, adapter):
    checker = checker_as(transit.current(), adapter)
    compiler = Compiler(checker, Settings(fiscal_year_start=4, week_start="sunday"))
    for name, (query, _) in analysis.CASES.items():
        assert checker.check(compiler.compile(query, TODAY).sql).verdict == "safe", name


@pytest.mark.parametrize("adapter", ["bigquery", "snowflake"])
def test_other_dialects_mean_the_same(transit, adapter):
    """No such warehouse runs here: sqlglot translates their SQL back, and DuckDB runs it."""
    parts = transit.current()
    compiler = Compiler(checker_as(parts, adapter), Settings(fiscal_year_start=4))
    with duckdb.connect() as database:
        database.execute(f"attach '{parts.project.root / 'sample.duckdb'}' as sample (read_only)")
        for name, (query, expected) in CASES.items():
            if name.endswith("(aggregate)"):
                continue
            sql = compiler.compile(query, TODAY).sql
            rows = database.execute(sqlglot.transpile(sql, adapter, "duckdb")[0]).fetchall()
            assert plain(rows) == expected, f"{name}\n{sql}"


def test_amounts_in_different_currencies_have_no_total(build_project):
    rows = "select * from (values ('EUR', 5), ('KRW', 7000)) t(currency_code, price)"
    pipeline = t2sql.load(build_project({"models/sales.sql": rows}, "run"))
    answer = pipeline.run(ask(by("sales.currency_code"), total("sales.price"), count("sales")))
    assert [output.additive for output in answer.outputs] == [False, False, True]
