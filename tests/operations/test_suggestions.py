"""A suggestion works when it is pasted, and only what every review agrees with is suggested."""

import tomllib

import pytest

from mendgate.operations.index.filters import Filter
from mendgate.operations.insights.policy_lines import as_toml
from mendgate.operations.insights.suggestions import suggest
from mendgate.settings import load_settings
from tests.operations.pasts import Audit
from tests.support.records import BAD_ENUM, GOOD, INVOICE, VALUE, output, result_of

GERMAN = GOOD.replace("418.65", '"1.418,65"')
RENAMED = GOOD.replace("total", "Summe")
DATED = {"title": "due", "properties": {"on": {"type": "string", "format": "date"}}}


def reviewed(audit, text, *values, **fields):
    """None is a reject."""
    for value in values:
        failure = output(text, id=f"f{len(audit.records)}", risk="HIGH", **fields)
        request = {"action": "edit", "edited": value} if value else {"action": "reject"}
        audit.add(*audit.settled(failure, **request))


def lines(audit):
    return [one.line for one in suggest(audit, Filter())]


@pytest.mark.parametrize(
    ("title", "own"),
    [
        ("invoice", ""),
        ('Rechnung "v2".a', "[policy]\nbudget = 2\n"),
        ("invoice", '[policy.schemas.Invoice.aliases]\nUSD = ["dollars"]\n'),
        ("invoice", "[policy.schemas.invoice]\nbudget = 2\n"),
    ],
)
def test_pasted_lines_settle_the_records(tmp_path, title, own):
    audit, schema = (
        Audit(tmp_path, **tomllib.loads(own).get("policy", {})),
        INVOICE | {"title": title},
    )
    cases = {BAD_ENUM: VALUE, GERMAN: VALUE | {"total": VALUE["total"] + 1000}, RENAMED: VALUE}
    for text, value in cases.items():
        reviewed(audit, text, *[value] * 3, schema=schema)
    audit.add(audit.decided(output(BAD_ENUM, id="open", risk="HIGH", schema=schema)))

    found = suggest(audit, Filter())
    assert {one.line: tuple(one.figures.values()) for one in found} == {
        'locale = "de-DE"': (10, 3, 3),
        'EUR = ["euros"]': (10, 4, 3),
        'total = ["Summe"]': (10, 3, 3),
    }
    # Lines for a table that the file has go under its header, and it is the file's last.
    found.sort(key=lambda one: not one.has_table_in(audit.settings.policy))
    (tmp_path / "new.toml").write_text(own + as_toml(found, audit.settings.policy))
    policy = load_settings(tmp_path / "new.toml").policy.model_dump(exclude_unset=True)
    for text, value in cases.items():
        assert result_of(output(text, risk="HIGH", schema=schema), **policy)["value"] == value


@pytest.mark.parametrize(
    "values",
    [
        [VALUE] * 2,
        [VALUE] * 5 + [VALUE | {"currency": "USD"}],
        [VALUE] * 5 + [VALUE | {"total": 9}],
        [VALUE] * 5 + [None],
    ],
    ids=["too few", "another choice", "another field too", "rejected"],
)
def test_no_alias_unless_reviewers_agree(tmp_path, values):
    reviewed(audit := Audit(tmp_path), BAD_ENUM, *values)
    assert lines(audit) == []


@pytest.mark.parametrize(
    ("chosen", "wanted"),
    [
        (["2027-04-05"] * 3, ['locale = "en-US"']),
        (["2027-04-05"] * 3 + ["2027-05-04"], []),
        ([], []),
    ],
)
def test_a_locale_needs_one_reading(tmp_path, chosen, wanted):
    audit, text = Audit(tmp_path), '{"on": "04/05/2027"}'
    reviewed(audit, text, *({"on": day} for day in chosen), schema=DATED)
    audit.add(*(audit.decided(output(text, id=n, risk="HIGH", schema=DATED)) for n in "abc"))
    assert lines(audit) == wanted


def test_no_alias_shows_a_masked_value(tmp_path):
    reviewed(audit := Audit(tmp_path, mask=["currency"]), BAD_ENUM, *[VALUE] * 3)
    assert lines(audit) == []


def test_a_failure_that_the_application_held_is_replayed_without_its_attempts(tmp_path):
    hold = {"held": "REPAIR_LOOP", "message": "It failed alike."}
    history = [{"model_response": BAD_ENUM}]
    reviewed(audit := Audit(tmp_path), BAD_ENUM, *[VALUE] * 3, errors=[hold], history=history)
    assert lines(audit) == ['EUR = ["euros"]']
