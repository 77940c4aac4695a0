"""Chromium, and the tokens that its users sign in with."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.commands import eventually

TOKEN, VIEWER_TOKEN = "a" * 20, "v" * 20
TOKENS = f'[console]\ntokens = {{bo = "{TOKEN}"}}\nviewer_tokens = {{cy = "{VIEWER_TOKEN}"}}\n'
SIGN_IN = {"MENDGATE_CONSOLE__SIGN_IN": "true"}

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


expect.set_options(timeout=30_000)


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)


def button(page, name):
    return page.get_by_role("button", name=name)


def open_record(page, console, name, queue="human-review"):
    """It waits for the index to have the record."""
    eventually(lambda: page.goto(f"{console.url}/{queue}") and link(page, name).count())
    follow(page, name)
    expect(page.locator("h1")).to_contain_text(name)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


@contextmanager
def next_page(page):
    """The block leads to another page, and ends once that has its styles and has run its scripts.

    An `expect` of its text is met sooner, when no script would yet hear what is typed.
    """
    page.wait_for_load_state()
    with page.expect_event("load"):
        yield


def follow(page, name):
    with next_page(page):
        link(page, name).click()


def submit(page, *keys):
    """Keys that lead to another page."""
    with next_page(page):
        press(page, *keys)


def press(page, *keys):
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def click(page, name):
    """From elsewhere, as a hand would, so that it is not taken for half of a double click."""
    with next_page(page):
        page.mouse.move(0, 0)
        button(page, name).click()


def edit_json(page, old, new):
    page.get_by_text("Edit as JSON").click()
    text = page.get_by_label("Editor").input_value().replace(old, new)
    page.get_by_label("Editor").fill(text)
    return text


def csrf_of(client):
    """The token that a page's forms would carry, for an httpx client that has loaded one."""
    return next(token for name, token in client.cookies.items() if "csrf" in name)


def printed_link(console):
    return eventually(lambda: re.search(r"http://\S+", console.log))[0]


def sign_in(page, token=TOKEN):
    page.get_by_label("Your token").fill(token)
    submit(page, "Enter")
    expect(button(page, "Sign out")).to_be_visible()
