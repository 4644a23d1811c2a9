"""Replies of the audit routes."""

from typing import Any

from pydantic import BaseModel, Field

from labelfuse.runtime.web.fields import StoredMoment


class AuditEntry(BaseModel):
    id: int
    project: str = Field(description="Empty for what was done to a whole pool.")
    action: str
    key_id: str | None = Field(description="Null for the admin key in LABELFUSE_ADMIN_KEY.")
    key_name: str
    annotator: str | None
    details: dict[str, Any]
    recorded_at: StoredMoment
    pool: str | None = Field(None, description="For what was done to a whole pool.")


class AuditPage(BaseModel):
    entries: list[AuditEntry]
    next_cursor: str | None
