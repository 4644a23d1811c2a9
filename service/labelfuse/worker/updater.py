"""The background work that follows every write: statistics, statuses, lapses and retraining.

It runs inside each API process, or by itself as `labelfuse updater`. Any number may run at once.
"""

import time
from functools import partial

from labelfuse.engine.annotators import lapse_watcher
from labelfuse.engine.annotators.statistics_updater import StatisticsUpdater
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.pools import schedule as pool_schedule
from labelfuse.engine.progress.status_updater import StatusUpdater
from labelfuse.engine.progress.totals import HOLD_SECONDS, NEEDING_A_SWEEP
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.engine.queues.task_queue import FEW_TASKS
from labelfuse.engine.training import schedule
from labelfuse.features.connections.syncer import Syncer
from labelfuse.projects.activity import AWAITING_TRAINING
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import Periodic
from labelfuse.runtime.polling import WhenDue
from labelfuse.settings import Settings

_ANY_BACKLOG = outbox.over(0).union_all(status_queue.over(0))
_LARGE_STATUSES = status_queue.over(FEW_TASKS).union_all(NEEDING_A_SWEEP)


class Updater:
    """Large backlogs and sweeps have threads of their own, so they delay no small project."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        labels: LabelService,
        models: LiveModels,
        *,
        beside_requests: bool,
    ) -> None:
        self._beside_requests = beside_requests
        watcher = lapse_watcher.LapseWatcher(database, models)
        self._statistics = StatisticsUpdater(database, patient=True)
        self._statuses = StatusUpdater(database, labels, watcher.notice)
        train_pools = partial(pool_schedule.queue_due_jobs, database)
        self.threads = [
            WhenDue("small backlogs", self._small_backlogs, _ANY_BACKLOG),
            WhenDue("bulk statistics", self._statistics.large_backlogs, outbox.over(FEW_TASKS)),
            WhenDue("bulk statuses", self._large_statuses, _LARGE_STATUSES),
            Periodic("status claims", self._statuses.renew_claims, every=HOLD_SECONDS / 4),
            Periodic("lapses", watcher.look_where_due, every=lapse_watcher.POLL_SECONDS),
            Periodic("pools", train_pools, every=pool_schedule.POLL_SECONDS),
            Syncer(settings, database),
        ]
        if settings.auto_retrain:
            retrain = partial(schedule.queue_due_jobs, database)
            self.threads.append(
                WhenDue("retraining", retrain, AWAITING_TRAINING, every=schedule.POLL_SECONDS)
            )

    def _small_backlogs(self) -> None:
        try:
            self._statistics.small_backlogs()
        finally:  # one project's failure must not stop the others' statuses
            self._statuses.small_backlogs()

    def _large_statuses(self) -> bool:
        began = time.monotonic()
        if (has_more := self._statuses.large_backlogs_and_sweeps()) and self._beside_requests:
            time.sleep(min(time.monotonic() - began, 1))  # half of the time is for requests
        return has_more
