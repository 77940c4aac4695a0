"""A payload with no envelope becomes a failure, and is one from then on."""

from contextlib import suppress
from dataclasses import replace

from mendgate.records import headers
from mendgate.records.envelope import Incoming
from mendgate.records.framing import framed_reference, unframed
from mendgate.records.origin import read_origin
from mendgate.records.spellings import event_data
from mendgate.values.exact import Json, as_text, dumps, loads


def enveloped(record: Incoming, topic: str, schema: str | None, header: str) -> Incoming:
    """What holds no text stays as it is, with a defect, so that it is dead-lettered intact."""
    if record.defect or record.value is None:
        return replace(record, defect=record.defect or "The payload is null.")
    try:
        text = unframed(record.value).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return replace(record, defect=f"The payload is not UTF-8: {error.reason}.")
    framed, origin = framed_reference(record.value, record.headers), read_origin(record.headers)
    named = (headers.last(record.headers, header) or "").strip()
    failure: dict[str, Json] = {"output": text, "schema_ref": named or schema or framed or topic}
    # Like any producer's error, this keeps a payload that is valid as it stands for a person.
    if said := ": ".join(origin[k] for k in ("error_type", "error_message") if k in origin):
        failure["errors"] = [said]
    with suppress(ValueError):
        if (
            "specversion" in text
            and (data := event_data(event := loads(text.encode()))) is not None
        ):
            failure |= {"output": as_text(data), "id": str(event["id"])}
    failure["origin"] = {"read_from": topic, **origin, **({"schema_id": framed} if framed else {})}
    carried = headers.replace(record.headers, {headers.SCHEMA_ID: None})
    return replace(record, value=dumps(failure), headers=carried)
