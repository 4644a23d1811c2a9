"""Adds a release's counts up page by page, in memory that does not grow with its tasks."""

from dataclasses import asdict
from itertools import compress

import numpy as np

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.progress.schemas import ProgressView
from labelfuse.engine.progress.service import annotations_saved
from labelfuse.features.releases.schemas import ClassCount, NewRelease, Summary
from labelfuse.projects.schemas import ProjectChange
from labelfuse.projects.store import Project
from labelfuse_models.core.data import Mask
from labelfuse_models.core.stopping import STATUSES


class Tally:
    def __init__(self, project: Project, request: NewRelease, progress: ProgressView) -> None:
        self._project, self._request, self._progress = project, request, progress
        self.classes = tuple(sorted(project.classes))
        self._by_class = dict.fromkeys(self.classes, 0)
        self._confidence = dict.fromkeys(self.classes, 0.0)
        self._by_status = dict.fromkeys(STATUSES, 0)
        self._agreement = project.question_kind.agreement()
        self._left_out = self._gold = self._annotations = self.ranked_items = 0
        self._in_all, self._on_done = np.zeros((2, 2), np.int64)
        self.has_metadata = False
        self.n_excluded = len(project.excluded_annotators)

    def add(self, labelled: LabelledTasks, labels: list[Label], is_released: Mask) -> None:
        """`labels` has every task's, released or not."""
        given = labelled.dataset.annotations
        self._agreement.add(given.of_tasks(is_released).people_and_machines()[0])
        bought = given.people_per_task + labelled.excluded_per_task
        is_done = [one["status"] == "done" and one["method"] != "gold" for one in labels]
        self._in_all += (len(labels), bought.sum())
        self._on_done += (sum(is_done), bought[is_done].sum())
        self._annotations += int(bought[is_released].sum())
        self._left_out += int((~is_released).sum())
        for one in compress(labels, is_released):
            for name, chance in self._project.question_kind.chances_by_class(one).items():
                self._by_class[name] += 1
                self._confidence[name] += chance
            self._by_status[one["status"]] += 1
            self._gold += one["method"] == "gold"

    def summary(self) -> Summary:
        project, agreement = self._project, self._agreement.result()
        settings = {
            name: getattr(project, name)
            for name in ProjectChange.model_fields
            if name != "questions"
        }
        # Only their number, so that erasing an annotator never has to touch a release.
        settings |= {
            "machines": len(project.machines),
            "excluded_annotators": self.n_excluded,
        }
        by_class = zip(self._by_class.items(), self._confidence.values(), strict=True)
        return Summary(
            kind=project.kind,
            scale=project.scale,
            status=self._request.status,
            note=self._request.note,
            tasks=sum(self._by_status.values()),
            left_out=self._left_out,
            statuses=self._by_status,
            gold_tasks=self._gold,
            ranked_items=self.ranked_items,
            classes={
                name: ClassCount(tasks=count, mean_confidence=total / count if count else None)
                for (name, count), total in by_class
            },
            merged_classes=dict(project.merged_classes),
            has_metadata=self.has_metadata,
            live_models={
                kind: version
                for kind, version in project.live_models.items()
                if kind == "auto" or (kind == "bert" and project.use_classifier)
            },
            settings=settings,
            annotations=self._annotations,
            annotations_saved=annotations_saved(
                self._progress.saved_against, self._in_all.tolist(), self._on_done.tolist()
            ),
            saved_against=self._progress.saved_against,
            agreement=agreement.share,
            alpha=agreement.alpha,
            confused_classes=list(map(asdict, agreement.confused)),
            calibration="unchecked" if self._progress.gold_needed else "checked",
            drift=self._progress.drift.reasons,
            warnings=self._progress.warnings,
        )
