"""What the policy teaches: a locale, aliases and normalisers."""

import json
from datetime import date
from decimal import Decimal

import pytest

from mendgate.settings.plugins import with_normalisers
from tests.support.commands import mendgate
from tests.support.evidence import DATE, NUMBER, TEXT, TRUTH, schema_of
from tests.support.records import output, result_of

REFUSED = object()
DECIMAL = {"anyOf": [NUMBER, {"type": "string", "pattern": "^[0-9.]+$"}]}


def decided(kind, written, record=(), **policy):
    failure = output(json.dumps({"a": written}), schema=schema_of(a=kind), **dict(record))
    return result_of(failure, **with_normalisers(policy))


def mended(*arguments, **options):
    return decided(*arguments, **options).get("value", {"a": REFUSED})["a"]


@pytest.mark.parametrize(
    ("locale", "kind", "written", "value"),
    [
        ("de-DE", NUMBER, "1.234,50", Decimal("1234.50")),
        ("de-DE", NUMBER, "-1.250", -1250),
        ("de-DE", {"type": "integer"}, "1.250", 1250),
        ("de-DE", DECIMAL, "1.250", 1250),
        ("en-US", NUMBER, "1.250", Decimal("1.25")),
        ("en-US", NUMBER, "1,250", 1250),
        ("fr-FR", NUMBER, "2 400,00", 2400),
        ("de-CH", NUMBER, "12'450.00", 12450),
        ("en-IN", NUMBER, "12,34,567.10", Decimal("1234567.10")),
        ("de-DE", NUMBER, "1,234.50", REFUSED),
        ("de-DE", NUMBER, "12.34,5", REFUSED),
        ("de-DE", NUMBER, "1.234,50 €", REFUSED),
        ("en-US", NUMBER, "1,5", REFUSED),
        ("de-DE", DATE, "04.05.2027", "2027-05-04"),
        ("en-US", DATE, "04/05/2027", "2027-04-05"),
        ("en-GB", DATE, "4th May 2027", "2027-05-04"),
        ("es-MX", DATE, "5 de marzo de 2027", "2027-03-05"),
        ("ja-JP", DATE, "2027年3月14日", "2027-03-14"),
        ("ja-JP", DATE, "04/05/2027", REFUSED),
        ("de-DE", DATE, "05/20/2027", REFUSED),
        ("de-DE", DATE, "04.05.27", REFUSED),
        ("de-DE", DATE, "31.02.2027", REFUSED),
        ("de-DE", DATE, "vor 4. Mai 2027", REFUSED),
    ],
)
def test_a_locale_gives_the_one_reading(locale, kind, written, value):
    assert mended(kind, written, locale=locale) == value
    assert mended(kind, written, record={"locale": locale}, locale="sv-SE") == value
    assert mended(kind, written) in (REFUSED, written)


def test_text_stays_text_and_an_unknown_locale_is_named():
    assert mended(TEXT, "1.250", locale="de-DE") == "1.250"
    result = decided(NUMBER, "1,5", record={"locale": "xx-YY"}, locale="de-DE")
    assert '"xx-YY" is unknown' in result["errors"][-1]["message"]
    with pytest.raises(ValueError, match="no known locale"):
        decided(NUMBER, 1, locale="German")


ALIASES = {"total": ["Gesamtbetrag", "amount due"], "EUR": ["euros", "€"], "ja": "true"}
BILL = schema_of(total=NUMBER, currency={"enum": ["EUR", "USD"]}, paid=TRUTH)


def test_aliases_name_keys_and_members_and_each_is_an_edit():
    text = json.dumps([{"amountDue": "1,5", "currency": "Euros", "paid": "Ja"}])
    failure = output(text, schema={"type": "array", "items": BILL})
    result = result_of(failure, aliases=ALIASES, locale="de")
    assert result["value"] == [{"total": Decimal("1.5"), "currency": "EUR", "paid": True}]
    assert sorted(edit["kind"] for edit in result["edits"]) == ["alias"] * 3 + ["locale"]
    assert "value" not in result_of(failure, locale="de")


@pytest.mark.parametrize("other", ["amount due", "total"])
def test_two_keys_that_claim_one_field_are_not_chosen_between(other):
    text = json.dumps({"Gesamtbetrag": 1, other: 2, "currency": "EUR", "paid": True})
    schema = BILL | {"additionalProperties": False}
    assert "value" not in result_of(output(text, schema=schema), aliases=ALIASES)


def money(text):
    return Decimal(text.removeprefix("$").replace(",", ""))


def today(_):
    return date(2027, 5, 4)


@pytest.mark.parametrize("selector", ["a", "/a"])
def test_a_normaliser_mends_an_invalid_value_and_no_valid_one(selector):
    result = decided(NUMBER, "$1,299.00", normalisers={selector: f"{__name__}:money"})
    assert (str(result["value"]["a"]), result["edits"][0]["kind"]) == ("1299.00", "normaliser")
    dated = {selector: f"{__name__}:today"}
    assert mended(DATE, "today", normalisers=dated) == "2027-05-04"
    assert mended(DATE, "2027-01-01", normalisers=dated) == "2027-01-01"


@pytest.mark.parametrize(
    ("name", "written", "said"),
    [("money", "a lot", "raised InvalidOperation"), ("today", "x", 'returned "2027-05-04"')],
)
def test_a_normaliser_that_fails_changes_nothing_and_is_named(name, written, said):
    result = decided(NUMBER, written, normalisers={"a": f"{__name__}:{name}"})
    (error,) = result["errors"]
    assert f'found "{written}" (the normaliser {__name__}:{name} {said}' in error["message"]
    assert result["edits"] == []


def test_a_normaliser_that_cannot_be_imported_stops_the_command(tmp_path):
    (tmp_path / "mendgate.toml").write_text('[policy.normalisers]\ntotal = "nowhere:money"')
    assert "nowhere:money" in mendgate("check", "-", cwd=tmp_path, status=1).stderr


def test_an_alias_of_an_optional_field_is_heeded_though_the_value_is_valid_without_it():
    failure = output('{"Rabatt": 15}', schema={"properties": {"discount": NUMBER}})
    result = result_of(failure, aliases={"discount": ["Rabatt"]})
    assert result["value"] == {"discount": 15}
