"""Turns a stored check, and the gold that its tasks have now, into findings."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from labelfuse.engine.campaign.ledger import Draw
from labelfuse.errors import listing
from labelfuse.features.spot_checks.classes import CheckedClasses
from labelfuse.features.spot_checks.schemas import ClassFindings, GroupFindings
from labelfuse.features.spot_checks.store import Design
from labelfuse.projects.store import Project
from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS, Indices, look_up, positions
from labelfuse_models.spot_checks import Estimate, Strata
from labelfuse_models.spot_checks.turns import reached


class Scoring:
    def __init__(self, project: Project, design: Design, sample: Sequence[Draw]) -> None:
        self._design, self._sample = design, sample
        answers = [project.question_kind.decode_label(one.gold, as_given=True) for one in sample]
        named = (project.question_kind.classes_in(one) for one in answers if one is not None)
        self.classes = CheckedClasses(project, design, chain(*named))
        self._classes = self.classes.names
        meant = list(map(self.classes.meaning, design.classes))
        self._column = look_up(meant, positions(self._classes), missing=NO_CLASS)
        self._reached = _reached(design, sample)
        answers[self._reached :] = [None] * (len(sample) - self._reached)
        label, self._known, self._truth = self._compare(answers)
        self._strata = Strata(label, *map(np.array, (design.size, design.pool, design.confidence)))
        self._stratum = np.array([one.stratum for one in sample], np.intp)

    def _compare(self, answers: list[Any]) -> tuple[Indices, Indices, Indices]:
        """Give each stratum's class, the gold labels by class, and each sampled task's truth."""
        known = np.bincount(self._column, self._design.known, len(self._classes)).astype(np.intp)
        meant = [one and self.classes.meaning(one) for one in answers]
        truth = look_up(meant, positions(self._classes), missing=NO_CLASS)
        return self._column[self._design.label], known, truth

    def measures(self) -> dict[str, Estimate]:
        return {}

    @property
    def counted(self) -> int:
        return int((self._truth != NO_CLASS).sum())

    def overall(self) -> tuple[Estimate, dict[str, ClassFindings]]:
        found = spot_checks.estimate(self._strata, self._stratum, self._truth, known=self._known)
        by_class = zip(self._classes, found.share, found.precision, found.recall, strict=True)
        return found.accuracy, {
            name: ClassFindings(share=share, precision=precision, recall=recall)
            for name, share, precision, recall in by_class
        }

    def by_group(self, group_of: Mapping[str, str | None]) -> list[GroupFindings]:
        """The groups with the most answers first."""
        values = [group_of.get(one.task or "") for one in self._sample]
        place = {value: index for index, value in enumerate(dict.fromkeys(values))}
        group = np.array([place[value] for value in values], np.intp)
        answered = np.bincount(group[self._truth != NO_CLASS], minlength=len(place)).tolist()
        accuracy = spot_checks.accuracy_by_group(
            self._strata, self._stratum, self._truth, group, len(place)
        )
        groups = (
            GroupFindings(value=value, answered=answered[index], accuracy=accuracy[index])
            for value, index in place.items()
        )
        return sorted(groups, key=lambda one: (-one.answered, one.value or ""))

    def size_for_width(self, width: float) -> int:
        return spot_checks.size_for_width_after(
            self._strata, self._stratum, self._truth, known=self._known, width=width
        )

    def warnings(self) -> Iterator[str]:
        size, counted = len(self._sample), self.counted
        if counted < size:
            yield (
                f"The check is not finished: {counted:,} of its {size:,} tasks count so far. "
                "The intervals narrow as the rest are answered."
            )
        if early := sum(one.gold is not None for one in self._sample[self._reached :]):
            yield (
                f"{early:,} tasks have gold that came out of turn, as when a dispute is settled. "
                "Each counts once the sample has been labelled in order as far as that task."
            )
        if skipped := self._reached - counted:
            yield (
                f"{skipped:,} tasks were passed over. If those are the hard ones, the labels look "
                "better than they are."
            )
        if deleted := self._design.drawn - size:
            yield f"{deleted:,} sampled tasks have been deleted, and do not count."
        if joined := self.classes.joined:
            yield (
                f"The classes {listing(joined)} were merged after these labels were made, and the "
                "answers do not tell them apart. Mixing them up does not count as an error."
            )


def _reached(design: Design, sample: Sequence[Draw]) -> int:
    """Gold from before the draw is no more a sign of progress than a settled dispute is."""
    had_gold = set(design.had_gold)
    is_sought = [bool(one.is_listed) or one.position in had_gold for one in sample]
    return reached(
        np.array([one.gold is not None for one in sample], np.bool_), np.array(is_sought, np.bool_)
    )
