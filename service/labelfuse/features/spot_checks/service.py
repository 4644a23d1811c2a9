"""Drawing, scoring and deleting spot checks."""

import secrets
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.campaign import ledger
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.tasks import blind
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.metadata import group_of
from labelfuse.errors import Fault, InvalidInput, NotFound
from labelfuse.features.releases import store as releases
from labelfuse.features.spot_checks import population, store
from labelfuse.features.spot_checks.classes import CheckedClasses
from labelfuse.features.spot_checks.entering import new_draws
from labelfuse.features.spot_checks.population import Population
from labelfuse.features.spot_checks.schemas import (
    DrawnSpotCheck,
    NewSpotCheck,
    SampledTask,
    SpotCheckFindings,
    SpotCheckPlan,
    SpotCheckView,
)
from labelfuse.features.spot_checks.scoring import AnsweredCheck
from labelfuse.features.spot_checks.store import Design, SpotCheck
from labelfuse.limits import MAX_SPOT_CHECK_TASKS
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models import spot_checks
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import Status

USUAL_SIZE = 200


class SpotCheckService:
    def __init__(self, database: Database, labels: LabelService) -> None:
        self._database = database
        self._labels = labels

    def plan(
        self, project: Project, width: float, release: str | None, status: Status | None
    ) -> SpotCheckPlan:
        covered = self._population(project, release, status).coverage
        return SpotCheckPlan(size=covered.size_for_width(width), population=len(covered))

    def draw(self, project: Project, request: NewSpotCheck) -> DrawnSpotCheck:
        created_at = clock.now()
        with self._database.write() as connection:
            round_ = ledger.begin_round(connection, project.id)
        covered = self._population(project, request.release, request.status)
        size = covered.coverage.size_for_width(request.width) if request.width else request.size
        if size and size > MAX_SPOT_CHECK_TASKS:
            cause = f"needs {size:,} tasks, and a check takes at most {MAX_SPOT_CHECK_TASKS:,}"
            raise InvalidInput([Fault(("width",), cause)])
        seed = secrets.randbits(32) if request.seed is None else request.seed
        sample = covered.coverage.draw(size or USUAL_SIZE, seed)
        names = covered.tasks[sample.tasks].tolist()
        with self._database.write() as connection:
            locks.share(connection, locks.Lock.REMOVAL, project.id)
            locks.hold(connection, locks.Lock.GOLD, project.id)
            project = projects.by_id(connection, project.id)
            gold = tasks.existing(connection, project.id, names)
            drawn = zip(names, sample.stratum.tolist(), strict=True)
            kept = [(task, stratum) for task, stratum in drawn if task in gold]
            had_gold = [place for place, (task, _) in enumerate(kept) if gold[task] is not None]
            design = _design(covered, sample, had_gold, [task in gold for task in names])
            check = SpotCheck(
                secrets.token_hex(8),
                created_at,
                request.release,
                covered.release_id,
                request.status,
                design,
            )
            store.add(connection, project.id, check)
            new = new_draws(
                connection,
                project.id,
                round_,
                check,
                sample,
                names,
                gold,
                is_seeded=request.seed is not None,
            )
            ledger.append(connection, project.id, round_, new)
            about = _about(connection, project, check, len(kept), len(had_gold))
        listed = [SampledTask(task=task) for task, _ in kept]
        return DrawnSpotCheck(tasks=listed, **about)

    def of_project(self, project: Project) -> list[SpotCheckView]:
        with self._database.snapshot() as snapshot:
            checks = store.of_project(snapshot, project.id)
            counts = store.counts(snapshot, project.id)
            return [
                SpotCheckView(**_about(snapshot, project, one, *counts.get(one.id, (0, 0))))
                for one in checks
            ]

    def findings(
        self, project: Project, check_id: str, *, by: str | None = None, width: float | None = None
    ) -> SpotCheckFindings:
        with self._database.snapshot() as snapshot:
            project = projects.by_id(snapshot, project.id)
            check = _find(snapshot, project, check_id)
            sample = ledger.of_spot_check(snapshot, project.id, check_id)
            details = tasks.details(
                snapshot, project.id, [one.task for one in sample if by and one.task]
            )
            answered = sum(one.gold is not None for one in sample)
            about = _about(snapshot, project, check, len(sample), answered)
            progress = AnsweredCheck(project, check.design, sample)
            scoring = progress.scoring(snapshot)
        group = {task: group_of(one.metadata, by) for task, one in details.items() if by}
        values = [group.get(one.task or "") for one in sample]
        groups = scoring.by_group(values, set(values)) if by else None
        return SpotCheckFindings(
            **about,
            counted=progress.counted,
            joined_classes=progress.classes.joined,
            accuracy=scoring.accuracy,
            classes=scoring.by_class(),
            measures=scoring.measures(),
            tolerance=check.design.tolerance,
            groups=groups and sorted(groups, key=lambda one: (-one.answered, one.value or "")),
            size_for_width=scoring.size_for_width(width) if width else None,
            warnings=list(progress.warnings()),
        )

    def counted(self, project: Project) -> dict[str, int]:
        """By check, how many answers its findings rest on. Earlier gold may not count yet."""
        with self._database.snapshot() as snapshot:
            project = projects.by_id(snapshot, project.id)
            return {
                one.id: AnsweredCheck(
                    project, one.design, ledger.of_spot_check(snapshot, project.id, one.id)
                ).counted
                for one in store.of_project(snapshot, project.id)
            }

    def unanswered(self, project: Project, check_id: str, limit: int) -> dict[str, dict[str, Any]]:
        """What the expert may see of each task, beside its text."""
        with self._database.snapshot() as snapshot:
            _find(snapshot, project, check_id)
            sample = ledger.of_spot_check(snapshot, project.id, check_id)
            names = [one.task for one in sample if one.task and one.is_awaited][:limit]
            return blind.without_texts(snapshot, project.id, names)

    def delete(self, project: Project, check_id: str) -> None:
        with self._database.write() as connection:
            _find(connection, project, check_id)
            locks.hold(connection, locks.Lock.GOLD, project.id)
            ledger.forget_spot_check(connection, project.id, check_id)
            store.remove(connection, project.id, check_id)

    def _population(
        self, project: Project, release: str | None, status: Status | None
    ) -> Population:
        with self._database.snapshot() as snapshot:
            project = projects.by_id(snapshot, project.id)
            return population.read(snapshot, self._labels, project, release, status)


def _find(connection: Connection, project: Project, check_id: str) -> SpotCheck:
    for check in store.of_project(connection, project.id, check_id):
        return check
    raise NotFound(f"project {project.name!r} has no spot check {check_id!r}")


def _design(
    covered: Population, sample: spot_checks.Sample, had_gold: list[int], is_kept: list[bool]
) -> Design:
    strata = {name: values.tolist() for name, values in vars(sample.strata).items()}
    given = covered.labels[sample.tasks[is_kept]].tolist()
    return Design(
        covered.classes,
        covered.coverage.known.tolist(),
        **strata,
        drawn=len(sample.tasks),
        had_gold=had_gold,
        given=list(map(orjson.loads, given)),
        known_tags=covered.coverage.known_by_class.tolist(),
        tolerance=covered.tolerance,
        merged_classes=dict(covered.merged_classes),
    )


def _about(
    connection: Connection, project: Project, check: SpotCheck, size: int, answered: int
) -> dict[str, Any]:
    named = releases.of_project(connection, project.id, check.release) if check.release else []
    return {name: getattr(check, name) for name in ("id", "created_at", "release", "status")} | {
        "release_deleted": bool(check.release) and all(one.id != check.release_id for one in named),
        "population": check.design.population,
        "size": size,
        "answered": answered,
        "choices": CheckedClasses(project, check.design).names,
    }
