"""Label Studio as a `Platform`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from labelfuse.features.connections.label_studio import answers, api, outcomes
from labelfuse.features.connections.label_studio.describing import describe
from labelfuse.features.connections.label_studio.form import read_form
from labelfuse.features.connections.label_studio.outcomes import OUR_MODEL
from labelfuse.features.connections.platform import (
    Mark,
    Outcome,
    PlatformError,
    RemoteProject,
    RemoteTask,
    Span,
    Tally,
    TaskRefused,
)
from labelfuse.features.label_studio.service import Delivery
from labelfuse.features.label_studio.webhook import Settle
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse.projects.store import Project
from labelfuse_models.core import clock

LISTED_AT_ONCE = 1_000


class LabelStudio:
    title: ClassVar[str] = api.TITLE
    _project: api.ProjectReply

    def __init__(self, url: str, project: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._api = api.Api(self._url, project, token)
        self._path = f"/api/projects/{self._api.project_id}/"

    @staticmethod
    def home(url: str) -> str:
        """
        >>> LabelStudio.home("https://example.com/studio/projects/3/data?tab=1")
        'https://example.com/studio'
        """
        return re.sub(r"(?<!/)/projects(/\d.*|/)?$", "", re.split("[?#]", url)[0]).rstrip("/")

    def close(self) -> None:
        self._api.close()

    def project(self) -> RemoteProject:
        self._project, now = self._api.project()
        form = read_form(self._config)
        title, identity = _storable(self._project.title or ""), _storable(self._project.created_at)
        return RemoteProject(title, identity, now, form.controls, form.confidence_scale)

    @property
    def _config(self) -> str:
        return self._project.label_config or "<View/>"

    def tally(self, span: Span) -> Tally:
        every = self._api.page(api.Listed, 1, [api.within(span)])
        is_open = api.where("is_labeled", "Boolean", "equal", False)
        unlabelled = self._api.page(api.Listed, 1, [api.within(span), is_open])
        return Tally(
            every.total, every.total_annotations, every.total_predictions, unlabelled.total
        )

    def marks(self, span: Span, changed_since: int | None = None) -> Iterator[Sequence[Mark]]:
        filters = []
        if changed_since is not None:
            moment = clock.to_datetime(changed_since).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            filters.append(api.where("updated_at", "Datetime", "greater_or_equal", moment))
        return (list(map(_mark, one)) for one in self._api.listed(span, LISTED_AT_ONCE, *filters))

    def fetch(self, numbers: Sequence[int]) -> list[RemoteTask]:
        form = read_form(self._config)
        return [
            RemoteTask(
                _mark(one),
                *describe(one.id, one.data, form, self._url),
                answers.ids_of(one),
                any(map(outcomes.is_ours, one.data)),
                one,
            )
            for one in self._api.tasks(numbers)
        ]

    def holders(self, answer_ids: Sequence[str]) -> list[int]:
        """Removing duplicates moves annotations, and changes neither times nor counts."""
        has_one = api.where("annotations_ids", "String", "contains", ",".join(answer_ids))
        pages = self._api.listed(Span(), LISTED_AT_ONCE, has_one)
        return [one.id for page in pages for one in page]

    def delivery(self, question: Project, tasks: Sequence[RemoteTask], settle: Settle) -> Delivery:
        return answers.of_tasks(question, [one.content for one in tasks], self._config, settle)

    def names(self) -> dict[str, str]:
        users = self._api.parsed(list[api.User], self._api.send("GET", "/api/users/"))
        return {
            str(one.id): _storable(f"{one.first_name} {one.last_name}".strip() or one.email)
            for one in users
        }

    def write(self, task: RemoteTask, outcome: Outcome) -> None:
        content: api.Task = task.content
        try:
            if outcome.wanted and (results := outcomes.suggestion(content, outcome)):
                self._suggest(content, results)
            if changes := outcomes.changes(content, outcome, self._project.skip_queue):
                self._api.send("PATCH", f"/api/tasks/{content.id}/", changes, include="id")
        except PlatformError as error:
            if error.status in (400, 413):
                raise TaskRefused(f"task {content.id} could not be written: {error}") from None
            if error.status != 404:  # it has just been deleted
                raise

    def _suggest(self, task: api.Task, results: list[Any]) -> None:
        """Ours is never deleted, or annotations that were copied from it would look like votes."""
        ours = next((one for one in task.predictions if one["model_version"] == OUR_MODEL), None)
        if ours is None:
            new = {"task": task.id, "model_version": OUR_MODEL, "result": results}
            self._api.send("POST", "/api/predictions/", new)
        elif ours["result"] != results:
            self._api.send("PATCH", f"/api/predictions/{ours['id']}/", {"result": results})
        if self._project.model_version != OUR_MODEL:  # it takes only a version that has predicted
            self._show(OUR_MODEL)

    def stop_suggesting(self) -> None:
        if self._project.model_version == OUR_MODEL:
            self._show("")

    def _show(self, version: str) -> None:
        shown = {"model_version": version, "show_collab_predictions": bool(version)}
        self._api.send("PATCH", self._path, shown)
        self._project.model_version = version

    def add_webhook(self, project_url: str, key: str) -> str:
        webhook = {
            "project": self._api.project_id,
            "url": f"{project_url}/connections/label-studio/webhook",
            "headers": {"Authorization": f"Bearer {key}"},
            "send_payload": True,
            "send_for_all_actions": True,
        }
        try:
            reply = self._api.send("POST", "/api/webhooks/", webhook)
        except PlatformError as error:
            if error.status not in (400, 403):
                raise
            raise PlatformError(
                f"Label Studio refused a webhook to {project_url}. It calls a private address "
                "only if it runs with SSRF_PROTECTION_ENABLED=false"
            ) from None
        return str(self._api.parsed(api.Created, reply).id)

    def remove_webhook(self, webhook: str) -> None:
        try:
            self._api.send("DELETE", f"/api/webhooks/{webhook}/")
        except PlatformError as error:
            if error.status != 404:
                raise


def _mark(task: api.Listed) -> Mark:
    # A change of the project's own overlap leaves its tasks' times as they were.
    version = _storable(f"{task.updated_at} {task.overlap}")
    counts = (task.total_annotations, task.total_predictions)
    return Mark(task.id, version, *counts, int(not task.is_labeled))


def _storable(text: str) -> str:
    return text.replace("\0", "")[:MAX_ID_CHARACTERS]
