"""Ranks a project's items afresh while that is quick, and otherwise as its live model did."""

import random
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from labelfuse.engine.model_versions.live_models import LiveModels, not_trained
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.engine.tasks.datasets import dataset_in
from labelfuse.errors import Conflict
from labelfuse.files.options import TableFormat
from labelfuse.files.writing import tables_out
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.kinds import comparisons
from labelfuse_models.kinds.comparisons.kind import Comparison
from labelfuse_models.kinds.comparisons.standings import Standings
from labelfuse_models.kinds.protocol import ModelPredictor

MOST_RANKED_AFRESH = 100_000
"""Annotations."""
MOST_CACHED = 32
ITEMS_PER_PAGE = 10_000
COLUMNS: tables_out.Columns = {
    "item": str,
    "score": float,
    "low": float,
    "high": float,
    "place": int,
    "comparisons": int,
    "component": int,
}


class _Latest(NamedTuple):
    standings: Standings
    model_version: int | None
    stale: bool


class RankingService:
    def __init__(self, database: Database, models: LiveModels) -> None:
        self._database = database
        self._models = models
        self._cache = LRUCache[int, tuple[object, Standings]](MOST_CACHED)
        self._cache_lock = threading.Lock()
        self._making = defaultdict[int, threading.Lock](threading.Lock)

    def page(
        self, project: Project, *, start: int, limit: int, search: str | None = None
    ) -> dict[str, Any]:
        """Give up to `limit` of the items that match, and what holds for all."""
        standings, version, stale = self._latest(project)
        ranking = standings.ranking
        places = standings.places_of(search) if search else np.arange(len(ranking.items))
        sizes = np.bincount(ranking.component)
        return {
            "ranking": standings.rows(places[start : start + limit]),
            "items": len(ranking.items),
            "connected": len(sizes) <= 1,
            "components": len(sizes),
            "warnings": [_not_connected(sizes.tolist())] if len(sizes) > 1 else [],
            "model_version": version,
            "stale": stale,
        }

    def export(self, project: Project, kind: TableFormat, *, raw: bool) -> Iterator[bytes]:
        return tables_out.table(kind, COLUMNS, _pages(self._latest(project).standings), raw=raw)

    def pages_at(self, snapshot: Connection, project: Project) -> Iterator[list[dict[str, Any]]]:
        """There are none if it is too large to rank afresh and has no model yet."""
        with suppress(Conflict):
            yield from _pages(self._at(snapshot, project).standings)

    def next_pairs(
        self, project: Project, count: int, new_items: Sequence[str]
    ) -> list[dict[str, str]]:
        found = self._latest(project).standings.with_items(new_items)
        ranking, seed = found.ranking, random.getrandbits(32)
        pairs = comparisons.suggest(ranking, found.pairs, found.answers_per_pair, count, seed)
        sides = (random.sample(pair, 2) for pair in pairs)
        return [{"left": ranking.items[a], "right": ranking.items[b]} for a, b in sides]

    def _latest(self, project: Project) -> _Latest:
        if not project.compares:
            raise Conflict(
                f"only a project of the kind 'comparison' has a ranking, and {project.name!r} is "
                f"of the kind {project.kind!r}"
            )
        with self._making[project.id], self._database.snapshot() as snapshot:
            return self._at(snapshot, projects.by_id(snapshot, project.id))

    def _at(self, snapshot: Connection, project: Project) -> _Latest:
        live = self._models.answering(project, "auto")
        model = cast(ModelPredictor, live.predictor).model
        size, changed_at = activity.size(snapshot, project.id)
        backlog = outbox.backlog(snapshot, project.id)
        if size + backlog > MOST_RANKED_AFRESH:
            if model is None:
                raise not_trained(project, "auto")
            standings = self._cached(project, live.version, partial(Standings.of_model, model))
            is_stale = bool(backlog) or activity.has_changed(snapshot, project.id)
            return _Latest(standings, live.version, is_stale)

        def rank() -> Standings:
            kind = cast(Comparison, project.question_kind)
            return Standings.of_answers(kind, dataset_in(snapshot, project), model)

        if backlog or status_queue.waiting(snapshot, project.id):
            return _Latest(rank(), live.version, stale=False)
        # The feed's last number also tells of tasks that have a pair and nothing else.
        stamp = (project.revision, changed_at, progress.read(snapshot, project.id).last_change)
        return _Latest(self._cached(project, stamp, rank), live.version, stale=False)

    def _cached(self, project: Project, stamp: object, make: Callable[[], Standings]) -> Standings:
        with self._cache_lock:
            made_for, standings = self._cache.get(project.id, (None, None))
        if standings is None or made_for != stamp:
            standings = make()
            with self._cache_lock:
                self._cache[project.id] = (stamp, standings)
        return standings


def _pages(standings: Standings) -> Iterator[list[dict[str, Any]]]:
    places = np.arange(len(standings.order))
    return map(standings.rows, np.split(places, range(ITEMS_PER_PAGE, len(places), ITEMS_PER_PAGE)))


def _not_connected(sizes: list[int]) -> str:
    return (
        f"The items fall into {len(sizes):,} parts that no comparison links, and the largest has "
        f"{sizes[0]:,} of {sum(sizes):,}. Compare scores only within a component, or ask for the "
        "next pairs, which link the parts first."
    )
