"""The question "which word names this?". Any word may come, so its estimates are ragged."""

import zlib
from collections import Counter
from types import MappingProxyType

import numpy as np
import orjson

from labelfuse_models.core.data import positions
from labelfuse_models.core.model import Model
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.stored import as_stored, parse_all
from labelfuse_models.kinds.writer import Writer
from labelfuse_models.workforce.values import Coarsening

BUCKETS = 16
UNSEEN = 0.3
"""The weight of all the words that nobody gave."""


def objects(items):
    return np.fromiter(items, dtype=object)


def bucket(word):
    return zlib.crc32(word.encode()) % BUCKETS


def word_list(tasks, classes):
    return (f"{one['label']}\n".encode() for one in tasks)


class Words(QuestionKind):
    """A value is a word, and an estimate maps each of a task's words to its chance."""

    name = "word"
    writers = MappingProxyType({"word-list": Writer("text/plain", word_list, lambda task: None)})

    def why_invalid(self, label):
        return None if isinstance(label, str) and label.isalpha() else "must be one word"

    def encode_label(self, label):
        return as_stored([label])

    def decode_label(self, stored, *, as_given=False):
        return stored and orjson.loads(stored)[0]

    def values(self, given):
        return objects(word for (word,) in parse_all(given.classes))

    def coarsening(self, answers):
        return Coarsening(BUCKETS, lambda words: np.array(list(map(bucket, words)), np.intp))

    def plain(self, answers, weight=None):
        votes = [Counter() for _ in range(answers.n_tasks)]
        weight = answers.weights if weight is None else weight
        for task, word, one in zip(answers.task, answers.value, weight.tolist(), strict=True):
            votes[task][word] += one
        return objects({w: n / (one.total() + UNSEEN) for w, n in one.items()} for one in votes)

    def fit(self, dataset, training):
        """An annotator weighs as much as they agree with the others."""
        given = dataset.annotations
        pairs = (self.backing(given), given.per_task[given.task] - 1)
        agreeing, others = (np.bincount(given.annotator, one) for one in pairs)
        return Model(self.name, (), given.annotators, {"weight": (agreeing + 1) / (others + 2)})

    def answering(self, model):
        known = positions(model.annotators) if model else {}
        weights = np.append(model.arrays["weight"] if model else [], 1)

        def answer(given):
            rows = np.array([known.get(name, -1) for name in given.annotators], np.intp)
            return self.plain(self.answers(given), weights[rows[given.annotator]])

        return answer

    def best(self, estimates):
        ranked = [sorted(one, key=lambda word: (-one[word], word)) or [""] for one in estimates]
        ties = [
            len({*one.values()}) < len(one) and one[it[0]] == one[it[1]]
            for one, it in zip(estimates, ranked, strict=True)
        ]
        return objects(one[0] for one in ranked), np.array(ties, np.bool_)

    def certain_of(self, truth):
        return objects({word: 1.0} for word in truth)

    def chance_of(self, estimates, values):
        return np.array([one.get(it, 0.0) for one, it in zip(estimates, values, strict=True)])

    def stored(self, values, given):
        return list(map(self.encode_label, values))

    def expected_gain(self, estimates, answers, annotator=None):
        return (1 - self.chance_of(estimates, self.best(estimates)[0])) / (1 + answers)

    def describe(self, dataset, decisions):
        columns = zip(
            decisions.label, decisions.confidence.tolist(), decisions.estimates, strict=True
        )
        return [
            {"label": self.decode_label(label), "confidence": sure, "probabilities": chances}
            for label, sure, chances in columns
        ]

    def as_seen(self, estimates, answers):
        table = np.zeros((len(estimates), BUCKETS))
        for row, chances in zip(table, estimates, strict=True):
            np.add.at(row, np.array(list(map(bucket, chances)), np.intp), list(chances.values()))
        return table
