"""A call to the service as steps that do no I/O themselves, so that either client can take them."""

import random
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote

import httpx
import orjson

from labelfuse.client.errors import ApiError, Unreachable
from labelfuse.errors import LabelfuseError

Result = TypeVar("Result")

FIRST_DELAY_SECONDS = 0.25
MOST_DELAY_SECONDS = 60

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_PASSING = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)


@dataclass(frozen=True)
class Request:
    verb: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    content: bytes | None = None
    into: BinaryIO | None = None
    """Where a successful reply's body goes as it comes, if it is a file."""
    is_long: bool = False
    """The service may work on it for minutes, so the client's timeout does not apply."""

    def arguments(self) -> dict[str, Any]:
        query = {name: one for name, one in self.query.items() if one is not None}
        return {
            "method": self.verb,
            "url": httpx.URL(self.path).copy_merge_params(query) if query else self.path,
            "content": self.content,
            "headers": {} if self.content is None else {"Content-Type": "application/json"},
        } | ({"timeout": httpx.Timeout(30, read=None)} if self.is_long else {})


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Found:
    """Some items for the caller of a paged route."""

    items: list[Any]


@dataclass(frozen=True)
class BrokenOff:
    """A reply that failed after part of it was written to a file."""

    error: Exception


Steps = Generator[Request | Pause | Found, Any, Result]
"""For a request it is sent the response, or the error that came in its place."""


def path_of(*parts: str | int, root: str = "/v1/projects") -> str:
    """A project's name may end in one of its questions.

    >>> path_of("pets/how old", "labels")
    '/v1/projects/pets/labels?question=how%20old'
    """
    question = ""
    if parts and root == "/v1/projects":
        project, _, question = str(parts[0]).partition("/")
        parts = (project, *parts[1:])
    if odd := [part for part in parts if not str(part).strip(".")]:  # it would be another route
        raise LabelfuseError(f"{odd[0]!r} is not a name")
    query = f"?question={quote(question, safe='')}" * bool(question)
    return root + "".join(f"/{quote(str(part), safe='')}" for part in parts) + query


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)


def _plain(value: Any) -> Any:
    """pandas has its own times and missing values, and keeps a Parquet list as an array."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError


def exchange(
    request: Request, url: str, *, retries: int, repeatable: bool
) -> Steps[httpx.Response]:
    """A request that is not `repeatable` is only sent again if it cannot have been acted on."""
    for attempt in range(retries + 1):
        outcome = yield request
        if isinstance(outcome, BrokenOff):
            cause = "the service's reply broke off, and its log may say why"
            raise Unreachable(f"{cause}: {outcome.error}") from outcome.error
        if isinstance(outcome, httpx.Response):
            if outcome.is_success:
                return outcome
            may_retry = outcome.status_code in ((429, 502, 503, 504) if repeatable else (429,))
            asked = outcome.headers.get("retry-after", "")
        else:
            may_retry, asked = isinstance(outcome, _PASSING if repeatable else _NEVER_SENT), ""
        if not may_retry or attempt == retries:
            break
        delay = int(asked) if asked.isdecimal() else FIRST_DELAY_SECONDS * 2**attempt
        yield Pause(min(delay, MOST_DELAY_SECONDS) * random.uniform(1, 1.25))
    if isinstance(outcome, httpx.Response):
        raise _refusal(outcome, url)
    raise Unreachable(f"cannot reach the service at {url}: {outcome}") from outcome


def json_of(response: httpx.Response, url: str) -> Any:
    try:
        return orjson.loads(response.content)
    except ValueError:
        raise _strange(response, url) from None


def _refusal(response: httpx.Response, url: str) -> ApiError:
    problem = json_of(response, url)
    if not isinstance(problem, dict) or "detail" not in problem:
        return _strange(response, url)
    return ApiError(str(problem["detail"]), response.status_code, problem.get("errors", ()))


def _strange(response: httpx.Response, url: str) -> ApiError:
    status = response.status_code
    return ApiError(f"{url} answered {status}, and not as labelfuse does", status)
