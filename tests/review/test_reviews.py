from dataclasses import replace
from pathlib import Path

import pytest

from t2sql.catalog.incremental import Incremental
from t2sql.catalog.types import Key
from t2sql.check.report import Span
from t2sql.review.changes import changes_between
from t2sql.review.evidence import with_examples
from t2sql.review.for_role import visible_reviews
from t2sql.review.output import MAX_MARKDOWN, summary_markdown
from t2sql.review.reviewer import Reviewer
from t2sql.review.source_map import SourceMap
from tests.conftest import write_files
from tests.review.conftest import catalog_with, errors

SUMS = """select sum(l.amount) as lent,
avg(l.amount) as usual
from loans l
join repayments r using (branch, loan_id)"""
DOUBTFUL = "select sum(l.amount) as lent from loans l join notes n on n.member_id = l.member_id"


def test_a_join_that_breaks_several_aggregates_gets_one_finding(reviewer_of):
    (review,) = reviewer_of(report=SUMS, child="select * from report").review(["report"])
    (problem,) = review.problems
    assert (problem.line, problem.reach.models) == (4, ("child",))
    assert "The aggregates on lines 1, 2 are affected." in problem.finding.notes


def test_one_comment_at_the_join_allows_all_that_it_causes(reviewer_of):
    (review,) = reviewer_of(report=f"{SUMS} -- t2sql: allow fan-out: weighted").review(["report"])
    assert review.verdict == "safe" and [it.finding.severity for it in review.problems] == ["warning"]


def test_a_missing_test_is_reported_once(reviewer_of):
    first, second = reviewer_of(first=DOUBTFUL, second=DOUBTFUL).review(["first", "second"])
    assert (errors(first), first.problems[0].shared_with) == (["unproven"], ("second",))
    assert (second.verdict, second.problems, second.reported_at) == ("unproven", (), ("first",))


@pytest.mark.parametrize(
    ("definition", "line"),
    [
        (("select * from members", "member_id"), "one row for each member_id: proved"),
        (("select * from notes", "note_id"), "one row for each note_id: held only by its test"),
        (("select * from loans", "loan_id"), "one row for each loan_id: declared, but broken"),
        ("select count(*) as n from notes", "a single row: proved"),
        (
            "select l.amount from loans l left join notes n using (member_id)",
            "one row for each row of loans, if notes is unique on (member_id)",
        ),
    ],
)
def test_the_grain_takes_one_line(reviewer_of, definition, line):
    assert reviewer_of(report=definition).review(["report"])[0].grain_line == line


@pytest.mark.parametrize(
    ("join", "fixed"),
    [
        ("on l.loan_id = r.loan_id", "on l.loan_id = r.loan_id and l.branch = r.branch"),
        ("using (loan_id)", "using (loan_id, branch)"),
        ("on l.loan_id = r.loan_id or l.loan_id = 0", None),
    ],
)
def test_a_join_on_part_of_a_key_is_completed(reviewer_of, join, fixed):
    sql = "select r.repayment_id, l.amount from repayments r join loans l {} -- keep this"
    (review,) = reviewer_of(report=(sql.format(join), "repayment_id")).review(["report"])
    assert errors(review) == ["broken-key"] and review.fix == (fixed and sql.format(fixed))


@pytest.mark.parametrize(
    ("definitions", "rows", "said"),
    [
        ({"report": SUMS}, {"loans": 1, "repayments": 2}, "so lent is 200.0, not 100.0"),
        (
            {"report": ("select loan_id from repayments where kind = 'late' and paid > 500", "loan_id")},
            {"repayments": 2},
            "loan_id = 1 comes out 2 times",
        ),
        (
            {
                "report": (
                    "select l.branch, l.loan_id from loans l join rates r "
                    "on r.member_id = l.member_id and l.lent_on between r.starts_on and r.ends_on",
                    "branch loan_id",
                )
            },
            {"loans": 1, "rates": 2},
            "comes out 2 times",
        ),
        (
            {
                "lines": "select repayment_id, amount from repayments join loans using (branch, loan_id)",
                "report": "select sum(amount) as lent from lines",
            },
            {"loans": 1, "repayments": 2},
            "so lent is 200.0, not 100.0",
        ),
    ],
)
def test_an_example_has_the_fewest_rows_that_break_the_model(reviewer_of, definitions, rows, said):
    reviewer = reviewer_of(**definitions)
    example = with_examples(reviewer, reviewer.review(["report"]))[0].problems[0].example
    assert {table.name: len(table.rows) for table in example.rows_in} == rows and said in example.summary
    for table in example.rows_in:
        key = sorted(reviewer.catalog.models[table.name].keys[0].columns)
        assert len(set(table.only(key).rows)) == len(table.rows)


@pytest.mark.parametrize("adapter", ["postgres", "bigquery", "snowflake", "databricks"])
def test_another_warehouse_gets_its_example_too(reviewer_of, adapter):
    workspace = reviewer_of(report=SUMS).workspace
    workspace.catalog = replace(workspace.catalog, adapter=adapter)
    reviewer = Reviewer(workspace)
    assert "not 100" in with_examples(reviewer, reviewer.review(["report"]))[0].problems[0].example.summary


def test_a_repeat_that_a_grouping_hides_is_shown_at_its_join(reviewer_of):
    before = "select l.branch, sum(l.amount) as lent from loans l group by all"
    after = (
        "with paid as (select * from repayments) "
        "select repayment_id, sum(amount) from loans join paid using (branch, loan_id) group by 1"
    )
    reviewer = reviewer_of(report=after)
    changes = changes_between(catalog_with(report=before), reviewer.catalog)
    (review,) = with_examples(reviewer, reviewer.review_change(changes), changes)
    assert review.problems[0].example.summary == "On the way, one row meets 2 rows of paid."


def test_a_second_run_shows_what_a_null_in_the_unique_key_does(reviewer_of, tmp_path):
    sql = "select member_id, author, count(*) as n from {} group by 1, 2"
    workspace = reviewer_of(report=sql.format("notes")).workspace
    write_files(tmp_path, {"models/report.sql": sql.format("{{ ref('notes') }}")})
    key = Key(frozenset({"member_id", "author"}), "test one_author", nulls_distinct=False)
    config = Incremental("delete+insert", ("member_id", "author"))
    models = workspace.catalog.models
    models["report"] = replace(models["report"], materialized="incremental", incremental=config, keys=(key,))
    reviewer = Reviewer(workspace)
    example = with_examples(reviewer, reviewer.review(["report"]))[0].problems[0].example
    assert example.summary.startswith("After a second run") and "NULL" in example.summary
    assert (len(example.rows_in[0].rows), len(example.rows_out.rows), example.unit_test) == (1, 2, None)


def test_a_role_is_not_told_the_name_of_a_hidden_column(reviewer_of):
    workspace = reviewer_of(report=("select loan_id from loans", "loan_id")).workspace
    columns = workspace.catalog.models["loans"].columns
    columns["branch"] = replace(columns["branch"], sensitivity=frozenset({"pii"}))
    (review,) = visible_reviews(workspace, ["report"], example=True)
    assert review["findings"][0]["example"] and "branch" not in str(review)


def test_an_example_reads_no_file(reviewer_of, tmp_path):
    (tmp_path / "towns.csv").write_text("town\nOslo\n")
    sql = f"select l.loan_id from loans l where exists (select 1 from read_csv('{tmp_path}/towns.csv'))"
    reviewer = reviewer_of(report=(sql, "loan_id"))
    (problem,) = with_examples(reviewer, reviewer.review(["report"]))[0].problems
    assert problem.example is None and problem.finding.notes[-1] == "A search found no rows that show it."


def test_the_summary_fits_a_comment_and_keeps_text_as_text(reviewer_of):
    reviewer = reviewer_of(report=SUMS.replace("l.amount)", "l.amount /* <img> [a](b) */)", 1) + " -- ```")
    text = summary_markdown(reviewer.review(["report"]) * 200, Path.as_posix, is_change=False)
    assert len(text) < MAX_MARKDOWN and "more findings" in text
    assert "<img>" not in text and "````sql" in text


SOURCE = """{{ config(materialized='table') }}
select
{% for kind in ['a', 'b', 'c'] %}
  sum(case when kind = '{{ kind }}' then paid end) as paid_{{ kind }},
{% endfor %}
  {{ stamp() }}
from {{ ref('x') }} x
left join {{ ref('y') }} y on y.id = x.id
"""
COMPILED = """
select

  sum(case when kind = 'a' then paid end) as paid_a,

  sum(case when kind = 'b' then paid end) as paid_b,

  sum(case when kind = 'c' then paid end) as paid_c,

  cast(
    now() as date) as stamped
from "db"."main"."x" x
left join "db"."main"."y" y on y.id = x.id
"""


@pytest.mark.parametrize(
    ("compiled", "source"),
    [
        ("sum(case when kind = 'c' then paid end)", "sum(case when kind = '{{ kind }}' then paid end)"),
        ("now()", "{{ stamp() }}"),
        ('left join "db"."main"."y" y on y.id = x.id', "left join {{ ref('y') }} y on y.id = x.id"),
    ],
)
def test_a_place_is_found_through_loops_and_macros(compiled, source):
    start = COMPILED.index(compiled)
    span = SourceMap(COMPILED, SOURCE).span(Span(start, start + len(compiled)))
    assert SOURCE[span.start : span.end] == source
