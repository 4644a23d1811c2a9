"""Scores a check of labels that are not classes, whose design lists the sampled labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.campaign.ledger import Draw
from labelfuse.engine.tasks import store as tasks
from labelfuse.features.spot_checks.schemas import ClassFindings
from labelfuse.features.spot_checks.scoring import Scoring
from labelfuse.features.spot_checks.store import Design
from labelfuse.projects.store import Project
from labelfuse_models import spot_checks
from labelfuse_models.core.data import Indices
from labelfuse_models.kinds.question import Question
from labelfuse_models.spot_checks import Estimate
from labelfuse_models.spot_checks.other_kinds import (
    RIGHT,
    SampledLabels,
    TagSet,
)
from labelfuse_models.spot_checks.parts import SampledParts


def scoring_of(
    connection: Connection, project: Project, design: Design, sample: Sequence[Draw]
) -> Scoring:
    kind = project.question_kind
    if not kind.has_parts:
        return (Scoring if kind.labels_are_classes else ValueScoring)(project, design, sample)
    names = [one.task for one in sample if one.task and one.gold and kind.reads_texts]
    return PartScoring(project, design, sample, tasks.texts(connection, project.id, names))


class ValueScoring(Scoring):
    def _compare(self, answers: list[Any]) -> tuple[Indices, Indices, Indices]:
        design, n_known = self._design, sum(self._design.known)
        known_tags = np.bincount(self._column, design.known_tags, len(self._classes))
        given = [design.given[one.position or 0] for one in self._sample]
        self._labels = self._sampled(given, answers, known_tags.astype(np.intp), n_known)
        return np.full(len(design.size), RIGHT), np.array([n_known, 0]), self._labels.verdicts()

    def _sampled(
        self, given: list[Any], answers: list[Any], known: Indices, n_known: int
    ) -> SampledLabels | SampledParts:
        ours, theirs = (list(map(self._meant, one)) for one in (given, answers))
        tolerance, known = self._design.tolerance, np.minimum(known, n_known)
        return SampledLabels(ours, theirs, tolerance, self._classes, known, n_known)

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


class PartScoring(ValueScoring):
    def __init__(
        self,
        project: Project,
        design: Design,
        sample: Sequence[Draw],
        texts: Mapping[str, str | None],
    ) -> None:
        self._kind, self._texts = type(project.question_kind), texts
        super().__init__(project, design, sample)

    def _sampled(
        self, given: list[Any], answers: list[Any], known: Indices, n_known: int
    ) -> SampledParts:
        kind = self._kind(Question(self._classes))

        def stored(label: Any) -> Any:
            return kind.encode_label(kind.with_classes(label, self.classes.meaning))

        texts = (self._texts.get(one.task or "") for one in self._sample)
        ours = list(map(kind.in_text, map(stored, given), texts))
        theirs = [None if one is None else stored(one) for one in answers]
        return SampledParts(kind, ours, theirs, known, n_known)
