"""The question "which stretches of this text are of which class?".

A stored label that was worked out with the text has four more numbers for each span: the range in
which its start may lie, and that for its end. It can thus be compared with gold without the text.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import Annotations, Indices
from labelfuse_models.kinds.spans.cells import SpanReader
from labelfuse_models.kinds.spans.form import SpanForm
from labelfuse_models.kinds.spans.span import Span, in_text, reach
from labelfuse_models.kinds.spans.writers import WRITERS
from labelfuse_models.kinds.structured.estimate import Parts, objects
from labelfuse_models.kinds.structured.regions import Regions

MOST_OFFSET, MOST_NESTED = 1_000_000, 10


class Spans(Regions):
    name = "spans"
    cells = SpanReader
    writers = WRITERS
    form = SpanForm()
    reads_texts = True
    region = "span"
    numbers = ("start", "end")
    right_means = (
        "A label counts as right only if it has exactly the expert's spans and classes, "
        "apart from spaces and punctuation at their ends."
    )

    def why_invalid(self, label: Any) -> str | None:
        if (cause := super().why_invalid(label)) or len(label) <= MOST_NESTED:
            return cause
        spans = {(one["start"], one["end"], str(one["class"])) for one in label}
        steps = sorted(step for start, end, _ in spans for step in ((start, 1), (end, -1)))
        if (depth := max(accumulate(step for _, step in steps))) > MOST_NESTED:
            return f"has {depth} spans over one character, and the limit is {MOST_NESTED}"
        return None

    def why_misplaced(self, numbers: Sequence[float]) -> str | None:
        start, end = numbers
        if start % 1 or end % 1:
            return "must start and end at whole numbers"
        if start >= end:
            return f"is empty, as it starts at {start:.0f} and ends before {end:.0f}"
        if start < 0 or end > MOST_OFFSET:
            return f"is outside its text, as it runs from {start:.0f} to {end:.0f}"
        return None

    def why_outside(self, label: Any, text: str) -> str | None:
        for index, one in enumerate(label):
            if one["end"] > len(text):
                return (
                    f"span {index} is outside its text, as it ends at {one['end']:.0f} "
                    f"and the text has {len(text)} characters"
                )
        return None

    def tidy(self, number: float) -> int:
        return int(number)

    def parts_in(self, stored: list[Any]) -> Parts:
        column, new = self.question.column.tolist(), tuple.__new__
        spans = [new(Span, (it[0], it[1], column[it[2]], it[0], it[1])) for it in stored]
        return tuple(sorted(set(spans)))

    def _values_on(self, given: Annotations, labels: Indices, tasks: Indices) -> Values:
        values = super()._values_on(given, labels, tasks)
        if (texts := given.texts) is None:
            return values
        return objects(map(in_text, values, texts[tasks]))

    def stored(self, values: Values, given: Annotations) -> list[str]:
        texts = [None] * len(values) if given.texts is None else given.texts
        return list(map(self._with_reach, values, texts))

    def in_text(self, stored: Any, text: str | None) -> str:
        return self._with_reach(in_text(self.parts_of(stored), text), text)

    def _with_reach(self, spans: Parts, text: str | None) -> str:
        place = self.question.position_of_column.tolist()
        return self._encoded(
            (one.start, one.end, place[one.column], *(reach(one, text) if text else ()))
            for one in spans
        )

    def _comparable(self, one: list[Any], other: list[Any]) -> tuple[Parts, Parts]:
        ranges = [row[3:] for row in (*one, *other) if len(row) > 3]
        first = {at: to for since, to, _, _ in ranges for at in range(since, to)}
        last = {at + 1: since for _, _, since, to in ranges for at in range(since, to)}
        ours, theirs = (
            tuple(
                it._replace(first=first.get(it.start, it.start), last=last.get(it.end, it.end))
                for it in self.parts_in(rows)
            )
            for rows in (one, other)
        )
        return ours, theirs

    def _are_alike(self, one: list[Any], other: list[Any], *, closely: bool) -> bool:
        if closely:
            return self.parts_in(one) == self.parts_in(other)
        return self.form.is_same(*self._comparable(one, other))
