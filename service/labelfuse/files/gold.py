"""Reads a file of true labels."""

from pathlib import Path

from labelfuse.files import cells
from labelfuse.files.answers import NO_ANSWER, Answers
from labelfuse.files.formats.fields import USUAL_NAMES
from labelfuse.files.formats.long import INDEX_NAMES
from labelfuse.files.options import Note, Picking, ReadOptions
from labelfuse.files.reading import GoldDetails
from labelfuse.files.table import Table
from labelfuse.limits import MAX_ID_CHARACTERS, MAX_REASON_CHARACTERS


def read_picking(cell: str) -> Picking | None:
    """
    >>> [read_picking(cell) for cell in ["Random", "n/a"]]
    [<Picking.RANDOM: 'random'>, None]
    """
    if cells.is_unstated(cell):
        return None
    if cells.class_key(cell) not in list(Picking):
        raise ValueError(f"picked is {cell[:40]!r}, and it must be random, chosen or empty")
    return Picking(cells.class_key(cell))


def read_gold(
    path: Path,
    options: ReadOptions,
    note: Note,
    answers: Answers,
    annotated: list[str],
    details: dict[str, GoldDetails] | None = None,
) -> dict[str, int]:
    """`details` is filled in with how each task was picked, by whom and with what note."""

    def named(role: str) -> list[str]:
        return [name] if (name := options.field(role)) else []

    columns = {
        "task": ["task", *named("task"), *USUAL_NAMES["task"], *INDEX_NAMES],
        "label": ["label", *named("label"), *named("gold"), *USUAL_NAMES["gold"], "labels"],
        **{name: [name] for name in GoldDetails._fields},
    }
    table = Table(
        path,
        columns,
        required=["task", "label"],
        encoding=options.encoding,
        note=note,
        may_lack_header=options.no_header,
    )
    rows, known = list(table.rows()), set(annotated)
    spelled = [task for _, (task, *_) in rows]
    plain = spelled if options.exact_labels else cells.without_decimals(spelled)
    gold: dict[str, int] = {}
    corrected, too_long, unlabelled = 0, 0, []
    for (place, (task, label, picked, by, remark)), without_decimals in zip(
        rows, plain, strict=True
    ):
        task = task if task in known else without_decimals
        try:
            if (truth := answers.read(label, "gold") if label else NO_ANSWER) == NO_ANSWER:
                unlabelled.append(place)
                continue
            cells.check_name("task", task)
            how = read_picking(picked) or options.picked
        except ValueError as error:
            raise table.error(place, str(error)) from None
        corrected += gold.get(task, truth) != truth
        gold[task] = truth
        if details is not None:
            kept = (_storable(by, MAX_ID_CHARACTERS), _storable(remark, MAX_REASON_CHARACTERS))
            details[task] = GoldDetails(how, *kept)
            too_long += kept != (by or None, remark or None)
    if unlabelled:
        first = f"{table.sheet.unit} {unlabelled[0]}"
        note(f"{table.name}: skipped {len(unlabelled)} rows with no label, first on {first}")
    if too_long:
        note(f"{table.name}: left out `by` or `note` on {too_long} rows, as too long or not text")
    if not gold:
        note(f"{table.name}: there is no gold under the header")
    if corrected:
        note(f"{table.name}: {corrected} rows change a task's gold; the last one counts")
    if unannotated := len(gold.keys() - known):
        note(f"{table.name}: {unannotated} of {len(gold)} tasks have no annotations")
    return gold


def _storable(cell: str, limit: int) -> str | None:
    return cell if 0 < len(cell) <= limit and cells.is_storable(cell) else None
