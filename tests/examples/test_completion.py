"""The script that `--show-completion` prints, run by bash as a Tab would run it."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
eval "$(mendgate --show-completion; :)"
tab() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _mendgate_completion mendgate
  echo ${COMPREPLY[*]}
}
tab mendgate su
tab mendgate topics ap
tab mendgate run --boot
"""


def test_commands_and_flags_complete():
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "--norc", "-c", SCRIPT], env=env, text=True)
    assert printed.split("\n") == ["submit", "apply", "--bootstrap", ""]
