"""What a kind of question decides if it offers a text classifier.

A *table* has the network's probabilities, with a row for each text and a column for each output.
*Estimates* are the kind's own. A *reference* is what the network is scored against.
"""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core import metrics
from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.significance import LEAST_TASKS, is_clearly_smaller
from labelfuse_models.kinds.protocol import QuestionKind

References = NDArray[Any]

WEIGHTS = np.linspace(0.1, 1, 10)


@dataclass(frozen=True)
class Head(ABC):
    """Reads one network's outputs as answers to the question as it is asked now."""

    kind: QuestionKind
    outputs: tuple[str, ...]
    prior: Floats
    """The mean of the training labels, by output."""
    spread_factor: float = 1.0

    multi_label: ClassVar[bool] = False
    """Whether each output is a yes or a no of its own."""
    starts_from_prior: ClassVar[bool] = True
    """Whether training begins with the outputs at the mean label."""
    trusts_lone_answers: ClassVar[bool] = False
    """Whether a task's only answer may be the reference when the weight is fitted."""

    @classmethod
    def untrained(cls, kind: QuestionKind) -> Self:
        outputs = cls.outputs_for(kind)
        return cls(kind, outputs, np.full(len(outputs), 1 / len(outputs)))

    @classmethod
    def outputs_for(cls, kind: QuestionKind) -> tuple[str, ...]:
        return kind.question.classes

    # What the network learns from.

    def hardened(self, estimates: Floats, random: np.random.Generator) -> Floats:
        """Leave no doubt of each task's label."""
        return self.kind.certain_of(self.kind.best(estimates)[0])

    def targets(self, estimates: Floats) -> Floats:
        """Give the table that a perfect network would."""
        return estimates

    # What it says.

    @abstractmethod
    def estimates(self, table: Floats) -> Floats: ...

    @abstractmethod
    def join(self, crowd: Floats, predicted: Floats, weight: Floats) -> Floats:
        """Add the network's estimates to the crowd's, with a weight for each task."""

    # How it is judged, on texts that it did not train on.

    @abstractmethod
    def references(self, estimates: Floats, is_known: Mask) -> References: ...

    @abstractmethod
    def can_judge(self, references: References) -> Mask: ...

    def calibrated(self, table: Floats, references: References) -> Self:
        return self

    @abstractmethod
    def fit_weight(self, from_one: Floats, predicted: Floats, references: References) -> float:
        """Say how far the network should count beside the estimates from one annotation."""

    @abstractmethod
    def scores(self, predicted: Floats, references: References) -> dict[str, float]: ...

    @abstractmethod
    def why_no_better(self, ours: Floats, constant: Floats, references: References) -> str | None:
        """Give both figures, unless our estimates clearly beat those that ignore the text."""

    @abstractmethod
    def why_worse(self, ours: Floats, live: Floats, references: References) -> str | None: ...


class WithClassifier(QuestionKind):
    """A kind of question that a text classifier can learn."""

    head: ClassVar[type[Head]]
    job_kinds: ClassVar[tuple[str, ...]] = (*QuestionKind.job_kinds, "bert")


class SquaredErrorHead(Head):
    """A head that is judged by its distance from the crowd's estimates."""

    @abstractmethod
    def squared_errors(self, estimates: Floats, references: References) -> Floats: ...

    def references(self, estimates: Floats, is_known: Mask) -> References:
        return np.where(is_known[:, None], estimates, np.nan)

    def can_judge(self, references: References) -> Mask:
        return np.asarray(~np.isnan(references[:, 0]))

    def fit_weight(self, from_one: Floats, predicted: Floats, references: References) -> float:
        """The network has no say until these tasks show a gain."""
        if len(predicted) < LEAST_TASKS:
            return 0.0

        def errors(said: Floats, weight: float) -> Floats:
            joined = self.join(from_one, said, np.full(len(said), weight))
            return self.squared_errors(joined, references)

        best = min(WEIGHTS.tolist(), key=lambda weight: errors(predicted, weight).mean())
        # Any noise softens a lone answer, so it must also beat the predictions for other texts.
        shuffled = np.random.default_rng(0).permutation(predicted)
        rivals = (errors(predicted, 0), errors(shuffled, best))
        helps = all(is_clearly_smaller(errors(predicted, best), one) for one in rivals)
        return float(best) if helps else 0.0

    def scores(self, predicted: Floats, references: References) -> dict[str, float]:
        kind = self.kind
        values, truth = kind.best(predicted)[0], kind.best(references)[0]
        losses = -np.log(np.maximum(kind.chance_of(predicted, truth), metrics.LOG_LOSS_FLOOR))
        right = kind.is_right(values, truth).astype(np.float64)
        usual = metrics.summary(right, kind.chance_of(predicted, values), losses)
        return asdict(usual) | kind.further_scores(predicted, truth)

    def why_no_better(self, ours: Floats, constant: Floats, references: References) -> str | None:
        errors = [self.squared_errors(one, references) for one in (ours, constant)]
        return None if is_clearly_smaller(*errors) else f"{_rmse(*errors)} for the mean label"

    def why_worse(self, ours: Floats, live: Floats, references: References) -> str | None:
        errors = [self.squared_errors(one, references) for one in (ours, live)]
        if not is_clearly_smaller(*reversed(errors)):
            return None
        return f"on {len(ours)} held-out tasks {_rmse(*errors)} for the live model"


def _rmse(ours: Floats, theirs: Floats) -> str:
    return f"its RMSE is {ours.mean() ** 0.5:.3g}, against {theirs.mean() ** 0.5:.3g}"
