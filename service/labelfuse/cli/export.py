"""`labelfuse export`: a project's results, from a running service."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from labelfuse.cli.options import DEFAULT_URL, Key, Output, ProjectName, Raw, Url
from labelfuse.cli.paths import check_output, check_terminal
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note
from labelfuse.errors import LabelfuseError
from labelfuse.files.options import Content, TableFormat
from labelfuse.methods import MethodName

_FORMAT_HELP = (
    "jsonl, csv or parquet; by default OUT's ending, or else jsonl. "
    "Labels of spans may also be conll or spacy, and those of boxes coco or yolo."
)


class Status(StrEnum):
    DONE = "done"
    NEEDS_ANNOTATIONS = "needs_annotations"
    NEEDS_EXPERT = "needs_expert"


def export(
    project: ProjectName,
    content: Content,
    method: Annotated[
        MethodName | None, typer.Option(help="By default auto, but bayes for classes' soft-labels.")
    ] = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    file_format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help=_FORMAT_HELP)
    ] = None,
    raw: Raw = False,
    status: Annotated[Status | None, typer.Option(help="Only the tasks that have it now.")] = None,
) -> None:
    """Write labels, soft labels, pairs, annotations, their history, annotators, gold or tasks."""
    check_output(output, [])
    if method and content not in (Content.LABELS, Content.SOFT_LABELS, Content.PAIRS):
        raise LabelfuseError(f"--method has no bearing on {content}")
    if status and content is Content.ANNOTATORS:
        raise LabelfuseError("--status has no bearing on annotators")
    if file_format not in (None, *TableFormat) and content is not Content.LABELS:
        raise LabelfuseError(f"{content} can be jsonl, csv or parquet, not {file_format!r}")
    to = None if str(output) == "-" else output
    check_terminal(file_format, to)
    connect(url, key).export(
        project,
        content.value,
        to or sys.stdout.buffer,
        method=method,
        file_format=file_format,
        raw=raw,
        status=status.value if status else None,
    )
    if to is not None:
        note(f"wrote {to}")
