"""Which annotations still have the star that marks ground truth.

A task has one. Starring an annotation takes it from the others, with no event for them and no
change to their times. So each task keeps the time up to which its stars have lapsed.
"""

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from labelfuse.features.label_studio.store import MirroredAnnotation
from labelfuse.files.formats.label_studio import imported_marks


def without_import_marks(
    known: Mapping[str, MirroredAnnotation], incoming: Sequence[MirroredAnnotation]
) -> list[MirroredAnnotation]:
    """Make votes of those that are marked because they were imported, and of their later edits."""
    marked = [(one.task or "", one.annotator or "", one.id) for one in incoming if one.is_gold]
    imported = imported_marks(marked) | {one.id for one in known.values() if one.has_import_mark}
    return [
        one._replace(is_gold=0, has_import_mark=1) if one.is_gold and one.id in imported else one
        for one in incoming
    ]


def lapses(
    known: Mapping[str, MirroredAnnotation],
    incoming: Iterable[MirroredAnnotation],
    unstarred: Container[str],
) -> dict[str, int]:
    """Give the time up to which each task's stars have lapsed, going by outdated versions too."""
    until: dict[str, int] = {}
    for one in (*known.values(), *incoming):
        if one.task is None or (moment := one.annotated_at) is None:
            continue
        old = known.get(one.id)
        if one.is_gold:
            moment -= 1
        elif not (one.id in unstarred and old and old.is_gold and old.annotated_at == moment):
            continue
        until[one.task] = max(moment, until.get(one.task, moment))
    return until


def lapsed(
    saved: Iterable[MirroredAnnotation], until: Mapping[str, int]
) -> Iterator[MirroredAnnotation]:
    """Yield the annotations that have lost their star, as they are without it."""
    for one in saved:
        if one.is_gold and (one.annotated_at or 0) <= until.get(one.task or "", -math.inf):
            yield one._replace(is_gold=0)
