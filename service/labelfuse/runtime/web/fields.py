"""The field types that requests and replies are made of."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from labelfuse import limits
from labelfuse.errors import ENOUGH_FAULTS
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import Status

PROJECT_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
_ITEMS_AT_ONCE = 25


class Body(BaseModel):
    """A misspelt field is refused rather than dropped."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _is_of_a_likely_size(cls, given: Any) -> Any:
        if isinstance(given, dict) and len(given) > ENOUGH_FAULTS:
            raise ValueError(f"has {len(given)} fields, and only {len(cls.model_fields)} are known")
        return given


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold the NUL character")
    return text


def _as_name(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        raise ValueError("must be text or an integer")
    if not value or value.isspace():
        raise ValueError("must not be blank")
    return _storable(value)


def _as_moment(value: Any, parse: ValidatorFunctionWrapHandler) -> datetime:
    moment: datetime = parse(value)
    if not clock.EARLIEST <= clock.to_microseconds(moment) <= clock.LATEST:
        raise ValueError("must be between the years 1 and 9999 in UTC")
    return moment


Name = Annotated[
    str,
    StringConstraints(max_length=limits.MAX_ID_CHARACTERS),
    BeforeValidator(_as_name, json_schema_input_type=str | int),
]
"""A task, annotator or class. A JSON integer means its decimal text."""

Text = Annotated[
    str, StringConstraints(max_length=limits.MAX_TEXT_CHARACTERS), AfterValidator(_storable)
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Share = Annotated[Number, Field(ge=0, le=1)]
Reason = Annotated[
    str, StringConstraints(max_length=limits.MAX_REASON_CHARACTERS), AfterValidator(_storable)
]
Moment = Annotated[datetime, WrapValidator(_as_moment)]
StoredMoment = Annotated[
    datetime,
    BeforeValidator(lambda value: clock.to_datetime(value) if type(value) is int else value),
]
Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
"""The id of a job or a key."""


def at_most(limit: int) -> WrapValidator:
    """Refuse too long a list or mapping unseen, and look for only so many faults in any other.

    The items are validated in parts, so a rule about all of them has to come after this.
    """

    def check(items: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        if not isinstance(items, list | dict) or len(items) <= min(limit, _ITEMS_AT_ONCE):
            return validate(items)
        if len(items) > limit:
            raise ValueError(f"has {len(items)} items, and the limit is {limit}")
        if isinstance(items, dict):
            return dict(_in_parts(list(items.items()), lambda part: validate(dict(part)).items()))
        return _in_parts(items, validate)

    return WrapValidator(check)


def _in_parts(items: list[Any], validate: Callable[[list[Any]], Iterable[Any]]) -> list[Any]:
    valid: list[Any] = []
    faults = end = 0
    while end < len(items) and faults <= ENOUGH_FAULTS:
        start, end = end, end + _ITEMS_AT_ONCE
        try:
            valid += validate(items[start:end])
        except ValidationError as error:
            faults += error.error_count()
    # Once more from the start, which raises the faults under their true positions.
    return list(validate(items[:end])) if faults else valid


BATCH = at_most(limits.MAX_BATCH_ITEMS)

LabelValue = str | float | list[str] | list[dict[str, Any]]
"""A class, a winner or a transcript, a rating, tags, or spans or boxes."""

_NAME = TypeAdapter[Any](Name).validator.validate_python
_NAMES = TypeAdapter[Any](Annotated[list[Name], at_most(limits.MAX_CLASSES)])


def _as_list(items: list[Any]) -> Any:
    """Objects are left to the kind, which refuses too many before it looks at any."""
    return (
        items if items and isinstance(items[0], dict) else _NAMES.validator.validate_python(items)
    )


_LABEL_SHAPES: dict[type, Callable[[Any], Any]] = {
    str: TypeAdapter[Any](Text).validator.validate_python,
    float: TypeAdapter[Any](Number).validator.validate_python,
    list: _as_list,
}
PostedLabel = Annotated[
    LabelValue,
    PlainValidator(
        lambda value: _LABEL_SHAPES.get(type(value), _NAME)(value),
        json_schema_input_type=str | float | list[str | int] | list[dict[str, Any]],
    ),
]
"""The project's kind of question then checks it. An integer becomes text, as in a `Name`."""

StatusQuery = Annotated[Status | None, Query(description="Page through these alone.")]
TaskQuery = Annotated[
    Annotated[list[Name], at_most(limits.MAX_TASKS_PER_QUERY)] | None,
    Query(description="A task's id. Repeat it for more; leave it out to page through all."),
]


Count = Annotated[int, Field(strict=True, ge=1, le=limits.MAX_TASKS_HANDED_OUT)]
