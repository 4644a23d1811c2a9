"""`labelfuse export`: a project's results, from a running service."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, ProjectName, Url
from labelfuse.cli.paths import check_output, replacing
from labelfuse.cli.remote import Remote
from labelfuse.cli.terminal import note
from labelfuse.methods import Method


class Content(StrEnum):
    LABELS = "labels"
    SOFT_LABELS = "soft-labels"


def export(
    project: ProjectName,
    content: Content,
    method: Annotated[
        Method | None, typer.Option(help="By default auto for labels, and bayes for soft-labels.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write every task's label, or the texts with their soft labels, as JSON lines."""
    check_output(output, [])
    query = {"method": method.value} if method else {}
    chunks = Remote(url, key).download(project, "export", content.value, **query)
    if output is None or str(output) == "-":
        sys.stdout.buffer.writelines(chunks)
        return
    lines = 0
    with replacing(output) as file:
        for chunk in chunks:
            file.write(chunk)
            lines += chunk.count(b"\n")
    note(f"wrote {lines} tasks to {output}")
