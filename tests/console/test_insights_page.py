"""The insights pages in a browser, on the demo's history."""

import re
import time
import tomllib

import pytest
from playwright.sync_api import expect

from tests.console.browser import click, follow, link, next_page, submit
from tests.operations.samples import CARD, INCOMPLETE, MASKING, PRIVATE, hold
from tests.support.commands import eventually
from tests.support.stack import Stack

SETTINGS = MASKING
HOSTILE = "<img src=x onerror=alert(1)> & =1"


@pytest.fixture(scope="module")
def demo(bootstrap, tmp_path_factory):
    with Stack(bootstrap, tmp_path_factory.mktemp("demo")) as stack:
        console = stack.console("demo", "--console")
        eventually(lambda: (text := console.get("/insights")[1]) and "Still reading" not in text)
        yield console


@pytest.mark.slow
def test_each_count_opens_as_many_failures(demo, page):
    page.goto(f"{demo.url}/insights?by=prompt_version")
    click(page, "Set side by side")
    expect(page.get_by_role("region", name="Side by side")).to_contain_text("v2")
    expect(page.locator("main")).to_contain_text("not rates")
    page.get_by_label("Since").fill("40d")
    click(page, "Show")
    page.wait_for_url("**since=40d*")
    expect(page.get_by_role("region", name="Side by side")).to_contain_text("v2")
    expect(page.get_by_role("region", name="would have accepted")).to_contain_text("/invoice_id")

    counts = page.locator("a[data-count], .chart a").evaluate_all(
        "all => all.map(a => [a.getAttribute('href'), a.textContent])"
    )
    assert len(counts) > 100
    for address, text in counts:
        number = re.search(r"(?:^|: )(\d+)", text)[1]
        listed = demo.get(address)[1]
        assert f"<h2>{number} failure" in listed
        assert listed.count("<a data-row") == min(int(number), 50)


@pytest.mark.slow
def test_the_keyboard_reaches_a_failure_that_was_never_held_on_a_phone(demo, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(demo.url)
    submit(page, "5")
    expect(page.locator("h1")).to_have_text("Insights")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("h2 a[data-count]").focus()
    submit(page, "Tab", "Enter")
    page.wait_for_url("**ending=mended*")
    submit(page, "j", "Enter")
    expect(page.locator("main")).to_contain_text("An output failed")


@pytest.mark.slow
def test_suggestions_are_toml(demo, page):
    page.goto(f"{demo.url}/insights")
    follow(page, "Suggestions")
    expect(page.locator("pre")).to_have_count(2)

    policy = tomllib.loads("".join(page.locator("pre").all_text_contents()))["policy"]
    assert policy == {"schemas": {"invoice": {"locale": "de-DE", "aliases": {"EUR": ["euros"]}}}}


@pytest.mark.slow
def test_names_stay_text_and_a_masked_id_stays_out_of_the_page(site, page):
    stack, console = site
    hold(stack, PRIVATE | {"id": f"pay {CARD}", "model": HOSTILE}, now=time.time() - 60)
    eventually(lambda: "pay [masked]" in console.get("/insights/failures")[1])
    page.goto(f"{console.url}/insights?by=model")
    with next_page(page):
        page.get_by_role("row", name=HOSTILE).locator("a[data-count]").first.click()

    expect(link(page, "pay [masked]")).to_be_visible()
    assert CARD[-9:-5] + "+" not in page.content()
    link(page, "pay [masked]").click()
    expect(page.locator("main")).to_contain_text("An output failed")


@pytest.mark.slow
def test_a_recipient_has_a_view(site, page):
    stack, console = site
    hold(stack, INCOMPLETE | {"id": "theirs"}, recipient="legal")
    hold(stack, INCOMPLETE | {"id": "ours"}, recipient="billing")
    eventually(lambda: "billing" in console.get("/")[1])
    page.goto(console.url)
    page.get_by_role("link", name="billing: 1 open record").click()

    expect(page.locator("h1")).to_have_text("Reviews for billing")
    expect(page.locator("a[data-row]")).to_have_text(["ours"])
