"""Images and documents, from the producer's prompt to the repair model's request."""

import base64

import pytest
from langchain_core.messages import HumanMessage
from pydantic_ai import BinaryContent
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart

import mendgate
from tests.client.invoices import Invoice
from tests.support.model import followed
from tests.support.records import GOOD, INVOICE, MENDABLE, NO_TOTAL, PROMPT, VALUE, outcome, output

PNG, PDF, URL = "iVBORw0KGgoAAAA=", "JVBERi0xLjQK", "https://files.invalid/a.png"
PNG_URL, PDF_URL = f"data:image/png;base64,{PNG}", f"data:application/pdf;base64,{PDF}"
IMAGE = {"type": "image_url", "image_url": {"url": PNG_URL}}
LINKED = {"type": "image_url", "image_url": {"url": URL}}
FILE = {"type": "file", "file": {"filename": "document.pdf", "file_data": PDF_URL}}


def asking(part, text="Read this."):
    return [{"role": "user", "content": [{"type": "text", "text": text}, part]}]


def anthropic(kind, **source):
    return {"type": kind, "source": source, "cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize(
    ("part", "sent"),
    [
        (IMAGE, IMAGE),
        (FILE, FILE),
        ({"type": "image_url", "image_url": URL}, LINKED),
        ({"type": "input_image", "image_url": PNG_URL}, IMAGE),
        ({"type": "input_file", "file_data": PDF_URL}, FILE),
        ({"type": "input_file", "file_id": "f-1"}, {"type": "file", "file": {"file_id": "f-1"}}),
        (anthropic("image", type="base64", media_type="image/png", data=PNG), IMAGE),
        (anthropic("image", type="url", url=URL), LINKED),
        (anthropic("document", type="base64", media_type="application/pdf", data=PDF), FILE),
        ({"type": "tool_result", "content": [anthropic("image", type="url", url=URL)]}, LINKED),
        ({"type": "image", "base64": PNG, "mime_type": "image/png"}, IMAGE),
        ({"type": "image", "source_type": "base64", "data": PNG, "mime_type": "image/png"}, IMAGE),
        ({"type": "file", "base64": PDF, "mime_type": "application/pdf"}, FILE),
        ({"inline_data": {"mime_type": "image/png", "data": PNG}}, IMAGE),
        ({"image": {"format": "png", "source": {"bytes": PNG}}}, IMAGE),
        ({"type": "text", "text": PNG_URL}, IMAGE),
    ],
)
def test_both_readings_get_it_as_a_part_and_never_as_text(client, model, part, sent):
    client.report_output(INVOICE, NO_TOTAL, prompt=asking(part), keep_attachments=True)
    model.says({"total": 418.65})
    for failure in (output(NO_TOTAL, prompt=asking(part)), client.failure):
        result = followed(model, failure, second_model="other").result
        assert (result["value"], result["decision"]["confidence"]) == (VALUE, 0.85)
    for asked in model.asked:
        words, *parts, _ = asked.body["messages"][1]["content"]
        assert parts == [sent]
        assert words["text"].splitlines()[-2] == "Read this."


@pytest.mark.parametrize(
    "part",
    [
        anthropic("document", type="text", media_type="text/plain", data=PROMPT),
        anthropic("document", type="content", content=[{"type": "text", "text": PROMPT}]),
        {"type": "text-plain", "text": PROMPT, "mime_type": "text/plain"},
        {"type": "file", "base64": base64.b64encode(PROMPT.encode()), "mime_type": "text/plain"},
    ],
)
def test_a_text_document_is_text(client, part):
    part = {key: item.decode() if isinstance(item, bytes) else item for key, item in part.items()}
    client.report_output(INVOICE, NO_TOTAL, prompt=asking(part))
    assert client.failure["prompt"] == [{"role": "user", "content": f"Read this.\n{PROMPT}"}]


def test_libraries_own_messages_keep_theirs(client):
    message = HumanMessage(content=asking(IMAGE)[0]["content"])
    client.report_output(INVOICE, NO_TOTAL, prompt=[message], keep_attachments=True)
    assert client.failure["prompt"] == asking(IMAGE)
    picture = BinaryContent(base64.b64decode(PNG), media_type="image/png")
    run = [ModelRequest([UserPromptPart(["Read this.", picture])]), ModelResponse([TextPart("{")])]
    client.report_output(INVOICE, run, error=ValueError("no"), keep_attachments=True)
    assert client.failure["prompt"] == asking(IMAGE)


@pytest.mark.parametrize(
    ("part", "keep"),
    [
        (IMAGE, False),
        ({"type": "image", "base64": PNG * 200_000}, True),
        ({"type": "video", "url": URL}, True),
        (object(), True),
    ],
)
@pytest.mark.parametrize("text", [NO_TOTAL, GOOD[:20], "I cannot."])
def test_a_failure_whose_source_was_left_out_goes_to_a_person(client, part, keep, text):
    client.report_output(INVOICE, text, prompt=asking(part, "Read page 1."), keep_attachments=keep)
    assert client.failure["prompt"] == [{"role": "user", "content": "Read page 1."}]
    assert client.failure["attachments_left_out"] == 1
    assert outcome(client.result) == ("human-review", "MISSING_REQUIRED_DATA")
    assert "keep_attachments" in client.result["decision"]["escalation_message"]


def test_what_the_words_alone_can_settle_needs_no_attachment(client):
    client.report_output(INVOICE, MENDABLE, prompt=asking(IMAGE))
    assert client.result["route"] == "repaired"
    client.report_output(INVOICE, NO_TOTAL, prompt=asking(IMAGE, PROMPT))
    assert client.result["route"] == "repair-retry"


def bedrocks(format, data):
    return {"document": {"format": format, "name": "scan", "source": {"bytes": data}}}


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": {"type": "url", "url": "https://files.invalid/a.pdf"}},
        {"type": "input_file", "file_url": "https://files.invalid/a.pdf"},
        {"file_data": {"file_uri": "gs://scans/a.png", "mime_type": "image/png"}},
        {"type": "input_image", "file_id": "file-1"},
        bedrocks("docx", b"PK\x03\x04"),
    ],
)
def test_what_no_chat_part_can_carry_is_not_sent(part):
    prompt, asked = [{"role": "user", "content": ["Extract it.", part]}], []
    outcome = mendgate.repair(Invoice, NO_TOTAL, prompt=prompt, ask=lambda *r: asked.append(r))
    assert (outcome.status, asked) == ("held", [])
    assert "images or documents" in outcome.detail


def test_a_document_of_text_is_text(client):
    prompt = [{"role": "user", "content": [bedrocks("csv", b"\xef\xbb\xbftotal\n418.65")]}]
    client.report_output(Invoice, NO_TOTAL, prompt=prompt)
    assert client.failure["prompt"] == [{"role": "user", "content": "total\n418.65"}]
