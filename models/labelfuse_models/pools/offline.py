"""Labels several projects at once, as a pool does once everything has been trained."""

from collections import defaultdict
from collections.abc import Mapping

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.model import Device, Training
from labelfuse_models.core.profile import Profile
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.question import Question
from labelfuse_models.pools import learning
from labelfuse_models.pools.answering import Pool
from labelfuse_models.pools.joining import joined, of_people


def label_all(
    method: str, datasets: Mapping[str, Dataset], training: Training, device: Device
) -> dict[str, Floats]:
    """Label each project. Only `auto` and `superla` share, and only between the same classes."""
    alike: dict[tuple[str, ...], dict[str, Dataset]] = defaultdict(dict)
    for name, dataset in datasets.items():
        alike[dataset.annotations.classes][name] = dataset
    labelled: dict[str, Floats] = {}
    share = 1 / len(alike)
    for done, group in enumerate(alike.values()):
        part = training.between(done * share, (done + 1) * share)
        labelled |= _label_alike(method, group, part, device)
    return {name: labelled[name] for name in datasets}


def _label_alike(
    method: str, group: Mapping[str, Dataset], training: Training, device: Device
) -> dict[str, Floats]:
    kind = SingleClass(Question(next(iter(group.values())).annotations.classes))
    if method == "superla" and len(group) > 1:
        whole = joined([of_people(group[name]) for name in sorted(group)])
        network = kind.trained_on(method, whole, training, device)
        return {name: network(one.annotations, counts_in(one)) for name, one in group.items()}
    pool, labelled = None, {}
    if method == "auto" and len(group) > 1:
        model = learning.fit(group, training.between(0, 0.2))
        pool, training = Pool(model) if model else None, training.between(0.2, 1)
    for done, (name, dataset) in enumerate(group.items()):
        part = training.between(done / len(group), (done + 1) / len(group))
        if pool is None:
            predictor = kind.trained_on(method, dataset, part, device)
        else:
            own, gold = kind.train(method, dataset, part), int(selection.random_gold(dataset).sum())
            predictor = pool.blended(name, kind.load(own, device), Profile.stored_in(own), gold)
        estimates = predictor(dataset.annotations, counts_in(dataset))
        labelled[name] = kind.with_gold(dataset, estimates) if method == "auto" else estimates
    return labelled
