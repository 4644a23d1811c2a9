"""The names that users choose from. Kept apart from the methods, so `--help` needs no NumPy."""

from enum import StrEnum
from typing import Literal


class Method(StrEnum):
    AUTO = "auto"
    MAJORITY = "majority"
    WEIGHTED = "weighted"
    DAWID_SKENE = "dawid_skene"
    SOFT = "soft"
    BAYES = "bayes"
    SUPERLA = "superla"


MethodName = Literal[
    "auto", "majority", "weighted", "dawid_skene", "soft", "bayes", "superla", "mean"
]
"""Those of every kind of question. `Method` has the ones for classes."""


class JobKind(StrEnum):
    AUTO = "auto"
    SUPERLA = "superla"
    EVALUATE = "evaluate"
    BERT = "bert"
    REPORT = "report"
    POOL = "pool"


class Queue(StrEnum):
    """Fine-tuning takes hours, so it waits apart from the jobs that take seconds."""

    CPU = "cpu"
    GPU = "gpu"

    @classmethod
    def of_job(cls, kind: str) -> "Queue":
        return cls.GPU if kind == JobKind.BERT else cls.CPU
