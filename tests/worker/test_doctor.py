"""What `doctor` says of a set-up before it reaches Kafka."""

import pytest

from mendgate.worker.doctor import examine


@pytest.mark.parametrize(
    ("settings", "status", "said"),
    [
        ({}, "warning", "`trusted`"),
        ({"second_model": "small"}, "warning", "A second model"),
        ({"policy": {"second_model": "other"}}, "ok", "other"),
    ],
)
def test_it_says_what_would_settle_a_value_without_a_witness(model, settings, status, said):
    model.says("{}")
    check = next(each for each in examine(model.settings(**settings)) if each.name == "witness")
    assert check.status == status
    assert said in check.message
