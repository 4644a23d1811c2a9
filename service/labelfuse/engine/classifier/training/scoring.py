"""A new classifier's held-out scores, its gate, and the weight of its evidence."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.projects.store import Project
from labelfuse_models.core.data import NO_CLASS, Floats, Indices
from labelfuse_models.core.metrics import score_text
from labelfuse_models.text import evidence
from labelfuse_models.text.card import KIND, Card
from labelfuse_models.text.examples import Examples
from labelfuse_models.training import gate
from labelfuse_models.training.holdout import Verdict, why_worse

MOST_RETRIED = 200

ScoresAndObjection = tuple[dict[str, float] | None, str | None]


@dataclass(frozen=True)
class ClassTrial:
    """What the job asks about a new classifier. `ValuedTrial` answers for the other kinds."""

    project: Project
    examples: Examples
    card: Card
    unbiased: Floats
    """A row per example, with zeros where no model left it out."""

    def finished_card(self) -> Card:
        weight = evidence_weight(self.examples, self.unbiased, self.card.class_prior)
        return replace(self.card, voice_weight=weight)

    def verdict(self, held_out: Indices, live: Classifiers) -> ScoresAndObjection:
        found = judge(self.examples, held_out, self.unbiased[held_out], self.project, live)
        return asdict(found.scores) if found.scores else None, found.held_back

    def why_constant(
        self, held_out: Indices, trained: Indices, classify: Callable[[list[str]], Floats]
    ) -> str | None:
        return why_constant(self.examples, held_out, trained, self.unbiased, classify)


def judge(
    examples: Examples, rows: Indices, opinions: Floats, project: Project, live: Classifiers
) -> Verdict:
    """Score the opinions of these held-out rows, and compare them with the live classifier's."""
    decided = examples.reference[rows] != NO_CLASS
    rows, opinions = rows[decided], opinions[decided]
    if not len(rows):
        return Verdict(None, None)
    scores = score_text(opinions, examples.reference[rows])
    if (version := project.live_models.get(KIND)) is None:
        return Verdict(scores, None)
    try:
        card = live.card(project, version)
        fair = ~card.has_trained_on(examples.tasks_at(rows))
        if not fair.any():
            return Verdict(scores, None)
        theirs = live.predict(project, version, examples.texts_at(rows[fair]))
    except UnusableModel:
        return Verdict(scores, None)  # a damaged model is no rival
    theirs = evidence.over_classes(theirs, card.classes, examples.classes)
    truth = examples.reference[rows[fair]]
    return Verdict(scores, why_worse(opinions[fair], theirs, truth, tasks="tasks"))


def why_constant(
    examples: Examples,
    held_out: Indices,
    trained: Indices,
    opinions: Floats,
    classify: Callable[[list[str]], Floats],
) -> str | None:
    """Where few texts are held out, a classifier must at least have learned those it trained on."""
    class_prior = examples.targets[trained].mean(axis=0)
    some_trained = trained[:: max(len(trained) // MOST_RETRIED, 1)]
    for rows, tasks in ((held_out, "held-out tasks"), (some_trained, "of its training tasks")):
        rows = rows[examples.reference[rows] != NO_CLASS]
        if len(rows) >= gate.LEAST_TASKS:
            is_held_out = rows[0] in held_out
            said = opinions[rows] if is_held_out else classify(examples.texts_at(rows))
            return gate.why_constant(said, examples.reference[rows], class_prior, tasks=tasks)
    return None


def evidence_weight(examples: Examples, opinions: Floats, class_prior: Floats) -> float:
    """`opinions` has a row per example, with zeros where no model left it out."""
    rows = np.flatnonzero(opinions.any(axis=1) & (examples.from_the_rest != NO_CLASS))
    from_text = evidence.log_likelihood_ratio(opinions[rows], class_prior)
    return evidence.fit_weight(examples.from_one[rows], from_text, examples.from_the_rest[rows])
