"""Trains a pool's models on its projects that have the same classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Floats, look_up, positions
from labelfuse_models.core.metrics import log_losses
from labelfuse_models.core.model import Model, Training
from labelfuse_models.core.profile import WORK, Profile
from labelfuse_models.kinds.classes.auto.answering import UNCHECKED_DOUBT
from labelfuse_models.kinds.classes.methods import auto
from labelfuse_models.pools.corroboration import is_corroborated
from labelfuse_models.pools.joining import joined, of_people


def fit(datasets: Mapping[str, Dataset], training: Training) -> Model | None:
    """Fit `auto` on them all, and note each one's part. None if no person has annotated any.

    Those notes let a project take its own part out when it weighs the model.
    """
    people = {name: of_people(datasets[name]) for name in sorted(datasets)}
    people = {name: one for name, one in people.items() if len(one.annotations)}
    members = list(people.values())
    if not members or members[0].annotations.n_classes < 2:
        return None
    # Gold that nothing bears out could make the best annotators look like the worst.
    is_believed = is_corroborated(members, partial(_losses, training.between(0.3, 0.3)))
    trusted = members if is_believed else [one.hiding_gold(one.has_gold) for one in members]
    model = auto.fit(joined(trusted), training.between(0.7, 1), with_network=False)

    row_of, profiles = positions(model.annotators), [Profile.of(m.annotations) for m in members]
    worked = [one.records[:, WORK] > 0 for one in profiles]
    pairs = list(zip(profiles, worked, strict=True))
    arrays = {
        # Other projects' gold checks nothing here, so the cap on probabilities stays.
        "doubt": np.array(UNCHECKED_DOUBT),
        "corroborated": np.array(is_believed),
        "members": np.array(list(people)),
        "member_gold": np.array([selection.random_gold(one).sum() for one in members]),
        "member_labels": np.array([one.labels for one in profiles]),
        "member_ends": np.cumsum([one.sum() for one in worked]),
        "member_rows": np.concatenate(
            [look_up(one.annotators, row_of, missing=-1)[kept] for one, kept in pairs]
        ),
        "member_records": np.concatenate([one.records[kept] for one, kept in pairs]),
    }
    return replace(model, arrays={**model.arrays, **arrays})


def _losses(
    training: Training, shown: Sequence[Dataset], scored: Sequence[Dataset]
) -> list[Floats]:
    whole = joined(shown)
    predictor = auto.load(auto.fit(whole, training, with_network=False), "cpu")
    counts = counts_in(whole)
    return [log_losses(predictor(one.annotations, counts), one.gold) for one in scored]


def with_members_gold(others: Sequence[Dataset], dataset: Dataset) -> Dataset:
    """SuperLA trains on everyone's gold."""
    return joined([dataset, *map(of_people, others)])
