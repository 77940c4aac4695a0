"""Taking a file's lines whole gives the records that decoding them gives."""

import io
import random
from unittest import mock

from mendgate.errors import MendgateError
from mendgate.records import files

PIECES = [
    *(b'{"id": 1}\n', b'{"id": 2}\n', b' {"a": "\xc3\xa9"} \r\n', b'{"id": 3}', b"\n", b"oops\n"),
    *(b'{"id":\n 4}\n', b'{"id": \n', b'{"a": "\xff"}\n', b"[1]\n", b'"b": 1,\n', b"}\n"),
    *(b'{"key": "k"}\n', b'\xef\xbb\xbf{"id": 5}\n'),
]


def read(data):
    try:
        return [(r.value, r.position) for r in files.read_failures(io.BytesIO(data), "file")]
    except MendgateError as error:
        return str(error)


def test_any_mixture_of_lines():
    rng = random.Random(1)
    for _ in range(2000):
        data = b"".join(rng.choices(PIECES, k=rng.randrange(8)))
        with mock.patch.object(files._Stream, "_whole_lines", lambda _: ()):
            expected = read(data)
        assert read(data) == expected, data
