"""Has each upload read by a process of its own, which holds up no request and can be stopped."""

import subprocess
import sys
import threading
from tempfile import TemporaryDirectory

from labelfuse.errors import Fault, InvalidInput, TooBusy
from labelfuse.features.uploads.order import Order
from labelfuse.features.uploads.schemas import UploadRequest
from labelfuse.limits import MAX_UPLOAD_SECONDS
from labelfuse.projects.questions import Questions
from labelfuse.projects.schemas import QuestionView

AT_ONCE = 2


class UploadService:
    def __init__(self) -> None:
        self._room = threading.Semaphore(AT_ONCE)

    def read(self, request: UploadRequest, questions: Questions | None) -> bytes:
        """Give a `FileRead` as JSON. It may be long, so it is passed on without being parsed."""
        asked = questions.asked if questions else ()
        targets = [QuestionView.model_validate(one, from_attributes=True) for one in asked]
        if not self._room.acquire(blocking=False):
            raise TooBusy("other files are being read; try again in a moment", retry_after=5)
        try:
            with TemporaryDirectory(prefix="labelfuse-upload-") as folder:
                return subprocess.run(
                    [sys.executable, "-P", "-m", "labelfuse.features.uploads", folder],
                    input=Order(request=request, targets=targets).model_dump_json().encode(),
                    stdout=subprocess.PIPE,
                    timeout=MAX_UPLOAD_SECONDS,
                    check=True,
                ).stdout
        except subprocess.TimeoutExpired:
            cause = f"takes over {MAX_UPLOAD_SECONDS} seconds to read; use `labelfuse import`"
            raise InvalidInput([Fault(("file",), cause)]) from None
        finally:
            self._room.release()
