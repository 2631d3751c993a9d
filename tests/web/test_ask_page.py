import re
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.llm.endpoint import MODEL, Endpoint
from tests.web.conftest import DIGITS, MARKUP, edited
from tests.web.steps import ask, downloaded, drawn, ended, press, send, visit

ORDERS = {"kind": "metric", "name": "order_count"}


def headline(turn):
    return turn.locator(".headline").inner_text()


@contextmanager
def scripted_llm(console, *script):
    """Real litellm, and a server on loopback whose replies are scripted."""
    with Endpoint(*script) as endpoint:
        prices = "usd_per_million_input_tokens: 10, usd_per_million_output_tokens: 50"
        llm = f"{{api_base: '{endpoint.url}', cache: false, {prices}}}"
        with edited(console.root / "t2sql.yml", lambda text: f"{text}model: {MODEL}\nllm: {llm}\n"):
            yield endpoint


def test_ask_follow_up_download_and_read_the_history(page, console):
    assert console.token not in page.url
    first = ask(page, "revenue by segment in 2024")
    expect(first).to_contain_text("Read as:")
    expect(first.locator("canvas")).to_be_visible()
    first.get_by_text("SQL and proof").click()
    expect(first.locator("pre")).to_contain_text("order_total")
    expect(first).to_contain_text("customers (customer_id)")

    second = ask(page, "only wholesale")
    expect(second.locator("tbody tr")).to_have_text(
        first.locator("tbody tr", has_text="wholesale").all_text_contents()
    )
    _, row = downloaded(page, second.get_by_role("button", name="CSV for Excel"))
    assert row == ["wholesale", second.locator("td").last.inner_text().replace(",", "")]

    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody a").first).to_have_text("only wholesale")
    page.get_by_role("searchbox").fill("segment in 2024")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert len(downloaded(page, page.get_by_role("button", name="Export CSV"))[0]) > 10
    page.get_by_role("link", name="revenue by segment in 2024").click()
    expect(page.locator(".trace")).to_contain_text("Console")


def test_a_conversation_goes_on_after_a_reload(page):
    first = headline(ask(page, "revenue by channel"))
    page.reload()
    expect(page.locator(".headline")).to_have_text(first)
    expect(ask(page, "only web").locator("tbody tr")).to_have_text([re.compile("web")])

    press(page, "New conversation")
    expect(page.locator(".turn")).to_have_count(0)
    page.get_by_role("link", name="Go on from").click()
    expect(page.locator(".turn h2")).to_have_text(["revenue by channel", "only web"])


def test_a_question_that_the_server_died_on_is_retried_after_a_restart(page, console):
    first = headline(ask(page, "revenue by channel"))
    with closing(sqlite3.connect(console.root / ".t2sql/history.sqlite")) as log:
        log.execute("begin immediate")  # The answer waits here to be logged.
        turn = send(page, "only web")
        expect(turn.locator(".stages")).to_contain_text("Summing up")
        console.stop(signal.SIGKILL)
    console.start()
    expect(turn.get_by_role("alert")).to_contain_text("The console is not running")
    expect(turn.locator("h2")).to_have_text("only web")

    page.goto(console.link)
    press(turn, "Retry")
    expect(turn.locator("tbody tr")).to_have_text([re.compile("web")])
    page.reload()
    expect(page.locator(".turn h2")).to_have_text(["revenue by channel", "only web"])
    press(page.locator(".turn").first, "Ask it again")
    expect(page.locator(".headline").first).to_have_text(first)


def test_a_card_acts_on_its_own_question(page, console):
    first = ask(page, "revenue by channel")
    ask(page, "order count by status")
    press(first, "last year")
    expected = console.ask("revenue by channel last year")["summary"]
    expect(page.locator(".headline").nth(2)).to_have_text(expected)

    fragment = ask(page, "only web")
    its_answer = headline(fragment)
    unclear = ask(page, "transfers by warehouse")
    ask(page, "order count by month")
    choice = unclear.locator(".chip").first
    choice.click()
    expect(page.locator(".headline").nth(5)).to_have_text(console.ask(choice.inner_text())["summary"])

    fragment.get_by_role("link", name="Trace").click()
    press(page.locator(".trace"), "Ask it again")
    expect(page.locator(".turn").last.locator("h2")).to_have_text("only web")
    expect(page.locator(".turn").last.locator(".headline")).to_have_text(its_answer)


def test_the_chart_and_the_summary_are_of_the_same_measure(page):
    turn = ask(page, "revenue and average order value by country sorted by average order value")
    chart = drawn(turn)
    assert chart["title"] == "average order value"
    assert chart["labels"][0] in headline(turn) and f"{chart['values'][0]:.2f}" in headline(turn)


def test_a_change_between_periods_is_a_sentence_and_four_figures_in_view(page):
    turn = ask(page, "how did revenue change from Q1 2024 to Q2 2024")
    assert "up 4,580.03 (+52.1%)" in headline(turn)
    expect(turn.locator("td")).to_have_text(["8,786.78", "13,366.81", "4,580.03", "52.1%"])
    expect(turn.locator("td").last).to_be_in_viewport(ratio=1)
    expect(turn).not_to_contain_text(") - revenue")


def test_the_table_the_chart_and_the_csv_use_the_same_names(page):
    for question, name in (("revenue by weekday", "Monday"), ("revenue by channel", "(none)")):
        turn = ask(page, question)
        names = turn.locator("td:first-child").all_inner_texts()
        assert name in names and names == drawn(turn)["labels"]
    turn = ask(page, "채널별 매출")
    headings, *_ = downloaded(page, turn.get_by_role("button", name="CSV"))
    assert headings == turn.locator("th").all_inner_texts() and "매출" in headings


def test_an_explained_change_is_a_waterfall_whose_steps_lead_to_the_new_total(page):
    start, *steps, end = drawn(ask(page, "why did revenue change in May 2025"))["values"]
    assert [start, end] == [[0, 3282.67], [0, 5815.26]]
    assert steps[0][0] == start[1] and steps[-1][1] == pytest.approx(end[1])


def test_an_llm_answer_shows_its_repair_and_its_cost(page, console):
    fan_out = "select sum(o.order_total) as paid from orders o join payments p on p.order_id = o.order_id"
    repaired = "select sum(order_total) as paid from orders where order_id in (select order_id from payments)"
    with scripted_llm(console, fan_out, repaired):
        turn = ask(page, "zorble the settled baskets")
    badges = ["✓ Proved", "LLM", "2 attempts", "220 tokens, $0.0030"]
    expect(turn.locator(".badge").filter(has_text=re.compile("|".join(map(re.escape, badges))))).to_have_text(
        badges
    )
    turn.get_by_text("SQL and proof").click()
    expect(turn.locator(".attempts .badge")).to_have_text(["Could count rows twice", "Passed"])
    expect(turn.locator(".attempts pre")).to_contain_text("join payments")


def test_bands_are_a_histogram_and_cohorts_a_heat_map(page, console):
    total, day = ({"model": "orders", "column": name} for name in ("order_total", "ordered_at"))
    bands = {"model": "orders", "formula": {"kind": "buckets", "value": total, "width": 50}}
    cohort = {"model": "customers", "column": "cohort"}
    first = {"kind": "per", "measure": {"kind": "aggregate", "function": "min", **day}}
    cohorts = [
        {"grain": "quarter", "field": cohort | {"formula": first}},
        {"field": day | {"since": {"unit": "quarter", "field": cohort}}},
    ]
    queries = (
        {"query": {"measures": [ORDERS], "groups": groups}} for groups in ([{"field": bands}], cohorts)
    )
    with scripted_llm(console, *queries):
        histogram, heat_map = ask(page, "zorble the bands"), ask(page, "zorble the cohorts")
    assert drawn(histogram)["labels"][0] == histogram.locator("td").first.inner_text()
    first_row = heat_map.locator(".result tbody tr").first.locator("td").all_inner_texts()
    assert heat_map.locator(".heatmap tbody :is(th, td)").all_inner_texts()[:2] == first_row[::2]


def test_a_cancelled_question_runs_no_query_and_can_be_retried(page, console):
    released = threading.Event()
    with scripted_llm(console, lambda _: released.wait(60) and "select count(*) as n from orders"):
        turn = send(page, "zorble slowly")
        expect(turn.locator(".stages li").last).to_have_text("Asking the LLM")
        press(turn, "Cancel")
        expect(turn).to_contain_text("Cancelled.")
        assert ask(page, "revenue").locator(".headline").is_visible()
        released.set()
        while not (logged := console.get("history", search="zorble slowly")["entries"]):
            page.wait_for_timeout(20)
        assert (logged[0]["failure"], logged[0]["row_count"]) == ("cancelled", None)
        press(turn, "Retry")
        expect(turn.locator("td")).to_have_count(1)


def test_a_stop_offers_the_catalog_and_the_glossary(page, console):
    with edited(console.root / "t2sql-glossary.yml"):
        turn = ask(page, "revenue by flumph")
        expect(turn.get_by_role("link", name="in the catalog")).to_have_attribute(
            "href", "#catalog?search=flumph"
        )
        press(turn, "Say what “flumph” means")
        for name, choice in (("kind", "column"), ("model", "orders"), ("column", "channel")):
            turn.locator(f"select[name={name}]").select_option(choice)
        press(turn, "Save")
        expect(turn.locator("tbody")).to_contain_text("web")

        turn = ask(page, "total quantity")
        press(turn, "Always mean this")
        expect(turn).to_contain_text("From now on, “quantity” means")
        expect(turn.locator(".headline")).to_be_visible()

        visit(page, "catalog?tab=terms")
        expect(page.locator("tr", has_text="Glossary").locator("strong")).to_have_text(["flumph", "quantity"])


def test_a_blocked_question_offers_what_can_be_asked(page):
    ask(page, "delete all orders").locator(".chip").click()
    overview = ended(page.locator(".turn").nth(1))
    expect(overview.locator(".notice strong, .actions")).to_have_count(0)
    overview.locator(".choices button").first.click()
    expect(page.locator(".headline")).to_be_visible()


def test_tab_moves_on_unless_a_term_was_chosen(page):
    box = page.get_by_role("combobox")
    box.fill("revenue by month")
    expect(page.get_by_role("option").first).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_focused()
    expect(box).to_have_value("revenue by month")


def test_markup_stays_text_and_digits_stay_exact(page):
    expect(ask(page, MARKUP).locator("h2")).to_have_text(MARKUP)
    turn = ask(page, "awkward cells")
    expect(turn.locator("th").first).to_have_text("<i>name</i>")
    expect(turn.locator("td")).to_have_text([MARKUP, DIGITS, "=1+1", "007", "(none)"])
    assert downloaded(page, turn.get_by_role("button", name="CSV"))[1] == [MARKUP, DIGITS, "'=1+1", "007", ""]
    for place in ("history", "statistics", "catalog?tab=verified", page.url.partition("#")[2]):
        visit(page, place)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main :is(img, b, i)")).to_have_count(0)


def test_samples_and_completion(page):
    page.get_by_role("button", name="한국어").click()
    page.locator(".samples .chip[lang=ko]").first.click()
    expect(page.locator(".headline")).to_have_attribute("lang", "ko")
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".turn")).to_have_count(0)

    page.keyboard.type("net rev")
    expect(page.get_by_role("option").first).to_contain_text("net revenue", ignore_case=True)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.get_by_role("combobox").input_value().lower() == "net revenue "


@pytest.mark.parametrize("reply_arrives", [True, False])
def test_a_term_can_be_taken_while_a_newer_list_is_on_its_way(page, reply_arrives):
    box = page.get_by_role("combobox")
    box.fill("net re")
    expect(page.get_by_role("option").first).to_contain_text("net revenue", ignore_case=True)
    # Held in the page itself, since `page.route` can miss a request that is sent right after it.
    page.evaluate("() => { window.fetch = () => new Promise((reply) => (window.reply = reply)) }")
    page.keyboard.type("v")
    page.keyboard.press("ArrowDown")
    if reply_arrives:
        newer = {"typed": 7, "terms": ["other", page.get_by_role("option").first.inner_text()]}
        page.evaluate("(newer) => window.reply(Response.json(newer))", newer)
        expect(page.get_by_role("option").first).to_have_text("other")
    page.keyboard.press("Enter")
    assert box.input_value().lower() == "net revenue "


def test_without_the_token_the_page_says_what_to_do(browser, console):
    with browser.new_page() as page:
        page.goto(console.url)
        expect(page.get_by_role("alert")).to_contain_text("Open the link that t2sql serve printed")
