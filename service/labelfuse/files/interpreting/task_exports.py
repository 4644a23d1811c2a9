"""Reads back an export that holds no annotations: gold, labels, soft labels, tasks or nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labelfuse.files.formats.exported import Exported, content_of
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.gold import Gold
from labelfuse.files.interpreting.task_tables import Item, read_tasks
from labelfuse.files.options import Content, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet


@dataclass(frozen=True)
class TaskExport:
    title: str
    classes: list[str]
    labels: list[Any]
    gold: Gold
    tasks: list[Item]


def is_task_export(sheet: Sheet, options: ReadOptions) -> bool:
    content = content_of(sheet)
    if content in (None, Content.ANNOTATORS) or options.is_laid_out:
        return False
    return content not in (Content.ANNOTATIONS, Content.HISTORY) or not any(sheet.rows())


def read_task_export(
    sheet: Sheet | None, gold_path: Path | None, options: ReadOptions, note: Note
) -> TaskExport:
    """No sheet is an empty file. Estimated labels are left out, as they are not gold."""
    gold, title = Gold(Answers(options), options, note), "an export with no rows"
    tasks: list[Item] = []
    if sheet is not None and (exported := Exported.of(sheet)) and not exported.has_annotations:
        title = f"an export of {exported.content}"
        gold.read_export(sheet, exported, with_estimates=False)
        tasks = read_tasks(sheet, options, note)
        if exported.content in (Content.LABELS, Content.SOFT_LABELS) and gold_path is None:
            note(
                f"{sheet.name}: only the labels that were gold are stored, as the others are "
                "worked out from annotations; to make them all gold, give it to --gold as well"
            )
    if gold_path is not None:
        gold.read_file(gold_path)
        described = {one["task"] for one in tasks if "metadata" in one}
        tasks += [
            {"task": t, "metadata": it} for t, it in gold.metadata.items() if t not in described
        ]
    return TaskExport(title, *gold.answers.renamed(note), gold, tasks)
