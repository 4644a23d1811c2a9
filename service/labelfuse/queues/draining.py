"""The loop with which the statistics and the statuses drain their queues."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter

from labelfuse.errors import Unavailable
from labelfuse.projects.store import ProjectGone
from labelfuse.queues.task_queue import Backlog

PROJECTS_TOGETHER, TASKS_TOGETHER = 100, 2_000


def drain(project_ids: Iterable[int], run_round: Callable[[int], bool], *, rest: bool) -> bool:
    """Give each project one round, and return whether any round said that there is more to do.

    With `rest`, such a round is followed by a pause as long, which leaves time for requests.
    """
    has_more = False
    for project_id in project_ids:
        began = time.monotonic()
        with suppress(ProjectGone):
            if run_round(project_id):
                has_more = True
                time.sleep(min(time.monotonic() - began, 1) if rest else 0)
    return has_more


def drain_together(backlogs: Iterable[Backlog], run_round: Callable[[list[int]], object]) -> None:
    """Work off small backlogs in shared rounds, the longest waiting first.

    A round that fails is tried again for each project alone, so that none holds up the others.
    """
    failure = None
    for group in _groups(sorted(backlogs, key=attrgetter("oldest_at"))):
        attempts = [group]
        for attempt in attempts:
            try:
                run_round(attempt)
            except Unavailable:
                raise
            except Exception as error:
                attempts += [[one] for one in attempt] if len(attempt) > 1 else []
                failure = failure if isinstance(error, ProjectGone) else error
    if failure:
        raise failure


def _groups(backlogs: Iterable[Backlog]) -> Iterator[list[int]]:
    group, size = list[int](), 0
    for one in backlogs:
        group.append(one.project_id)
        size += one.tasks
        if len(group) == PROJECTS_TOGETHER or size >= TASKS_TOGETHER:
            yield group
            group, size = [], 0
    if group:
        yield group
