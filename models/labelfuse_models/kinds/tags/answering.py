"""Answers tasks with a trained model of tags."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, look_up, places_in, positions
from labelfuse_models.core.model import Model
from labelfuse_models.kinds.tags import parameters
from labelfuse_models.kinds.tags.parameters import Annotators, Crowd, Tags
from labelfuse_models.kinds.tags.rivals import without_clashes
from labelfuse_models.kinds.tags.scoring import correct, score, uncorrected
from labelfuse_models.kinds.tags.tasks import BLOCK_CELLS, blocks
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import weighed

MOST_LOG_ODDS = 12.0
TRAITS = ("recall", "false_rate")


def load(model: Model | None, classes: tuple[str, ...]) -> Callable[[Answers], Floats]:
    """Return a function that gives each tag's probability: (tasks, `classes`).

    A tag is on when its probability is above 0.5. The vote decides a tag that the model was not
    trained on, and every tag if there is no model.
    """
    tag_table, crowd = np.array(parameters.usual_tags(len(classes))), Crowd()
    table, workforce = np.array(parameters.usual_annotators(1)), Workforce.stored_in(model)
    rivals = np.empty((0, 2), dtype=np.intp)
    names = model.annotators if model else ()
    new = np.arange(len(classes))
    if model:
        column = places_in(model.classes, classes)
        new = np.flatnonzero(column < 0)
        tag_table = np.where(column < 0, tag_table, model.arrays["tags"][:, column])
        crowd = Crowd(*model.arrays["crowd"].tolist())
        table = np.column_stack([model.arrays["annotators"], _newcomer(model)])
        rivals = places_in(classes, model.classes)[model.arrays["rivals"]]
        rivals = rivals[(rivals >= 0).all(axis=1)]
    tags, row = Tags(*tag_table), positions(names)
    has_gold = crowd != Crowd(lean=crowd.lean)

    def answer(answers: Answers, people: Annotators) -> Floats:
        scores = score(answers, people, tags, crowd.lean)
        odds = correct(scores, answers, people, tags, crowd) if has_gold else uncorrected(scores)
        if len(rivals):
            odds = without_clashes(odds, rivals)
        chance: Floats = expit(np.minimum(np.maximum(odds, -MOST_LOG_ODDS), MOST_LOG_ODDS))
        return chance

    def predict(answers: Answers) -> Floats:
        rows = look_up(answers.annotators, row, missing=-1)
        people, answers = Annotators(*table.take(rows, axis=1)), weighed(answers, workforce)
        if answers.value.size <= BLOCK_CELLS:
            return answer(answers, people)
        chance = np.empty((answers.n_tasks, len(classes)))
        for tasks, block in blocks(answers):
            chance[tasks] = answer(block, people)
        return chance

    if not model or not len(new):
        return predict
    untrained = load(None, tuple(classes[one] for one in new))

    def predict_with_new_tags(answers: Answers) -> Floats:
        chance = predict(answers)
        chance[:, new] = untrained(replace(answers, value=answers.value[:, new], suggested=None))
        return chance

    return predict_with_new_tags


def traits(model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
    """For each annotator, the shares of present tags (`recall`) and of absent ones (`false_rate`)
    that they give. Both are NaN for an annotator whom the model was not trained on.
    """
    return model.of_annotators(annotators, **{name: model.arrays[name] for name in TRAITS})


def _newcomer(model: Model) -> Floats:
    """The crowd's median habits, with a whole vote and no correction of their own."""
    median = Annotators(*np.median(model.arrays["annotators"], axis=1, keepdims=True))
    return np.array(
        median._replace(vote_weight=np.ones(1), shift=np.zeros(1), tick_shift=np.zeros(1))
    )
