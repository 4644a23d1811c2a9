"""Reads a project's tasks a chunk at a time, and summarises them as they were at one moment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection

from labelfuse.engine.progress.revising import recheck_lots
from labelfuse.engine.tasks import chunking, gold_store
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.datasets import assemble
from labelfuse.errors import Conflict
from labelfuse.features.summary.schemas import Summary
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.data import Dataset, Indices
from labelfuse_models.summary.collecting import Collector
from labelfuse_models.summary.findings import summarise
from labelfuse_models.summary.grouping import Grouping
from labelfuse_models.summary.observations import NoSummary

_PAGE = 2_000
_RATES = 10_000
"""How many steps a proposed `recheck_rate` has."""


class SummaryService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_project(
        self,
        project: Project,
        by: str | None,
        *,
        paired_by: str | None = None,
        baseline: str | None = None,
    ) -> Summary:
        grouping, lots = Grouping(by, paired_by), np.zeros(_RATES, np.intp)
        try:
            with self._database.snapshot() as snapshot:
                project = projects.by_id(snapshot, project.id)
                collected = Collector(project.question_kind)
                for dataset in _chunks(snapshot, project):
                    collected.add(dataset, *grouping.of(_metadata(snapshot, project, dataset)))
                    lots += _lots_of_the_unchecked(dataset)
            if collected.coverage():
                grouping.check()
            found = summarise(collected, baseline=baseline)
        except NoSummary as refusal:
            raise Conflict(str(refusal)) from None
        return Summary(**found, recheck_rate=_recheck_rate(project, found["differences"], lots))


def _chunks(snapshot: Connection, project: Project) -> Iterator[Dataset]:
    after = ""
    while names := tasks.names_page(snapshot, project.id, after=after, limit=_PAGE):
        for part in chunking.split(snapshot, {project.id: names}):
            read = task_states.read(snapshot, part, with_probabilities=True)[project.id]
            picks = gold_store.stated_picks(read.picks)
            yield assemble(project, [read.votes], read.gold, picks, read.pairs)
        after = names[-1]


def _metadata(snapshot: Connection, project: Project, dataset: Dataset) -> Iterator[dict[str, Any]]:
    details = tasks.details(snapshot, project.id, dataset.tasks)
    for task in dataset.tasks:
        yield orjson.loads(one.metadata) if (one := details.get(task)) and one.metadata else {}


def _lots_of_the_unchecked(dataset: Dataset) -> Indices:
    """Count the tasks that only models have answered, by the rate that would draw them."""
    given = dataset.annotations
    lots = recheck_lots(dataset)[(given.people_per_task == 0) & (given.per_task > 0)]
    return np.bincount((lots * _RATES).astype(np.intp), minlength=_RATES)


def _recheck_rate(
    project: Project, differences: Sequence[Mapping[str, Any]], lots: Indices
) -> float | None:
    """Give the rate that draws enough of them, which stays the same until answers come in."""
    shares = [one["share_needed"] or 0 for one in differences if one["basis"] != "gold"]
    if not (needed := max(shares, default=0) * lots.sum()):
        return None
    return max((int(np.searchsorted(lots.cumsum(), needed)) + 1) / _RATES, project.recheck_rate)
