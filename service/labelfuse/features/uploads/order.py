"""What the service tells the process that reads an upload."""

from pydantic import BaseModel

from labelfuse.features.uploads.schemas import UploadRequest
from labelfuse.projects.schemas import QuestionView


class Order(BaseModel):
    request: UploadRequest
    targets: list[QuestionView]
    """The questions that it may go into. There are none if the project is yet to be made."""
