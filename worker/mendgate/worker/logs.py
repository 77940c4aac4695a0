"""Structured logs on standard error. They hold ids and reasons, never payloads or secrets."""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure_logs(level: str, style: str) -> None:
    as_text = style == "text" or (style == "auto" and sys.stderr.isatty())
    renderer: Processor = structlog.processors.JSONRenderer()
    if as_text:
        renderer = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), repr_native_str=True)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )


class _Forward(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().log(record.levelno, "librdkafka", message=record.getMessage())


def forward_client_logs() -> None:
    """Called once the broker has answered, so that a failed start stays one message."""
    logger = logging.getLogger("librdkafka")
    logger.setLevel(logging.DEBUG)
    logger.handlers = [_Forward()]
