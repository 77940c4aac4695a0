"""Long answers, their sources, and an honest model whose replies have a limit."""

import json

from mendgate import Reply
from tools.harness.model import request_in


def rows(count, start=0):
    return [
        {"date": f"2026-03-{n % 28 + 1:02}", "payee": f"Shop K{n + 100}", "amount": 211.25 + 3 * n}
        for n in range(start, start + count)
    ]


def schema_of(value):
    if isinstance(value, dict):
        fields = {name: schema_of(item) for name, item in value.items()}
        return {"type": "object", "properties": fields, "required": list(fields)}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": "string" if isinstance(value, str) else "number"}


def prompt_for(value):
    """A line for each field, and for each row of a list."""

    def lines(value, label):
        if isinstance(value, dict) and "date" in value:
            yield "  ".join(" ".join(v) if isinstance(v, list) else str(v) for v in value.values())
        elif isinstance(value, dict):
            for name, item in value.items():
                yield from lines(item, name)
        elif isinstance(value, list):
            yield label
            for item in value:
                yield from lines(item, label)
        else:
            yield f"{label}: {value}"

    return "\n".join(["Extract this as JSON.", *lines(value, "")])


class LimitedModel:
    """An `ask` that gives what is asked of the truth, cut off after `limit` characters."""

    def __init__(self, truth, limit):
        self.truth, self.limit, self.requests = truth, limit, []

    def __call__(self, messages, _schema):
        self.requests.append(request := request_in(messages))
        left = self.truth
        if going_on := request.get("continue"):
            left = _from(left, _steps(going_on["path"]), going_on["count"] - 1)
        if "fields" in request:
            left = _only(left, [*map(_steps, request["fields"])])
        text = json.dumps(left)
        return Reply(text[: self.limit], "length" if len(text) > self.limit else "stop")


def _steps(pointer):
    return pointer.split("/")[1:]


def _from(value, path, index):
    if not path:
        return value[index:]
    if isinstance(value, dict):
        return value | {path[0]: _from(value[path[0]], path[1:], index)}
    first, *rest = value[int(path[0]) :]
    return [_from(first, path[1:], index), *rest]


def _only(value, paths):
    if [] in paths:
        return value
    names = dict.fromkeys(path[0] for path in paths)
    return {n: _only(value[n], [path[1:] for path in paths if path[0] == n]) for n in names}
