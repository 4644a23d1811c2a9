"""The models that this process has loaded."""

import logging
import threading
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache

from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.pools.loading import PoolModels
from labelfuse.errors import Conflict
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models import model_file
from labelfuse_models.core.model import Device, Model, Predictor
from labelfuse_models.core.profile import Profile
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.upgrades import keeps_its_calibration
from labelfuse_models.workforce import Workforce

logger = logging.getLogger(__name__)

MAX_LOADED = 16_384
# What a loaded model takes beside its arrays, rounded up.
BYTES_PER_ANNOTATOR, BYTES_PER_NETWORK = 250, 400_000


class UnusableModel(Conflict):
    pass


def not_trained(project: Project, kind: str) -> Conflict:
    job = "auto" if kind == "dawid_skene" else kind
    return Conflict(
        f"project {project.name!r} has no live {kind} model yet; train one by posting "
        f'{{"kind": "{job}"}} to {project.path_to("jobs")}'
    )


@dataclass(frozen=True)
class LiveModel:
    predictor: Predictor
    version: int | None = None
    gold_tasks: int = 0
    """How many random ones it was trained on."""
    annotators: frozenset[str] = frozenset()
    trained_at: int = 0
    checked_classes: frozenset[str] | None = None
    """Those that it has seen enough of to vouch for. None for all."""
    size: int = 0
    """About how many bytes of memory it takes."""
    profile: Profile | None = None
    workforce: Workforce = field(default_factory=Workforce.unknown)


class LiveModels:
    """A version never changes, so switching models is only asking for another number."""

    def __init__(self, database: Database, device: Device, memory_mb: int = 256) -> None:
        self._database = database
        self._pools = PoolModels(database, room=memory_mb * 2**20 // 2)
        self._device = device
        room = memory_mb * 2**20

        def size(one: LiveModel | str) -> int:
            """One that is too large by itself still has to answer, and is then kept alone."""
            return min(max(getattr(one, "size", 0), room // MAX_LOADED), room)

        self._loaded = LRUCache[tuple[Any, ...], LiveModel | str](room, size)
        self._keys = LRUCache[int, set[tuple[Any, ...]]](MAX_LOADED)
        self._lock = threading.Lock()

    def is_ready(self, project: Project, method: str) -> bool:
        """Whether `answering` has nothing to load."""
        if project.pool is not None and method == "auto" and not self._pools.is_ready(project):
            return False
        version = project.live_models.get(method)
        return version is None or _key(project, version) in self._loaded

    def answering(self, project: Project, method: str) -> LiveModel:
        own = self._own(project, method)
        if project.pool is None or method != "auto":
            return own
        blended = self._pools.blended(project, own.predictor, own.profile, own.gold_tasks)
        return replace(own, predictor=blended)

    def _own(self, project: Project, method: str) -> LiveModel:
        project.require_among("method", method, project.question_kind.methods)
        untrained = project.question_kind.untrained(method)
        if (version := project.live_models.get(method)) is not None:
            try:
                return self.get(project, version)
            except UnusableModel:
                if untrained is None:
                    raise
        if untrained is None:
            raise not_trained(project, method)
        return LiveModel(untrained)

    def get(self, project: Project, version: int) -> LiveModel:
        key = _key(project, version)
        with self._lock:
            loaded = self._loaded.get(key)
        if loaded is None:
            loaded = self._load(project, version)
            with self._lock:
                self._retire(project, key)
                self._loaded[key] = loaded
        if isinstance(loaded, str):
            raise UnusableModel(loaded)
        return loaded

    def _load(self, project: Project, version: int) -> LiveModel | str:
        """The model, or why there is none. That is kept too, so it is found only once."""
        try:
            with self._database.read() as connection:
                content = versions.model_file(connection, project.id, version)
                stored = versions.find(connection, project.id, version)
            model = model_file.parse(content)
            familiar, merged = model.familiar_classes, project.merged_classes
            return LiveModel(
                project.question_kind.load(model, self._device),
                version,
                stored.checked_by if stored and keeps_its_calibration(model) else 0,
                frozenset(model.annotators),
                stored.created_at if stored else 0,
                familiar and frozenset(merged.get(name, name) for name in familiar),
                _size(model) + project.question_kind.bytes_of_tables(model),
                profile=Profile.stored_in(model, project.classes),
                workforce=Workforce.stored_in(model),
            )
        except UnreadableModel as error:
            return report_unusable(project.id, version, error)

    def _retire(self, project: Project, new: tuple[Any, ...]) -> None:
        """Unload the project's versions that are no longer live, or were for other classes."""
        live, known = project.live_models.values(), self._keys.get(project.id, set())
        for key in (old := {key for key in known if key[1] not in live or key[2:] != new[2:]}):
            self._loaded.pop(key, None)
        self._keys[project.id] = (known - old) | {new}


def _key(project: Project, version: int) -> tuple[Any, ...]:
    """A predictor is built for the classes of its time. Their names are only ever added to."""
    return (project.id, version, len(project.all_class_names), *project.merged_classes.items())


def _size(model: Model) -> int:
    """The tables that a predictor works out from the arrays take about as much again."""
    arrays = sum(getattr(one, "data", one).nbytes for one in model.arrays.values())
    names = len(model.annotators) + len(model.classes)
    networks = sum(name.endswith("graph") for name in model.arrays)
    return int(2 * arrays + BYTES_PER_ANNOTATOR * names + BYTES_PER_NETWORK * networks)


def report_unusable(project_id: int, version: int, error: Exception) -> str:
    cause = f"model version {version} cannot be used: {error}. Roll back or train again"
    logger.error("project %d: %s", project_id, cause)
    return cause
