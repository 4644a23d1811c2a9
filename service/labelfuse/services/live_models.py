"""The models that this process has loaded."""

import logging
import threading
from collections import OrderedDict

from labelfuse.errors import Conflict
from labelfuse.storage import versions
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models import model_file, registry
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.model import Device, Predictor

logger = logging.getLogger(__name__)

MAX_LOADED = 512


class UnusableModel(Conflict):
    pass


class LiveModels:
    """A version never changes, so switching models is only asking for another number."""

    def __init__(self, database: Database, device: Device) -> None:
        self._database = database
        self._device = device
        self._loaded: OrderedDict[tuple[int, int], Predictor | str] = OrderedDict()
        self._lock = threading.Lock()

    def predictor(self, project: Project, version: int) -> Predictor:
        key = (project.id, version)
        with self._lock:
            if loaded := self._loaded.get(key):
                self._loaded.move_to_end(key)
        if loaded is None:
            loaded = self._load(project, version)
            with self._lock:
                self._retire(project)
                self._loaded[key] = loaded
        if isinstance(loaded, str):
            raise UnusableModel(loaded)
        return loaded

    def _load(self, project: Project, version: int) -> Predictor | str:
        """The predictor, or why there is none. That is kept too, so it is found only once."""
        try:
            with self._database.read() as connection:
                content = versions.model_file(connection, project.id, version)
            return registry.load(model_file.parse(content), self._device)
        except UnreadableModel as error:
            cause = f"model version {version} cannot be used: {error}. Roll back or train again"
            logger.error("project %s: %s", project.name, cause)
            return cause

    def _retire(self, project: Project) -> None:
        live = project.live_models.values()
        for key in [key for key in self._loaded if key[0] == project.id and key[1] not in live]:
            del self._loaded[key]
        if len(self._loaded) >= MAX_LOADED:
            self._loaded.popitem(last=False)
