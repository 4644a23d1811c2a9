"""A format in which one kind's labels go to the programs that train on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Task = Mapping[str, Any]
"""Has `task`, `text` and `metadata`, and `label` once it is to be written."""


class Writer(NamedTuple):
    media_type: str
    write: Callable[[Iterable[Task], Sequence[str]], Iterator[bytes]]
    """It takes the classes in sorted order."""
    check: Callable[[Task], object]
    """Raises a ValueError that says what a task lacks."""
    is_text: bool = True

    def lack(self, task: Task) -> str | None:
        try:
            self.check(task)
        except ValueError as error:
            return str(error)
        return None
