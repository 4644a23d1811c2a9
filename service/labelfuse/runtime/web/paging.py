"""Cursors: the sort key of a page's last item, made opaque."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import orjson
from fastapi import Query
from pydantic import Field, TypeAdapter

from labelfuse.errors import Fault, InvalidInput
from labelfuse.limits import MAX_PAGE_ITEMS
from labelfuse.runtime.web.fields import Name

Item = TypeVar("Item")
Key = TypeVar("Key")

DEFAULT_LIMIT = 1_000

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_ITEMS)]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]

NAME_KEY: TypeAdapter[str] = TypeAdapter(Name)
NUMBER_KEY: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(strict=True, ge=0, lt=2**63)])
HISTORY_KEY: TypeAdapter[tuple[int, str, str]] = TypeAdapter(
    tuple[Annotated[int, Field(ge=0, lt=2**63)], Name, Name]
)


def read_cursor(cursor: str | None, shape: TypeAdapter[Key]) -> Key | None:
    if not cursor:
        return None
    try:
        return shape.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        fault = Fault(("cursor",), "is not a `next_cursor` that this route gave")
        raise InvalidInput([fault]) from None


def cursor_at(key: Any) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(key)).decode().rstrip("=")


def name_after(cursor: str | None) -> str:
    return read_cursor(cursor, NAME_KEY) or ""


def page(
    field: str, items: Sequence[Item], limit: int, key: Callable[[Item], Any]
) -> dict[str, Any]:
    """Make a reply from up to `limit + 1` items. The extra one shows that more follow."""
    cursor = cursor_at(key(items[limit - 1])) if len(items) > limit else None
    return {field: items[:limit], "next_cursor": cursor}
