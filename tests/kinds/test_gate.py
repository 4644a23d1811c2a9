"""The gate that all kinds share, tried on ratings."""

import pytest

from harness.kinds import crowd
from labelfuse_models import model_file
from labelfuse_models.core.data import Picked
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.columns import AnswerColumns
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.ratings.kind import Rating
from labelfuse_models.training.holdout import train_candidate
from labelfuse_models.training.versions import examine

SETTINGS = Question(scale=(1, 5), tolerance=0.5)
RATING, PEOPLE = Rating(SETTINGS), crowd("rating")


def dataset(n_gold, shift=0):
    rows = [
        (one["task"], one["annotator"], RATING.encode_label(one["label"]), *[None] * 4)
        for one in PEOPLE.annotations
    ]
    gold = {
        one["task"]: RATING.encode_label(min(one["label"] + shift, 5))
        for one in PEOPLE.gold(n_gold)
    }
    return RATING.dataset(AnswerColumns([rows], gold, dict.fromkeys(gold, Picked.RANDOM), 7))


class RatesTooHigh(Rating):
    def fit(self, _dataset, training):
        return super().fit(dataset(150, shift=1), training)


def train_and_judge(kind, data, training, live):
    return examine(kind, "auto", train_candidate(kind, "auto", data, training), live, data)


def held_back(kind, n_gold):
    first = train_and_judge(RATING, dataset(n_gold), Training(), None)
    live = [model_file.parse(one) for one in (first["model"], first["twin"] or first["model"])]
    return train_and_judge(kind, dataset(n_gold), Training(), tuple(live))["held_back"]


@pytest.mark.parametrize("n_gold", [0, 150])
def test_an_equal_model_goes_live(n_gold):
    assert held_back(RATING, n_gold) is None


@pytest.mark.parametrize(
    ("n_gold", "cause"), [(150, "held-out gold tasks its accuracy"), (0, "it overturns")]
)
def test_a_worse_model_is_held_back_with_or_without_gold(n_gold, cause):
    assert cause in held_back(RatesTooHigh(SETTINGS), n_gold)
