"""Label Studio's HTTP API: its two kinds of token, its replies and its paging."""

from collections.abc import Iterator, Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Any, Generic, TypeVar

import orjson
from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from labelfuse.features.connections.calls import Calls, Reply, TooLarge
from labelfuse.features.connections.platform import PlatformError, Span
from labelfuse_models.core import clock

TITLE = "Label Studio"


class ProjectReply(BaseModel):
    title: str | None
    label_config: str | None
    created_at: str
    skip_queue: str | None = None
    model_version: str | None = None


class Listed(BaseModel):
    id: int
    updated_at: str
    total_annotations: int
    total_predictions: int
    is_labeled: bool
    overlap: int


class Prediction(TypedDict):
    id: int
    task: int
    result: Any
    model_version: str | None
    score: float | None
    updated_at: str


class Annotation(TypedDict):
    """All of it is required, so that a reply which leaves some out is not taken for an edit."""

    id: int
    task: int
    result: Any
    completed_by: Any
    was_cancelled: bool
    ground_truth: bool
    parent_prediction: int | None
    lead_time: float | None
    created_at: str
    updated_at: str


class Task(Listed):
    data: dict[str, Any]
    annotations: list[Annotation]
    predictions: list[Prediction]


Item = TypeVar("Item", bound=Listed)
Shape = TypeVar("Shape")


class Page(BaseModel, Generic[Item]):
    """The totals are those of all pages."""

    total: int
    total_annotations: int
    total_predictions: int
    tasks: list[Item]


class User(BaseModel):
    id: int
    first_name: str = ""
    last_name: str = ""
    email: str = ""


class Created(BaseModel):
    id: int


class _Access(BaseModel):
    access: str


def where(column: str, kind: str, operator: str, value: Any) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{column}", "type": kind, "operator": operator, "value": value}


def within(span: Span) -> dict[str, Any]:
    return where("id", "Number", "in", {"min": span.first, "max": span.last})


class Api:
    def __init__(self, url: str, project: str, token: str) -> None:
        if not (project.isascii() and project.isdigit()):
            cause = f"must be the number in the project's address, as in {url}/projects/3"
            raise PlatformError(cause, field="remote_project")
        self._calls, self.project_id, self._token = Calls(TITLE, url), int(project), token
        # A personal access token is a JWT, which only buys tokens that last some minutes.
        self._is_personal = token.count(".") == 2
        self._authorization = "" if self._is_personal else f"Token {token}"

    def close(self) -> None:
        self._calls.close()

    def send(self, verb: str, path: str, body: Any = None, **query: Any) -> Reply:
        is_fresh = not self._authorization
        if is_fresh:
            self._authorization = f"Bearer {self._access_token()}"
        try:
            return self._calls.send(
                verb, path, {"authorization": self._authorization}, body, **query
            )
        except PlatformError as error:
            if error.status != 401:
                raise
        if is_fresh or not self._is_personal:
            raise self._refusal()
        self._authorization = ""
        return self.send(verb, path, body, **query)

    def _access_token(self) -> str:
        try:
            reply = self._calls.send("POST", "/api/token/refresh/", {}, {"refresh": self._token})
        except PlatformError as error:
            raise self._refusal() if error.status in (400, 401) else error from None
        access = self.parsed(_Access, reply).access
        if not (access.isascii() and access.isprintable()):
            raise self._unlike()
        return access

    def _refusal(self) -> PlatformError:
        hint = "" if self._is_personal else ", or legacy tokens are turned off there"
        cause = f"{self._calls.who} refused the token. It is wrong or revoked{hint}"
        return PlatformError(
            f"{cause}; make a personal access token in its settings", field="token"
        )

    def _unlike(self) -> PlatformError:
        return PlatformError(f"{self._calls.who} gave a reply that is incomplete, or not its own")

    def parsed(self, shape: type[Shape], reply: Reply) -> Shape:
        try:
            return TypeAdapter(shape).validate_json(reply.body)
        except ValidationError:
            raise self._unlike() from None

    def project(self) -> tuple[ProjectReply, int]:
        """With the time there. Naming the fields spares it its counts, and us its secrets."""
        try:
            fields = ",".join(ProjectReply.model_fields)
            reply = self.send("GET", f"/api/projects/{self.project_id}/", include=fields)
        except PlatformError as error:
            if error.status not in (403, 404):
                raise
            cause = f"{self._calls.who} has no project {self.project_id} that this token can see"
            raise PlatformError(cause, field="remote_project") from None
        try:
            now = clock.to_microseconds(parsedate_to_datetime(reply.headers.get("date", "")))
        except (ValueError, OverflowError):
            now = clock.now()
        return self.parsed(ProjectReply, reply), now

    def page(
        self,
        shape: type[Item],
        size: int,
        filters: Sequence[Mapping[str, Any]] = (),
        ids: Sequence[int] = (),
    ) -> Page[Item]:
        """Always the first page. Numbered pages shift when a task is deleted, and skip another."""
        query: dict[str, Any] = {"filters": {"conjunction": "and", "items": filters}}
        if ids:
            query["selectedItems"] = {"all": False, "included": ids}
        # It applies the one list of fields to tasks and to their annotations.
        fields = [*shape.model_fields, *(Annotation.__annotations__ if shape is Task else ())]
        reply = self.send(
            "GET",
            "/api/tasks/",
            project=self.project_id,
            page_size=size,
            query=orjson.dumps(query).decode(),
            include=",".join(dict.fromkeys(fields)),
            fields="all" if shape is Task else "task_only",
            resolve_uri="false",  # the data is written back, so it must be as it is stored
            review="true",  # or it may ask its ML backend to predict every task that is listed
        )
        page: Page[Item] = self.parsed(Page[shape], reply)  # type: ignore[valid-type]
        numbers = [one.id for one in page.tasks]
        if numbers != sorted(set(numbers)) or (page.total and not numbers):
            raise self._unlike()
        return page

    def listed(self, span: Span, size: int, *filters: Mapping[str, Any]) -> Iterator[list[Listed]]:
        """It ends only at an empty page, since the server may have a smaller size of its own."""
        while span.first <= span.last:
            if not (found := self.page(Listed, size, [within(span), *filters]).tasks):
                return
            if found[0].id < span.first or found[-1].id > span.last:
                raise self._unlike()
            yield found
            span = Span(found[-1].id + 1, span.last)

    def tasks(self, ids: Sequence[int]) -> list[Task]:
        found: list[Task] = []
        left, size = sorted(ids), len(ids)
        while left:
            try:
                page = self.page(Task, size, ids=left).tasks
            except TooLarge:
                if not (size := size // 2):
                    raise
                continue
            if not {one.id for one in page} <= set(left):
                raise self._unlike()
            found += page
            left = [one for one in left if page and one > page[-1].id]
        return found
