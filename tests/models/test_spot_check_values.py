import numpy as np
import pytest

from labelfuse_models import spot_checks
from labelfuse_models.spot_checks import values

N_TASKS, DRAWS = 3_000, 200


def samples(confidence):
    group = np.zeros(N_TASKS, np.intp)
    return (
        spot_checks.draw(group, confidence, n_classes=1, size=200, seed=n) for n in range(DRAWS)
    )


def holds(found, truth):
    return found.low <= truth <= found.high


def test_intervals_of_rating_errors_hold_with_heavy_tails_and_useless_confidences():
    random = np.random.default_rng(0)
    error = 0.2 + random.laplace(0, 0.5, N_TASKS)
    true = {"mae": np.abs(error).mean(), "rmse": np.mean(error**2) ** 0.5, "bias": error.mean()}
    found = [
        values.rating_errors(one.strata, one.stratum, error[one.tasks], n_known=0)
        for one in samples(random.random(N_TASKS))
    ]
    for name, truth in true.items():
        assert 0.9 <= np.mean([holds(one[name], truth) for one in found]) < 1, name


@pytest.mark.thorough
def test_intervals_of_tags_hold():
    random = np.random.default_rng(0)
    truth = random.random((N_TASKS, 2)) < [0.4, 0.05]
    given = truth ^ (random.random(truth.shape) < np.where(truth, 0.3, 0.03))
    both, known, held = (given & truth).sum(axis=0), np.zeros(2, np.intp), []
    true = [*truth.mean(axis=0), *both / given.sum(axis=0), *both / truth.sum(axis=0)]
    true.append(2 * both.sum() / (given.sum() + truth.sum()))
    for one in samples(random.random(N_TASKS)):
        seen = (one.strata, one.stratum, given[one.tasks], truth[one.tasks])
        share, precision, recall = values.by_tag(*seen, known=known, n_known=0)
        counts = np.array([seen[2] & seen[3], *seen[2:]], np.float64)
        found = [*share, *precision, *recall, values.micro_f1(*seen[:2], counts, known=known)]
        held.append(list(map(holds, found, true)))
    assert np.mean(held, axis=0).min() >= 0.9
    assert np.mean(held) < 0.99
