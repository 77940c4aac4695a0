"""Chromium, and the tokens that its users sign in with."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

TOKEN, VIEWER_TOKEN = "a" * 20, "v" * 20
TOKENS = f'[console]\ntokens = {{bo = "{TOKEN}"}}\nviewer_tokens = {{cy = "{VIEWER_TOKEN}"}}\n'

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)
