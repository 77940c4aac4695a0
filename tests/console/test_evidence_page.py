"""The evidence on a held record's page, in Chromium."""

from playwright.sync_api import expect

from tests.operations.samples import hold
from tests.support.evidence import DISPUTED


def test_a_reviewer_sees_both_readings_and_their_places_in_the_source(stack, page):
    hold(stack.apply(), DISPUTED)
    page.goto(f"{stack.console().url}/human-review")
    page.get_by_role("link", name="disputed", exact=True).click()
    expect(page.locator("#evidence p")).to_contain_text(
        ["First reading: 418.65", "Second reading: 18.65", "Payable 418.65", "<b id=theirs>Tax"],
        timeout=30_000,
    )
