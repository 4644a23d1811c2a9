"""`labelfuse import`: a file into a running service."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from labelfuse.cli import options
from labelfuse.cli.file_options import reads_files
from labelfuse.cli.remote import connect
from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import (
    DEFAULT_KIND,
    MULTI_LABEL_KIND,
    ReadOptions,
    kind_flag,
    kind_named,
)

if TYPE_CHECKING:
    from labelfuse.client import Client, replies
    from labelfuse.files.interpreting.reading import Reading
    from labelfuse.files.interpreting.task_exports import TaskExport
    from labelfuse.files.upload import Upload
    from labelfuse_models.kinds.protocol import QuestionKind

Range = tuple[float, float]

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
    from labelfuse.files.read import read_sheets

    if file is None and gold is None:
        raise LabelfuseError("there is nothing to import; give a FILE, --gold SHEET or both")
    if file is None and option is not None:
        raise LabelfuseError("--option chooses among the options of a FILE, so give that too")
    existing = None if dry_run else _find(connect(url, key), project)
    how = _suited(reading, existing, is_one_option=option is not None)
    tell = print if dry_run else note
    sheets = {} if file is None or is_empty_export(file) else open_all(file, how, note)
    sheet = next(iter(sheets.values()), None)

    def destination() -> _Destination:
        client = connect(url, key, retries=RETRIES)
        return _Destination(client, project, existing, how, add_classes)

    if sheet is None or (option is None and is_task_export(sheet, how)):
        if how.more_files:
            raise LabelfuseError(f"{file} holds no annotations, so import it by itself")
        if sheet is not None:
            how = as_stated(sheet, how)
            how = replace(how, kind=how.kind or (None if existing else kind_shown_by(sheet)))
        # In a sheet that an expert fills in, an empty cell is one that they have not reached.
        how = replace(how, skip_empty=not reading["keep_empty"])
        export = read_task_export(sheet, gold, how, note)
        if file is not None:
            tell(f"{file} is {export.title}")
        if dry_run:
            print(
                f"{len(export.gold.truths)} tasks have gold, and {len(export.tasks)} a text, a "
                "priority or metadata; nothing was stored"
            )
        else:
            destination().take_tasks(export)
        return

    if existing and (label_studio_json.recognises(sheet) or label_studio_csv.recognises(sheet)):
        known = existing["label_studio_fields"]
        named: dict[str, Any] = {
            f"{role}_field": how.field(role) or known.get(role)
            for role in ("label", "left", "right")
        }
        how = replace(how, **named)
    read = read_sheets(sheets, gold, how, note)
    tell("\n".join(read.account.lines()))
    if option is not None:
        read = read.of_option(_option_number(read, option))
    if dry_run:
        print(f"{len(read.gold)} tasks have gold, and {len(read.texts)} a text; nothing was stored")
    else:
        destination().take_annotations(read)
    if read.unstated_gold:
        from labelfuse.files.interpreting.gold import unstated_gold_hint

        note(unstated_gold_hint(read.unstated_gold))


def _suited(
    reading: Mapping[str, Any], project: "replies.Project | None", *, is_one_option: bool
) -> ReadOptions:
    """Make the options, with what a project that exists already has settled."""
    kind, is_tagged = reading["kind"], reading["multi_label"] or is_one_option
    if not is_one_option:
        kind = kind or (MULTI_LABEL_KIND if is_tagged else None)
    if project:
        its = project["kind"]
        _check_kind(project, DEFAULT_KIND if is_one_option else kind or its)
        kind = kind if its == DEFAULT_KIND else its
    how = ReadOptions(**{**reading, "kind": kind, "multi_label": is_tagged})
    if project is None:
        return how
    return replace(
        how,
        confidence_scale=_settled(project, "confidence_scale", how.confidence_scale),
        scale=_settled(project, "scale", how.scale),
        machines=how.machines or project["machines"],
    )


def _settled(project: Mapping[str, Any], name: str, given: Range | None) -> Range | None:
    if not (its := project.get(name)):
        return given
    if given not in (None, tuple(its)):
        raise LabelfuseError(f"the project's {name.replace('_', ' ')} is {its[0]:g} to {its[1]:g}")
    return its[0], its[1]


def _check_kind(project: Mapping[str, Any], kind: str) -> None:
    if (its := project["kind"]) != kind:
        may_split = kind_named(its).labels_are_classes and kind_named(kind).cells.is_multi_label
        hint = ", or choose one tag with --option NAME" * may_split
        raise LabelfuseError(
            f"the project is of the kind '{its}', and these answers are of the kind '{kind}'; "
            f"import them into another project{hint}"
        )


@dataclass(frozen=True)
class _Destination:
    client: "Client"
    name: str
    existing: "replies.Project | None"
    how: ReadOptions
    may_add_classes: bool

    def take_annotations(self, read: "Reading") -> None:
        from labelfuse.files.upload import Upload

        target = self._target(read.kind, read.classes, read.scale, read.confidence_scale)
        upload = Upload(
            read,
            target["classes"],
            is_scaled=bool(target["confidence_scale"]),
            exact=self.how.exact_labels,
            merged=target["merged_classes"],
        )
        if read.confidence_scale and not target["confidence_scale"]:
            note("the project has no confidence scale, so the ratings become numbers from 0 to 1")
        if upload.long_items:
            note(f"{upload.long_items} items are too long for a name, so they end in a hash")
        with self._sending(target, upload.new_classes):
            _send(self.client, self.name, upload)

    def take_tasks(self, export: "TaskExport") -> None:
        from labelfuse.files.upload import as_posted, gold_items, in_project

        client, how = self.client, self.how
        target = self._target(how.asks, export.classes, how.scale, how.confidence_scale)
        # An old name stays as it is, since a spot check may have asked for it.
        known = [*target["classes"], *target["merged_classes"]]
        names = in_project(export.classes, known, {}, exact=how.exact_labels)
        labels = as_posted(how.asks, export.labels, dict(zip(export.classes, names, strict=True)))
        gold = {task: labels[number] for task, number in export.gold.truths.items()}
        if export.gold.is_filled_sheet and (gone := _missing(client, self.name, list(gold))):
            note(f"left out {len(gone)} tasks that the project does not have: {listing(gone)}")
            gold = {task: label for task, label in gold.items() if task not in gone}
        with self._sending(target, sorted({*names} - {*known})):
            items = gold_items(gold, export.gold.details, export.gold.pairs)
            send_part(self.name, "gold", client.set_gold, items, len(gold))
            send_part(self.name, "tasks", client.set_tasks, export.tasks, len(export.tasks))

    def _target(
        self,
        kind: "type[QuestionKind]",
        classes: list[str],
        scale: Range | None,
        confidence_scale: Range | None,
    ) -> "replies.Project":
        if self.existing:
            _check_kind(self.existing, kind.name)
            return self.existing
        if len(classes) < (least := kind.least_classes):
            needed = f"at least {least} classes" if least > 1 else "a class"
            raise LabelfuseError(f"a new project needs {needed}; name them all with --class")
        if kind.has_scale and scale is None:
            example = f"{kind_flag('has_scale')} --scale 1 5"
            raise LabelfuseError(f"a new project needs its scale, as in {example}")
        settings = {"kind": kind.name, "scale": scale, "confidence_scale": confidence_scale}
        try:
            created = self.client.create_project(self.name, sorted(classes), **settings)
        except LabelfuseError as error:
            raise LabelfuseError(
                f"there is no project {self.name!r}, and creating it failed: {error}"
            ) from None
        note(f"created the project {self.name}")
        return created

    @contextmanager
    def _sending(self, target: "replies.Project", new_classes: list[str]) -> Iterator[None]:
        if new_classes:
            if not self.may_add_classes:
                raise LabelfuseError(
                    f"the project has no class {listing(new_classes)}, only "
                    f"{listing(target['classes'])}; --add-classes adds them. Nothing was stored"
                )
            self.client.add_classes(self.name, new_classes)
        _apply_settings(self.client, target, self.how)
        try:
            yield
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


def _missing(client: "Client", project: str, names: list[str]) -> list[str]:
    from labelfuse.client import ApiError

    try:
        client.labels(project, names, method="auto")
    except ApiError as error:
        if error.status != 404:
            raise
        halves = (names[::2], names[1::2])
        return (
            names
            if len(names) == 1
            else [one for half in halves for one in _missing(client, project, half)]
        )
    return []


def _apply_settings(client: "Client", project: "replies.Project", how: ReadOptions) -> None:
    wanted = {
        "machines": list(dict.fromkeys([*project["machines"], *(how.machines or ())])),
        "default_confidence": how.default_confidence or project["default_confidence"],
    }
    if changes := {name: one for name, one in wanted.items() if one != project.get(name)}:
        client.change_project(project["name"], **changes)
        note("set " + " and ".join(f"{name} to {one}" for name, one in changes.items()))


def _option_number(read: "Reading", option: str) -> int:
    from labelfuse_models.cells.spelling import class_key

    keys = list(map(class_key, read.classes))
    if class_key(option) not in keys:
        raise LabelfuseError(f"--option: the file has no {option!r}, only {listing(read.classes)}")
    return read.classes.index(option) if option in read.classes else keys.index(class_key(option))


def _send(client: "Client", project: str, upload: "Upload") -> None:
    part = partial(send_part, project)
    if upload.has_email_annotators:
        note(
            "this export names annotators by email, and webhooks by number; prefer the JSON export"
        )
    # Where there are tasks already, making a history's edits again would double them.
    if upload.is_history and next(iter(client.all_tasks(project, page_size=1)), None) is None:
        _replay(client, project, upload)
    else:
        if upload.is_history:
            note("the project has tasks already, so only the history's last answers are sent")
        part("annotations", client.annotate, upload.annotations(), len(upload.plain_rows))
        retractions = upload.retractions()
        if retractions:
            _tell("retractions", client.retract(project, retractions))
    numbered = client.label_studio_annotations
    if len(upload.numbered_rows):
        client.label_studio_fields(project, upload.label_studio.fields)
    part("annotations", numbered, upload.numbered_annotations(), len(upload.numbered_rows))
    part("gold", client.set_gold, upload.gold_items(), len(upload.gold))
    texts = client.label_studio_texts if len(upload.numbered_rows) else client.set_texts
    part("texts", texts, upload.texts, len(upload.texts))
    described = ({"task": task, "metadata": one} for task, one in upload.metadata.items())
    part("metadata", client.set_tasks, described, len(upload.metadata))


def _replay(client: "Client", project: str, upload: "Upload") -> None:
    did: Counter[str] = Counter()
    for posted, retracted in upload.replay():
        if posted:
            did.update(cast(Mapping[str, int], client.annotate(project, posted)))
        if retracted:
            did.update(cast(Mapping[str, int], client.retract(project, retracted)))
    _tell("annotations", did)


def send_part(
    project: str,
    what: str,
    send: Callable[..., Mapping[str, object] | None],
    items: object,
    count: int,
) -> None:
    if count:
        with progress_bar(what) as show:
            did = send(project, items, progress=lambda done: show(done / count))
        _tell(what, did or {"sent": count})


def _tell(what: str, did: Mapping[str, object]) -> None:
    note(f"{what}: " + ", ".join(f"{number} {outcome}" for outcome, number in did.items()))
