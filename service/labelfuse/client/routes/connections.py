"""Connections to labelling platforms."""

from typing import Any

from labelfuse.client import replies
from labelfuse.client.base import Base
from labelfuse.client.operations import Call
from labelfuse.client.steps import Steps, path_of


class ConnectionRoutes(Base):
    @Call
    def connect(
        self, /, platform: str, url: str, remote_project: str | int, token: str, **options: Any
    ) -> Steps[replies.Connection]:
        """Make or find the matching project, and connect it. This needs the admin key."""
        body = _connection(platform, url, remote_project, token, options)
        return self._long("/v1/connections", **body)

    @Call
    def connect_project(
        self,
        /,
        project: str,
        platform: str,
        url: str,
        remote_project: str | int,
        token: str,
        **options: Any,
    ) -> Steps[replies.Connection]:
        """Connect a project that exists, or replace its token and options."""
        body = _connection(platform, url, remote_project, token, options)
        return self._long(path_of(project, "connections"), **body)

    @Call
    def connections(self, project: str) -> Steps[list[replies.Connection]]:
        return self._list(path_of(project, "connections"), "connections")

    @Call
    def sync_connection(self, project: str) -> Steps[replies.Connection]:
        """Start a sync. It has ended once `connections` shows `is_syncing` as false."""
        return self._send("POST", path_of(project, "connections", "sync"))

    @Call
    def disconnect(self, project: str) -> Steps[replies.Connection]:
        return self._send("DELETE", path_of(project, "connections"), repeatable=False)

    @Call
    def connection_event(self, project: str, event: dict[str, Any]) -> Steps[replies.Mirrored]:
        """Pass on the body of a connected Label Studio's webhook."""
        return self._send("POST", path_of(project, "connections", "label-studio", "webhook"), event)


def _connection(
    platform: str, url: str, remote_project: str | int, token: str, options: dict[str, Any]
) -> dict[str, Any]:
    where = {"platform": platform, "url": url, "remote_project": remote_project}
    return where | {"token": token} | options
