from typing import Annotated, Protocol

from fastapi import APIRouter, Response

from labelfuse.features.uploads.schemas import FileRead, UploadRequest
from labelfuse.features.uploads.service import UploadService
from labelfuse.projects.access import (
    ADMIN_KEY_ONLY,
    BACKEND,
    PROJECTS,
    CurrentCaller,
    WritableQuestions,
)

router = APIRouter(tags=["uploads"])


class _Backend(Protocol):
    uploads: UploadService


Services = Annotated[_Backend, BACKEND]


@router.post("/v1/uploads", response_model=FileRead, dependencies=[ADMIN_KEY_ONLY])
def read_for_new_project(body: UploadRequest, services: Services) -> Response:
    """Read a file, and say how to make a project of it. Nothing is stored."""
    return Response(services.uploads.read(body, None), media_type="application/json")


@router.post(PROJECTS + "/{name}/uploads", response_model=FileRead)
def read_for_project(
    body: UploadRequest, questions: WritableQuestions, caller: CurrentCaller, services: Services
) -> Response:
    """Read a file in this project's terms, and say how to store it. Nothing is stored."""
    caller.require("read", questions.whole.name)  # the reply tells of the project's settings
    return Response(services.uploads.read(body, questions), media_type="application/json")
