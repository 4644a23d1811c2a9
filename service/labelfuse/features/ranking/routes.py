from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.features.exports.routes import ANY_TABLE, JSONL, JsonLines, Kind, Raw, table_reply
from labelfuse.features.ranking.schemas import NextPairs, RankingPage
from labelfuse.features.ranking.service import RankingService
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.access import BACKEND, PROJECTS, Readable
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name, at_most

router = APIRouter(prefix=PROJECTS, tags=["labels"])


class _Backend(Protocol):
    ranking: RankingService


Services = Annotated[_Backend, BACKEND]


@router.get("/{name}/ranking", response_model=RankingPage)
def read_ranking(
    project: Readable,
    services: Services,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
    search: Annotated[
        Name | None, Query(description="Only the items whose names contain it.")
    ] = None,
) -> Any:
    """Rank the items of a comparison project, best first."""
    start = paging.read_cursor(cursor, paging.NUMBER_KEY) or 0
    found = services.ranking.page(project, start=start, limit=limit + 1, search=search)
    return found | paging.page("ranking", found["ranking"], limit, lambda _: start + limit)


@router.get("/{name}/export/ranking", response_class=JsonLines, responses=ANY_TABLE)
def export_ranking(
    project: Readable, services: Services, kind: Kind = JSONL, raw: Raw = False
) -> JsonLines:
    """Stream the whole ranking as a file."""
    return table_reply(services.ranking.export(project, kind, raw=raw), kind)


@router.get("/{name}/ranking/next-pairs", response_model=NextPairs)
def suggest_pairs(
    project: Readable,
    services: Services,
    count: Annotated[int, Query(ge=1, le=MAX_TASKS_PER_QUERY)] = 10,
    item: Annotated[
        Annotated[list[Name], at_most(MAX_TASKS_PER_QUERY)] | None,
        Query(description="An item that is in no task yet. Repeat it for more."),
    ] = None,
) -> Any:
    """Suggest the pairs whose comparison would improve the ranking most."""
    return {"pairs": services.ranking.next_pairs(project, count, item or [])}
