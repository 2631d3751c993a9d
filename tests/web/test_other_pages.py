import re
import shutil

import pytest
import yaml
from playwright.sync_api import expect

from t2sql.answer import Answer
from t2sql.files import read_yaml
from t2sql.history.log import History
from t2sql.project import Project, find_project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.conftest import write_files
from tests.warehouse.servers import postgres_server
from tests.web.conftest import Console, edited, opened
from tests.web.steps import ask, press, visit

PHONE = {"viewport": {"width": 390, "height": 740}}
PLACES = ("catalog?model=orders", "catalog?tab=metrics", "catalog?tab=terms", "catalog?tab=verified")
PLACES += ("history", "statistics", "checks", "changes")


def grades(page):
    return page.locator(".case > summary .badge")


def log(console, *answers):
    history = History(find_project(console.root))
    for answer in answers:
        history.record(answer, interface="cli", role=None)


def test_a_grade_belongs_to_the_text_that_was_graded(page, console):
    added = "  - {id: added, question: order count, sql: select count(*) - 1 from orders}\n"
    visit(page, "checks")
    with edited(console.root / "canned.yml", lambda text: text + added) as path:
        press(page, "Run all")
        expect(grades(page)).to_have_text(["Correct", "Incorrect", "Incorrect"])
        page.get_by_text("order count by status").click()
        expect(page.locator(".case[open] .sides table")).to_have_count(2)
        expect(page.locator(".case[open] .sides pre").first).to_contain_text("+ 1")

        page.reload()
        expect(grades(page)).to_have_text(["Correct", "Incorrect", "Incorrect"])
        path.write_text(path.read_text("utf-8").replace("revenue by channel", "revenue by status"), "utf-8")
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(grades(page)).to_have_text(["Not run", "Incorrect", "Incorrect"])


def test_a_mistyped_function_fails_its_check_with_the_reason(page, console):
    with edited(console.root / "canned.yml", lambda text: text.replace("sum(", "summ(")):
        visit(page, "checks")
        case = page.locator(".case", has_text="revenue by channel")
        case.locator("summary").click()
        press(case, "Run this one")
        expect(case.locator("summary .badge")).to_have_text("Incorrect")
        expect(case).to_contain_text("summ()")


def test_a_follow_up_is_saved_as_a_check_that_passes(page, console):
    ask(page, "order count by channel")
    turn = ask(page, "only web")
    with edited(console.root / "canned.yml") as path:
        press(turn, "Save as a canned question")
        offered = turn.get_by_role("textbox").input_value()
        turn.get_by_role("textbox").fill("only web")
        page.keyboard.press("Enter")
        expect(turn.get_by_role("alert")).to_contain_text("Not saved")

        turn.get_by_role("textbox").fill(offered)
        page.keyboard.press("Enter")
        turn.get_by_role("link", name="See the checks").click()
        assert read_yaml(path)["questions"][-1]["question"] == offered
        press(page, "Run all")
        expect(grades(page)).to_have_text(["Correct", "Incorrect", "Correct"])


def test_each_count_leads_to_that_many_entries_and_none_is_of_checks_or_previews(page, console):
    for question in ("revenue", "total quantity", "revenue by flumph"):
        console.ask(question)
    asked = console.get("history")["total"]
    console.lines("checks", ids=["right"])
    console.http.post("catalog/preview", json={"name": "orders"})
    visit(page, "statistics")
    expect(page.locator(".tiles dd").first).to_have_text(f"{asked:,}")
    counts = page.locator(".tiles a, .number a").evaluate_all("all => all.map(a => [a.hash, a.text])")
    assert len(counts) > 6
    for place, text in counts[:12]:
        visit(page, place)
        expect(page.locator(".total")).to_have_text(re.compile(f"^{text.split()[0]} question"))


def test_every_unanswered_group_can_be_reached(page, console):
    terms = [f"quux{letter}" for letter in "abcdefghijklmnopqrstuvw"]
    log(
        console,
        *(Answer(f"many {it}", status="refused", failure="not_understood", missing=(it,)) for it in terms),
    )
    visit(page, "statistics?search=many+quux")
    found = page.locator(".gaps strong").all_inner_texts()
    page.get_by_role("link", name="Next (3 more)").click()
    expect(page.locator(".gaps strong")).to_have_count(3)
    assert sorted(found + page.locator(".gaps strong").all_inner_texts()) == terms


def test_the_advice_for_an_unknown_value_works_and_goes_away(page, console):
    question = "revenue from channel online"
    assert console.ask(question)["failure"] == "unknown_value"
    with edited(console.root / "t2sql-glossary.yml"):
        visit(page, "statistics?search=channel+online")
        press(page, "Say what it means")
        page.locator("select[name=model]").select_option("orders")
        page.locator("select[name=column]").select_option("channel")
        for value, role, told in (("wbe", "alert", "No row has"), ("web", "status", "From now on")):
            page.locator("input[name=value]").fill(value)
            press(page, "Save")
            expect(page.get_by_role(role)).to_contain_text(told)
        expect(page.locator(".gaps")).to_have_count(0)
        expected = console.ask("revenue from web")["table"]["rows"]
        for wording in (question, "revenue where channel is online", "online revenue"):
            assert console.ask(wording)["table"]["rows"] == expected != [], wording


def test_history_is_searched_in_any_case_and_keeps_its_filters(page, console):
    log(console, Answer("Umsatz in ÖSTERREICH"))
    visit(page, "history")
    page.get_by_role("searchbox").fill("österreich")
    expect(page.locator("tbody a")).to_have_text(["Umsatz in ÖSTERREICH"])
    page.locator("tbody a").click()
    expect(page.locator(".trace")).to_be_visible()
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator("tbody a")).to_have_text(["Umsatz in ÖSTERREICH"])
        expect(page.get_by_role("searchbox")).to_have_value("österreich")
    page.get_by_role("link", name="Statistics").click()
    expect(page.locator(".tiles dd").first).to_have_text("1")


def test_a_metric_lists_the_model_that_its_filter_reads_and_leads_to_its_card(page):
    visit(page, "catalog?tab=metrics")
    page.keyboard.type("/trade takings")
    expect(page.locator("tbody td:last-child a")).to_have_text(["orders", "customers"])
    page.get_by_role("link", name="customers").click()
    expect(page.locator("article h2")).to_have_text("customers")
    expect(page.locator("article")).to_contain_text("Trade takings")


@pytest.mark.parametrize(
    ("search", "column"), [("LIFETIME_VALUE", "lifetime_value"), ("guest checkout", "customer_id")]
)
def test_models_are_found_by_a_columns_name_or_description(page, search, column):
    visit(page, "catalog")
    page.get_by_role("searchbox").fill(search)
    for step in (lambda: None, page.reload):
        step()
        expect(page.locator(".index a").first).to_contain_text(column)
        expect(page.locator("article mark").first).to_have_text(column)


def test_a_verified_question_has_a_field_for_each_blank(page):
    visit(page, "catalog?tab=verified&search=more+than")
    expect(page.get_by_label("days")).to_have_value("30")
    page.get_by_label("amount").fill("200")
    page.keyboard.press("Enter")
    expect(page.locator(".turn h2")).to_have_text("orders of more than 200 dollars in 30 days")
    expect(page.locator(".turn .badge")).to_contain_text(["Verified question", "amount: 200", "days: 30"])


def test_catalog_preview_and_theme(page):
    page.get_by_role("link", name="Catalog").click()
    page.get_by_role("navigation", name="Models").get_by_role("link", name="customers", exact=True).click()
    expect(page.locator(".grain")).to_contain_text("One row for each customer_id")
    expect(page.locator(".grain li")).to_have_text("stg_customers is unique on (customer_id)")
    for key in ("ArrowDown", "ArrowUp", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Preview rows")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".result tbody tr")).to_have_count(20)

    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_phone_cuts_off_nothing_and_shows_no_code_for_a_label(page):
    cut_off = """() => [...document.querySelectorAll("main *, .bar *")]
        .filter(it => it.checkVisibility() && !it.closest(".result"))
        .filter(it => it.getBoundingClientRect().right > innerWidth
            || (it.matches(".scroll") && it.scrollWidth > it.clientWidth))
        .map(it => it.textContent)"""
    for question in ("revenue by month", "revenue by flumph", "what can I ask?"):
        ask(page, question)
    for place in (*PLACES, page.url.partition("#")[2]):
        visit(page, place)
        assert page.evaluate(cut_off) == [], place
        assert "`" not in page.locator("main").inner_text(), place
        labels = page.locator(".filters option, td > .badge, td > strong, dt").all_text_contents()
        assert [label for label in labels if "_" in label] == [], place


@pytest.mark.parametrize("page", [PHONE | {"locale": "ko-KR"}], indirect=True)
def test_a_korean_phone_gets_korean_labels_that_fit(page):
    turn = ask(page, "채널별 매출")
    assert page.get_by_role("combobox").bounding_box()["width"] > 220
    labels = "h1, dt, nav.tabs a, .bar nav a, button:not(.chip), .fold summary, .part h3, .filters label"
    labels += ", th:not(.case *)"  # A check shows its SQL's own column names.
    for place in (turn.locator(".actions a").get_attribute("href"), *PLACES, page.url.partition("#")[2]):
        visit(page, place)
        texts = page.locator(labels).all_text_contents()
        assert {text for text in texts if not re.search("[가-힣]", text)} <= {"◐", "English", "SQL"}, place
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


SALES = "select sale_id, channel, amount from {{ ref('raw_sales') }}"
LEDGER = {
    "dbt_project.yml": "name: ledger\nprofile: ledger\nmodels: {+materialized: table}\n",
    "models/raw_sales.sql": """select * from (values (1, 'web', 100.25), (2, 'store', 50.00))
        as t (sale_id, channel, amount)""",
    "models/refunds.sql": "select * from (values (1, 1), (2, 1), (3, 2)) as t (refund_id, sale_id)",
    "models/sales.sql": SALES,
    "models/properties.yml": """
models:
  - {name: raw_sales, columns: [{name: sale_id, data_tests: [unique]}]}
  - {name: sales, columns: [{name: sale_id, data_tests: [unique]}]}
  - name: refunds
    columns:
      - {name: refund_id, data_tests: [unique]}
      - {name: sale_id, data_tests: [relationships: {arguments: {to: ref('raw_sales'), field: sale_id}}]}
""",
}


def test_on_postgresql_a_fan_out_shows_in_the_grain_and_in_the_changed_numbers(browser, tmp_path):
    root, state = write_files(tmp_path / "ledger", LEDGER), tmp_path / "state"
    with postgres_server() as output:
        outputs = {name: output | {"schema": name} for name in ("dev", "prod")}
        write_files(root, {"profiles.yml": yaml.safe_dump({"ledger": {"target": "dev", "outputs": outputs}})})
        run_dbt(Project(root, root, "prod"), ["run"], root / "target", program=OWN_DBT)
        shutil.copytree(root / "target", state)
        write_files(root, {"models/sales.sql": SALES + " join {{ ref('refunds') }} using (sale_id)"})
        run_dbt(Project(root, root), ["run"], root / "target", program=OWN_DBT)

        with Console(root, "--state", state) as console, opened(browser, console) as page:
            expect(page.locator("#project")).to_contain_text("postgres")
            turn = ask(page, "how many refunds are there?")
            expect(turn.locator("td")).to_have_text("3")

            visit(page, "catalog?model=sales")
            expect(page.locator(".grain .badge")).to_have_text(re.compile("Can repeat|Not proved"))
            expect(page.locator(".grain .notice[data-tone=error]")).to_contain_text("sale_id")

            visit(page, "changes")
            press(page, "Compare")
            for step in (lambda: None, page.reload):
                step()
                moved = page.locator(".impact tr", has_text="250.50").first.locator("td")
                expect(moved).to_contain_text(["150.25", "250.50", "+100.25", "sales"])
            expect(page.locator(".impact")).to_contain_text("went from 2 to 3 rows")
