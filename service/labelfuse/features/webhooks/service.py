"""Adding, listing and removing a project's webhooks."""

from sqlalchemy import Connection

from labelfuse.engine.progress import totals
from labelfuse.engine.progress.service import ProgressService
from labelfuse.errors import Conflict, Fault, InvalidInput, NotFound
from labelfuse.features.webhooks import messages
from labelfuse.features.webhooks import store as webhooks
from labelfuse.features.webhooks.attempts import Attempts
from labelfuse.features.webhooks.destinations import Destinations, RefusedUrl
from labelfuse.features.webhooks.schemas import MAX_WEBHOOKS
from labelfuse.features.webhooks.sender import Sender
from labelfuse.features.webhooks.store import Webhook
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from labelfuse_models.core import clock


class WebhookService:
    def __init__(self, database: Database, settings: Settings, progress: ProgressService) -> None:
        self._database = database
        self._destinations = Destinations(settings.webhook_hosts)
        self.sender = Sender(database, Attempts(database, progress), self._destinations)

    def create(self, project: Project, url: str, *, from_start: bool = False) -> Webhook:
        try:
            self._destinations.check(url)
        except RefusedUrl as error:
            raise InvalidInput([Fault(("url",), str(error))]) from None
        with self._database.write() as connection:
            projects.by_id(connection, project.id, lock=True)
            if len(webhooks.of_project(connection, project.id)) >= MAX_WEBHOOKS:
                raise Conflict(f"a project may have {MAX_WEBHOOKS} webhooks; remove one first")
            after = 0 if from_start else totals.read(connection, project.id).last_change
            made = webhooks.add(connection, project.id, url, messages.new_secret(), after=after)
            return _existing(connection, project, made)

    def of_project(self, project: Project) -> list[Webhook]:
        with self._database.read() as connection:
            return webhooks.of_project(connection, project.id)

    def delete(self, project: Project, webhook_id: str) -> Webhook:
        with self._database.write() as connection:
            webhook = _existing(connection, project, webhook_id)
            webhooks.remove(connection, project.id, webhook_id)
        return webhook

    def rotate(self, project: Project, webhook_id: str, overlap_seconds: int) -> Webhook:
        until = clock.now() + overlap_seconds * 10**6 if overlap_seconds else None
        with self._database.write() as connection:
            webhooks.rotate(
                connection, project.id, webhook_id, messages.new_secret(), old_until=until
            )
            return _existing(connection, project, webhook_id)

    def retry(self, project: Project, webhook_id: str) -> Webhook:
        with self._database.write() as connection:
            webhooks.end_wait(connection, project.id, webhook_id)
            return _existing(connection, project, webhook_id)


def _existing(connection: Connection, project: Project, webhook_id: str) -> Webhook:
    if (webhook := webhooks.find(connection, project.id, webhook_id)) is None:
        raise NotFound(f"project {project.name!r} has no webhook {webhook_id!r}")
    return webhook
