"""`labelfuse import`: a file into a running service."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import ReadOptions

if TYPE_CHECKING:
    from labelfuse.client import Client, replies
    from labelfuse.files.reading import Reading
    from labelfuse.files.upload import Upload

RETRIES = 7  # about half a minute, which outlasts a restart


@reads_files(multi_label=True)
def import_file(
    project: options.ProjectName,
    file: Annotated[Path, typer.Argument(help=options.FILE_HELP)],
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
    from labelfuse.files.history import read_file
    from labelfuse.files.upload import Upload

    how = ReadOptions(**reading)
    if how.multi_label and option is None:
        raise LabelfuseError("a project holds one yes/no question; choose it with --option NAME")
    existing = None if dry_run else _find(connect(url, key), project)
    if existing and (scale := existing["confidence_scale"]):
        if how.confidence_scale not in (None, tuple(scale)):
            raise LabelfuseError(f"the project's confidence scale is {scale[0]:g} to {scale[1]:g}")
        how = replace(how, confidence_scale=(scale[0], scale[1]))
    if existing and not how.machines:
        how = replace(how, machines=existing["machines"])
    read = read_file(file, gold, replace(how, multi_label=option is not None), note)
    (print if dry_run else note)("\n".join(read.account.lines()))
    if option is not None:
        read = read.of_option(_option_number(read, option))
    if dry_run:
        print(f"{len(read.gold)} tasks have gold, and {len(read.texts)} a text; nothing was stored")
        return

    client = connect(url, key, retries=RETRIES)
    target = existing or _create(client, project, read)
    upload = Upload(
        read, target["classes"], is_scaled=bool(target["confidence_scale"]), exact=how.exact_labels
    )
    if upload.new_classes:
        if not add_classes:
            raise LabelfuseError(
                f"the project has no class {listing(upload.new_classes)}, only "
                f"{listing(target['classes'])}; --add-classes adds them. Nothing was stored"
            )
        client.add_classes(project, upload.new_classes)
    _apply_settings(client, target, how)
    try:
        _send(client, project, upload)
    except LabelfuseError as error:
        raise LabelfuseError(f"{error}. Run the same command again to finish") from error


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


def _create(client: "Client", project: str, read: "Reading") -> "replies.Project":
    if len(read.classes) < 2:
        raise LabelfuseError("a new project needs at least 2 classes; name them all with --class")
    try:
        classes, scale = sorted(read.classes), read.confidence_scale
        created = client.create_project(project, classes, confidence_scale=scale)
    except LabelfuseError as error:
        raise LabelfuseError(
            f"there is no project {project!r}, and creating it failed: {error}"
        ) from None
    note(f"created the project {project}")
    return created


def _apply_settings(client: "Client", project: "replies.Project", how: ReadOptions) -> None:
    wanted = {
        "machines": list(dict.fromkeys([*project["machines"], *(how.machines or ())])),
        "default_confidence": how.default_confidence or project["default_confidence"],
    }
    if changes := {name: one for name, one in wanted.items() if one != project.get(name)}:
        client.change_project(project["name"], **changes)
        note("set " + " and ".join(f"{name} to {one}" for name, one in changes.items()))


def _option_number(read: "Reading", option: str) -> int:
    from labelfuse.files.cells import class_key

    keys = list(map(class_key, read.classes))
    if class_key(option) not in keys:
        raise LabelfuseError(f"--option: the file has no {option!r}, only {listing(read.classes)}")
    return read.classes.index(option) if option in read.classes else keys.index(class_key(option))


def _send(client: "Client", project: str, upload: "Upload") -> None:
    def part(
        what: str, send: Callable[..., Mapping[str, object] | None], items: object, count: int
    ) -> None:
        if count:
            with progress_bar(what) as show:
                did = send(project, items, progress=lambda done: show(done / count)) or {
                    "sent": count
                }
            note(f"{what}: " + ", ".join(f"{number} {outcome}" for outcome, number in did.items()))

    if upload.has_email_annotators:
        note(
            "this export names annotators by email, and webhooks by number; prefer the JSON export"
        )
    part("annotations", client.annotate, upload.annotations(), len(upload.plain_rows))
    numbered = client.label_studio_annotations
    part("annotations", numbered, upload.numbered_annotations(), len(upload.numbered_rows))
    part("gold", client.set_gold, upload.gold_items(), len(upload.gold))
    texts = client.label_studio_texts if len(upload.numbered_rows) else client.set_texts
    part("texts", texts, upload.texts, len(upload.texts))
