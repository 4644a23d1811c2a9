"""From a model's probabilities to the labels that users read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

import numpy as np

from labelfuse.engine.classifier.evidence import ClassifierEvidence
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.model_versions.live_models import LiveModel
from labelfuse.engine.tasks.datasets import assemble
from labelfuse.engine.tasks.kept_store import Kept
from labelfuse.engine.tasks.states import TaskStates
from labelfuse.projects.store import Project
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Dataset, Floats, Indices, Mask
from labelfuse_models.core.selection import gold_needed
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, STATUSES
from labelfuse_models.kinds.protocol import Decisions
from labelfuse_models.text.card import KIND

_FROM_TEXT_ALONE = {"method": KIND, "calibration": "unchecked", "gold_needed": None}
_FROM_GOLD = {"method": "gold", "calibration": "checked", "model_version": None}


@dataclass(frozen=True)
class LabelledTasks:
    """Some tasks as they were at one moment, and the model that answers them."""

    project: Project
    dataset: Dataset
    method: str
    model: LiveModel
    counts: CountsSource
    states: TaskStates
    """As they were read, with the votes of excluded annotators."""
    classifier: ClassifierEvidence | None = None
    kept: Mapping[str, Kept] = field(default_factory=dict)
    """The labels that `keep_done` holds, and the tasks that a person has reopened."""

    @classmethod
    def of(
        cls,
        project: Project,
        states: TaskStates,
        method: str,
        model: LiveModel,
        counts: CountsSource,
    ) -> Self:
        dataset = assemble(project, [states.votes], states.gold, pairs=states.pairs)
        dataset = project.question_kind.with_texts(dataset, states.texts)
        return cls(project, dataset, method, model, counts, states)

    @cached_property
    def from_annotations(self) -> Floats:
        return self.model.predictor(self.dataset.annotations, self.counts)

    @property
    def probabilities(self) -> Floats:
        if self.classifier is None:
            return self.from_annotations
        return self.classifier.evidence.join(
            self.from_annotations, self.dataset.annotations.per_task
        )

    @property
    def has_evidence(self) -> Mask:
        """Whether each task's label rests on an annotation or its text, and is not a mere guess."""
        by_text = self.classifier.evidence.has_prediction if self.classifier else False
        return np.asarray((self.dataset.annotations.per_task > 0) | by_text)

    @property
    def excluded_per_task(self) -> Indices:
        """Annotations by excluded people, which were bought and do not count."""
        project, counts = self.project, Counter[str]()
        if project.excluded:
            names = sorted({vote[1] for vote in self.states.votes} & project.excluded)
            people = set(compress(names, ~project.assumptions.are_machines(names)))
            counts.update(vote[0] for vote in self.states.votes if vote[1] in people)
        return np.array([counts[task] for task in self.dataset.tasks], np.intp)

    @cached_property
    def is_kept(self) -> Mask:
        names = {task for task, one in self.kept.items() if one.estimate is not None}
        return np.array([task in names for task in self.dataset.tasks], dtype=np.bool_)

    @cached_property
    def decisions_of_the_model(self) -> Decisions:
        """Neither gold nor kept labels count in these."""
        kind = self.project.question_kind
        return self._staying_done(kind.decide(self.dataset, self.probabilities, gold_wins=False))

    @cached_property
    def decisions(self) -> Decisions:
        kind, estimates = self.project.question_kind, self.probabilities
        if not self.kept:
            return self._staying_done(kind.decide(self.dataset, estimates, gold_wins=True))
        kept, estimates = [self.kept.get(task) for task in self.dataset.tasks], estimates.copy()
        estimates[self.is_kept] = kind.decode_estimates(
            [k.estimate for k in kept if k and k.estimate]
        )
        decided = self._staying_done(kind.decide(self.dataset, estimates, gold_wins=True))
        counts = zip(kept, self.dataset.annotations.per_task.tolist(), strict=True)
        is_reopened = np.array([bool(one and one.awaits_an_answer(count)) for one, count in counts])
        decided.status[is_reopened & ~decided.is_gold] = NEEDS_ANNOTATIONS
        decided.status[self.is_kept] = DONE
        return decided

    def _staying_done(self, decided: Decisions) -> Decisions:
        """A new model reopens a task only if it clearly doubts the label.

        New answers, a higher bar and a higher least number all have the task judged afresh.
        """
        rule, given = self.project.stop_rule, self.dataset.annotations
        if self.method != "auto" or not self.states.done:
            return decided
        for row, status in enumerate(decided.status.tolist()):
            if status == DONE or not (was := self.states.done.get(self.dataset.tasks[row])):
                continue
            people = given.people_per_task[row]
            if (
                was.bar >= rule.bar
                and was.annotations == people >= rule.least - (given.per_task[row] > people)
                and decided.confidence[row] >= rule.reopens_under
                and self.project.question_kind.are_alike(
                    self.project.question_kind.present_label(was.label), decided.label[row]
                )
            ):
                decided.status[row] = DONE
        return decided

    @cached_property
    def estimates(self) -> dict[str, Label]:
        """What the method makes of the annotations and text, whatever the gold."""
        return self._replies(self.decisions_of_the_model)

    def labels(self) -> dict[str, Label]:
        """The estimates, except that under `auto` gold wins, and then a kept label."""
        if self.method != "auto":
            return self.estimates
        replies = self._replies(self.decisions)
        for task, one in self.kept.items():
            if one.estimate and task in replies and replies[task]["method"] != "gold":
                replies[task] |= {"kept": True, "model_version": one.model_version}
                if one.model_version is None:  # no trained model has vouched for it
                    replies[task]["calibration"] = "unchecked"
        return replies

    def _replies(self, decided: Decisions) -> dict[str, Label]:
        # Only these methods fit their probabilities to gold.
        needed = gold_needed(self.model.gold_tasks) if self.method in ("auto", "superla") else None
        familiar, classifier = self.model.checked_classes, self.classifier
        has_prediction = (
            classifier.evidence.has_prediction if classifier else np.zeros_like(decided.status)
        )
        per_task = self.dataset.annotations.per_task
        columns = (per_task, decided.is_tie, decided.status, decided.is_gold, has_prediction)
        described = self.project.question_kind.describe(self.dataset, decided)
        replies: dict[str, Any] = {}
        for task, answer, count, tie, status, is_gold, is_classified in zip(
            self.dataset.tasks, described, *(column.tolist() for column in columns), strict=True
        ):
            is_checked = needed == 0 and (familiar is None or answer["label"] in familiar)
            replies[task] = reply = {
                "task": task,
                **answer,
                "annotations": count,
                "method": self.method,
                "model_version": self.model.version,
                "tie": tie,
                "status": STATUSES[status],
                "calibration": "checked" if is_checked else "unchecked",
                "gold_needed": needed,
                "classifier_version": classifier.version if classifier and is_classified else None,
                "kept": False,
            }
            if is_classified and not count:
                reply |= _FROM_TEXT_ALONE | {"model_version": reply["classifier_version"]}
            if is_gold:
                reply |= _FROM_GOLD | {"classifier_version": None}
        return replies
