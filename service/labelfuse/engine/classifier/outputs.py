"""From a classifier's outputs to a project's tags or ratings as they are now."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labelfuse.engine.tasks.datasets import assemble
from labelfuse.projects.store import Project
from labelfuse_models.core.data import Floats, positions
from labelfuse_models.text.card import Card
from labelfuse_models.text.heads import Head, RatingHead, TagHead


def head_of(project: Project, card: Card) -> Head:
    if card.question == "tags":
        return TagHead(_present_tags(project, card.classes, card.class_prior[None])[0])
    return RatingHead(np.array(card.classes, dtype=np.float64), card.spread_factor)


def estimates_of(project: Project, card: Card, table: Floats) -> Floats:
    if card.question == "tags":
        return _present_tags(project, card.classes, table)
    return head_of(project, card).estimates(table)


def described(project: Project, estimates: Floats) -> list[dict[str, Any]]:
    """Give each row's label, and how sure that is, as a read of a task would."""
    blank = assemble(project, [], dict.fromkeys(map(str, range(len(estimates)))))
    kind = project.question_kind
    return kind.describe(blank, kind.decide(blank, estimates, gold_wins=False))


def _present_tags(project: Project, known: Sequence[str], table: Floats) -> Floats:
    """A tag that was added since has no chance, and merged tags have their highest."""
    column = positions(sorted(project.classes))
    present = np.zeros((len(table), len(column)))
    for name, chances in zip(known, table.T, strict=True):
        at = column[project.merged_classes.get(name, name)]
        present[:, at] = np.maximum(present[:, at], chances)
    return present
