from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from labelfuse.api import paging
from labelfuse.api.access import Administered, Readable, Services
from labelfuse.api.fields import Body, StoredMoment, Token
from labelfuse.methods import JobKind
from labelfuse_models.evaluation import Evaluation

router = APIRouter(tags=["jobs"])


class JobOptions(Body):
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] | None = None
    max_epochs: Annotated[int, Field(strict=True, ge=1, le=10_000)] | None = Field(
        None, description="Stops SuperLA's training even if it is still improving."
    )


class NewJob(Body):
    kind: JobKind
    options: JobOptions | None = None


class Published(BaseModel):
    kind: str
    version: int
    live: bool
    held_back: str | None


class JobResult(BaseModel):
    models: list[Published] = []
    evaluation: Evaluation | None = None


class JobView(BaseModel):
    id: str
    kind: str
    options: dict[str, Any]
    automatic: bool
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    result: JobResult | None
    attempt: int
    created_at: StoredMoment
    started_at: StoredMoment | None
    finished_at: StoredMoment | None


class JobList(BaseModel):
    jobs: list[JobView]


@router.post("/{name}/jobs", status_code=202, response_model=JobView)
def start_job(body: NewJob, project: Administered, services: Services) -> Any:
    """Queue a job that trains models, or one that evaluates every method on the gold."""
    options = body.options.model_dump(exclude_none=True) if body.options else {}
    return services.jobs.start(project, body.kind.value, options)


@router.get("/{name}/jobs", response_model=JobList)
def list_jobs(project: Readable, services: Services, limit: paging.Limit = 100) -> Any:
    """List the newest jobs."""
    return {"jobs": services.jobs.newest(project, limit)}


@router.get("/{name}/jobs/{job_id}", response_model=JobView)
def read_job(job_id: Token, project: Readable, services: Services) -> Any:
    """Show a job's status and progress."""
    return services.jobs.find(project, job_id)


@router.post("/{name}/jobs/{job_id}/cancel", response_model=JobView)
def cancel_job(job_id: Token, project: Administered, services: Services) -> Any:
    """Cancel a queued or running job."""
    return services.jobs.cancel(project, job_id)
