"""Requests and replies of the key routes."""

from typing import Annotated

from pydantic import BaseModel, Field

from labelfuse.projects.caller import Scope
from labelfuse.runtime.web.fields import Body, Name, StoredMoment


class NewKey(Body):
    scopes: list[Scope] = Field(min_length=1, max_length=3)
    name: Name = "unnamed"
    rate_limit: Annotated[int, Field(strict=True, ge=1, lt=2**31)] | None = Field(
        None, description="Requests a minute, if fewer than the service allows every key."
    )


class KeyView(BaseModel):
    id: str
    name: str
    scopes: list[str]
    rate_limit: int | None
    created_at: StoredMoment
    revoked_at: StoredMoment | None


class IssuedKey(KeyView):
    key: str = Field(description="The secret. It is shown only this once.")


class KeyList(BaseModel):
    keys: list[KeyView]
