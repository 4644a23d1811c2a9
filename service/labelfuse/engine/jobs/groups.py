"""A job for a project of several questions is a job for each, and is shown as one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from labelfuse.engine.jobs.store import Job
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project

_DECIDING = ("running", "queued", "failed", "cancelled", "succeeded")
"""A group has the first of these statuses that any of its jobs has."""


def member_id(group_id: str, questions: Questions, question: Project) -> str:
    return f"{group_id}-{[one.id for one in questions.every].index(question.id)}"


class JobGroup(NamedTuple):
    id: str
    members: Sequence[tuple[Project, Job]]

    def view(self) -> dict[str, Any]:
        views: list[dict[str, Any]] = [
            asdict(job)
            | {
                "seconds_left": job.seconds_left,
                "question": one.question if one.is_one_of_several else None,
            }
            for one, job in self.members
        ]
        if [one["id"] for one in views] == [self.id]:
            return views[0]
        deciding = min(views, key=lambda one: _DECIDING.index(one["status"]))
        ends = [one["finished_at"] for one in views]
        errors = [f"{one['question']}: {one['error']}" for one in views if one["error"]]
        return deciding | {
            "id": self.id,
            "question": None,
            "questions": {one["question"]: one for one in views},
            "progress": sum(one["progress"] for one in views) / len(views),
            "error": "; ".join(errors) or None,
            "result": None,
            "seconds_left": None,
            "finished_at": None if None in ends else max(ends),
        }
