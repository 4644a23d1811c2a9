"""The question "which of these two is better?".

A stored answer lists the left item, the right item and the winner. Gold and a task's own label
list only the winner, and a task whose pair is not known yet has an empty list.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, cast

import numpy as np
import orjson

from labelfuse_models.cells.reader import Note
from labelfuse_models.core import probability
from labelfuse_models.core.answers import Answers, Truths, Values
from labelfuse_models.core.counts import AnnotatorCounts
from labelfuse_models.core.data import Annotations, Dataset, Floats, Indices, Mask, positions
from labelfuse_models.core.model import Model, Training
from labelfuse_models.errors import Fault
from labelfuse_models.kinds import comparisons, tallies
from labelfuse_models.kinds.comparisons import FIRST, SECOND, TIE, Pairs, results
from labelfuse_models.kinds.comparisons.cells import WinnerReader
from labelfuse_models.kinds.flags import Flag
from labelfuse_models.kinds.protocol import Decisions, QuestionKind, Results
from labelfuse_models.kinds.sides import faults_in_sides, outcomes
from labelfuse_models.kinds.stored import PostedAnswer, as_stored, parse_all
from labelfuse_models.kinds.wording import Wording
from labelfuse_models.workforce.values import Coarsening

BORROWED = "\0"
"""It starts the items of other projects that a model has learned from. No user's item has it."""
_CERTAIN = np.eye(3)
_SIDES = ("the right item", "the left item")


@dataclass(frozen=True)
class _Compared(Annotations):
    """Annotations with the pair of each task, which a task has even before it is answered."""

    pairs: Pairs = field(kw_only=True)
    values: Values = field(kw_only=True)

    def take(self, tasks: Indices) -> Self:
        pairs = Pairs(self.pairs.items, self.pairs.first[tasks], self.pairs.second[tasks])
        return replace(super().take(tasks), pairs=pairs)


def pairs_of(given: Annotations) -> Pairs:
    return cast(_Compared, given).pairs


def outcomes_of(given: Annotations, tasks: Indices | slice) -> list[tuple[str, ...]]:
    """Give the labels that each of these tasks may have, which are none until its pair is known."""
    pairs = pairs_of(given)
    sides = zip(pairs.first[tasks].tolist(), pairs.second[tasks].tolist(), strict=True)
    return [outcomes(pairs.items[a], pairs.items[b]) if a >= 0 else () for a, b in sides]


class Comparison(QuestionKind):
    name = "comparison"
    cells = WinnerReader
    has_sides = True

    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]:
        yield from faults_in_sides(answers, "annotations", needed=True)
        yield from super().faults_in(answers)

    def why_invalid(self, label: Any) -> str | None:
        is_name = isinstance(label, str) and label.strip()
        return None if is_name else "must be the name of the winner, or 'tie'"

    def encode_label(self, label: Any) -> str:
        return as_stored([label])

    def _encode_answer(self, answer: Any, label: Any) -> str:
        return as_stored([answer.left, answer.right, label])

    def borrowed_label(self, stored: str, theirs: QuestionKind, project: str) -> str:
        """Hash the items' names, since another project's items are never the same as ours."""
        names = (hashlib.sha256(f"{project} {one}".encode()) for one in orjson.loads(stored))
        return as_stored([BORROWED + one.hexdigest()[:16] for one in names])

    def decode_label(self, stored: Any, *, as_given: bool = False) -> str | None:
        return None if stored in (None, "[]") else str(orjson.loads(stored)[-1])

    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]:
        left, right, _ = orjson.loads(row["label"]) if row["label"] else (None, None, None)
        return super().decode(row) | {"left": left, "right": right}

    def comparable(self, stored: Sequence[Any]) -> Floats:
        return tallies.numbered([one[-1] for one in parse_all(stored)])

    def with_pairs(self, dataset: Dataset, pairs: Mapping[str, str]) -> Dataset:
        given = dataset.annotations
        labels = parse_all(given.classes)
        # An answer names its pair too, so only tasks without one need the stored pair.
        answered = dict(zip(given.task.tolist(), given.label.tolist(), strict=True))
        sides = [
            labels[answered[at]][:2] if at in answered else orjson.loads(pairs.get(t, "[]"))
            for at, t in enumerate(dataset.tasks)
        ]
        items = tuple(sorted({item for pair in sides for item in pair}))
        at = positions(items)
        table = np.array([(at[one[0]], at[one[1]]) if one else (-1, -1) for one in sides], np.intp)
        table = np.sort(table.reshape(-1, 2), axis=1)
        values = np.array([_value(*one) if len(one) == 3 else (0, 0) for one in labels], np.intp)
        columns = {one.name: getattr(given, one.name) for one in fields(Annotations)}
        compared = _Compared(**columns, pairs=Pairs(items, *table.T), values=values.reshape(-1, 2))
        return Dataset(dataset.tasks, compared, dataset.gold, dataset.picked)

    def sides(self, given: Annotations) -> list[list[str]]:
        pairs = pairs_of(given)
        return [[pairs.items[at] for at in one.tolist()] for one in (pairs.first, pairs.second)]

    def values(self, given: Annotations) -> Values:
        return cast(_Compared, given).values

    def _true_values(self, dataset: Dataset, tasks: Indices) -> Values:
        given = dataset.annotations
        winners = [self.label_at(given, one) for one in dataset.gold[tasks].tolist()]
        named = zip(outcomes_of(given, tasks), winners, strict=True)
        found = [one.index(it) if it in one else TIE if one else FIRST for one, it in named]
        return np.array(found, np.intp)

    def paired_truths(self, dataset: Dataset) -> Truths:
        """Gold says nothing of the items until its task's pair is known."""
        truths = self.truths(dataset)
        return truths.where(pairs_of(dataset.annotations).first[truths.task] >= 0)

    def plain(self, answers: Answers) -> Floats:
        return comparisons.share(answers)

    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]:
        predict = comparisons.load(model)
        return lambda given: predict(self.answers(given), pairs_of(given))

    def fit(self, dataset: Dataset, training: Training) -> Model:
        given, truths = dataset.annotations, self.paired_truths(dataset)
        return comparisons.fit(self.answers(given), pairs_of(given), truths, training)

    def best(self, estimates: Floats) -> tuple[Values, Mask]:
        return probability.decide(estimates)

    def certain_of(self, truth: Values) -> Floats:
        return np.asarray(_CERTAIN[truth])

    def chance_of(self, estimates: Floats, values: Values) -> Floats:
        return np.asarray(estimates[np.arange(len(values)), values])

    def as_values(self, answers: Values) -> Values:
        return answers[:, 0]

    def as_seen(self, estimates: Floats, answers: Values) -> Floats:
        """Give the left item's chance, the right one's, and that of a tie."""
        return np.where(answers[:, 1:] == 1, estimates, estimates[:, [SECOND, FIRST, TIE]])

    def _vectors(self, given: Annotations) -> Floats:
        # The first item by name may tend to win, so every other task counts the other way round.
        outcomes = self.answers(given).value[:, 0]
        return self.as_seen(self.certain_of(outcomes), np.column_stack([outcomes, given.task % 2]))

    def habits(self, given: Annotations) -> list[str]:
        return [
            "ties" if outcome == TIE else _SIDES[(outcome == FIRST) == is_first_on_left]
            for outcome, is_first_on_left in self.values(given).tolist()
        ]

    def habit_flags(self, given: Annotations) -> Iterable[tuple[int, Flag]]:
        from labelfuse_models.kinds.comparisons.sides import side_flags

        outcome, is_first_on_left = self.answers(given).value.T
        return side_flags(
            given, np.where(outcome == TIE, TIE, (outcome == FIRST) != is_first_on_left)
        )

    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
        return comparisons.traits(model, annotators)

    def stored(self, values: Values, given: Annotations) -> list[str]:
        named = zip(outcomes_of(given, slice(None)), values.tolist(), strict=True)
        return [as_stored(one[outcome : outcome + 1]) for one, outcome in named]

    def coarsening(self, answers: Answers) -> Coarsening:
        return comparisons.coarsening(answers)

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        columns = (decisions.label, decisions.confidence, decisions.estimates)
        return [
            {
                "label": self.decode_label(label),
                "confidence": confidence,
                "probabilities": dict(zip(named, row, strict=False)),
            }
            for named, label, confidence, row in zip(
                outcomes_of(dataset.annotations, slice(None)),
                *(one.tolist() for one in columns),
                strict=True,
            )
        ]

    def results(self, dataset: Dataset, estimates: Floats, note: Note) -> Results:
        return results.preferences(dataset.tasks, pairs_of(dataset.annotations), estimates, note)

    def ranking(self, dataset: Dataset, model: Model | None, note: Note) -> Results:
        answers, pairs = self.answers(dataset.annotations), pairs_of(dataset.annotations)
        if model is None:
            return results.ranked(pairs, *results.shares_of_wins(answers, pairs), note)
        found = comparisons.rank(model, answers, pairs, self.paired_truths(dataset))
        return results.ranked(pairs, found.score, found.low, found.high, note)

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: AnnotatorCounts | None = None
    ) -> Floats:
        return comparisons.expected_gain(estimates, answers)

    @classmethod
    def detail_columns(cls, classes: Sequence[str]) -> dict[str, type]:
        return {"left": str, "right": str, "p_left": float, "p_right": float, "p_tie": float}

    @classmethod
    def details(cls, label: Mapping[str, Any]) -> list[Any]:
        chances = label["probabilities"]  # a task has no outcomes until its pair is known
        return [*list(chances)[:2], *chances.values()] or [None] * len(cls.detail_columns(()))

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        return super().decode_estimates(stored).reshape(-1, len(_CERTAIN))

    def wording(self) -> Wording:
        return Wording(
            "compared pairs",
            right_means="A pair counts as right if it has the expert's winner, or both say a tie.",
            matching="name the same winner {} of the time",
            caveats=["The figures are about each pair's winner, and not a ranking of the items."],
        )


def _value(left: str, right: str, winner: str) -> tuple[int, bool]:
    is_first_on_left = left < right
    if winner not in (left, right):
        return TIE, is_first_on_left
    return FIRST if (winner == left) == is_first_on_left else SECOND, is_first_on_left
