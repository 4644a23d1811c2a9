from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.engine.jobs.schemas import JobList, JobOptions, JobView, NewJob
from labelfuse.engine.jobs.service import JobService
from labelfuse.errors import Fault, InvalidInput, LabelfuseError
from labelfuse.methods import JobKind
from labelfuse.projects.access import BACKEND, PROJECTS, Administered, Audit, Readable
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Token
from labelfuse.settings import Settings

router = APIRouter(prefix=PROJECTS, tags=["jobs"])


_BERT_ONLY = JobOptions.model_fields.keys() - {"seed", "max_epochs", "alone"}


class _Backend(Protocol):
    jobs: JobService
    settings: Settings


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/jobs", status_code=202, response_model=JobView)
def start_job(body: NewJob, project: Administered, services: Services, audit: Audit) -> Any:
    """Queue a job that trains models, evaluates every method on the gold, or makes the report."""
    options = body.options.model_dump(mode="json", exclude_none=True) if body.options else {}
    misplaced = options.keys() & ({"max_epochs"} if body.kind == JobKind.BERT else _BERT_ONLY)
    if "alone" in options and body.kind != JobKind.SUPERLA:
        misplaced.add("alone")
    if body.kind == JobKind.POOL and project.pool is None:
        raise InvalidInput([Fault(("kind",), "'pool' is only for a project that is in a pool")])
    if misplaced:
        cause = f"is not an option of {body.kind} jobs"
        raise InvalidInput([Fault(("options", name), cause) for name in sorted(misplaced)])
    if body.kind == JobKind.BERT:
        if "method" in options and body.kind in project.question_kind.job_kinds:
            project.require_among(
                "options.method", options["method"], project.question_kind.methods
            )
        try:
            # Only a check. The default is left to the worker, which knows its device.
            services.settings.base_model(options.get("base_model"))
        except LabelfuseError as error:
            raise InvalidInput([Fault(("options", "base_model"), str(error))]) from None
    job = services.jobs.start(project, body.kind.value, options)
    audit(project, "job.start", {"id": job.id, "kind": job.kind})
    return job


@router.get("/{name}/jobs", response_model=JobList)
def list_jobs(project: Readable, services: Services, limit: paging.Limit = 100) -> Any:
    """List the newest jobs."""
    return {"jobs": services.jobs.newest(project, limit)}


@router.get("/{name}/jobs/{job_id}", response_model=JobView)
def read_job(job_id: Token, project: Readable, services: Services) -> Any:
    """Show a job's status and progress."""
    return services.jobs.find(project, job_id)


@router.post("/{name}/jobs/{job_id}/cancel", response_model=JobView)
def cancel_job(job_id: Token, project: Administered, services: Services, audit: Audit) -> Any:
    """Cancel a queued or running job."""
    job = services.jobs.cancel(project, job_id)
    audit(project, "job.cancel", {"id": job.id, "kind": job.kind})
    return job
