"""Reads back an export that holds no annotations: gold, labels, soft labels, tasks or nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from labelfuse.files.formats.exported import Exported, content_of
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.gold import exported_gold, read_gold
from labelfuse.files.interpreting.gold_winners import GoldWinners
from labelfuse.files.interpreting.ratings import Ratings
from labelfuse.files.interpreting.reading import GoldDetails
from labelfuse.files.interpreting.task_tables import Item, read_tasks
from labelfuse.files.options import Content, Kind, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values.metadata import Metadata

_READERS: dict[Kind, type[Answers]] = {Kind.RATING: Ratings, Kind.COMPARISON: GoldWinners}


@dataclass(frozen=True)
class TaskExport:
    title: str
    classes: list[str]
    gold: dict[str, list[str]]
    """Each task's true answer, as its classes."""
    gold_details: dict[str, GoldDetails]
    tasks: list[Item]
    gold_pairs: dict[str, tuple[str, str]] = field(default_factory=dict)
    is_filled_sheet: bool = False
    """The gold is on a sheet that labelfuse wrote, so its tasks were there at the time."""


def is_task_export(sheet: Sheet, options: ReadOptions) -> bool:
    content = content_of(sheet)
    if content in (None, Content.ANNOTATORS) or options.is_laid_out:
        return False
    return content not in (Content.ANNOTATIONS, Content.HISTORY) or not any(sheet.rows())


def read_task_export(
    sheet: Sheet | None, gold_path: Path | None, options: ReadOptions, note: Note
) -> TaskExport:
    """No sheet is an empty file. Estimated labels are left out, as they are not gold."""
    answers, title = _READERS.get(options.asks, Answers)(options), "an export with no rows"
    details: dict[str, GoldDetails] = {}
    gold: dict[str, int] = {}
    tasks: list[Item] = []
    coded: set[str] = set()
    if sheet is not None and (exported := Exported.of(sheet)) and not exported.has_annotations:
        title = f"an export of {exported.content}"
        gold = exported_gold(
            sheet, exported, options, note, answers, None, details, with_estimates=False
        )
        tasks = read_tasks(sheet, options, note)
        if exported.content in (Content.LABELS, Content.SOFT_LABELS) and gold_path is None:
            note(
                f"{sheet.name}: only the labels that were gold are stored, as the others are "
                "worked out from annotations; to make them all gold, give it to --gold as well"
            )
    if gold_path is not None:
        metadata: dict[str, Metadata] = {}
        gold |= read_gold(gold_path, options, note, answers, None, details, metadata, coded)
        described = {one["task"] for one in tasks if "metadata" in one}
        tasks += [{"task": t, "metadata": one} for t, one in metadata.items() if t not in described]
    classes = answers.classes.names(note)
    labels = [[classes[label] for label in one] for one in answers.sets]
    truths = {task: labels[number] for task, number in gold.items()}
    pairs = answers.pairs if isinstance(answers, GoldWinners) else {}
    return TaskExport(title, classes, truths, details, tasks, pairs, bool(coded))
