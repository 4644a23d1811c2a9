from fastapi import APIRouter
from pydantic import BaseModel, Field

from labelfuse.api.access import Services

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: str
    execution_provider: str = Field(description="Where ONNX Runtime really runs in this process.")


class Readiness(Health):
    database: str
    job_runner: str
    job_runner_reachable: bool


@router.get("/healthz")
async def alive(services: Services) -> Health:
    """Say that the process answers."""
    return Health(status="alive", execution_provider=services.execution_provider)


@router.get("/readyz")
def ready(services: Services) -> Readiness:
    """Say that the database answers, or give 503. Without Redis, jobs only wait."""
    services.database.ping()
    return Readiness(
        status="ready",
        execution_provider=services.execution_provider,
        database=services.database.name,
        job_runner=services.jobs.runner.name,
        job_runner_reachable=services.jobs.runner.is_reachable(),
    )
