"""Crowd annotations in, calibrated labels out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelfuse.client import ApiError, AsyncClient, Client, JobFailed, Unreachable
    from labelfuse.errors import LabelfuseError
    from labelfuse.frames import aggregate, estimates, probabilities

__all__ = [
    "ApiError",
    "AsyncClient",
    "Client",
    "JobFailed",
    "LabelfuseError",
    "Unreachable",
    "aggregate",
    "estimates",
    "probabilities",
]

_MODULES = dict.fromkeys(("aggregate", "estimates", "probabilities"), "frames")
_MODULES["LabelfuseError"] = "errors"

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        """Each is loaded when it is first used, so that none pays for the others."""
        if name not in __all__:
            raise AttributeError(f"module 'labelfuse' has no attribute {name!r}")
        return getattr(import_module(f"labelfuse.{_MODULES.get(name, 'client')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
