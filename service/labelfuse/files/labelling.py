"""Runs a method on a file that has been read, whichever kind of question it asks."""

from dataclasses import dataclass

import numpy as np

from labelfuse.errors import LabelfuseError, listing
from labelfuse.files import ranking
from labelfuse.files.arrays import Arrays
from labelfuse.files.gold import unstated_gold_hint
from labelfuse.files.options import Kind, Note
from labelfuse.files.output import Results, label_results, tag_results
from labelfuse.files.project_labels import label_projects
from labelfuse.files.reading import Reading
from labelfuse.methods import Method
from labelfuse_models import ratings, tags
from labelfuse_models.answers import Answers
from labelfuse_models.data import Annotations, Dataset, Floats, Picked
from labelfuse_models.methods.auto import gold_needed
from labelfuse_models.model import Device, Training
from labelfuse_models.offline import label_all
from labelfuse_models.picking import random_gold, unstated_gold

METHODS = {
    Kind.CLASS: [method.value for method in Method],
    Kind.RATING: ["auto", "mean"],
    Kind.TAGS: ["auto", "majority"],
    Kind.COMPARISON: ["auto", "majority"],
}

_LEARNING_FROM_GOLD = (Method.AUTO, Method.DAWID_SKENE, Method.SUPERLA)


def check_method(method: str, kind: Kind) -> None:
    if method not in METHODS[kind]:
        raise LabelfuseError(
            f"there is no method {method!r} for the kind {kind}, only {listing(METHODS[kind])}"
        )


@dataclass(frozen=True)
class Labeller:
    method: str
    training: Training
    device: Device
    note: Note
    """Is told what a reader of the results must know."""
    remark: Note = lambda _: None
    """Is told how the labelling went."""
    as_pairs: bool = False
    """Of comparisons, give each task's winner in place of the ranking."""

    def __call__(self, read: Reading | Dataset) -> Results:
        if isinstance(read, Dataset):
            return self._classes(read)
        if read.projects:
            return label_projects(read, self.method, self.training, self.device, self.remark)
        if read.kind is Kind.CLASS:
            return self._classes(read.history())
        if read.kind is Kind.TAGS and not read.classes:
            raise LabelfuseError("nobody chose any option; name the options with --class")
        arrays = Arrays.of(read)
        if read.scale:
            results = self._ratings(arrays, read.scale)
        elif read.kind is Kind.TAGS:
            results = tag_results(arrays.tasks, self._tags(read, arrays))
        elif self.as_pairs:
            results = ranking.preferences(arrays, read.texts, self._fitting, self.note)
        else:
            results = ranking.ranked(arrays, self._fitting, self.note)
        self._tell(
            arrays.answers, len(arrays.gold), int((arrays.gold.picked == Picked.UNSTATED).sum())
        )
        return results

    @property
    def _fitting(self) -> Training | None:
        return self.training if self.method == Method.AUTO else None

    def _classes(self, history: Dataset) -> Results:
        probabilities = label_all(self.method, history, self.training, self.device)
        results = label_results(history, probabilities, self.remark)
        at_random, unstated = (int(one(history).sum()) for one in (random_gold, unstated_gold))
        self._tell(history.annotations, int(history.has_gold.sum()), unstated)
        chosen = int(history.has_gold.sum()) - at_random - unstated
        if chosen and self.method in _LEARNING_FROM_GOLD:
            self.remark(f"{chosen} gold tasks were chosen, so they check nothing")
        if self._fitting and (needed := gold_needed(at_random)) and not unstated:
            self.remark(
                "the probabilities are unchecked, since a crowd can be wrong together; to check "
                f"them, give --gold the true labels of {needed} more tasks, picked at random"
            )
        return results

    def _ratings(self, arrays: Arrays, scale: ratings.Scale) -> Results:
        answers, gold = arrays.answers, arrays.gold
        model = ratings.fit(answers, gold, scale, self.training) if self._fitting else None
        rows = ratings.load(model, scale)(answers)
        if model:
            rows[gold.task, 0], rows[gold.task, 1] = gold.value, 0
        low, high = ratings.interval(rows, scale)
        return Results({"task": arrays.tasks}, {"label": rows[:, 0], "low": low, "high": high})

    def _tags(self, read: Reading, arrays: Arrays) -> dict[str, Floats]:
        """A method for classes takes each tag as a question of its own, with no or yes."""
        answers, gold, names = arrays.answers, arrays.gold, tuple(sorted(read.classes))
        if self.method not in METHODS[Kind.TAGS]:
            ends = np.linspace(0, 1, len(names) + 1).tolist()
            parts = map(self.training.between, ends, ends[1:])
            return {
                name: label_all(self.method, read.of_option(at).history(), part, self.device)[:, 1]
                for (at, name), part in zip(enumerate(read.classes), parts, strict=True)
            }
        if self._fitting:
            chances = tags.load(tags.fit(answers, gold, names, self.training), names)(answers)
            chances[gold.task] = gold.value
        else:
            chances = tags.vote(answers)
        return dict(zip(names, chances.T, strict=True))

    def _tell(self, given: Answers | Annotations, n_gold: int, unstated: int) -> None:
        self.remark(
            f"labelled {given.n_tasks} tasks with {self.method}, from {len(given)} annotations "
            f"by {len(given.annotators)} annotators and {n_gold} gold"
        )
        if unstated and self.method in _LEARNING_FROM_GOLD:
            self.remark(unstated_gold_hint(unstated))
