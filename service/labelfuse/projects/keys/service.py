"""Issuing, checking and revoking keys."""

import hashlib
import math
import secrets
import threading
from collections.abc import Sequence

from cachetools import TTLCache
from sqlalchemy import Connection

from labelfuse.errors import NotFound, Unauthenticated
from labelfuse.projects.caller import ADMIN, Caller, Scope
from labelfuse.projects.keys import store as keys
from labelfuse.projects.keys.store import Key
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database

CACHE_SECONDS = 1.0
"""The longest that another replica goes on accepting a revoked key to read and write."""

_REFUSAL = "this key is unknown or revoked"


def _digest(secret: str) -> str:
    # A key is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def _issue(
    connection: Connection,
    project_id: int | None,
    name: str,
    scopes: Sequence[str],
    rate_limit: int | None = None,
) -> tuple[Key, str]:
    secret = f"lf_{secrets.token_urlsafe(32)}"
    key = keys.add(
        connection,
        project_id,
        sha256=_digest(secret),
        name=name,
        scopes=scopes,
        rate_limit=rate_limit,
    )
    return key, secret


class KeyService:
    def __init__(self, database: Database, admin_key: str | None = None) -> None:
        """An admin key given here is the only one: a stored one stops working."""
        self._database = database
        self._admin_digest = admin_key and _digest(admin_key)
        self._lock = threading.Lock()
        self.forget()

    def cached(self, secret: str) -> Caller | None:
        digest = _digest(secret)
        if self._admin_digest and secrets.compare_digest(digest, self._admin_digest):
            return ADMIN
        with self._lock:
            return self._cache.get(digest)

    def authenticate(self, secret: str) -> Caller:
        digest = _digest(secret)
        cache = self._cache  # if a revocation replaces it meanwhile, this entry goes with it
        with self._database.read() as connection:
            found = keys.active_with_project(connection, digest)
        if found is None or (found[1] is None and self._admin_digest):
            raise Unauthenticated(_REFUSAL)
        key, project = found
        caller = Caller(
            project, key.scopes, digest[:16], key.rate_limit, key.id, key.name, key.project_id
        )
        with self._lock:
            cache[digest] = caller
        return caller

    def confirm(self, caller: Caller) -> None:
        """Raise if the key has been revoked since it was cached."""
        if caller.key_id is not None:
            with self._database.read() as connection:
                if not keys.is_active(connection, caller.key_id):
                    raise Unauthenticated(_REFUSAL)

    def issue(
        self, project: Project, name: str, scopes: Sequence[Scope], rate_limit: int | None = None
    ) -> tuple[Key, str]:
        """Return the key and its secret, which cannot be read again."""
        with self._database.write() as connection:
            return _issue(connection, project.id, name, sorted(set(scopes)), rate_limit)

    def of_project(self, project: Project) -> list[Key]:
        with self._database.read() as connection:
            return keys.of_project(connection, project.id)

    def revoke(self, project: Project, key_id: str) -> Key:
        with self._database.write() as connection:
            key = keys.revoke(connection, project.id, key_id)
        if key is None:
            raise NotFound(f"project {project.name!r} has no key {key_id!r}")
        self.forget()
        return key

    def forget(self) -> None:
        """Look every key up again."""
        self._cache: TTLCache[str, Caller] = TTLCache(math.inf, CACHE_SECONDS)

    def has_admin_key(self) -> bool:
        with self._database.read() as connection:
            return bool(self._admin_digest) or keys.has_admin_key(connection)

    def replace_admin_key(self) -> str:
        with self._database.write() as connection:
            keys.revoke_admin_keys(connection)
            return _issue(connection, None, "admin", ["admin"])[1]
