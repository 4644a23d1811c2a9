"""Requests and replies of the webhook routes."""

from pydantic import BaseModel, Field

from labelfuse.runtime.web.fields import Body, StoredMoment

MAX_WEBHOOKS = 20
MAX_URL_CHARACTERS = 2_000
DAY_SECONDS = 86_400


class NewWebhook(Body):
    url: str = Field(
        max_length=MAX_URL_CHARACTERS,
        description="Its host must be listed in the service's LABELFUSE_WEBHOOK_HOSTS.",
    )
    from_start: bool = Field(
        False, strict=True, description="Send the changes that are in the feed already, too."
    )


class Rotation(Body):
    overlap_seconds: int = Field(
        DAY_SECONDS,
        strict=True,
        ge=0,
        le=30 * DAY_SECONDS,
        description="How long the old secret signs too. With 0 it stops at once.",
    )


class WebhookView(BaseModel):
    id: str
    url: str
    created_at: StoredMoment
    pending: int = Field(description="Changes that are not delivered yet.")
    failures: int = Field(description="Failed attempts since the last success.")
    last_error: str | None = Field(description="It stays after a success.")
    last_error_at: StoredMoment | None
    last_delivered_at: StoredMoment | None
    next_attempt_at: StoredMoment | None = Field(
        description="Null while nothing is pending, a call is under way, or it is stopped."
    )
    stopped_at: StoredMoment | None = Field(
        description="When the receiver answered 410. Nothing is sent until a retry."
    )
    old_secret_expires_at: StoredMoment | None = Field(
        description="Until then, the secret before the last rotation signs too."
    )


class CreatedWebhook(WebhookView):
    secret: str = Field(description="It signs the calls, and is shown only this once.")


class WebhookList(BaseModel):
    webhooks: list[WebhookView]
