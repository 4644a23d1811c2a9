import threading
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import column, select, table

from labelfuse.runtime import polling
from labelfuse.runtime.database import Database
from labelfuse.runtime.polling import NOW, Poller, WhenDue
from labelfuse.settings import Settings
from labelfuse_models.core import clock

CHORES = table("chores", column("owner"), column("due_at"))


class Owner(WhenDue):
    def __init__(self, name, every=0):
        self.steps = threading.Semaphore(0)
        work = select(CHORES).where(CHORES.c.owner == name, CHORES.c.due_at <= NOW)
        super().__init__(name, self.steps.release, work, every=every)

    def has_run(self, times):
        return all(self.steps.acquire(timeout=60) for _ in range(times))

    def is_asleep(self):
        return not self.steps.acquire(timeout=0.05)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Give a function that polls a database to which nothing has been written for long."""
    monkeypatch.setattr(polling, "POLL_SECONDS", 0.002)

    def start(*owners, idle_seconds=600, **options):
        monkeypatch.setattr(polling, "IDLE_POLL_SECONDS", idle_seconds)
        poller = Poller(database, owners, **options)
        poller.start()
        stack.callback(poller.stop)
        assert all(one.has_run(1) for one in owners), "each runs once at the start"
        return database

    others = set(threading.enumerate())
    with closing(Database(Settings(data_dir=tmp_path))) as database, ExitStack() as stack:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE chores (owner, due_at)")
        database.last_write -= 60
        yield start
    assert not {"poller", "a", "b"} & {one.name for one in set(threading.enumerate()) - others}


def add(opening, owner, due_at=0):
    """A `read` connection stands for another process, whose writes this one is not told of."""
    with opening() as connection:
        connection.execute(CHORES.insert().values(owner=owner, due_at=due_at))


def test_a_write_wakes_only_the_thread_that_has_work(start):
    a, b = Owner("a"), Owner("b")
    database = start(a, b)
    assert a.is_asleep()
    add(database.write, "b", due_at=clock.now() + 10**9)
    add(database.write, "a")
    assert a.has_run(3)
    assert b.is_asleep()


@pytest.mark.parametrize("options", [{"idle_seconds": 0.01}, {"always_alert": True}])
def test_what_other_processes_left_is_found_once_it_is_due(start, options):
    a = Owner("a")
    add(start(a, **options).read, "a", due_at=clock.now() + 20_000)
    assert a.has_run(3)


def test_a_thread_keeps_its_own_pace_beside_a_faster_one(start):
    slow, fast = Owner("a", every=600), Owner("b")
    database = start(slow, fast)
    for owner in "ab":
        add(database.write, owner)
    assert slow.has_run(1)
    assert fast.has_run(5)
    assert slow.is_asleep()
