from operator import attrgetter
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.features.exports.routes import ANY_TABLE, JSONL, JsonLines, Kind, Raw, table_reply
from labelfuse.features.releases.schemas import (
    DifferencePage,
    NewRelease,
    ReleaseList,
    ReleaseName,
    ReleaseView,
)
from labelfuse.features.releases.service import ReleaseService
from labelfuse.projects.access import (
    BACKEND,
    PROJECTS,
    AdministeredQuestions,
    Audit,
    Readable,
    ReadableQuestions,
)
from labelfuse.runtime.web import paging

router = APIRouter(prefix=PROJECTS, tags=["releases"])


class _Backend(Protocol):
    releases: ReleaseService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/releases", status_code=201)
def create_release(
    body: NewRelease, questions: AdministeredQuestions, services: Services, audit: Audit
) -> ReleaseView:
    """Freeze the present labels under a name. The reply comes once the release can be read."""
    release = services.releases.create(questions, body)
    audit(questions.asked[0], "release.create", {"name": release.name, "tasks": release.tasks})
    return release


@router.get("/{name}/releases")
def list_releases(questions: ReadableQuestions, services: Services) -> ReleaseList:
    """List the releases, newest first."""
    return ReleaseList(releases=services.releases.of_project(questions))


@router.get("/{name}/releases/{release}")
def read_release(
    release: ReleaseName, questions: ReadableQuestions, services: Services
) -> ReleaseView:
    """Show a release's model, settings and counts."""
    return services.releases.read(questions, release)


@router.get("/{name}/releases/{release}/labels", response_class=JsonLines, responses=ANY_TABLE)
def read_release_labels(
    release: ReleaseName,
    questions: ReadableQuestions,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
) -> JsonLines:
    """Stream a release's labels, as the same bytes every time."""
    return table_reply(services.releases.labels(questions, release, kind, raw=raw), kind)


@router.get("/{name}/releases/{release}/ranking", response_class=JsonLines, responses=ANY_TABLE)
def read_release_ranking(
    release: ReleaseName,
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
) -> JsonLines:
    """Stream the ranking that a release of comparisons holds, as the same bytes every time."""
    return table_reply(services.releases.ranking(project, release, kind, raw=raw), kind)


@router.get("/{name}/releases/{release}/difference", response_model=DifferencePage)
def compare_releases(
    release: ReleaseName,
    project: Readable,
    services: Services,
    since: Annotated[ReleaseName, Query(description="The release to compare it with.")],
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """List the tasks whose label or status differs between two releases."""
    after = paging.name_after(cursor)
    found, counts = services.releases.difference(
        project, release, since, after=after, limit=limit + 1
    )
    return paging.page("differences", found, limit, attrgetter("task")) | {"counts": counts}


@router.delete("/{name}/releases/{release}")
def delete_release(
    release: ReleaseName, questions: AdministeredQuestions, services: Services, audit: Audit
) -> dict[str, str]:
    """Delete a release for good. Its spot checks stay."""
    services.releases.delete(questions, release)
    audit(questions.asked[0], "release.delete", {"name": release})
    return {"deleted": release}
