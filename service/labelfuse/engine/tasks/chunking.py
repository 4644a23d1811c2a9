"""Divides a list of tasks so that what is read of them at once fits in memory.

A limit on the number of tasks is not enough, since one may have thousands of annotations.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotations, tasks

CHUNK_BYTES = 10 * 2**20
"""Rows are unpacked without a pause, so a larger chunk would also hold up other requests."""


class Footprint(NamedTuple):
    """About how many bytes of memory some work takes for each thing that it reads."""

    annotation: int = 0
    byte_of_answer: int = 0
    """Of its label and its probabilities."""
    byte_of_text: int = 0


LABELLING = Footprint(annotation=400, byte_of_answer=8)
COUNTING = Footprint(
    annotation=130, byte_of_answer=2
)  # understated, so that a bulk load keeps its large rounds
TEXTS = Footprint(byte_of_text=4)
LABELLING_WITH_TEXTS = LABELLING._replace(byte_of_text=TEXTS.byte_of_text)
LISTING = Footprint(annotation=2_000, byte_of_answer=20, byte_of_text=TEXTS.byte_of_text)


def _bytes_in(dialect: str, column: str) -> str:
    if dialect == bulk.POSTGRES:
        return f"coalesce(octet_length(found.{column}), 0)"
    return f"coalesce(length(CAST(found.{column} AS BLOB)), 0)"


def _measuring_annotations(dialect: str, across: bool) -> str:
    whose = ", found.project_id" * across
    size = _bytes_in(dialect, "probabilities") + " + "
    is_jsonb = dialect == bulk.POSTGRES
    size += "coalesce(pg_column_size(found.label), 0)" if is_jsonb else _bytes_in(dialect, "label")
    return f"""
        SELECT found.task, count(*), sum({size}){whose}
        FROM {bulk.matching(dialect, annotations, ["task"], across=across)}
        GROUP BY found.task{whose}
    """


def _measuring_texts(dialect: str, across: bool) -> str:
    return f"""
        SELECT found.task, {_bytes_in(dialect, "text")}{", found.project_id" * across}
        FROM {bulk.matching(dialect, tasks, ["task"], across=across)}
    """


_annotations, _texts = map(bulk.statement, (_measuring_annotations, _measuring_texts))


def split(
    connection: Connection, names: Mapping[int, Sequence[str]], work: Footprint = LABELLING
) -> list[Mapping[int, Sequence[str]]]:
    """Give consecutive runs of the projects' tasks. One that is too large by itself is alone.

    Each project is in some chunk, even if it has no names.
    """
    if sum(map(len, names.values())) <= 1:
        return [names]
    sizes, room = _sizes(connection, names, work), CHUNK_BYTES
    chunks: list[dict[int, list[str]]] = [{}]
    for project_id, its_names in sorted(names.items()):
        if not its_names:
            chunks[-1][project_id] = []
        for name in its_names:
            if (size := sizes[project_id, name]) > room and room < CHUNK_BYTES:
                chunks.append({})
                room = CHUNK_BYTES
            chunks[-1].setdefault(project_id, []).append(name)
            room -= size
    return list(chunks)


def _sizes(
    connection: Connection, names: Mapping[int, Sequence[str]], work: Footprint
) -> Counter[tuple[int, str]]:
    keys = bulk.of_each({project_id: dict.fromkeys(one) for project_id, one in names.items()})
    sizes = Counter[tuple[int, str]]()
    if work.annotation:
        for project_id, rows in _annotations.across(connection, keys).items():
            for task, count, stated in rows:
                size = work.annotation * count + work.byte_of_answer * stated
                sizes[project_id, task] = size
    if work.byte_of_text:
        for project_id, rows in _texts.across(connection, keys).items():
            for task, length in rows:
                sizes[project_id, task] += work.byte_of_text * length
    return sizes
