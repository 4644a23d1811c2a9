"""Notices annotators who start to guess, or stop, between one training and the next.

It reads each busy annotator's latest answers again and again. What it finds goes on the project,
so a read needs nothing more, and the statuses of that annotator's tasks are worked out again.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.annotations import store as annotations
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.queues import status_queue
from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks.datasets import assemble
from labelfuse.engine.tasks.gold_store import labels_of, stated_picks
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project, ProjectGone
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.core.data import Dataset
from labelfuse_models.workforce.lapses import SWITCH

POLL_SECONDS = 0.2
NEWS_TO_LOOK = 4
"""How often an annotator's tasks must have changed since the last look."""
WINDOW, AT_ONCE = 150, 20
"""Answers of one annotator, and annotators in one look."""
LEAST_EVIDENCE = 2 * SWITCH
"""Twice what training asks, since with a look after every few answers luck would often pass."""
REST = 9
"""It pauses this many times as long as a look took, so a busy service is watched more slowly."""

Spans = list[tuple[float, float]]


class LapseWatcher:
    def __init__(self, database: Database, models: LiveModels) -> None:
        self._database, self._models = database, models
        self._news: dict[int, Counter[str]] = {}
        self._waiting: dict[int, None] = {}
        """The projects with news since their last turn, in the order of their turns."""
        self._lock, self._resting_until = threading.Lock(), 0.0

    def notice(self, project: Project, annotators: Iterable[str]) -> None:
        """These people's tasks have changed. Before the first training, nobody is trusted yet."""
        if "auto" in project.live_models:
            with self._lock:
                self._news.setdefault(project.id, Counter()).update(annotators)
                self._waiting[project.id] = None

    def look_where_due(self) -> None:
        while (began := time.monotonic()) >= self._resting_until and (due := self._next()):
            with suppress(ProjectGone):
                self._look(*due)
            now = time.monotonic()
            self._resting_until = max(self._resting_until, began - 1) + (REST + 1) * (now - began)

    def _next(self) -> tuple[int, list[str]] | None:
        """The projects take turns, and in each the annotators with the most news go first."""
        with self._lock:
            for project_id in list(self._waiting):
                del self._waiting[project_id]
                news = self._news[project_id]
                if names := [who for who, n in news.most_common(AT_ONCE) if n >= NEWS_TO_LOOK]:
                    for who in names:
                        del news[who]
                    self._waiting[project_id] = None
                    return project_id, names
        return None

    def _look(self, project_id: int, names: Sequence[str]) -> None:
        with self._database.snapshot() as snapshot:
            project = projects.by_id(snapshot, project_id)
            dataset, since = _latest_work(snapshot, project, names)
        found = self._models.answering(project, "auto").workforce.find_lapses(
            dataset, LEAST_EVIDENCE
        )[0]
        known = project.assumptions.lapses
        changed = {
            who: spans
            for who, start in since.items()
            if (spans := _joined(known.get(who, ()), found.get(who, ()), start))
            != list(known.get(who, ()))
        }
        if changed:
            with self._database.write() as connection:
                locks.hold(connection, locks.Lock.STATISTICS, project_id)
                locked = projects.by_id(connection, project_id, lock=True)
                # An erasure raises the revision too, and must not see the name come back.
                if locked.revision == project.revision:
                    locked = projects.set_lapses(connection, locked, {**known, **changed})
                    theirs = annotations.tasks_of(connection, project_id, list(changed))
                    status_queue.add_for_revision(connection, locked, theirs)
                else:
                    self.notice(locked, list(changed) * NEWS_TO_LOOK)


def _latest_work(
    snapshot: Connection, project: Project, names: Sequence[str]
) -> tuple[Dataset, dict[str, float]]:
    """Their latest answers with the others on those tasks, and when each one's window begins."""
    latest = {who: annotations.latest_tasks(snapshot, project.id, who, WINDOW) for who in names}
    parts = chunking.split(snapshot, {project.id: sorted(set().union(*latest.values()))})
    states = [task_states.read(snapshot, one, with_probabilities=True)[project.id] for one in parts]
    gold = {task: one for part in states for task, one in part.picks.items()}
    votes = (part.votes for part in states)
    dataset = project.question_kind.as_classes(
        assemble(project, votes, labels_of(gold), stated_picks(gold))
    )
    given, since = dataset.annotations, dict[str, float]()
    if given.moment is None:
        return dataset, since
    moment = np.full(len(given), np.nan)
    for row, who in enumerate(given.annotators):
        if who in latest:
            theirs = np.flatnonzero(given.annotator == row)
            theirs = theirs[np.argsort(given.moment[theirs])][-WINDOW:]
            moment[theirs], since[who] = given.moment[theirs], float(given.moment[theirs[0]])
    return replace(dataset, annotations=replace(given, moment=moment)), since


def _joined(
    known: Sequence[tuple[float, float]], found: Sequence[tuple[float, float]], since: float
) -> Spans:
    """What was known up to the window's start, and then what the window shows."""
    earlier = [(start, min(end, since)) for start, end in known if start < since]
    if earlier and found and found[0][0] <= earlier[-1][1]:
        return [*earlier[:-1], (earlier[-1][0], found[0][1]), *found[1:]]
    return [*earlier, *found]
