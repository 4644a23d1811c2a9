from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from labelfuse.api.access import PROJECTS, Readable, Services
from labelfuse.methods import Method

router = APIRouter(prefix=PROJECTS, tags=["exports"])


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/{name}/export/labels", response_class=JsonLines)
def export_labels(project: Readable, services: Services, method: Method = Method.AUTO) -> JsonLines:
    """Stream every task's label, one JSON object a line."""
    return JsonLines(services.exports.labels(project, method.value))


@router.get("/{name}/export/soft-labels", response_class=JsonLines)
def export_soft_labels(
    project: Readable, services: Services, method: Method = Method.BAYES
) -> JsonLines:
    """Stream each labelled task's text and soft label, one JSON object a line."""
    return JsonLines(services.exports.soft_labels(project, method.value))
