"""Connections and transactions, alike for Postgres and SQLite."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.engine import ExceptionContext

from labelfuse.errors import LabelfuseError, Unavailable
from labelfuse.settings import Settings

SQLITE_FILE = "labelfuse.db"
WAIT_SECONDS = 10
SQLITE_WAIT_SECONDS = 5
SQLITE_PATIENT_SECONDS = 60
LEAST_SQLITE = (3, 35)  # for RETURNING
RECONNECT_SECONDS = 1
ACTIVE_SECONDS = 1

_POSTGRES_SETUP = (
    # No query should scan a table, but a plan prepared while one was small would go on doing so.
    "SET enable_seqscan = off",
    # A project that is newer than the table's statistics is taken to have one row, and a plan for
    # its id may then scan all of it for every task. A generic plan is for the average project.
    "SET plan_cache_mode = force_generic_plan",
    "SET jit = off",
    "SET client_encoding = 'UTF8'",
    "SET default_transaction_isolation = 'read committed'",
    # A machine that vanishes in a transaction would otherwise hold its locks for two hours.
    "SET tcp_keepalives_idle = 10",
    "SET tcp_keepalives_interval = 5",
    "SET tcp_keepalives_count = 3",
)
# The same from our side, unless the URL says otherwise.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_SQLITE_SETUP = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
)


class DatabaseUnavailable(Unavailable):
    pass


class DatabaseBusy(DatabaseUnavailable):
    state = "is busy with another write"

    def __init__(self) -> None:
        super().__init__(
            "SQLite is busy with another write, such as a restore or a large import. "
            "It takes one at a time, so try again, or move to Postgres"
        )


class DatabaseReadOnly(DatabaseUnavailable):
    state = "is read-only"

    def __init__(self) -> None:
        super().__init__("the database is read-only, as a standby is; labelfuse needs the primary")


class Database:
    """The driver stays in autocommit, so a lone statement is one round trip."""

    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        """A job or a command is `patient`: no client waits for it, and giving up costs more."""
        self._is_sqlite = settings.embedded
        self._wait_seconds = SQLITE_PATIENT_SECONDS if patient else SQLITE_WAIT_SECONDS
        self._engine = _create_engine(settings, self._wait_seconds)
        # SQLite's own wait for its one writer polls, and lets a busy thread starve the others.
        self._sqlite_writer = threading.Lock()
        self.last_write = time.monotonic()
        """When this process last wrote."""
        self.on_resumed_writing: list[Callable[[], None]] = []
        """Each is called after the first write that follows a quiet time."""

    @property
    def has_written_lately(self) -> bool:
        return time.monotonic() - self.last_write <= ACTIVE_SECONDS

    @property
    def name(self) -> str:
        return self._engine.dialect.name

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees all that was committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except exc.DatabaseError as error:
            if _is_read_only(error.orig):
                raise DatabaseReadOnly from error
            if _is_busy(error.orig):
                raise DatabaseBusy from error
            # SQLite reports a damaged file with the base class. Other subclasses are our bugs.
            if type(error) not in (exc.OperationalError, exc.DatabaseError):
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            raise DatabaseUnavailable(f"the database cannot be used: {cause}") from error
        except exc.TimeoutError as error:
            raise DatabaseUnavailable("every database connection is busy") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, committed unless the block raises."""
        if self._is_sqlite and not self._sqlite_writer.acquire(timeout=self._wait_seconds):
            raise DatabaseBusy
        try:
            with self._transaction("BEGIN IMMEDIATE" if self._is_sqlite else "BEGIN") as connection:
                yield connection
        finally:
            was_quiet = not self.has_written_lately
            self.last_write = time.monotonic()
            if self._is_sqlite:
                self._sqlite_writer.release()
            if was_quiet:
                for tell in self.on_resumed_writing:
                    tell()

    def write_one(self) -> AbstractContextManager[Connection]:
        """For a single statement. On Postgres, a process that then freezes holds no lock."""
        return self.write() if self._is_sqlite else self.read()

    def snapshot(self) -> AbstractContextManager[Connection]:
        """A read-only view of one moment, which holds up no writer."""
        return self._transaction(
            "BEGIN" if self._is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def require_writable(self) -> None:
        """It writes nothing and waits for no writer, so of SQLite it only asks for an answer."""
        locking = "SELECT FROM alembic_version WHERE false FOR UPDATE"
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1" if self._is_sqlite else locking)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.read() as connection:
            connection.exec_driver_sql(begin)
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                # It fails only if the database has dropped the transaction already.
                with suppress(exc.SQLAlchemyError):
                    connection.exec_driver_sql("ROLLBACK")
                raise


def _is_read_only(error: BaseException | None) -> bool:
    return getattr(error, "sqlstate", None) == "25006"


def _is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _require_usable_sqlite() -> None:
    try:
        with closing(sqlite3.connect(":memory:")) as probe:
            probe.execute("SELECT json('1')")  # optional before 3.38
        lack = ""
    except sqlite3.OperationalError:
        lack = " without them"
    if lack or sqlite3.sqlite_version_info < LEAST_SQLITE:
        least, found = (
            ".".join(map(str, one)) for one in (LEAST_SQLITE, sqlite3.sqlite_version_info)
        )
        raise LabelfuseError(
            f"labelfuse needs SQLite {least} or later with its JSON functions, and this Python has "
            f"{found}{lack}; use a newer build of Python, or Postgres"
        )


def _set_up_sqlite(connection: sqlite3.Connection, wait_seconds: float) -> None:
    """SQLite does not wait by itself to switch a new file to WAL."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            for statement in _SQLITE_SETUP:
                connection.execute(statement)
            break
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    connection.create_function("parse_real", 1, _parse_real, deterministic=True)


def _reconnect_when_read_only(engine: Engine) -> None:
    """After a failover, the pool's connections still lead to the old primary."""
    reconnected_at = -float(RECONNECT_SECONDS)

    @event.listens_for(engine, "handle_error")
    def drop_connections(context: ExceptionContext) -> None:
        nonlocal reconnected_at
        is_due = time.monotonic() - reconnected_at > RECONNECT_SECONDS  # reads share the pool
        if is_due and _is_read_only(context.original_exception):
            context.is_disconnect = True
            reconnected_at = time.monotonic()


def _create_engine(settings: Settings, sqlite_wait_seconds: float) -> Engine:
    connect_args: dict[str, float]
    if settings.database_url is None:
        _require_usable_sqlite()
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise LabelfuseError(
                f"LABELFUSE_DATA_DIR: cannot use {settings.data_dir}: {error.strerror}"
            ) from error
        url = URL.create("sqlite", database=str(settings.data_dir.resolve() / SQLITE_FILE))
        connect_args = {"timeout": sqlite_wait_seconds}
    else:
        try:
            url = make_url(settings.database_url.get_secret_value())
        except (exc.ArgumentError, ValueError):
            raise LabelfuseError("LABELFUSE_DATABASE_URL: is not a valid URL") from None
        url = url.set(drivername="postgresql+psycopg")
        connect_args = {key: one for key, one in _POSTGRES_TIMEOUTS.items() if key not in url.query}

    engine = create_engine(
        url,
        connect_args=connect_args,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_size=10,
        max_overflow=10,
        pool_timeout=WAIT_SECONDS,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _record: Any) -> None:
        if settings.embedded:
            _set_up_sqlite(connection, sqlite_wait_seconds)
        else:
            from labelfuse.runtime.jsonb import JsonbLoader  # embedded mode never loads psycopg

            for statement in _POSTGRES_SETUP:
                connection.execute(statement)
            connection.adapters.register_loader("jsonb", JsonbLoader)

    _reconnect_when_read_only(engine)
    return engine


def _parse_real(text: str | None) -> float | None:
    return None if text is None else float(text)
