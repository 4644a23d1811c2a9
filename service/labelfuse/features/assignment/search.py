"""Walks the queue of tasks for one annotator, at a bounded cost however much they have done."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from labelfuse.engine.progress import store as statuses
from labelfuse.features.assignment import store as leases
from labelfuse.features.assignment.store import Candidate
from labelfuse.projects.store import Project

PAGE = 200
MOST_OPEN_ROWS = 3_000
SAMPLE = 500
MOST_GOLD_ROWS = 2_000
TOP = 2**62


@dataclass
class TaskSearch:
    connection: Connection
    project: Project
    annotator: str
    now: int
    gave_up: bool = False
    """The budget ran out. The next search goes on from there."""

    def open_tasks(self) -> Iterator[list[Candidate]]:
        """Pages of tasks that are free for them, best first.

        The head of the queue can fill up with tasks that they have answered and others have not.
        Past its first page, the walk therefore resumes where the last one found something. If
        it runs out of budget, a random sample of open tasks may still give them work at once.
        """
        head = self._page(range(1, TOP), PAGE)
        yield self._free(head)
        if len(head) < PAGE:
            return
        start = head[-1].priority
        place = min(leases.place(self.connection, self.project.id, self.annotator) or start, start)
        budget, is_marked = MOST_OPEN_ROWS, False
        for span in (range(1, place), range(place, start)):
            for page in self._pages(span):
                free, budget = self._free(page), budget - len(page)
                if not is_marked:
                    self._mark(free[0].priority + 1 if free else page[-1].priority)
                    is_marked = bool(free)
                yield free
                if budget <= 0:
                    # Having passed the end, they have been shown all there was.
                    self.gave_up = span.start == 1
                    yield self._free(self._sample())
                    return
        if not is_marked:
            self._mark(None)

    def some_of(self, priorities: range, count: int) -> list[str]:
        """From a random point on, so that annotators meet different ones."""
        start, budget, found = random.choice(priorities), MOST_GOLD_ROWS, list[str]()
        for span in (
            (range(priorities.start, start), range(start, priorities.stop)) if count else ()
        ):
            for page in self._pages(span):
                found += [one.task for one in page if not one.is_theirs and not one.out]
                if len(found) >= count or (budget := budget - len(page)) <= 0:
                    return found[:count]
        return found

    def _sample(self) -> list[Candidate]:
        connection, project_id = self.connection, self.project.id
        names = statuses.random_tasks(connection, project_id, SAMPLE, statuses.IS_OPEN)
        return leases.open_among(connection, project_id, self.annotator, self.now, names)

    def _pages(self, span: range) -> Iterator[list[Candidate]]:
        size = PAGE
        while page := self._page(span, size):
            yield page
            if len(page) < size:
                return
            span, size = range(span.start, page[-1].priority), min(2 * size, 8 * PAGE)

    def _page(self, span: range, size: int) -> list[Candidate]:
        return leases.candidates(
            self.connection, self.project.id, self.annotator, self.now, span, size
        )

    def _free(self, page: list[Candidate]) -> list[Candidate]:
        rule = self.project.stop_rule
        return [
            one
            for one in page
            if not one.is_theirs and one.out < rule.wanted_at_once(one.annotations)
        ]

    def _mark(self, priority: int | None) -> None:
        leases.set_place(self.connection, self.project.id, self.annotator, priority)
