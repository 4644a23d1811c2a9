"""The texts and labels of a project of tags or ratings, for the classifier to learn."""

from collections.abc import Mapping

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Annotations, Dataset, Floats
from labelfuse_models.core.model import Predictor
from labelfuse_models.kinds.ratings.kind import Rating
from labelfuse_models.kinds.tags.kind import Tags
from labelfuse_models.text.examples import Examples, labelled_rows
from labelfuse_models.text.heads import RatingHead


def gather_values(
    kind: Rating | Tags,
    history: Dataset,
    texts: Mapping[str, tuple[str, int]],
    *,
    labelling: Predictor,
    auto: Predictor,
    hard: bool,
    seed: int,
) -> Examples:
    """As `examples.gather` does for classes."""
    rows, given, truths = labelled_rows(history, texts), history.annotations, kind.truths(history)

    def with_gold(predictor: Predictor, annotations: Annotations) -> Floats:
        estimates = predictor(annotations, counts_in(history))
        estimates[truths.task] = kind.certain_of(truths.value)
        return estimates[rows]

    targets = with_gold(labelling, given)
    if hard:
        targets = kind.certain_of(kind.best(targets)[0])
    if isinstance(kind, Rating):
        head = RatingHead.over(kind.scale)
        names, targets = tuple(f"{one:.15g}" for one in head.points), head.targets(targets)
    else:
        names = kind.classes

    # One annotation needs something independent to be judged by.
    can_spare_one = given.per_task + selection.random_gold(history) > 1
    shown = given.random_arrival(np.random.default_rng(seed)) == 0
    from_the_rest = with_gold(auto, given.where(~shown))
    from_the_rest[~can_spare_one[rows]] = np.nan
    tasks = [history.tasks[row] for row in rows.tolist()]
    return Examples(
        classes=names,
        tasks=tasks,
        texts=[texts[task][0] for task in tasks],
        targets=targets,
        reference=with_gold(auto, given),
        from_one=auto(given.where(shown), counts_in(history))[rows],
        from_the_rest=from_the_rest,
        has_gold=history.has_gold[rows],
        per_task=given.per_task[rows],
        revisions=np.array([texts[task][1] for task in tasks]),
    )
