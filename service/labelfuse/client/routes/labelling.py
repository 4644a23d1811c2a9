"""Annotations in, and labels out."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, Literal

from labelfuse.client import replies
from labelfuse.client.base import Base, Destination, Items, Progress, several
from labelfuse.client.operations import Call, Listing
from labelfuse.client.steps import Steps, path_of
from labelfuse.files.options import TableFormat

Id = str | int
Content = Literal[
    "labels",
    "soft-labels",
    "annotations",
    "history",
    "annotators",
    "gold",
    "tasks",
    "pairs",
    "ranking",
]


class LabellingRoutes(Base):
    @Call
    def annotate(
        self, project: str, annotations: Items, *, progress: Progress | None = None
    ) -> Steps[replies.Stored]:
        """Post any number, in batches. Each has at least `task`, `annotator` and `label`."""
        return self._counted(path_of(project, "annotations"), "annotations", annotations, progress)

    @Call
    def retract(self, project: str, annotations: Items) -> Steps[replies.Retracted]:
        path = path_of(project, "annotations", "retract")
        return self._counted(path, "annotations", annotations, None)

    @Call
    def set_gold(
        self,
        project: str,
        gold: Mapping[Any, Any] | Items,
        *,
        picked: replies.Picking | None = None,
        progress: Progress | None = None,
    ) -> Steps[replies.Changed]:
        """`gold` maps a task to its true label, or has items as the route takes them.

        `picked` is for the items that do not say how they were.
        """
        given: Any = gold
        if hasattr(given, "columns"):
            given = given.to_dict("records")
        elif hasattr(given, "items"):
            given = ({"task": task, "label": label} for task, label in given.items())
        items = (
            one
            if picked is None or isinstance(one.get("picked"), str)
            else {**one, "picked": picked}
            for one in given
        )
        return self._counted(path_of(project, "gold"), "gold", items, progress)

    @Call
    def retract_gold(self, project: str, tasks: Iterable[Id]) -> Steps[replies.Changed]:
        items = ({"task": task} for task in several(tasks))
        return self._counted(path_of(project, "gold", "retract"), "gold", items, None)

    @Call
    def set_texts(
        self, project: str, texts: Mapping[Any, str], *, progress: Progress | None = None
    ) -> Steps[replies.Changed]:
        """`texts` maps a task to its text."""
        items = ({"task": task, "text": text} for task, text in texts.items())
        return self._counted(path_of(project, "tasks"), "tasks", items, progress)

    @Call
    def label_studio_annotations(
        self, project: str, annotations: Items, *, progress: Progress | None = None
    ) -> Steps[replies.Mirrored]:
        """As `annotate`, with Label Studio's `id` on each."""
        path = path_of(project, "label-studio", "annotations")
        return self._counted(path, "annotations", annotations, progress)

    @Call
    def label_studio_fields(
        self, project: str, fields: Mapping[str, str]
    ) -> Steps[replies.Mirrored]:
        """Say which controls an export was read from, so that webhooks are read in the same way."""
        path = path_of(project, "label-studio", "annotations")
        return self._send("POST", path, {"fields": dict(fields)}, repeatable=True)

    @Call
    def label_studio_texts(
        self, project: str, texts: Mapping[Any, str], *, progress: Progress | None = None
    ) -> Steps[None]:
        """As `set_texts`, except that it does not bring back tasks that were deleted there."""
        items = ({"task": task, "text": text} for task, text in texts.items())
        yield from self._batches(
            path_of(project, "label-studio", "annotations"), "tasks", items, progress
        )

    @Call
    def label_studio_event(
        self, /, project: str, event: Mapping[str, Any], **fields: str
    ) -> Steps[replies.Mirrored]:
        """Pass a webhook's body on."""
        path = path_of(project, "label-studio", "webhook")
        return self._send("POST", path, event, repeatable=True, **fields)

    @Call
    def label(self, project: str, task: Id, *, method: str = "auto") -> Steps[replies.Label]:
        path = path_of(project, "labels")
        labels: list[replies.Label] = yield from self._list(
            path, "labels", task=task, method=method
        )
        return next(iter(labels))

    @Call
    def labels(
        self, project: str, tasks: Iterable[Id], *, method: str = "auto"
    ) -> Steps[list[replies.Label]]:
        """In the order asked."""
        return self._of_tasks(path_of(project, "labels"), "labels", tasks, method=method)

    @Listing
    def all_labels(
        self,
        project: str,
        *,
        method: str = "auto",
        status: replies.Status | None = None,
        page_size: int = 1_000,
    ) -> Steps[replies.Label]:
        path = path_of(project, "labels")
        return self._pages(path, "labels", method=method, status=status, limit=page_size)

    @Call
    def explain(
        self, project: str, task: Id, *, method: str = "auto"
    ) -> Steps[replies.Explanation]:
        path = path_of(project, "explanation")
        whole: replies.Explanation = yield from self._get(path, task=task, method=method)
        while cursor := whole["next_cursor"]:
            page = yield from self._get(path, task=task, method=method, cursor=cursor)
            whole["annotations"] += page["annotations"]
            whole["next_cursor"] = page["next_cursor"]
        return whole

    @Call
    def tasks(self, project: str, tasks: Iterable[Id]) -> Steps[list[replies.Task]]:
        return self._of_tasks(path_of(project, "tasks"), "tasks", tasks)

    @Listing
    def all_tasks(
        self, project: str, *, status: replies.Status | None = None, page_size: int = 1_000
    ) -> Steps[replies.Task]:
        return self._pages(path_of(project, "tasks"), "tasks", status=status, limit=page_size)

    @Listing
    def history(
        self, project: str, *, task: Id | None = None, annotator: Id | None = None
    ) -> Steps[replies.HistoryEntry]:
        return self._pages(path_of(project, "history"), "history", task=task, annotator=annotator)

    @Listing
    def annotators(self, project: str, *, annotator: Id | None = None) -> Steps[replies.Annotator]:
        return self._pages(path_of(project, "annotators"), "annotators", annotator=annotator)

    @Call
    def export(
        self,
        project: str,
        content: Content,
        to: Destination,
        *,
        method: str | None = None,
        file_format: str | None = None,
        raw: bool = False,
        status: replies.Status | None = None,
    ) -> Steps[None]:
        """Write to an open binary file, or to a path, whose ending gives the format.

        `file_format` is `jsonl`, `csv`, `parquet`, or for labels a format of their kind, such as
        `coco`. `status` keeps only the tasks that have it.
        """
        ending = PurePath(str(to)).suffix.lower().removeprefix(".")
        kind = file_format or (ending if ending in list(TableFormat) else "jsonl")
        path = path_of(project, "export", content)
        return self._download(path, to, method=method, format=kind, raw=raw, status=status)
