"""Where `labelfuse import` sends a file: a project or its questions, created if need be."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from labelfuse.cli.terminal import note, progress_bar
from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.options import (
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


def questions_of(project: "replies.Project | None") -> Mapping[str, Any]:
    """Give a project's questions by name, if it has several."""
    questions = (project.get("questions") if project else None) or {}
    return questions if len(questions) > 1 else {}


def check_kind(project: Mapping[str, Any], kind: str) -> None:
    if (its := project["kind"]) != kind:
        may_split = kind_named(its).labels_are_classes and kind_named(kind).cells.is_multi_label
        hint = ", or choose one tag with --option NAME" * may_split
        raise LabelfuseError(
            f"the project is of the kind '{its}', and these answers are of the kind '{kind}'; "
            f"import them into another project{hint}"
        )


@dataclass(frozen=True)
class Destination:
    client: "Client"
    name: str
    existing: "replies.Project | None"
    how: ReadOptions
    may_add_classes: bool

    def by_question(self, names: list[str]) -> "dict[str, Destination]":
        """Give each of a file's questions its place. A lone one is a plain project's own."""
        if not (known := questions_of(self.existing)):
            if len(names) == 1:
                return {names[0]: self}
            if self.existing:
                raise LabelfuseError(
                    f"the project has one question, and the file holds {listing(names)}; "
                    "choose one with --question"
                )
        elif unknown := [one for one in names if one not in known]:
            held = f"holds {listing(unknown)}" if any(unknown) else "names none"
            raise LabelfuseError(
                f"the project has the questions {listing([*known])}, and the file {held}; "
                f"choose with --question, or import into {self.name}/QUESTION. Nothing was stored"
            )
        return {
            one: replace(
                self,
                name=f"{self.name}/{one}",
                existing=known.get(one),
                how=self.how.of_question(one),
            )
            for one in names
        }

    def prepared(self, read: "Reading") -> Callable[[], None]:
        """Check the answers against the project, and give what then sends them."""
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
        self._check_classes(target, upload.new_classes)

        def send() -> None:
            with self._sending(target, upload.new_classes):
                _send(self.client, self.name, upload)

        return send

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
            check_kind(self.existing, kind.name)
            return self.existing
        settings = _asking(kind, classes, scale, "a new project")
        return _created(self.client, self.name, confidence_scale=confidence_scale, **settings)

    def _check_classes(self, target: "replies.Project", new_classes: list[str]) -> None:
        if new_classes and not self.may_add_classes:
            raise LabelfuseError(
                f"the project has no class {listing(new_classes)}, only "
                f"{listing(target['classes'])}; --add-classes adds them. Nothing was stored"
            )

    @contextmanager
    def _sending(self, target: "replies.Project", new_classes: list[str]) -> Iterator[None]:
        self._check_classes(target, new_classes)
        if new_classes:
            self.client.add_classes(self.name, new_classes)
        _apply_settings(self.client, target, self.how)
        try:
            yield
        except LabelfuseError as error:
            raise LabelfuseError(f"{error}. Run the same command again to finish") from error


def take_annotations(places: Mapping[str, Destination], readings: "Mapping[str, Reading]") -> None:
    """No question is sent until all have been checked."""
    first = next(iter(places.values()))
    if len(places) > 1 and first.existing is None:
        asked = {
            name: _asking(one.kind, one.classes, one.scale, f"the question {name!r}")
            for name, one in readings.items()
        }
        scale = next(filter(None, (one.confidence_scale for one in readings.values())), None)
        whole = first.name.partition("/")[0]
        created = _created(first.client, whole, questions=asked, confidence_scale=scale)
        places = replace(first, name=whole, existing=created).by_question([*places])
    for name, send in [(name, one.prepared(readings[name])) for name, one in places.items()]:
        if len(places) > 1:
            note(f"the question {name!r}:")
        send()


def _asking(
    kind: "type[QuestionKind]", classes: list[str], scale: Range | None, what: str
) -> dict[str, Any]:
    if len(classes) < (least := kind.least_classes):
        needed = f"at least {least} classes" if least > 1 else "a class"
        raise LabelfuseError(f"{what} needs {needed}; name them all with --class")
    if kind.has_scale and scale is None:
        raise LabelfuseError(f"{what} needs its scale, as in {kind_flag('has_scale')} --scale 1 5")
    return {"kind": kind.name, "classes": sorted(classes), "scale": scale}


def _created(client: "Client", name: str, **settings: Any) -> "replies.Project":
    whole, slash, _ = name.partition("/")
    if slash:
        raise LabelfuseError(
            f"there is no project {whole!r}; create it with all of its questions first, "
            "or import this one into a project of its own"
        )
    try:
        created = client.create_project(name, **settings)
    except LabelfuseError as error:
        raise LabelfuseError(
            f"there is no project {name!r}, and creating it failed: {error}"
        ) from None
    note(f"created the project {name}")
    return created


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
    part("metadata", client.set_tasks, upload.descriptions, len(upload.descriptions))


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
