"""Logging for the long-running commands."""

import logging


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for name in ("labelfuse", "labelfuse_models", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
