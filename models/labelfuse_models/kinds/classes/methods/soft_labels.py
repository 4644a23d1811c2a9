"""`soft` and `bayes`, from Wu et al., "Don't Waste a Single Annotation"."""

import numpy as np

from labelfuse_models.core.confidence import mean_distribution, stated_or_implied
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats

LEAST_SHARED_TASKS = 3


def soft(annotations: Annotations, _counts: CountsSource) -> Floats:
    """Take every annotator's stated confidence at its word."""
    return mean_distribution(annotations, stated_or_implied(annotations))


def bayes(annotations: Annotations, counts: CountsSource) -> Floats:
    """Calibrate stated confidence by how the annotator has agreed with others on that label."""
    known = counts(annotations.annotators)
    cell = (annotations.annotator, annotations.label)
    shared = (known["backed"] + known["alone"]).sum(axis=1)[annotations.annotator]
    others_did = known["given_by_others"][cell]
    no_other_did = shared - others_did

    # The letters are the paper's formulas: confidence, prior, hit rate and false-alarm rate.
    c = stated_or_implied(annotations)
    q = c / (c + (1 - c) * max(annotations.n_classes - 1, 1))
    h = known["backed"][cell] / np.maximum(others_did, 1)
    f = known["alone"][cell] / np.maximum(no_other_did, 1)
    evidence = h * q + f * (1 - q)

    usable = (np.minimum(others_did, no_other_did) >= LEAST_SHARED_TASKS) & (evidence > 0)
    return mean_distribution(annotations, np.divide(h * q, evidence, out=c.copy(), where=usable))
