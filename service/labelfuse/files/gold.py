"""Reads a file of true labels."""

from pathlib import Path

from labelfuse.files import cells
from labelfuse.files.answers import NO_ANSWER, Answers
from labelfuse.files.formats.fields import USUAL_NAMES
from labelfuse.files.formats.long import INDEX_NAMES
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.table import Table


def read_gold(
    path: Path, options: ReadOptions, note: Note, answers: Answers, annotated: list[str]
) -> dict[str, int]:
    def named(role: str) -> list[str]:
        return [name] if (name := options.field(role)) else []

    columns = {
        "task": ["task", *named("task"), *USUAL_NAMES["task"], *INDEX_NAMES],
        "label": ["label", *named("label"), *named("gold"), *USUAL_NAMES["gold"], "labels"],
    }
    table = Table(
        path,
        columns,
        required=list(columns),
        encoding=options.encoding,
        note=note,
        may_lack_header=options.no_header,
    )
    rows, known = list(table.rows()), set(annotated)
    spelled = [task for _, (task, _) in rows]
    plain = spelled if options.exact_labels else cells.without_decimals(spelled)
    gold: dict[str, int] = {}
    corrected, unlabelled = 0, []
    for (place, (task, label)), without_decimals in zip(rows, plain, strict=True):
        task = task if task in known else without_decimals
        try:
            if (truth := answers.read(label, "gold") if label else NO_ANSWER) == NO_ANSWER:
                unlabelled.append(place)
                continue
            cells.check_name("task", task)
        except ValueError as error:
            raise table.error(place, str(error)) from None
        corrected += gold.get(task, truth) != truth
        gold[task] = truth
    if unlabelled:
        first = f"{table.sheet.unit} {unlabelled[0]}"
        note(f"{table.name}: skipped {len(unlabelled)} rows with no label, first on {first}")
    if not gold:
        note(f"{table.name}: there is no gold under the header")
    if corrected:
        note(f"{table.name}: {corrected} rows change a task's gold; the last one counts")
    if unannotated := len(gold.keys() - known):
        note(f"{table.name}: {unannotated} of {len(gold)} tasks have no annotations")
    return gold
