"""Lists show what they say, on a phone and in any script too."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.browser import (
    TOKEN,
    button,
    click,
    follow,
    link,
    next_page,
    open_record,
    sign_in,
)
from tests.operations.samples import INCOMPLETE, hold, named
from tests.support.commands import eventually
from tests.support.records import output

NAME = "Maximiliane Wolfeschlegelsteinhausenbergerdorff-Featherstonehaugh"
SETTINGS = f'[console.tokens]\n"{NAME}" = "{TOKEN}"\n'

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("lists")]


@pytest.fixture
def page(page, site):
    page.goto(site[1].url)
    sign_in(page)
    return page


def shown(page, address, text):
    eventually(lambda: page.goto(address) and page.get_by_text(text).count())


def test_a_top_cause_opens_just_the_records_that_it_counts(site, page):
    stack, console = site
    prose = [output("no", schema_ref=name, risk="LOW") for name in ("order", "order@2", "order@2")]
    hold(stack, *prose, output("no", schema={"required": ["a"]}), output("no", id="last"))
    shown(page, f"{console.url}/dead-letter", "last")

    page.goto(console.url)
    rows = page.locator(".causes tbody tr").all()
    causes = [
        (r.locator("td").first.inner_text(), r.locator("a").get_attribute("href")) for r in rows
    ]
    assert len(causes) >= 4
    for count, address in causes:
        page.goto(console.url + address)
        expect(page.locator("h2").first).to_contain_text(f"{count} open record")


def test_a_menu_has_every_choice_and_resolved_records_are_newest_first_with_their_note(site, page):
    stack, console = site
    hold(stack, *(output(schema_ref=f"menu{n}", id=f"menu{n}") for n in range(250)))
    for name in ("menu2", "menu0", "menu1"):
        stack.command(
            "dlq", "discard", name, "-m", f"why {name}", env={"XDG_CACHE_HOME": str(stack.folder)}
        )

    shown(page, f"{console.url}/dead-letter?state=resolved", "why menu1")
    expect(page.locator("td.wide")).to_have_text(["why menu1", "why menu0", "why menu2"])
    page.goto(f"{console.url}/dead-letter")
    assert page.locator("option[value^=menu]").count() == 247


def test_a_phone_shows_the_chart_the_way_out_and_the_reason(site, page):
    stack, console = site
    hold(stack, *named(INCOMPLETE, long := "invoice-" + "0123456789" * 12))
    stack.produce(output())
    stack.drain()  # For a decision of today, which the chart shows.
    page.set_viewport_size({"width": 390, "height": 800})

    def on_screen(locator):
        box = locator.bounding_box()
        return box["x"] >= 0 and box["x"] + box["width"] <= 390

    eventually(lambda: page.goto(console.url) and page.locator(".chart text").count())
    labels = page.locator(".chart text:visible").all()
    assert all(label.bounding_box()["height"] >= 11 and on_screen(label) for label in labels)
    assert on_screen(button(page, "Sign out"))
    shown(page, f"{console.url}/human-review", long)
    assert on_screen(page.locator("tr", has_text=long).locator(".reason"))
    open_record(page, console, long)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_arabic_and_hebrew_run_from_right_to_left_and_json_does_not(site, page):
    stack, console = site
    text = json.dumps({"invoice_id": "חשבונית 7!", "currency": "EUR"}, ensure_ascii=False)
    hold(stack, output(text, id="فاتورة", prompt="استخرج الفاتورة."))
    open_record(page, console, "فاتورة")
    page.get_by_label("Note").fill("בדקתי")

    for selector in ("[name='typed:/invoice_id']", "[name=note]"):
        expect(page.locator(selector)).to_have_css("direction", "rtl")
    expect(page.locator(".text pre")).to_have_css("unicode-bidi", "plaintext")
    raw = page.locator("details", has_text="First output").last.locator("pre")
    expect(raw.locator("bdi")).to_have_css("direction", "rtl")
    expect(raw).to_have_css("direction", "ltr")
    expect(raw).to_have_text(text)


def test_a_teams_view_its_page_and_its_ticks_outlast_a_record_and_a_bulk_action(site, page):
    stack, console = site
    hold(stack, *named(INCOMPLETE, *(f"team{n}" for n in range(54))), recipient="legal")
    shown(page, f"{console.url}/human-review?recipient=legal", "54 open records")
    page.get_by_label("Tick team0").check()
    follow(page, "Next")
    second = page.url
    follow(page, "team50")
    with next_page(page):
        page.locator("h1 a").click()
    expect(page).to_have_url(second)
    expect(page.locator("#ticks")).to_contain_text("Ticked on other pages: 1")

    page.get_by_label("Tick team51").check()
    click(page, "Reject 2 ticked")
    page.get_by_label("Note").fill("duplicates")
    click(page, "Reject 2 records")
    link(page, "Back to the queue").click()
    expect(page).to_have_url(second)
    expect(page.locator("#ticks")).to_contain_text("now unticked: 2")

    for _ in range(2):
        click(page, "Reject all 52")
        expect(page.get_by_label("Note")).to_have_value("")
        page.get_by_label("Note").fill("on second thoughts")
        follow(page, "Cancel")
