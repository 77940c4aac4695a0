import pytest

from mendgate.values.times import iso_time
from tests.support.records import NOW, call, outcome, result_of, verdict_on

UNKNOWN, PERMANENT, RETRY = "OUTCOME_UNKNOWN", "PERMANENT_ERROR", "RETRYABLE_ERROR"
ARGUMENTS = "INVALID_ARGUMENTS"
LIMIT = {"type": "object", "properties": {"limit": {"type": "integer", "maximum": 100}}}


@pytest.mark.parametrize(
    ("fields", "category", "reason"),
    [
        ({"status": "503 Service Unavailable"}, "TRANSIENT", UNKNOWN),
        ({"status": "StatusCode.UNAVAILABLE"}, "TRANSIENT", UNKNOWN),
        ({"status": 4}, "TIMEOUT", UNKNOWN),
        ({"status": 16}, "PERMANENT", PERMANENT),
        ({"status": -32602, "idempotent": True}, "TRANSIENT", ARGUMENTS),
        ({"status": -32602, "error_message": "Unknown tool: x"}, "PERMANENT", PERMANENT),
        ({"status": 429, "error_type": "insufficient_quota"}, "PERMANENT", PERMANENT),
        ({"status": 503, "error_message": "not found"}, "TRANSIENT", UNKNOWN),
        ({"status": 500, "category": "transient"}, "TRANSIENT", UNKNOWN),
        ({"status": 403, "category": "TRANSIENT"}, "TRANSIENT", UNKNOWN),
        ({"error_type": "httpx.ReadTimeout"}, "TIMEOUT", UNKNOWN),
        ({"error_type": "ConnectionResetError"}, "TRANSIENT", UNKNOWN),
        ({"error_type": "ConnectionRefusedError"}, "TRANSIENT", RETRY),
        ({"error_type": "RateLimitError", "error_message": "no such page"}, "TRANSIENT", RETRY),
        ({"error_type": "PermissionError"}, "PERMANENT", PERMANENT),
        ({"error_message": "socket hang up", "category": "TRANSIENT"}, "TRANSIENT", UNKNOWN),
        ({"error_message": "HTTP 502 from upstream"}, "TRANSIENT", UNKNOWN),
        ({"error_message": "price is 404, but paid 403"}, "UNKNOWN", UNKNOWN),
        ({"error_message": "Invalid API key"}, "PERMANENT", PERMANENT),
        ({"error_message": "End date not provided.", "idempotent": True}, "TRANSIENT", ARGUMENTS),
        ({"arguments": {"limit": 900}, "parameters": LIMIT}, "UNKNOWN", ARGUMENTS),
        ({"arguments": {"limit": 900}, "parameters": LIMIT, "status": 401}, "PERMANENT", PERMANENT),
    ],
)
def test_reading_the_error(fields, category, reason):
    decision = result_of(call(**fields))["decision"]
    assert (decision["error_category"], decision["reason_code"]) == (category, reason)


def test_mended_arguments_come_at_once_with_their_edits():
    verdict = verdict_on(call(arguments="{limit: '5'}", parameters=LIMIT))
    assert (verdict.result["arguments"], verdict.ruling.wait) == ({"limit": 5}, 0)
    assert verdict.result["edits"]


def test_instructions_name_the_argument_and_what_is_allowed():
    decision = result_of(call(arguments={"limit": 900}, parameters=LIMIT))["decision"]
    assert all(part in decision["repair_instructions"] for part in ("/limit", "900", "100"))


def test_a_spent_argument_fault_is_permanent_and_suggests_no_retry():
    decision = result_of(call(status=400, attempts=3))["decision"]
    assert decision["error_category"] == "PERMANENT"
    assert decision["recommended_next_steps"] == [
        "Check the arguments against what search accepts."
    ]


def test_changed_arguments_show_in_the_edits():
    attempt = {"arguments": {"query": "early"}, "result": None}
    result = result_of(call(attempt, status=400, error_message="query is too vague"))
    assert (result["route"], result["value"]) == ("repaired", None)
    assert [(e["path"], e["before"], e["after"]) for e in result["edits"]] == [
        ("/query", '"late"', '"early"')
    ]


@pytest.mark.parametrize(
    "attempt",
    [
        {"result": 1, "error_message": "half done"},
        {"result": 1, "status": 503},
        {},
    ],
)
def test_a_result_beside_an_error_is_no_success(attempt):
    assert result_of(call(attempt, status=503))["route"] != "repaired"


@pytest.mark.parametrize(
    "result",
    [
        {"isError": True, "content": [{"type": "text", "text": "connect ECONNREFUSED: no luck"}]},
        {"ok": False, "error": "no luck"},
        {"success": False, "message": "no luck"},
        {"errors": [{"message": "no luck"}]},
        {"data": None, "errors": [{"message": "no luck"}], "extensions": {}},
        {"data": {"charge": None}, "errors": [{"message": "no luck"}], "status": 200},
        {"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "no luck"}},
        {"jsonrpc": "2.0", "id": 1, "result": {"isError": True, "content": ["no luck"]}},
        {"structuredContent": {"Success": False, "Message": "no luck"}},
        '{"ok": false, "error": "no luck"}',
        {"content": [{"type": "text", "text": '{"ok": false, "error": "no luck"}'}]},
        {"structured_content": {"result": {"success": False, "error": "no luck"}}},
    ],
    ids=str,
)
def test_a_result_that_reports_a_failure_is_a_failed_attempt(result):
    held = result_of(call({"result": result}, status=429))
    assert outcome(held) == ("human-review", UNKNOWN)
    assert "no luck" in held["decision"]["preserved_context"]["error_chain"][-1]
    assert outcome(result_of(call({"result": result}, idempotent=True)))[1] == RETRY


@pytest.mark.parametrize(
    "result",
    [
        {"ok": 0},
        {"items": [{"ok": False}]},
        {"data": {"id": 1}, "errors": [{"message": "one field is hidden"}]},
        {"errors": []},
        {"jsonrpc": "2.0", "id": 1, "result": {"paid": True}, "error": None},
        "{name} is ok",
        {"success": True, "data": None, "errors": ["a field is deprecated"]},
        {"imported": 5, "errors": ["row 3 was skipped"]},
    ],
    ids=str,
)
def test_any_other_result_is_accepted(result):
    assert result_of(call({"result": result}, status=429))["value"] == result


def test_a_call_that_would_expire_while_it_waits_is_not_retried():
    failure = call(status=429, expires_at=iso_time(NOW + 30))
    assert result_of(failure)["route"] == "repair-retry"
    assert outcome(result_of({**failure, "retry_after": 60}))[1] == "RETRY_BUDGET_EXHAUSTED"


@pytest.mark.parametrize("status", [403, 504, 400])
def test_a_restart_is_leave_to_call_again_at_once(status):
    earlier = {"status": status, "error_message": "it failed"}
    verdict = verdict_on(call(earlier, {"restart": {"by": "ops"}}, status=status))
    assert (verdict.result["route"], verdict.ruling.wait) == ("repair-retry", 0)


def test_only_a_reviewers_retry_releases_a_high_risk_call():
    def route(action):
        return result_of(call({"restart": {"by": "x", "action": action}}, risk="HIGH"))["route"]

    assert (route("redrive"), route("retry")) == ("human-review", "repair-retry")


@pytest.mark.parametrize(
    ("finding", "reason"),
    [("happened", "VALID"), ("cannot_tell", UNKNOWN), ("did_not_happen", RETRY)],
)
def test_a_lookups_null_is_a_result_only_if_it_found_the_call(finding, reason):
    assert outcome(result_of(call({"lookup": finding, "result": None}, status=504)))[1] == reason


@pytest.mark.parametrize(
    ("first", "second", "is_a_loop"),
    [
        ("Request req_A1b2C3d4: Invalid amount", "Request req_Z9y8X7w6: Invalid amount", True),
        ('{"at":"2027-01-31T09:00:00Z"}', '{"at":"2027-01-31T09:00:02Z"}', True),
        ("Request req_A1b2C3d4: Invalid amount", "Request req_Z9y8X7w6: Invalid payee", False),
        ("address_line1 is required", "address_line2 is required", False),
    ],
)
def test_a_requests_id_or_time_hides_no_loop(first, second, is_a_loop):
    again = {"error_message": second, "status": 400}
    result = result_of(call(again, error_message=first, status=400, arguments={"amount": 5}))
    assert (outcome(result)[1] == "REPAIR_LOOP") == is_a_loop
