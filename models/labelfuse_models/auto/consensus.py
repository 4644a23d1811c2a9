"""What the crowd's agreement alone says of each task, with no gold."""

from collections.abc import Callable

import numpy as np

from labelfuse_models.auto.confusion import Confusions
from labelfuse_models.blocks import Blocks
from labelfuse_models.data import Annotations, Floats, Table, sum_rows
from labelfuse_models.probability import normalise, softmax
from labelfuse_models.shortlists import Shortlists

Progress = Callable[[float], None]

EM_ITERATIONS = 15
VOTE_SHARE = 0.15

SUBTYPES = 5
SUBTYPE_ITERATIONS = 40
SUBTYPE_SEPARATION = 4
# The priors of Li, Rubinstein and Cohn: right and wrong pseudo-counts, and one per subtype.
RIGHT_PRIOR, WRONG_PRIOR, SUBTYPE_PRIOR = 4, 1, 0.1


def consensus(annotations: Annotations, progress: Progress) -> Floats:
    """A distribution per task. Give it only tasks that have two or more annotations.

    With two classes, a few annotators who err together can pass for the truth, and subtypes
    explain them away. With more, that is rarer, and subtypes drift to the wrong class.
    """
    fit = _with_subtypes if annotations.n_classes == 2 else _with_confusions
    return fit(annotations, progress)


def shortlisted_consensus(annotations: Annotations, progress: Progress) -> Table:
    """The same EM over confusion matrices, for a history that is too wide for dense tables."""
    lists = Shortlists(annotations)
    belief = lists.votes
    for iteration in range(EM_ITERATIONS):
        confusions = Confusions(lists.answers, lists.cells(belief), len(annotations.annotators))
        likelihood = confusions.blended(lists.annotator, lists.label, lists.truth)[:, 0]
        posterior = lists.posterior(np.log(likelihood), np.log(lists.class_sizes(belief) + 1))
        belief = (1 - VOTE_SHARE) * posterior + VOTE_SHARE * lists.votes
        progress((iteration + 1) / EM_ITERATIONS)
    return lists.by_task(belief)


def _with_confusions(annotations: Annotations, progress: Progress) -> Floats:
    """EM that always keeps a share of the plain vote, so it cannot run far from it."""
    answers, gave = annotations.incidence()
    annotator, label = np.divmod(answers, annotations.n_classes)
    votes, blocks = normalise(annotations.votes()), Blocks(gave, annotations.n_classes)
    belief, cells, totals = votes.copy(), gave.T @ votes, votes.sum(axis=0)

    def update(tasks: slice, log_likelihood: Floats) -> Floats:
        posterior = softmax(log_likelihood + np.log(totals + 1))
        belief[tasks] = (1 - VOTE_SHARE) * posterior + VOTE_SHARE * votes[tasks]
        return belief[tasks]

    for iteration in range(EM_ITERATIONS):
        confusions = Confusions(answers, cells, len(annotations.annotators))
        cells, totals = blocks.expect(np.log(confusions.blended(annotator, label)), update)
        progress((iteration + 1) / EM_ITERATIONS)
    return belief


def _with_subtypes(annotations: Annotations, progress: Progress) -> Floats:
    """EBCC: each class is a mixture of subtypes, and an annotator has a confusion row for each.

    The subtypes start as bands of vote share, not at random, so that no name or order matters.
    """
    from scipy.special import digamma

    n_tasks, n_classes = annotations.n_tasks, annotations.n_classes
    answers, gave = annotations.incidence()
    annotator, label = np.divmod(answers, n_classes)
    is_right = label[:, None] == np.repeat(np.arange(n_classes), SUBTYPES)
    prior = np.where(is_right, RIGHT_PRIOR, WRONG_PRIOR)
    prior_total = RIGHT_PRIOR + (n_classes - 1) * WRONG_PRIOR

    votes = normalise(annotations.votes())[:, :, None]
    bands = softmax(-SUBTYPE_SEPARATION * np.abs(votes - np.linspace(0, 1, SUBTYPES)))
    belief = (votes * bands).reshape(n_tasks, n_classes * SUBTYPES)
    blocks, class_votes = Blocks(gave, belief.shape[1]), votes.sum(axis=0)
    counts, subtype_sizes = gave.T @ belief, belief.sum(axis=0)

    def update(tasks: slice, log_likelihood: Floats) -> Floats:
        belief[tasks] = softmax(log_likelihood + log_prior.ravel())
        return belief[tasks]

    for iteration in range(SUBTYPE_ITERATIONS):
        totals = sum_rows(annotator, counts, len(annotations.annotators))[annotator]
        log_confusion = digamma(counts + prior) - digamma(totals + prior_total)
        sizes = subtype_sizes.reshape(n_classes, SUBTYPES) + SUBTYPE_PRIOR
        class_sizes = sizes.sum(axis=1, keepdims=True)
        log_prior = digamma(sizes) - digamma(class_sizes) + np.log(class_sizes + class_votes)
        counts, subtype_sizes = blocks.expect(log_confusion, update)
        progress((iteration + 1) / SUBTYPE_ITERATIONS)
    return np.asarray(belief.reshape(n_tasks, n_classes, SUBTYPES).sum(axis=2))
