"""A file's ratings, tags or comparisons, as the arrays that their methods read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from labelfuse.files.answers import NO_ANSWER
from labelfuse.files.options import Kind
from labelfuse.files.reading import GoldDetails, Reading
from labelfuse.files.winners import TIE
from labelfuse_models import comparisons
from labelfuse_models.answers import Answers, Suggestions, Truths, Values
from labelfuse_models.data import Indices, Picked, look_up, positions, sort_names


@dataclass(frozen=True)
class Arrays:
    tasks: tuple[str, ...]
    answers: Answers
    gold: Truths
    pairs: comparisons.Pairs
    """Unknown for every task, unless the answers are comparisons."""

    @classmethod
    def of(cls, read: Reading) -> Self:
        read.check_has_votes()
        rows, current = read.rows, read.current
        named, by = rows.task.where(current), rows.annotator.where(current)
        tasks, task_rank = sort_names(list(dict.fromkeys([*named.values, *read.gold])))
        annotators, annotator_rank = sort_names(by.values)
        task, annotator = task_rank[named.codes], annotator_rank[by.codes]
        golden = sorted(read.gold)
        gold_task = look_up(golden, positions(tasks) if golden else {}, missing=-1)
        answer, truth = rows.answer[current], np.array([read.gold[one] for one in golden], np.intp)
        shown, moment = rows.suggested[current], rows.moment[current]
        is_shown = shown != NO_ANSWER
        pairs = comparisons.Pairs((), *np.full((2, len(tasks)), -1))
        if read.kind is Kind.COMPARISON:
            pairs, left = _pairs(read, tasks, task)
            winners = [read.classes[label] for (label,) in read.answers]
            winner = look_up(winners, {**positions(pairs.items), TIE: -1}, missing=-1)
            is_first_on_left = left == pairs.first[task]
            value, shown_value = (
                np.column_stack([_outcomes(winner[one], pairs.first[task]), is_first_on_left])
                for one in (answer, shown)
            )
            true_value: Values = _outcomes(winner[truth], pairs.first[gold_task])
        else:
            meanings = _meanings(read)
            value, true_value = meanings[answer], meanings[truth]
            shown_value = meanings[shown] if is_shown.any() else value
        picks = (read.gold_details.get(one, GoldDetails()).picked for one in golden)
        picked = np.array([Picked[one.name] if one else Picked.UNSTATED for one in picks], np.intp)
        machines = read.assumptions.are_machines(annotators)
        answers = Answers(
            *(annotators, machines, len(tasks), task, annotator, value),
            suggested=Suggestions(is_shown, shown_value) if is_shown.any() else None,
            moment=None if np.isnan(moment).all() else moment,
        )
        in_order = answers.where(np.lexsort((annotator, task)))
        return cls(tasks, in_order, Truths(gold_task, true_value, picked), pairs)


def _meanings(read: Reading) -> Values:
    """Of each distinct answer: its number, or a row with a boolean for each tag by name."""
    if read.kind is Kind.RATING:
        return np.array([float(read.classes[label]) for (label,) in read.answers])
    rank = sort_names(read.classes)[1]
    table = np.zeros((len(read.answers), len(rank)), dtype=np.bool_)
    for row, tags in zip(table, read.answers, strict=True):
        row[rank[list(tags)]] = True
    return table


def _pairs(
    read: Reading, tasks: tuple[str, ...], task: Indices
) -> tuple[comparisons.Pairs, Indices]:
    """Each task's pair, and the item that each answer had on its left."""
    sides = [side.where(read.current) for side in read.rows.sides]
    stated = read.gold_pairs
    items = sorted({*sides[0].values, *sides[1].values}.union(*stated.values()))
    number = positions(items)
    shown = np.array([look_up(side.values, number, missing=-1)[side.codes] for side in sides])
    held = np.full((2, len(tasks)), -1)
    held[:, task] = shown
    at = positions(tasks) if stated else {}
    for name, pair in stated.items():
        held[:, at[name]] = [number[item] for item in pair]
    return comparisons.Pairs(tuple(items), held.min(axis=0), held.max(axis=0)), shown[0]


def _outcomes(winner: Indices, first: Indices) -> Indices:
    decided = np.where(winner == first, comparisons.FIRST, comparisons.SECOND)
    return np.where(winner < 0, comparisons.TIE, decided)
