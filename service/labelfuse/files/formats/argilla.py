"""The records of Argilla 2, nested or flattened."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import NOT_ANNOTATED, PREDICTION, Entry, Found, Placed
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.spelling import fold

_USERS = ".responses.users"

Response = tuple[str, Any, str]
"""A user, their value, and its status where the file has one."""


def recognises(sheet: Sheet) -> bool:
    is_flat = any(name.endswith(_USERS) for name in sheet.folded)
    return is_flat or sheet.has("id", "fields", "responses")


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    names = [one[: -len(_USERS)] for one in sheet.header if fold(one).endswith(_USERS)]
    if options.label_field:  # the column's name is as good as the question's
        options = replace(options, label_field=options.label_field.removesuffix(".responses"))
    is_flat, data_keys = bool(names), dict.fromkeys(sheet.folded)
    if not is_flat:
        note(f"{sheet.name}: the nested form does not mark drafts, so some may count as votes")
        for _, record in sheet.records():
            names += [name for name in _mapping(record.get("responses")) if name not in names]
            data_keys |= dict.fromkeys(_data(record))
    questions = fields.assign(sheet.name, options, ("label", "confidence", "second_choice"), names)
    if "label" not in questions:
        questions["label"] = fields.only_label(sheet.name, fields.label_candidates(names))
    keys = {"task": "id"} | fields.data_keys(sheet.name, options, data_keys)
    responses = _flat if is_flat else _nested

    def of_record(record: Mapping[str, Any]) -> Iterator[Entry]:
        data, label = {**_data(record), **record}, questions["label"]
        about = fields.cells_of(data, keys)
        extras = {
            role: {user: spelling.text(value) for user, value, _ in responses(record, name)}
            for role, name in questions.items()
            if role != "label"
        }
        given = responses(record, label)
        for user, value, status in given:
            theirs = {role: by_user.get(user, "") for role, by_user in extras.items()}
            dropped = "" if status in ("", "submitted") else status[:40]
            yield Entry(
                **about, **theirs, annotator=user, label=spelling.text(value), dropped=dropped
            )
        suggested = record.get(fold(f"{label}.suggestion"))
        if spelling.text(suggested) or _mapping(record.get("suggestions")).get(label):
            yield Entry(**about, dropped=PREDICTION)
        elif not given and any(about.values()):
            yield Entry(**about, dropped=NOT_ANNOTATED)

    def entries() -> Iterator[Placed]:
        for place, record in sheet.records():
            with sheet.at(place):
                yield from ((place, entry) for entry in of_record(record))

    shown = {role: repr(name) for role, name in (keys | questions).items()}
    return Found("Argilla records", shown, entries, guessed=fields.unasked(options))


def _nested(record: Mapping[str, Any], question: str) -> list[Response]:
    given = _list(_mapping(record.get("responses")).get(question), question)
    if not all(isinstance(one, dict) for one in given):
        raise ValueError(f"a response to {question!r} is not an object")
    return [
        (spelling.text(one.get("user_id")), one.get("value"), _status(one.get("status")))
        for one in given
    ]


def _flat(record: Mapping[str, Any], question: str) -> list[Response]:
    values, users, statuses = (
        _list(record.get(fold(f"{question}.responses{end}")), question)
        for end in ("", ".users", ".status")
    )
    statuses = statuses or [""] * len(values)
    if not len(values) == len(users) == len(statuses):
        raise ValueError(
            f"the responses to {question!r}, their users and statuses differ in number"
        )
    return [
        (spelling.text(user), value, _status(status))
        for user, value, status in zip(users, values, statuses, strict=True)
    ]


def _status(value: Any) -> str:
    return spelling.class_key(spelling.text(value))


def _data(record: Mapping[str, Any]) -> dict[str, Any]:
    return _mapping(record.get("metadata")) | _mapping(record.get("fields"))


def _mapping(value: Any) -> dict[str, Any]:
    value = choices.structure(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def _list(value: Any, question: str) -> list[Any]:
    """Saved as CSV, a list is text."""
    if value is None or (isinstance(value, str) and spelling.is_unstated(value.strip())):
        return []
    value = choices.structure(value.strip()) if isinstance(value, str) else value
    if not isinstance(value, list):
        raise ValueError(f"the responses to {question!r} are not a list")
    return value
