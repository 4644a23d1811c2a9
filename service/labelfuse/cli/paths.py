"""Checks on where output is to go, made before the work is done."""

from collections.abc import Sequence
from pathlib import Path

from labelfuse.errors import LabelfuseError
from labelfuse.files.replacing import replacing, writing

__all__ = ["check_output", "replacing", "writing"]


def check_output(output: Path | None, inputs: Sequence[Path | None]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise LabelfuseError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(one and one.exists() and output.samefile(one) for one in inputs):
        raise LabelfuseError(f"{output} is also an input; choose another name for the output")
