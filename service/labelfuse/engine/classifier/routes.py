from typing import Annotated, Any, Protocol

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from labelfuse.engine.classifier.download import archive
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.schemas import Predicted, Texts
from labelfuse.engine.classifier.service import PredictionService
from labelfuse.engine.model_versions.schemas import VersionNumber
from labelfuse.engine.model_versions.service import VersionService
from labelfuse.errors import Conflict
from labelfuse.methods import JobKind
from labelfuse.projects.access import BACKEND, PROJECTS, Readable

router = APIRouter(prefix=PROJECTS)


class _Backend(Protocol):
    predictions: PredictionService
    classifiers: Classifiers
    versions: VersionService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/predictions", response_model=Predicted, tags=["predictions"])
async def predict(body: Texts, project: Readable, services: Services) -> Any:
    """Classify texts with the live `bert` model. Nothing is stored."""
    predictions, version = await services.predictions.of_texts(project, body.texts)
    return {"predictions": predictions, "model_version": version}


class Tar(StreamingResponse):
    media_type = "application/x-tar"


@router.get("/{name}/models/{version}/files", response_class=Tar, tags=["models"])
def download(
    version: VersionNumber, project: Readable, services: Services, onnx: bool = False
) -> Tar:
    """Download a `bert` version for transformers, and with `onnx` for ONNX Runtime too."""
    found = services.versions.find(project, version)
    if found.kind != JobKind.BERT:
        raise Conflict(f"version {version} is of kind {found.kind}; only bert models have files")
    files = archive(services.classifiers, project, found, onnx=onnx)
    headers = {
        "Content-Length": str(files.size),
        "Content-Disposition": f'attachment; filename="{project.whole_name}-{version}.tar"',
    }
    return Tar(files.content, headers=headers)
