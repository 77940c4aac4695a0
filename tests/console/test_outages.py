"""When Kafka stops or freezes, the console says soon what it knows, and later what happened."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from mendgate.errors import UnavailableError
from mendgate.kafka import offsets
from mendgate.kafka.cluster import Cluster
from tests.console.browser import TOKENS, click, edit_json, follow, open_record, sign_in, submit
from tests.operations.interrupting import freezing
from tests.operations.samples import DRIFTED, UNKNOWN, hold
from tests.support.commands import eventually
from tests.support.freezing import freeze
from tests.support.stack import Stack

pytestmark = [pytest.mark.kafka, pytest.mark.slow, pytest.mark.xdist_group("console-outages")]


@pytest.fixture
def stack(node, tmp_path):
    with Stack(node.bootstrap, tmp_path) as stack:
        try:
            yield stack.apply(1)
        finally:
            thaw(node)


def thaw(node):
    node.process.send_signal(signal.SIGCONT)


@contextmanager
def stopped(node):
    node.kill()
    try:
        yield
    finally:
        node.launch()
        node.wait_until_up()


@pytest.mark.parametrize("killed", [False, True], ids=["thawed", "killed"])
def test_a_bulk_action_says_how_many_more_may_be_done_and_then_how_many_were(
    stack, node, page, killed
):
    hold(stack, *[UNKNOWN] * 2000)
    page.goto(stack.console(env=freezing(stack, node, 3)).url + "/dead-letter/bulk?action=discard")
    click(page, "Discard 2,000 records")

    expect(page.get_by_role("alert")).to_contain_text("Up to 500 more may be done")
    expect(page.get_by_role("status")).to_have_text("Waiting for Kafka: 1,000 of 2,000")
    submit(page, "s", "Enter")
    if killed:
        with stopped(node):
            expect(page.get_by_role("alert")).to_contain_text("Up to 500 more may be done")
    thaw(node)

    expect(page.get_by_role("status")).to_contain_text("Stopped", timeout=120_000)
    done = len(stack.read("repair-state"))
    assert done in ((1000,) if killed else (1000, 1500))
    expect(page.get_by_role("status")).to_have_text(f"Stopped: {done:,} of 2,000")


def test_one_action_may_have_been_applied_and_then_the_page_tells(stack, node, page):
    hold(stack, {**DRIFTED, "id": "frozen"})
    open_record(page, stack.console(env=freezing(stack, node, 1)), "frozen")
    page.get_by_label("Note").fill("looks right")

    page.get_by_role("radio", name="481.65").check()
    click(page, "Send these values")

    expect(page.get_by_role("alert")).to_contain_text("This may have been applied")
    expect(page.get_by_label("Your note")).to_have_value("looks right")
    thaw(node)
    expect(page.get_by_role("alert")).to_contain_text("It was", timeout=120_000)
    told = page.get_by_role("alert").inner_text().startswith("It was applied")
    assert len(stack.read("repaired")) == told


def test_an_action_that_was_said_not_to_be_applied_stays_so_when_kafka_is_back(stack, node, page):
    hold(stack, {**DRIFTED, "id": "early"})
    console = stack.console(env=freezing(stack, node, 1, "flush"))
    open_record(page, console, "early")

    page.get_by_role("radio", name="481.65").check()
    click(page, "Send these values")

    expect(page.get_by_role("alert")).to_contain_text("Your action was not applied")
    thaw(node)
    eventually(lambda: console.get("/human-review/0/0")[0] == 200)
    follow(page, "Back to the page")
    click(page, "Reject")
    expect(page.get_by_role("status")).to_contain_text("early was rejected")
    assert stack.read("repaired") == []


def test_a_frozen_broker_gives_an_error_and_no_offset(stack, node, monkeypatch):
    cluster, partition = Cluster(stack.settings()), (f"{stack.prefix}repair-state", 0)
    assert offsets.offsets(cluster, [partition], "end") == {partition: 0}
    monkeypatch.setattr(offsets, "REQUEST_SECONDS", 0.5)
    freeze(node.process.pid)

    with pytest.raises(UnavailableError):
        offsets.offsets(cluster, [partition], "end")


def test_a_command_says_that_it_may_have_been_applied(stack, node):
    hold(stack, {**DRIFTED, "id": "frozen"})
    env = freezing(stack, node, 1) | {"XDG_CACHE_HOME": str(stack.folder)}

    done = stack.command("review", "approve", "frozen", env=env, status=1, process=True)

    assert "This may have been applied" in done.stderr


def test_in_an_outage_pages_fail_at_once_and_typed_text_is_kept(stack, node, page):
    hold(stack, {**DRIFTED, "id": "down"})
    stack.configure(TOKENS)
    console = stack.console()
    page.goto(console.url)
    sign_in(page)
    open_record(page, console, "down")
    edit = edit_json(page, "481.65", "77.70")
    jar = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}

    def get(path, wait=15):
        return httpx.get(console.url + path, cookies=jar, trust_env=False, timeout=wait).status_code

    with stopped(node), ThreadPoolExecutor(6) as pool:
        paths = ["/human-review/0/0"] * 4 + ["/human-review/export.csv", "/trace?id=down"]
        assert list(pool.map(get, paths)) == [503] * 6
        click(page, "Send these values")
        expect(page.get_by_role("alert")).to_contain_text("Your action was not applied")
        expect(page.get_by_label("Your edit")).to_have_value(edit)
    eventually(lambda: get("/human-review/0/0", wait=60) == 200)

    follow(page, "Back to the page")
    expect(page.get_by_label("Editor")).to_have_value(edit)
    assert stack.read("repaired") == []


def test_a_sign_out_in_an_outage_counts_at_once_and_reaches_kafka_later(stack, node, page):
    stack.configure(TOKENS)
    console = stack.console()
    page.goto(console.url)
    sign_in(page)
    jar = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    freeze(node.process.pid)

    click(page, "Sign out")

    expect(page.get_by_text("You are signed out of this console")).to_be_visible()
    assert httpx.get(console.url, cookies=jar, trust_env=False, timeout=60).status_code == 303
    thaw(node)
    assert "signed_out" in stack.wait_for(1, "repair-state")[0].json
