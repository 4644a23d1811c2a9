"""What became of every row of a file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from labelfuse.files.formats.entries import NO_LABEL


class Dropped(NamedTuple):
    rows: int
    first: str
    """Where the first one is."""


@dataclass(frozen=True)
class Account:
    """A row here is one answer, so a line of a wide table or of JSON may hold several."""

    file: str
    title: str
    fields: Mapping[str, str]
    used: int
    replaced: int
    dropped: Mapping[str, Dropped]
    """By reason."""
    summary: str
    """What the answers are."""

    @property
    def read(self) -> int:
        return self.used + self.replaced + sum(one.rows for one in self.dropped.values())

    def lines(self) -> Iterator[str]:
        fields = "; ".join(f"{role.replace('_', ' ')}: {one}" for role, one in self.fields.items())
        yield f"{self.file} is {self.title} ({fields})"
        yield (
            f"read {self.read} rows: {self.used} used, {self.replaced} replaced, "
            f"{self.read - self.used - self.replaced} dropped"
        )
        if self.replaced:
            yield f"  {self.replaced} rows repeat a task and annotator; the latest of each counts"
        for reason, (rows, first) in self.dropped.items():
            shown = reason if reason.isprintable() else repr(reason)
            what = "with no label" if reason == NO_LABEL else f"({shown})"
            yield f"  skipped {rows} rows {what}, first on {first}"
        yield self.summary
