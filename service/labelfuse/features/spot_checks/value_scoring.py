"""Scores a check of ratings, tags or comparisons, whose design lists the sampled labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelfuse.engine.campaign.ledger import Draw
from labelfuse.features.spot_checks.schemas import ClassFindings
from labelfuse.features.spot_checks.scoring import Scoring
from labelfuse.features.spot_checks.store import Design
from labelfuse.projects.store import Project
from labelfuse_models import spot_checks
from labelfuse_models.core.data import Indices
from labelfuse_models.spot_checks import Estimate
from labelfuse_models.spot_checks.other_kinds import (
    RIGHT,
    SampledLabels,
    TagSet,
)


def scoring_of(project: Project, design: Design, sample: Sequence[Draw]) -> Scoring:
    return (Scoring if project.question_kind.labels_are_classes else ValueScoring)(
        project, design, sample
    )


class ValueScoring(Scoring):
    def _compare(self, answers: list[Any]) -> tuple[Indices, Indices, Indices]:
        design, n_known = self._design, sum(self._design.known)
        known_tags = np.bincount(self._column, design.known_tags, len(self._classes))
        self._labels = SampledLabels(
            [self._meant(design.given[one.position or 0]) for one in self._sample],
            list(map(self._meant, answers)),
            design.tolerance,
            self._classes,
            np.minimum(known_tags, n_known).astype(np.intp),
            n_known,
        )
        return np.full(len(design.size), RIGHT), np.array([n_known, 0]), self._labels.verdicts()

    def _meant(self, label: Any) -> Any:
        return TagSet(map(self.classes.meaning, label)) if isinstance(label, list) else label

    def overall(self) -> tuple[Estimate, dict[str, ClassFindings]]:
        found = spot_checks.estimate(self._strata, self._stratum, self._truth, known=self._known)
        by_tag = self._labels.by_tag(self._strata, self._stratum)
        return found.accuracy, {
            name: ClassFindings(share=share, precision=precision, recall=recall)
            for name, (share, precision, recall) in zip(self._classes, by_tag, strict=True)
        }

    def measures(self) -> dict[str, Estimate]:
        return self._labels.measures(self._strata, self._stratum)
