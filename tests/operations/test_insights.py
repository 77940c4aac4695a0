"""The figures: each failure counts once, and a count equals its list."""

import csv
import io
from dataclasses import replace
from random import Random

import pytest

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.cli.insights import print_report
from mendgate.console.overview import by_route
from mendgate.operations.index.filters import Filter
from mendgate.operations.index.folding import fold_stale
from mendgate.operations.index.indexing import forget_before
from mendgate.operations.insights.figures import as_csv, listed, report
from mendgate.values.exact import dumps, loads
from tests.operations.pasts import Audit
from tests.operations.samples import CARD, DRIFTED, PAYMENT
from tests.records.test_released import on
from tests.support.records import (
    BAD_ENUM,
    GOOD,
    INVOICE,
    NO_TOTAL,
    NOW,
    PROMPT,
    VALUE,
    call,
    output,
)

USAGE = {"prompt_tokens": 100, "completion_tokens": 10}


def endings(figures):
    return {name: number for name, number in figures["endings"].items() if number}


@pytest.mark.parametrize("payload", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_hops_restarts_and_copies_count_once_in_any_order(tmp_path, payload, seed):
    audit = Audit(tmp_path, payload_in_audit=payload)
    own = {"id": "a", "prompt": PROMPT, "prompt_version": "v1", "model": "small"}
    same = {"model_response": BAD_ENUM, "usage": USAGE, "model": "repairer"}
    right = {"model_response": GOOD, "usage": USAGE, "model": "repairer"}
    looping, restart = output(BAD_ENUM, same, **own), {"restart": {"by": "ada", "action": "retry"}}
    gates, persons = audit.settled(looping, "retry")
    entries = [
        audit.decided(output(BAD_ENUM, **own)),
        dumps(loads(gates) | {"judge": {"model": "judge", "usage": USAGE}}),
        persons,
        audit.decided(output(BAD_ENUM, same, restart, **own), NOW - 5),  # A slow clock.
        audit.decided(output(BAD_ENUM, same, restart, right, **own), NOW + 90),
    ] * 2
    Random(seed).shuffle(entries)
    for entry in entries:
        audit.add(entry)

    found = audit.figures()["invoice"]
    assert endings(found) == {"repaired": 1}
    assert (found["attempts"], found["tokens"], found["seconds_to_outcome"]) == (2, 330, 90)
    assert found["fields"] == ({"/currency": 1} if payload else {})
    assert [*audit.figures("model"), *audit.figures("prompt_version")] == ["small", "v1"]


def test_the_released_versions_entries_are_counted(tmp_path):
    audit = Audit(tmp_path)
    audit.add(*(record.value for record in on("repair-audit")), b"not ours", b'{"id": 1}')

    assert {one.label: one.ending for one in audit.selected().newest(99)} == {
        **dict.fromkeys(("mended", "private"), "mended"),
        **dict.fromkeys(("repaired", "delayed"), "repaired"),
        **dict.fromkeys(("approved", "edited"), "by_person"),
        **dict.fromkeys(("held-call", "redriven", "repair-0-11"), "held"),
        **{"salvaged": "partial", "fallback": "fallback", "rejected": "rejected"},
    }


@pytest.mark.parametrize("payload", [True, False])
def test_what_reviewers_did_with_proposals(tmp_path, payload):
    audit = Audit(tmp_path, payload_in_audit=payload)
    audit.add(
        *audit.settled(DRIFTED | {"id": "a"}, "approve"),
        *audit.settled(DRIFTED | {"id": "b"}, "edit", edited=VALUE),
        *audit.settled(DRIFTED | {"id": "c"}, "reject"),
        *audit.settled(output(NO_TOTAL, id="no proposal"), "edit", edited=VALUE),
    )

    found = audit.figures()["invoice"]
    assert found["proposals"] == {"kept": 1, "changed": 1, "refused": 1}
    assert endings(found) == {"by_person": 3, "rejected": 1}
    assert found["seconds_to_outcome_by_person"] == 60


def test_a_count_equals_its_list_over_any_span(tmp_path):
    audit, random = Audit(tmp_path), Random(1)
    times = [NOW + random.choice([600, 86_400]) * random.randrange(-9, 9) / 2 for _ in range(80)]
    texts = [random.choice([NO_TOTAL, BAD_ENUM]) for _ in times]
    audit.add(*(audit.decided(output(texts[n], id=f"f{n}"), at) for n, at in enumerate(times)))

    for _ in range(40):
        since, until = sorted(at + random.choice([-0.001, 0, 7]) for at in random.sample(times, 2))
        span = Filter(since=since, until=until)
        wanted = {
            f"f{n}" for n, at in enumerate(times) if since <= at <= until and texts[n] == NO_TOTAL
        }
        missing = audit.selected(replace(span, marks=("field:/total",)))
        assert {one.label for one in missing.newest(99)} == wanted
        assert [len(wanted)] * 2 == [missing.count(), sum(map(len, missing.batches()))]
        fields = audit.figures(where=span).get("invoice", {}).get("fields", {})
        assert fields.get("/total", 0) == len(wanted)


def test_what_the_audit_drops_leaves_the_figures(tmp_path):
    audit = Audit(tmp_path)
    audit.add(audit.decided(output(id="old")), audit.decided(output(NO_TOTAL, id="new")))
    with audit.index.database.writing() as connection:
        forget_before(connection, "repair-audit", 0, 1)
        fold_stale(connection)

    assert endings(audit.figures()["invoice"]) == {"held": 1}


def _with(**properties):
    return INVOICE | {"properties": INVOICE["properties"] | properties}


@pytest.mark.parametrize(
    ("failure", "fields", "faults"),
    [
        (output(), [], ["trailing_comma"]),
        (output(NO_TOTAL), ["/total"], ["missing"]),
        (output(BAD_ENUM), ["/currency"], ["not_a_choice"]),
        (output(GOOD.replace("418.65", '"much"')), ["/total"], ["wrong_type"]),
        (output(GOOD.replace("418.65", '"418.65"')), ["/total"], ["string_to_number"]),
        (output(GOOD[:-1] + ', "tip": 1}'), ["/tip"], ["unexpected_key"]),
        (output(GOOD[:-1] + ', "total": 1}'), ["/total"], ["rival_values"]),
        (output(GOOD[:-3], prompt=PROMPT), ["/total"], ["cut_off"]),
        (output("I cannot help.", prompt=PROMPT), [], ["unreadable"]),
        (
            output(GOOD, schema=_with(total={"type": "number", "maximum": 9})),
            ["/total"],
            ["out_of_range"],
        ),
        (
            output(GOOD, schema=_with(invoice_id={"type": "string", "format": "date"})),
            ["/invoice_id"],
            ["wrong_format"],
        ),
        (
            output(GOOD, errors=[{"path": "/total", "message": "odd"}]),
            ["/total"],
            ["producers_rule"],
        ),
        (output('["a", "b"]', schema={"items": {"type": "number"}}), ["/*"], ["wrong_type"]),
        (output(schema_ref="nowhere"), [], ["unknown_schema"]),
        (call(status=429), [], ["status_429"]),
    ],
)
def test_each_kind_of_fault_is_named(tmp_path, failure, fields, faults):
    audit = Audit(tmp_path)
    audit.add(audit.decided(failure))

    (found,) = map(listed, audit.selected().newest(1))
    assert (found["fields"], found["faults"]) == (fields, faults)


@pytest.mark.parametrize(("text", "fault"), [(NO_TOTAL, "missing"), (BAD_ENUM, "invalid")])
def test_an_error_that_was_stored_without_a_code_still_counts(tmp_path, text, fault):
    audit = Audit(tmp_path)
    entry = loads(audit.decided(output(text)))
    del entry["errors"][0]["code"]
    audit.add(dumps(entry))

    (found,) = map(listed, audit.selected().newest(1))
    assert (found["fields"], found["faults"]) == ([entry["errors"][0]["path"]], [fault])


@pytest.mark.parametrize(
    ("first", "fields", "fault"),
    [
        ("{}", ["/total"], "missing"),
        ('{"Total": "much"}', ["/total"], "invalid"),
        ('{"total": 73', ["/total"], "cut_off"),
        ("I cannot say.", [], "unreadable"),
    ],
)
@pytest.mark.parametrize("total", ["9", "731.25"], ids=["refused", "accepted"])
def test_a_failure_that_came_with_attempts_has_its_first_answers_fault(
    tmp_path, first, fields, fault, total
):
    audit = Audit(tmp_path)
    attempt = dict.fromkeys(("model_response", "second_response"), f'{{"total": {total}}}')
    schema = {"properties": {"total": {"type": "number"}}, "required": ["total"]}
    audit.add(audit.decided(output(first, attempt, schema=schema, prompt="Total: 731.25")))

    (found,) = map(listed, audit.selected().newest(1))
    assert (found["fields"], found["faults"]) == (fields, [fault])


def test_no_masked_value_reaches_the_index_as_a_field_or_a_label(tmp_path):
    audit = Audit(tmp_path, schemas={"payment": {"mask": ["card_number", "patients"]}})
    numbers = {"additionalProperties": {"type": "number"}}
    schema = PAYMENT | {"additionalProperties": False}
    schema["properties"] = PAYMENT["properties"] | {"limits": numbers, "patients": numbers}
    text = {"payer": {"card_number": CARD}, "total": 1, "Ramona Diaz": 1}
    text |= {"limits": {"5500000000000004": "x"}, "patients": {"Ada King": "x"}}
    audit.add(audit.decided(output(dumps(text).decode(), schema=schema, id=f"pay {CARD}")))

    (found,) = map(listed, audit.selected().newest(1))
    assert (found["id"], sorted(found["fields"])) == (
        "pay [masked]",
        ["/*", "/limits/*", "/patients"],
    )


def test_csv_guards_every_text_and_no_number(tmp_path):
    audit = Audit(tmp_path)
    names = ["=1+1", " +A1", "1.10", "007", 'a,"b"', "DEC-2026", "MAR-1", "10:30 AM", "TRUE", "v"]
    audit.add(*(audit.decided(output(id=name, prompt_version=name)) for name in names))

    text = b"".join(as_csv(audit.figures("prompt_version").values())).decode("utf-8-sig")
    rows = {row["prompt_version"]: row["mended"] for row in csv.DictReader(io.StringIO(text))}
    assert rows == {f"'{name}": "1" for name in names}


@pytest.mark.parametrize("payload", [True, False])
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_id_that_fails_again_counts_again(tmp_path, payload, version):
    audit = Audit(tmp_path, payload_in_audit=payload)
    audit.add(audit.decided(output(id="doc", prompt_version="v1")))
    audit.add(*audit.settled(output(NO_TOTAL, id="doc", prompt_version=version), "reject"))
    audit.add(audit.decided(output(NO_TOTAL, id="doc", prompt_version="v3"), NOW + 900))

    assert endings(audit.figures()["invoice"]) == {"mended": 1, "rejected": 1, "held": 1}
    assert endings(audit.figures("prompt_version")["v3"]) == {"held": 1}
    assert sum(map(len, audit.selected().batches())) == 3


def test_two_teams_failures_stay_apart_though_only_their_schemas_differ(tmp_path):
    audit = Audit(tmp_path, schemas={"invoice": {"recipient": "a"}, "dose": {"recipient": "b"}})
    refusal = output("Sorry, I cannot help with that.", id="1001", attempts=3)
    other = refusal | {"schema": INVOICE | {"title": "dose"}}
    audit.add(audit.decided(other), audit.decided(refusal, NOW + 5))

    assert [*audit.figures(where=Filter(recipients=("a",)))] == ["invoice"]
    assert [*audit.figures(where=Filter(recipients=("b",)))] == ["dose"]


@pytest.mark.parametrize("written", ["po", "typo"])
def test_a_redriven_failure_counts_once_under_the_schema_that_it_found(tmp_path, written):
    (tmp_path / "po@1.json").write_bytes(dumps(INVOICE))
    audit, lost = Audit(tmp_path), output(schema=None, schema_ref=written, id="a")
    audit.add(*audit.settled(lost, "redrive"))
    back = lost | {"schema_ref": "po", "history": [{"restart": {"by": "ada"}}]}
    audit.catalogue = FolderCatalogue(tmp_path)
    audit.add(audit.decided(back, NOW + 70), audit.decided(back | {"id": "b", "history": []}))

    ((name, found),) = audit.figures().items()
    assert (name, endings(found)) == ("po@1", {"mended": 2})
    assert (found["seconds_to_outcome_automatic"], found["seconds_to_outcome_by_person"]) == (0, 70)
    assert by_route(audit.index, 30, 48, NOW + 70).totals == {"repaired": 2}


def test_an_approved_salvage_took_a_persons_time(tmp_path):
    audit = Audit(tmp_path)
    audit.add(*audit.settled(output(NO_TOTAL), "approve"))

    found = audit.figures()["invoice"]
    assert endings(found) == {"partial": 1}
    assert found["seconds_to_outcome_automatic"] is None
    assert found["seconds_to_outcome_by_person"] == 60


def test_long_names_of_models_are_compared_in_full(tmp_path, capsys):
    audit = Audit(tmp_path)
    models = [f"accounts/acme/models/llama-v3p1-70b-instruct-{end}" for end in ("old", "new")]
    audit.add(*(audit.decided(output(id=model, model=model)) for model in models))

    print_report(report(audit.selected(), "model"), side_by_side=True)
    printed = capsys.readouterr().out
    assert all(model in printed for model in models)


def test_each_field_has_how_often_reviewers_changed_what_the_gate_would_have_accepted(tmp_path):
    audit, fixed = Audit(tmp_path), VALUE | {"currency": "USD"}
    for number, value in enumerate([VALUE, VALUE, VALUE, fixed]):
        audit.add(*audit.settled(output(NO_TOTAL, id=f"f{number}"), "edit", edited=value))
    audit.add(*audit.settled(output(NO_TOTAL, id="closed"), "reject"))

    assert audit.figures()["invoice"]["accepted_values"] == {
        "/currency": {"reviewed": 4, "changed": 1, "error_rate_under": 0.7514},
        "/invoice_id": {"reviewed": 4, "changed": 0, "error_rate_under": 0.5272},
    }
