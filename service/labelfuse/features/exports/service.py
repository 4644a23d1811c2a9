"""Whole projects as files, made a page at a time so that memory stays constant."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import Any

import orjson

from labelfuse.engine.annotations import pairs as stored_pairs
from labelfuse.engine.annotations import store as annotations
from labelfuse.engine.annotations.service import Record, in_slices
from labelfuse.engine.annotators.service import AnnotatorService
from labelfuse.engine.labels.service import LabelService, tasks_per_page
from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.service import gold_details
from labelfuse.errors import Conflict
from labelfuse.features.exports import preferences, side_by_side, store
from labelfuse.files.formats.exported import CLASS_PREFIX, COLUMNS
from labelfuse.files.interpreting.restoring import need_naming
from labelfuse.files.options import Content, LabelFormat, TableFormat
from labelfuse.files.writing import for_training, tables_out
from labelfuse.files.writing.tables_out import Columns, Json, with_label_type
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import Status
from labelfuse_models.kinds.protocol import QuestionKind

# A task's text can be a hundred thousand characters, and its label can have 500 classes.
TASKS_PER_PAGE = 1_000
# A longer list of classes would outweigh the annotations, so only the first row has it.
MOST_REPEATED_BYTES = 200

JSONL = TableFormat.JSONL
PageOf = Callable[[Sequence[str]], list[Any]]
Pages = Iterable[list[Record]]
_SIDES: Columns = {"left": str, "right": str}


class ExportService:
    """Each task is as it was when its page was read.

    `raw` leaves formulas in CSV as they are. `status` keeps the tasks that have it under `auto`.
    """

    def __init__(self, database: Database, labels: LabelService) -> None:
        self._database = database
        self._labels = labels

    def labels(
        self,
        project: Project,
        method: str,
        kind: TableFormat = JSONL,
        *,
        raw: bool = False,
        status: Status | None = None,
    ) -> Iterator[bytes]:
        def details(label: Record) -> list[Any]:
            return project.question_kind.details(label)

        page = partial(self._labels_having, project, method, status)
        last: Columns = {"kept": bool} if project.keep_done else {}
        return self._by_class(project, page, COLUMNS[Content.LABELS], details, kind, raw, last)

    def of_questions(
        self,
        questions: Questions,
        method: str,
        kind: TableFormat,
        *,
        raw: bool,
        status: Status | None,
    ) -> Iterator[bytes]:
        size = max(min(map(tasks_per_page, questions.asked)) // len(questions.asked), 1)
        listing = partial(self._labels.of_questions, questions, method)

        def pages(page: list[Record]) -> Pages:
            while page:
                yield [one for one in page if status in (None, one["status"])]
                page = listing(page[-1]["task"], size)

        # The first page is read at once, while an error can still set the reply's status.
        return side_by_side.table(questions, pages(listing("", size)), kind, raw=raw)

    def for_training(
        self, project: Project, method: str, name: LabelFormat, status: Status | None
    ) -> Iterator[bytes]:
        """A task with neither an answer nor gold is left out, or it would pass for an empty one."""

        def described(names: Sequence[str]) -> dict[str, Record]:
            with self._database.read() as connection:
                texts = tasks.texts(connection, project.id, names)
                details = tasks.details(connection, project.id, names)
            stored = {task: orjson.loads(one.metadata or "null") for task, one in details.items()}
            return {
                it: {"task": it, "text": texts.get(it), "metadata": stored.get(it)} for it in names
            }

        def labelled(names: Sequence[str]) -> list[Record]:
            labels = self._labels_having(project, method, status, names)
            known = {
                it["task"]: it["label"]
                for it in labels
                if it["annotations"] or it["method"] == "gold"
            }
            return [one | {"label": known[task]} for task, one in described([*known]).items()]

        def doubtful() -> Iterator[Record]:
            """Labelling is slow, so only the tasks that lack something are labelled beforehand."""
            for names in self._names(project):
                lacking = [
                    it for it, one in described(names).items() if for_training.lack(name, one)
                ]
                yield from labelled(lacking) if lacking else ()

        self._labels_having(project, method, status, [])  # a wrong method is refused at once
        writer = for_training.checked(name, project.kind, doubtful())
        every = (one for names in self._names(project) for one in labelled(names))
        parts = writer.write(every, sorted(project.classes))
        return map(b"".join, iter(lambda: list(islice(parts, TASKS_PER_PAGE)), []))

    def pairs(
        self, project: Project, method: str, kind: TableFormat, *, raw: bool, status: Status | None
    ) -> Iterator[bytes]:
        if not project.compares:
            raise Conflict(
                f"a project of the kind {project.kind!r} has no pairs; export its labels"
            )

        def page(names: Sequence[str]) -> list[Record]:
            labels = self._labels_having(project, method, status, names)
            with self._database.read() as connection:
                texts = tasks.texts(connection, project.id, names)
                details = tasks.details(connection, project.id, names)
            metadata = {task: orjson.loads(one.metadata or "null") for task, one in details.items()}
            return [
                preferences.record(one, texts.get(one["task"]), metadata.get(one["task"]))
                for one in filter(preferences.has_winner, labels)
            ]

        page([])  # what is wrong with the request is found while a status can still be sent
        return tables_out.table(kind, preferences.COLUMNS, map(page, self._names(project)), raw=raw)

    def _labels_having(
        self, project: Project, method: str, status: Status | None, names: Sequence[str]
    ) -> list[Any]:
        if method != "auto":
            names = self._having(project, status, names)
        labels = self._labels.labelled(project, method, names).labels().values()
        return [one for one in labels if method != "auto" or status in (None, one["status"])]

    def soft_labels(
        self,
        project: Project,
        method: str,
        kind: TableFormat = JSONL,
        *,
        raw: bool = False,
        status: Status | None = None,
    ) -> Iterator[bytes]:
        """Export what a classifier would train on. No classifier's evidence is in it."""
        if project.compares:
            raise Conflict("a project of comparisons has no soft labels; export its pairs")

        def page(names: Sequence[str]) -> list[Any]:
            with self._database.read() as connection:
                texts = {r.task: r.text for r in tasks.revised_texts(connection, project.id, names)}
            wanted = self._having(project, status, list(texts))
            labelled = self._labels.by_crowd(project, method, wanted)
            dataset, question = labelled.dataset, labelled.project.question_kind
            decided = question.decide(dataset, labelled.probabilities, gold_wins=True)
            counts = dataset.annotations.per_task.tolist()
            columns = (question.describe(dataset, decided), counts, decided.is_gold.tolist())
            return [
                {"task": task, "text": texts[task], "label": one["label"]}
                | _softness(question, one)
                | {"annotations": count, "gold": is_gold}
                for task, one, count, is_gold in zip(dataset.tasks, *columns, strict=True)
                if count or is_gold
            ]

        def details(one: Record) -> list[Any]:
            chances = dict(zip(one.get("classes", ()), one.get("soft_label", ()), strict=True))
            return project.question_kind.details(one | {"probabilities": chances})

        return self._by_class(project, page, COLUMNS[Content.SOFT_LABELS], details, kind, raw, {})

    def annotations(
        self,
        project: Project,
        kind: TableFormat,
        *,
        raw: bool,
        history: bool,
        status: Status | None = None,
    ) -> Iterator[bytes]:
        """Export the current annotations, or every change to them."""
        with self._database.read() as connection:
            is_stated = tasks.has_any(connection, project.id, "probabilities", ever=history)
            was_suggested = tasks.has_any(connection, project.id, "suggested", ever=history)
        classes = sorted(project.classes) if is_stated else []
        columns = COLUMNS[Content.HISTORY if history else Content.ANNOTATIONS]
        columns = with_label_type(project.question_kind.label_type, columns) | _sides_of(project)
        columns |= {"suggested": columns["label"]} if was_suggested else {}
        columns |= {CLASS_PREFIX + name: float for name in classes}
        settings = self._needed_to_import(project, names_classes=is_stated, is_part=bool(status))
        is_long = len(orjson.dumps(settings.get("classes"))) > MOST_REPEATED_BYTES

        def flat(record: Record) -> Record:
            stated = record["probabilities"] or {}
            shares = {CLASS_PREFIX + name: stated.get(name) for name in classes}
            row = _typed(record | shares, columns) | settings
            if is_long:
                settings["classes"] = None
            return row

        def pages() -> Iterator[list[Record]]:
            scan = annotations.history_after if history else annotations.current_after
            position = attrgetter("task", "annotator", "recorded_at")
            wanted = self._filter(project, status)
            for rows, latest in self._pages(project, scan, annotations.FIRST_ENTRY, position):
                names, decode = wanted(row.task for row in rows), latest.question_kind.decode
                for part in in_slices(rows, len(classes)):
                    yield [flat(decode(row._asdict())) for row in part if row.task in names]

        header = columns | _setting_columns(settings)
        return self._with_metadata(project, kind, header, pages(), raw)

    def gold(
        self, project: Project, kind: TableFormat, *, raw: bool, status: Status | None = None
    ) -> Iterator[bytes]:
        def pages() -> Iterator[list[Record]]:
            for page, latest in self._pages(project, gold.page, "", str):
                decode = latest.question_kind.decode_label
                records = [
                    {"task": task, "label": decode(page[task].gold)} | _as_exported(page[task])
                    for task in self._having(project, status, list(page))
                ]
                yield [one | settings for one in self._with_sides(project, records)]

        columns = with_label_type(project.question_kind.label_type, COLUMNS[Content.GOLD])
        settings = _question_settings(project)
        columns |= _sides_of(project) | _setting_columns(settings)
        return self._with_metadata(project, kind, columns, pages(), raw)

    def tasks(
        self, project: Project, kind: TableFormat, *, raw: bool, status: Status | None = None
    ) -> Iterator[bytes]:
        def page(names: Sequence[str]) -> list[Record]:
            names = self._having(project, status, names)
            with self._database.read() as connection:
                texts = tasks.texts(connection, project.id, names)
                details = tasks.details(connection, project.id, names)
            return [
                {
                    "task": task,
                    "text": texts.get(task),
                    "priority": details[task].priority if task in details else 0,
                    "metadata": _metadata(details.get(task)),
                }
                for task in names
            ]

        pages = (self._with_sides(project, page(names)) for names in self._names(project))
        return tables_out.table(kind, COLUMNS[Content.TASKS] | _sides_of(project), pages, raw=raw)

    def _with_sides(self, project: Project, records: list[Record]) -> list[Record]:
        if not project.compares:
            return records
        with self._database.read() as connection:
            pairs = stored_pairs.of_tasks(connection, project.id, [one["task"] for one in records])
        return [
            one | dict(zip(_SIDES, pairs.get(one["task"], (None, None)), strict=True))
            for one in records
        ]

    def annotators(self, project: Project, kind: TableFormat, *, raw: bool) -> Iterator[bytes]:
        def pages() -> Iterator[list[Record]]:
            annotators, after = AnnotatorService(self._database), ""
            while page := annotators.statistics(
                Questions([project]), only=None, after=after, limit=10_000
            )[0]:
                yield page
                after = page[-1]["annotator"]

        return tables_out.table(kind, COLUMNS[Content.ANNOTATORS], pages(), raw=raw)

    def _needed_to_import(self, project: Project, *, names_classes: bool, is_part: bool) -> Record:
        """Give the settings that a reader could not tell from the annotations themselves."""
        needed: Record = {}
        if project.confidence_scale:
            needed["confidence_scale"] = list(project.confidence_scale)
        if not project.question_kind.labels_are_classes:
            needed |= _question_settings(project)
            needed |= {"classes": sorted(project.classes)} if project.classes else {}
        elif not names_classes:
            with self._database.read() as connection:
                labels = () if is_part else store.chosen_labels(connection, project.id)
                latest = projects.by_id(connection, project.id)
            classes = sorted(latest.classes)
            chosen = set(map(latest.question_kind.decode_label, labels))
            if len(chosen) < len(classes) or need_naming(classes):
                needed["classes"] = classes
        return needed

    def _having(
        self, project: Project, status: Status | None, names: Sequence[str]
    ) -> Sequence[str]:
        """Keep the tasks that have this status now. Stored statuses may lag, so it reads them."""
        if status is None:
            return names
        found: set[str] = set()
        for start in range(0, len(names), TASKS_PER_PAGE):
            part = names[start : start + TASKS_PER_PAGE]
            labels = self._labels.labels_in(project, "auto", part)
            found.update(task for task, one in labels.items() if one["status"] == status)
        return [task for task in names if task in found]

    def _filter(
        self, project: Project, status: Status | None
    ) -> Callable[[Iterable[str]], set[str]]:
        """Make a filter for pages of annotations, which judges a task that spans two only once."""
        last, was_wanted = "", False

        def wanted(of_rows: Iterable[str]) -> set[str]:
            nonlocal last, was_wanted
            names = list(dict.fromkeys(of_rows))
            found = set(self._having(project, status, [one for one in names if one != last]))
            if was_wanted:
                found.add(last)
            last, was_wanted = names[-1], names[-1] in found
            return found

        return wanted

    def _by_class(
        self,
        project: Project,
        page: PageOf,
        columns: Columns,
        details: Callable[[Record], list[Any]],
        kind: TableFormat,
        raw: bool,
        last: Columns,
    ) -> Iterator[bytes]:
        """In a table, each of a label's `details` is a column, before those in `last`."""
        page([])  # what is wrong with the request is found while a status can still be sent
        pages = map(page, self._names(project))
        if kind is JSONL:
            return self._with_metadata(project, kind, {}, pages, raw)
        with self._database.read() as connection:
            classes = sorted(projects.by_id(connection, project.id).classes)
        names = project.question_kind.detail_columns(classes)

        def flat(record: Record) -> Record:
            stated = record.get("probabilities") or record.get("classes")
            if classes and stated and list(stated) != classes:
                raise Conflict("the classes changed during the export; export again")
            return record | dict(zip(names, details(record), strict=True))

        header = with_label_type(project.question_kind.label_type, columns) | names | last
        flat_pages = (list(map(flat, one)) for one in pages)
        return self._with_metadata(project, kind, header, flat_pages, raw)

    def _with_metadata(
        self, project: Project, kind: TableFormat, columns: Columns, pages: Pages, raw: bool
    ) -> Iterator[bytes]:
        """Write the file, with the task's metadata at each row's end if the project has any."""
        with self._database.read() as connection:
            if not tasks.has_metadata(connection, project.id):
                return tables_out.table(kind, columns, pages, raw=raw)

        def described(page: list[Record]) -> list[Record]:
            with self._database.read() as connection:
                details = tasks.details(connection, project.id, list({r["task"] for r in page}))
            return [one | {"metadata": _metadata(details.get(one["task"]))} for one in page]

        return tables_out.table(kind, columns | {"metadata": Json}, map(described, pages), raw=raw)

    def _names(self, project: Project) -> Iterator[Sequence[str]]:
        read = partial(tasks.names_page, limit=min(TASKS_PER_PAGE, tasks_per_page(project)))
        for names, _ in self._pages(project, read, "", str):
            asked = {project.id: names}
            with self._database.read() as connection:
                parts = chunking.split(connection, asked, chunking.LABELLING_WITH_TEXTS)
            yield from (one[project.id] for one in parts)

    def _pages(
        self, project: Project, read: Callable[..., Any], after: Any, position: Callable[[Any], Any]
    ) -> Iterator[tuple[Any, Project]]:
        """Give each page, with a fresh project that has all the classes which the page uses."""
        while True:
            with self._database.read() as connection:
                page = read(connection, project.id, after=after)
                latest = projects.by_id(connection, project.id)
            if not page:
                return
            yield page, latest
            after = position(next(reversed(page)))


def _question_settings(project: Project) -> Record:
    if project.question_kind.labels_are_classes:
        return {}
    return {"kind": project.kind} | ({"scale": list(project.scale)} if project.scale else {})


def _setting_columns(settings: Record) -> Columns:
    return {name: str if name == "kind" else Json for name in settings}


def _sides_of(project: Project) -> Columns:
    return _SIDES if project.compares else {}


def _softness(kind: QuestionKind, label: Record) -> Record:
    if chances := label["probabilities"]:
        return {"soft_label": list(chances.values()), "classes": list(chances)}
    return dict(zip(kind.detail_columns(()), kind.details(label), strict=False))


def _metadata(details: tasks.TaskDetails | None) -> orjson.Fragment | None:
    return orjson.Fragment(details.metadata) if details and details.metadata else None


def _typed(record: Record, columns: Columns) -> Record:
    return {
        name: clock.to_datetime(record[name])
        if kind is datetime and record[name] is not None
        else record[name]
        for name, kind in columns.items()
    }


def _as_exported(one: gold.Gold) -> Record:
    """Gold that came before its turn in a random batch must not pass for random in a file."""
    return gold_details(one._replace(picked=one.counts_as.value) if one.picked else one)
