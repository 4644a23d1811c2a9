"""The question "what is said or written here?". A stored label is a list of the one text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from labelfuse_models.cells.reader import Note
from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import Annotations, Dataset
from labelfuse_models.kinds.protocol import Decisions, Estimates, Results
from labelfuse_models.kinds.stored import as_stored
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.kind import Structured
from labelfuse_models.kinds.transcripts import words
from labelfuse_models.kinds.transcripts.cells import TranscriptReader
from labelfuse_models.kinds.transcripts.form import TranscriptForm
from labelfuse_models.kinds.wording import Measure, Wording

MOST_WORDS, MOST_CHARACTERS = 5_000, 100_000


class Transcript(Structured):
    name = "transcript"
    cells = TranscriptReader
    form = TranscriptForm()

    def why_invalid(self, label: Any) -> str | None:
        if not isinstance(label, str):
            return "must be a text, which may be empty"
        if len(label) > MOST_CHARACTERS:
            return f"has {len(label):,} characters, and the limit is {MOST_CHARACTERS:,}"
        if len(label) > MOST_WORDS and (size := len(words.words_in(label))) > MOST_WORDS:
            return f"has {size:,} words, and the limit is {MOST_WORDS:,}"
        return None

    def encode_label(self, label: Any) -> str:
        return as_stored([label])

    def decode_label(self, stored: Any, *, as_given: bool = False) -> str | None:
        return None if stored is None else str(orjson.loads(stored)[0])

    def parts_in(self, stored: list[Any]) -> Parts:
        return words.words_in(stored[0])

    def stored(self, values: Values, given: Annotations) -> list[str]:
        return [self.encode_label(words.text_of(one)) for one in values]

    def _are_alike(self, one: list[Any], other: list[Any], *, closely: bool) -> bool:
        return not closely and self.form.is_same(self.parts_in(one), self.parts_in(other))

    def further_scores(self, estimates: Estimates, truth: Values) -> dict[str, float]:
        rates = list(map(words.error_rate, self.best(estimates)[0], truth))
        return {"word_error_rate": float(np.mean(rates))}

    def errors_in(self, label: str, truth: str) -> dict[str, float]:
        return {"word_error_rate": words.error_rate(self.parts_of(label), self.parts_of(truth))}

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        columns = (decisions.label, decisions.estimates, decisions.confidence.tolist())
        return [
            {
                "label": self.decode_label(label),
                "words": [
                    {"word": word.written.strip(), "probability": chance}
                    for word, chance in zip(one.label, one.chances, strict=True)
                ],
                "confidence": confidence,
                "probabilities": {},
            }
            for label, one, confidence in zip(*columns, strict=True)
        ]

    @classmethod
    def detail_columns(cls, classes: Sequence[str]) -> dict[str, type]:
        return {"words": list}

    def results(self, dataset: Dataset, estimates: Estimates, note: Note) -> Results:
        decisions = self.decide(dataset, estimates, gold_wins=False)
        described = self.describe(dataset, decisions)
        label, each = ([one[name] for one in described] for name in ("label", "words"))
        return {
            "task": dataset.tasks,
            "label": label,
            "confidence": decisions.confidence,
            "words": each,
        }

    def wording(self) -> Wording:
        return Wording(
            "transcripts",
            right="are right in every word",
            right_means="A transcript counts as right only if it has exactly the expert's words, "
            "whatever their case and punctuation.",
            matching="agree on {} of their words",
            measures=[Measure("word_error_rate", "Word error rate", "{:.1%}")],
        )
