"""The accuracy that is proved of a release's very labels."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from labelfuse.engine.campaign import population
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.progress import store as statuses
from labelfuse.projects.store import Project
from labelfuse_models.campaign import outlook
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.core.stopping import STATUSES, Status
from labelfuse_models.spot_checks import Estimate


class Proof:
    """The bound is about the stored labels. A released one that differs counts as wrong."""

    def __init__(self, snapshot: Connection, project: Project, status: Status | None) -> None:
        self._snapshot, self._project, self._status = snapshot, project, status
        self._campaign = population.read(snapshot, project).campaign
        self._released = self._unchecked = 0

    @property
    def expert_answers(self) -> int:
        return self._campaign.draws.n_answered

    def add(self, released: Sequence[Label]) -> None:
        self._released += len(released)
        if not len(self._campaign.draws):
            return
        kind, number = self._project.question_kind, self._project.id
        labels = {one["task"]: one for one in released if one["method"] != "gold"}
        stored = statuses.of_tasks(self._snapshot, {number: labels})[number]
        for task, one in labels.items():
            was = stored.get(task)
            self._unchecked += (
                was is None
                or was.has_gold
                or self._status not in (None, STATUSES[was.status])
                or not kind.are_alike(
                    kind.present_label(was.label), kind.encode_label(one["label"]), closely=True
                )
            )

    def accuracy(self) -> Estimate | None:
        campaign = self._campaign
        if not len(campaign.draws):
            return None
        if self._status is not None:
            campaign = campaign.with_status(STATUSES.index(self._status))
        campaign = replace(
            campaign, n_tasks=self._released, unknowable=campaign.unknowable + self._unchecked
        )
        return outlook.accuracy(campaign, ErrorCurve.of(campaign.draws))
