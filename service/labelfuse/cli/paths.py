"""Checks on where output is to go, made before the work is done."""

import sys
from collections.abc import Sequence
from pathlib import Path

from labelfuse.errors import LabelfuseError
from labelfuse.files.writing.replacing import replacing, writing

__all__ = ["PLOT_SUFFIXES", "check_output", "check_plot", "replacing", "writing"]

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(plot: Path | None, inputs: Sequence[Path | None]) -> None:
    if plot is not None and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise LabelfuseError(f"--plot: the name must end in one of {', '.join(PLOT_SUFFIXES)}")
    check_output(plot, inputs)


def check_output(output: Path | None, inputs: Sequence[Path | None]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise LabelfuseError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(one and one.exists() and output.samefile(one) for one in inputs):
        raise LabelfuseError(f"{output} is also an input; choose another name for the output")


def check_terminal(file_format: str | None, output: Path | None) -> None:
    if file_format and output is None and sys.stdout.isatty():
        from labelfuse.files.writing.for_training import writers

        binary = ["parquet", *(name for name, one in writers().items() if not one.is_text)]
        if file_format in binary:
            raise LabelfuseError(f"{file_format.capitalize()} is not text; name a file with -o")
