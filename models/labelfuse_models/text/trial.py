"""A new classifier's held-out scores, its gate, and the weight of its evidence."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.significance import LEAST_TASKS
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.text.card import Card
from labelfuse_models.text.examples import Examples

MOST_RETRIED = 200

Classify = Callable[[list[str]], Floats]


class Trial:
    def __init__(
        self, kind: QuestionKind, examples: Examples, card: Card, unbiased: Floats
    ) -> None:
        """`unbiased` has outputs for each example, or zeros where no network left it out."""
        self._kind, self._examples, self._card = _as_it_was(kind, examples.classes), examples, card
        self._is_unbiased = is_unbiased = unbiased.any(axis=1)
        head = card.head(self._kind)
        self._head = head.calibrated(unbiased[is_unbiased], examples.reference[is_unbiased])
        self._predicted = self._head.estimates(unbiased)

    def finished_card(self) -> Card:
        examples, head = self._examples, self._head
        rows = self._is_unbiased & head.can_judge(examples.from_the_rest)
        weight = head.fit_weight(
            examples.from_one[rows], self._predicted[rows], examples.from_the_rest[rows]
        )
        return replace(self._card, weight=weight, spread_factor=head.spread_factor)

    def scores(self, held_out: Indices) -> dict[str, float] | None:
        if not len(rows := self._judged(held_out)):
            return None
        return self._head.scores(self._predicted[rows], self._examples.reference[rows])

    def why_constant(self, held_out: Indices, trained: Indices, classify: Classify) -> str | None:
        """Object to one that ignores the text. With few texts held out, try its training set."""
        examples, head = self._examples, self._head
        some_trained = trained[:: max(len(trained) // MOST_RETRIED, 1)]
        if len(rows := self._judged(held_out)) >= LEAST_TASKS:
            tasks, ours = "held-out tasks", self._predicted[rows]
        elif len(rows := self._judged(some_trained)) >= LEAST_TASKS:
            tasks, ours = "of its training tasks", head.estimates(classify(examples.texts_at(rows)))
        else:
            return None
        constant = head.estimates(np.tile(head.prior, (len(rows), 1)))
        figures = head.why_no_better(ours, constant, examples.reference[rows])
        return (
            figures and f"on {len(rows)} {tasks} it is no better than a constant answer: {figures}"
        )

    def why_worse(self, held_out: Indices, live: Card, classify: Classify) -> str | None:
        """Compare it with the live classifier, on the tasks that neither trained on."""
        examples, rows = self._examples, self._judged(held_out)
        if len(rows := rows[~live.has_trained_on(examples.tasks_at(rows))]) < LEAST_TASKS:
            return None
        theirs = live.head(self._kind).estimates(classify(examples.texts_at(rows)))
        return self._head.why_worse(self._predicted[rows], theirs, examples.reference[rows])

    def _judged(self, rows: Indices) -> Indices:
        return rows[self._head.can_judge(self._examples.reference[rows])]


def _as_it_was(kind: QuestionKind, classes: tuple[str, ...]) -> QuestionKind:
    """Undo what has been added, renamed or merged since the examples were gathered."""
    merged = kind.question.merged.items()
    earlier = {old: new for old, new in merged if new in classes and old not in classes}
    return type(kind)(replace(kind.question, names=(*classes, *earlier), merged=earlier))
