"""The services of one API process, wired together."""

from typing import Annotated

from labelfuse.engine.annotations.service import AnnotationService
from labelfuse.engine.annotators.service import AnnotatorService
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.service import PredictionService
from labelfuse.engine.jobs.runner import runner_for
from labelfuse.engine.jobs.service import JobService
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.model_versions.live_models import LiveModels
from labelfuse.engine.model_versions.service import VersionService
from labelfuse.engine.progress.kept import KeptLabels
from labelfuse.engine.progress.service import ProgressService
from labelfuse.engine.reports.service import ReportService
from labelfuse.engine.tasks.service import TaskService
from labelfuse.features.assignment.service import AssignmentService
from labelfuse.features.class_merging.service import ClassMergingService
from labelfuse.features.connections.service import ConnectionService
from labelfuse.features.deletion import cleanup
from labelfuse.features.deletion.service import DeletionService
from labelfuse.features.gold.service import GoldService
from labelfuse.features.pools.service import PoolService
from labelfuse.features.quality_report.service import QualityReports
from labelfuse.features.ranking.service import RankingService
from labelfuse.features.releases.service import ReleaseService
from labelfuse.features.review.service import ReviewQueue
from labelfuse.features.spot_checks.service import SpotCheckService
from labelfuse.features.summary.service import SummaryService
from labelfuse.features.uploads.service import UploadService
from labelfuse.features.webhooks.service import WebhookService
from labelfuse.projects.access import BACKEND
from labelfuse.projects.audit.service import AuditLog
from labelfuse.projects.keys import rate_limits
from labelfuse.projects.keys.service import KeyService
from labelfuse.projects.service import ProjectService
from labelfuse.runtime import redis, watchdog
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import Periodic
from labelfuse.runtime.polling import Poller
from labelfuse.settings import Settings
from labelfuse.worker.updater import Updater
from labelfuse_models.inference.runtime import provider_in_use


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.execution_provider = provider_in_use(settings.device)
        self.database = database = Database(settings)
        models = LiveModels(database, settings.device, settings.model_memory_mb)
        self.keys = KeyService(database, settings.admin_secret)
        self.projects = ProjectService(database)
        self.annotations = AnnotationService(database, self.projects)
        self.gold = GoldService(database, self.projects)
        self.classifiers = Classifiers(database, settings)
        self.labels = LabelService(database, self.projects, models, self.classifiers)
        self.predictions = PredictionService(self.projects, self.classifiers)
        self.tasks = TaskService(database)
        self.versions = VersionService(database, models, self.classifiers)
        self.progress = ProgressService(database, self.labels)
        self.assignment = AssignmentService(database, self.labels)
        self.review = ReviewQueue(database, self.progress)
        self.reports = ReportService(database, models)
        self.uploads = UploadService()
        self.ranking = RankingService(database, models)
        self.summaries = SummaryService(database)
        self.annotators = AnnotatorService(database)
        self.pools = PoolService(database)
        self.audit_log = AuditLog(database)
        self.deletion = DeletionService(database)
        self.kept_labels = KeptLabels(database, self.labels)
        self.class_merging = ClassMergingService(database)
        self.releases = ReleaseService(database, self.labels, self.progress, self.ranking)
        self.spot_checks = SpotCheckService(database, self.labels)
        self.quality_reports = QualityReports(self.releases, self.spot_checks, self.summaries)
        self.webhooks = WebhookService(database, settings, self.progress)
        self.connections = ConnectionService(database, settings, self.keys)
        self.jobs = JobService(
            database, runner_for(settings, database), lease_seconds=settings.job_lease_seconds
        )
        self.watchdog = watchdog.Watchdog(settings)
        shared = settings.redis_url and redis.connect(settings.redis_url.get_secret_value())
        self.rate_limits = rate_limits.RateLimits(settings.rate_limit, shared or None)
        threads: list[Periodic] = [
            cleanup.cleaner(database, self.classifiers.store),
            self.jobs.sweeper,
        ]
        if settings.updater:
            updater = Updater(settings, database, self.labels, models, beside_requests=True)
            threads += updater.threads
        if not settings.embedded:
            threads.append(Periodic("watchdog", self.watchdog.probe, every=watchdog.PROBE_SECONDS))
        if shared:
            share = self.rate_limits.share
            threads.append(Periodic("rate limits", share, every=rate_limits.SHARE_SECONDS))
        self._poller = Poller(database, [*threads, self.webhooks.sender])

    def start(self) -> None:
        self._poller.start()

    def stop(self) -> None:
        self._poller.stop()
        for part in (
            self.jobs.runner,
            self.classifiers,
            self.predictions,
            self.assignment,
            self.annotations,
            self.labels,
            self.rate_limits,
            self.watchdog,
            self.database,
        ):
            part.close()


Services = Annotated[Backend, BACKEND]
