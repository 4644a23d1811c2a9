"""Errors that a user can act on. The API and the command line each present them in one place."""

from collections.abc import Sequence

from labelfuse_models.errors import Fault as Fault
from labelfuse_models.errors import listing as listing


class LabelfuseError(Exception):
    """The message names the cause and is safe to show."""


class Unauthenticated(LabelfuseError):
    pass


class Forbidden(LabelfuseError):
    pass


class NotFound(LabelfuseError):
    pass


class Conflict(LabelfuseError):
    """The request is well formed, but the project's present state rules it out."""


class Unavailable(LabelfuseError):
    """Something the service depends on cannot be used just now."""

    what = "the database"
    state = "is unavailable"


class TooBusy(LabelfuseError):
    """The request may succeed if it is repeated a little later."""

    def __init__(self, message: str, *, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BadFile(LabelfuseError):
    pass


ENOUGH_FAULTS = 100
"""A search may stop once it has found more. Listing every fault of a body can take seconds."""


class InvalidInput(LabelfuseError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        bound = "at least " if len(faults) > ENOUGH_FAULTS else ""
        more = f" (and {bound}{len(faults) - 1} more)" if len(faults) > 1 else ""
        super().__init__(f"{faults[0]}{more}")
        self.faults = faults
