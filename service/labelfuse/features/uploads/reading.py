"""Reads an upload with the command line's reader, and says what storing it would take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import Any

from labelfuse.errors import BadFile, LabelfuseError, listing
from labelfuse.features.uploads.order import Order
from labelfuse.features.uploads.posts import batched, posts_of
from labelfuse.features.uploads.saving import save
from labelfuse.features.uploads.schemas import FileRead, Kind, QuestionRead
from labelfuse.files.formats import label_studio_csv, label_studio_json
from labelfuse.files.interpreting.parts import open_all
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.interpreting.task_exports import is_task_export
from labelfuse.files.interpreting.task_tables import open_tasks, read_tasks
from labelfuse.files.options import DEFAULT_KIND, Asking, Note, ReadOptions
from labelfuse.files.read import read_questions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.upload import Upload
from labelfuse.limits import MAX_QUESTIONS, MAX_UPLOAD_ANSWERS
from labelfuse.projects.schemas import QuestionView
from labelfuse_models.cells import spelling

ROWS_SHOWN, COLUMNS_SHOWN, CHARACTERS_SHOWN = 5, 200, 80

Targets = Sequence[QuestionView]


def read_upload(order: Order) -> FileRead:
    """A file that cannot be read still gives its columns, for its user to choose among."""
    reply = FileRead()
    try:
        _read(order, reply, cache(reply.notes.append))
    except LabelfuseError as error:
        reply.refusal = str(error)
    except MemoryError:
        reply.refusal = "reading it takes too much memory; split it, or use `labelfuse import`"
    if reply.refusal:
        reply.posts, reply.settings = [], None
    return reply


def _read(order: Order, reply: FileRead, note: Note) -> None:
    request, targets = order.request, order.targets
    path, gold = save(request.file), save(request.gold) if request.gold else None
    options = request.options.for_reader()
    if only_tasks := request.options.only_tasks:
        sheet = open_tasks(path, options, note, request.options.metadata)
    else:
        sheet = next(iter(open_all(path, options, note).values()))
    reply.columns = sheet.header[:COLUMNS_SHOWN]
    reply.rows = [
        [spelling.text(cell)[:CHARACTERS_SHOWN] for cell in row[:COLUMNS_SHOWN]]
        for _, row in islice(sheet.rows(), ROWS_SHOWN)
    ]
    options = _suited(options, sheet, targets)
    if only_tasks or is_task_export(sheet, options):
        if gold or not targets:
            raise BadFile(f"{path} holds no annotations, so upload it by itself into a project")
        tasks = read_tasks(sheet, options, note, request.options.metadata)
        note(f"{path}: {len(tasks):,} tasks get a text, a priority or metadata, and no label")
        reply.posts += batched("tasks", "tasks", tasks, None)
        return
    kinds = request.kinds | {one.question: _kind_of(one) for one in targets if one.question}
    if kinds:
        asked = {name: Asking(one.kind, one.scale) for name, one in kinds.items()}
        options = replace(options, kinds={**(options.kinds or {}), **asked})
    readings = read_questions(path, gold, options, note)
    if sum(one.account.read for one in readings.values()) > MAX_UPLOAD_ANSWERS:
        raise BadFile(
            f"{path} has over {MAX_UPLOAD_ANSWERS:,} answers; split it, or use `labelfuse import`"
        )
    for name, (reading, target) in _paired(readings, targets).items():
        _take(reading, name, target, options, reply)
    reply.settings = _settings(reply.questions, readings, options, targets) or None


def _kind_of(target: QuestionView) -> Kind:
    return Kind.model_validate({"kind": target.kind, "scale": target.scale})


def _suited(options: ReadOptions, sheet: Sheet, targets: Targets) -> ReadOptions:
    """Add what a project that exists has settled."""
    if not targets:
        return options
    first = targets[0]
    settled: dict[str, Any] = {"machines": [*first.machines, *(options.machines or ())]}
    if first.confidence_scale:
        settled["confidence_scale"] = tuple(first.confidence_scale)
    if len(targets) > 1:
        return replace(options, **settled, all_questions=True)
    settled["infers_kinds"] = False
    if first.kind != DEFAULT_KIND:
        settled |= dict(_kind_of(first))
    if label_studio_json.recognises(sheet) or label_studio_csv.recognises(sheet):
        for role in ("label", "left", "right"):
            settled[f"{role}_field"] = options.field(role) or first.label_studio_fields.get(role)
    return replace(options, **settled)


def _paired(
    readings: Mapping[str, Reading], targets: Targets
) -> dict[str | None, tuple[Reading, QuestionView | None]]:
    """Give each reading its name in the project, and that question if it exists."""
    if len(targets) == 1:
        if len(readings) > 1:
            held = listing([*readings])
            raise BadFile(f"the file holds the questions {held}; choose one with --question")
        return {targets[0].question: (next(iter(readings.values())), targets[0])}
    known = {one.question: one for one in targets}
    if known and "" in readings:
        raise BadFile(
            f"the project has the questions {listing([*map(str, known)])}, and the file names "
            "none; choose the one that it answers"
        )
    if len({*known, *readings}) > MAX_QUESTIONS:
        raise BadFile(f"a project has at most {MAX_QUESTIONS} questions; choose with --question")
    return {name or None: (one, known.get(name)) for name, one in readings.items()}


def _take(
    reading: Reading,
    name: str | None,
    target: QuestionView | None,
    options: ReadOptions,
    reply: FileRead,
) -> None:
    if target and target.kind != reading.kind.name:
        raise BadFile(
            f"the project is of the kind '{target.kind}', and these answers are of the kind "
            f"'{reading.kind.name}'"
        )
    classes = target.classes if target else sorted(reading.classes)
    upload = Upload(
        reading,
        classes,
        is_scaled=bool(target.confidence_scale if target else reading.confidence_scale),
        exact=options.exact_labels,
        merged=target.merged_classes if target else None,
    )
    answers = chain(upload.annotations(), upload.numbered_annotations())
    reply.questions.append(
        QuestionRead(
            question=name,
            is_new=target is None,
            kind=reading.kind.name,
            classes=classes,
            scale=reading.scale and list(reading.scale),
            new_classes=upload.new_classes,
            fields=dict(reading.account.fields),
            account=list(reading.account.lines()),
            gold=len(reading.gold),
            sample=list(islice((one for one in answers if "label" in one), ROWS_SHOWN)),
        )
    )
    reply.posts += posts_of(upload, name, is_new=target is None)
    about = f"the question {name!r}" if name else "a new project"
    if not target and len(classes) < (least := reading.kind.least_classes):
        reply.refusal = f"{about} needs at least {least} classes; name them all with --class"
    if not target and reading.kind.has_scale and not reading.scale:
        reply.refusal = f"{about} needs the lowest and the highest rating; give --scale"


def _settings(
    questions: Sequence[QuestionRead],
    readings: Mapping[str, Reading],
    options: ReadOptions,
    targets: Targets,
) -> dict[str, Any]:
    new = {
        one.question: one.model_dump(include={"kind", "classes", "scale"}, exclude_none=True)
        for one in questions
        if one.is_new
    }
    settings = new.get(None) or ({"questions": new} if new else {})
    machines = list(dict.fromkeys(options.machines or ()))
    if machines != (targets[0].machines if targets else []):
        settings["machines"] = machines
    scales = (one.confidence_scale for one in readings.values() if one.confidence_scale)
    if not targets and (scale := next(scales, None)):
        settings["confidence_scale"] = scale
    return settings
