"""The pools' models that this process has loaded, each once for all of its projects."""

import logging
import threading
from typing import NamedTuple

from cachetools import LRUCache

from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.store import Group
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models import model_file
from labelfuse_models.core.model import Predictor
from labelfuse_models.core.profile import Profile
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.pools.answering import Blend, Leaning, Pool

logger = logging.getLogger(__name__)

MAX_PROJECTS = 10_000


class _Link(NamedTuple):
    revision: int
    """The project's. A new pool model raises it, so a read needs no query to notice one."""
    sha256: str = ""
    leaning: Leaning | None = None


class PoolModels:
    def __init__(self, database: Database, room: int) -> None:
        """`room` is in bytes. Two models always fit, however large they are."""
        self._database = database
        self._links = LRUCache[int, _Link](MAX_PROJECTS)
        self._pools = LRUCache[str, Pool](room, lambda pool: min(pool.n_bytes, room // 2))
        self._lock = threading.Lock()

    def is_ready(self, project: Project) -> bool:
        with self._lock:
            link = self._links.get(project.id)
            is_current = link is not None and link.revision == project.revision
            return bool(link and is_current and (not link.leaning or link.sha256 in self._pools))

    def blended(
        self, project: Project, own: Predictor, profile: Profile | None, own_gold: int
    ) -> Predictor:
        with self._lock:
            link = self._links.get(project.id)
            pool = self._pools.get(link.sha256) if link else None
        if link is None or link.revision != project.revision or (link.leaning and not pool):
            sha256, pool = self._current(project, replacing=link.sha256 if link else "")
            leaning = pool.leaning(project.name, profile, own_gold) if pool else None
            link = _Link(project.revision, sha256, leaning)
            with self._lock:
                self._links[project.id] = link
        return Blend(pool, link.leaning, own) if pool and link.leaning else own

    def _current(self, project: Project, *, replacing: str) -> tuple[str, Pool | None]:
        group = Group.of(project)
        while group:
            with self._database.read() as connection:
                sha256 = pool_store.checksum(connection, group) or ""
                with self._lock:
                    pool = self._pools.get(sha256)
                    if sha256 != replacing:
                        self._pools.pop(replacing, None)
                if pool or not sha256:
                    return sha256, pool
                try:
                    content = pool_store.model_file(connection, group, sha256)
                    pool = Pool(model_file.parse(content)) if content else None
                except UnreadableModel as error:
                    logger.error("project %d answers without its pool: %s", project.id, error)
                    break
            if pool:
                with self._lock:
                    self._pools[sha256] = pool
                return sha256, pool
        return "", None
