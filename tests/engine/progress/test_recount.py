"""After any run of changes, every figure equals a plain recount of what is stored."""

import random
from collections import Counter

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until

CLASSES, PEOPLE, STEPS, TARGET = "wxyz", "abcdef", 40, 0.8


class Campaign:
    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.truth = {f"t{n}": self.random.choice(CLASSES) for n in range(40)}
        self.before_gold = {}
        """The label that each task had when it first got random gold."""
        self.releases = {}
        self.annotate(self.truth, 4)
        project.train("auto")
        self.check = project.post("spot-checks", size=10, seed=seed)
        self.look()

    def some(self, names, count):
        return self.random.sample(sorted(names), min(count, len(names)))

    def with_gold(self):
        return [task for task, one in self.tasks.items() if one["gold"]]

    def annotate(self, tasks=None, answers=2):
        def label(task):
            return self.truth[task] if self.random.random() < 0.8 else self.random.choice(CLASSES)

        items = [
            {"task": task, "annotator": who, "label": label(task)}
            for task in tasks or self.some(self.truth, 8)
            for who in self.some(PEOPLE, answers)
        ]
        self.project.post("annotations", annotations=items)

    def retract(self):
        slots = [
            (task, one["annotator"])
            for task in self.tasks
            for one in self.tasks[task]["annotations"]
        ]
        items = [{"task": task, "annotator": who} for task, who in self.some(slots, 4)]
        self.project.post("annotations/retract", annotations=items)

    def give_gold(self):
        picked = self.random.choice(["random", "random", "chosen"])
        open_tasks = [
            task
            for task, one in self.labels.items()
            if one["annotations"] and one["method"] != "gold"
        ]
        items = [
            {
                "task": task,
                "label": self.random.choice([self.truth[task]] * 3 + [*CLASSES]),
                "picked": picked,
            }
            for task in self.some(open_tasks, 5)
        ]
        self.project.post("gold", gold=items)

    def correct_gold(self):
        items = [
            {"task": task, "label": self.truth[task]} for task in self.some(self.with_gold(), 4)
        ]
        self.project.post("gold", gold=items)

    def withdraw_gold(self):
        self.project.post(
            "gold/retract", gold=[{"task": t} for t in self.some(self.with_gold(), 2)]
        )

    def undo(self):
        for change in self.project.get("gold/history", limit=1)["changes"]:
            self.project.post(f"gold/history/{change['id']}/undo")

    def exclude_or_include(self):
        who = self.random.choice(PEOPLE[:2])
        self.project.post(
            f"annotators/{'include' if who in self.excluded else 'exclude'}", annotator=who
        )

    def merge(self):
        classes = self.some(self.settings["classes"], 1 + (len(self.settings["classes"]) > 3))
        into = f"class {self.random.random()}"
        for job in self.project.post("classes/merge", classes=classes, into=into)["jobs"]:
            self.project.finished(job)

    def delete(self):
        names = self.some(self.tasks, 2)
        self.project.post("tasks/delete", tasks=[{"task": t} for t in names], from_releases=True)
        self.before_gold = {t: one for t, one in self.before_gold.items() if t not in names}
        self.check["tasks"] = [one for one in self.check["tasks"] if one["task"] not in names]

    def release(self):
        made = self.project.post("releases", name=f"v{len(self.releases)}")
        self.releases[made["name"]] = made | {"deleted_tasks": 0}
        progress = self.project.settled()
        for field in ("tasks", "statuses", "gold_tasks", "annotations", "annotations_saved"):
            assert made[field] == progress[field], field

    def feed_leads_to_the_labels(self):
        changes = self.project.get("changes", limit=10_000)["changes"]
        followed, read = (
            {one["task"]: (one["label"], one["status"]) for one in entries}
            for entries in (changes, self.project.all_pages("labels"))
        )
        return {task: one for task, one in followed.items() if one[1]} == read

    def look(self):
        before = getattr(self, "labels", {})
        self.project.settled()
        # A newcomer's statistics reach their other tasks in a pass that comes a few seconds later.
        wait_until(self.feed_leads_to_the_labels, seconds=60)
        self.progress = self.project.settled()
        self.settings = self.project.http.get(self.project.path).json()
        self.excluded = set(self.settings["excluded_annotators"])
        self.tasks = {one["task"]: one for one in self.project.all_pages("tasks")}
        self.labels = {one["task"]: one for one in self.project.all_pages("labels")}
        for task, one in self.tasks.items():
            if one["counts_as"] == "random" and before[task]["method"] != "gold":
                self.before_gold.setdefault(task, before[task])

    def votes(self, task):
        given = self.tasks[task]["annotations"]
        return {
            one["annotator"]: one["label"] for one in given if one["annotator"] not in self.excluded
        }

    def recount(self):
        progress, tasks, labels = self.progress, self.tasks, self.labels
        bought = {task: len(one["annotations"]) for task, one in tasks.items()}
        done = [t for t in tasks if labels[t]["status"] == "done" and not tasks[t]["gold"]]
        assert (progress["tasks"], progress["gold_tasks"]) == (len(tasks), len(self.with_gold()))
        assert +Counter(progress["statuses"]) == Counter(one["status"] for one in labels.values())
        assert progress["annotations"] == sum(bought.values())
        assert progress["annotations_saved"] == min(
            sum(5 - bought[task] for task in some) for some in (tasks, done)
        )

        merged = self.settings["merged_classes"]
        checked = {
            t: one for t, one in self.before_gold.items() if tasks[t]["counts_as"] == "random"
        }
        right = {
            t: merged.get(one["label"], one["label"]) == tasks[t]["gold"]
            for t, one in checked.items()
        }
        were_done = [task for task, one in checked.items() if one["status"] == "done"]
        # One that had only stayed done may or may not count, if a sweep met its gold first.
        stayed = [task for task in were_done if checked[task]["confidence"] < TARGET]
        for field, some, unsure in (
            ("random_gold_accuracy", checked, 0),
            ("done_accuracy", were_done, len(stayed)),
        ):
            shown = progress[field] or {"answers": 0, "value": 0}
            assert 0 <= (left_out := len(some) - shown["answers"]) <= unsure, field
            confirmed = round(shown["value"] * shown["answers"])
            assert 0 <= sum(right[task] for task in some) - confirmed <= left_out, field

        for who, shown in self.project.annotators().items():
            theirs = {t: self.votes(t)[who] for t in tasks if who in self.votes(t)}
            scored = [
                theirs[t] == tasks[t]["gold"] for t in theirs if tasks[t]["counts_as"] == "random"
            ]
            assert (shown["annotations"], shown["gold_annotations"]) == (len(theirs), len(scored))
            assert (shown["gold_accuracy"] or 0) * len(scored) == pytest.approx(sum(scored))

        tallies = {task: Counter(self.votes(task).values()) for task in self.with_gold()}
        outvoted = [
            t for t, one in tallies.items() if one[tasks[t]["gold"]] < max(one.values(), default=0)
        ]
        report = self.project.get("report")
        assert report["stale"] or report["contradicted_gold"] == len(outvoted)

        sampled = [tasks[one["task"]]["gold"] for one in self.check["tasks"]]
        shown = self.project.get(f"spot-checks/{self.check['id']}")
        assert (shown["size"], shown["answered"]) == (len(sampled), sum(map(bool, sampled)))

        for name, made in self.releases.items():
            assert self.project.get(f"releases/{name}") | {"deleted_tasks": 0} == made


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in (1, 2, 3))])
@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
def test_every_figure_equals_a_recount(deployment, http, seed):
    seed += 10 * (len(deployment.urls) > 1)
    campaign = Campaign(ProjectClient.create(http, CLASSES, target_confidence=TARGET), seed)
    steps = [campaign.give_gold] * 3 + [campaign.annotate] * 2 + [campaign.retract, campaign.undo]
    steps += [campaign.correct_gold, campaign.withdraw_gold, campaign.exclude_or_include]
    steps += [campaign.merge, campaign.delete, campaign.release]
    for step in campaign.random.sample(steps * 4, STEPS):
        step()
        campaign.look()
        campaign.recount()
