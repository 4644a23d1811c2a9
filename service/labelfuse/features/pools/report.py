"""One annotator's record in every project of a pool, from the projects' running statistics."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.annotators.store import sum_over_labels
from labelfuse.engine.pools.store import Pool
from labelfuse.features.pools import store as pools
from labelfuse.features.pools.store import Record
from labelfuse.projects import store as projects
from labelfuse_models.core.counts import FIELDS


def report_on(
    snapshot: Connection, pool: Pool, annotator: str, work: Mapping[int, set[str]]
) -> dict[str, Any]:
    records, rows, all_counts = pools.records_of(snapshot, pool.name, annotator), [], []
    for project in sorted(projects.in_pool(snapshot, pool.name, work), key=attrgetter("name")):
        stored, standing = records.get(project.id, Record(None, None))
        totals, units = (
            sum_over_labels(orjson.loads(stored or "[]")),
            project.question_kind.count_units(),
        )
        counts = {name: totals[name] / unit for name, unit in zip(FIELDS, units, strict=True)}
        all_counts.append(counts)
        rows.append(
            {"project": project.name, "kind": project.kind, "standing": standing}
            | {"tasks": len(work[project.id]), "excluded": annotator in project.excluded}
            | _figures([counts])
        )
    return {
        "annotator": annotator,
        "tasks": sum(map(len, work.values())),
        "excluded": annotator in pool.excluded,
        "projects": rows,
        **_figures(all_counts),
    }


def _figures(counts: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    given, on_gold, right, pairs, agreeing = (
        sum(one[field] for one in counts)
        for field in ("given", "on_gold", "right_on_gold", "pairs", "agreeing_pairs")
    )
    return {
        "annotations": int(given),
        "gold_annotations": int(on_gold),
        "gold_accuracy": right / on_gold if on_gold else None,
        "agreement": agreeing / pairs if pairs else None,
    }
