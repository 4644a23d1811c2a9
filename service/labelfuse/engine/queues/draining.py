"""The loop with which the statistics and the statuses drain their queues."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from labelfuse.engine.queues.task_queue import Backlog
from labelfuse.errors import Unavailable
from labelfuse.projects.store import ProjectGone

PROJECTS_TOGETHER, TASKS_TOGETHER = 100, 2_000


def drain(groups: Iterable[list[int]], run_round: Callable[[list[int]], bool]) -> bool:
    """Give each group of projects one round, and return whether any has more to do.

    A round that fails is tried again for each project alone, so that none holds up the others.
    """
    has_more, failure = False, None
    for attempt in (attempts := list(groups)):
        try:
            has_more |= run_round(attempt)
        except Unavailable:
            raise
        except Exception as error:
            attempts += [[one] for one in attempt] if len(attempt) > 1 else []
            failure = failure if isinstance(error, ProjectGone) else error
    if failure:
        raise failure
    return has_more


def in_groups(backlogs: Iterable[Backlog]) -> Iterator[list[int]]:
    """Small backlogs share their rounds, and the longest waiting goes first."""
    group, size = list[int](), 0
    for one in sorted(backlogs, key=attrgetter("oldest_at")):
        group.append(one.project_id)
        size += one.tasks
        if len(group) == PROJECTS_TOGETHER or size >= TASKS_TOGETHER:
            yield group
            group, size = [], 0
    if group:
        yield group
