import pytest

from tests.console.browser import chromium, find_chromium
from tests.support.stack import Stack

OURS = ("http://127.0.0.1:", "https://127.0.0.1:", "chrome://", "chrome-extension://")
"""The last two are of the browser's own PDF viewer."""


@pytest.fixture(scope="module")
def site(bootstrap, tmp_path_factory, request):
    """One console for a module, with its SETTINGS. Each test brings records of its own."""
    with Stack(bootstrap, tmp_path_factory.mktemp("site")) as stack:
        stack.apply().configure(getattr(request.module, "SETTINGS", ""))
        yield stack, stack.console()


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open, no other test could run an event loop."""
    if not find_chromium():
        pytest.skip("No Chromium. Install it, for example with: apt-get install chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A test fails if its pages raise an error, break their own policy or load from outside."""
    context, faults = browser.new_context(ignore_https_errors=True), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith(OURS) or faults.append(r.url))
    yield page
    context.close()
    assert not faults
