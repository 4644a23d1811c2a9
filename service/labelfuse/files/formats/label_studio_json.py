"""Label Studio's JSON export, and a log of its webhooks' bodies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats import entries, fields
from labelfuse.files.formats.entries import SIDES, Entry, Found, FromLabelStudio, Placed
from labelfuse.files.formats.label_studio import (
    CONTROL_ROLES,
    Event,
    asking,
    controls,
    data_of,
    entry_of,
    id_of,
    image_of,
    imported_marks,
    kinds_asked,
    objects,
    particulars,
    sides_in,
)
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells
from labelfuse_models.cells import spelling
from labelfuse_models.kinds.registry import KINDS

TITLE = "a Label Studio export"

_OUTDATED = "saved again or sent twice"


def recognises(sheet: Sheet) -> bool:
    is_export = sheet.has("data") and (sheet.has("annotations") or sheet.has("completions"))
    return is_export or sheet.has("action", "annotation", "project")


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    replayed = _replayed(sheet) if sheet.has("action") else None

    def tasks() -> Iterator[tuple[int, dict[str, Any]]]:
        return sheet.records() if replayed is None else iter(replayed)

    reader = options.asks.cells
    used: dict[str, str] = {}
    data_keys: dict[str, None] = {}
    for place, task in tasks():
        with sheet.at(place):
            used |= controls(_annotations(task), reader)
        data_keys |= dict.fromkeys(data_of(task))
    by_role = fields.assign(sheet.name, options, CONTROL_ROLES, used)
    if "label" not in by_role and options.wants_questions:
        _divide(sheet.name, (one for _, task in tasks() for one in _annotations(task)), options)
    if "label" not in by_role:
        by_role["label"] = _label_control(sheet.name, used, options)
    if options.asks.has_sides and not (options.left_field or options.right_field):
        every = (one for _, task in tasks() for one in _annotations(task))
        stated = _configured_sides(sheet, by_role["label"]) or sides_in(every, by_role["label"])
        if stated and data_keys.keys() >= {*stated}:
            options = replace(options, left_field=stated[0], right_field=stated[1])
    keys = fields.data_keys(sheet.name, options, data_keys)
    sides = {side: keys[side] for side in SIDES if side in keys}
    if imported := _imported(task for _, task in tasks()):
        note(
            f"{sheet.name}: {len(imported)} annotations count as votes although they say "
            "ground_truth, since Label Studio marks all that are imported into it"
        )

    def of_task(task: Mapping[str, Any]) -> Iterator[Entry]:
        given = fields.cells_of(data_of(task), keys, has_exact_text=options.asks.reads_texts)
        if reader.marks_images:
            given["metadata"] = spelling.text(image_of(_annotations(task), data_of(task)))
        about = Entry(**{"task": id_of(task)} | given)
        found = []
        for annotation in _annotations(task):
            if id_of(annotation) in imported:
                annotation = annotation | {"ground_truth": False}
            entry = entry_of(annotation, about.task, by_role, reader)
            if (fate := annotation.get(_Fate)) is not None:
                entry = entry._replace(dropped=fate, gold="", id="")
            entry = entry._replace(text=about.text, gold=entry.gold or about.gold)
            entry = entry._replace(left=about.left, right=about.right)
            entry = entry._replace(metadata=about.metadata, media=about.media)
            # Webhooks know a task by its id alone, so under another name the two cannot be matched.
            found.append(entry._replace(id="") if "task" in keys else entry)
        for key, reason in (("drafts", entries.DRAFT), ("predictions", entries.PREDICTION)):
            listed = task.get(key)
            found += [about._replace(dropped=reason)] * (len(listed) if type(listed) is list else 0)
        yield from found or [about._replace(dropped=entries.NOT_ANNOTATED)]

    def all_entries() -> Iterator[Placed]:
        for place, task in tasks():
            with sheet.at(place):
                yield from ((place, entry) for entry in of_task(task))

    shown = {role: repr(name) for role, name in (by_role | keys).items()}
    title = TITLE if replayed is None else "Label Studio webhooks"
    return Found(
        title,
        shown,
        all_entries,
        guessed=fields.unasked(options),
        label_studio=FromLabelStudio(by_role | sides, imported),
    )


def _divide(file: str, annotations: Iterable[Mapping[str, Any]], options: ReadOptions) -> None:
    """Raise the controls that are to be read one by one. Free text is one only if it is named."""
    kinds = kinds_asked(annotations)
    named = [*fields.among(kinds, options.question or ""), *({*(options.kinds or ())} & {*kinds})]
    usual = [
        name
        for name in fields.label_candidates(kinds)
        if not KINDS[kinds[name]].cells.has_blank_label
    ]
    is_open = options.infers_kinds and not (options.kind or options.multi_label)
    if named or (is_open and len(usual) > 1):
        asked = {one: one for one in kinds if one in named or (is_open and one in usual)}
        raise fields.SeveralQuestions(file, asked, kinds=kinds)


def _label_control(file: str, used: Mapping[str, str], options: ReadOptions) -> str:
    """Find the control that asks the question. One for the confidence is only a last resort."""
    likely = {name: used[name] for name in fields.label_candidates(used)}
    if fitting := asking(likely, options.asks.cells) or asking(used, options.asks.cells):
        return fields.only_label(file, fields.label_candidates(fitting))
    if regional := [name for name, kind in used.items() if not kind]:
        hint = "for Labels on a text give --kind spans, and for RectangleLabels --kind boxes"
        raise BadFile(f"{file}: {listing(regional)} mark regions; {hint}")
    others = [name for name, one in KINDS.items() if {*one.cells.controls} & {*used.values()}]
    there = ", ".join(f"{name[:40]!r} ({kind[:40]})" for name, kind in used.items()) or "none"
    hint = f"; give --kind {others[0]}" if others else ""
    raise BadFile(f"{file}: no control asks for that kind of answer; there are {there}{hint}")


class _Fate:
    """The key, which no JSON can have, under which a replayed annotation says why it is void."""


def _annotations(task: Mapping[str, Any]) -> list[dict[Any, Any]]:
    return objects(task.get("annotations") or task.get("completions"), "annotations")


def _imported(tasks: Iterable[Mapping[str, Any]]) -> set[str]:
    """Find the marks that came from an import, with those on the same people's lone answers."""
    marked, sizes = [], defaultdict[str, set[str]](set)
    for task in tasks:
        for one in (
            particulars(each, id_of(task)) for each in _annotations(task) if _Fate not in each
        ):
            sizes[one.task].add(one.id)
            marked += [(one.task, one.annotator, one.id)] * (one.dropped == entries.GOLD)
    found = imported_marks(marked)
    users = {user for _, user, number in marked if number in found}
    return found | {
        number for task, user, number in marked if user in users and len(sizes[task]) == 1
    }


def _configured_sides(sheet: Sheet, control: str) -> tuple[str, ...]:
    """Only a log of webhooks has the labelling config."""
    configs = (
        (Event.of(body).controls for _, body in sheet.records()) if sheet.has("action") else ()
    )
    return next((one[control].sides for one in configs if control in one), ())


def _replayed(sheet: Sheet) -> list[tuple[int, dict[str, Any]]]:
    """Make a task of an export of each annotation that was sent, in whatever order."""
    sent: list[tuple[int, str, dict[Any, Any]]] = []
    latest: dict[str, tuple[int, int]] = {}
    times: list[int] = []
    starred_at: dict[str, int] = {}
    data: dict[str, Any] = {}
    deleted, deleted_tasks = set(), set()
    for place, body in sheet.records():
        with sheet.at(place):
            event = Event.of(body)
            for annotation, task in event.with_tasks():
                version = (
                    cells.moment(spelling.text(annotation.get("updated_at") or 0)),
                    len(sent),
                )
                latest[id_of(annotation)] = max(version, latest.get(id_of(annotation), version))
                sent.append((place, task, annotation))
                times.append(version[0])
                if particulars(annotation, task).dropped == entries.GOLD:
                    starred_at[task] = max(version[0], starred_at.get(task, version[0]))
        data |= {id_of(task): data_of(task) for task in event.tasks}
        deleted.update(event.deleted_annotations)
        deleted_tasks.update(event.deleted_tasks)
    for number, (_, task, version_sent) in enumerate(sent):
        if id_of(version_sent) in deleted or task in deleted_tasks:
            version_sent[_Fate] = entries.DELETED
        elif latest[id_of(version_sent)][1] != number:
            version_sent[_Fate] = _OUTDATED
        elif times[number] < starred_at.get(task, times[number]):
            version_sent["ground_truth"] = False  # a new star ends the old one, with no event
    data = {task: one for task, one in data.items() if task not in deleted_tasks}
    return [
        (place, {"id": task, "data": data.get(task), "annotations": [annotation]})
        for place, task, annotation in sent
    ]
