"""The reply of the summary route."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Basis = Literal["gold", "people", "models"]


def _of_its_kind(meaning: str) -> Any:
    return Field(None, exclude_if=lambda figures: figures is None, description=meaning)


class Figure(BaseModel):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


class SummaryGroup(BaseModel):
    value: str | None = Field(description="Null for the tasks that lack the key, or for all.")
    tasks: int = Field(description="Those with an answer.")
    by_models: int
    by_people: int
    gold: int = Field(description="Those with random gold.")
    basis: Basis = Field(description="Whose answers count as the truth.")
    unchecked_share: float = Field(description="The share of tasks unlike any that was checked.")
    mean: Figure | None = _of_its_kind("For ratings.")
    shares: dict[str, Figure] | None = _of_its_kind("For classes and tags.")
    win_rates: dict[str, Figure] | None = _of_its_kind("For comparisons. A tie is half a win.")


class SummaryDifference(BaseModel):
    first: str = Field(description="A group, or in a comparison a system.")
    second: str
    group: str | None = Field(description="In a comparison, the group in which the two are set.")
    of: str | None = Field(description="The class or tag.")
    difference: Figure = Field(description="The first less the second.")
    basis: Basis
    paired: bool = Field(description="Whether the two share prompts or tasks.")
    settled: bool = Field(description="Whether the interval leaves out 0.")
    answers_needed: int | None = Field(
        description="About how many more tasks, drawn at random, need a person's answer (or gold, "
        "if that is the basis) to settle it. Null if all that are left would be too few."
    )
    share_needed: float | None = Field(description="That, as a share of the tasks that are left.")


class Summary(BaseModel):
    groups: list[SummaryGroup]
    differences: list[SummaryDifference]
    warnings: list[str]
    recheck_rate: float | None = Field(
        description="Set the project's to this, and `next-tasks` hands out a sample that is large "
        "enough for every difference in reach. Null if people's answers would settle none."
    )
