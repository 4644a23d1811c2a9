"""Logging for the long-running commands: a JSON object a line, or plain text on a terminal.

Nothing logs a body, a header or a query string, which is where users' text and keys travel.
"""

import json
import logging
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import orjson
import structlog
from structlog.typing import EventDict

LogFormat = Literal["auto", "json", "text"]

_MESSAGE_CHARACTERS = 300
_STAMP = structlog.processors.TimeStamper(fmt="iso", utc=True)
_OF_A_REQUEST = {"event": "request", "level": "info", "logger": "labelfuse.access"}


def configure_logging(log_format: LogFormat = "auto") -> None:
    about_the_record: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        _STAMP,
        structlog.stdlib.add_logger_name,
        _describe_exception,
    ]
    render = _renderer(log_format)
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=about_the_record,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("labelfuse", "labelfuse_models", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)


def request_log(log_format: LogFormat) -> Callable[[EventDict], None]:
    """Its lines go straight out, since `logging` would cost as much as reading a label."""
    render = _renderer(log_format)

    def log(request: EventDict) -> None:
        line = render(None, "info", _STAMP(None, "info", {**_OF_A_REQUEST, **request}))
        with suppress(OSError):  # a full disk must not fail requests as well
            sys.stderr.write(line + "\n")

    return log


def _renderer(log_format: LogFormat) -> Callable[[Any, str, EventDict], str]:
    as_text = log_format == "text" or (log_format == "auto" and sys.stderr.isatty())
    return structlog.dev.ConsoleRenderer(colors=False) if as_text else _as_json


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
