"""What a mask withholds stays withheld, and a session that was signed out stays so."""

import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.browser import (
    TOKEN,
    TOKENS,
    VIEWER_TOKEN,
    button,
    click,
    follow,
    open_record,
    sign_in,
)
from tests.operations.samples import CARD, DRIFTED, MASKING, PRIVATE, hold
from tests.support.commands import eventually
from tools.broker.node import free_port

SETTINGS = TOKENS + MASKING
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    client_max_body_size 16m;
    location / {{
      proxy_pass {console};
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
    }}
  }}
}}
"""

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("privacy")]


def status_with(cookies, console):
    jar = {cookie["name"]: cookie["value"] for cookie in cookies}
    return httpx.get(console.url, cookies=jar, trust_env=False, timeout=60).status_code


def reveals(stack):
    return [r.json["revealed_by"] for r in stack.read("repair-audit") if r.json["rule"] == "reveal"]


def test_free_text_is_shown_only_to_an_operator_who_asks_and_the_audit_says_so(site, page):
    stack, console = site
    hold(stack, {**PRIVATE, "id": "private"})
    page.goto(console.url)
    sign_in(page)
    open_record(page, console, "private")
    record = page.url
    assert "Lyon" not in page.content()

    click(page, "Show the text")
    expect(page.get_by_text("It was made with [masked] in Lyon").first).to_be_visible()
    assert reveals(stack) == ["bo"]
    page.get_by_label("Total").fill("5")
    page.get_by_label("Note").fill("the holder is Ramona")
    click(page, "Send these values")
    expect(page.get_by_role("status")).to_contain_text("private was edited")
    assert stack.read("repaired")[-1].json["value"]["memo"] == f"paid by {CARD} today"
    page.goto(f"{console.url}/trace?id=private")
    click(page, "Show the text")
    expect(page.locator(".steps")).to_contain_text("the holder is Ramona")
    assert reveals(stack) == ["bo", "bo"]

    click(page, "Sign out")
    sign_in(page, VIEWER_TOKEN)
    pages = ["", "/export.csv", "/export.jsonl"]
    pages = [f"{console.url}/human-review{path}?state=resolved" for path in pages]
    for address in (record, f"{console.url}/trace?id=private", *pages):
        text = page.request.get(address).text()
        assert "[withheld]" in text
        assert not [
            word for word in ("Lyon", "Ramona", "1111 1234", "Show the text") if word in text
        ]
    assert "No records match" in page.request.get(f"{pages[0]}&q=Lyon").text()
    form = {"csrf": page.locator("[name=csrf]").first.input_value(), "action": "reveal"}
    assert page.request.post(record, form=form).status == 403
    (index,) = stack.folder.glob("mendgate/*.sqlite")
    assert not [word for word in (b"lyon", b"ramona") if word in index.read_bytes().lower()]


def test_a_sign_in_that_ends_returns_to_the_record_with_its_text(site, page):
    stack, console = site
    hold(stack, {**DRIFTED, "id": "interrupted"})
    page.goto(console.url)
    sign_in(page)
    open_record(page, console, "interrupted")
    page.get_by_role("textbox", name="Total").fill("3")
    page.get_by_label("Note").fill("half done")
    page.context.clear_cookies()

    click(page, "Send these values")
    expect(page.get_by_role("alert")).to_contain_text("your action was not applied")
    sign_in(page)

    expect(page.get_by_role("textbox", name="Total")).to_have_value("3")
    expect(page.get_by_label("Note")).to_have_value("half done")


def test_a_sign_in_works_after_another_tab_has_got_its_own_token(site, page):
    _, console = site
    page.goto(console.url)
    other = httpx.get(f"{console.url}/sign-in", trust_env=False).cookies
    page.context.add_cookies([{"name": n, "value": other[n], "url": console.url} for n in other])

    sign_in(page)

    for elsewhere in (
        {},
        {"Origin": "http://other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Origin": console.url},
    ):
        form = {"token": TOKEN, "csrf": "guessed"}
        sent = httpx.post(f"{console.url}/sign-in", data=form, headers=elsewhere, trust_env=False)
        assert sent.status_code == 403


def test_a_copy_of_the_cookie_ends_with_the_sign_out_on_every_console(site, page, tmp_path):
    stack, console = site
    page.goto(console.url)
    sign_in(page)
    copy = page.context.cookies()
    assert status_with(copy, console) == 200

    click(page, "Sign out")
    sign_in(page)

    restarted = stack.console(env={"XDG_CACHE_HOME": str(tmp_path)})
    assert [status_with(copy, one) for one in (console, restarted)] == [303, 303]
    assert status_with(page.context.cookies(), restarted) == 200


@contextmanager
def nginx(folder, console):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        pytest.skip("No nginx. Install it, for example with: apt-get install nginx")
    port = free_port()
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(NGINX.format(port=port, console=console.url))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            eventually(lambda: (folder / "nginx.pid").exists() or proxy.poll() is not None)
            yield f"https://127.0.0.1:{port}"
        finally:
            proxy.terminate()


def test_behind_a_proxy_with_tls_cookies_are_secure_and_actions_work(site, page, tmp_path):
    stack, console = site
    hold(stack, {**DRIFTED, "id": "proxied"})
    with nginx(tmp_path, console) as url:
        page.goto(f"{url}/human-review")
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        sign_in(page)
        copy = page.context.cookies()
        assert [(c["secure"], c["httpOnly"]) for c in copy] == [(True, True)] * 2

        eventually(lambda: page.reload() and page.get_by_text("proxied").count())
        follow(page, "proxied")
        click(page, "Reject")
        expect(page.get_by_role("status")).to_contain_text("proxied was rejected by bo")
        assert page.url.startswith(url)
        click(page, "Sign out")
        expect(button(page, "Sign in")).to_be_visible()

    assert [cookie["name"][:13] for cookie in page.context.cookies()] == ["mendgate_csrf"]
    assert status_with(copy, console) == 303
