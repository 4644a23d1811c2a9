"""Trains a pool's models on its projects that have the same classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from labelfuse_models.core import picking
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, look_up, positions
from labelfuse_models.core.metrics import log_losses
from labelfuse_models.core.model import Model, Training
from labelfuse_models.core.profile import WORK, Profile
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.auto.answering import UNCHECKED_DOUBT
from labelfuse_models.kinds.classes.methods import auto, superla
from labelfuse_models.pools.joining import joined, of_people
from labelfuse_models.training import holdout
from labelfuse_models.training.holdout import CandidateModel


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
    is_corroborated = _is_corroborated(members, training.between(0, 0.7))
    trusted = members if is_corroborated else [one.hiding_gold(one.has_gold) for one in members]
    model = auto.fit(joined(trusted), training.between(0.7, 1), with_network=False)

    row_of, profiles = positions(model.annotators), [Profile.of(m.annotations) for m in members]
    worked = [one.records[:, WORK] > 0 for one in profiles]
    pairs = list(zip(profiles, worked, strict=True))
    arrays = {
        # Other projects' gold checks nothing here, so the cap on probabilities stays.
        "doubt": np.array(UNCHECKED_DOUBT),
        "corroborated": np.array(is_corroborated),
        "members": np.array(list(people)),
        "member_gold": np.array([picking.random_gold(one).sum() for one in members]),
        "member_labels": np.array([one.labels for one in profiles]),
        "member_ends": np.cumsum([one.sum() for one in worked]),
        "member_rows": np.concatenate(
            [look_up(one.annotators, row_of, missing=-1)[kept] for one, kept in pairs]
        ),
        "member_records": np.concatenate([one.records[kept] for one, kept in pairs]),
    }
    return replace(model, arrays={**model.arrays, **arrays})


def _is_corroborated(members: Sequence[Dataset], training: Training) -> bool:
    """Whether each half of the projects with random gold is better off with the pool than alone.

    A half is scored with its own gold hidden, and each project has one voice. So a project whose
    data is wrong, however much it has, fails the test on the half that it is not in.
    """
    checked = [at for at, one in enumerate(members) if picking.random_gold(one).any()]
    if len(checked) < 2:
        return False
    for number, half in enumerate((checked[::2], checked[1::2])):
        shown = list(members)
        for at in half:
            shown[at] = members[at].hiding_gold(members[at].has_gold)
        part = training.between(number / 2, (number + 1) / 2)
        pool = auto.load(auto.fit(joined(shown), part, with_network=False), "cpu")
        gains = []
        for at in half:
            alone = registry.load(auto.fit(shown[at], part.between(1, 1)), "cpu")
            is_scored = picking.random_gold(members[at])
            asked = (shown[at].annotations.of_tasks(is_scored), counts_in(shown[at]))
            own, pooled = (
                log_losses(one(*asked), members[at].gold[is_scored]) for one in (alone, pool)
            )
            gains.append((own - pooled).mean())
        if np.median(gains) <= 0:
            return False
    return True


def superla_candidate(
    sisters: Sequence[Dataset], dataset: Dataset, training: Training
) -> CandidateModel:
    """Train SuperLA on everyone's gold. Only the project's own is held out."""
    borrowed = list(map(of_people, sisters))
    whole = joined([dataset, *borrowed])
    if picking.without_chosen_gold(whole).has_gold.sum() < superla.LEAST_GOLD:
        raise TooLittleData(
            f"superla needs {superla.LEAST_GOLD} annotated tasks with random gold, in this "
            "project or in others of its pool with the same classes"
        )
    held_out = holdout.held_out_tasks(dataset)
    if not held_out.any():
        return CandidateModel(superla.fit(whole, training), holdout_model=None)
    without = joined([dataset.hiding_gold(held_out), *borrowed])
    return CandidateModel(
        superla.fit(whole, training.between(0, 0.5)), superla.fit(without, training.between(0.5, 1))
    )
