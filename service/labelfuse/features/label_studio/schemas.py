"""Requests and replies of the Label Studio routes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictBool

from labelfuse.engine.tasks.schemas import TaskText
from labelfuse.runtime.web.fields import BATCH, Body, Moment, Name, Number, PostedLabel

Role = Literal["label", "confidence", "second_choice", "left", "right"]


class NumberedAnnotation(Body):
    id: Name = Field(description="Label Studio's id of the annotation.")
    task: Name
    annotator: Name | None = None
    label: PostedLabel | None = Field(None, description="Null for a skip.")
    confidence: Number | None = None
    second_choice: Name | None = None
    annotated_at: Moment | None = None
    seconds: Annotated[Number, Field(ge=0)] | None = None
    ground_truth: StrictBool = Field(False, description="Leave it out if it is not known.")
    has_import_mark: StrictBool = Field(
        False, description="It is a vote, and says `ground_truth` only because it was imported."
    )
    left: Name | None = Field(None, description="In a comparison, the item that was on the left.")
    right: Name | None = None


class NumberedBatch(Body):
    annotations: Annotated[list[NumberedAnnotation], BATCH] = Field([])
    tasks: Annotated[list[TaskText], BATCH] = Field([], description="Deleted ones stay deleted.")
    fields: dict[Role, Name] = Field(
        {}, description="What the export was read from. Webhooks are then read from the same."
    )


class Mirrored(BaseModel):
    created: int
    updated: int
    retracted: int
