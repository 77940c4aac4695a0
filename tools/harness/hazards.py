"""A schema whose validator does to its process whatever the value says."""

import ctypes
import os
import signal
import time
from pathlib import Path

from pydantic import BaseModel, field_validator


class Hazard(BaseModel):
    act: str

    @field_validator("act")
    @classmethod
    def _do(cls, act):
        name, _, argument = act.partition(" ")
        if name == "spin":
            if argument:
                Path(argument).write_text(str(os.getpid()))
            while True:
                pass
        if name == "block":  # PyDLL keeps the interpreter's lock, so no thread runs either.
            ctypes.PyDLL(None).sleep(3600)
        if name == "die" or (name == "die-once" and not Path(argument).exists()):
            if argument:
                Path(argument).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if name == "grow":
            held = [b"x" * 10_000_000 for _ in range(int(argument) // 10)]
            time.sleep(1)
            return str(len(held))
        if name == "take":
            time.sleep(float(argument))
        if name == "print":
            print("a validator's own words", flush=True)
        return act


TARGET = f"{__name__}:Hazard"


def hazard(act, **fields):
    return {"id": act, "schema_ref": "hazard", "output": {"act": act}, **fields}
