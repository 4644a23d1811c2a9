"""Clients that keep writing over each other, and the audit of what the service kept."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import httpx

from harness.servers import wait_until
from labelfuse.engine.annotators import store as statistics
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings
from tests.support import reference

TASKS = [f"t{n}" for n in range(40)]
ANNOTATORS = [f"a{n}" for n in range(6)]
SLOTS = [(task, annotator) for task in TASKS for annotator in ANNOTATORS]


class Traffic:
    """A batch is sent until it is acknowledged, and never after, so a lost one would show.

    Every annotation has its own time, which is also its `seconds`. So the audit can find each in
    the history, and knows which must be current whatever the order of arrival.
    """

    def __init__(self, deployment, project, *, writers=4):
        self._deployment = deployment
        self._project = project
        self._clients = [deployment.client(replica=n) for n in range(len(deployment.urls))]
        self._serial = count(1)
        self._stop = threading.Event()
        self.acknowledged = []
        self.replies = []
        self._pool = ThreadPoolExecutor(writers)
        self._writers = [self._pool.submit(self._write, seed) for seed in range(writers)]

    def flows(self):
        """Wait for more batches than could have been on their way already."""
        wanted = len(self.acknowledged) + 20 * 12
        wait_until(lambda: len(self.acknowledged) >= wanted or self._raise_any_error())

    def stop(self):
        self._stop.set()
        self._pool.shutdown()
        self._raise_any_error()

    def audit(self):
        self.flows()
        self.stop()
        project = self._project
        history = [one for who in ANNOTATORS for one in project.all_pages("history", annotator=who)]
        sent = Counter(one["seconds"] for one in self.acknowledged)
        assert Counter(one["seconds"] for one in history) == sent
        assert set(sent.values()) == {1}

        in_order = sorted(self.acknowledged, key=lambda one: one["seconds"])
        latest = {(one["task"], one["annotator"]): one["label"] for one in in_order}
        tasks = project.all_pages("tasks")
        current = {(t["task"], a["annotator"]): a["label"] for t in tasks for a in t["annotations"]}
        assert current == latest

        project.caught_up()
        settings = self._deployment.settings
        chosen = Settings(data_dir=settings["data_dir"], database_url=settings.get("database_url"))
        with closing(Database(chosen)) as database, database.read() as connection:
            stored = projects.by_name(connection, project.name)
            counts = statistics.counts(connection, stored, ANNOTATORS)
        gold = {task["task"]: task["gold"] for task in tasks if task["gold"]}
        assert reference.nonzero_counts(counts, ANNOTATORS, "xyz") == reference.recount(
            latest, gold
        )

        for job in project.get("jobs")["jobs"]:
            assert project.finished(job["id"])["status"] == "succeeded", job
        assert set(self.replies) <= {200, 503, "no reply"}
        assert "deadlock" not in self._deployment.log.read_text()

    def _write(self, seed):
        chance = random.Random(seed)
        while not self._stop.wait(0.25):
            batch = [self._annotation(slot, chance) for slot in chance.sample(SLOTS, 20)]
            give_up = time.monotonic() + 60
            while self._send(chance, "POST", "annotations", json={"annotations": batch}) != 200:
                assert time.monotonic() < give_up
                time.sleep(0.1)
            self.acknowledged += batch
            self._send(chance, "GET", "labels", params={"task": batch[0]["task"]})

    def _annotation(self, slot, chance):
        moment = next(self._serial)
        return {
            "task": slot[0],
            "annotator": slot[1],
            "label": chance.choice("xyz"),
            "annotated_at": moment,
            "seconds": moment,
        }

    def _send(self, chance, verb, route, **options):
        try:
            reply = chance.choice(self._clients).request(
                verb, f"{self._project.path}/{route}", **options
            )
        except httpx.TransportError:
            self.replies.append("no reply")
            return None
        assert reply.status_code != 503 or "retry-after" in reply.headers
        self.replies.append(reply.status_code)
        return reply.status_code

    def _raise_any_error(self):
        for writer in self._writers:
            if writer.done():
                writer.result()
