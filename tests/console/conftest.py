import pytest

from tests.console.browser import chromium, find_chromium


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
    context, faults = browser.new_context(), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    context.close()
    assert not faults
