"""Scores a stored check against the gold that its tasks have now."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.campaign.ledger import Draw
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import listing
from labelfuse.features.spot_checks.classes import CheckedClasses
from labelfuse.features.spot_checks.store import Design
from labelfuse.projects.store import Project
from labelfuse_models.core.data import places_in
from labelfuse_models.spot_checks import Strata
from labelfuse_models.spot_checks.scoring import Scoring, judging
from labelfuse_models.spot_checks.turns import reached


class AnsweredCheck:
    """A check in the classes that its labels had, with the answers that count so far."""

    def __init__(self, project: Project, design: Design, sample: Sequence[Draw]) -> None:
        self._project, self._design, self._sample = project, design, sample
        kind = project.question_kind
        self._answers = [kind.decode_label(one.gold, as_given=True) for one in sample]
        named = (kind.classes_in(one) for one in self._answers if one is not None)
        self.classes = CheckedClasses(project, design, chain(*named))
        self._reached = _reached(design, sample)
        self._answers[self._reached :] = [None] * (len(sample) - self._reached)
        self.counted = sum(one is not None for one in self._answers)

    def scoring(self, connection: Connection) -> Scoring:
        design, names, meaning = self._design, self.classes.names, self.classes.meaning
        kind = judging(type(self._project.question_kind), names, design.tolerance)
        answered = [one.task for one in self._sample if one.task and one.gold and kind.reads_texts]
        texts = tasks.texts(connection, self._project.id, answered) if answered else {}

        def stored(label: Any) -> Any:
            return None if label is None else kind.encode_label(kind.with_classes(label, meaning))

        def given(one: Draw) -> Any:
            label = stored(design.given[one.position or 0]) if design.given else None
            return kind.in_text(label, texts.get(one.task or ""))

        meant, label, known = list(map(meaning, design.classes)), design.label, Counter[str]()
        for name, count in zip(meant, design.known_tags or design.known, strict=False):
            known[name] += count
        if kind.labels_are_classes:
            label = places_in(names, meant)[label].tolist()
        return Scoring(
            kind,
            Strata(*map(np.array, (label, design.size, design.pool, design.confidence))),
            np.array([one.stratum for one in self._sample], np.intp),
            list(zip(map(given, self._sample), map(stored, self._answers), strict=True)),
            known,
            sum(design.known),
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
