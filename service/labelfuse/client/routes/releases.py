"""Releases and their quality reports."""

from pathlib import PurePath
from typing import Literal

from labelfuse.client import replies
from labelfuse.client.base import Base, Destination
from labelfuse.client.operations import Call
from labelfuse.client.steps import Steps, path_of
from labelfuse.files.options import TableFormat


class ReleaseRoutes(Base):
    @Call
    def create_release(
        self,
        project: str,
        name: str,
        *,
        status: replies.Status | None = None,
        note: str | None = None,
    ) -> Steps[replies.Release]:
        return self._long(path_of(project, "releases"), name=name, status=status, note=note)

    @Call
    def releases(self, project: str) -> Steps[list[replies.Release]]:
        return self._list(path_of(project, "releases"), "releases")

    @Call
    def release(self, project: str, name: str) -> Steps[replies.Release]:
        return self._get(path_of(project, "releases", name))

    @Call
    def download_release(
        self,
        project: str,
        name: str,
        to: Destination,
        *,
        file_format: Literal["jsonl", "csv", "parquet"] | None = None,
        raw: bool = False,
        content: Literal["labels", "ranking"] = "labels",
    ) -> Steps[None]:
        """Write it to an open binary file, or to a path, whose ending gives the format."""
        ending = PurePath(str(to)).suffix.lower().removeprefix(".")
        kind = file_format or (ending if ending in list(TableFormat) else "jsonl")
        return self._download(path_of(project, "releases", name, content), to, format=kind, raw=raw)

    @Call
    def compare_releases(
        self, project: str, name: str, since: str
    ) -> Steps[replies.DifferencePage]:
        """The counts, and every task whose label or status differs."""
        path = path_of(project, "releases", name, "difference")
        whole: replies.DifferencePage = yield from self._get(path, since=since, limit=10_000)
        while cursor := whole["next_cursor"]:
            page = yield from self._get(path, since=since, limit=10_000, cursor=cursor)
            whole["differences"] += page["differences"]
            whole["next_cursor"] = page["next_cursor"]
        return whole

    @Call
    def delete_release(self, project: str, name: str) -> Steps[None]:
        yield from self._send("DELETE", path_of(project, "releases", name), repeatable=False)

    @Call
    def download_quality_report(
        self,
        project: str,
        name: str,
        to: Destination,
        *,
        spot_check: str | None = None,
        by: str | None = None,
    ) -> Steps[None]:
        """Write the release's one-page HTML report to a path or an open binary file."""
        path = path_of(project, "releases", name, "report")
        return self._download(path, to, spot_check=spot_check, by=by)
