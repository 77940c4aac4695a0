"""mendgate beside json_repair: python -m tools.eval FILE...

A line is a labelled case (it has "expect") or a failure record with no known answer.
"""

import json
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import json_repair
import jsonschema_rs

from mendgate.mending import mend
from mendgate.values.exact import dumps, loads
from mendgate.values.paths import ABSENT
from tools.eval.judging import judge

ROUNDS = 5


def with_mendgate(row):
    result = mend(row["output"], row["schema"], finish_reason=row.get("finish_reason"))
    return result.value if result.ok else ABSENT


@cache
def validator(schema):
    return jsonschema_rs.validator_for(json.loads(schema), offline=True, validate_formats=True)


def with_json_repair(row, *, guided=False):
    schema = dumps(row["schema"])
    options = {"schema": json.loads(schema)} if guided else {}
    try:
        value = json_repair.loads(row["output"], **options)
        return value if validator(schema).is_valid(value) else ABSENT
    except (ValueError, RecursionError):
        return ABSENT


TOOLS = {
    "mendgate": with_mendgate,
    "json_repair": with_json_repair,
    "json_repair, given the schema": lambda row: with_json_repair(row, guided=True),
}


def measure(tool, rows):
    seconds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        values = [tool(row) for row in rows]
        seconds.append(time.process_time() - began)
    return Counter(map(judge, rows, values)), min(seconds) / len(rows)


def main(paths):
    # Without its "schema" extra json_repair raises ValueError, which would count as a refusal.
    json_repair.loads("{a: 1}", schema={"type": "object"})
    status = 0
    for path in map(Path, paths):
        rows = [row for row in map(loads, path.read_bytes().splitlines()) if "schema" in row]
        if not rows:
            sys.exit(f"{path} holds no output with a schema")
        print(f"\n{path.name}: {len(rows)} outputs\n")
        print("| Tool | Right | Wrong | Refused | Of those, mendable | µs an output |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, tool in TOOLS.items():
            counts, seconds = measure(tool, rows)
            missed = counts["missed"] if "expect" in rows[0] else "unknown"
            refused = counts["refused"] + counts["missed"]
            cells = name, counts["right"], counts["wrong"], refused, missed, round(seconds * 1e6)
            print("|", " | ".join(map(str, cells)), "|")
            if tool is with_mendgate and (counts["wrong"] or counts["missed"]):
                status = 1
    return status


sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
