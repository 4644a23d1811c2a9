from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.engine.jobs.schemas import JobList, JobOptions, JobView, NewJob
from labelfuse.engine.jobs.service import JobService
from labelfuse.errors import Fault, InvalidInput, LabelfuseError
from labelfuse.methods import JobKind
from labelfuse.projects.access import (
    BACKEND,
    PROJECTS,
    AdministeredQuestions,
    Audit,
    ReadableQuestions,
)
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
def start_job(
    body: NewJob, questions: AdministeredQuestions, services: Services, audit: Audit
) -> Any:
    """Queue a job that trains models, evaluates every method on the gold, or makes the report."""
    questions = questions.naming(body.question)
    project = questions.asked[0]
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
        for one in questions.asked:
            if "method" in options and body.kind in one.question_kind.job_kinds:
                one.require_among("options.method", options["method"], one.question_kind.methods)
        try:
            # Only a check. The default is left to the worker, which knows its device.
            services.settings.base_model(options.get("base_model"))
        except LabelfuseError as error:
            raise InvalidInput([Fault(("options", "base_model"), str(error))]) from None
    job = services.jobs.start(questions, body.kind.value, options).view()
    audit(project, "job.start", {"id": job["id"], "kind": job["kind"]})
    return job


@router.get("/{name}/jobs", response_model=JobList)
def list_jobs(questions: ReadableQuestions, services: Services, limit: paging.Limit = 100) -> Any:
    """List the newest jobs."""
    return {"jobs": [one.view() for one in services.jobs.newest(questions, limit)]}


@router.get("/{name}/jobs/{job_id}", response_model=JobView)
def read_job(job_id: Token, questions: ReadableQuestions, services: Services) -> Any:
    """Show a job's status and progress."""
    return services.jobs.find(questions, job_id).view()


@router.post("/{name}/jobs/{job_id}/cancel", response_model=JobView)
def cancel_job(
    job_id: Token, questions: AdministeredQuestions, services: Services, audit: Audit
) -> Any:
    """Cancel a queued or running job."""
    job = services.jobs.cancel(questions, job_id).view()
    audit(questions.asked[0], "job.cancel", {"id": job["id"], "kind": job["kind"]})
    return job
