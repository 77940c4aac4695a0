"""A slip of the hand does nothing, and an action covers what the person saw."""

import csv
import re
import time

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.browser import button, click, edit_json, follow, next_page, open_record, press
from tests.operations.samples import DRIFTED, HELD_CALL, TIMED_OUT, hold, named
from tests.support.commands import eventually, json_lines
from tests.support.records import output

pytestmark = pytest.mark.xdist_group("mistakes")


def resolutions(stack, prefix):
    found = (record.json for record in stack.read("repair-state"))
    return {r["id"]: r["action"] for r in found if r["id"].startswith(prefix)}


def dead_letters(site, schema, count, **options):
    """Their list, once the console has them all."""
    stack, console = site
    ids = (f"{schema}-{number}" for number in range(count))
    hold(stack, *named(output(schema_ref=schema), *ids), **options)
    path = f"/dead-letter?schema={schema}"
    eventually(lambda: f">{count:,} open record" in console.get(path)[1])
    return console.url + path


def form_at(address):
    """A client that has loaded the page, and the hidden fields of its forms."""
    client = httpx.Client(trust_env=False, timeout=60)
    fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', client.get(address).text)
    return client, dict(fields)


def finished(console, reply):
    path = reply.headers["location"]
    return eventually(lambda: "Finished" in (text := console.get(path)[1]) and text)


@pytest.mark.slow
def test_ticks_stay_on_their_records_while_the_list_changes(site, page):
    stack, console = site
    page.goto(dead_letters(site, "tick", 5))
    for name in ("tick-1", "tick-2", "tick-3"):
        page.get_by_label(f"Tick {name}").check()
    with next_page(page):
        page.get_by_label("Risk").select_option("HIGH")
    expect(page.get_by_text("No records match")).to_be_visible()
    stack.command(
        "dlq", "discard", "tick-0", "tick-1", "--yes", env={"XDG_CACHE_HOME": str(stack.folder)}
    )
    eventually(lambda: ">3 open records" in console.get("/dead-letter?schema=tick")[1])
    page.go_back()

    expect(page.get_by_label("Risk")).to_have_value("")
    expect(page.locator("tr:has([name=at]:checked) .id")).to_have_text(["tick-2", "tick-3"])
    expect(page.locator("#ticks")).to_contain_text("now unticked: 1")
    with page.expect_download() as download:
        button(page, "CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["id"].lstrip("'") for row in csv.DictReader(file)] == ["tick-2", "tick-3"]
    click(page, "Discard 2 ticked")
    expect(page.locator("#records a")).to_have_text(["tick-2", "tick-3"])
    page.get_by_label("Note").fill("old")
    press(page, "Enter")
    assert len(resolutions(stack, "tick")) == 2
    click(page, "Discard 2 records")
    expect(page.get_by_role("status")).to_have_text("Finished: 2 of 2")
    assert "tick-4" not in resolutions(stack, "tick")


@pytest.mark.slow
def test_a_slow_double_click_is_one_action(site, page):
    stack, console = site
    hold(stack, *named(DRIFTED, "double-1", "double-2"))
    # The page's clock and its animations stand still, however slow this machine is.
    page.clock.set_fixed_time(time.time())
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    open_record(page, console, "double-2")
    open_record(page, console, "double-1")
    place = button(page, "Reject").bounding_box()
    x, y = place["x"] + 10, place["y"] + 10

    with next_page(page):
        page.mouse.click(x, y)
    page.evaluate("for (const animation of document.getAnimations()) animation.currentTime = 400")
    page.mouse.click(x, y)

    assert page.locator("#settle[data-sent]").count() == 0
    expect(page.locator("h1")).to_contain_text("double-2")
    assert resolutions(stack, "double") == {"double-1": "reject"}


@pytest.mark.slow
def test_words_typed_outside_the_note_do_nothing(site, page):
    stack, console = site
    hold(stack, {**TIMED_OUT, "id": "stray-unknown"}, {**HELD_CALL, "id": "stray-refused"})
    hold(stack, {**TIMED_OUT, "id": "stray-spent", "idempotent": True, "attempts": 3})

    for name, typings in [
        ("stray-unknown", ["card was "]),
        ("stray-refused", ["card was\n", "order\n", "r ", "a \n", "fax\n"]),
        ("stray-spent", ["ra\n"]),  # It has nothing to approve.
    ]:
        open_record(page, console, name)
        for words in typings:
            press(page, "Escape")
            page.keyboard.type(words)
            assert page.locator("#settle:not([data-sent])").count() == 1, words

    assert resolutions(stack, "stray") == {}


@pytest.mark.slow
def test_a_call_of_unknown_outcome_offers_three_choices_and_is_repeated_only_once_checked(
    site, page
):
    stack, console = site
    hold(stack, *named(TIMED_OUT, "pay-again", "pay-done"))
    open_record(page, console, "pay-again")
    expect(page.locator(".choices .card")).to_have_count(3)

    page.get_by_label("Result").fill('{"paid": true}')
    page.get_by_label("I checked").check()
    click(page, "Call again")
    expect(page.get_by_role("alert")).to_contain_text("You typed a result")
    page.get_by_label("Result").fill("")
    click(page, "Call again")
    expect(page.get_by_role("alert")).to_contain_text("may already have taken effect")
    assert resolutions(stack, "pay") == {}

    page.get_by_label("I checked").check()
    page.get_by_label("Query").fill("early")
    click(page, "Call with the changed details")
    expect(page.get_by_role("status")).to_contain_text("pay-again was retried with new arguments")
    follow(page, "pay-again")
    expect(page.locator("#sent")).to_contain_text("early")
    open_record(page, console, "pay-done")
    page.get_by_label("Result").fill('{"paid": true}')
    click(page, "Send the result")
    expect(page.get_by_role("status")).to_contain_text("pay-done was marked as having taken effect")


@pytest.mark.slow
def test_typed_text_survives_leaving_the_page_and_losing_to_someone_else(site, page):
    stack, console = site
    hold(stack, {**DRIFTED, "id": "kept"})
    open_record(page, console, "kept")
    edit = edit_json(page, "481.65", "77.70")
    page.get_by_label("Note").fill("from the paper copy")

    open_record(page, console, "kept")
    expect(page.get_by_label("Editor")).to_have_value(edit)
    stack.command(
        "review", "reject", "kept", "--by", "bo", env={"XDG_CACHE_HOME": str(stack.folder)}
    )
    click(page, "Send these values")

    expect(page.get_by_role("alert")).to_contain_text("already rejected by bo")
    expect(page.get_by_label("Your edit")).to_have_value(edit)
    expect(page.get_by_label("Your note")).to_have_value("from the paper copy")


def test_a_form_is_refused_if_it_is_for_another_record_or_would_drop_an_edit(site):
    stack, console = site
    hold(stack, {**DRIFTED, "id": "bound"})
    listed = eventually(
        lambda: re.search(r'href="([^"?]+)\S*">bound<', console.get("/human-review")[1])
    )
    client, form = form_at(address := console.url + listed[1])

    def post(**fields):
        return client.post(address, data={**form, "action": "approve", **fields}).status_code

    assert (post(held_at="1.5"), post(edited='{"total": 1}')) == (409, 422)
    assert resolutions(stack, "bound") == {}
    assert (post(), post(), post(action="reject")) == (303, 303, 409)


@pytest.mark.slow
def test_a_bulk_action_covers_the_records_of_its_dry_run_although_time_has_passed(site):
    stack, console = site
    held_at = time.time() - 3600
    listing = dead_letters(site, "aging", 3, timestamp=int(held_at * 1000))

    def dry_run():
        """With a period that the records are about to leave."""
        since = f"{time.time() - held_at + 1.5:.1f}s"
        address = listing.replace("?", f"/bulk?action=discard&since={since}&")
        client, form = form_at(address)
        return "Discard 3 records?" in client.get(address).text and (address, client, form)

    address, client, form = eventually(dry_run)
    hold(stack, output(schema_ref="aging", id="aging-later"))
    # The list is watched, since the console keeps only so many dry runs.
    eventually(lambda: ">1 open record" in client.get(address.replace("/bulk", "")).text)
    assert "Discard 1 record?" in client.get(address).text

    assert "Finished: 3 of 3" in finished(console, client.post(address, data=form))
    assert sorted(resolutions(stack, "aging")) == ["aging-0", "aging-1", "aging-2"]
    assert client.post(address, data=form | {"dry_run": ""}).status_code == 409


@pytest.mark.slow
def test_overlapping_jobs_each_count_their_own_and_a_second_confirm_starts_none(site):
    _, console = site
    address = dead_letters(site, "overlap", 1200).replace("?", "/bulk?action=discard&")
    (one, first), (other, second) = form_at(address), form_at(address)
    assert "This is a sample: " in one.get(address).text

    replies = [one.post(address, data=first), other.post(address, data=second)]
    assert one.post(address, data=first).headers["location"] == replies[0].headers["location"]

    pages = [finished(console, reply).replace(",", "") for reply in replies]
    done = [int(re.search(r"Finished: (\d+) of 1200", text)[1]) for text in pages]
    left = [sum(map(int, re.findall(r"(\d+)</strong> (?:more )?left", text))) for text in pages]
    assert (sum(done), left) == (1200, done[::-1])


@pytest.mark.slow
def test_a_job_is_stopped_by_keyboard_while_its_figures_change(site, page):
    page.goto(dead_letters(site, "slow", 100).replace("?", "/bulk?action=discard&"))
    page.get_by_label("Records a second").fill("2")
    click(page, "Discard 100 records")
    expect(button(page, "Stop")).to_be_visible()
    press(page, "s")
    count = page.get_by_role("status")
    expect(count).not_to_have_text(count.inner_text())

    press(page, "Enter")

    expect(count).to_contain_text("Stopped")
    expect(count).to_have_text(f"Stopped: {len(resolutions(site[0], 'slow'))} of 100")


@pytest.mark.slow
def test_a_second_reviewer_sees_what_became_of_a_copy_and_can_only_close_it(site, page):
    stack, console = site
    hold(stack, *named(TIMED_OUT, "copied", "copied"))
    listed = json_lines(stack.command("review", "list", "--id", "copied", "--json"))
    first, second = (row["position"] for row in listed)
    path = f"/human-review/0/{second.rpartition('-')[2]}"
    eventually(lambda: "Call again" in console.get(path)[1])
    client, fields = form_at(address := console.url + path)
    stack.command("review", "edit", first, "--result", "--file", "-", "--by", "ada", stdin="1")

    late = client.post(address, data=fields | {"action": "retry", "checked": "yes"})
    assert late.status_code == 422
    page.goto(address)
    expect(page.locator("#copy")).to_contain_text("having taken effect by ada")
    expect(button(page, "Call again")).to_have_count(0)
    click(page, "Close this copy")
    assert "copied" not in {record.header("mendgate-id") for record in stack.read("repair")}
    assert resolutions(stack, "copied") == {"copied": "reject"}
