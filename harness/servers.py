"""Real Postgres, Redis and labelfuse processes on loopback, for tests and benchmarks."""

import glob
import os
import random
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil
import psycopg
from pydantic import SecretStr

from labelfuse.runtime import schema
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings

Value = TypeVar("Value")

_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_000), 22_000))
LABELFUSE = (sys.executable, "-P", "-m", "labelfuse")


def wait_until(
    condition: Callable[[], Value | None], *, seconds: float = 300, every: float = 0.05
) -> Value:
    """The longer it has waited the less often it asks, which leaves the cores to the work."""
    began = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - began) > seconds:
            raise TimeoutError(f"the condition was still false after {seconds} s")
        time.sleep(max(every, min(waited / 6, 0.5)))
    return value


def free_port() -> int:
    """One that the system hands to nobody meanwhile, as it would an ephemeral one."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")


def clean_environment(**settings: str | Path) -> dict[str, str]:
    """This process's environment, with exactly these labelfuse settings."""
    inherited = {name: one for name, one in os.environ.items() if "LABELFUSE_" not in name}
    return inherited | {f"LABELFUSE_{name.upper()}": str(one) for name, one in settings.items()}


def program(name: str) -> str:
    on_debian = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))  # noqa: PTH207
    if found := shutil.which(name) or (on_debian and on_debian[-1]):
        return found
    raise RuntimeError(f"{name} is not installed; scripts/test installs it")


@contextmanager
def process(command: list[str], log: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield child
    finally:
        child.terminate()
        try:
            child.wait(20)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def wait_for_port(port: int, child: subprocess.Popen[bytes], log: Path) -> None:
    def listening() -> bool:
        if child.poll() is not None:
            raise RuntimeError(f"{child.args!r} exited:\n{log.read_text()}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listening)


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._port = free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        self.log = folder / "log"
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-U", "labelfuse", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def start(self) -> None:
        # The settings of the files in deploy/.
        tuning = "-c shared_buffers=1GB -c max_wal_size=4GB -c max_connections=200"
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} {tuning}"
        self._run("pg_ctl", "-l", str(self.log), "-o", options, "-w", "start")

    def crash(self) -> None:
        """Stop with no checkpoint, so that the next start has to recover from the log."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def processes(self) -> list[psutil.Process]:
        pid = (self._folder / "data" / "postmaster.pid").read_text().split()[0]
        postmaster = psutil.Process(int(pid))
        return [postmaster, *postmaster.children()]

    def new_database(self) -> str:
        url, name = f"postgresql://labelfuse@127.0.0.1:{self._port}", f"db_{secrets.token_hex(6)}"
        # A linguistic collation, as most installations have, so that relying on it would show.
        with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
            connection.execute(
                f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"
            )
        return f"{url}/{name}"

    def _run(self, name: str, *arguments: str) -> None:
        command = [program(name), "-D", f"{self._folder}/data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()


class Redis:
    """It saves nothing, so it always starts empty."""

    def __init__(self, stack: ExitStack, folder: Path, *options: str) -> None:
        self._stack = stack
        self._folder = folder
        self._options = options
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.start()

    def start(self) -> None:
        log, options = (
            self._folder / "redis.log",
            ["--bind", "127.0.0.1", "--save", "", *self._options],
        )
        command = [program("redis-server"), "--port", str(self._port), *options]
        self._server = self._stack.enter_context(process(command, log, cwd=self._folder))
        wait_for_port(self._port, self._server, log)

    def crash(self) -> None:
        self._server.kill()
        self._server.wait()


class Deployment:
    """labelfuse as a user starts it. Its processes stop when the stack is closed."""

    redis: Redis
    usual_settings: Mapping[str, str] = {}
    command: Sequence[str] = LABELFUSE

    def __init__(self, stack: ExitStack, folder: Path, settings: Mapping[str, str]) -> None:
        self._stack = stack
        self.folder = folder
        self.log = folder / "labelfuse.log"
        self.admin_key = secrets.token_urlsafe()
        self.settings = {"data_dir": str(folder / "data"), "admin_key": self.admin_key}
        self.settings |= {**self.usual_settings, **settings}
        self.urls: list[str] = []
        self.processes: list[subprocess.Popen[bytes]] = []

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = clean_environment(**self.settings, url=self.urls[0] if self.urls else "")
        command = [*self.command, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        environment = clean_environment(**self.settings)
        child = self._stack.enter_context(
            process([*self.command, *arguments], self.log, env=environment, cwd=self.folder)
        )
        self.processes.append(child)
        return child

    def add_replica(self, *arguments: str, port: int | None = None) -> subprocess.Popen[bytes]:
        port = port or free_port()
        server = self.start("serve", "--port", str(port), *arguments)
        wait_for_port(port, server, self.log)
        self.urls.append(f"http://127.0.0.1:{port}")
        return server

    def client(self, *, replica: int = 0, key: str | None = None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key or self.admin_key}"}
        client = httpx.Client(
            base_url=self.urls[replica], headers=headers, timeout=120, verify=False, trust_env=False
        )
        return self._stack.enter_context(client)


@contextmanager
def embedded(
    folder: Path, *, command: Sequence[str] = LABELFUSE, **settings: str
) -> Iterator[Deployment]:
    with ExitStack() as stack:
        deployment = Deployment(stack, folder, settings)
        deployment.command = command
        deployment.add_replica()
        yield deployment


@contextmanager
def production(
    folder: Path,
    server: Postgres,
    *,
    replicas: int,
    workers: int,
    command: Sequence[str] = LABELFUSE,
    **settings: str,
) -> Iterator[Deployment]:
    """`command` may be that of another release."""
    with ExitStack() as stack:
        redis = Redis(stack, folder)
        settings |= {"database_url": server.new_database(), "redis_url": redis.url}
        deployment = Deployment(stack, folder, settings)
        deployment.redis, deployment.command = redis, command
        if command != LABELFUSE:
            deployment.run("migrate").check_returncode()
        else:
            url = SecretStr(settings["database_url"])
            with closing(Database(Settings(database_url=url))) as new:
                schema.migrate(new)  # a second sooner than the command
        for _ in range(workers):
            deployment.start("worker")
        for _ in range(replicas):
            deployment.add_replica()
        yield deployment
