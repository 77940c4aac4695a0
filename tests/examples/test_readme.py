"""The README's Python, run as it stands."""

import re
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock

import pytest

import mendgate

README = (Path(__file__).parents[2] / "README.md").read_text()
REPAIR, GUARD = re.findall(r"(?s)```python\n(.*?)```", README)


def test_repair_prints_what_its_comments_say(capsys):
    exec(REPAIR, {"llm": Mock(**{"chat.completions.create.return_value": '{"total": 418.60}'})})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", REPAIR)


@pytest.mark.slow
def test_the_guarded_tool_pays_once(mendgate_client):
    gateway = Mock(**{"refund.return_value": "re_1"})
    names = {"gateway": gateway, "mendgate": mendgate, "Decimal": Decimal}
    exec(GUARD, names)
    with names["client"]:
        assert [names["refund"]("A-7", Decimal("19.99")) for _ in "ab"] == ["re_1", "re_1"]
    gateway.refund.assert_called_once_with("A-7", Decimal("19.99"))
