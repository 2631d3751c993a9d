"""The glossary on the example shop, with the sample file that is frozen in tests/stored."""

import shutil
import unicodedata

import duckdb
import pytest
import yaml

import t2sql
from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.glossary.apply import with_definitions
from t2sql.catalog.glossary.entries import GlossaryEntry, definition_from
from t2sql.errors import SetupError
from t2sql.query.types import Earlier, Field, Group, MetricRef, Query
from tests.conftest import ROOT, TODAY, copy_of
from tests.llm.endpoint import Endpoint

SAMPLE = ROOT / "tests/stored/v0.2" / FILE_NAME
TAKINGS = "sum(order_total) / 1000 from orders where status != 'cancelled'"


@pytest.fixture
def with_terms(shop_copy):
    def load(*terms, **settings):
        (shop_copy / FILE_NAME).write_text(yaml.safe_dump({"terms": list(terms)}), "utf-8")
        return t2sql.load(shop_copy, settings={"today": TODAY, **settings})

    return load


@pytest.fixture(scope="module")
def sample(shop, tmp_path_factory):
    folder = copy_of(shop, tmp_path_factory.mktemp("glossary"))
    shutil.copy(SAMPLE, folder)
    return t2sql.load(folder, settings={"today": TODAY})


def numbers(rows):
    return [
        tuple(cell if isinstance(cell, str | None) else pytest.approx(float(cell)) for cell in row)
        for row in rows
    ]


def expected(shop, sql):
    with duckdb.connect(next(shop.glob("*.duckdb")), read_only=True) as connection:
        rows = connection.execute(sql).fetchall()
    return [tuple(cell if isinstance(cell, str | None) else float(cell) for cell in row) for row in rows]


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("how many shoppers", "select count(*) from customers"),
        ("takings", f"select {TAKINGS}"),
        ("takings in 2024", f"select {TAKINGS} and year(ordered_at) = 2024"),
        ("takings by sales route", f"select channel, {TAKINGS} group by 1 order by 2 desc"),
        ("how many big orders", "select count(*) from orders where order_total > 100"),
        (
            "how many shoppers have a big order",
            "select count(distinct customer_id) from orders where order_total > 100",
        ),
    ],
)
def test_terms_answer_questions(sample, shop, question, sql):
    answer = sample.ask(question)
    assert expected(shop, sql) == numbers(answer.rows), answer.summary


@pytest.mark.parametrize("written", ["BIG ORDER", "big\xa0order", "ｂｉｇ order", "big order."])
def test_a_term_is_found_however_it_was_typed(shop_catalog, written):
    decomposed = unicodedata.normalize("NFD", "큰주문")
    term = definition_from({"term": written, "synonyms": decomposed, "model": "orders"}, "")
    assert list(with_definitions(shop_catalog, [term]).terms) == ["big order", "큰 주 문"]


def test_a_term_can_name_a_declared_metric(sample):
    assert sample.ask("top line").rows == sample.ask("revenue").rows


def test_a_draft_defines_nothing(sample):
    assert sample.ask("how many whales").status == "refused"


def test_a_measure_keeps_its_name_and_unit_and_can_be_compared_over_time(sample):
    answer = sample.run(
        Query((MetricRef("takings"), Earlier(MetricRef("takings"), "year")), (Group(grain="year"),))
    )
    assert answer.columns == ("year", "takings", "takings_previous_year")
    assert answer.outputs[1].label == "takings (thousands)"
    *_, (_, first, _), (_, _, before) = answer.rows
    assert before == first


def test_search_and_the_llm_read_it(sample):
    assert sample.workspace.search.search("takings").metrics[0] == "takings"
    prompt = str(sample.current().llm.prompt("takings of big orders", TODAY))
    assert "metric takings = sum(order_total) / 1000 of orders" in prompt
    assert "computed as order_total > 100" in prompt


def test_a_filtered_part_over_its_whole_is_a_fraction(with_terms, shop):
    rate = "count(*) filter (where status = 'returned') / nullif(count(*), 0)"
    pipeline = with_terms({"term": "bounce", "model": "orders", "measure": rate})
    answer = pipeline.run(Query((MetricRef("bounce"),), (Group(Field("orders", "channel")),)))
    sql = f"select channel, {rate} from orders group by 1 order by 2 desc"
    assert expected(shop, sql) == numbers(answer.rows)
    assert (answer.outputs[1].fraction, answer.outputs[1].additive) == (True, False)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"model": "order"}, "Did you mean orders?"),
        ({"model": "orders", "column": "chanel"}, "Did you mean channel?"),
        ({"model": "orders", "where": "status = "}, "not valid SQL"),
        ({"model": "orders", "where": "order_total + 1"}, "not a condition"),
        ({"model": "orders", "where": "true; drop table orders"}, "one expression"),
        ({"model": "orders", "where": "customer_id in (select 1)"}, "one expression"),
        ({"model": "orders", "where": "customers.country = 'x'"}, "only orders"),
        ({"model": "orders", "where": "sum(order_total) > 1"}, "under `measure`"),
        ({"model": "orders", "measure": "order_total"}, "not a measure"),
        ({"model": "orders", "measure": "sum(distinct order_total)"}, "not a measure"),
        ({"model": "orders", "measure": "1 + 1"}, "no aggregate"),
        ({"model": "orders", "column": "channel", "where": "true"}, "takes no `where`"),
        ({"model": "orders", "synonyms": ["zorb"], "colum": "channel"}, "unknown key"),
        ({"model": "orders", "date": "status"}, "no question could use it"),
        ({"model": "orders", "measure": "sum(status)"}, "no question could use it"),
        ({"model": "orders", "column": "order_total + status"}, "no question could use it"),
        ({"model": "orders", "where": "status = 'Completed'"}, "Did you mean 'completed'?"),
        ({"model": "orders", "term": "2024"}, "as a period, a number or a small word"),
        ({"model": "orders", "column": "status", "term": "month"}, "as a period, a number or a small word"),
        ({"model": "orders", "term": "last month"}, "as a period, a number or a small word"),
        ({"model": "orders", "synonyms": ["by"]}, "as a period, a number or a small word"),
        ({"metric": "revenu"}, "Did you mean revenue?"),
        ({"model": "orders", "where": None}, "blank `where`"),
        ({"model": "orders", "measure": " "}, "blank `measure`"),
    ],
)
def test_a_faulty_term_is_refused_with_its_cause(sample, fields, said):
    from t2sql.define import define

    with pytest.raises(SetupError, match=said.replace("?", r"\?")):
        define(sample.workspace, {"term": "zorb", **fields})
    assert (sample.workspace.project.root / FILE_NAME).read_bytes() == SAMPLE.read_bytes()


def test_a_term_over_a_hidden_column_is_hidden(with_terms):
    pipeline = with_terms(
        {"term": "gmailer", "model": "customers", "where": "email like '%gmail%'"},
        {"term": "reach", "model": "customers", "measure": "count(distinct lower(email))"},
    )
    assert [pipeline.ask(question).rows for question in ("how many gmailers", "reach")] == [[], []]
    assert not pipeline.workspace.access.visible.terms
    assert "gmail" not in str(pipeline.workspace.llm.prompt("customers", TODAY))


def test_define_adds_to_the_file_and_the_next_question_sees_it(shop_copy, cli):
    path, where = shop_copy / FILE_NAME, ("--project-dir", shop_copy)
    before = "\ufeff# Ours\r\nterms:\r\n  - term: shopper\r\n    model: customers\r\n".encode()
    path.write_bytes(before)
    assert cli("ask", "how many zorbs", *where).code == 1
    assert "t2sql define zorbs" in cli("stats", *where).out
    assert cli("define", "zorb", "--model", "orders", "--where", "order_id <= 3", *where).code == 0
    assert path.read_bytes().startswith(before)
    assert cli("ask", "how many zorbs", "--format", "json", *where).json[0]["rows"] == [[3]]
    assert "t2sql define" not in cli("stats", *where).out
    assert "offered no choices" in cli("define", "--choice", "1", *where).err
    again = cli("define", "Zorbs", "--metric", "revenue", *where)
    assert (again.code, "defined already" in again.err) == (2, True)


def test_define_takes_synonyms_and_says_when_a_metric_loses_its_name(shop_copy, cli):
    where = ("--model", "orders", "--measure", "max(order_id)", "--project-dir", shop_copy)
    done = cli("define", "Revenue", "--synonym", "zorb", "--description", "The last.", *where)
    assert (done.code, "no longer means the declared metric revenue" in done.err) == (0, True)
    asked = [cli("ask", word, "--format", "json", *where[-2:]).json[0] for word in ("zorb", "revenue")]
    assert all("MAX(orders.order_id)" in answer["sql"] for answer in asked)


def test_the_docs_have_each_kind_of_term(sample, cli):
    diff = cli("docs", "--check", "--project-dir", sample.workspace.project.root).out
    assert "+- `order_total > 100`: big order" in diff
    assert "+| `takings` | sum(order_total)" in diff
    assert all(word in diff for word in ("sales route", "top line", "shopper"))


def test_an_llm_drafts_terms_for_review(shop_copy, cli, monkeypatch):
    where = ("--project-dir", shop_copy)
    cli("ask", "how many zorbs", *where)
    cli("ask", "how many quuxes", *where)

    def reply(request):
        column = "order_total" if "zorbs" in str(request) else "no_such_column"
        return {"model": "orders", "where": f"{column} > 5"} if "used in" in str(request) else "{}"

    with Endpoint(reply) as endpoint, monkeypatch.context() as patch:
        for name, value in endpoint.environment.items():
            patch.setenv(name, value)
        done = cli("docs", "--llm", "--max-probes", "0", "--format", "json", *where)
    [diff] = [line["diff"] for line in done.json if line["path"] == FILE_NAME]
    assert ("zorbs" in diff, "draft: true" in diff, "quuxes" in diff) == (True, True, False)


@pytest.mark.parametrize("product", ["quantity_on_hand * product_id", "product_id * quantity_on_hand"])
def test_an_expression_over_a_balance_is_a_balance_in_either_order(shop_catalog, product):
    term = GlossaryEntry("weighted stock", model="stock_snapshots", column=product)
    model = with_definitions(shop_catalog, [term]).models["stock_snapshots"]
    assert model.field("weighted_stock").non_additive_over == "snapshot_date"
