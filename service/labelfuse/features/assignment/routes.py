from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.features.assignment.schemas import NextTasks, TaskRequest
from labelfuse.features.assignment.service import AssignmentService
from labelfuse.projects.access import BACKEND, PROJECTS, WritableQuestions

router = APIRouter(prefix=PROJECTS, tags=["who labels what"])


class _Backend(Protocol):
    assignment: AssignmentService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/next-tasks", response_model=NextTasks)
async def next_tasks(body: TaskRequest, questions: WritableQuestions, services: Services) -> Any:
    """Lease the tasks where this annotator's answer is worth most. Those they hold come first."""
    return await services.assignment.next_tasks(questions, body.annotator, body.count, body.skip)
