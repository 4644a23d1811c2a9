"""Tasks of several projects, read in one query."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from labelfuse.engine.annotators import store as statistics
from labelfuse.engine.tasks.states import TaskStates, read_for_labelling
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.counts import AnnotatorCounts

MOST_READ_AHEAD = 200


@dataclass(frozen=True, slots=True)
class ReadTasks:
    """Some tasks of one project, and where to get their annotators' statistics."""

    states: TaskStates
    counts: Callable[[Project, Sequence[str]], AnnotatorCounts]


class SharedStates:
    """Their annotators' statistics are read together too, once any model asks for some."""

    def __init__(
        self, database: Database, names: Mapping[int, Sequence[str]], labelled: Iterable[Project]
    ) -> None:
        self._database = database
        with database.read() as connection:
            self.by_project = read_for_labelling(connection, names, labelled)

    def of(self, project: Project) -> ReadTasks:
        return ReadTasks(self.by_project[project.id], self._counts)

    def _counts(self, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
        if len(self.by_project) > 1 and self._annotators[project.id].issuperset(annotators):
            return statistics.counts_in(self._tallies[project.id], project, annotators)
        with self._database.read() as connection:
            return statistics.counts(connection, project, annotators)

    @cached_property
    def _annotators(self) -> dict[int, set[str]]:
        """Except where they are so many that the other projects would wait for them."""
        found = {n: {vote[1] for vote in one.votes} for n, one in self.by_project.items()}
        return {n: names if len(names) <= MOST_READ_AHEAD else set() for n, names in found.items()}

    @cached_property
    def _tallies(self) -> dict[int, statistics.Tallies]:
        with self._database.read() as connection:
            return statistics.read_tallies(connection, self._annotators)
