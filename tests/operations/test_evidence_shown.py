"""The evidence of a held record, as an operator sees it."""

from tests.operations.samples import hold
from tests.support.evidence import DISPUTED


def test_show_gives_both_readings_and_their_places_in_the_source(stack):
    hold(stack.apply(), DISPUTED)
    shown = stack.command("review", "show", "disputed").stdout
    for part in ("first reading: 418.65", "second reading: 18.65", "says: Payable 418.65"):
        assert part in shown
