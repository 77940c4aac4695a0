"""What exists both as code and as a file must agree."""

from pathlib import Path

import pytest

from tools.generate.contract import generated_files

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("name", "content"), generated_files().items(), ids=generated_files())
def test_generated_files_are_current(name, content):
    assert (ROOT / name).read_bytes() == content, "run: make generate"
