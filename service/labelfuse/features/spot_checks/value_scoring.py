"""Scores a check of ratings, tags or comparisons, whose design lists the sampled labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelfuse.features.spot_checks.schemas import ClassFindings
from labelfuse.features.spot_checks.scoring import Scoring
from labelfuse.features.spot_checks.store import Design, Sampled
from labelfuse.projects.store import Project
from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS, Indices, Mask
from labelfuse_models.spot_checks import Estimate, values

_RIGHT, _WRONG = 0, 1


def scoring_of(project: Project, design: Design, sample: Sequence[Sampled]) -> Scoring:
    return (Scoring if project.question_kind.labels_are_classes else ValueScoring)(
        project, design, sample
    )


class ValueScoring(Scoring):
    """For the accuracy, all labels count as one class and a wrong one's truth as another."""

    def _compare(self, answers: list[Any]) -> tuple[Indices, Indices, Indices]:
        design = self._design
        self._answers, self._given = answers, [design.given[one.position] for one in self._sample]
        truth = [
            NO_CLASS if answer is None else _RIGHT if self._is_right(label, answer) else _WRONG
            for label, answer in zip(self._given, answers, strict=True)
        ]
        known = np.array([sum(design.known), 0])
        return np.full(len(design.size), _RIGHT), known, np.array(truth, np.intp)

    def _is_right(self, label: Any, answer: Any) -> bool:
        if self._design.tolerance is not None:
            return bool(abs(label - answer) <= self._design.tolerance * (1 + 1e-9))
        if isinstance(label, list):
            return self._meant(label) == self._meant(answer)
        return bool(label == answer)

    def _meant(self, tags: list[str]) -> set[str]:
        return set(map(self.classes.meaning, tags))

    def overall(self) -> tuple[Estimate, dict[str, ClassFindings]]:
        found = spot_checks.estimate(self._strata, self._stratum, self._truth, known=self._known)
        if not self._classes:
            return found.accuracy, {}
        by_tag = values.by_tag(
            *(self._strata, self._stratum[self._counted], *self._tag_tables()),
            known=self._known_tags(),
            n_known=int(self._known.sum()),
        )
        return found.accuracy, {
            name: ClassFindings(share=share, precision=precision, recall=recall)
            for name, share, precision, recall in zip(self._classes, *by_tag, strict=True)
        }

    def measures(self) -> dict[str, Estimate]:
        stratum = self._stratum[self._counted]
        if self._classes:
            given, truth = self._tag_tables()
            return values.micro_f1(self._strata, stratum, given, truth, known=self._known_tags())
        if self._design.tolerance is None:
            return {}
        error = np.array([self._given[at] - self._answers[at] for at in self._counted])
        return values.rating_errors(self._strata, stratum, error, n_known=int(self._known.sum()))

    @property
    def _counted(self) -> list[int]:
        return list(np.flatnonzero(self._truth != NO_CLASS).tolist())

    def _tag_tables(self) -> tuple[Mask, Mask]:
        def table(labels: list[Any]) -> Mask:
            sets = [self._meant(labels[at]) for at in self._counted]
            cells = [[name in one for name in self._classes] for one in sets]
            return np.array(cells, np.bool_).reshape(-1, len(self._classes))

        return table(self._given), table(self._answers)

    def _known_tags(self) -> Indices:
        counts = np.bincount(self._column, self._design.known_tags, len(self._classes))
        return np.asarray(np.minimum(counts, self._known.sum()), np.intp)
