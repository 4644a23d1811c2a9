"""The gate that ratings, tags and comparisons share, tried on ratings."""

import pytest

from labelfuse.kinds.columns import AnswerColumns
from labelfuse.kinds.rating import Rating
from labelfuse.kinds.valued_training import train_and_judge
from labelfuse_models import model_file
from labelfuse_models.data import Assumptions, Picked
from labelfuse_models.model import Training
from labelfuse_models.stopping import StopRule
from tests.support.kinds import crowd

SETTINGS = ((1, 5), 0.5, None, StopRule(0.9), Assumptions())
RATING, PEOPLE = Rating(*SETTINGS), crowd("rating")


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
    assert cause in held_back(RatesTooHigh(*SETTINGS), n_gold)
