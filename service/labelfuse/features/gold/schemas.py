"""Requests and replies of the gold routes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from labelfuse.engine.tasks.schemas import Picking, TaskName
from labelfuse.runtime.web.fields import (
    BATCH,
    Body,
    LabelValue,
    Name,
    PostedLabel,
    Reason,
    StoredMoment,
)


class GoldTask(TaskName):
    question: Name | None = Field(None, description="Which one, in a project of several.")
    expected: PostedLabel | None = Field(
        None,
        description="The gold that the task must have now, or null for none. If it has other "
        "gold or was deleted, the reply is 409 and nothing is stored. Left out, any gold is "
        "replaced.",
    )


class Gold(GoldTask):
    label: PostedLabel
    picked: Picking | None = Field(
        None,
        description="`random` if the task was drawn without looking at it or its answers, and "
        "`chosen` for a dispute, a correction or a test question. Left out, it is judged.",
    )
    by: Name | None = None
    note: Reason | None = None
    left: Name | None = Field(None, description="With `right`, for a task that has no pair yet.")
    right: Name | None = None


class GoldBatch(Body):
    gold: Annotated[list[Gold], BATCH]


class GoldRetractionBatch(Body):
    gold: Annotated[list[GoldTask], BATCH]


class GoldValue(BaseModel):
    label: LabelValue
    picked: Picking | None
    by: str | None
    note: str | None


class GoldChangeView(BaseModel):
    id: int
    task: str
    action: Literal["set", "withdrawn", "undone"]
    new: GoldValue | None = Field(description="Null if the task has no gold after it.")
    previous: GoldValue | None
    key_name: str | None = Field(description="The name of the key that made the change.")
    recorded_at: StoredMoment


class GoldHistoryPage(BaseModel):
    changes: list[GoldChangeView]
    next_cursor: str | None
