"""Which errors let a call that is not idempotent be made again. All are model-written."""

import pytest

from mendgate.gate.tools import diagnosis
from tests.support.records import call, outcome, result_of

PAYMENT = {"card": "c_1", "amount": 20, "timeout": 5}
ENVOY = "upstream connect error or disconnect/reset before headers."
NOT_CONNECTED = "remote connection failure, transport failure reason: delayed connect error: 111"
WHOLE = {"type": "object", "properties": {"amount": {"type": "integer", "maximum": 10}}}


def reason(error_type, message, status=None, **fields):
    said = {"error_type": error_type, "error_message": message, "status": status}
    return outcome(result_of(call(**{"arguments": PAYMENT, **said, **fields})))[1]


@pytest.mark.parametrize(
    "error",
    [
        ("ValidationError", "amount: Input should be a valid integer"),
        (None, "1 validation error for Receipt\namount\n  Field required"),
        ("ValueError", "invalid literal for int() with base 10: 'OK'"),
        ("TypeError", "'NoneType' object is not subscriptable"),
        ("TypeError", "Receipt.__init__() missing 1 required positional argument: 'id'"),
        ("TypeError", "int() argument must be a string or a real number, not 'NoneType'"),
        ("KeyError", "'permission'"),
        ("AttributeError", "'dict' object has no attribute 'rate_limit'"),
        ("UnicodeDecodeError", "'utf-8' codec can't decode byte 0x8b: invalid start byte"),
        ("SyntaxError", "Unexpected token '<', \"<html>\" is not valid JSON"),
        (None, "invalid character '<' looking for beginning of value"),
        (None, "Invalid response from the gateway: amount is missing"),
        (None, "receipt not found in the reply"),
        (None, "The charge was created, but the card is invalid for refunds"),
        (None, "Temporarily unable to finish. Try again later."),
        (None, "The service is temporarily unavailable. Please try again later."),
        (None, "receipt_id is required"),
        (None, "missing field `amount` at line 1 column 20"),
        ("ZodError", "amount: Invalid input: expected number, received string"),
        (None, "Network closed for unknown reason", "UNAVAILABLE"),
        (None, "The upstream went away", 503),
        (None, "Connection timed out"),
        ("ConnectionError", "Connection error."),
        ("SSLError", "EOF occurred in violation of protocol"),
        ("SSLError", "decryption failed or bad record mac"),
        ("ConnectionTimeoutException", "no answer"),
        ("RateLimitError", "too many requests", 200),
        (None, "connection refused by the ledger", 500),
        (None, "HTTP 500: database connection refused"),
        (None, "quota file is corrupt", 507),
        (None, "Loop Detected", 508),
        (None, "Conflict", 409),
        (None, "Client Closed Request", 499),
        (None, "See Other", 303),
        (None, "upstream request timeout", 503),
        (None, "upstream prematurely closed connection", 503),
        (None, "Backend fetch failed", 503),
        (None, "upstream returned HTTP 502", 503),
        (None, "Socket closed", "UNAVAILABLE"),
        (None, "transport is closing", 14),
        (None, "keepalive ping failed to receive ACK", "UNAVAILABLE"),
        (None, "Received message larger than max (5000000 vs. 4194304)", "RESOURCE_EXHAUSTED"),
        (None, "Exception calling application: invalid amount", "UNKNOWN"),
        (None, "transaction aborted", "ABORTED"),
        (None, "Server error", -32000),
        ("IdempotencyError", "This key was first used with other parameters.", 400),
        (None, "This order has already been paid.", 422),
        (None, "Error 503 backend read error", 503),
        (None, "<html><head><title>Application Error</title></head></html>", 503),
        (None, "The server was not able to produce a timely response to your request.", 503),
        (None, "Error 1102: Worker exceeded resource limits", 503),
        (None, "Issuer did not respond", 503),
        (None, "Gateway Time-out", 503),
        (None, "Payment captured but the ledger is unavailable", 503),
        (None, "Transaction is pending, check status later", 503),
        (None, f"{ENVOY} retried and the latest reset reason: overflow", 503),
        (None, "Cancelling all calls", "UNAVAILABLE"),
        (None, "too_many_pings", "UNAVAILABLE"),
        (None, "grpc: trying to send message larger than max (5 vs. 4)", "RESOURCE_EXHAUSTED"),
        (None, "received metadata size exceeds soft limit", "RESOURCE_EXHAUSTED"),
        (None, "Out of memory", "RESOURCE_EXHAUSTED"),
        (None, "A request with this idempotency key is still in progress", 429),
        (None, "Charge succeeded, but the receipt was rate limited", 429),
        (None, "The original request is still being processed", 425),
        (None, "PREVIOUS_REQUEST_IN_PROGRESS", 422),
        (None, "Cannot use a payment_method_nonce more than once", 400),
        ("ValueError", "invalid literal for int() with base 10: 'amount'"),
        (None, "read tcp 10.0.0.1:4->10.0.0.2:443: read: connection refused"),
        (None, "Charged the card; webhook failed: connection refused"),
        (None, "failed after 3 attempts: connection refused"),
        (None, "The backend vanished", 503),
        (None, "Service Unavailable: worker exited with signal 9", 503),
        (None, "Service unavailable. Your payment was handed to the bank.", 503),
        (None, "Downstream is unavailable after accepting the order", 503),
        (None, "Request is with the bank; result not yet known. Try again later.", 503),
        (None, "SSL_read: sslv3 alert bad record mac", "UNAVAILABLE"),
        (None, '{"error": "unavailable", "forwarded": true}', 503),
        (None, "Dienst nicht verfügbar, Verbindung abgebrochen", 503),
        (None, "Service Unavailable. 上游连接被重置", 503),
        (None, "Koneksi ke server terputus", 503),
        (None, "Web server is returning an unknown error", 520),
        (None, "Connection timed out", 522),
        (None, "connection reset by origin", 521),
        (None, "Could not parse the bank's response", 400),
        (None, "cannot unmarshal response body", 400),
        (None, "Diese Bestellung wurde bereits bezahlt", 422),
        (None, "Failed to deserialize the acquirer's payload", 400),
        (None, "Invoice is paid", 400),
        ("System.ArgumentNullException", "Value cannot be null. (Parameter 'json')"),
        ("ValueError", "amount must be a string in the gateway's answer"),
        ("ExpatError", "not well-formed (invalid token): line 1, column 0"),
        ("ConnectError", "[internal] ledger write raised"),
        (None, "request failed", "ECONNRESET"),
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
        ("socket.gaierror", "[Errno -2] Name or service not known"),
        ("SSLCertVerificationError", "certificate has expired"),
        ("Error", "connect ECONNREFUSED 10.0.0.7:443"),
        ("requests.exceptions.ConnectionError", "[Errno 111] Connection refused"),
        ("Error", "getaddrinfo ENOTFOUND pay.example"),
        ("Error", "connect ETIMEDOUT 10.0.0.7:443"),
        (None, "dial tcp 10.0.0.7:443: i/o timeout"),
        (None, "dial tcp: lookup pay.example: no such host"),
        ("java.net.ConnectException", "Connection refused"),
        ("ConnectionError", "Connection to pay.example timed out. (connect timeout=5)"),
        (None, "failed to connect to all addresses", "UNAVAILABLE"),
        (None, "Locked: a transfer is already in progress", 423),
        (None, "Maintenance in progress", 503),
        (None, "Rate limit exceeded. Add credits to raise it.", 429),
        (None, "Quota exceeded: 9000 tokens per minute"),
        (None, "Too Early", 425),
        (None, "Too many concurrent requests being processed", 429),
        (None, "Down for maintenance. Check our status page.", 503),
        (None, f"{ENVOY} reset reason: overflow", 503),
        (None, f"{ENVOY} reset reason: {NOT_CONNECTED}", 503),
        (None, "<html><link href='reset.css'><script>setTimeout(f)</script>Maintenance", 503),
        ("java.net.SocketTimeoutException", "Connect timed out"),
        (None, "You may have sent too many requests. Your limit will reset in 30 s.", 429),
        ("RateLimitError", "lock_timeout: another request holds this object", 429),
        (None, "Rate limit reached. No response will be given for 20 s.", 429),
        (None, "Overloaded", 529),
        (None, "503 Service Unavailable"),
        ("ClientError", "RequestLimitExceeded: Request limit exceeded.", 400),
        ("ProvisionedThroughputExceededException", "The table's level was exceeded", 400),
        (None, "userRateLimitExceeded", 403),
        (None, "API rate limit exceeded for installation 7", 403),
        (None, "Quota exceeded for 'Queries per minute'", 403),
        (None, "(#4) Application request limit reached", 400),
        (None, "no healthy upstream", 503),
        (None, "Closed for scheduled maintenance until 06:00 UTC", 503),
        (None, "System is being updated, nothing was processed.", 503),
        (None, "Cluster is electing a leader", 503),
        (None, "Wartungsarbeiten. Bitte versuchen Sie es später erneut.", 503),
        (None, '{"status":503,"error":"Service Unavailable","path":"/v1/results"}', 503),
        ("openai.InternalServerError", "Error code: 503 - The server is overloaded", 503),
        (None, "Web server is down. Tell your host that it is not responding.", 521),
        (None, "error code: 523"),
        (None, "SSL handshake failed", 525),
        (None, "Invalid SSL certificate", 526),
        (None, "no luck", "HTTP 503"),
        (None, "no luck", "ServiceUnavailable"),
        (None, "no luck", "HttpStatus.TOO_MANY_REQUESTS"),
        (None, "no luck", "ECONNREFUSED"),
        ("Net::OpenTimeout", "execution expired"),
        (None, "error trying to connect: dns error: failed to lookup address information"),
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
    assert reason(*error) == "INVALID_ARGUMENTS"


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


def test_an_earlier_call_is_read_once_however_many_follow(monkeypatch):
    read, plain = [], diagnosis.is_plain
    monkeypatch.setattr(diagnosis, "is_plain", lambda *a, **k: read.append(a) or plain(*a, **k))
    history = [{"status": 503, "error_message": f"busy for {n} more days"} for n in range(8)]
    for made in range(1, 9):
        assert result_of(call(*history[:made], status=429), budget=9)["route"] == "repair-retry"
    assert len(read) == len(history)


def test_one_error_is_read_anew_for_other_arguments():
    error = ("ValueError", "Invalid card")
    assert reason(*error) == "INVALID_ARGUMENTS"
    assert reason(*error, arguments={"iban": "DE1"}) == "OUTCOME_UNKNOWN"


def test_a_quota_that_names_a_wait_refills():
    error = (None, "You exceeded your current quota, please check your plan and billing.", 429)
    assert (reason(*error), reason(*error, retry_after=7)) == ("PERMANENT_ERROR", "RETRYABLE_ERROR")


@pytest.mark.parametrize("proof", [{"category": "TRANSIENT"}, {"parameters": WHOLE}], ids=str)
def test_a_proof_gives_way_to_any_sign_against_it(proof):
    assert reason(None, "no luck", **proof) != "OUTCOME_UNKNOWN"
    for error in [("KeyError", "'id'"), (None, "no luck", 507), (None, "socket hang up")]:
        assert reason(*error, **proof) == "OUTCOME_UNKNOWN"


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
