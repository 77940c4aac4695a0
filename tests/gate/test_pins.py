"""Which arguments an error's message frees. The messages are model-written."""

from copy import deepcopy

import pytest

from mendgate.values.paths import leaves, value_at
from tests.support.records import call, outcome, result_of

ARGUMENTS = {
    "order": "A-7",
    "to": "+1555",
    "fee": 3,
    "payment": {"amount": 500, "currency": "EURO"},
    "shipping": {"zip": "1"},
    "billing": {"zip": "2"},
    "transfers": [{"iban": "DE1", "sum": 5}, {"iban": "bad", "sum": 9}],
}


def may_change(path, message):
    changed = deepcopy(ARGUMENTS)
    value_at(changed, path[:-1])[path[-1]] = "other"
    attempt = {"arguments": changed, "result": {"id": 1}}
    failure = call(attempt, arguments=ARGUMENTS, error_message=message, status=400)
    return outcome(result_of(failure))[0] == "repaired"


@pytest.mark.parametrize(
    ("message", "freed"),
    [
        ("Invalid parameter: payment.currency", ["payment.currency"]),
        ('{"field": "payment.currency"}', ["payment.currency"]),
        ("payment[currency] is not supported", ["payment.currency"]),
        ("payment is invalid", ["payment.amount", "payment.currency"]),
        ('{"loc": ["body", "shipping", "zip"], "msg": "bad"}', ["shipping.zip"]),
        ("transfers[1].iban is invalid", ["transfers.1.iban"]),
        ("Invalid /transfers/1/iban", ["transfers.1.iban"]),
        ("Invalid transfers[1]", ["transfers.1.iban", "transfers.1.sum"]),
        ("Invalid order fee", []),
        ("order.fee is too large", []),
        ("items[0][fee] is invalid", ["fee"]),
        ("Out of range (field: fee, max: 2)", ["fee"]),
        ("Not supported for this currency", ["payment.currency"]),
        ("Unsupported fee (order: A-7, fee: 3, amount: 500)", ["fee"]),
        ("subject is required. input_value={'transfers': [{}]}", []),
        ("The 'To' number is not a valid phone number.", ["to"]),
        ("Missing required param: source. Amount: 500", []),
        ("Card declined for this order", []),
        ("422 Client Error for url: https://pay.example/order?fee=3", []),
        ("data['transfers'][1]['iban'] must match", ["transfers.1.iban"]),
        ("('transfers', 1, 'iban'): bad checksum", ["transfers.1.iban"]),
        ("transfers -> 1 -> iban\n  bad checksum", ["transfers.1.iban"]),
        ("Unable to process the request", []),
    ],
)
def test_an_error_frees_only_what_it_blames(message, freed):
    paths = [path for path, _ in leaves(ARGUMENTS) if may_change(path, message)]
    assert [".".join(map(str, path)) for path in paths] == freed
