"""Connecting a project to a platform, showing how it stands, and disconnecting it."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from labelfuse.engine.reports import annotator_names
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict, Fault, InvalidInput, NotFound
from labelfuse.features.connections import ledger, mirrored, platforms, store
from labelfuse.features.connections.ledger import State
from labelfuse.features.connections.platform import Platform, PlatformError, RemoteProject, Span
from labelfuse.features.connections.questions import QuestionKeeper, control_of, explained, plan
from labelfuse.features.connections.schemas import ConnectionView, NewConnection
from labelfuse.features.connections.store import Link
from labelfuse.features.webhooks.destinations import Destinations
from labelfuse.projects import store as projects
from labelfuse.projects.access import PROJECTS
from labelfuse.projects.keys.service import KeyService
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project, ProjectNotFound
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from labelfuse_models.core import clock

_SAMPLE = 100


class Reached(NamedTuple):
    """A platform that has taken the token, and has a project that can be connected."""

    wanted: NewConnection
    url: str
    platform: Platform
    remote: RemoteProject


class ConnectionService:
    def __init__(self, database: Database, settings: Settings, keys: KeyService) -> None:
        self._database, self._keys = database, keys
        self._destinations = Destinations(settings.webhook_hosts)
        self._questions = QuestionKeeper(database)

    @contextmanager
    def reaching(self, wanted: NewConnection) -> Iterator[Reached]:
        """The platform's failures become faults of the field that is to blame."""
        url = platforms.PLATFORMS[wanted.platform].home(wanted.url)
        address = (wanted.platform, url, wanted.remote_project, wanted.token.get_secret_value())
        try:
            with platforms.reach(self._destinations, *address) as platform:
                remote = platform.project()
                planned, left_out = plan(remote.controls)
                if not planned:
                    causes = "; ".join(explained(left_out)) or "its form has no control"
                    cause = f"it asks nothing that can be aggregated: {causes}"
                    raise PlatformError(cause, field="remote_project")
                yield Reached(wanted, url, platform, remote)
        except PlatformError as error:
            raise InvalidInput([Fault((error.field,), str(error))]) from None

    def matching_project(self, reached: Reached, name: str | None) -> tuple[Project, bool]:
        """Find or make it, and say whether it is new."""
        links = self._links_to(reached)
        with self._database.read() as connection:
            if links and name is None:
                first = max(links, key=lambda one: one.write_back)
                return projects.by_id(connection, first.project_id), False
            chosen = name or _name_for(reached)
            try:
                found = projects.by_name(connection, chosen)
            except ProjectNotFound:
                found = None
            is_used = found and (
                store.find(connection, found.id)
                or tasks.names_page(connection, found.id, after="", limit=1)
            )
        if found is None:
            self._require_sole_writer(reached, None)
            return self._questions.create(chosen, reached.remote).whole, True
        if name is None and is_used and not self._shares_tasks(reached, found):
            raise Conflict(f"another project is named {chosen!r}; give this one a name")
        return found, False

    def connect(self, whole: Project, reached: Reached, service_url: str) -> ConnectionView:
        """Connecting again replaces the token, the options and the webhook."""
        wanted, url, platform, remote = reached
        old = self._link(whole)
        if old and (old.remote_project, old.identity) != (wanted.remote_project, remote.identity):
            raise Conflict(
                f"project {whole.name!r} is connected to another project, {old.title!r}; "
                "disconnect it first, or use a new one"
            )
        if not old and self._shares_tasks(reached, whole) is False:
            raise Conflict(
                f"project {whole.name!r} mirrors tasks that {remote.title!r} does not have, and "
                "a sync would delete them; use a new project"
            )
        self._require_sole_writer(reached, whole)
        aligned = self._questions.align(whole.id, remote.controls)
        if not aligned.fed:
            raise Conflict(
                f"project {whole.name!r} suits no control: {'; '.join(aligned.warnings)}"
            )
        if wanted.write_back and not wanted.suggest:
            platform.stop_suggesting()
        with self._database.write() as connection:
            projects.by_id(connection, whole.id, lock=True)
            store.put(
                connection,
                whole.id,
                wanted.token.get_secret_value(),
                **wanted.model_dump(include={"platform", "remote_project"}),
                url=url,
                identity=remote.identity,
                title=remote.title,
                write_back=int(wanted.write_back),
                suggest=int(wanted.suggest),
                warnings=aligned.warnings,
            )
            ledger.set_unwritten(connection, whole.id, None, clock.now())
            for question in () if old else aligned.questions.every:
                for page in mirrored.tasks(connection, question.id):  # from webhooks and imports
                    ledger.set_state(connection, whole.id, ledger.numbers_in(page), State.STALE)
        if old:
            self._remove_webhook(whole, old, platform)
        self._add_webhook(whole, platform, wanted.service_url or service_url)
        return self._view(aligned.questions)

    def of_project(self, questions: Questions) -> list[ConnectionView]:
        return [self._view(questions)] if self._link(questions.whole) else []

    def sync(self, questions: Questions) -> ConnectionView:
        with self._database.write() as connection:
            store.ask(connection, questions.whole.id)
        return self._view(questions)

    def disconnect(self, questions: Questions) -> ConnectionView:
        """It succeeds even if the platform is gone. Both sides keep their data."""
        view, whole = self._view(questions), questions.whole
        with self._database.write() as connection:
            link, token = store.find(connection, whole.id), store.token_of(connection, whole.id)
            store.remove(connection, whole.id)
        if link is None:
            return view
        self._revoke_key(whole, link.key_id)
        try:
            if token is None:
                raise PlatformError("a backup holds no token")
            address = (link.platform, link.url, link.remote_project, token)
            with platforms.reach(self._destinations, *address) as platform:
                if link.webhook:
                    platform.remove_webhook(link.webhook)
                if link.suggest:
                    platform.project()
                    platform.stop_suggesting()
        except PlatformError as error:
            view.warnings.append(f"remove the webhook there by hand, since {error}")
        return view

    def _link(self, whole: Project) -> Link | None:
        with self._database.read() as connection:
            return store.find(connection, whole.id)

    def _links_to(self, reached: Reached) -> list[Link]:
        with self._database.read() as connection:
            remote = (reached.wanted.remote_project, reached.remote.identity)
            return store.to_remote(connection, *remote)

    def _require_sole_writer(self, reached: Reached, whole: Project | None) -> None:
        writers = {one.project_id for one in self._links_to(reached) if one.write_back}
        if reached.wanted.write_back and writers - {whole.id if whole else None}:
            raise Conflict(
                f"another project writes back to {reached.remote.title!r} already; disconnect "
                "that one, or connect without writing back"
            )

    def _shares_tasks(self, reached: Reached, whole: Project) -> bool | None:
        """Whether the platform has any of the tasks that came from it. None if none did."""
        with self._database.read() as connection:
            skip = max(ledger.tally(connection, whole.id, Span()).tasks - _SAMPLE, 0)
            numbers = ledger.first_numbers(connection, whole.id, Span(), skip=skip, limit=_SAMPLE)
            if not numbers:
                page = ledger.numbers_in(next(mirrored.tasks(connection, whole.id), []))
                numbers = page[:: len(page) // _SAMPLE + 1]
        return bool(reached.platform.fetch(numbers)) if numbers else None

    def _add_webhook(self, whole: Project, platform: Platform, service_url: str) -> None:
        """Without one, changes still arrive with the next sync."""
        key, secret = self._keys.issue(whole, f"{platform.title} webhook", ["write"])
        project_url = f"{service_url.rstrip('/')}{PROJECTS}/{whole.name}"
        values: dict[str, str | None] = dict.fromkeys(("webhook", "key_id", "no_webhook"))
        try:
            values |= {"webhook": platform.add_webhook(project_url, secret), "key_id": key.id}
        except PlatformError as error:
            self._revoke_key(whole, key.id)
            values["no_webhook"] = f"answers arrive only with each sync, since {error}"
        with self._database.write() as connection:
            store.change(connection, whole.id, **values)

    def _remove_webhook(self, whole: Project, link: Link, platform: Platform) -> None:
        self._revoke_key(whole, link.key_id)
        if link.webhook:
            with suppress(PlatformError):  # its key is revoked, so it can do no harm
                platform.remove_webhook(link.webhook)

    def _revoke_key(self, whole: Project, key_id: str | None) -> None:
        if key_id:
            with suppress(NotFound):
                self._keys.revoke(whole, key_id)

    def _view(self, questions: Questions) -> ConnectionView:
        whole = questions.whole
        with self._database.snapshot() as connection:
            if (link := store.find(connection, whole.id)) is None:
                raise NotFound(f"project {whole.name!r} is connected to no platform")
            n_tasks, to_pull, to_write = ledger.sizes(connection, whole.id)
            names = annotator_names.of_project(connection, whole.id)
        return ConnectionView.model_validate(
            vars(link)
            | {
                "project": whole.name,
                "questions": {
                    name: one.kind for one in questions.every if (name := control_of(one))
                },
                "has_webhook": link.webhook is not None,
                "is_syncing": link.asked > link.answered,
                "tasks": n_tasks,
                "tasks_to_pull": to_pull,
                "tasks_to_write": to_write * link.write_back,
                "warnings": [*link.warnings, *filter(None, [link.no_webhook])],
                "annotators": names,
            }
        )


def _name_for(reached: Reached) -> str:
    plain = unicodedata.normalize("NFKD", reached.remote.title).encode("ascii", "ignore").decode()
    otherwise = f"{reached.wanted.platform} {reached.wanted.remote_project}"
    words = re.findall("[a-z0-9]+", plain.lower()) or re.findall("[a-z0-9]+", otherwise)
    return "-".join(words)[:64]
