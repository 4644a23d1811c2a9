"""The CSV file on which an expert labels some tasks, blind."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from labelfuse.cli.paths import check_output, replacing
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import TableFormat


def destination(output: Path | None) -> Path | None:
    """Give None for standard output."""
    to = None if str(output) == "-" else output
    check_output(to, [])
    if to and to.is_file() and to.stat().st_size:
        raise LabelfuseError(f"{to} exists and may hold answers; choose another name")
    return to


def write(tasks: Sequence[Mapping[str, Any]], to: Path | None, *, raw: bool) -> None:
    from labelfuse.files.values import task_codes
    from labelfuse.files.writing import tables_out

    columns: tables_out.Columns = {"task": str, "label": str}
    columns |= {"left": str, "right": str} if any(one.get("left") for one in tasks) else {}
    columns |= {"text": str} if any(one["text"] for one in tasks) else {}
    columns |= {"metadata": tables_out.Json} if any(one["metadata"] for one in tasks) else {}
    columns |= {task_codes.COLUMN: str}
    rows = [
        {**one, "label": None, task_codes.COLUMN: task_codes.code_of(one["task"])} for one in tasks
    ]
    content = tables_out.table(TableFormat.CSV, columns, [rows], raw=raw)
    if to is None:
        sys.stdout.buffer.writelines(content)
    else:
        with replacing(to) as file:
            file.writelines(content)
