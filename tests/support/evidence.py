"""One field, one source and one or two readings, and the row of evidence that they meet."""

from mendgate.values.exact import dumps
from tests.support.records import GOOD, NO_TOTAL, output, result_of

NUMBER, TEXT, TRUTH = {"type": "number"}, {"type": "string"}, {"type": "boolean"}
DATE, MOMENT = ({"type": "string", "format": name} for name in ("date", "date-time"))
LEFT_OUT = SAME = object()
DISPUTED = output(
    NO_TOTAL,
    {"model_response": GOOD, "second_response": '{"total": 18.65}'},
    prompt="Invoice A-7\n<b id=theirs>Tax 18.65\nPayable 418.65",
    id="disputed",
)


def schema_of(**fields):
    return {"type": "object", "properties": fields, "required": [*fields]}


def supplied(prompt, kind, value, *, second=SAME, was=LEFT_OUT, name="field", record=(), **policy):
    """The result once an attempt has supplied `value`. With `second=None` it is read once."""
    first = {"z": 0} if was is LEFT_OUT else {"z": 0, name: was}
    attempt = {"model_response": dumps({"z": 0, name: value}).decode()}
    if second is not None:
        attempt["second_response"] = dumps({name: value if second is SAME else second}).decode()
    schema = schema_of(z=NUMBER, **{name: kind})
    failure = output(dumps(first).decode(), attempt, schema=schema, prompt=prompt, **dict(record))
    return result_of(failure, **policy)


def row(*arguments, **options):
    result = supplied(*arguments, **options)
    weakest = min((entry["evidence"] for entry in result["supplied"]), key=lambda e: e["score"])
    assert (result["route"] == "repaired") == bool(weakest["score"]), result["decision"]
    return weakest["row"]
