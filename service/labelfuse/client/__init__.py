"""The service from Python. Each route is defined once, in `routes`, and runs in both clients."""

from labelfuse.client.clients import AsyncClient, Client
from labelfuse.client.errors import ApiError, JobFailed, Unreachable

__all__ = ["ApiError", "AsyncClient", "Client", "JobFailed", "Unreachable"]
