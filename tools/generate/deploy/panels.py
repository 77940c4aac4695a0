"""The Grafana dashboard: rows of panels, each a title, a unit and its queries by legend."""

from typing import Any

_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_WIDTH = 24


def _rate(counter: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(mendgate_{counter}[$__rate_interval]))".replace(" by () ", "")


def _each_process(query: str) -> dict[str, str]:
    deciding = query.replace("process_", "mendgate_deciding_process_")
    return {"{{instance}}": query, "{{instance}}, deciding": deciding}


def _quantiles(histogram: str) -> dict[str, str]:
    buckets = _rate(f"{histogram}_bucket", "le")
    return {f"p{p}": f"histogram_quantile({p / 100}, {buckets})" for p in (50, 99)}


def _share(route: str) -> str:
    ended = 'sum(increase(mendgate_decisions_total{{route{}"{}"}}[$__range]))'
    return f"{ended.format('=', route)} / {ended.format('!=', 'repair-retry')}"


def _open(queue: str) -> str:
    return f'max(mendgate_open_records{{queue="{queue}"}})'


NUMBERS = {
    "Repaired, of all that ended": ("percentunit", _share("repaired")),
    "Waiting for a person": ("short", _open("human-review")),
    "Open dead letters": ("short", _open("dead-letter")),
    "Oldest review": ("s", 'max(mendgate_oldest_open_record_age_seconds{queue="human-review"})'),
    "Gates ready": ("short", 'sum(mendgate_ready{role="gate"})'),
    "Roles paused": ("short", "sum(mendgate_paused)"),
}
GRAPHS = {
    "Decisions": {
        "By route": ("ops", {"{{route}}": _rate("decisions_total", "route")}),
        "Why failures were set aside": (
            "ops",
            {"{{reason}}": _rate('decisions_total{route=~"human-review|dead-letter"}', "reason")},
        ),
        "Open records": ("short", {"{{queue}}": "max by (queue) (mendgate_open_records)"}),
    },
    "Repairs": {
        "Asked for and come back": (
            "ops",
            {
                "asked for": _rate('decisions_total{route="repair-retry"}'),
                "released after a delay": _rate("released_total"),
                "set aside": _rate("set_aside_total"),
                "come back": _rate("returns_total"),
            },
        ),
        "Attempts made": ("ops", {"{{role}} {{outcome}}": _rate("repairs_total", "role, outcome")}),
        "Attempts spent on a failure": (
            "short",
            {"mean": f"{_rate('attempts_sum')} / {_rate('attempts_count')}"},
        ),
    },
    "Model": {
        "Requests": ("reqps", {"{{outcome}}": _rate("model_requests_total", "outcome")}),
        "Tokens a second": ("short", {"{{type}}": _rate("model_tokens_total", "type")}),
        "Time for one attempt": ("s", _quantiles("repair_seconds")),
    },
    "Kafka": {
        "Lag": ("short", {"{{role}}": "sum by (role) (mendgate_lag)"}),
        "From record to committed outcome": ("s", _quantiles("record_age_seconds")),
        "Aborted batches": ("ops", {"{{role}}": _rate("aborts_total", "role")}),
    },
    "Workers": {
        "Time to decide": ("s", _quantiles("decide_seconds")),
        "Cores": (
            "short",
            _each_process('rate(process_cpu_seconds_total{job="mendgate"}[$__rate_interval])'),
        ),
        "Memory": ("bytes", _each_process('process_resident_memory_bytes{job="mendgate"}')),
    },
}


def dashboard() -> dict[str, Any]:
    panels = []
    width, top = _WIDTH // len(NUMBERS), 4
    for column, (title, (unit, query)) in enumerate(NUMBERS.items()):
        place = {"x": column * width, "y": 0, "w": width, "h": top}
        panel = _panel("stat", title, unit, {title: query}, place)
        panel["targets"][0] |= {"instant": True, "range": False}
        panels.append(panel | {"options": {"colorMode": "none", "graphMode": "none"}})
    for row, graphs in GRAPHS.items():
        heading = {"x": 0, "y": top, "w": _WIDTH, "h": 1}
        panels.append({"type": "row", "title": row, "gridPos": heading})
        width = _WIDTH // len(graphs)
        for column, (title, (unit, queries)) in enumerate(graphs.items()):
            place = {"x": column * width, "y": top + 1, "w": width, "h": 8}
            panels.append(_panel("timeseries", title, unit, queries, place))
        top += 9
    source = {"name": "datasource", "label": "Source", "type": "datasource", "query": "prometheus"}
    return {
        "uid": "mendgate",
        "title": "mendgate",
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-3h", "to": "now"},
        "templating": {"list": [source]},
        "panels": [{"id": number, **panel} for number, panel in enumerate(panels, 1)],
    }


def _panel(
    kind: str, title: str, unit: str, queries: dict[str, str], place: dict[str, int]
) -> dict[str, Any]:
    return {
        "type": kind,
        "title": title,
        "gridPos": place,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": {"unit": unit, "min": 0}, "overrides": []},
        "targets": [
            {"refId": chr(ord("A") + number), "expr": query, "legendFormat": legend}
            for number, (legend, query) in enumerate(queries.items())
        ],
    }
