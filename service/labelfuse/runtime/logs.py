"""Logging for the long-running commands: a JSON object a line, or plain text on a terminal.

Nothing logs a body, a header or a query string, which is where users' text and keys travel.
"""

import json
import logging
import sys
import traceback
from contextlib import suppress
from typing import Any, Literal

import orjson
import structlog
from structlog.typing import EventDict

LogFormat = Literal["auto", "json", "text"]

_MESSAGE_CHARACTERS = 300


def configure_logging(log_format: LogFormat = "auto") -> None:
    as_text = log_format == "text" or (log_format == "auto" and sys.stderr.isatty())
    render = structlog.dev.ConsoleRenderer(colors=False) if as_text else _as_json
    stamp = structlog.processors.TimeStamper(fmt="iso", utc=True)
    shared: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        stamp,
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared, structlog.stdlib.add_logger_name, _describe_exception],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("labelfuse", "labelfuse_models", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
    # The line per request goes straight out, at a third of the cost of going through `logging`.
    structlog.configure(
        processors=[*shared, render],
        logger_factory=_RequestLog,
        cache_logger_on_first_use=True,
    )


class _RequestLog:
    def info(self, line: str) -> None:
        with suppress(OSError):  # a full disk must not fail requests as well
            sys.stderr.write(line + "\n")


def _as_json(_logger: Any, _level: str, event: EventDict) -> str:
    try:
        return orjson.dumps(event, default=str).decode()
    except TypeError:  # a lone surrogate
        return json.dumps(event, default=str)


def _describe_exception(_logger: Any, _level: str, event: EventDict) -> EventDict:
    """Keep the stack, and only the start of a message: a driver's goes on to quote the data."""
    _, error, _ = event.pop("exc_info", None) or (None, None, None)
    lines: list[str] = []
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        message = str(error).partition("\n")[0][:_MESSAGE_CHARACTERS]
        stack = traceback.format_tb(error.__traceback__)
        lines[:0] = ["Traceback:\n", *stack, f"{type(error).__name__}: {message}\n"]
        error = error.__cause__ or error.__context__
    if lines:
        event["exception"] = "".join(lines)
    return event
