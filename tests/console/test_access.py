"""Who may look and who may act, asked of a real console on loopback."""

import httpx
import pytest

from tests.console.browser import TOKEN, TOKENS, VIEWER_TOKEN, csrf_of, printed_link
from tests.operations.samples import DRIFTED, hold, named
from tests.support.commands import mendgate
from tools.broker.node import free_port

RECORD = "/human-review/0/0"
PROXY = '[console]\nuser_header = "X-User"\noperators = ["bo"]\ntrusted_proxies = ["{}"]\n'


def visitor(console, **headers):
    client = httpx.Client(base_url=console.url, headers=headers, trust_env=False, timeout=60)
    client.get("/sign-in")
    return client


def post(client, path=RECORD, headers=None, **form):
    form = {"csrf": csrf_of(client), "action": "reject", **form}
    return client.post(path, data=form, headers=headers).status_code


def resolvers(stack):
    return [record.json["by"] for record in stack.read("repair-state")]


def test_it_will_not_listen_beyond_loopback_without_authentication(tmp_path):
    done = mendgate("console", "--host", "0.0.0.0", cwd=tmp_path, status=1)

    assert "console.tokens" in done.stderr


@pytest.mark.slow
def test_by_default_only_the_printed_link_lets_someone_in(stack):
    hold(stack.apply(), DRIFTED)
    port = free_port()
    own = {"MENDGATE_OPERATIONS__USER": "ada", "XDG_CACHE_HOME": str(stack.folder)}
    console = stack.spawn("console", "--port", port, env=own, port=port).ready()
    console.url = f"http://127.0.0.1:{port}"
    client = visitor(console)

    assert client.get("/sign-in?token=wrong").status_code == 401
    assert client.get(RECORD).headers["location"].startswith("/sign-in")
    post(client)
    assert resolvers(stack) == []
    assert client.get(printed_link(console)).headers["location"] == "/"
    post(client)
    assert resolvers(stack) == ["ada"]


def test_other_sites_can_neither_read_nor_act(stack):
    hold(stack.apply(), DRIFTED)
    client = visitor(stack.console())

    assert client.get(RECORD, headers={"Host": "elsewhere.example"}).status_code == 421
    assert post(client, csrf="guessed") == 403
    assert post(client, headers={"Origin": "http://elsewhere.example"}) == 403
    assert post(client, headers={"Sec-Fetch-Site": "same-site"}) == 403
    assert resolvers(stack) == []
    assert post(client) == 303
    assert resolvers(stack) == ["ada"]


@pytest.mark.slow
def test_only_an_operators_token_acts(stack):
    hold(stack.apply(), DRIFTED)
    stack.configure(TOKENS)
    client = visitor(stack.console())

    assert post(client, "/sign-in", token="w" * 20) >= 400
    for path in ("/", RECORD, "/human-review/export.csv", "/trace?id=human-review-0-0"):
        assert client.get(path).headers["location"].startswith("/sign-in")
    post(client)
    post(client, "/sign-in", token=VIEWER_TOKEN)
    assert client.get(RECORD).status_code == 200
    assert post(client) == post(client, "/human-review/bulk?action=reject") == 403
    assert resolvers(stack) == []
    post(client, "/sign-in", token=TOKEN)
    assert post(client) == 303
    assert resolvers(stack) == ["bo"]


@pytest.mark.parametrize(
    ("proxy", "statuses", "resolved"),
    [("127.0.0.1", [401, 403, 303], ["bo"]), ("192.0.2.0/24", [401, 401, 401], [])],
)
def test_a_user_header_is_believed_only_from_the_proxy(stack, proxy, statuses, resolved):
    hold(stack.apply(), DRIFTED)
    stack.configure(PROXY.format(proxy))
    client = visitor(stack.console())

    names = [{}, {"X-User": "cy"}, {"X-User": "bo"}]
    assert [post(client, headers=name) for name in names] == statuses
    assert resolvers(stack) == resolved


def test_tabs_that_open_at_once_behind_a_proxy_can_all_act(stack):
    hold(stack.apply(), *named(DRIFTED, "a", "b"))
    stack.configure(PROXY.format("127.0.0.1"))
    console = stack.console()
    browser = visitor(console, **{"X-User": "bo"})
    tabs = [visitor(console, **{"X-User": "bo"}) for _ in range(2)]
    for tab in tabs:
        browser.cookies.update(tab.cookies)

    for offset, tab in enumerate(tabs):
        assert post(browser, f"/human-review/0/{offset}", csrf=csrf_of(tab)) == 303
    assert resolvers(stack) == ["bo", "bo"]
    assert "set-cookie" not in browser.get("/").headers


def test_an_address_that_names_nothing_gets_a_message(stack):
    client = visitor(stack.apply().console())

    for path, status, message in [
        ("/nowhere", 404, "no such page"),
        ("/human-review/0/99", 404, "no such record"),
        (f"/human-review/0/{10**30}", 404, "no such record"),
        ("/dead-letter?since=yesterdayish", 400, "is no time"),
        ("/dead-letter?reason=UNKOWN_SCHEMA", 400, "UNKNOWN_SCHEMA"),
        ("/dead-letter/bulk?action=approve", 400, "no action"),
    ]:
        reply = client.get(path)
        assert (reply.status_code, message in reply.text) == (status, True), path
