"""Reviews earn a field its trust, with a bound on its rate of error, and spot checks end it."""

import tomllib

import pytest

from mendgate.operations.index.filters import Filter
from mendgate.operations.insights.policy_lines import as_toml
from mendgate.operations.insights.trust import ErrorRate, trust_suggestions
from tests.operations.pasts import Audit
from tests.support.records import outcome, output, result_of

SCHEMA = {"title": "receipt", "properties": {"sum": {"type": "number"}}, "required": ["sum"]}
ANSWER = dict.fromkeys(("model_response", "second_response"), '{"sum": 120}')
PRESSED = output("{}", ANSWER, schema=SCHEMA, prompt="Net 100.00\nTax 20.00\nPayable 120.00")
CHECKED = {"receipt": {"trusted": ["other", "sum"], "spot_check": 1}}


def review(audit, kept=0, changed=0, rejected=0, failure=PRESSED):
    requests = [{"action": "approve"}] * kept + [{"action": "reject"}] * rejected
    for request in requests + [{"action": "edit", "edited": {"sum": 100}}] * changed:
        audit.add(*audit.settled(failure | {"id": f"r{len(audit.records):04}"}, **request))


def suggested(audit):
    policy = audit.settings.policy
    return as_toml(list(trust_suggestions(audit.index, Filter(), policy)), policy)


@pytest.mark.parametrize(
    ("seen", "changed", "bound", "limit"),
    [(60, 0, 0.0487, "5%"), (58, 0, 0.0503, "6%"), (100, 1, 0.0466, "5%"), (10, 5, 0.7776, "78%")],
)
def test_the_bound_is_the_exact_binomial_one(seen, changed, bound, limit):
    rate = ErrorRate(seen, changed)
    assert (round(rate.bound, 4), rate.limit) == (bound, limit)


@pytest.mark.parametrize("mask", [[], ["name"]])
def test_kept_proposals_earn_trust_that_works_when_it_is_pasted(tmp_path, mask):
    audit = Audit(tmp_path, mask=mask)
    review(audit, kept=58)
    assert suggested(audit) == ""
    review(audit, kept=2)

    assert "none changed of 60: under 5%" in suggested(audit)
    policy = tomllib.loads(suggested(audit))["policy"]
    assert policy == {"schemas": {"receipt": {"trusted": ["/sum"], "spot_check": 0.05}}}
    reasons = {outcome(result_of(PRESSED | {"id": str(n)}, **policy)) for n in range(100)}
    assert {route for route, _ in reasons} == {"repaired", "human-review"}
    assert ("human-review", "SPOT_CHECK") in reasons


@pytest.mark.parametrize("against", [{"changed": 1}, {"rejected": 1}])
def test_one_wrong_value_in_sixty_earns_no_trust(tmp_path, against):
    review(audit := Audit(tmp_path), kept=59, **against)
    assert suggested(audit) == ""


def test_a_schema_without_a_name_cannot_be_given_trust(tmp_path):
    untitled = {name: value for name, value in SCHEMA.items() if name != "title"}
    review(audit := Audit(tmp_path), kept=60, failure=PRESSED | {"schema": untitled})
    assert suggested(audit) == ""


def test_trust_is_taken_back_when_recent_spot_checks_fail_and_is_not_offered_again(tmp_path):
    audit = Audit(tmp_path, schemas=CHECKED)
    review(audit, kept=200, changed=2)
    assert suggested(audit) == ""
    review(audit, changed=1)

    assert "3 changed of the latest 60 spot checks" in suggested(audit)
    assert suggested(audit).endswith('trusted = ["other"]\n')
    assert audit.figures()["receipt"]["trusted_values"] == {
        "/sum": {"reviewed": 203, "changed": 3, "error_rate_under": 0.0378}
    }
    assert suggested(Audit(tmp_path)) == ""
