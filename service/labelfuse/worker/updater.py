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
from labelfuse.engine.progress.totals import HOLD_SECONDS
from labelfuse.engine.training import schedule
from labelfuse.features.connections.syncer import Syncer
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import AfterWrites, Periodic, Step
from labelfuse.settings import Settings

POLL_SECONDS, IDLE_POLL_SECONDS = 0.1, 1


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
        def after_writes(name: str, step: Step, every: float) -> Periodic:
            if not beside_requests:  # it is told of no writes
                return Periodic(name, step, every=every)
            return AfterWrites(database, name, step, every=every, otherwise_every=IDLE_POLL_SECONDS)

        self._beside_requests = beside_requests
        watcher = lapse_watcher.LapseWatcher(database, models)
        self._statistics = StatisticsUpdater(database, patient=True)
        self._statuses = StatusUpdater(database, labels, watcher.notice)
        train_pools = partial(pool_schedule.queue_due_jobs, database)
        self.threads = [
            after_writes("small backlogs", self._small_backlogs, POLL_SECONDS),
            after_writes("bulk statistics", self._statistics.large_backlogs, POLL_SECONDS),
            after_writes("bulk statuses", self._large_statuses, POLL_SECONDS),
            Periodic("status claims", self._statuses.renew_claims, every=HOLD_SECONDS / 4),
            Periodic("lapses", watcher.look_where_due, every=lapse_watcher.POLL_SECONDS),
            Periodic("pools", train_pools, every=pool_schedule.POLL_SECONDS),
            Syncer(settings, database),
        ]
        if settings.auto_retrain:
            retrain = partial(schedule.queue_due_jobs, database)
            self.threads.append(after_writes("retraining", retrain, schedule.POLL_SECONDS))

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
