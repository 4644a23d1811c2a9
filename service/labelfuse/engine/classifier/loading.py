"""The text classifiers that this process has loaded, and the one thread that runs them."""

import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from cachetools import LRUCache, TTLCache

from labelfuse.engine.model_versions.live_models import MAX_LOADED, UnusableModel, report_unusable
from labelfuse.engine.model_versions.store import read_card
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse.runtime.file_store import FileStore, MissingFile, StoreUnavailable, sha256_of
from labelfuse.settings import Settings
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.kinds.registry import head_of
from labelfuse_models.text.card import Card
from labelfuse_models.text.classifier import ONNX_FILES, TOKENIZER, Classifier

TEXTS_PER_TURN = 32
RETRY_SECONDS = 15
NICENESS = 10

_Key = tuple[int, int]


def turns(texts: Sequence[str]) -> list[Indices]:
    """Split a request into parts of like length, so that other requests get in between."""
    order = np.argsort([len(text) for text in texts], kind="stable")
    return [order[at : at + TEXTS_PER_TURN] for at in range(0, len(order), TEXTS_PER_TURN)]


def checked_file(store: FileStore, card: Card, name: str, scratch: Path) -> Path:
    file = store.on_disk(f"{card.folder}/{name}", scratch)
    if sha256_of(file) != card.files[name]:
        raise UnreadableModel(f"its file {name} does not match its checksum")
    return file


def _yield_to_requests() -> None:
    """On Linux each thread has its own priority, which ONNX Runtime's threads then inherit."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)


class Classifiers:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self.store = FileStore(settings)
        self._cards = lru_cache(MAX_LOADED)(self._read_card)
        self._thread = ThreadPoolExecutor(1, "classifier", initializer=_yield_to_requests)
        self._loaded = LRUCache[_Key, Classifier](settings.loaded_classifiers)
        # Files can be restored, so a failure is remembered only for a moment.
        self._failures: TTLCache[_Key, Exception] = TTLCache(MAX_LOADED, RETRY_SECONDS)
        self._loading = threading.Lock()
        self._loader = ThreadPoolExecutor(1, "classifier-loader", initializer=_yield_to_requests)

    def card(self, project: Project, version: int) -> Card:
        card = self._cards(project.id, version)
        if isinstance(card, str):
            raise UnusableModel(card)
        return card

    def load(self, project: Project, version: int) -> Classifier:
        """Load it apart from the running thread, so that one download holds up no other project."""
        key = (project.id, version)
        with self._loading:
            if loaded := self._loaded.get(key):
                return loaded
        return self._loader.submit(self._load_once, key, self.card(project, version)).result()

    def predict(self, project: Project, version: int, texts: Sequence[str]) -> Floats:
        """(texts, the classifier's classes)"""
        classifier = self.load(project, version)
        probabilities = np.empty((len(texts), len(self.card(project, version).classes)))
        for turn in turns(texts):
            part = [texts[index] for index in turn]
            probabilities[turn] = self._thread.submit(classifier, part).result()
        return probabilities

    def close(self) -> None:
        for pool in (self._thread, self._loader):
            pool.shutdown(cancel_futures=True)

    def _read_card(self, project_id: int, version: int) -> Card | str:
        try:
            with self._database.read() as connection:
                return read_card(connection, project_id, version)
        except UnreadableModel as error:
            return report_unusable(project_id, version, error)

    def _load_once(self, key: _Key, card: Card) -> Classifier:
        with self._loading:
            if loaded := self._loaded.get(key):
                return loaded
        if failure := self._failures.get(key):
            raise type(failure)(*failure.args)
        try:
            loaded = self._open(card)
        except (MissingFile, UnreadableModel, StoreUnavailable) as error:
            is_away = isinstance(error, StoreUnavailable)
            self._failures[key] = failure = (
                StoreUnavailable(error) if is_away else UnusableModel(report_unusable(*key, error))
            )
            raise failure from error
        with self._loading:
            self._loaded[key] = loaded
        return loaded

    def _open(self, card: Card) -> Classifier:
        # ONNX Runtime reads or maps the weights as it starts, so a copy can go straight after.
        with tempfile.TemporaryDirectory(prefix="labelfuse-", ignore_cleanup_errors=True) as folder:
            for name in (*ONNX_FILES, TOKENIZER):
                file = checked_file(self.store, card, name, Path(folder))
            return Classifier(
                file.parent,
                self._settings.device,
                max_length=card.max_length,
                padding_id=card.padding_id,
                multi_label=head_of(card.question).multi_label,
            )
