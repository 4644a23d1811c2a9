from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.engine.tasks.schemas import Changed
from labelfuse.engine.tasks.service import TaskService
from labelfuse.engine.tasks.with_texts import reply_with_texts
from labelfuse.features.review.schemas import (
    GoldRequest,
    GoldSuggestions,
    ReviewRequest,
    ReviewTasks,
    UnclearTasks,
)
from labelfuse.features.review.service import ReviewQueue
from labelfuse.projects.access import (
    BACKEND,
    PROJECTS,
    Administered,
    Readable,
    WritableQuestions,
)

router = APIRouter(prefix=PROJECTS, tags=["who labels what"])


class _Backend(Protocol):
    review: ReviewQueue
    tasks: TaskService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/review/next", response_model=ReviewTasks)
def next_to_review(body: ReviewRequest, questions: WritableQuestions, services: Services) -> Any:
    """Lease the tasks that an expert should label next. The answers go to `POST gold`."""
    project = questions.whole
    seconds = body.lease_seconds or project.lease_seconds
    offer = services.review.next_tasks(questions, body.expert or "", body.count, seconds)
    return reply_with_texts(ReviewTasks, services.tasks, project, offer.tasks, more=offer.more)


@router.post("/{name}/review/cannot-tell")
def cannot_tell(body: UnclearTasks, questions: WritableQuestions, services: Services) -> Changed:
    """Say that these drawn tasks cannot be labelled. The bound then counts them as wrong."""
    changed = services.review.cannot_tell(questions.split(body.tasks, "tasks"))
    return Changed(changed=changed, unchanged=len(body.tasks) - changed)


@router.post("/{name}/gold/suggestions", response_model=GoldSuggestions)
def suggest_gold(body: GoldRequest, project: Administered, services: Services) -> Any:
    """Pick tasks for an expert: disputed ones, and a random share that scores the labels fairly."""
    listed = services.review.suggest(project, body.count, body.random_share)
    return reply_with_texts(GoldSuggestions, services.tasks, project, listed)


@router.get("/{name}/gold/suggestions", response_model=GoldSuggestions)
def list_awaiting_gold(project: Readable, services: Services) -> Any:
    """List the tasks that were drawn at random and have no gold yet, up to 1,000."""
    listed = services.review.awaiting_gold(project)
    return reply_with_texts(GoldSuggestions, services.tasks, project, listed)
