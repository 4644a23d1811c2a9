"""Creating and changing projects, with a cache for the busy routes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from labelfuse.errors import Conflict, Fault, InvalidInput
from labelfuse.limits import MAX_CLASS_NAMES, MAX_CLASSES, MAX_QUESTIONS
from labelfuse.projects import activity
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project, ProjectGone, ProjectNotFound
from labelfuse.runtime.database import Database
from labelfuse_models.kinds.question import USUAL_TOLERANCE

FIRST_QUESTION = "label"
"""What the question of a plain project is called once it gets a second."""
INHERITED = (
    *("confidence_scale", "target_confidence", "auto_retrain", "use_classifier", "machines"),
    *("min_annotations", "max_annotations", "target_accuracy", "gold_rate", "recheck_rate"),
    *("lease_seconds", "default_confidence", "keep_done", "excluded_annotators", "budget"),
)
NO_POOL = "a project with several questions cannot be in a pool"

Settings = Mapping[str, Any]
Step = Callable[[Connection, Project], Project]


class ProjectService:
    """A cached project may be stale. Reads check its revision, and posts its classes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[str, Project] = {}
        self._questions: dict[str, Questions] = {}

    def cached(self, name: str) -> Project | None:
        return self._cache.get(name)

    def cached_questions(self, name: str) -> Questions | None:
        return self._questions.get(name)

    def read_questions(self, name: str) -> Questions:
        whole = self.read(name)
        every = [whole]
        if whole.is_one_of_several:
            with self._database.read() as connection:
                every = projects.questions_of(connection, whole)
            self._cache.update((one.name, one) for one in every)
        found = self._questions[name] = Questions(every)
        return found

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
            for found in self.read_questions(project.whole_name).every:
                if found.id == project.id:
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
        known = self._questions.pop(name, None)
        for one in (name, *(question.name for question in known.every)) if known else (name,):
            self._cache.pop(one, None)

    def page(self, *, after: str, limit: int) -> list[Questions]:
        with self._database.read() as connection:
            found = projects.page(connection, after=after, limit=limit)
            return [Questions(projects.questions_of(connection, one)) for one in found]

    def create(
        self, name: str, questions: Mapping[str | None, Settings], *, then: Step | None = None
    ) -> Questions:
        """`then` is done in the same transaction."""
        first, *others = sorted(questions, key=lambda one: questions[one].get("optional", False))
        with self._database.write() as connection:
            whole = _add(connection, name, first, questions[first])
            for question in others:
                _add(connection, f"{name}/{question}", question, questions[question])
            if first is not None:
                whole = projects.change(connection, whole.id, questions=[first, *others])
            if then:
                then(connection, projects.by_id(connection, whole.id))
            created = _checked_together(connection, whole.id)
        self.forget(name)
        return created

    def change(
        self,
        questions: Questions,
        settings: Settings,
        by_question: Mapping[str, Settings],
        new: Mapping[str, Settings],
        *,
        give_tasks: Callable[[Connection, Project, Project], None],
    ) -> Questions:
        """Change the questions that are asked about, some of them further, and add new ones."""
        with self._database.write() as connection:
            whole = projects.by_id(connection, questions.whole.id, lock=True)
            for one in questions.asked:
                own = {**settings, **by_question.get(one.question or FIRST_QUESTION, {})}
                if "tolerance" in settings and questions.are_several and not one.scale:
                    del own["tolerance"]
                _change(connection, one, own)
            if "budget" in settings:  # it is for every question, even if only one was named
                for one in projects.questions_of(connection, whole):
                    if one.budget != settings["budget"]:
                        projects.change(connection, one.id, budget=settings["budget"])
            if new:
                names = [*(whole.questions or [FIRST_QUESTION]), *new]
                whole = projects.change(connection, whole.id, question=names[0], questions=names)
            for question, its_own in new.items():
                inherited = {name: getattr(whole, name) for name in INHERITED}
                added = _add(
                    connection, f"{whole.name}/{question}", question, {**inherited, **its_own}
                )
                give_tasks(connection, whole, added)
            changed = _checked_together(connection, whole.id)
        for old, now in zip(questions.every, changed.every, strict=False):
            if list(now.machines) != list(old.machines):
                # The live model has weighed them as what they were, so all of it is out of date.
                with self._database.write() as connection:
                    size = activity.size(connection, now.id)[0]
                    activity.record(connection, now.id, activity.Change(0, 0, size, 0))
        return changed.naming(questions.named.question if questions.named else None)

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


def _add(connection: Connection, name: str, question: str | None, settings: Settings) -> Project:
    values = dict(settings)
    if (scale := values.get("scale")) and not values.get("tolerance"):
        values["tolerance"] = USUAL_TOLERANCE * (scale[1] - scale[0])
    return projects.create(connection, name, question=question, **values)


def _change(connection: Connection, project: Project, settings: Settings) -> None:
    values = dict(settings)
    if values.get("target_confidence", project.target_confidence) != project.target_confidence:
        values["moved_bar"] = None  # the updater moves it again from the new target
    projects.change(connection, project.id, **values)
    if values.get("keep_done") is False:  # or turning it on again would bring them back
        projects.forget_kept_labels(connection, project.id)


def _checked_together(connection: Connection, whole_id: int) -> Questions:
    """Raising undoes the change."""
    whole = projects.by_id(connection, whole_id)
    every = list(map(_checked, projects.questions_of(connection, whole)))
    if whole.optional:
        cause = f"{whole.question!r} is the first question, which every task must answer"
        raise InvalidInput([Fault(("questions",), cause)])
    if len(every) > MAX_QUESTIONS:
        raise InvalidInput([Fault(("questions",), f"a project has at most {MAX_QUESTIONS}")])
    if whole.pool is not None and len(every) > 1:
        raise InvalidInput([Fault(("pool",), NO_POOL)])
    return Questions(every)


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
