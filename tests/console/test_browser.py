"""The console in Chromium, on real Kafka. What it did is read from the topics."""

import json
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.console.browser import (
    SIGN_IN,
    TOKEN,
    TOKENS,
    VIEWER_TOKEN,
    click,
    edit_json,
    follow,
    next_page,
    open_record,
    printed_link,
    submit,
)
from tests.operations.samples import (
    CARD,
    DRIFTED,
    HELD_CALL,
    INCOMPLETE,
    MASKING,
    PRIVATE,
    UNKNOWN,
    hold,
    named,
)
from tests.support.records import GOOD, INVOICE, VALUE, output


def test_a_reviewer_approves_and_rejects_by_keyboard(stack, page):
    hold(stack.apply(), *named(DRIFTED, "first", "second"), {**HELD_CALL, "id": "third"})
    open_record(page, stack.console(), "first")
    page.get_by_role("radio", name="481.65").check()

    submit(page, "a", "Enter")
    expect(page.get_by_role("status")).to_contain_text("first was approved by ada")
    submit(page, "n", *"spam", "Escape", "x", "Enter")
    expect(page.get_by_role("status")).to_contain_text("second was rejected by ada")
    click(page, "Allow the call")
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    (approved,) = stack.read("repaired")
    assert approved.json["value"] == {**VALUE, "total": Decimal("481.65")}
    assert [record.json["id"] for record in stack.read("repair-retry")] == ["third"]
    assert [(r.json["action"], r.json["note"]) for r in stack.read("repair-state")] == [
        ("approve", None),
        ("reject", "spam"),
        ("approve", None),
    ]


@pytest.mark.slow
def test_an_edit_is_checked_as_it_is_typed_and_must_pass_the_schema(stack, page):
    hold(stack.apply(), {**INCOMPLETE, "id": "short"})
    open_record(page, stack.console(), "short")

    edit_json(page, '"<fill in>"', '"many"')
    expect(page.locator("#findings")).to_contain_text("/total")
    submit(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Total")
    assert '"many"' in page.get_by_label("Editor").input_value()
    assert stack.read("repair-state") == []

    page.get_by_label("Editor").fill(GOOD)
    expect(page.locator("#findings")).to_have_text("It passes the schema.")
    submit(page, "Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("short was edited by ada")

    (result,) = (record.json for record in stack.read("repaired"))
    assert result["value"] == VALUE
    assert result["supplied"] == [{"path": "/total", "source": "person", "by": "ada"}]


@pytest.mark.slow
def test_a_field_that_nothing_names_is_sent_only_with_a_tick(stack, page):
    hold(
        stack.apply(),
        INCOMPLETE | {"id": "open", "schema": INVOICE | {"additionalProperties": True}},
    )
    open_record(page, stack.console(), "open")

    edit_json(page, '"<fill in>"', '5, "memo": "late"')
    click(page, "Send these values")
    expect(page.get_by_role("alert")).to_contain_text('add it, tick "Add new fields".')
    page.get_by_label("Add new fields").check()
    click(page, "Send these values")

    expect(page.get_by_role("status")).to_contain_text("open was edited")
    assert stack.read("repaired")[0].json["value"]["memo"] == "late"


@pytest.mark.slow
def test_an_operator_goes_from_the_overview_to_a_bulk_redrive(stack, page):
    ids = [f"f{number}" for number in range(60)]
    stack.apply().produce(*named(UNKNOWN, *ids), output(schema_ref="other", id="other"))
    stack.drain()
    (stack.folder / "invoice.json").write_text(json.dumps(INVOICE))
    console = stack.console("console", "--schemas", ".")
    assert console.metric('mendgate_open_records{queue="dead-letter"}') == 61
    assert console.metric('mendgate_oldest_open_record_age_seconds{queue="dead-letter"}') > 0

    page.goto(console.url)
    with next_page(page):
        page.get_by_role("row").filter(has_text="invoice").get_by_role("link").first.click()
    follow(page, "Next")
    expect(page.get_by_text("51 to 60 of 60")).to_be_visible()
    click(page, "Redrive all 60")
    expect(page.locator(".outcomes")).to_contain_text("60 would go to repaired")
    assert stack.read("repair-state") == []
    click(page, "Redrive 60 records")
    expect(page.get_by_role("status")).to_have_text("Finished: 60 of 60")

    stack.drain("--schemas", ".")
    assert sorted(record.json["id"] for record in stack.read("repaired")) == sorted(ids)
    page.goto(f"{console.url}/trace?id=f7")
    expect(page.locator(".steps > li")).to_contain_text(["dead-letter", "ada", "repaired"])


@pytest.mark.slow
def test_a_reviewer_who_comes_second_is_told(stack, page):
    hold(stack.apply(), {**DRIFTED, "id": "both"})
    open_record(page, stack.console(), "both")
    stack.command(
        "review", "reject", "both", "--by", "bo", env={"XDG_CACHE_HOME": str(stack.folder)}
    )

    edit_json(page, "481.65", "77.70")
    click(page, "Send these values")

    expect(page.get_by_role("alert")).to_contain_text("already rejected by bo")
    assert stack.read("repaired") == []


@pytest.mark.slow
def test_a_models_text_stays_text_and_masked_fields_stay_hidden(stack, page):
    markup = "</textarea></pre><img src=/x onerror=alert(1)><b id=theirs>"
    text = json.dumps({"invoice_id": markup, "currency": "EUR"})
    hold(
        stack.apply(),
        output(text, id=markup, prompt=markup),
        {**PRIVATE, "id": "private"},
        budget=0,
    )
    stack.configure(MASKING)
    console = stack.console()

    open_record(page, console, markup)
    expect(page.locator(".paper")).to_have_text(markup.partition("<b")[0])
    expect(page.get_by_label("Invoice id")).to_have_value(markup)
    assert markup in page.get_by_label("Editor").input_value()
    for path in ("/human-review/0/0", "/", "/human-review", "/trace?id=human-review-0-0"):
        assert page.goto(console.url + path).ok
        assert page.locator("main img, #theirs").count() == 0

    open_record(page, console, "private")
    click(page, "Show the text")
    expect(page.get_by_label("Card number")).to_be_visible()
    assert CARD[-9:] not in page.content().replace("-", " ")


@pytest.mark.slow
def test_a_viewer_signs_in_and_is_offered_no_action(stack, page):
    hold(stack.apply(), {**DRIFTED, "id": "held"})
    stack.configure(TOKENS)
    console = stack.console()

    for token, buttons in ((VIEWER_TOKEN, 0), (TOKEN, 1)):
        page.goto(f"{console.url}/human-review/0/0")
        page.get_by_label("Your token").fill(token)
        submit(page, "Enter")
        expect(page.locator("h1")).to_contain_text("held")
        assert page.get_by_role("button", name="Reject").count() == buttons
        if not buttons:
            click(page, "Sign out")
            expect(page.get_by_label("Your token")).to_be_visible()
    click(page, "Reject")

    expect(page.get_by_role("status")).to_contain_text("rejected by bo")


@pytest.mark.slow
def test_the_demo_opens_the_console_on_its_records(stack, page):
    console = stack.console("demo", "--console", env=SIGN_IN)
    page.goto(printed_link(console))
    page.goto(f"{console.url}/human-review")
    with next_page(page):
        page.locator("a[data-row]").first.click()
    click(page, "Reject")

    expect(page.get_by_role("status")).to_contain_text("was rejected")
