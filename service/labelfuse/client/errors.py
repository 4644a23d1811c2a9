"""What a client raises. All are kinds of `LabelfuseError`."""

from collections.abc import Mapping, Sequence
from typing import Any

from labelfuse.errors import LabelfuseError


class ApiError(LabelfuseError):
    """The service refused the request."""

    def __init__(self, detail: str, status: int = 0, errors: Sequence[Any] = ()) -> None:
        super().__init__(detail)
        self.status = status
        self.errors = errors
        """Each fault's `field`, `index` among all the items given, and `detail`."""
        self.stored = 0
        """How many items went through, in earlier batches."""


class Unreachable(LabelfuseError):
    pass


class JobFailed(LabelfuseError):
    def __init__(self, message: str, job: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.job = job
