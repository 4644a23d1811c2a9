"""Creating and changing projects, with a cache for the busy routes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from labelfuse.errors import Conflict, Fault, InvalidInput
from labelfuse.limits import MAX_CLASS_NAMES, MAX_CLASSES
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project, ProjectGone, ProjectNotFound
from labelfuse.runtime.database import Database
from labelfuse_models.kinds.ratings.kind import USUAL_TOLERANCE

Step = Callable[[Connection, Project], Project]


class ProjectService:
    """A cached project may be stale. Reads check its revision, and posts its classes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[str, Project] = {}

    def cached(self, name: str) -> Project | None:
        return self._cache.get(name)

    def read(self, name: str) -> Project:
        try:
            with self._database.read() as connection:
                project = self._cache[name] = projects.by_name(connection, name)
        except ProjectNotFound:
            self.forget(name)
            raise
        return project

    def reread(self, project: Project) -> Project:
        """Read this very project again, and never a later one of its name."""
        with suppress(ProjectNotFound):
            if (found := self.read(project.name)).id == project.id:
                return found
        raise ProjectGone

    def latest(self, name: str, project_id: int) -> Project:
        """Give this very project, from the cache where that has it."""
        if (cached := self.cached(name)) and cached.id == project_id:
            return cached
        if (found := self.read(name)).id != project_id:
            raise ProjectGone
        return found

    def forget(self, name: str) -> None:
        self._cache.pop(name, None)

    def page(self, *, after: str, limit: int) -> list[Project]:
        with self._database.read() as connection:
            return projects.page(connection, after=after, limit=limit)

    def create(self, name: str, *, then: Step | None = None, **settings: Any) -> Project:
        """`then` is done in the same transaction."""
        if (scale := settings.get("scale")) and not settings.get("tolerance"):
            settings["tolerance"] = USUAL_TOLERANCE * (scale[1] - scale[0])
        with self._database.write() as connection:
            created = _checked(projects.create(connection, name, **settings))
            created = then(connection, created) if then else created
        self.forget(name)
        return created

    def change(self, project: Project, **settings: Any) -> Project:
        if (
            settings.get("target_confidence", project.target_confidence)
            != project.target_confidence
        ):
            settings["moved_bar"] = None  # the updater moves it again from the new target
        with self._database.write() as connection:
            changed = _checked(projects.change(connection, project.id, **settings))
            if settings.get("keep_done") is False:  # or turning it on again would bring them back
                projects.forget_kept_labels(connection, project.id)
        if list(changed.machines) != list(project.machines):
            # The live model has weighed them as what they were, so all of it is out of date.
            with self._database.write() as connection:
                size = activity.size(connection, project.id)[0]
                activity.record(connection, project.id, activity.Change(0, 0, size, 0))
        return changed

    def add_classes(self, project: Project, names: Sequence[str]) -> Project:
        """Classes that the project has already are left as they are."""
        project.require_classes()
        with self._database.write() as connection:
            locked = projects.by_id(connection, project.id, lock=True)
            if old := next((name for name in names if name in locked.merged_classes), None):
                raise Conflict(
                    f"{old!r} is now the class {locked.merged_classes[old]!r}, and stored answers "
                    "still use that name; choose another"
                )
            classes = list(dict.fromkeys([*locked.all_class_names, *names]))
            return within_class_limits(projects.change(connection, project.id, classes=classes))


def within_class_limits(project: Project) -> Project:
    """Raising undoes the change."""
    if (count := len(project.classes)) > MAX_CLASSES:
        raise Conflict(f"a project has at most {MAX_CLASSES} classes, and this would make {count}")
    if len(project.all_class_names) > MAX_CLASS_NAMES:
        raise Conflict(f"a project can use at most {MAX_CLASS_NAMES:,} class names, old ones too")
    return project


def _checked(project: Project) -> Project:
    """Raising undoes the change."""
    if project.tolerance and not project.scale:
        raise InvalidInput([Fault(("tolerance",), "is only for projects of the kind 'rating'")])
    least, most = project.min_annotations, project.max_annotations
    if most is not None and most < least:
        raise InvalidInput(
            [Fault(("max_annotations",), f"is under min_annotations, which is {least}")]
        )
    return project
