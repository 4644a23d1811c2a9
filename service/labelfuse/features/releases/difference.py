"""Compares two releases task by task, reading both in order."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, repeat
from typing import Any

from labelfuse.features.releases.schemas import DifferenceCounts, LabelDifference
from labelfuse_models.core.stopping import Status

Labels = Iterable[tuple[str, Any, Status]]
"""Each task with its label and status, in the order of the tasks."""
_ABSENT = (None, None)


def compare(
    new: Labels, old: Labels, is_same: Callable[[Any, Any], bool], *, limit: int, with_counts: bool
) -> tuple[list[LabelDifference], DifferenceCounts | None]:
    """Return the first differences."""
    found, counts = list[LabelDifference](), Counter[str]()
    for task, sides in _side_by_side(new, old):
        (label, status), (previous, previous_status) = (sides.get(n, _ABSENT) for n in (0, 1))
        if label is None or previous is None:
            kind = "removed" if label is None else "added"
        elif not is_same(label, previous):
            kind = "relabelled"
        else:
            kind = "unchanged" if status == previous_status else "status_changed"
        counts[kind] += 1
        if kind != "unchanged" and len(found) < limit:
            found.append(
                LabelDifference(
                    task=task,
                    label=label,
                    status=status,
                    previous_label=previous,
                    previous_status=previous_status,
                )
            )
        if len(found) == limit and not with_counts:
            break
    return found, DifferenceCounts(**counts) if with_counts else None


def _side_by_side(new: Labels, old: Labels) -> Iterator[tuple[str, dict[int, tuple[Any, Status]]]]:
    marked = heapq.merge(zip(new, repeat(0)), zip(old, repeat(1)), key=_task)
    for task, rows in groupby(marked, _task):
        yield task, {side: (label, status) for (_, label, status), side in rows}


def _task(marked: tuple[tuple[str, Any, Status], int]) -> str:
    return marked[0][0]
