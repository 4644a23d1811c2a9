"""Having the service read a file."""

import base64
from typing import Any

from labelfuse.client import replies
from labelfuse.client.base import Base
from labelfuse.client.operations import Call
from labelfuse.client.steps import Steps, path_of


class UploadRoutes(Base):
    @Call
    def read_upload(
        self, /, project: str | None, name: str, content: bytes, **options: Any
    ) -> Steps[replies.FileRead]:
        """Say how a file would be stored in this project, or in a new one. Nothing is stored."""
        path = "/v1/uploads" if project is None else path_of(project, "uploads")
        file = {"name": name, "content": base64.b64encode(content).decode()}
        return self._send("POST", path, {"file": file, "options": options}, repeatable=True)
