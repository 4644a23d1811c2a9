"""The question "which one of these classes?". A stored label is a position in the classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
import orjson

from labelfuse import clock
from labelfuse.errors import Fault, listing
from labelfuse.kinds import faults
from labelfuse.kinds.agreement import OfClasses
from labelfuse.kinds.columns import AnswerColumns, as_positions
from labelfuse.kinds.protocol import Answer, Decisions, LiveModelsOf, PostedAnswer
from labelfuse.limits import MAX_CLASS_NAMES
from labelfuse.methods import JobKind, Method
from labelfuse_models import (
    counts,
    data,
    gate,
    holdout,
    metrics,
    model_file,
    picking,
    registry,
    stopping,
)
from labelfuse_models.confidence import from_ratings, why_no_distribution
from labelfuse_models.data import NO_CLASS, Annotations, Dataset, Floats, Indices
from labelfuse_models.merging import merge_columns, with_merged_classes
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.pools.learning import superla_candidate
from labelfuse_models.probability import decide, set_to_gold
from labelfuse_models.reports.findings import Report
from labelfuse_models.workforce import Workforce

MODELS_OF_JOB = {"superla": ("superla",), "auto": ("auto", "dawid_skene")}
_BARE_ANSWERS = [Answer(label) for label in range(MAX_CLASS_NAMES)]


class SingleClass:
    untrained = staticmethod(registry.UNTRAINED.get)
    methods = tuple(one.value for one in Method)
    job_kinds = tuple(one.value for one in JobKind)

    def __init__(
        self,
        names: Sequence[str],
        merged: Mapping[str, str],
        confidence_scale: tuple[float, float] | None,
        stop_rule: stopping.StopRule,
        assumptions: data.Assumptions,
    ) -> None:
        """`names` has every class there has been. Those in `merged` now stand for another."""
        self._names, self._merged, self._index = names, merged, data.positions(names)
        self._scale, self._stop_rule, self._assumptions = confidence_scale, stop_rule, assumptions
        self._present = [merged.get(name, name) for name in names]
        self._rank = data.sort_names(names)[1]
        self.counted_labels = np.argsort(self._rank)
        # The methods see only the present classes, each as a column, in sorted order.
        self._classes = sorted(set(self._present))
        self._column = data.look_up(self._present, data.positions(self._classes), missing=NO_CLASS)
        self._label_of_column = data.look_up(self._classes, self._index, missing=NO_CLASS)

    def faults_in(self, answers: Sequence[PostedAnswer]) -> Iterator[Fault]:
        for index, one in enumerate(answers):
            is_known = type(one.label) is str and one.label in self._index
            if not is_known and one.label is not None and (cause := self.why_invalid(one.label)):
                yield Fault(("annotations", index, "label"), cause)
            if one.second_choice is not None and (cause := self.why_invalid(one.second_choice)):
                yield Fault(("annotations", index, "second_choice"), cause)
            shown = getattr(one, "suggested", None)
            if shown is not None and (cause := self.why_invalid(shown)):
                yield Fault(("annotations", index, "suggested"), cause)
            if (stated := getattr(one, "probabilities", None)) is not None:
                unknown = filter(None, map(self.why_invalid, stated))
                if cause := next(unknown, None) or why_no_distribution(stated.values()):
                    yield Fault(("annotations", index, "probabilities"), cause)
        yield from faults.misplaced_fields(answers, "class", "annotations")
        yield from faults.confidence_faults(answers, self._scale)

    def encode(self, answer: PostedAnswer) -> Answer:
        second, stated = answer.second_choice, getattr(answer, "probabilities", None)
        moment = clock.to_microseconds(answer.annotated_at) if answer.annotated_at else None
        if answer.label is None:
            return Answer(None, annotated_at=moment)
        label = self._index[answer.label]
        if (shown := getattr(answer, "suggested", None)) is not None:
            shown = self._index[shown]
        if (answer.confidence, second, moment, answer.seconds, stated, shown) == (None,) * 6:
            return _BARE_ANSWERS[label]
        if stated is not None:
            # A resend must look the same after a class has been added, so no zero ends the list.
            shares = np.array([stated.get(name, 0) for name in self._names], np.float64)
            stated = orjson.dumps(np.trim_zeros(shares, "b").tolist()).decode()
        other = None if second is None or second == answer.label else self._index[second]
        return Answer(label, answer.confidence, other, moment, answer.seconds, stated, shown)

    def decode(self, row: Mapping[str, Any], *, as_given: bool = False) -> dict[str, Any]:
        shown, names = dict(row), self._names if as_given else self._present
        for field in ("label", "second_choice", "suggested"):
            shown[field] = self.decode_label(row[field], as_given=as_given)
        if shown["second_choice"] == shown["label"]:  # the two have been merged since
            shown["second_choice"] = None
        if row["probabilities"]:
            shown["probabilities"] = shares = dict.fromkeys(names, 0.0)
            for name, share in zip(names, orjson.loads(row["probabilities"]), strict=False):
                shares[name] += share
        return shown

    def why_invalid(self, label: Any) -> str | None:
        if isinstance(label, list):
            return "must be text or an integer; several labels need a project of the kind 'tags'"
        if isinstance(label, float):
            return "must be text or an integer"
        return None if label in self._index else self._not_a_class(label)

    def encode_label(self, label: str) -> int:
        return self._index[label]

    def decode_label(self, stored: int | None, *, as_given: bool = False) -> str | None:
        return None if stored is None else (self._names if as_given else self._present)[stored]

    def present_label(self, stored: int) -> int:
        return self._index[self._present[stored]] if self._merged else stored

    def are_alike(self, one: int, other: int, *, closely: bool = False) -> bool:
        return one == other

    def dataset(self, columns: AnswerColumns) -> Dataset:
        task, annotator, label, confidence, second, moment, suggested = columns.table[:7]
        return Dataset.build(
            classes=self._classes,
            annotators=list(columns.annotators),
            tasks=list(columns.tasks),
            gold={task: int(self._column[one]) for task, one in columns.gold.items()},
            picked=columns.picked,
            task=task,
            annotator=annotator,
            label=self._column[label.astype(np.intp)],
            confidence=from_ratings(confidence, self._scale),
            second_choice=data.reindex(as_positions(second), self._column),
            suggested=data.reindex(as_positions(suggested), self._column),
            moment=moment,
            distributions=self._distributions(columns.json_by_row, len(task)),
            assumptions=self._assumptions,
        )

    def label_at(self, given: Annotations, position: int) -> str:
        return given.classes[position]

    def as_classes(self, dataset: Dataset) -> Dataset:
        return dataset

    def load(self, model: Model, device: Device) -> Predictor:
        predictor = registry.load(model, device)
        if self._merged.keys().isdisjoint(model.classes):
            return predictor
        return with_merged_classes(predictor, model.classes, self._merged)

    def train(
        self,
        job_kind: str,
        dataset: Dataset,
        training: Training,
        live: LiveModelsOf,
        sisters: Sequence[Dataset] = (),
    ) -> Iterator[dict[str, Any]]:
        """`sisters` are for SuperLA alone. `auto` meets its pool only when it answers."""
        methods = MODELS_OF_JOB[job_kind]
        for index, method in enumerate(methods):
            part = training.between(index / len(methods), (index + 1) / len(methods))
            if sisters and method == "superla":
                new = superla_candidate(sisters, dataset, part)
            else:
                new = holdout.train_candidate(method, dataset, part)
            rival, rival_holdout = live(method) or (None, None)
            if rival and len({self._merged.get(c, c) for c in rival.classes}) < len(rival.classes):
                rival = rival_holdout = None  # it answers a question that is no longer asked
            examined = (
                picking.taking_unstated_as_random(dataset) if method == "superla" else dataset
            )
            verdict = holdout.score_candidate(
                new.holdout_model or new.model,
                self.load(rival_holdout, "cpu") if rival_holdout else self.untrained(method),
                examined,
                errors=1 if rival else holdout.ERRORS_FOR_A_FIRST,
            )
            held_back = verdict.held_back or gate.why_overturning(
                self.load(new.model, "cpu"),
                self.load(rival, "cpu") if rival else None,
                examined,
                Workforce.stored_in(new.model),
            )
            yield {
                "kind": method,
                "annotations": len(dataset.annotations),
                "gold_tasks": int(dataset.has_gold.sum()),
                "random_gold_tasks": int(picking.random_gold(dataset).sum()),
                "held_out": verdict.scores and asdict(verdict.scores),
                "held_back": held_back,
                "model": model_file.dump(new.model),
                "twin": new.holdout_model and model_file.dump(new.holdout_model),
            }

    def decide(self, dataset: Dataset, estimates: Floats, *, gold_wins: bool) -> Decisions:
        is_gold = (dataset.gold != NO_CLASS) & gold_wins
        if is_gold.any():
            estimates = set_to_gold(estimates.copy(), dataset.gold)
        label, is_tie = decide(estimates)
        confidence = estimates[np.arange(len(label)), label]
        status = self._stop_rule.of_tasks(confidence, dataset.annotations)
        status[is_gold] = stopping.DONE
        return Decisions(
            estimates, self._label_of_column[label], confidence, is_tie, is_gold, status
        )

    def encode_estimates(self, estimates: Floats) -> list[str]:
        by_label = np.zeros((len(estimates), len(self._names)))
        by_label[:, self._label_of_column] = estimates
        return [orjson.dumps(row).decode() for row in by_label.tolist()]

    def decode_estimates(self, stored: Sequence[str]) -> Floats:
        table = np.zeros((len(stored), len(self._names)))
        for cells, shares in zip(table, map(orjson.loads, stored), strict=True):
            cells[: len(shares)] = shares
        return merge_columns(table, self._names, self._merged)[0]

    def support(self, estimates: Floats, decided_from: Floats) -> Floats:
        return np.asarray(estimates[:, decide(decided_from[None])[0][0]])

    def describe(self, dataset: Dataset, decisions: Decisions) -> list[dict[str, Any]]:
        columns = (decisions.label, decisions.confidence, decisions.estimates)
        return [
            {
                "label": self._names[label],
                "confidence": confidence,
                "probabilities": dict(zip(self._classes, row, strict=True)),
            }
            for label, confidence, row in zip(*(one.tolist() for one in columns), strict=True)
        ]

    def expected_gain(
        self, estimates: Floats, answers: Indices, annotator: counts.AnnotatorCounts | None = None
    ) -> Floats:
        confusion = None if annotator is None else stopping.running_confusion(annotator)
        return stopping.expected_gain(estimates, answers, confusion)

    def count(
        self, tasks: Sequence[Mapping[str, int]], gold: Sequence[int | None], names: Sequence[str]
    ) -> counts.Counts:
        # A count knows no order among tasks, so unlike a dataset they need no names and no sorting.
        task = np.repeat(np.arange(len(tasks)), list(map(len, tasks)))
        who = data.look_up(list(chain.from_iterable(tasks)), data.positions(names), missing=-1)
        label = self._rank[list(chain.from_iterable(one.values() for one in tasks))]
        truth = np.array([NO_CLASS if one is None else self._rank[one] for one in gold], np.intp)
        return counts.of_entries(task, who, label, truth, (len(names), len(self._names)))

    def credit(self, dataset: Dataset, estimates: Floats) -> Floats:
        return metrics.credit(estimates, dataset.gold)

    def agreement(self) -> OfClasses:
        return OfClasses(tuple(self._classes))

    def report(self, dataset: Dataset, predictor: Predictor, **details: Any) -> Report:
        from labelfuse_models.reports.building import report  # most processes never need it

        return report(dataset, predictor, **details)

    def _not_a_class(self, name: str) -> str:
        present = [one for one in self._names if one not in self._merged]
        return f"{name!r} is not a class of this project, which has {listing(present)}"

    def _distributions(self, stated: Mapping[int, str], n_rows: int) -> data.Distributions | None:
        if not stated:
            return None
        row = np.full(n_rows, data.NO_ROW)
        row[list(stated)] = np.arange(len(stated))
        return data.Distributions(row, self.decode_estimates(list(stated.values())))
