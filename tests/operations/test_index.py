"""The index follows the topics, and can be lost at any time."""

import json
import time
from dataclasses import asdict

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError
from mendgate.gate.policy import Policy
from mendgate.operations.actions.request import ActionRequest
from mendgate.operations.index.filters import Filter, moment
from mendgate.operations.index.summary import searched_text
from mendgate.operations.purge import purge, purgeable
from mendgate.operations.queues import Queues
from tests.operations.samples import (
    DRIFTED,
    HELD_CALL,
    INCOMPLETE,
    PAYMENT,
    PRIVATE,
    UNKNOWN,
    hold,
    named,
)
from tests.support.commands import eventually
from tests.support.records import NOW, output

DEAD, REVIEW = "dead-letter", "human-review"


def ids(queues, queue, **where):
    queues.catch_up()
    return [row.summary.id for row in queues.index.rows(queue, Filter(**where))]


def discard(queues, *references):
    rows = [queues.find(DEAD, reference) for reference in references]
    assert {outcome.status for outcome in queues.act(rows, ActionRequest("discard", "ada"))} == {
        "done"
    }


def test_filters_ask_the_same_of_the_index_and_of_a_record_in_hand(stack):
    versioned = output(schema_ref="Invoice@2", id="versioned")
    failures = [*named(DRIFTED, "drift"), *named(INCOMPLETE, "short"), *named(HELD_CALL, "call")]
    hold(stack.apply(), *failures, versioned, routes={"UNKNOWN_SCHEMA": REVIEW})
    cases = [
        ({"reasons": ("SEMANTIC_DRIFT", "UNKNOWN_SCHEMA")}, ["drift", "versioned"]),
        ({"schemas": ("invoice",)}, ["drift", "short", "versioned"]),
        ({"schemas": ("invoice@2",)}, ["versioned"]),
        ({"tools": ("Search",)}, ["call"]),
        ({"risks": ("HIGH",)}, ["call"]),
        ({"ids": ("short", "call"), "risks": ("MEDIUM",)}, ["short"]),
        ({"text": "481.6"}, ["drift"]),
        ({"text": 'extract "THIS'}, ["drift"]),
        ({"text": "late OR euros"}, []),
        ({"since": time.time() + 600}, []),
        ({"until": time.time() + 600, "tools": ("search",)}, ["call"]),
    ]
    with Queues(stack.settings()) as queues:
        for where, expected in cases:
            assert ids(queues, REVIEW, **where) == expected, where
            assert expected == [
                row.summary.id
                for row, held in queues.read_all(queues.index.rows(REVIEW, Filter()))
                if Filter(**where).admits(asdict(row.summary) | {"time": row.time * 1000})
                and Filter(**where).finds(searched_text(held.shown))
            ]


def test_a_search_finds_words_in_any_script(stack):
    texts = ["İSTANBUL ılık", "株式会社東京商事", json.dumps("大阪支店"), "Ｓtraße café", "مُحَمَّد"]
    hold(stack.apply(), *(output(text, schema_ref="x", id=str(n)) for n, text in enumerate(texts)))
    searches = ["İstanbul|istanbul|ILIK", "東京商事|会社", "支店", "STRASSE cafe", "محمد"]

    with Queues(stack.settings()) as queues:
        for number, words in enumerate(searches):
            for text in words.split("|"):
                assert ids(queues, DEAD, text=text) == [str(number)], text
        assert ids(queues, DEAD, text="京東") == []


def test_filters_are_read_as_people_type_them():
    typed = {"reason": " unknown-schema", "risk": ["low,High"], "field": "a"}
    assert Filter.read(typed, 0) == Filter(
        reasons=("UNKNOWN_SCHEMA",), risks=("LOW", "HIGH"), marks=("field:/a",)
    )
    assert moment("1.5H", NOW) == NOW - 5400
    assert moment("2027-01-15T09:00+01:00", 0) == NOW
    with pytest.raises(MendgateError, match="no time"):
        moment("yesterday", NOW)
    with pytest.raises(MendgateError, match='Did you mean "UNKNOWN_SCHEMA"'):
        Filter(reasons=("UNKOWN_SCHEMA",))
    with pytest.raises(MendgateError, match="no letter or digit"):
        Filter(text="*")


@pytest.mark.slow
def test_an_index_that_is_deleted_or_damaged_is_made_again(stack):
    hold(stack.apply(), *named(UNKNOWN, "a", "b"))
    with Queues(stack.settings()) as queues:
        assert ids(queues, DEAD) == ["a", "b"]
        file = queues.index.database.path
        assert file.stat().st_mode & 0o077 == 0
        row = queues.find(DEAD, "a")
        file.unlink()
        assert next(queues.act([row], ActionRequest("discard", "ada"))).status == "done"
        assert ids(queues, DEAD) == ["b"]
    file.write_bytes(b"not a database" * 100)

    with Queues(stack.settings()) as queues:
        assert ids(queues, DEAD) == ["b"]


def test_a_topic_made_anew_does_not_inherit_resolutions(stack):
    hold(stack.apply(), *named(UNKNOWN, "old"))
    with Queues(stack.settings()) as queues:
        queues.catch_up()
        discard(queues, "old")
        name = stack.prefix + DEAD
        stack.admin.delete_topics([name])[name].result()
        eventually(lambda: name not in stack.admin.list_topics(timeout=30).topics)
        hold(stack.apply(), *named(UNKNOWN, "new"))

        assert ids(queues, DEAD, state="all") == ids(queues, DEAD) == ["new"]


def test_an_index_made_without_a_mask_does_not_serve_a_policy_with_one(stack):
    hold(stack.apply(), *named(PRIVATE, "p"))
    masking = stack.settings(policy=Policy(schemas={"payment": {"mask": ["card_number"]}}))
    with Queues(stack.settings()) as bare, Queues(masking) as queues:
        assert ids(bare, REVIEW, text="1234") == ids(queues, REVIEW, text="missing") == ["p"]
        assert ids(queues, REVIEW, text="Lyon") == []
        assert ids(queues, REVIEW, text="1234") == ids(queues, REVIEW, text="411") == []
        assert b"1111 1234" not in queues.index.database.path.read_bytes()


def test_a_mask_shows_the_names_that_the_catalogue_declares_and_no_other_key(stack, tmp_path):
    (tmp_path / "payment.json").write_text(json.dumps(PAYMENT))
    text = {"payer": {"card_number": "1"}, "memo": 5, "total": 7, "Ramona": 1}
    failure = output(text, schema=None, schema_ref="payment", id="p", errors=["odd"])
    hold(stack.apply(), failure, catalogue=FolderCatalogue(tmp_path))
    policy = Policy(schemas={"payment": {"mask": ["payer.card_number"]}})

    with Queues(stack.settings(schemas=tmp_path, policy=policy)) as queues:
        assert ids(queues, REVIEW, text="Ramona") == []
        assert queues.read(queues.find(REVIEW, "p")).shown["proposal"] == {
            "payer": {"card_number": "[masked]"},
            **dict.fromkeys(("memo", "total", "[withheld]"), "[withheld]"),
        }


def test_what_other_programs_wrote_is_listed_or_passed_over(stack):
    stack.apply().produce(b"junk", None, {"decision": 1}, topic=DEAD, partition=0)
    for topic in ("repair-state", "repair-audit"):
        stack.produce(b"junk", None, b"[]", {"action": []}, topic=topic, key=b"k", partition=0)
    with Queues(stack.settings()) as queues:
        queues.catch_up_audit()
        discard(queues, ids(queues, DEAD)[0])

        assert ids(queues, DEAD) == ["dead-letter-0-1", "dead-letter-0-2"]


def test_a_record_in_parts_is_one_record_and_is_redriven_whole(stack):
    stack.apply(1).alter(DEAD, "max.message.bytes", 20_000)
    large = b"no json " + bytes(range(256)) * 300
    stack.produce(large, key=b"\xff", headers=[("h", None)])
    stack.drain()
    assert len(stack.read(DEAD)) > 3

    with Queues(stack.settings()) as queues:
        (only,) = ids(queues, DEAD)
        list(queues.act([queues.find(DEAD, only)], ActionRequest("redrive", "ada")))

    back = stack.wait_for(2, "repair")[1]
    assert (back.value, back.key, back.headers[0]) == (large, b"\xff", ("h", None))
    assert "mendgate-part" not in dict(back.headers)


def test_records_far_apart_are_fetched_and_one_that_is_purged_stays_resolved(stack):
    stack.apply().produce(*[b"%d" % number for number in range(5000)], topic=DEAD, partition=0)
    with Queues(stack.settings()) as queues:
        queues.catch_up()
        stored, offsets = [record.value for record in stack.read(DEAD)], (4999, 0, 1, 2500)
        rows = [queues.find(DEAD, f"dead-letter-0-{offset}") for offset in offsets]
        fetched = [held.record.value for _, held in queues.read_all(rows)]
        assert fetched == [stored[offset] for offset in offsets]
        discard(queues, "dead-letter-0-0")
        purge(queues, purgeable(queues, DEAD, None)[0])

        assert [held is None for _, held in queues.read_all(rows)] == [False, True, False, False]
        assert next(queues.act([rows[1]], ActionRequest("redrive", "ada"))).status == "taken"


def test_a_purge_removes_only_what_is_resolved(stack):
    hold(stack.apply(), *named(UNKNOWN, *"abcd"))
    with Queues(stack.settings()) as queues:
        queues.catch_up()
        discard(queues, "a", "b", "d")
        for until in (time.time() - 3600, 0):
            assert purgeable(queues, DEAD, until) == ([], 3)
        purge(queues, purgeable(queues, DEAD, None)[0])

        assert [record.json["id"] for record in stack.read(DEAD)] == ["c"]
        assert ids(queues, DEAD, state="all") == ["c"]

        discard(queues, "c")
        rows, _ = purgeable(queues, DEAD, None)
        hold(stack, *named(UNKNOWN, "late"))
        purge(queues, rows)

        assert [record.json["id"] for record in stack.read(DEAD)] == ["late"]
