"""crowd-kit's aggregators, with their default settings, on the same data as ours."""

import multiprocessing
import warnings
from pathlib import Path

import numpy as np

from benchmarks.crowd_data import CrowdSet
from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.probability import normalise

PEERS = ("MajorityVote", "DawidSkene", "GLAD", "MACE")
TIME_LIMIT_SECONDS = 600


def _run(peer: str, crowd: CrowdSet, gold: Mask | None) -> Floats:
    import pandas as pd
    from crowdkit import aggregation

    warnings.simplefilter("ignore")
    given = crowd.dataset.annotations
    frame = pd.DataFrame({"task": given.task, "worker": given.annotator, "label": given.label})
    model = getattr(aggregation, peer)(**({"n_iter": 100} if peer == "DawidSkene" else {}))
    if gold is None:
        model.fit(frame)
    else:
        model.fit(frame, pd.Series(crowd.dataset.gold[gold], index=np.flatnonzero(gold)))
    table = model.probas_.reindex(index=range(given.n_tasks), columns=range(given.n_classes))
    return normalise(table.fillna(0).to_numpy(dtype=np.float64))


def dawid_skene(crowd: CrowdSet, gold: Mask) -> Floats:
    """The one peer that can use gold."""
    return _run("DawidSkene", crowd, gold)


def without_gold(peer: str, crowd: CrowdSet, cache: Path) -> Floats | None:
    """Every task's probabilities, or None past the time limit. Some take minutes, so it is kept."""
    if not cache.exists():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            try:
                table = pool.apply_async(_run, (peer, crowd, None)).get(TIME_LIMIT_SECONDS)
            except multiprocessing.TimeoutError:
                table = np.empty(0)
        cache.parent.mkdir(parents=True, exist_ok=True)
        np.save(cache, table)
    stored: Floats = np.load(cache)
    return stored if stored.size else None
