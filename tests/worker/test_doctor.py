"""What `doctor` says of a set-up before it reaches Kafka."""

import pytest

from mendgate.settings import Settings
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


def answer(messages, schema):
    return "{}"


@pytest.mark.parametrize(("name", "status"), [("answer", "ok"), ("absent", "failed")])
def test_a_models_function_is_one_check_among_the_others(name, status):
    checks = examine(Settings(model_function=f"tests.worker.test_doctor:{name}"))
    check = next(each for each in checks if each.name == "model")
    assert (check.status, next(checks).name) == (status, "witness")
    assert name in check.message.partition(" ")[2]
