"""Routes that span a pool. They show every project in it, so they need the admin key."""

from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.annotators.schemas import AnnotatorName, Exclusion
from labelfuse.features.pools import schemas
from labelfuse.features.pools.schemas import PoolErased, PoolName, PoolRecounted
from labelfuse.features.pools.service import PoolService
from labelfuse.projects.access import ADMIN_KEY_ONLY, BACKEND, CurrentCaller
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name

router = APIRouter(prefix="/v1/pools", tags=["pools"], dependencies=[ADMIN_KEY_ONLY])


class _Backend(Protocol):
    pools: PoolService


Services = Annotated[_Backend, BACKEND]


@router.get("", response_model=schemas.PoolPage)
def list_pools(
    services: Services, limit: paging.Limit = paging.DEFAULT_LIMIT, cursor: paging.Cursor = None
) -> Any:
    """List the pools that have projects."""
    found = services.pools.page(after=paging.name_after(cursor), limit=limit + 1)
    return paging.page("pools", found, limit, lambda pool: pool.name)


@router.get("/{pool}", response_model=schemas.PoolView)
def read_pool(pool: PoolName, services: Services) -> Any:
    """Show a pool's projects, exclusions and models."""
    return services.pools.describe(pool)


@router.get("/{pool}/report", response_model=schemas.PoolReport)
def report_across_pool(
    pool: PoolName, annotator: Annotated[Name, Query()], services: Services
) -> Any:
    """Show one annotator's record in each project of the pool, and in all together."""
    return services.pools.report(pool, annotator)


@router.post("/{pool}/annotators/exclude")
def exclude_across_pool(
    pool: PoolName, body: Exclusion, caller: CurrentCaller, services: Services
) -> PoolRecounted:
    """Stop counting an annotator's answers in every project of the pool, later ones too."""
    return services.pools.set_excluded(caller, pool, body.annotator, body.reason, excluded=True)


@router.post("/{pool}/annotators/include")
def include_across_pool(
    pool: PoolName, body: Exclusion, caller: CurrentCaller, services: Services
) -> PoolRecounted:
    """Undo an exclusion from the pool. A project's own exclusion stays."""
    return services.pools.set_excluded(caller, pool, body.annotator, body.reason, excluded=False)


@router.post("/{pool}/annotators/erase")
def erase_across_pool(
    pool: PoolName, body: AnnotatorName, caller: CurrentCaller, services: Services
) -> PoolErased:
    """Remove an annotator for good from every project of the pool, and from any that joins it."""
    return services.pools.erase(caller, pool, body.annotator)
