"""Requests and replies of the upload routes."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, StrictBool, model_validator

from labelfuse.files.options import DateOrder, Format, Picking, ReadOptions
from labelfuse.limits import MAX_CLASSES, MAX_QUESTIONS, MAX_UPLOAD_BYTES
from labelfuse.projects.schemas import Classes, KindName, Patterns, Scale
from labelfuse.runtime.web.fields import Body, Name, at_most

Setting = Annotated[str, Field(max_length=1_000)]


class File(Body):
    name: Name = Field(description="What messages call it. It is never taken for a path.")
    content: str = Field(description="Its bytes, in base64.")


class Kind(Body):
    kind: KindName | None = None
    scale: Scale | None = None


class Options(Kind):
    """The command line's options for reading a file, except those that name a path."""

    task_field: Setting | None = None
    annotator_field: Setting | None = None
    label_field: Setting | None = None
    text_field: Setting | None = None
    gold_field: Setting | None = None
    confidence_field: Setting | None = None
    second_choice_field: Setting | None = None
    suggested_field: Setting | None = None
    annotated_at_field: Setting | None = None
    seconds_field: Setting | None = None
    left_field: Setting | None = None
    right_field: Setting | None = None
    question_field: Setting | None = None
    question: Setting | None = None
    all_questions: StrictBool = False
    input_format: Format | None = None
    sheet: Setting | None = None
    encoding: Setting | None = None
    no_header: StrictBool = False
    transpose: StrictBool = False
    date_order: DateOrder | None = None
    classes: Classes = Field([])
    missing: Annotated[list[Setting], at_most(MAX_CLASSES)] | None = None
    separator: Setting | None = None
    winners: Setting | None = None
    exact_labels: StrictBool = False
    keep_empty: StrictBool = False
    skip_empty: StrictBool = False
    keep_latest: StrictBool = False
    confidence_scale: Scale | None = None
    machines: Patterns | None = None
    picked: Picking | None = None
    only_tasks: StrictBool = Field(False, description="It is a table of tasks, with no answers.")
    metadata: Annotated[list[Setting], at_most(MAX_CLASSES)] = Field(
        [], description="In such a table, the columns that go into the tasks' metadata."
    )

    def for_reader(self) -> ReadOptions:
        """A column called `project` must not make several projects of the file."""
        given = self.model_dump(exclude={"only_tasks", "metadata"})
        return ReadOptions(**given, project_field="")


class UploadRequest(Body):
    file: File
    gold: File | None = None
    options: Options = Options()
    kinds: Annotated[dict[Name, Kind], at_most(MAX_QUESTIONS)] = Field(
        {}, description="By name, what the file's questions ask, where they differ."
    )

    @model_validator(mode="after")
    def _is_small_enough(self) -> Self:
        digits = sum(len(one.content.rstrip("=")) for one in (self.file, self.gold) if one)
        if digits * 3 // 4 > MAX_UPLOAD_BYTES:
            raise ValueError(
                f"an upload is at most {MAX_UPLOAD_BYTES // 2**20} MiB; "
                "pack it with gzip, split it, or use `labelfuse import`"
            )
        return self


class QuestionRead(BaseModel):
    question: str | None = Field(description="Null where only one thing was asked.")
    is_new: bool = Field(description="Whether `settings` creates it.")
    kind: str
    classes: list[str]
    scale: list[float] | None
    new_classes: list[str] = Field(description="Those that `posts` add to a question that exists.")
    fields: dict[str, str] = Field(description="Where each part of an answer was found.")
    account: list[str] = Field(description="What became of every row.")
    gold: int = Field(description="How many tasks get gold.")
    sample: list[dict[str, Any]] = Field(description="The first few annotations.")


class Post(BaseModel):
    route: str = Field(description="Under the project's path.")
    question: str | None
    body: dict[str, Any]


class FileRead(BaseModel):
    columns: list[str] = []
    rows: list[list[str]] = Field([], description="The first few, with long cells cut short.")
    notes: list[str] = []
    refusal: str | None = Field(None, description="Why it cannot be stored as it was read.")
    questions: list[QuestionRead] = []
    settings: dict[str, Any] | None = Field(
        None, description="What to create the project with, or to change in one that exists."
    )
    posts: list[Post] = Field([], description="The requests that then store it, in order.")
