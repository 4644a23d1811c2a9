"""Choosing the tasks for which an expert should give gold."""

import math
from itertools import islice
from typing import Any

from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress.service import ProgressService
from labelfuse.engine.tasks import gold_picks
from labelfuse.engine.tasks import store as tasks
from labelfuse.limits import MAX_TASKS_HANDED_OUT, MAX_TASKS_PER_QUERY
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database

MOST_DRAWS = 20_000


class GoldSuggester:
    def __init__(self, database: Database, progress: ProgressService) -> None:
        self._database = database
        self._progress = progress

    def suggest(self, project: Project, count: int, random_share: float) -> list[dict[str, Any]]:
        """The random ones are drawn first, from all annotated tasks, and so are a fair sample."""
        draws = iter(self._random_tasks(project, 2 * count))
        is_random = dict.fromkeys(islice(draws, math.ceil(count * random_share - 1e-9)), True)
        disputed = (one["task"] for one in self._progress.most_disputed(project, count))
        for names, at_random in ((disputed, False), (draws, True)):
            others = (name for name in names if name not in is_random)
            is_random |= dict.fromkeys(islice(others, count - len(is_random)), at_random)
        batch = gold_picks.in_order_to_label(task for task, drawn in is_random.items() if drawn)
        listed = [task for task, drawn in is_random.items() if not drawn]
        with self._database.write() as connection:
            gold_picks.note_batch(connection, project.id, batch)
            gold_picks.note_list(connection, project.id, listed)
            texts = tasks.texts(connection, project.id, list(is_random))
        return [
            {"task": task, "text": texts.get(task), "reason": reason}
            for names, reason in ((batch, "random"), (listed, "disputed"))
            for task in names
        ]

    def awaiting_gold(self, project: Project) -> list[str]:
        """What is left of the random tasks that have been suggested."""
        with self._database.read() as connection:
            return gold_picks.drawn_without_gold(connection, project.id)[:MAX_TASKS_PER_QUERY]

    def _random_tasks(self, project: Project, count: int) -> list[str]:
        """Annotated ones without gold."""
        found: list[str] = []
        with self._database.read() as connection:
            drawn = iter(
                statuses.random_tasks(connection, project.id, MOST_DRAWS, statuses.LACKS_GOLD)
            )
            while len(found) < count and (names := list(islice(drawn, MAX_TASKS_HANDED_OUT))):
                states = tasks.states(connection, {project.id: names})[project.id]
                annotated = {vote[0] for vote in states.votes if vote[1] not in project.excluded}
                found += [one for one in names if one in annotated and one not in states.picks]
        return found
