"""One field, one source and one or two readings, and the row of evidence that they meet."""

from mendgate.values.exact import dumps
from tests.support.records import GOOD, NO_TOTAL, output, result_of

NUMBER, TEXT, TRUTH = {"type": "number"}, {"type": "string"}, {"type": "boolean"}
DATE, MOMENT = ({"type": "string", "format": name} for name in ("date", "date-time"))
LEFT_OUT, CUT, SAME = object(), object(), object()
SURE, DOUBTFUL, ABSENT = "sure", "ambiguous", "not_in_source"
DISPUTED = output(
    NO_TOTAL,
    {"model_response": GOOD, "second_response": '{"total": 18.65}'},
    prompt="Invoice A-7\n<b id=theirs>Tax 18.65\nPayable 418.65",
    id="disputed",
)


def schema_of(**fields):
    return {"type": "object", "properties": fields, "required": [*fields]}


def attempted(prompt, kind, value, *, second=SAME, by="first", was=LEFT_OUT, name="field", **more):
    """A failure whose attempt has supplied `value`. With `second=None` it is read once."""
    first = dumps({"z": 0} if was in (LEFT_OUT, CUT) else {"z": 0, name: was}).decode()
    attempt = {"model": "first", "model_response": dumps({"z": 0, name: value}).decode()}
    if second is not None:
        attempt["second_response"] = dumps({name: value if second is SAME else second}).decode()
        attempt["second_model"] = by
    schema = schema_of(z=NUMBER, **{name: kind})
    first = first[:-1] + "," if was is CUT else first
    return output(first, attempt, schema=schema, prompt=prompt, **more)


def supplied(*arguments, record=(), **options):
    own = {key: options.pop(key) for key in ("second", "by", "was", "name") if key in options}
    return result_of(attempted(*arguments, **own, **dict(record)), **options)


def weakest(*arguments, **options):
    result = supplied(*arguments, **options)
    evidence = min((entry["evidence"] for entry in result["supplied"]), key=lambda e: e["score"])
    assert (result["route"] == "repaired") == bool(evidence["score"]), result["decision"]
    return evidence


def row(*arguments, **options):
    return weakest(*arguments, **options)["row"]


def witness(*arguments, **options):
    return weakest(*arguments, **options).get("witness")


def spelt(*arguments, **options):
    """Whether the source has the value: SURE, DOUBTFUL or ABSENT."""
    found = row(*arguments, second=None, **options)
    return found if found in (DOUBTFUL, ABSENT) else SURE
