"""Labels several projects at once, as a pool does once everything has been trained."""

from collections import defaultdict
from collections.abc import Mapping

from labelfuse_models import picking
from labelfuse_models.counts import counts_in
from labelfuse_models.data import Dataset, Floats
from labelfuse_models.kinds.classes import offline, registry
from labelfuse_models.model import Device, Training
from labelfuse_models.pools import learning
from labelfuse_models.pools.answering import Pool
from labelfuse_models.pools.joining import joined, of_people
from labelfuse_models.probability import set_to_gold
from labelfuse_models.profile import Profile


def label_all(
    method: str, histories: Mapping[str, Dataset], training: Training, device: Device
) -> dict[str, Floats]:
    """Only `auto` and `superla` share anything, and only between the same classes."""
    alike: dict[tuple[str, ...], dict[str, Dataset]] = defaultdict(dict)
    for name, history in histories.items():
        alike[history.annotations.classes][name] = history
    labelled: dict[str, Floats] = {}
    share = 1 / len(alike)
    for done, group in enumerate(alike.values()):
        part = training.between(done * share, (done + 1) * share)
        labelled |= _label_alike(method, group, part, device)
    return {name: labelled[name] for name in histories}


def _label_alike(
    method: str, group: Mapping[str, Dataset], training: Training, device: Device
) -> dict[str, Floats]:
    if method == "superla" and len(group) > 1:
        whole = joined([of_people(group[name]) for name in sorted(group)])
        network = offline.trained_on(whole, method, training, device)
        return {name: network(one.annotations, counts_in(one)) for name, one in group.items()}
    pool, labelled = None, {}
    if method == "auto" and len(group) > 1:
        model = learning.fit(group, training.between(0, 0.2))
        pool, training = Pool(model) if model else None, training.between(0.2, 1)
    for done, (name, history) in enumerate(group.items()):
        part = training.between(done / len(group), (done + 1) / len(group))
        if pool is None:
            labelled[name] = offline.label_all(method, history, part, device)
            continue
        model, gold = registry.fit(method, history, part), int(picking.random_gold(history).sum())
        blend = pool.blended(name, registry.load(model, device), Profile.stored_in(model), gold)
        labelled[name] = set_to_gold(blend(history.annotations, counts_in(history)), history.gold)
    return labelled
