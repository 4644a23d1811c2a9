from typing import Annotated, Any, Protocol

from fastapi import APIRouter
from sqlalchemy import Connection

from labelfuse.errors import Fault, InvalidInput
from labelfuse.projects import schemas
from labelfuse.projects.access import (
    ADMIN_KEY_ONLY,
    BACKEND,
    PROJECTS,
    Administered,
    AdministeredQuestions,
    Audit,
    CurrentCaller,
    ReadableQuestions,
)
from labelfuse.projects.caller import Caller
from labelfuse.projects.questions import Questions
from labelfuse.projects.service import FIRST_QUESTION, NO_POOL, ProjectService, Step
from labelfuse.projects.store import Project
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.problems import validated

router = APIRouter(prefix=PROJECTS, tags=["projects"])


class _KeptLabels(Protocol):
    """`progress` is built on this feature, and so cannot be imported."""

    def keep_all_done(self, project: Project) -> None: ...


class _Pools(Protocol):
    """`pools` is built on this folder, and so cannot be imported."""

    def admission(self, caller: Caller, name: str) -> Step: ...
    def move(self, caller: Caller, project: Project, name: str | None) -> Project: ...


class _Tasks(Protocol):
    """`tasks` is built on this folder, and so cannot be imported."""

    def give_all(self, connection: Connection, whole: Project, added: Project) -> None: ...


class _Backend(Protocol):
    tasks: _Tasks
    pools: _Pools
    projects: ProjectService
    kept_labels: _KeptLabels


Services = Annotated[_Backend, BACKEND]


@router.post("", status_code=201, response_model=schemas.ProjectView, dependencies=[ADMIN_KEY_ONLY])
def create_project(
    body: schemas.NewProject,
    services: Services,
    audit: Audit,
    caller: CurrentCaller,
) -> Any:
    """Create a project."""
    joining = None if body.pool is None else services.pools.admission(caller, body.pool)
    created = services.projects.create(body.name, body.by_question(), then=joining)
    audit(created.whole, "project.create", {"pool": body.pool} if body.pool else None)
    return _view(created)


@router.get("", response_model=schemas.ProjectPage)
def list_projects(
    caller: CurrentCaller,
    services: Services,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """List the projects that this key can read."""
    if caller.project is None:
        projects = services.projects.page(after=paging.name_after(cursor), limit=limit + 1)
    else:
        caller.require("read", caller.project)
        projects = [services.projects.read_questions(caller.project)]
        caller.own(projects[0].whole)
    views = list(map(_view, projects))
    return paging.page("projects", views, limit, lambda project: project.name)


@router.get("/{name}")
def read_project(questions: ReadableQuestions) -> schemas.ProjectView:
    """Show a project's classes, settings and live models."""
    return _view(questions)


@router.patch("/{name}")
def change_project(
    body: schemas.ProjectChange,
    questions: AdministeredQuestions,
    services: Services,
    audit: Audit,
    caller: CurrentCaller,
) -> schemas.ProjectView:
    """Change the settings that are given, or add questions."""
    if moves := "pool" in body.model_fields_set:
        caller.require_admin_key()
    if body.pool is not None and (body.questions or questions.whole.is_one_of_several):
        raise InvalidInput([Fault(("pool",), NO_POOL)])
    if body.questions and questions.named:
        raise InvalidInput([Fault(("questions",), "does not go with the parameter `question`")])
    known = questions.whole.questions or [FIRST_QUESTION]
    given = {
        name: _question(name, one, is_new=name not in known)
        for name, one in (body.questions or {}).items()
    }
    new = {name: one for name, one in given.items() if name not in known}
    changed = services.projects.change(
        questions, body.settings(), given, new, give_tasks=services.tasks.give_all
    )
    if (settings := body.settings() | ({"questions": given} if given else {})) or not moves:
        named = {"question": questions.named.question} if questions.named else {}
        audit(questions.whole, "project.change", settings | named)
    if moves and not changed.whole.is_one_of_several:
        changed = Questions([services.pools.move(caller, changed.whole, body.pool)])
    for before, now in zip(questions.every, changed.every, strict=False):
        if now.keep_done and not before.keep_done:
            services.kept_labels.keep_all_done(now)
    return _view(changed)


def _question(name: str, given: dict[str, Any], *, is_new: bool) -> dict[str, Any]:
    shape = schemas.NewQuestion if is_new else schemas.QuestionChange
    return validated(shape, given, "body", "questions", name).settings()


@router.post("/{name}/classes", response_model=schemas.ProjectView)
def add_classes(
    body: schemas.NewClasses, project: Administered, services: Services, audit: Audit
) -> Any:
    """Add classes to a running project."""
    changed = services.projects.add_classes(project, body.classes)
    audit(project, "classes.add", body.model_dump())
    return _view(Questions([changed], changed))


def _view(questions: Questions) -> schemas.ProjectView:
    views = {
        one.question or "": schemas.QuestionView.model_validate(one, from_attributes=True)
        for one in questions.asked
    }
    first = dict(next(iter(views.values())))
    return schemas.ProjectView(**first, questions=None if questions.named or "" in views else views)
