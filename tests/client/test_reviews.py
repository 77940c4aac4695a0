"""Reviewing held records through the Client."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from mendgate import AlreadyResolvedError, Client, MendgateError, RefusedError
from tests.client.invoices import Invoice
from tests.console.documents import KNOWN, blank, disputed
from tests.operations.samples import (
    CARD,
    DRIFTED,
    MASKING,
    PAYMENT,
    PRIVATE,
    TIMED_OUT,
    hold,
    named,
)
from tests.support.records import BAD_ENUM, VALUE
from tests.support.stack import Stack

POLICY = {"schemas": {"invoice": {"recipient": "billing"}}}


@pytest.fixture(scope="module")
def desk(bootstrap, tmp_path_factory):
    """One client for the module. Each test brings records of its own."""
    folder = tmp_path_factory.mktemp("reviews")
    config = folder / "own.toml"
    config.write_text(f'[operations]\nindex_folder = "{folder}"\n{MASKING}')
    with Stack(bootstrap, folder) as stack:
        stack.apply()
        with Client(bootstrap, prefix=stack.prefix, config=config) as client:
            yield stack, client


def test_records_are_listed_by_the_filters_of_the_commands(desk):
    stack, client = desk
    hold(stack, *named(DRIFTED, "a1", "a2", "a3"), **POLICY)
    hold(stack, *named(TIMED_OUT, "a4"))

    def ids(**filters):
        return [review.id for review in client.reviews(id=["a1", "a2", "a3", "a4"], **filters)]

    assert ids(recipient="billing", since=datetime.now() - timedelta(hours=1)) == ["a1", "a2", "a3"]
    assert ids(limit=1, skip=1) == ["a2"]
    assert ids(reason="outcome-unknown") == ids(tool=["search"]) == ids(text="timed out") == ["a4"]
    assert ids(state="resolved") == ids(until="1h") == ids(limit=0) == []
    for wrong in ({"recipient": []}, {"recipient": ""}, {"state": "closed"}, {"risk": "dire"}):
        with pytest.raises(MendgateError, match=next(iter(wrong))):
            ids(**wrong)
    with pytest.raises(MendgateError, match='takes a name, such as "Invoice"'):
        ids(schema=[Invoice])
    with pytest.raises(TypeError, match="team"):
        ids(team="billing")


def test_an_approval_names_its_reviewer_and_a_loser_is_told_who_won(desk):
    stack, client = desk
    hold(stack, *named(DRIFTED, "b"))
    first = client.review("b", Invoice)
    second = asyncio.run(client.areview(first.ref))

    asyncio.run(first.aapprove(by="ana", note="As on the paper."))
    with pytest.raises(AlreadyResolvedError, match="already approved by ana") as lost:
        second.edit(VALUE, by="bo")

    assert (lost.value.by, lost.value.action) == ("ana", "approve")
    (outcome,) = client.outcomes(Invoice, id="b")
    assert (outcome.by, outcome.value) == ("ana", first.proposal)
    assert first.proposal.total == Decimal("481.65")
    assert client.review("b").state == "approved by ana"


def test_a_models_decimal_is_a_number_in_an_edit(desk):
    stack, client = desk
    hold(stack, *named(DRIFTED, "i"))
    review = client.review("i", Invoice)

    review.edit(review.proposal.model_copy(update={"total": Decimal("418.60")}), by="ana")

    (outcome,) = client.outcomes(id="i")
    assert (outcome.by, repr(outcome.value["total"])) == ("ana", "Decimal('418.60')")


def test_of_two_who_act_together_one_wins(desk):
    stack, client = desk
    hold(stack, *named(DRIFTED, "c"))
    review = client.review("c")

    with ThreadPoolExecutor() as pool:
        tries = {name: pool.submit(review.reject, by=name) for name in ("ana", "bo")}

    (winner,) = [name for name, one in tries.items() if not one.exception()]
    assert [one.exception().by for one in tries.values() if one.exception()] == [winner]


def test_an_action_is_bound_to_the_record_that_was_read(desk):
    stack, client = desk
    hold(stack, *named(DRIFTED, "d"))
    read = client.review("d")
    read.retry(by="ana")
    hold(stack, blank("d"))

    with pytest.raises(AlreadyResolvedError, match="retried by ana"):
        client.review(read.ref).reject(by="bo")
    with pytest.raises(MendgateError, match="Another record is now at"):
        client.review(read.ref + "0")
    assert client.review("d").state == "open"


@pytest.mark.slow
def test_a_reviewer_chooses_between_disputed_readings(desk):
    stack, client = desk
    hold(stack, disputed("e"), disputed("first"))
    review = client.review("e")

    assert (review.disputed, review.evidence["/total"]["second_reading"]) == (["/total"], "5359.50")
    with pytest.raises(RefusedError) as refused:
        review.edit(review.draft(), by="ana")
    assert refused.value.errors == [{"path": "/total", "message": "is not filled in"}]
    review.edit(review.draft() | {"total": Decimal("5359.50")}, by="ana")
    (outcome,) = client.outcomes(id="e")
    assert (outcome.by, outcome.value) == ("ana", KNOWN | {"total": Decimal("5359.50")})
    client.review("first").approve(by="bo")
    (outcome,) = client.outcomes(id="first")
    assert (outcome.by, outcome.value) == ("bo", KNOWN | {"total": Decimal("3746.25")})


@pytest.mark.slow
def test_it_refuses_what_the_commands_refuse(desk):
    stack, client = desk
    hold(stack, blank("f"), *named(TIMED_OUT, "g"))
    output, call, whole = client.review("f"), client.review("g"), KNOWN | {"total": 1}

    for act, why in [
        (lambda: output.approve(by="ana"), "salvage=True"),
        (lambda: output.edit(whole | {"total": -1}, by="ana"), "does not pass the schema"),
        (lambda: output.edit(whole | {"totl": 1}, by="ana"), "new_fields=True"),
        (lambda: output.edit(whole | {"total": float("nan")}, by="ana"), "not JSON"),
        (lambda: output.reject(by=" "), "name"),
        (lambda: call.retry(by="ana"), "checked=True"),
        (lambda: call.retry(by="ana", checked="false"), "True or False"),
    ]:
        with pytest.raises(MendgateError, match=why):
            act()
    assert len(client.reviews(id=["f", "g"])) == 2
    output.approve(by="ana", salvage=True)
    call.edit({"hits": 3}, by="bo", as_result=True)
    ended = [next(iter(client.outcomes(id=name))) for name in "fg"]
    assert [(one.status, one.by) for one in ended] == [("salvaged", "ana"), ("repaired", "bo")]


def test_a_mask_holds_and_a_look_under_it_is_audited(desk):
    stack, client = desk
    hold(stack, *named(PRIVATE, "h"))

    (listed,), revealed = client.reviews(id="h"), client.review("h", reveal_to="ana")
    assert "Lyon" not in str([listed.record, listed.detail, listed.draft()])
    seen = str([revealed.record, revealed.draft()])
    assert ("Lyon" in seen, "1234" in seen) == (True, False)
    assert "ana" in [entry.json.get("revealed_by") for entry in stack.read("repair-audit")]
    listed.edit(listed.draft() | {"total": 5}, by="ana")
    assert next(iter(client.outcomes(id="h"))).value["payer"] == {"card_number": CARD}


@pytest.mark.slow
@pytest.mark.mendgate(policy={"schemas": {"payment": {"mask": ["card_number"]}}})
def test_it_works_on_the_embedded_broker(mendgate_client):
    ticket = mendgate_client.report_output(Invoice, BAD_ENUM, key="ana")
    private = mendgate_client.report_output(PAYMENT, PRIVATE["output"])
    assert (ticket.outcome().status, private.outcome().status) == ("held", "held")

    assert CARD not in str(mendgate_client.review(private.id).record)
    (review,) = mendgate_client.reviews(key=b"ana")
    review.edit(Invoice(**VALUE), by="ana")
    with pytest.raises(AlreadyResolvedError):
        review.reject(by="bo")
    outcome = ticket.outcome(final=True)
    assert (outcome.by, outcome.value) == ("ana", Invoice(**VALUE))
