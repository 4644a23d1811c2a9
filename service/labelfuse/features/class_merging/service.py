"""Merges classes by noting what each old name now means. No stored answer is rewritten."""

from collections.abc import Sequence

from sqlalchemy import Connection

from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import retrain
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict, Fault, InvalidInput
from labelfuse.limits import MAX_BATCH_ITEMS
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.service import within_class_limits
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database


class ClassMergingService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def merge(
        self, caller: Caller, project: Project, classes: Sequence[str], into: str
    ) -> tuple[Project, list[str]]:
        """Return the project, and the jobs that refit its models. Repeating it changes nothing."""
        project.require_classes()
        with self._database.write() as connection:
            locks.hold(connection, locks.Lock.STATISTICS, project.id)
            locked = projects.by_id(connection, project.id, lock=True)
            merged = _merged(locked, classes, into)
            if merged == locked.merged_classes:
                return locked, []
            is_renaming = len({merged.get(name, name) for name in locked.classes}) == len(
                locked.classes
            )
            changed = projects.change(
                connection,
                project.id,
                classes=list(dict.fromkeys([*locked.all_class_names, into])),
                merged_classes=merged,
                # After a merge, the models that were rolled back to need replacing as well.
                rolled_back=locked.rolled_back if is_renaming else [],
            )
            if len(within_class_limits(changed).classes) < project.question_kind.least_classes:
                raise Conflict("a project needs at least 2 classes, and this would leave one")
            _count_again(connection, project.id)
            stored = versions.of_project(connection, project.id)
            live = [one for one in stored if one.version in changed.live_models.values()]
            details = {"classes": list(classes), "into": into}
            audit.record(connection, caller, project, "classes.merge", details)
            return changed, [] if is_renaming else retrain(connection, changed, live)


def _merged(project: Project, classes: Sequence[str], into: str) -> dict[str, str]:
    """Return what each old name will mean after the merge."""
    before, faults = project.merged_classes, []
    kind = project.question_kind
    for index, name in enumerate(classes):
        cause = kind.why_no_class(name)
        if name != into and before.get(name, into) not in (into, *classes):
            cause = f"{name!r} has already been merged into {before[name]!r}"
        if cause:
            faults.append(Fault(("classes", index), cause))
    # An old name may come back, but only for the class that it went into.
    if into in before and before[into] not in classes:
        cause = f"{into!r} now means {before[into]!r}, and stored answers still use that name"
        faults.append(Fault(("into",), cause))
    if faults:
        raise InvalidInput(faults)
    after = {old: into if now in classes else now for old, now in before.items()}
    after |= dict.fromkeys(classes, into)
    after.pop(into, None)
    return after


def _count_again(connection: Connection, project_id: int) -> None:
    """Answers that differed may now agree, so the statistics have to see every task again."""
    after = ""
    while names := tasks.names_page(connection, project_id, after=after, limit=MAX_BATCH_ITEMS):
        outbox.add(connection, project_id, names)
        after = names[-1]
