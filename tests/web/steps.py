"""What a person does in the browser."""

import csv

from playwright.sync_api import expect


def send(page, question):
    """By keyboard alone."""
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    page.get_by_role("combobox", name="Question").or_(page.get_by_label("질문", exact=True)).fill(question)
    page.keyboard.press("Enter")
    expect(turn).to_be_visible()
    return turn


def ask(page, question):
    return ended(send(page, question))


def ended(turn):
    expect(turn).to_be_visible()
    expect(turn).not_to_have_attribute("aria-busy", "true")
    return turn


def press(place, name):
    place.get_by_role("button", name=name).first.click()


def visit(page, place):
    """It returns once the page is drawn."""
    page.evaluate(
        """place => new Promise(done => {
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = place;
        })""",
        place,
    )
    expect(page.locator("[aria-busy]")).to_have_count(0)


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    data = download.value.path().read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(data.decode("utf-8-sig").splitlines()))


def drawn(turn):
    """What its chart was given to draw."""
    return turn.locator("canvas").evaluate(
        """canvas => {
            const {data, options} = Chart.getChart(canvas);
            return {title: options.plugins.title.text, labels: data.labels, values: data.datasets[0].data};
        }"""
    )
