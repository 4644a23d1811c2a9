"""Replies of the ranking routes."""

from pydantic import BaseModel, Field


class RankedItem(BaseModel):
    item: str
    place: int = Field(description="In the whole ranking. The best is 1.")
    score: float = Field(description="A lead of 1 is odds of e to 1 with a typical annotator.")
    low: float = Field(description="With `high`, a 90% interval.")
    high: float
    comparisons: int
    component: int = Field(description="Scores compare only within one. The largest is 0.")


class RankingPage(BaseModel):
    ranking: list[RankedItem]
    next_cursor: str | None
    items: int
    connected: bool = Field(description="Whether comparisons link every item to every other.")
    components: int
    warnings: list[str]
    model_version: int | None
    stale: bool = Field(description="Whether there are changes that it does not reflect yet.")


class Pair(BaseModel):
    left: str
    right: str


class NextPairs(BaseModel):
    pairs: list[Pair]
