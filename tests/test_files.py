import io
import json

import pytest

from mendgate.errors import MendgateError
from mendgate.records.files import read_failures
from tests.support.records import exact

RECORDS = [{"id": "é", "output": "[{", "meta": {"a": [1]}}, {"id": "b", "output": "\u2028"}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


def read(data):
    return list(read_failures(io.BytesIO(data.encode() if isinstance(data, str) else data), "f"))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff\r\n" + "\r\n \r\n".join(LINES) + "\r\n\r\n",
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "[" + ",\n".join(LINES) + "]",
        "[" + "\n,".join(LINES) + "]",
        "[\n" + ",\n".join(LINES) + ",\n]",
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_every_layout_gives_the_same_records(text):
    records = read(text)
    assert [exact(record.value) for record in records] == RECORDS
    assert len({record.position for record in records}) == 2


@pytest.mark.parametrize("text", ["", "\n\n", "[]", "[\n]\n"])
def test_no_records(text):
    assert read(text) == []


@pytest.mark.parametrize("junk", [b"junk", b'{"cut": ', b"{", b"[1, 2]", b"\xff{}", b"[" * 9000])
def test_a_bad_line_keeps_its_place_and_its_bytes(junk):
    good = LINES[0].encode()
    for lines in ([junk, good, good], [good, junk, good]):
        assert [record.value for record in read(b"\n".join(lines))] == [x.strip() for x in lines]


def test_one_value_over_several_lines():
    (record,) = read('{"id": "a",\n "output": 1.10}')
    assert record.value == b'{"id": "a",\n "output": 1.10}'


@pytest.mark.parametrize(
    ("data", "message"),
    [('[\n{"a": 1}\n{"a": 2}\n]', "line 3, column 1"), (LINES[0].encode("utf-16"), "UTF-16")],
)
def test_a_file_whose_records_cannot_be_told_apart(data, message):
    with pytest.raises(MendgateError, match=message):
        read(data)
