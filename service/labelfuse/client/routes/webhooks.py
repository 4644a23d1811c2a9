"""Outgoing webhooks."""

from labelfuse.client import replies
from labelfuse.client.base import Base
from labelfuse.client.operations import Call
from labelfuse.client.steps import Steps, path_of


class WebhookRoutes(Base):
    @Call
    def create_webhook(
        self, project: str, url: str, *, from_start: bool = False
    ) -> Steps[replies.CreatedWebhook]:
        """Keep the reply's `secret`, which cannot be read again."""
        body = {"url": url, "from_start": from_start}
        return self._send("POST", path_of(project, "webhooks"), body, repeatable=False)

    @Call
    def webhooks(self, project: str) -> Steps[list[replies.Webhook]]:
        return self._list(path_of(project, "webhooks"), "webhooks")

    @Call
    def delete_webhook(self, project: str, webhook_id: str) -> Steps[replies.Webhook]:
        return self._send("DELETE", path_of(project, "webhooks", webhook_id), repeatable=False)

    @Call
    def retry_webhook(self, project: str, webhook_id: str) -> Steps[replies.Webhook]:
        return self._send("POST", path_of(project, "webhooks", webhook_id, "retry"))

    @Call
    def rotate_webhook_secret(
        self, project: str, webhook_id: str, *, overlap_seconds: int | None = None
    ) -> Steps[replies.CreatedWebhook]:
        """Keep the reply's `secret`. By default, the old one signs too for a day."""
        body = {} if overlap_seconds is None else {"overlap_seconds": overlap_seconds}
        path = path_of(project, "webhooks", webhook_id, "rotate")
        return self._send("POST", path, body, repeatable=False)
