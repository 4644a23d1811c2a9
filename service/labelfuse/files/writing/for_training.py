"""Chooses among the formats in which kinds hand their labels to programs that train on them."""

from collections.abc import Iterable

from labelfuse.errors import Conflict, listing
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.kinds.writer import Task, Writer


def writers() -> dict[str, Writer]:
    return {name: writer for kind in KINDS.values() for name, writer in kind.writers.items()}


def checked(name: str, kind: str, tasks: Iterable[Task]) -> Writer:
    """Give the writer, once it is sure that nothing will stop it halfway."""
    if name not in writers():
        raise Conflict(f"there is no format {name!r} for training, only {listing(list(writers()))}")
    if (writer := KINDS[kind].writers.get(name)) is None:
        owners = " or ".join(one.name for one in KINDS.values() if name in one.writers)
        raise Conflict(f"{name} is a format for {owners}, and these are of the kind {kind!r}")
    for task in tasks:
        if cause := writer.lack(task):
            raise Conflict(f"{name} cannot be written: the task {task['task']!r} {cause}")
    return writer
