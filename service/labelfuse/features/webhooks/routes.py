from typing import Annotated, Any, Protocol

import httpx
from fastapi import APIRouter

from labelfuse.features.webhooks.schemas import (
    CreatedWebhook,
    NewWebhook,
    Rotation,
    WebhookList,
    WebhookView,
)
from labelfuse.features.webhooks.service import WebhookService
from labelfuse.features.webhooks.store import Webhook
from labelfuse.projects.access import BACKEND, PROJECTS, Administered, Audit
from labelfuse.runtime.web.fields import Token

router = APIRouter(prefix=PROJECTS, tags=["webhooks"])


class _Backend(Protocol):
    webhooks: WebhookService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/webhooks", status_code=201, response_model=CreatedWebhook)
def create_webhook(
    body: NewWebhook, project: Administered, services: Services, audit: Audit
) -> Any:
    """Have every change of a label or status posted to a URL."""
    webhook = services.webhooks.create(project, body.url, from_start=body.from_start)
    audit(project, "webhook.create", _for_the_audit_log(webhook))
    return webhook


@router.get("/{name}/webhooks", response_model=WebhookList)
def list_webhooks(project: Administered, services: Services) -> Any:
    """List the project's webhooks, with their backlogs and last errors."""
    return {"webhooks": services.webhooks.of_project(project)}


@router.delete("/{name}/webhooks/{webhook_id}", response_model=WebhookView)
def delete_webhook(
    webhook_id: Token, project: Administered, services: Services, audit: Audit
) -> Any:
    """Remove a webhook. Its pending changes are not sent."""
    webhook = services.webhooks.delete(project, webhook_id)
    audit(project, "webhook.delete", _for_the_audit_log(webhook))
    return webhook


@router.post("/{name}/webhooks/{webhook_id}/retry", response_model=WebhookView)
def retry_webhook(webhook_id: Token, project: Administered, services: Services) -> Any:
    """Try a failing or stopped webhook again now."""
    return services.webhooks.retry(project, webhook_id)


@router.post("/{name}/webhooks/{webhook_id}/rotate", response_model=CreatedWebhook)
def rotate_webhook_secret(
    webhook_id: Token, body: Rotation, project: Administered, services: Services, audit: Audit
) -> Any:
    """Give a webhook a new secret. For a while, each call is signed with the old one too."""
    webhook = services.webhooks.rotate(project, webhook_id, body.overlap_seconds)
    audit(project, "webhook.rotate", _for_the_audit_log(webhook))
    return webhook


def _for_the_audit_log(webhook: Webhook) -> dict[str, str]:
    """Not the whole URL, whose path or query often holds a token."""
    return {"id": webhook.id, "host": httpx.URL(webhook.url).netloc.decode()}
