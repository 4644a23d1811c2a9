"""From the story's log odds to probabilities, by one regression on random gold.

With no gold it only damps them. Gold weighs a few scores, shifts each class, and lets each answer
of each annotator say something that the story missed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from labelfuse_models.core.data import Annotations, Floats, Indices, Mask, rows_at
from labelfuse_models.core.probability import normalise, softmax
from labelfuse_models.core.selection import GOLD_TO_CHECK
from labelfuse_models.kinds.classes.auto.regression import fit_softmax
from labelfuse_models.kinds.classes.auto.story import Story

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Network = Callable[[Annotations], Floats]

SCORES = {
    "people": (0.85, 0.5),
    "models": (0.85, 1.0),
    "votes": (0.2, 0.3),
    "bounded": (0.0, 0.5),
    "superla": (0.0, 0.3),
}
"""The mean and the standard deviation of each one's weight before gold. Stored weights are in this
order, so a change here needs a new model file format."""
SHARED_ERROR = 0.04
"""The share of tasks on which the whole crowd may be wrong, however well it agrees."""
CLASS_SPREAD, ANSWER_SPREAD = 0.6, 0.8
"""The standard deviations of the shifts before gold."""
GOLD_TO_OVERRULE = 10


def damping(given: Annotations, weight: Floats) -> Floats:
    """People err together, so n answers tell as much as the root of n. It is a column."""
    return np.maximum(np.bincount(given.task, weight, given.n_tasks), 1)[:, None] ** -0.5


def scores(
    given: Annotations,
    rows: Indices,
    weight: Floats,
    story: Story,
    skill: Floats | None,
    network: Network | None,
) -> list[Floats]:
    """Give the scores that gold weighs, each as (tasks, classes), in the order of `SCORES`.

    Models do not share the people's mistakes, so they are not damped along with them.
    """
    people, by_model = given, given.is_machine[given.annotator]
    models = of_models = superla = np.zeros((given.n_tasks, given.n_classes))
    if by_model.any():
        people, machines = given.people_and_machines()
        of_models = story.log_posterior(machines, rows, weight[by_model]) - story.log_class_prior
        models = of_models * damping(machines, weight[by_model])
    of_people = story.log_posterior(people, rows, weight[~by_model], skill)
    if network is not None:
        # It knows no weights, so it is heard as far as the task's answers count in full.
        share = np.bincount(given.task, weight, given.n_tasks) / np.maximum(given.per_task, 1)
        superla = network(given) * share[:, None]
    return [
        of_people * damping(people, weight[~by_model]),
        models,
        given.votes(weight) * damping(given, weight),
        np.log(softmax(of_people + of_models) + SHARED_ERROR / given.n_classes),
        superla,
    ]


class Examples(NamedTuple):
    scores: Floats
    """(examples, classes, scores)"""
    answers: "csr_array"
    """(examples, answers): each one's damped weight."""
    gold: Indices
    importance: Floats
    """The examples of one task add up to 1."""


@dataclass(frozen=True)
class Calibration:
    weights: Floats
    bias: Floats
    shifted_answers: Indices
    shifts: Floats
    """What each of those answers adds to each class."""
    is_examined: Mask
    """For each class, whether gold has shown enough of its votes to overrule unanimous ones."""

    @classmethod
    def default(cls, n_classes: int) -> Self:
        weights, none = np.array([mean for mean, _ in SCORES.values()]), np.empty(0, dtype=np.intp)
        return cls(
            weights,
            np.zeros(n_classes),
            none,
            np.empty((0, n_classes)),
            np.zeros(n_classes, np.bool_),
        )

    @classmethod
    def fit(cls, examples: Examples, answers: Indices, on_gold: Annotations) -> "Calibration":
        """`answers` names the columns of `examples.answers`."""
        _, n_classes, n_scores = examples.scores.shape
        table = examples.scores - examples.scores.mean(axis=1, keepdims=True)
        table, transposed = table.reshape(-1, n_scores), examples.answers.T.tocsr()
        default, sizes = cls.default(n_classes), [n_scores, n_classes, len(answers) * n_classes]
        # A handful of gold tasks is mostly luck, so the priors are narrower then.
        spread = np.repeat([0, CLASS_SPREAD, ANSWER_SPREAD], sizes)
        spread[:n_scores] = [one for _, one in SCORES.values()]
        spread *= min(examples.importance.sum() / GOLD_TO_CHECK, 1) ** 0.5

        is_examined = normalise(on_gold.votes()).sum(axis=0) >= GOLD_TO_OVERRULE

        def unpacked(point: Floats) -> "Calibration":
            weights, bias, shifts = np.split(point * spread, np.cumsum(sizes[:-1]))
            return cls(
                default.weights + weights, bias, answers, shifts.reshape(-1, n_classes), is_examined
            )

        def logits(point: Floats) -> Floats:
            one = unpacked(point)
            weighted = (table @ one.weights).reshape(-1, n_classes)
            return np.asarray(weighted + one.bias + examples.answers @ one.shifts)

        def gradient(residual: Floats) -> Floats:
            parts = [
                residual.ravel() @ table,
                residual.sum(axis=0),
                (transposed @ residual).ravel(),
            ]
            return np.asarray(np.concatenate(parts) * spread)

        point = fit_softmax(
            logits,
            gradient,
            examples.gold,
            row_weights=examples.importance,
            prior_mean=np.zeros(len(spread)),
            prior_precision=1.0,
            tolerance=1e-9,
        )
        return unpacked(point)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        return cls(*(arrays[one.name] for one in fields(cls)))

    def arrays(self) -> dict[str, Any]:
        return dict(vars(self))

    def logits(
        self, given: Annotations, weight: Floats, rows: Indices, scored: Sequence[Floats]
    ) -> Floats:
        """`rows` has the model's row for each of `given.annotators`."""
        logits: Floats = self.bias + sum(map(np.multiply, self.weights, scored))
        if len(self.shifts):

            def shifts(answers: Indices) -> Floats:
                who, label = np.divmod(answers, given.n_classes)
                return rows_at(
                    self.shifted_answers, self.shifts, rows[who] * given.n_classes + label
                )

            logits += given.summed(shifts, weight) * damping(given, weight)
        if self.is_examined.all():
            return logits
        # An unexamined label stays just ahead, so that its task asks for another answer.
        tasks = np.flatnonzero(given.per_task)
        label = given.label[given.starts[tasks]]
        is_held = (given.votes()[tasks, label] == given.per_task[tasks]) & ~self.is_examined[label]
        tasks, label = tasks[is_held], label[is_held]
        logits[tasks, label] = logits[tasks].max(axis=1) + 1e-3
        return logits
