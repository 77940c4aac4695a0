"""The agents trial's checker finds each way to be wrong, and only that one."""

import pytest

from tools.chaos.agents import check_ends


@pytest.mark.parametrize(
    ("charges", "ends", "expected"),
    [
        (["a"], [{"paid": "a"}, {"paid": "a"}], []),
        (["a"], [{"held": "reviewed"}], []),
        ([], [{"failed": "ToolFailed"}], []),
        (["a", "b"], [{"paid": "a"}, {"paid": "b"}], ["paid twice"]),
        ([], [], ["lost"]),
        ([], [{"paid": "a"}], ["unfounded"]),
        (["a"], [{"held": "unknown"}], ["unreviewed"]),
        (["a"], [{"failed": "ToolFailed"}], ["untold"]),
    ],
)
def test_the_checker(charges, ends, expected):
    books = {"o0": [{"id": name} for name in charges]}
    found = check_ends(["o0"], books, [{"order": "o0", **end} for end in ends], {"reviewed"})
    assert [way for way, orders in found.items() if orders] == expected
