"""Checks on where output is to go, made before the work is done."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from labelfuse.errors import LabelfuseError


def check_output(output: Path | None, inputs: Sequence[Path | None]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise LabelfuseError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(one and one.exists() and output.samefile(one) for one in inputs):
        raise LabelfuseError(f"{output} is also an input; choose another name for the output")


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LabelfuseError(f"cannot write {output}: {error.strerror}") from error


@contextmanager
def replacing(output: Path) -> Iterator[BinaryIO]:
    """A file that takes the output's place only once it is whole."""
    with writing(output):
        if output.exists() and not output.is_file():  # a pipe or a device cannot be replaced
            with output.open("wb") as file:
                yield file
            return
        target = output.resolve()
        unfinished = target.with_name(f".labelfuse-{os.getpid()}.part")
        try:
            with unfinished.open("wb") as file:
                yield file
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
