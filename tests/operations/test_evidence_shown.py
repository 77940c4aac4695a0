"""The evidence of a held record, as an operator sees it."""

import pytest

from tests.console.documents import PIXEL, TEXT, blank, with_parts
from tests.operations.samples import hold
from tests.support.evidence import DISPUTED


def test_show_gives_both_readings_and_their_places_in_the_source(stack):
    hold(stack.apply(), DISPUTED)
    shown = stack.command("review", "show", "disputed").stdout
    for part in ("first reading: 418.65", "second reading: 18.65", "says: Payable 418.65"):
        assert part in shown


def test_show_prints_a_document_with_its_lines_and_no_base64(stack):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}
    hold(stack.apply(), with_parts("bill", image))
    shown = stack.command("review", "show", "bill").stdout

    assert {*map(str.strip, shown.splitlines())} >= {*TEXT.splitlines()[1:]}
    assert ("1 file" in shown, PIXEL in shown) == (True, False)


@pytest.mark.slow
def test_approve_asks_before_it_sends_a_salvage_in_place_of_a_value(stack):
    hold(stack.apply(), blank("one"), blank("two"))

    asked = stack.command("review", "approve", "one", stdin="n\n", status=1)
    assert ("only the salvage" in asked.stderr, stack.read("partial-salvage")) == (True, [])
    stack.command("review", "approve", "one", stdin="y\n")
    stack.command("review", "approve", "two", "--salvage")
    assert len(stack.read("partial-salvage")) == 2
