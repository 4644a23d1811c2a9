"""For each set, `auto`'s default weights as fitted on the other sets alone."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks import episodes
from benchmarks.auto_defaults import SITUATIONS, fit_defaults
from benchmarks.crowd_data import CrowdSet
from labelfuse_models.auto.stack import Defaults

CACHE = Path("benchmark-results/left-out-defaults.json")


def keep(fitted: Mapping[str, Defaults], cache: Path = CACHE) -> None:
    cache.parent.mkdir(exist_ok=True)
    by_set = {name: vars(one) for name, one in fitted.items()}
    cache.write_text(json.dumps(by_set, default=np.ndarray.tolist))


def defaults_from_others(crowds: Sequence[CrowdSet], cache: Path = CACHE) -> dict[str, Defaults]:
    """It takes minutes, so it is kept. Delete the file after a change to `auto`."""
    names = [crowd.name for crowd in crowds]
    if not cache.exists() or list(json.loads(cache.read_text())) != names:
        examples = {
            crowd.name: {gold: episodes.examples(episodes.run(crowd, gold)) for gold in SITUATIONS}
            for crowd in crowds
        }
        overall = fit_defaults(list(examples.values()))
        fitted = {
            name: fit_defaults([examples[other] for other in names if other != name], overall)
            for name in names
        }
        keep(fitted, cache)
    return {
        name: Defaults(**{situation: np.array(weights) for situation, weights in one.items()})
        for name, one in json.loads(cache.read_text()).items()
    }
