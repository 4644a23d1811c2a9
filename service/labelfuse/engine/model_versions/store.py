"""Trained models, stored whole so that one transaction publishes a version to every replica."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, delete, func, insert, select

from labelfuse.runtime.tables import model_versions, opinions, projects, releases
from labelfuse_models.core import clock
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.model_file import parse
from labelfuse_models.text.card import Card


@dataclass(frozen=True)
class Version:
    version: int
    kind: str
    job_id: str
    automatic: bool
    annotations: int
    gold_tasks: int
    held_out: Mapping[str, Any] | None
    held_back: str | None
    """Why it did not go live when it was trained."""
    created_at: int
    sha256: str
    random_gold_tasks: int | None = None
    """None in versions from before gold was told apart, which took all of it as random."""

    @property
    def checked_by(self) -> int:
        return self.gold_tasks if self.random_gold_tasks is None else self.random_gold_tasks


_VERSION = [model_versions.c[name] for name in Version.__dataclass_fields__]


def add(connection: Connection, project_id: int, *, model: bytes, **values: Any) -> Version:
    """Hold the project's lock, which keeps the numbers in sequence."""
    last = select(func.max(model_versions.c.version)).where(
        model_versions.c.project_id == project_id
    )
    deleted = select(projects.c.last_version).where(projects.c.id == project_id)
    statement = insert(model_versions).values(
        project_id=project_id,
        version=max(connection.execute(one).scalar() or 0 for one in (last, deleted)) + 1,
        created_at=clock.now(),
        sha256=hashlib.sha256(model).hexdigest(),
        model=model,
        **values,
    )
    return Version(*connection.execute(statement.returning(*_VERSION)).one())


def of_project(connection: Connection, project_id: int) -> list[Version]:
    """List the versions, newest first."""
    statement = select(*_VERSION).where(model_versions.c.project_id == project_id)
    rows = connection.execute(statement.order_by(model_versions.c.version.desc()))
    return [Version(*row) for row in rows]


def in_releases(connection: Connection, project_id: int) -> set[int]:
    summaries = connection.execute(
        select(releases.c.summary).where(releases.c.project_id == project_id)
    )
    return {
        n for one in summaries.scalars() if one for n in orjson.loads(one)["live_models"].values()
    }


def remove(connection: Connection, project_id: int, numbers: Collection[int]) -> None:
    mine = model_versions.c.project_id == project_id
    connection.execute(delete(model_versions).where(mine, model_versions.c.version.in_(numbers)))


def _of(project_id: int, version: int, *columns: Any) -> Any:
    return select(*columns).where(
        model_versions.c.project_id == project_id, model_versions.c.version == version
    )


def find(connection: Connection, project_id: int, version: int) -> Version | None:
    row = connection.execute(_of(project_id, version, *_VERSION)).first()
    return None if row is None else Version(*row)


def model_file(connection: Connection, project_id: int, version: int) -> bytes:
    columns = (model_versions.c.model, model_versions.c.sha256)
    row = connection.execute(_of(project_id, version, *columns)).first()
    if row is None:
        raise UnreadableModel("it has just been deleted")
    content, sha256 = row
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UnreadableModel("the model file does not match its checksum")
    return bytes(content)


def holdout_model_file(connection: Connection, project_id: int, version: int) -> bytes:
    """The fit without the held-out gold, or the model itself where none was held out."""
    content = func.coalesce(model_versions.c.twin, model_versions.c.model)
    return bytes(connection.execute(_of(project_id, version, content)).scalar_one())


def read_card(connection: Connection, project_id: int, version: int) -> Card:
    return Card.from_model(parse(model_file(connection, project_id, version)))


def remove_predictions(connection: Connection, project_id: int, version: int) -> None:
    connection.execute(
        delete(opinions).where(opinions.c.project_id == project_id, opinions.c.version == version)
    )
