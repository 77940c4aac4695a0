"""Which errors let a call that is not idempotent be made again. All are model-written."""

import re
import tomllib

import pytest
from pydantic import create_model

from tests.support.records import call, outcome, result_of

PAYMENT = {"card": "c_1", "amount": 20, "timeout": 5}
WHOLE = {"type": "object", "properties": {"amount": {"type": "integer", "maximum": 10}}}


def reason(error_type, message, status=None, **fields):
    said = {"error_type": error_type, "error_message": message, "status": status}
    return outcome(result_of(call(**{"arguments": PAYMENT, **said, **fields})))[1]


@pytest.mark.parametrize(
    "error",
    [
        # Words, whatever they say.
        ("ValidationError", "amount: Input should be a valid integer"),
        ("ValueError", "amount must be positive"),
        ("KeyError", "'permission'"),
        ("AttributeError", "'dict' object has no attribute 'rate_limit'"),
        (None, "Invalid response from the gateway: amount is missing"),
        (None, "receipt not found in the reply"),
        (None, "Too many requests"),
        (None, "HTTP 429"),
        (None, "ThrottlingException"),
        (None, "connection refused"),
        (None, "API rate limit exceeded for installation 7", 403),
        # Types and statuses that also follow a call that has run.
        ("ConnectionError", "Connection error."),
        ("SSLError", "EOF occurred in violation of protocol"),
        ("ConnectionTimeoutException", "no answer"),
        ("ConnectError", "[internal] ledger write raised"),
        (None, "Down for maintenance", 503),
        (None, "failed to connect to all addresses", "UNAVAILABLE"),
        (None, "Received message larger than max", "RESOURCE_EXHAUSTED"),
        (None, "Exception calling application: invalid amount", "UNKNOWN"),
        (None, "Invalid params", -32602),
        (None, "Invalid request", -32600),
        (None, "Parse error", -32700),
        (None, "Conflict", 409),
        (None, "See Other", 303),
        (None, "Web server is down", 521),
        (None, "quota file is corrupt", 507),
        (None, "request failed", "ECONNRESET"),
        # A proof that is about some request of the tool's own.
        ("RateLimitError", "too many requests", 200),
        (None, "connect ECONNREFUSED 10.0.0.7:5432", 500),
        (None, "HTTP 500: connect ECONNREFUSED 10.0.0.7:5432"),
        (None, "the ledger raised ThrottlingException", 503),
        ("InternalServerError", "connect ECONNREFUSED 10.0.0.7:5432"),
        ("ReadTimeout", "While handling: [Errno 111] Connection refused"),
        (None, "Timed out waiting for the job. Last poll: connect ECONNREFUSED"),
        (None, "13 INTERNAL: connect ECONNREFUSED 10.0.0.7:5432"),
        (None, '{"errors": [{"message": "connect ECONNREFUSED 10.0.0.7:5432"}]}'),
        ("ConnectError", "internal: ledger write raised"),
        ("ConnectException", "cURL error 52: Empty reply from server"),
        ("ClientError", "An error occurred (InternalFailure) behind us: ThrottlingException"),
        ("ClientError", "The request may have been throttled", 503),
        (None, "rpc error: code = Internal desc = connect ECONNREFUSED 10.0.0.7:5432"),
        ("McpError", "connect ECONNREFUSED 10.0.0.7:25"),
        ("RuntimeError", "The API returned 500: connect ECONNREFUSED 10.0.0.7:5432"),
        # The client had tried by itself.
        (None, "Too Many Requests (after 3 attempts)", 429),
        ("RetryError", "too many 429 error responses", 429),
        ("ClientError", "An error occurred (Throttling) (reached max retries: 4)", 400),
        ("ThrottlingException", "Rate exceeded (SDK Attempt Count: 4)", 400),
        # Words that add caution.
        (None, "read ECONNRESET, then connect ECONNREFUSED"),
        ("IdempotencyError", "This key was first used with other parameters.", 400),
        (None, "This order has already been paid.", 422),
        (None, '{"type":"https://pay.example/e","detail":"already charged"}', 422),
        (None, "Charge succeeded, but the receipt was rate limited", 429),
        (None, "Rate limit reached: 2 of 3 parts were delivered", 429),
    ],
    ids=str,
)
def test_what_proves_nothing_is_held(error):
    assert reason(*error) == "OUTCOME_UNKNOWN"
    assert reason(*error, idempotent=True) != "OUTCOME_UNKNOWN"


@pytest.mark.parametrize(
    "error",
    [
        ("httpx.ConnectTimeout", "timed out"),
        ("ConnectError", "All connection attempts failed"),
        ("Errno::ECONNREFUSED", "Failed to open TCP connection"),
        ("ConnectionError", "Max retries exceeded (Caused by [Errno 61] Connection refused)"),
        ("org.apache.http.conn.HttpHostConnectException", "Connect to pay:443 failed"),
        ("ConnectException", "cURL error 7: Failed to connect"),
        ("TimeoutError", "connect ETIMEDOUT 10.0.0.7:443"),
        ("ConnectionError", "Max retries exceeded with url: /pay?timeout=30 [Errno 111]"),
        (None, "Request failed after 2.1s: Too Many Requests", 429),
        (None, '{"error": "ratelimited"}', 403),
        (None, "[error] Failed to charge 500 EUR: connect ECONNREFUSED"),
        (None, "Blocked after 10 tries", 429),
        ("ClientError", "An error occurred (Throttling) (reached max retries: 0)"),
        ("socket.gaierror", "[Errno -2] Name or service not known"),
        ("SSLCertVerificationError", "certificate has expired"),
        ("Error", "connect ECONNREFUSED 10.0.0.7:443"),
        ("requests.exceptions.ConnectionError", "[Errno 111] Connection refused"),
        ("Error", "getaddrinfo ENOTFOUND pay.example"),
        ("Error", "connect ETIMEDOUT 10.0.0.7:443"),
        ("java.net.ConnectException", "Connection refused"),
        ("Net::OpenTimeout", "execution expired"),
        (None, "Locked: a transfer is already in progress", 423),
        (None, "Rate limit exceeded. Add credits to raise it.", 429),
        (None, "Too Early", 425),
        (None, "Limit reached: 60 of 60 messages sent this minute", 429),
        (None, "You may have sent too many requests. Your limit will reset in 30 s.", 429),
        ("RateLimitError", "lock_timeout: another request holds this object", 429),
        (None, "Overloaded", 529),
        ("ClientError", "RequestLimitExceeded: Request limit exceeded.", 400),
        ("ClientError", "An error occurred (SlowDown) when calling PutObject", 503),
        ("ProvisionedThroughputExceededException", "The table's level was exceeded", 400),
        ("RateLimitExceededException", "API rate limit exceeded", 403),
        (None, "userRateLimitExceeded", 403),
        (None, "no luck", "HTTP 429"),
        (None, "no luck", "HttpStatus.TOO_MANY_REQUESTS"),
        (None, "no luck", "ECONNREFUSED"),
    ],
    ids=str,
)
def test_a_refusal_is_retried(error):
    assert reason(*error) == "RETRYABLE_ERROR"


@pytest.mark.parametrize(
    "error",
    [
        (None, "timeout must be at most 3"),
        ("ValueError", "Invalid value for timeout: 5"),
        ("TypeError", "search() got an unexpected keyword argument 'timeout'"),
        (None, "timeout is too large", 400),
        (None, "Missing required argument: 'permission'"),
        (None, "Invalid arguments: quota must be a number"),
        (None, "timeout: expected integer, got string"),
        (None, "timeout cannot be negative"),
        (None, "rate_limit must be an integer", 400),
        (None, "Unknown parameter 'forbidden_words'"),
        (None, "'credit_balance' is required", 422),
    ],
    ids=str,
)
def test_an_arguments_name_sets_no_category(error):
    assert reason(*error, idempotent=True) == "INVALID_ARGUMENTS"


@pytest.mark.parametrize(
    "error",
    [
        (None, "Your credit balance is too low to access the API.", 400),
        ("RateLimitError", "Insufficient balance. Please recharge.", 429),
        (None, "You have run out of credits.", 429),
        (None, "Monthly spend limit reached", 429),
        (None, "Account balance is 0", 429),
        (None, "Your quota has been used up for this billing period", 429),
        (None, "This token may not change rate limits", 403),
        (None, "Authentication is required"),
        (None, "Admin permission is required to refund"),
    ],
    ids=str,
)
def test_what_waiting_cannot_mend_is_permanent(error):
    assert reason(*error, idempotent=True) == "PERMANENT_ERROR"


@pytest.mark.parametrize(
    "message",
    [
        "Unexpected end of JSON input at line 1 column 40",
        "JSON parse error: Unexpected EOF",
        "json: cannot unmarshal string into Go struct field Charge.amount of type int64",
        "Invalid output format: xlsx",
        "A description may have at most 22 characters",
        "Partial amounts are not supported for this currency",
        "No amount was sent",
        "Idempotency-Key header is required",
        "duplicate field `amount`",
    ],
)
def test_a_400_about_the_request_is_an_argument_fault(message):
    assert reason(None, message, 400) == "INVALID_ARGUMENTS"


def test_a_quota_that_names_a_wait_refills():
    error = (None, "You exceeded your current quota, please check your plan and billing.", 429)
    assert (reason(*error), reason(*error, retry_after=7)) == ("PERMANENT_ERROR", "RETRYABLE_ERROR")


def test_a_503_is_a_refusal_if_it_names_a_wait():
    page = "<html><link href='reset.css'><script>setTimeout(f)</script>Maintenance"
    assert {reason(None, page, 503, retry_after=wait) for wait in (0, 30)} == {"RETRYABLE_ERROR"}
    assert reason(None, "upstream request timeout", 503, retry_after=30) == "OUTCOME_UNKNOWN"
    assert reason(None, "no luck", 502, retry_after=30) == "OUTCOME_UNKNOWN"


def test_arguments_that_fail_the_schema_were_refused_unless_the_tool_may_have_run():
    assert reason(None, "no luck", -32602, parameters=WHOLE) == "INVALID_ARGUMENTS"
    for error in [
        ("KeyError", "'id'"),
        (None, "no luck", 507),
        (None, "no luck", "UNAVAILABLE"),
        ("ReadTimeout", ""),
        (None, "socket hang up"),
        (None, "The result does not match the output schema", -32602),
    ]:
        assert reason(*error, parameters=WHOLE) == "OUTCOME_UNKNOWN"


def test_the_reporter_has_the_last_word_unless_there_are_partial_results():
    assert reason("ReadTimeout", "", effect="none") == "RETRYABLE_ERROR"
    assert reason(None, "no luck", 429, partial_results=[]) == "RETRYABLE_ERROR"
    assert reason(None, "no luck", category="TRANSIENT") == "OUTCOME_UNKNOWN"
    assert reason(None, "no luck", effect="none", partial_results=[1]) == "OUTCOME_UNKNOWN"
    for doubt in ({"effect": "unknown"}, {"effect": "maybe"}, {"category": "UNKNOWN"}):
        assert reason(None, "no luck", 429, **doubt) == "OUTCOME_UNKNOWN"


def lines_of_policy(failure):
    steps = result_of(failure)["decision"]["recommended_next_steps"]
    named = filter(None, (re.search(r"`(.+)` under (\[.+\])", step) for step in steps))
    return [tomllib.loads(f"{line[2]}\n{line[1]}")["policy"] for line in named]


@pytest.mark.parametrize("status", [503, "504 Gateway Timeout", "StatusCode.UNAVAILABLE", -32602])
def test_each_line_of_policy_that_a_held_call_names_lets_it_through(status):
    failure = call(tool="bank.pay", status=status, error_message="it timed out")
    idempotent, refusals = lines_of_policy(failure)
    for policy in (idempotent, refusals):
        assert result_of(failure, **policy)["route"] == "repair-retry"
    for other in ({"status": 500}, {"tool": "x"}, {"effect": "unknown"}, {"partial_results": [1]}):
        assert result_of(failure | other, **refusals)["route"] == "human-review"
    assert lines_of_policy(failure | {"effect": "unknown"}) == [idempotent]


def test_so_does_the_line_for_a_changed_argument():
    failure = call({"arguments": {"query": "early"}, "result": 1}, status=429)
    (policy,) = lines_of_policy(failure)
    assert result_of(failure, **policy)["route"] == "repaired"


def test_a_later_refusal_does_not_clear_an_earlier_doubt():
    refused = {"status": 429, "error_message": "slow down"}
    assert reason("ReadTimeout", "", history=[refused]) == "OUTCOME_UNKNOWN"
    restarted = [{"restart": {"by": "ada"}}, refused]
    assert reason("ReadTimeout", "", history=restarted) == "RETRYABLE_ERROR"


def test_an_unknown_outcome_gets_no_fallback():
    assert reason(None, "odd", attempts=3, alternatives=[{"tool": "wire"}]) == "OUTCOME_UNKNOWN"


def test_the_policy_says_what_is_idempotent_unless_the_record_does():
    def route(**fields):
        return result_of(call(**fields), tools={"Search": {"idempotent": True}})["route"]

    assert route() == route(risk="HIGH") == "repair-retry"
    assert route(idempotent=False) == route(tool="pay") == "human-review"


def test_text_for_an_argument_that_may_or_may_not_be_a_decimal_proves_nothing():
    parameters = create_model("pay", amount=float | str).model_json_schema()
    sent = {"arguments": {"amount": "n/a"}, "parameters": parameters}
    assert reason("RuntimeError", "ledger write raised", **sent) == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize(
    "error",
    [
        ("AxiosError", "Request failed with status code 530"),
        ("FeignException", "[500] during [POST]"),
        ("HttpServerErrorException", "no body"),
        ("TaskCanceledException", "A task was canceled."),
        (None, "request failed", "ETIMEDOUT"),
    ],
    ids=str,
)
def test_a_timeout_or_a_5xx_in_any_place_outweighs_arguments_that_fail(error):
    assert reason(*error, parameters=WHOLE) == "OUTCOME_UNKNOWN"


@pytest.mark.parametrize(
    ("attempt", "expected"),
    [
        ({"error_message": "fetch failed"}, "OUTCOME_UNKNOWN"),
        ({"result": {"success": False}}, "OUTCOME_UNKNOWN"),
        ({"error_message": "fetch failed", "arguments": PAYMENT}, "INVALID_ARGUMENTS"),
        ({"error_message": "amount must be under 10"}, "INVALID_ARGUMENTS"),
    ],
    ids=str,
)
def test_an_earlier_calls_bad_arguments_prove_nothing_of_a_later_one(attempt, expected):
    assert reason(None, "Too large", 400, parameters=WHOLE, history=[attempt]) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Client error for url 'https://bank.example/v1/balance'",
        "A trial key is limited to 10 calls / minute",
        "You have run out of credits for the current minute",
    ],
)
def test_a_429_that_passes_is_no_spent_balance(message):
    assert reason(None, message, 429) == "RETRYABLE_ERROR"


def test_a_wait_refills_no_balance():
    assert reason(None, "insufficient_quota", 429, retry_after=1) == "PERMANENT_ERROR"
    assert reason(None, "Insufficient balance: it costs $0.02/min", 400) == "PERMANENT_ERROR"
