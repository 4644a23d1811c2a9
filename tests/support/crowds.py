"""Small crowds, written as `t1:a=x,b=y t2:a=y`, and simulated ones."""

import csv

import numpy as np

from harness.project import ProjectClient
from labelfuse_models.core.data import NO_CLASS, Dataset, Picked
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.head import ClassHead
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.question import Question
from labelfuse_models.pools import offline
from labelfuse_models.reports.building import report


def rows(text):
    """Annotations as the API takes them. `a=x/0.8/y` adds a confidence and a second choice."""
    annotations = []
    for group in text.split():
        task, answers = group.split(":")
        for answer in answers.split(","):
            annotator, given = answer.split("=")
            label, confidence, second_choice = [*given.split("/"), "", ""][:3]
            annotations.append(
                {"task": task, "annotator": annotator, "label": label}
                | ({"confidence": float(confidence)} if confidence else {})
                | ({"second_choice": second_choice} if second_choice else {})
            )
    return annotations


def dataset(annotations, classes="xy", gold=None):
    annotations = rows(annotations) if isinstance(annotations, str) else annotations
    gold = gold or {}
    classes = list(classes)
    tasks = {name: n for n, name in enumerate({*(one["task"] for one in annotations), *gold})}
    people = {name: n for n, name in enumerate({one["annotator"] for one in annotations})}
    return Dataset.build(
        classes=classes,
        annotators=list(people),
        tasks=list(tasks),
        gold={tasks[task]: classes.index(label) for task, label in gold.items()},
        picked={tasks[task]: Picked.RANDOM for task in gold},
        task=[tasks[one["task"]] for one in annotations],
        annotator=[people[one["annotator"]] for one in annotations],
        label=[classes.index(one["label"]) for one in annotations],
        confidence=[one.get("confidence", np.nan) for one in annotations],
        second_choice=[
            classes.index(one["second_choice"]) if "second_choice" in one else NO_CLASS
            for one in annotations
        ],
    )


def mixed_crowd(n_tasks=400, seed=0):
    """Two experts among six poor annotators, so that knowing who is who beats a vote."""
    accuracies = [0.95, 0.95, 0.55, 0.55, 0.5, 0.45, 0.4, 0.4]
    return simulate_crowd(
        classes="xyz", accuracies=accuracies, n_tasks=n_tasks, per_task=5, seed=seed
    )


def as_rows(crowd):
    """A dataset's annotations and gold, as the API takes them."""
    given = crowd.annotations
    annotations = [
        {"task": crowd.tasks[t], "annotator": given.annotators[a], "label": given.classes[k]}
        for t, a, k in zip(given.task, given.annotator, given.label, strict=True)
    ]
    gold = [
        {"task": task, "label": given.classes[label], "picked": "random"}
        for task, label in zip(crowd.tasks, crowd.gold, strict=True)
        if label != NO_CLASS
    ]
    return annotations, gold


def write_csv(path, items):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, items[0])
        writer.writeheader()
        writer.writerows(items)


def load_mixed_crowd(project, n_tasks=400, n_gold=300):
    """Post a simulated crowd. Return the truth of the tasks that got no gold."""
    annotations, gold = as_rows(mixed_crowd(n_tasks))
    project.post_all("annotations", annotations)
    project.post_all("gold", gold[:n_gold])
    return {one["task"]: one["label"] for one in gold[n_gold:]}


def post(project, text, **extra):
    reply = project.post("annotations", annotations=[one | extra for one in rows(text)])
    return reply["created"], reply["updated"], reply["unchanged"]


def with_tasks(http, count, **settings):
    project = ProjectClient.create(http, "xy", **{"gold_rate": 0} | settings)
    project.post("tasks", tasks=[{"task": f"t{n}", "text": f"text {n}"} for n in range(count)])
    project.settled()
    return project


def kind_of(dataset: Dataset) -> SingleClass:
    return SingleClass(Question(dataset.annotations.classes))


def head_of(prior) -> ClassHead:
    """The head of a classifier whose classes are the first letters, with these shares."""
    classes = tuple("abcdefgh"[: len(prior)])
    return ClassHead(SingleClass(Question(classes)), classes, np.array(prior))


def report_on(dataset: Dataset, predictor=registry.UNTRAINED["auto"], **options):
    return report(kind_of(dataset), dataset, predictor, **options)


def trained_on(dataset, method, training, device):
    return kind_of(dataset).trained_on(method, dataset, training, device)


def label_all(method, dataset, training, device):
    """Label it as the only project of a file."""
    return offline.label_all(method, {"only": dataset}, training, device)["only"]
