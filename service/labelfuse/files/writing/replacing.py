"""Writing a file so that a failure leaves the old one as it was."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from labelfuse.errors import LabelfuseError


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LabelfuseError(f"cannot write {output}: {error.strerror}") from error


@contextmanager
def replacing(output: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the output's place only once it is whole."""
    with writing(output):
        if output.exists() and not output.is_file():  # a pipe or a device cannot be replaced
            with output.open("wb") as file:
                yield file
            return
        target = output.resolve()
        unfinished = target.with_name(f".labelfuse-{secrets.token_hex(4)}.part")
        try:
            with unfinished.open("wb") as file:
                yield file
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
