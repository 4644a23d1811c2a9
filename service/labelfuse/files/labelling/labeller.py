"""Runs a method on a file that has been read, whichever kind of question it asks."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.interpreting.gold import unstated_gold_hint
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.labelling.datasets import dataset_of, kind_of
from labelfuse.files.labelling.project_labels import by_project, label_projects, tell_of_unchecked
from labelfuse.files.options import Note, kind_flag
from labelfuse.files.writing.output import stacked
from labelfuse.methods import Method
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.model import Device, Training
from labelfuse_models.core.selection import gold_needed, random_gold, unstated_gold
from labelfuse_models.kinds.protocol import ModelPredictor, QuestionKind, Results
from labelfuse_models.pools import borrowing

_LEARNING_FROM_GOLD = (Method.AUTO, Method.DAWID_SKENE, Method.SUPERLA)


def check_request(kind: type[QuestionKind], method: str, *, as_pairs: bool) -> None:
    if method not in kind.methods:
        known = listing(kind.methods)
        raise LabelfuseError(
            f"there is no method {method!r} for the kind {kind.name}, only {known}"
        )
    if as_pairs and not kind.has_sides:
        raise LabelfuseError(f"--pairs needs {kind_flag('has_sides')}")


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

    def __call__(self, read: Reading) -> Results:
        return self.prepared(read)()

    def prepared(self, read: Reading) -> Callable[[], Results]:
        """Only the arrays are kept, since a large file's rows would add to the fit's memory."""
        if read.projects and read.kind.labels_are_classes:
            how = (self.method, self.training, self.device, self.remark)
            return partial(label_projects, read, *how)
        if read.kind.least_classes and not read.classes:
            raise LabelfuseError("nobody chose any option; name the options with --class")
        if self.method not in (kind := kind_of(read)).methods:
            return partial(self._option_by_option, kind, read)
        prompts = read.texts if self.as_pairs else {}
        if read.projects:
            of_task = {it: prompts[task] for task, it in read.projects.items() if task in prompts}
            return partial(self._in_a_pool, kind, by_project(read), of_task)
        return partial(self._label, kind, dataset_of(read), prompts)

    def _in_a_pool(
        self,
        kind: QuestionKind,
        projects: Mapping[str, Dataset],
        prompts: Mapping[tuple[str, str], str],
    ) -> Results:
        """`prompts` go by project and task."""
        results, quiet = {}, replace(self, remark=lambda _: None)
        largest = sorted(
            projects, key=lambda n: (-projects[n].has_gold.sum(), -len(projects[n].annotations))
        )
        for name, dataset in projects.items():
            others = [one for one in largest if one != name and self.method == Method.AUTO]
            members = {one: (kind, projects[one]) for one in others[: borrowing.MOST_MEMBERS]}
            own = kind.with_pairs(dataset, {})
            taken = borrowing.borrowed(kind, own, members, self.training)
            whole = borrowing.joined(kind, [own, *taken.values()]) if taken else own
            its_prompts = {task: prompts.get((name, task), "") for task in own.tasks if prompts}
            results[name] = quiet._label(kind, own, its_prompts, whole)
            self.remark(
                f"{name}: labelled {len(own.tasks)} tasks, with {len(taken)} other projects"
            )
        tell_of_unchecked(projects, self.method, self.remark)
        return stacked(results, "project")

    def _label(
        self,
        kind: QuestionKind,
        dataset: Dataset,
        prompts: Mapping[str, str],
        trained_on: Dataset | None = None,
    ) -> Results:
        predictor = kind.trained_on(self.method, trained_on or dataset, self.training, self.device)
        if kind.has_sides and not self.as_pairs:
            results = kind.ranking(dataset, cast(ModelPredictor, predictor).model, self.note)
        else:
            estimates = predictor(dataset.annotations, counts_in(dataset))
            if self.method == Method.AUTO:
                estimates = kind.with_gold(dataset, estimates)
            results = kind.results(dataset, estimates, self.note if self.as_pairs else self.remark)
        if prompts:
            tasks = results["task"]
            results = {"task": tasks, "prompt": [prompts.get(it, "") for it in tasks]} | results
        self._tell(dataset)
        return results

    def _option_by_option(self, kind: QuestionKind, read: Reading) -> Results:
        """A method for classes takes each tag as a question of its own, with no or yes."""
        chances, size = defaultdict[str, dict[str, Floats]](dict), len(read.classes)
        for at, name in enumerate(read.classes):
            training = self.training.between(at / size, (at + 1) / size)
            for project, one in _datasets(option := read.of_option(at)).items():
                predictor = kind_of(option).trained_on(self.method, one, training, self.device)
                chances[project][name] = predictor(one.annotations, counts_in(one))[:, 1]
        results = {}
        for project, dataset in _datasets(read).items():
            self._tell(dataset)
            estimates = np.column_stack([chances[project][it] for it in kind.question.classes])
            results[project] = kind.results(dataset, estimates, self.remark)
        return stacked(results, "project") if read.projects else results[""]

    def _tell(self, dataset: Dataset) -> None:
        given, n_gold = dataset.annotations, int(dataset.has_gold.sum())
        at_random, unstated = (int(one(dataset).sum()) for one in (random_gold, unstated_gold))
        self.remark(
            f"labelled {given.n_tasks} tasks with {self.method}, from {len(given)} annotations "
            f"by {len(given.annotators)} annotators and {n_gold} gold"
        )
        if unstated and self.method in _LEARNING_FROM_GOLD:
            self.remark(unstated_gold_hint(unstated))
        if (chosen := n_gold - at_random - unstated) and self.method in _LEARNING_FROM_GOLD:
            self.remark(f"{chosen} gold tasks were chosen, so they check nothing")
        if self.method == Method.AUTO and (needed := gold_needed(at_random)) and not unstated:
            self.remark(
                "the probabilities are unchecked, since a crowd can be wrong together; to check "
                f"them, give --gold the true labels of {needed} more tasks, picked at random"
            )


def _datasets(read: Reading) -> dict[str, Dataset]:
    return by_project(read) if read.projects else {"": dataset_of(read)}
