"""Small projects for the dashboard to show, and reading back what it wrote."""

from harness.kinds import SETTINGS
from harness.project import ProjectClient

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;#?=/"
CLASSES = ["__proto__", "<b>bold</b>", "z"]
TASK, SPAMMER = f"task {MARKUP}", f"who {MARKUP}"
BIRDS = ["auk", "bee-eater", "crow", "dove", "eagle", "finch", "goose", "heron", "ibis", "jay"]
BIRDS += [f"warbler {number}" for number in range(40)]


def with_odd_classes(items):
    return [one | {"label": CLASSES["xyz".index(one["label"])]} for one in items]


def split_crowd(http, classes="xyz", *, disputed=4, agreed=0, **settings):
    """Tasks d0, d1, ... have two answers that differ, and a0, a1, ... have five that agree."""
    project = ProjectClient.create(http, classes, **settings)
    votes = [(f"d{n}", who, classes[who]) for n in range(disputed) for who in range(2)]
    votes += [(f"a{n}", who, classes[n % 2]) for n in range(agreed) for who in range(5)]
    annotations = [dict(zip(("task", "annotator", "label"), one, strict=True)) for one in votes]
    project.post("annotations", annotations=annotations)
    tasks = [
        {"task": task, "text": f"the text of {task}", "metadata": {"batch": task[0]}}
        for task in sorted({vote[0] for vote in votes})
    ]
    project.post("tasks", tasks=tasks)
    project.settled()
    return project


def disputed(project):
    """In the service's order, which is its own choice among equals."""
    return [one["task"] for one in project.get("disputes")["labels"]]


def stored(project, task):
    return project.get("tasks", task=task)["tasks"][0]


def gold_of(project):
    tasks = project.all_pages("tasks")
    return {one["task"]: one["gold"] for one in tasks if one["gold"] is not None}


def set_gold(project, task, label, **more):
    project.post("gold", gold=[{"task": task, "label": label, **more}])


def of_kind(http, kind, answers, **settings):
    """Tasks d0 to d2 each have these answers, and are all disputed."""
    project = ProjectClient.create(http, **SETTINGS[kind] | {"max_annotations": 2} | settings)
    annotations = [
        {"task": f"d{number}", "annotator": f"a{who}", **answer}
        for number in range(3)
        for who, answer in enumerate(answers)
    ]
    project.post("annotations", annotations=annotations)
    project.settled()
    return project


def sample(project, size=3):
    """Draw a spot check, and give its id and its tasks in the order of the Review screen."""
    check = project.post("spot-checks", size=size)
    return check["id"], [one["task"] for one in check["tasks"]]
