"""A person who is limited to recipients, against every route of a real console."""

import re
import time
from unittest.mock import MagicMock

import pytest
from playwright.sync_api import expect
from pydantic import ValidationError

from mendgate.console.app import create_app
from mendgate.settings.operations import Console
from tests.console.browser import TOKEN, button, click, csrf_of, link, open_record, sign_in
from tests.console.documents import BILL, PDF, inline, with_parts
from tests.console.test_access import post, visitor
from tests.operations.samples import DRIFTED, UNKNOWN, held, hold, named, plan
from tests.support.commands import eventually
from tests.support.records import BAD_ENUM, GOOD, INVOICE, VALUE, output

SETTINGS = f"""
[policy.schemas]
invoice.recipient = "Billing"
zebra.recipient = "zebra-ward"

[console]
user_header = "X-User"
group_header = "X-Groups"
trusted_proxies = ["127.0.0.1"]
operators = ["*"]
tokens.bo = "{TOKEN}"
token_recipients.bo = ["billing"]
tokens.di = "{TOKEN}-di"
token_recipients.di = []
user_recipients = {{ root = ["*"], Ana = ["billing"] }}
group_recipients = {{ clerks = ["billing"], nurses = ["zebra-ward"] }}
"""
POLICY = {"schemas": {"invoice": {"recipient": "Billing"}, "zebra": {"recipient": "zebra-ward"}}}
THEIRS = "/human-review/0/0"
"""All of the other team's records have the word zebra in them."""

RECORD = "/{queue}/{partition:int}/{offset:int}"
NOT_FOUND = object()
# For each route, addresses, each with what shows only to a person who has no limit.
COVERED = {
    "GET /": {"/": "zebra", "/?span=1h": r'count human-review">[3-9]'},
    "GET /trace": {
        "/trace?id=scan": NOT_FOUND,
        "/trace?id=human-review-0-0": NOT_FOUND,
        "/trace?id=repair-audit-0-0": NOT_FOUND,
        "/trace?id=shared": "zebra",
    },
    "POST /trace": {"/trace?id=scan": NOT_FOUND, "/trace?id=shared": "zebra"},
    "GET /insights": {"/insights": "zebra", "/insights?by=model&recipient=zebra-ward": "m-zebra"},
    "GET /insights/failures": {"/insights/failures": "scan"},
    "GET /insights/suggestions": {"/insights/suggestions": "zebra"},
    "GET /insights/export.{format}": {"/insights/export.csv": "zebra"},
    "GET /jobs/{job}": {"/jobs/{job}": NOT_FOUND},
    "POST /jobs/{job}": {"/jobs/{job}": NOT_FOUND},
    "GET /{queue}": {
        "/human-review": "zebra",
        "/dead-letter": "zebra",
        "/human-review?q=harbor": "scan",
        "/human-review?recipient=zebra-ward": "scan",
        "/human-review?state=resolved": "closed",
        "/human-review?q=nothing&settled=human-review-0-1": "closed",
    },
    "GET /{queue}/ticked": {"/human-review/ticked?at=human-review-0-0": "human-review-0-0"},
    "GET /{queue}/export.{format}": {
        "/human-review/export.jsonl": "zebra",
        "/human-review/export.csv?at=human-review-0-0": "zebra",
    },
    "GET /{queue}/bulk": {
        "/human-review/bulk?action=reject": "zebra",
        "/human-review/bulk?action=reject&at=human-review-0-0": "zebra",
    },
    "POST /{queue}/bulk": {},  # A test of its own, since it needs a dry run.
    f"GET {RECORD}": {THEIRS: NOT_FOUND, "/human-review/0/3": r"human-review/0/2\b"},
    f"GET {RECORD}/files/{{number:int}}": {f"{THEIRS}/files/0": NOT_FOUND},
    f"POST {RECORD}": {THEIRS: NOT_FOUND},
    f"POST {RECORD}/check": {f"{THEIRS}/check": NOT_FOUND},
}
WITHOUT_RECORDS = {
    *("GET /healthz", "GET /readyz", "GET /static", "GET /{rest:path}"),
    *("GET /sign-in", "POST /sign-in", "POST /sign-out"),
    "GET /metrics",  # Two totals for a scraper, which has no name.
}


@pytest.fixture(scope="module")
def teams(site):
    """The console, a visitor with no limit, and a job that they ran on the other team's record."""
    stack, console = site
    zebra = {"schema": BILL | {"title": "zebra"}, "model": "m-zebra"}
    scan = with_parts("scan", inline("application/pdf", PDF)) | zebra
    today = {"now": time.time() - 60, **POLICY}
    hold(stack, *named(scan, "scan", "closed", "shared"), **today)
    hold(stack, *named(DRIFTED, "shared", "own"), UNKNOWN | {"schema_ref": "zebra"}, **today)
    for n in range(3):  # Enough for a suggestion.
        failure = output(BAD_ENUM, schema=INVOICE | {"title": "zebra"}, id=f"z{n}", risk="HIGH")
        hold(stack, failure, **today)
        entry = plan(held(failure, **POLICY), "edit", edited=VALUE, now=time.time()).records[-2]
        stack.produce(entry.value, topic="repair-audit")
    root = visitor(console, **{"X-User": "root"})
    eventually(lambda: "zebra" in root.get("/insights/suggestions").text)
    eventually(lambda: root.get("/human-review/0/7").status_code == 200)
    eventually(lambda: root.get("/dead-letter/0/0").status_code == 200)
    return console, root, bulk(root, "/human-review/bulk?action=reject&at=human-review-0-1")


def bulk(client, address):
    """The id of the job, once it has ended."""
    job = re.search(r'name="dry_run" value="(\w+)"', client.get(address).text)[1]
    assert post(client, address, dry_run=job) == 303
    eventually(lambda: "Finished" in client.get(f"/jobs/{job}").text)
    return job


def test_every_route_is_covered_here():
    routes = create_app(MagicMock()).routes
    found = {
        f"{verb} {route.path}"
        for route in routes
        for verb in getattr(route, "methods", {"GET"}) - {"HEAD"}
    }

    assert found == COVERED.keys() | WITHOUT_RECORDS


@pytest.mark.parametrize("route", [route for route in COVERED if COVERED[route]])
def test_no_route_shows_another_teams_records(teams, route):
    console, root, job = teams
    ana = visitor(console, **{"X-User": "ana"})

    for address, sign in COVERED[route].items():

        def ask(client, address=address):
            form = {"csrf": csrf_of(client), "action": "reveal"}
            url = address.format(job=job)
            return client.post(url, data=form) if route.startswith("POST") else client.get(url)

        whole, limited = ask(root), ask(ana)
        assert "zebra" not in limited.text or "zebra" in address, address
        if sign is NOT_FOUND:
            assert (whole.status_code != 404, limited.status_code) == (True, 404), address
        else:
            assert (whole.status_code, limited.status_code) == (200, 200), address
            assert re.search(sign, whole.text) and not re.search(sign, limited.text), address


def test_a_trace_has_all_the_steps_of_ones_own_failure(site, teams):
    first = output(BAD_ENUM, id="retried", prompt="Invoice A-7, 418.65 EUR")
    attempt = {"history": [{"model_response": GOOD}]}
    hold(site[0], first | {"risk": "LOW"}, first | attempt | {"risk": "HIGH"}, **POLICY)
    ana, root = visitor(teams[0], **{"X-User": "ana"}), teams[1]

    def decisions(client):
        return client.get("/trace?id=retried").text.count('<time class="soft">rule')

    eventually(lambda: decisions(root) == 2)
    assert decisions(ana) == 2


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ([("X-Groups", "staff, Nurses")], 200),
        ([("X-Groups", "clerks")], 404),
        ([("X-Groups", "staff")], 403),
        ([], 403),
        ([("X-Groups", "clerks"), ("X-Groups", "nurses")], 403),
    ],
)
def test_a_proxys_user_has_the_recipients_of_their_groups(teams, headers, status):
    client = visitor(teams[0])
    assert client.get(THEIRS, headers=[("X-User", "cy"), *headers]).status_code == status


def test_a_group_header_counts_only_beside_a_user_header(teams):
    client = visitor(teams[0], **{"X-Groups": "nurses"})

    assert client.get(THEIRS).headers["location"].startswith("/sign-in")
    post(client, "/sign-in", token=TOKEN)
    assert client.get(THEIRS).status_code == 404


def test_a_token_with_no_recipient_sees_nothing_and_can_sign_out(teams):
    client = visitor(teams[0])
    post(client, "/sign-in", token=f"{TOKEN}-di")

    assert client.get("/").status_code == 403
    assert post(client, "/sign-out") == 303
    assert client.get("/").headers["location"].startswith("/sign-in")


@pytest.mark.slow
def test_a_bulk_action_covers_only_ones_own_records(stack):
    theirs = DRIFTED | {"schema": INVOICE | {"title": "zebra"}, "id": "theirs"}
    hold(stack.apply(), theirs, *named(DRIFTED, "own"), **POLICY)
    stack.configure(SETTINGS)
    console, address = stack.console(), "/human-review/bulk?action=reject"
    nurse, clerk = (
        visitor(console, **{"X-User": "cy", "X-Groups": g}) for g in ("nurses", "clerks")
    )
    before_the_move = re.search(r'name="dry_run" value="(\w+)"', nurse.get(address).text)[1]

    assert post(clerk, address, dry_run=before_the_move) == 409
    assert post(clerk, THEIRS) == 404
    job = bulk(clerk, address)
    assert nurse.get(f"/jobs/{job}").status_code == 404
    assert [record.json["id"] for record in stack.read("repair-state")] == ["own"]


@pytest.mark.slow
def test_a_limited_token_works_through_its_own_queue(stack, page):
    theirs = DRIFTED | {"schema": INVOICE | {"title": "zebra"}, "id": "theirs"}
    hold(stack.apply(), theirs, *named(DRIFTED, "own"), **POLICY)
    stack.configure(SETTINGS)
    console = stack.console()
    page.goto(console.url)
    sign_in(page)

    expect(page.locator(".who")).to_contain_text("billing")
    expect(page.get_by_text("Only failures that were held for billing")).to_be_visible()
    open_record(page, console, "own")
    click(page, "Reject")
    expect(button(page, "Reject")).to_have_count(0)
    expect(link(page, "theirs")).to_have_count(0)
    assert page.goto(console.url + THEIRS).status == 404
    expect(page.get_by_role("alert")).to_contain_text("held for another team")
    assert page.goto(f"{console.url}/trace?id=theirs").status == 404
    expect(page.get_by_text("No failure of yours has that id")).to_be_visible()


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"tokens": {"bo": TOKEN}, "token_recipients": {"boo": ["billing"]}}, "has no token"),
        ({"user_recipients": {"bo": ["billing"]}}, "need user_header"),
        ({"group_recipients": {"clerks": ["billing"]}}, "need each other"),
    ],
)
def test_a_limit_that_could_reach_nobody_is_refused(given, why):
    with pytest.raises(ValidationError, match=why):
        Console(**given)
