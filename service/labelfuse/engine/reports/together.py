"""One report for each annotator, over all the questions of a project."""

from collections.abc import Callable
from typing import Any

from labelfuse.projects.questions import Questions

Record = dict[str, Any]
_BY_URGENCY = ("unknown", "ok", "flagged")


def one_for_each_annotator(
    questions: Questions,
    of_question: Callable[..., tuple[list[Record], Record]],
    after: str,
    limit: int,
    standing: str | None,
) -> tuple[list[Record], Record]:
    """Give a page of them, and how fresh the oldest of the reports is."""
    found: list[Record] = []
    while True:
        pages = {
            one.question: of_question(one, after=after, limit=limit) for one in questions.asked
        }
        by_annotator: dict[str, Record] = {}
        for question, (page, _) in pages.items():
            for report in page:
                by_annotator.setdefault(report["annotator"], {})[str(question)] = report
        names = sorted(by_annotator)[:limit]
        joined = (_joined(by_annotator[who]) for who in names)
        found += [one for one in joined if standing in (None, one["standing"])]
        if len(found) >= limit or len(names) < limit:
            about = [one for _, one in pages.values()]
            stale = any(one["stale"] for one in about)
            return found[:limit], {"made_at": min(one["made_at"] for one in about), "stale": stale}
        after = names[-1]


def _joined(reports: dict[str, Record]) -> Record:
    every = list(reports.values())
    shared = [
        (one["agreement"], one["annotations"]) for one in every if one["agreement"] is not None
    ]
    return every[0] | {
        "standing": max((one["standing"] for one in every), key=_BY_URGENCY.index),
        "annotations": sum(one["annotations"] for one in every),
        "agreement": sum(share * n for share, n in shared) / sum(n for _, n in shared)
        if shared
        else None,
        "flags": [flag for one in every for flag in one["flags"]],
        "excluded": all(one["excluded"] for one in every),
        **dict.fromkeys(("gold_accuracy", "estimated_accuracy", "confidence")),
        **{name: {} for name in ("gold_confusion", "confusion", "traits")},
        "questions": reports,
    }
