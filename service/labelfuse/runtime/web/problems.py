"""Every error leaves as an RFC 9457 problem document."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from labelfuse import errors
from labelfuse.errors import Fault, InvalidInput, LabelfuseError

logger = logging.getLogger(__name__)

Schema = TypeVar("Schema", bound=BaseModel)

MEDIA_TYPE = "application/problem+json"
MAX_FAULTS_SHOWN = 20
_MAX_FIELD_NAME = 100

_STATUS = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
}


class ItemProblem(BaseModel):
    field: str | None
    index: int | None = Field(description="The item's position in its list, from 0.")
    location: list[str | int]
    detail: str


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    errors: list[ItemProblem] = []


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status, meaning in (
        ("4XX", "A problem document that names the cause."),
        (503, "The database or the model store is unavailable. See `Retry-After`."),
    )
}


def schemas() -> dict[str, Any]:
    """FastAPI would document a model as `application/json`, so these are added by hand."""
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    return {**problem.pop("$defs"), "Problem": problem}


def validated(schema: type[Schema], given: Any, *place: str) -> Schema:
    """Check what FastAPI has not, and refuse it in the same words."""
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        faults = [{**one, "loc": (*place, *one["loc"])} for one in error.errors()]
        raise RequestValidationError(faults) from None


def install(app: FastAPI) -> None:
    async def handle(_request: Request, error: Exception) -> Response:
        return response_for(error)

    for kind in (LabelfuseError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)


def response_for(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = InvalidInput([_fault(one) for one in error.errors()])
    if isinstance(error, InvalidInput):
        return _problem(422, str(error), faults=error.faults)
    if isinstance(error, HTTPException):
        return _problem(error.status_code, _http_detail(error), headers=error.headers)
    if isinstance(error, errors.Unavailable):
        _warn(str(error), int(time.monotonic()))  # it may name hosts, so it stays out of the reply
        return _problem(503, f"{error.what} {error.state}; try again", {"Retry-After": "1"})
    if isinstance(error, errors.TooBusy):
        return _problem(429, str(error), {"Retry-After": str(error.retry_after)})
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            return _problem(status, str(error), challenge)
    return _problem(500, "an unexpected error; the service's log has the details")


@lru_cache(maxsize=16)
def _warn(cause: str, _second: int) -> None:
    """Once a second, not once for every request of an outage."""
    logger.warning("%s", cause)


def _http_detail(error: HTTPException) -> str:
    if isinstance(error.__cause__, RecursionError):
        return "body: the JSON is nested too deeply"
    if isinstance(error.__cause__, UnicodeError):
        return "body: is not UTF-8"
    if isinstance(error.__cause__, ValueError):
        return "body: holds a number with too many digits"
    return str(error.detail)


def _fault(error: Mapping[str, Any]) -> Fault:
    """Never echo the input: it may be huge, or not even encodable."""
    if error["type"] == "json_invalid":
        return Fault((), f"is not JSON: {error['ctx']['error']} at character {error['loc'][1]}")
    path = tuple(step if isinstance(step, int) else step[:_MAX_FIELD_NAME] for step in error["loc"])
    return Fault(path[1:], error["msg"].removeprefix("Value error, "))


def _problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, faults: Sequence[Fault] = ()
) -> Response:
    document: dict[str, Any] = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }
    if faults:
        document["errors"] = [
            {
                "field": next((step for step in fault.path[::-1] if isinstance(step, str)), None),
                "index": next((step for step in fault.path if isinstance(step, int)), None),
                "location": fault.path,
                "detail": fault.cause,
            }
            for fault in faults[:MAX_FAULTS_SHOWN]
        ]
    return Response(json.dumps(document), status, headers, MEDIA_TYPE)
