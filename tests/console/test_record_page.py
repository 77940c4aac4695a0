"""A clerk settles a record from its document, in Chromium."""

import base64
import json
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.console.browser import button, click, follow, link, next_page, open_record, press, submit
from tests.console.documents import KNOWN, PDF, PIXEL, blank, disputed, filing, inline, with_parts
from tests.operations.samples import TIMED_OUT, hold
from tests.records.test_released import on
from tests.support.commands import eventually
from tests.support.records import output

SETTINGS = '[policy.schemas.private]\nmask = ["supplier"]\n'

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("record")]


@pytest.fixture
def opened(site, page):
    def open_it(failure):
        hold(site[0], failure)
        open_record(page, site[1], failure["id"])

    return open_it


@pytest.fixture
def sent(site, page):
    """What a record's action published, once the page says that it is done."""

    def read(name, topic="repaired"):
        expect(page.get_by_role("status")).to_contain_text(f"{name} was")
        (result,) = (r.json for r in site[0].read(topic) if r.json["id"] == name)
        return result

    return read


def test_two_readings_are_choices_that_lead_to_their_places_and_none_is_chosen(page, opened, sent):
    opened(disputed("two"))
    doubt = page.get_by_role("group", name="Amount to pay")
    expect(doubt.locator("b")).to_have_text(["3,746.25", "5,359.50"])
    expect(doubt.locator("q")).to_contain_text(["Charges this month 3,746.25", "Balance 5,359.50"])
    expect(doubt.locator(":checked")).to_have_count(0)
    expect(page.locator(".paper tr").nth(2).locator("td").first).to_have_text("Task chair")
    assert page.locator("#source").bounding_box()["y"] == doubt.bounding_box()["y"]
    words = page.locator("main").inner_text()
    assert not re.search(r"/total|evidence|salvage|proposal|grounded|\\n", words, re.I)

    submit(page, "a", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Amount to pay: Choose or give a value")
    expect(doubt.get_by_role("radio").first).to_be_focused()
    press(page, "ArrowDown")
    expect(page.locator("mark.current")).to_have_text("5,359.50")
    press(page, "Control+Enter")

    value = sent("two")["value"]
    assert (value, str(value["total"])) == ({**KNOWN, "total": Decimal("5359.5")}, "5359.50")


def test_choosing_the_models_value_is_an_approval(page, opened, sent):
    opened(disputed("kept"))
    press(page, "e", "Space", "a", "Enter")

    assert sent("kept")["resolution"]["action"] == "approve"


def test_each_field_has_an_input_of_its_type_which_reads_the_sources_spelling(page, opened, sent):
    opened(blank("typed"))
    total, due = page.get_by_label("Amount to pay"), page.get_by_label("Due date", exact=True)
    page.get_by_label("Currency").select_option(label="USD")
    page.get_by_label("Invoice number").fill("<fill in>Acme")
    due.fill("03/04/2027")
    total.fill("12 boxes")
    expect(page.locator(".said:visible")).to_have_text(
        ["Read as 4 March 2027.", re.compile("no unit")]
    )
    total.fill("12,345,678,901,234,567.10")
    click(page, "Send these values")
    expect(page.get_by_role("alert")).to_contain_text("Invoice number: is not filled in")
    expect(page.get_by_label("Invoice number")).to_be_focused()
    page.get_by_label("Invoice number").fill("0042")
    click(page, "Send these values")

    value = sent("typed")["value"]
    assert str(value.pop("total")) == "12345678901234567.10"
    assert value == {**KNOWN, "invoice_no": "0042", "due": "2027-03-04"}
    page.go_back()  # To the refusal, which was the answer to a form.
    expect(page.locator("#sent")).to_contain_text("0042")


def test_six_held_values_of_460_come_first_and_the_rest_are_folded(page, opened, sent):
    opened(filing("filing"))
    expect(page.locator("legend")).to_have_text([f"Line {n}" for n in range(7, 460, 80)])
    expect(page.locator("#others summary")).to_contain_text("454 other fields")
    expect(page.get_by_label("Line 8", exact=True)).to_be_hidden()

    press(page, "e", *[key for _ in range(6) for key in ("9", "Tab")], "Control+Enter")

    assert list(sent("filing")["value"].values()) == [9 if n % 80 == 7 else n for n in range(460)]


def test_images_and_pdfs_are_shown_links_are_not_fetched_and_markup_never_runs(page, opened):
    script = b"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)' id='theirs'/>"
    table = b"<table><tr><td>Rush fee</td><td>9.00</td></tr><tr><td>Tax</td><td>1</td></tr></table>"
    opened(
        with_parts(
            "files",
            inline("image/png", base64.b64decode(PIXEL)),
            inline("application/pdf", PDF),
            inline("image/svg+xml", script),
            inline("text/html", table + b"<script>alert(1)</script><img src=x id=theirs>"),
            {"type": "image_url", "image_url": {"url": "https://127.0.0.1:1/scan.png"}},
            {"type": "document", "source": {"type": "url", "url": "https://127.0.0.1:1/a.pdf"}},
            {"type": "image_url", "image_url": {"url": "javascript:alert(1)"}},
        )
    )
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()

    expect(page.locator(".paper img")).to_have_js_property("naturalWidth", 1)
    pdf = page.request.get(page.locator(".paper iframe").evaluate("frame => frame.src"))
    assert (pdf.body(), pdf.headers["content-type"]) == (PDF, "application/pdf")
    assert page.request.get(pdf.url.replace("files/1", "files/2")).status == 404
    expect(page.locator(".paper a[rel]")).to_contain_text(["scan.png", "a.pdf"])
    assert not [address for address in asked if ":1/" in address]
    expect(page.get_by_role("cell", name="Rush fee")).to_be_visible()
    expect(page.locator("#theirs, main script, a[href^=javascript]")).to_have_count(0)
    assert PIXEL not in page.locator("#source").inner_html()


def test_a_phone_has_the_fields_first_and_the_way_to_each_place_and_back(page, opened, sent):
    page.set_viewport_size({"width": 390, "height": 700})
    opened(disputed("phone"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    link(page, "Show 5,359.50 in the document").click()
    expect(page.locator("mark.current")).to_be_in_viewport()
    link(page, "Back to the fields").click()
    expect(page.get_by_role("radio", name="5,359.50")).to_be_in_viewport()
    page.get_by_role("radio", name="5,359.50").check()
    click(page, "Send these values")

    assert sent("phone")["value"]["total"] == Decimal("5359.50")


def test_a_mask_holds_in_the_fields_the_document_and_its_files(page, opened, sent):
    failure = with_parts("masked", inline("image/png", base64.b64decode(PIXEL)))
    opened({**failure, "schema": {**failure["schema"], "title": "private"}})
    # Within a longer word, the digits may be part of a random token or of a time.
    assert not re.search(r"Harbor|\b5,?359\b|HO-2291", page.content())
    assert page.request.get(page.url.partition("?")[0] + "/files/0").status == 404

    click(page, "Show the text")
    click(page, "Send these values")
    expect(page.get_by_role("alert")).to_contain_text("Choose or give a value")
    assert "Harbor" not in page.content()
    expect(page.locator("mark")).to_have_text(["3,746.25", "5,359.50"])
    page.get_by_role("radio", name="5,359.50").check()
    click(page, "Send these values")

    assert sent("masked")["value"] == {**KNOWN, "total": Decimal("5359.50")}


def test_a_part_is_listed_before_it_is_sent_and_afterwards(page, opened, sent):
    opened(blank("part"))
    page.get_by_text("Send only a part").click()
    expect(page.locator("#part dd")).to_have_text(["Harbor Office Supply"])
    click(page, "Send only these")
    assert sent("part", "partial-salvage")["salvage"] == {"supplier": "Harbor Office Supply"}

    follow(page, "part")
    expect(page.locator("#sent dd")).to_have_text(["Harbor Office Supply"])


def test_the_json_editor_keeps_right_to_left_texts_apart_and_sends_no_marks(page, opened, sent):
    value = {"שם": "חשבונית 7!", "count": "x"}
    schema = {"properties": {"count": {"type": "integer"}}}
    opened(output(json.dumps(value), schema=schema, id="hebrew", attempts=3))
    page.get_by_text("Edit as JSON").click()
    editor = page.get_by_label("Editor")
    assert '\u2068"שם"\u2069: \u2068"חשבונית 7!"\u2069,' in editor.input_value()

    editor.fill(editor.input_value().replace('"x"', "2,"))
    submit(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    expect(editor).to_be_focused()
    editor.fill(editor.input_value().replace("2,", "2"))
    press(page, "Control+Enter")

    assert sent("hebrew")["value"] == {**value, "count": 2}


def test_a_payment_of_unknown_outcome_takes_no_contradiction_and_no_key(site, page, opened, sent):
    opened({**TIMED_OUT, "id": "pay", "arguments": {"amount": 5}, "idempotency_key": "order-77"})
    expect(page.locator(".source")).to_contain_text("order-77")
    page.get_by_label("I checked").check()
    page.get_by_label("Amount").fill("6")
    press(page, "Control+Enter")
    expect(page.locator("#settle:not([data-sent])")).to_have_count(1)
    expect(button(page, "Close it")).to_be_disabled()
    with next_page(page):
        button(page, "Close it").evaluate("it => { it.disabled = false; it.click() }")
    expect(page.get_by_role("alert")).to_contain_text("would ignore your changes")
    follow(page, "Undo my changes")

    for result, ticked, refusal in [
        ("ch_1", True, "Take one of them back"),
        ("null", False, "Give"),
    ]:
        page.get_by_label("Result").fill(result)
        page.get_by_label("I checked").set_checked(ticked)
        click(page, "Send the result")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    page.get_by_label("Result").fill("Paid, reference ch_1")
    click(page, "Send the result")

    assert sent("pay")["value"] == "Paid, reference ch_1"
    assert site[0].read("repair") == []


def test_each_record_that_an_earlier_release_held_opens_and_can_be_sent(site, page):
    stack, console = site
    for record in on("human-review"):
        stack.produce(record.value, topic="human-review", headers=record.headers, partition=1)
    opened = []
    for record in (r for r in stack.read("human-review") if r.partition == 1):
        address = f"{console.url}/human-review/1/{record.offset}"
        eventually(lambda address=address: page.goto(address).ok)
        opened += [(address, record.json)] * ("proposal" in record.json)

    address, result = opened[0]
    page.goto(address)
    for doubt in page.locator(".doubt").all():
        doubt.locator(".option:has(b) input").last.check()
    click(page, "Send these values")
    expect(page.get_by_role("status")).to_contain_text("approved")
    assert result["proposal"] in [record.json["value"] for record in stack.read("repaired")]
