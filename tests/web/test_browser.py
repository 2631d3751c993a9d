import csv
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from t2sql.files import read_yaml
from tests.web.conftest import DIGITS, MARKUP

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, console, request):
    """Fails on a script error, a breach of the content policy, or a request to anywhere else."""
    with browser.new_page(**getattr(request, "param", {})) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: console.url in request.url or faults.append(request.url))
        page.goto(console.link)
        expect(page.get_by_role("combobox")).to_be_focused()
        yield page
        assert faults == []


def ask(page, question):
    """By keyboard alone."""
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    page.get_by_role("combobox").fill(question)
    page.keyboard.press("Enter")
    expect(turn).to_be_visible()
    expect(turn).not_to_have_attribute("aria-busy", "true")
    return turn


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    data = download.value.path().read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(data.decode("utf-8-sig").splitlines()))


def test_ask_follow_up_download_save_and_read_the_history(page, console):
    assert console.token not in page.url
    first = ask(page, "revenue by segment in 2024")
    expect(first).to_contain_text("Read as:")
    expect(first.locator("canvas")).to_be_visible()
    first.get_by_text("SQL and proof").click()
    expect(first.locator("pre")).to_contain_text("order_total")
    expect(first).to_contain_text("unique_customers_customer_id")

    second = ask(page, "only wholesale")
    expect(second.locator("tbody tr")).to_have_text(
        first.locator("tbody tr", has_text="wholesale").all_text_contents()
    )
    _, row = downloaded(page, second.get_by_role("button", name="CSV for Excel"))
    assert row == ["wholesale", second.locator("td").last.inner_text().replace(",", "")]

    first.get_by_role("button", name="Save as a canned question").click()
    page.keyboard.press("Enter")
    expect(first).to_contain_text("Saved as revenue_by_segment_in_2024")
    assert read_yaml(console.root / "canned.yml")["questions"][-1]["question"] == "revenue by segment in 2024"

    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody a").first).to_have_text("only wholesale")
    page.get_by_label("Question").fill("segment in 2024")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert len(downloaded(page, page.get_by_role("button", name="Export CSV"))[0]) > 10
    page.get_by_role("link", name="revenue by segment in 2024").click()
    expect(page.locator(".trace")).to_contain_text("through web")
    page.get_by_role("link", name="Statistics").click()
    expect(page.locator(".tiles dd").first).to_have_text("1")

    page.get_by_role("link", name="Checks").click()
    page.get_by_role("button", name="Run all").click()
    expect(page.locator(".case > summary .badge")).to_have_text(["correct", "incorrect", "correct"])
    page.get_by_text("order count by status").click()
    expect(page.locator(".case[open] .sides table")).to_have_count(2)
    expect(page.locator(".case[open] .sides pre").first).to_contain_text("+ 1")


def test_markup_stays_text_and_digits_stay_exact(page):
    expect(ask(page, MARKUP).locator("h2")).to_have_text(MARKUP)
    turn = ask(page, "awkward cells")
    expect(turn.locator("th").first).to_have_text("<i>name</i>")
    expect(turn.locator("td")).to_have_text([MARKUP, DIGITS, "=1+1", "007", "NULL"])
    assert downloaded(page, turn.get_by_role("button", name="CSV"))[1] == [MARKUP, DIGITS, "'=1+1", "007", ""]
    headings = {
        "history": "History",
        "statistics": "Statistics",
        "catalog?tab=verified": "Catalog",
        "ask": "know",
    }
    for place, heading in headings.items():
        page.evaluate("place => location.hash = place", place)
        expect(page.locator("main h1").first).to_contain_text(heading)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main :is(img, b, i)")).to_have_count(0)


def test_samples_completion_and_choices(page):
    page.get_by_role("button", name="한국어").click()
    page.locator(".samples .chip[lang=ko]").first.click()
    expect(page.locator(".headline")).to_have_attribute("lang", "ko")
    page.get_by_role("button", name="New conversation").click()

    page.keyboard.type("net rev")
    expect(page.get_by_role("option").first).to_contain_text("net revenue", ignore_case=True)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.get_by_role("combobox").input_value().lower() == "net revenue "

    unclear = ask(page, "transfers by warehouse")
    unclear.locator(".choices button").first.click()
    expect(page.locator(".turn").last.locator("table")).to_be_visible()


@pytest.mark.parametrize("reply_arrives", [True, False])
def test_a_term_can_be_taken_while_a_newer_list_is_on_its_way(page, reply_arrives):
    box, held = page.get_by_role("combobox"), []
    box.fill("net re")
    expect(page.get_by_role("option").first).to_contain_text("net revenue", ignore_case=True)
    page.route("**/completions*", lambda route: held.append(route))
    page.keyboard.type("v")
    page.keyboard.press("ArrowDown")
    while not held:
        page.wait_for_timeout(10)
    if reply_arrives:
        held.pop().fulfill(
            json={"typed": 7, "terms": ["other", page.get_by_role("option").first.inner_text()]}
        )
        expect(page.get_by_role("option").first).to_have_text("other")
    page.keyboard.press("Enter")
    assert box.input_value().lower() == "net revenue "
    for route in held:
        route.fulfill(json={"typed": 0, "terms": []})


def test_what_can_be_asked_is_a_notice_with_examples(page):
    ask(page, "what can I ask?")
    expect(page.locator("p.notice")).to_contain_text("You can ask")
    expect(page.locator("p.notice strong, .actions")).to_have_count(0)
    expect(page.locator(".choices button").first).to_be_visible()


def test_catalog_preview_and_theme(page):
    page.get_by_role("link", name="Catalog").click()
    page.get_by_role("navigation", name="Models").get_by_role("link", name="customers", exact=True).click()
    expect(page.locator("article")).to_contain_text("One row for each customer_id")
    for key in ("ArrowDown", "ArrowUp", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Preview rows")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".result tbody tr")).to_have_count(20)
    page.get_by_role("link", name="Metrics").click()
    expect(page.get_by_role("link", name="Net revenue")).to_be_visible()
    page.keyboard.type("/return rate")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize(
    "page", [{"locale": "ko-KR", "viewport": {"width": 375, "height": 740}}], indirect=True
)
def test_a_korean_phone_gets_korean_labels_that_fit(page):
    ask(page, "채널별 매출").locator("summary").click()
    assert page.get_by_role("combobox").bounding_box()["width"] > 220
    labels = "h1, dt, label, nav.tabs a, .bar nav a, th, button:not(.chip), .fold summary, .part h3"
    headings = {
        "ask": "무엇이",
        "catalog": "카탈로그",
        "history": "기록",
        "statistics": "통계",
        "checks": "검증",
    }
    for place, heading in headings.items():
        page.evaluate("place => location.hash = place", place)
        expect(page.locator("main h1")).to_contain_text(heading)
        texts = page.locator(labels).all_text_contents()
        assert {text for text in texts if not re.search("[가-힣]", text)} <= {"◐", "English"}
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_without_the_token_the_page_says_what_to_do(browser, console):
    with browser.new_page() as page:
        page.goto(console.url)
        expect(page.get_by_role("alert")).to_contain_text("Open the link that t2sql serve printed")
