"""Lets a project whose labels are not classes train on its pool's other projects too.

Their answers are taken only if they cost nothing in predicting the project's own. Their gold could
shift every label with no sign of it in the answers, so that is taken only if it is corroborated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, positions
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.pools.corroboration import is_corroborated

MOST_OWN_ANNOTATIONS = 10_000
"""A larger project knows its annotators by itself."""
MOST_MEMBERS, MOST_BORROWED_ANNOTATIONS = 8, 30_000
LEAST_CHECKED_TASKS = 10
MOST_COST = 0.02
"""The share by which the error of those predictions may rise, which allows for luck."""

Members = Mapping[str, tuple[QuestionKind, Dataset]]
"""Each one's kind says what its stored labels mean."""


def borrowed(
    kind: QuestionKind, own: Dataset, others: Members, training: Training
) -> dict[str, Dataset]:
    """Give what the project may train on beside its own data, as `joined` takes it."""
    checked = np.flatnonzero(own.annotations.people_per_task > 1)
    if len(own.annotations) > MOST_OWN_ANNOTATIONS or len(checked) < LEAST_CHECKED_TASKS:
        return {}
    found = {name: _translated(kind, name, *one) for name, one in sorted(others.items())}
    if not (found := {name: one for name, one in found.items() if len(one.annotations)}):
        return {}
    blind = {name: one.hiding_gold(one.gold != NO_CLASS) for name, one in found.items()}

    def fit(datasets: Sequence[Dataset]) -> Model:
        training.progress(0)
        return kind.fit(joined(kind, datasets), Training(seed=training.seed))

    def losses(shown: Sequence[Dataset], scored: Sequence[Dataset]) -> list[Floats]:
        answer = kind.answering(fit(shown))
        asked = (joined(kind, [one]) for one in scored)
        return [kind.marks(one, answer(one.annotations)).loss for one in asked]

    is_believed, errors = is_corroborated([own, *found.values()], losses), np.zeros(2)
    for half in (checked[::2], checked[1::2]):
        rest = replace(own, gold=np.full(len(own.gold), NO_CLASS))
        rest = rest.take(np.setdiff1d(np.arange(len(own.gold)), half))
        for at, model in enumerate((fit([rest]), fit([rest, *blind.values()]))):
            misses = _misses(kind, model, own.take(half))
            # Only gold can show that the whole crowd is rightly moved up or down.
            errors[at] += ((misses - is_believed * misses.mean(axis=0)) ** 2).sum()
    return {} if errors[1] > (1 + MOST_COST) * errors[0] else found if is_believed else blind


def joined(kind: QuestionKind, datasets: Sequence[Dataset]) -> Dataset:
    """Lay them end to end. Annotators of one name are one person, and tasks are never the same."""
    parts = [one.annotations for one in datasets]
    labels, people = (
        positions(dict.fromkeys(name for one in parts for name in getattr(one, field)))
        for field in ("classes", "annotators")
    )
    columns: list[list[np.ndarray]] = []
    gold, picked, first = [], [], 0
    for dataset, given in zip(datasets, parts, strict=True):
        label = np.array([*map(labels.__getitem__, given.classes), NO_CLASS])
        person = np.array([people[name] for name in given.annotators], np.intp)
        none = np.full(len(given), NO_CLASS)
        columns.append(
            [
                first + given.task,
                person[given.annotator],
                label[given.label],
                none if given.suggested is None else label[given.suggested],
                none * np.nan if given.moment is None else given.moment,
            ]
        )
        gold += label[dataset.gold].tolist()
        picked += dataset.picks.tolist()
        first += given.n_tasks
    task, annotator, label, suggested, moment = map(np.concatenate, zip(*columns, strict=True))
    whole = Dataset.build(
        classes=list(labels),
        annotators=list(people),
        tasks=[f"{number:09}" for number in range(first)],
        gold={number: one for number, one in enumerate(gold) if one != NO_CLASS},
        picked=dict(enumerate(picked)),
        task=task,
        annotator=annotator,
        label=label,
        suggested=suggested,
        moment=moment,
        assumptions=parts[0].assumptions,
    )
    texts = (
        text for one in parts for text in ([None] * one.n_tasks if one.texts is None else one.texts)
    )
    return kind.with_texts(kind.with_pairs(whole, {}), dict(zip(whole.tasks, texts, strict=True)))


def _translated(kind: QuestionKind, name: str, theirs: QuestionKind, dataset: Dataset) -> Dataset:
    """Keep only people's answers, and spell the labels as this project stores them."""
    given = dataset.annotations.people_and_machines()[0]
    classes = tuple(kind.borrowed_label(one, theirs, name) for one in given.classes)
    given = replace(given, classes=classes, suggested=None, moment=None)
    return replace(dataset, annotations=given).take(np.flatnonzero(given.per_task))


def _misses(kind: QuestionKind, model: Model, tasks: Dataset) -> Floats:
    """Say how far each task's other answers lead from one that is left out, for two in turn."""
    given, answer, misses = tasks.annotations, kind.answering(model), []
    arrival = given.random_arrival(np.random.default_rng(0))
    for turn in range(2):
        left_out = kind.answers(given).value[arrival == turn]
        said = kind.as_seen(kind.certain_of(kind.as_values(left_out)), left_out)
        misses.append(kind.as_seen(answer(given.where(arrival != turn)), left_out) - said)
    return np.concatenate(misses)
