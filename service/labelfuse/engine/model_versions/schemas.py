"""Requests and replies of the model routes."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field

from labelfuse.runtime.web.fields import Body, StoredMoment, Token
from labelfuse_models.core.metrics import (
    RatingScores,
    Scores,
    TagScores,
    TextScores,
    TranscriptScores,
)


class Rollback(Body):
    kind: Token


class VersionView(BaseModel):
    version: int
    kind: str
    live: bool
    held_out: TextScores | RatingScores | TagScores | TranscriptScores | Scores | None = Field(
        description="Null where nothing was held out."
    )
    held_back: str | None = Field(description="Why it did not go live when it was trained.")
    annotations: int
    gold_tasks: int
    random_gold_tasks: int | None = Field(
        None, description="Those that count as random. Null before release 0.4."
    )
    job_id: str
    automatic: bool
    sha256: str
    created_at: StoredMoment


class VersionList(BaseModel):
    models: list[VersionView]


VersionNumber = Annotated[int, Path(ge=1, lt=2**31)]
