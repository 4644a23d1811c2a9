"""The exports of what a method makes of a project's annotations."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from labelfuse.engine.annotations.service import Record
from labelfuse.engine.labels.service import tasks_per_page_of_all
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict
from labelfuse.features.exports import preferences, side_by_side
from labelfuse.features.exports.export import TASKS_PER_PAGE, Export, Pages
from labelfuse.files.formats.exported import COLUMNS
from labelfuse.files.options import Content, TableFormat
from labelfuse.files.writing import for_training
from labelfuse.files.writing.tables_out import Columns, with_label_type
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse_models.kinds.protocol import QuestionKind


def labels(export: Export, method: str) -> Iterator[bytes]:
    page, details = partial(_labels_of, export, method), export.project.question_kind.details
    last: Columns = {"kept": bool} if export.project.keep_done else {}
    return _by_class(export, page, COLUMNS[Content.LABELS], details, last)


def of_questions(export: Export, questions: Questions, method: str) -> Iterator[bytes]:
    size = tasks_per_page_of_all(questions)
    listing = partial(export.labels.of_questions, questions, method)

    def pages(page: list[Record]) -> Pages:
        while page:
            yield [one for one in page if export.status in (None, one["status"])]
            page = listing(page[-1]["task"], size)

    # The first page is read at once, while an error can still set the reply's status.
    return side_by_side.table(
        questions, pages(listing("", size)), export.file_format, raw=export.raw
    )


def in_training_format(export: Export, method: str, name: str) -> Iterator[bytes]:
    """A task with neither an answer nor gold is left out, or it would pass for an empty one."""

    def labelled(names: Sequence[str]) -> list[Record]:
        found = _labels_of(export, method, names)
        known = {
            it["task"]: it["label"] for it in found if it["annotations"] or it["method"] == "gold"
        }
        return [one | {"label": known[task]} for task, one in export.described([*known]).items()]

    def doubtful() -> Iterator[Record]:
        """Labelling is slow, so only the tasks that lack something are labelled beforehand."""
        lack = for_training.writers()[name].lack
        for names in export.names():
            if lacking := [task for task, one in export.described(names).items() if lack(one)]:
                yield from labelled(lacking)

    _labels_of(export, method, [])  # a wrong method is refused at once
    writer = for_training.checked(name, export.project.kind, doubtful())
    every = (one for names in export.names() for one in labelled(names))
    parts = writer.write(every, sorted(export.project.classes))
    return map(b"".join, iter(lambda: list(islice(parts, TASKS_PER_PAGE)), []))


def pairs(export: Export, method: str) -> Iterator[bytes]:
    if not (project := export.project).compares:
        raise Conflict(f"a project of the kind {project.kind!r} has no pairs; export its labels")

    def page(names: Sequence[str]) -> list[Record]:
        about = export.described(names)
        return [
            preferences.record(one, about[one["task"]]["text"], about[one["task"]]["metadata"])
            for one in filter(preferences.has_winner, _labels_of(export, method, names))
        ]

    page([])  # what is wrong with the request is found while a status can still be sent
    return export.table(preferences.COLUMNS, map(page, export.names()))


def soft_labels(export: Export, method: str) -> Iterator[bytes]:
    """Export what a classifier would train on. No classifier's evidence is in it."""
    if (project := export.project).compares:
        raise Conflict("a project of comparisons has no soft labels; export its pairs")

    def page(names: Sequence[str]) -> list[Any]:
        with export.database.read() as connection:
            texts = {r.task: r.text for r in tasks.revised_texts(connection, project.id, names)}
        wanted = export.having(list(texts))
        labelled = export.labels.by_crowd(project, method, wanted)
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

    return _by_class(export, page, COLUMNS[Content.SOFT_LABELS], details, {})


def _labels_of(export: Export, method: str, names: Sequence[str]) -> list[Any]:
    if method != "auto":
        names = export.having(names)
    found = export.labels.labelled(export.project, method, names).labels().values()
    return [one for one in found if method != "auto" or export.status in (None, one["status"])]


def _by_class(
    export: Export,
    page: Callable[[Sequence[str]], list[Any]],
    columns: Columns,
    details: Callable[[Record], list[Any]],
    last: Columns,
) -> Iterator[bytes]:
    """In a table, each of a label's `details` is a column, before those in `last`."""
    project = export.project
    page([])  # what is wrong with the request is found while a status can still be sent
    pages = map(page, export.names())
    if export.file_format is TableFormat.JSONL:
        return export.with_metadata({}, pages)
    with export.database.read() as connection:
        classes = sorted(projects.by_id(connection, project.id).classes)
    names = project.question_kind.detail_columns(classes)

    def flat(record: Record) -> Record:
        stated = record.get("probabilities") or record.get("classes")
        if classes and stated and list(stated) != classes:
            raise Conflict("the classes changed during the export; export again")
        return record | dict(zip(names, details(record), strict=True))

    header = with_label_type(project.question_kind.label_type, columns) | names | last
    flat_pages = (list(map(flat, one)) for one in pages)
    return export.with_metadata(header, flat_pages)


def _softness(kind: QuestionKind, label: Record) -> Record:
    if chances := label["probabilities"]:
        return {"soft_label": list(chances.values()), "classes": list(chances)}
    return dict(zip(kind.detail_columns(()), kind.details(label), strict=False))
