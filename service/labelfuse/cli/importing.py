"""`labelfuse import`: a file into a running service."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.import_destination import (
    Destination,
    Range,
    check_kind,
    questions_of,
    take_annotations,
)
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note
from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import (
    DEFAULT_KIND,
    MULTI_LABEL_KIND,
    Asking,
    ReadOptions,
)

if TYPE_CHECKING:
    from labelfuse.client import Client, replies
    from labelfuse.files.interpreting.reading import Reading

RETRIES = 7  # about half a minute, which outlasts a restart


@reads_files
def import_file(
    project: options.ProjectName,
    file: Annotated[
        Path | None, typer.Argument(help=f"{options.FILE_HELP} Leave it out to send only --gold.")
    ] = None,
    gold: options.Gold = None,
    dry_run: options.DryRun = False,
    add_classes: Annotated[
        bool, typer.Option("--add-classes", help="Add classes that the project lacks.")
    ] = False,
    option: Annotated[
        str | None, typer.Option(help="Of a multi-label file, the one to import as yes or no.")
    ] = None,
    url: options.Url = options.DEFAULT_URL,
    key: options.Key = None,
    **reading: Any,
) -> None:
    """Send a file to a project, which is created if need be. Running it again doubles nothing."""
    from labelfuse.files.formats import label_studio_csv, label_studio_json
    from labelfuse.files.formats.exported import is_empty_export
    from labelfuse.files.interpreting.parts import open_all
    from labelfuse.files.interpreting.restoring import as_stated, kind_shown_by
    from labelfuse.files.interpreting.task_exports import is_task_export, read_task_export
    from labelfuse.files.read import check_named, questions_in

    if file is None and gold is None:
        raise LabelfuseError("there is nothing to import; give a FILE, --gold SHEET or both")
    if file is None and option is not None:
        raise LabelfuseError("--option chooses among the options of a FILE, so give that too")
    existing = None if dry_run else _find(connect(url, key), project)
    how = _suited(reading, existing, is_one_option=option is not None)
    tell = print if dry_run else note
    sheets = {} if file is None or is_empty_export(file) else open_all(file, how, note)
    sheet = next(iter(sheets.values()), None)

    def destinations(names: Iterable[str]) -> dict[str, Destination]:
        whole = Destination(connect(url, key, retries=RETRIES), project, existing, how, add_classes)
        return whole.by_question(list(names))

    if sheet is None or (option is None and is_task_export(sheet, how)):
        if how.more_files:
            raise LabelfuseError(f"{file} holds no annotations, so import it by itself")
        if sheet is not None:
            how = as_stated(sheet, how)
            how = replace(how, kind=how.kind or (None if existing else kind_shown_by(sheet)))
        # In a sheet that an expert fills in, an empty cell is one that they have not reached.
        how = replace(how, skip_empty=not reading["keep_empty"])
        names = [one for one in questions_of(existing) if how.question in (None, one)] or [""]
        exports = {
            name: read_task_export(sheet, gold, _of_gold(how, name, len(names)), note)
            for name in names
        }
        export = exports[names[0]]
        if file is not None:
            tell(f"{file} is {export.title}")
        if dry_run:
            print(
                f"{len(export.gold.truths)} tasks have gold, and {len(export.tasks)} a text, a "
                "priority or metadata; nothing was stored"
            )
            return
        for name, one in destinations(names).items():
            one.take_tasks(exports[name])
        return

    is_from_label_studio = label_studio_json.recognises(sheet) or label_studio_csv.recognises(sheet)
    if existing and is_from_label_studio and not questions_of(existing):
        known = existing["label_studio_fields"]
        named: dict[str, Any] = {
            f"{role}_field": how.field(role) or known.get(role)
            for role in ("label", "left", "right")
        }
        how = replace(how, **named)
    readings = questions_in(sheets, gold, replace(how, project_field=""), note)
    check_named(ReadOptions(kind=reading["kind"], question=how.question), readings)
    for name, read in readings.items():
        tell("\n".join(read.account.lines()))
        if option is not None:
            readings[name] = read.of_option(_option_number(read, option))
        if dry_run:
            gold_and_texts = f"{len(read.gold)} tasks have gold, and {len(read.texts)} a text"
            print(f"{gold_and_texts}; nothing was stored")
    if not dry_run:
        take_annotations(destinations(readings), readings)
    if unstated := sum(one.unstated_gold for one in readings.values()):
        from labelfuse.files.interpreting.gold import unstated_gold_hint

        note(unstated_gold_hint(unstated))


def _of_gold(how: ReadOptions, question: str, among: int) -> ReadOptions:
    if not question:
        return how
    return replace(how.of_question(question), question=question, all_questions=among > 1)


def _suited(
    reading: Mapping[str, Any], project: "replies.Project | None", *, is_one_option: bool
) -> ReadOptions:
    """Make the options, with what a project that exists already has settled."""
    kind, is_tagged = reading["kind"], reading["multi_label"] or is_one_option
    if project and (questions := questions_of(project)):
        how = ReadOptions(**{**reading, "multi_label": is_tagged})
        return replace(
            how,
            kinds={name: _asking(one) for name, one in questions.items()},
            confidence_scale=_settled(project, "confidence_scale", how.confidence_scale),
            machines=how.machines or project["machines"],
        )
    if not is_one_option:
        kind = kind or (MULTI_LABEL_KIND if is_tagged else None)
    if project:
        its = project["kind"]
        check_kind(project, DEFAULT_KIND if is_one_option else kind or its)
        kind = kind if its == DEFAULT_KIND else its
    how = ReadOptions(**{**reading, "kind": kind, "multi_label": is_tagged})
    if project is None:
        return how
    return replace(
        how,
        confidence_scale=_settled(project, "confidence_scale", how.confidence_scale),
        scale=_settled(project, "scale", how.scale),
        infers_kinds=False,
        machines=how.machines or project["machines"],
    )


def _asking(question: Mapping[str, Any]) -> Asking:
    return Asking(question["kind"], _settled(question, "scale", None))


def _settled(project: Mapping[str, Any], name: str, given: Range | None) -> Range | None:
    if not (its := project.get(name)):
        return given
    if given not in (None, tuple(its)):
        raise LabelfuseError(f"the project's {name.replace('_', ' ')} is {its[0]:g} to {its[1]:g}")
    return its[0], its[1]


def _find(client: "Client", project: str) -> "replies.Project | None":
    from labelfuse.client import ApiError

    try:
        return client.project(project)
    except ApiError as error:
        if error.status == 403:
            raise LabelfuseError("an import needs a key that can both read and write") from None
        if error.status != 404:
            raise
    return None


def _option_number(read: "Reading", option: str) -> int:
    from labelfuse_models.cells.spelling import class_key

    keys = list(map(class_key, read.classes))
    if class_key(option) not in keys:
        raise LabelfuseError(f"--option: the file has no {option!r}, only {listing(read.classes)}")
    return read.classes.index(option) if option in read.classes else keys.index(class_key(option))
