"""Projects: their classes, settings and live models."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update
from sqlalchemy.exc import IntegrityError

from labelfuse.errors import Conflict, Fault, InvalidInput, NotFound, listing
from labelfuse.runtime import locks
from labelfuse.runtime.bulk import POSTGRES, AnyRow
from labelfuse.runtime.locks import Lock
from labelfuse.runtime.tables import kept_labels, projects
from labelfuse_models.core import clock
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Assumptions, Lapses, positions
from labelfuse_models.core.stopping import StopRule
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.registry import KINDS

_BY_NAME = select(projects).where(projects.c.name == bindparam("name"))
_BY_ID = select(projects).where(projects.c.id == bindparam("id"))
_EXISTS = text("SELECT 1 FROM projects WHERE id = :id")
# The subquery keeps the planner from trying the lock on other projects' rows.
_OPEN_FOR_WRITING = text(f"""
    SELECT id, revision, set_config('lock_timeout', '100ms', true)
    FROM (SELECT id, revision FROM projects WHERE id = ANY(:ids) OFFSET 0) AS found
    WHERE pg_try_advisory_xact_lock_shared({Lock.REMOVAL.value}, id)
""")
_REVISIONS = select(projects.c.id, projects.c.revision).where(
    projects.c.id.in_(bindparam("ids", expanding=True))
)


class ProjectNotFound(NotFound):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no project {name!r}")


class ProjectGone(ProjectNotFound):
    """It was there a moment ago."""

    def __init__(self) -> None:
        NotFound.__init__(self, "the project has been deleted")


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    classes: Sequence[str]
    """In the order they were added."""
    confidence_scale: tuple[float, float] | None
    target_confidence: float
    auto_retrain: bool
    promotions: Mapping[str, Sequence[int]]
    """For each kind of model, a stack of versions with the live one last."""
    revision: int
    """Rises with every change, which is how a replica finds that its copy is stale."""
    created_at: int
    use_classifier: bool = True
    min_annotations: int = 1
    max_annotations: int | None = None
    gold_rate: float = 0.1
    lease_seconds: int = 600
    excluded_annotators: Sequence[str] = ()
    tainted_versions: Sequence[int] = ()
    """Live models that learned from an annotator who has since been erased."""
    last_version: int = 0
    """The highest that was ever deleted, so that no number is used twice."""
    machines: Sequence[str] = ()
    rolled_back: Sequence[str] = ()
    """The kinds whose live model a person went back to. Automatic training leaves those live."""
    default_confidence: float = 1.0
    keep_done: bool = False
    merged_classes: Mapping[str, str] = field(default_factory=dict)
    """For each class that was renamed or merged away, the class that it is now."""
    all_class_names: Sequence[str] = ()
    """The classes with those that were merged away. They are stored as positions in it."""
    kind: str = "class"
    scale: Sequence[float] | None = None
    """The lowest and the highest rating, in a project of ratings."""
    tolerance: float | None = None
    """How near to the truth a rating has to be to count as right."""
    pool: str | None = None
    pool_excluded: frozenset[str] = frozenset()
    """Excluded across the pool. Some never worked here, so the project's keys are not told."""
    label_studio_fields: Mapping[str, str] = field(default_factory=dict)
    """By role, the control or key of a task's data that Label Studio's answers are read from."""
    lapses: Mapping[str, Sequence[Sequence[Any]]] = field(default_factory=dict)
    """By annotator, the moments from which and until which they guessed. None means till now."""
    target_accuracy: float | None = None
    budget: int | None = None
    """That of the whole project, and so the same in all its questions."""
    recheck_rate: float = 0
    moved_bar: float | None = None
    """The confidence at which a task is done, where the expert's checks have moved it."""
    question: str | None = None
    """Its name, in a project whose questions have names."""
    questions: Sequence[str] = ()
    """The first question's row stands for the whole project, and lists all of them here.

    Each further one is a row of its own, which is named `project/question`.
    """
    optional: bool = False
    trust: Mapping[str, float] = field(default_factory=dict)
    """The weight of each annotator who has done badly on the project's other questions."""

    @property
    def whole_name(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_one_of_several(self) -> bool:
        return len(self.questions) > 1 or "/" in self.name

    def path_to(self, route: str) -> str:
        query = f"?question={quote(self.question or '')}" * self.is_one_of_several
        return f"/v1/projects/{self.whole_name}/{route}{query}"

    @cached_property
    def assumptions(self) -> Assumptions:
        lapses = {
            who: [(start, math.inf if end is None else end) for start, end in spans]
            for who, spans in self.lapses.items()
        }
        return Assumptions(tuple(self.machines), self.default_confidence, lapses, self.trust)

    @cached_property
    def stop_rule(self) -> StopRule:
        limits = (self.min_annotations, self.max_annotations)
        return StopRule(self.target_confidence, *limits, self.moved_bar)

    @cached_property
    def question_kind(self) -> QuestionKind:
        question = Question(
            self.all_class_names or self.classes,
            self.merged_classes,
            self.scale,
            self.tolerance,
            self.confidence_scale,
            self.stop_rule,
            self.assumptions,
        )
        return KINDS[self.kind](question)

    @property
    def compares(self) -> bool:
        return KINDS[self.kind].has_sides

    def require_classes(self) -> None:
        if not self.classes:
            raise Conflict(f"a project of the kind {self.kind!r} has no classes")

    def require_among(self, field: str, name: str, allowed: Sequence[str]) -> None:
        """Refuse a method or a job that is for other kinds of question."""
        if name not in allowed:
            path = tuple(field.split("."))
            cause = f"{name!r} does not apply to a project of the kind {self.kind!r}"
            raise InvalidInput([Fault(path, f"{cause}; these do: {listing(allowed)}")])

    @cached_property
    def excluded(self) -> frozenset[str]:
        own = self.excluded_annotators
        return self.pool_excluded.union(own) if own else self.pool_excluded

    @cached_property
    def class_index(self) -> dict[str, int]:
        return positions(self.all_class_names or self.classes)

    @cached_property
    def live_models(self) -> dict[str, int]:
        return {kind: versions[-1] for kind, versions in self.promotions.items()}


_one_copy = lru_cache(maxsize=64)(frozenset[str])
"""A thousand projects of one pool share its list of the excluded."""


def _project(row: AnyRow | None) -> Project:
    if row is None:
        raise ProjectGone
    fields = row._asdict()
    scale = fields.pop("confidence_scale")
    names = fields.pop("classes")
    classes = [name for name in names if name not in fields["merged_classes"]]
    scale = scale and tuple(scale)
    fields["pool_excluded"] = _one_copy(tuple(fields["pool_excluded"]))
    return Project(classes=classes, all_class_names=names, confidence_scale=scale, **fields)


def create(connection: Connection, name: str, **settings: Any) -> Project:
    statement = insert(projects).values(
        name=name, promotions={}, revision=1, created_at=clock.now(), **settings
    )
    try:
        return _project(connection.execute(statement.returning(projects)).first())
    except IntegrityError:
        raise Conflict(f"a project named {name!r} exists already") from None


def by_name(connection: Connection, name: str) -> Project:
    row = connection.execute(_BY_NAME, {"name": name}).first()
    if row is None:
        raise ProjectNotFound(name)
    return _project(row)


def by_id(connection: Connection, project_id: int, *, lock: bool = False) -> Project:
    statement = _BY_ID.with_for_update(key_share=True) if lock else _BY_ID
    return _project(connection.execute(statement, {"id": project_id}).first())


def revisions(connection: Connection, project_ids: Collection[int]) -> dict[int, int]:
    """Of those that exist."""
    rows = connection.execute(_REVISIONS, {"ids": list(project_ids)})
    return {row.id: row.revision for row in rows}


def with_ids(connection: Connection, project_ids: Collection[int]) -> list[Project]:
    return list(
        map(_project, connection.execute(select(projects).where(projects.c.id.in_(project_ids))))
    )


def require(connection: Connection, project_id: int) -> None:
    if connection.execute(_EXISTS, {"id": project_id}).first() is None:
        raise ProjectGone


def open_for_writing(
    connection: Connection, project_ids: set[int], *, wait: bool
) -> dict[int, int]:
    """Keep erasures and deletions out of these projects, and give the revisions of those left.

    Without `wait`, one that has an erasure or a deletion under way is left out, and the rest of
    the transaction fails rather than wait long for a row.
    """
    if connection.dialect.name != POSTGRES:
        return revisions(connection, project_ids)
    if wait:
        for project_id in sorted(project_ids):
            locks.share(connection, Lock.REMOVAL, project_id)
        return revisions(connection, project_ids)
    return {
        row[0]: row[1] for row in connection.execute(_OPEN_FOR_WRITING, {"ids": [*project_ids]})
    }


def hold_for_removal(connection: Connection, project_id: int) -> Project:
    """Wait for the writes that are under way, and keep out new ones and the statistics."""
    locks.hold(connection, Lock.REMOVAL, project_id)
    locks.hold(connection, Lock.STATISTICS, project_id)
    return by_id(connection, project_id, lock=True)


def page(connection: Connection, *, after: str, limit: int) -> list[Project]:
    """Each project once, by its first question."""
    is_whole = ~projects.c.name.contains("/")
    statement = select(projects).where(projects.c.name > after, is_whole).order_by(projects.c.name)
    return [_project(row) for row in connection.execute(statement.limit(limit))]


def questions_of(connection: Connection, project: Project) -> list[Project]:
    """Read all the questions of the project that this one belongs to, oldest first."""
    if not project.is_one_of_several:
        return [project]
    whole, name = project.whole_name, projects.c.name
    statement = select(projects).where(
        (name == whole) | ((name > f"{whole}/") & (name < f"{whole}0"))
    )
    found = list(map(_project, connection.execute(statement.order_by(projects.c.id))))
    if project.id not in {one.id for one in found}:
        raise ProjectGone
    return found


def in_pool(connection: Connection, pool: str, ids: Iterable[int]) -> list[Project]:
    """Those of these projects that are in the pool, oldest first."""
    statement = select(projects).where(projects.c.pool == pool, projects.c.id.in_(list(ids)))
    return list(map(_project, connection.execute(statement.order_by(projects.c.id))))


def live_versions(connection: Connection) -> list[tuple[int, str, int]]:
    """(project id, kind, version) across all projects."""
    rows = connection.execute(select(projects.c.id, projects.c.promotions))
    return [(number, kind, stack[-1]) for number, stacks in rows for kind, stack in stacks.items()]


def change(connection: Connection, project_id: int, **values: Any) -> Project:
    statement = (
        update(projects)
        .where(projects.c.id == project_id)
        .values(revision=projects.c.revision + 1, **values)
    )
    return _project(connection.execute(statement.returning(projects)).first())


def set_lapses(connection: Connection, locked: Project, lapses: Lapses) -> Project:
    stored = {
        who: [[start, None if end == math.inf else end] for start, end in spans]
        for who, spans in lapses.items()
        if spans
    }
    return change(connection, locked.id, lapses=stored)


def forget_kept_labels(connection: Connection, project_id: int) -> None:
    connection.execute(delete(kept_labels).where(kept_labels.c.project_id == project_id))
