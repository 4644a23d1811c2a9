"""Brings along the pools of the projects that have been copied."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, Table, insert, select

from labelfuse.engine.model_versions.withdrawal import retire
from labelfuse.engine.pools import store as pool_store
from labelfuse.features.pools import membership
from labelfuse.features.pools import store as pools
from labelfuse.projects import store as projects
from labelfuse.projects.caller import ADMIN
from labelfuse.projects.store import Project
from labelfuse.runtime import tables


def copy_pools(source: Connection, target: Connection, copied: Sequence[Project]) -> None:
    """Where the target has the pool already, its rules hold, as for any project that joins."""
    by_pool = defaultdict[str, set[str]](set)
    for project in copied:
        if project.pool is not None:
            by_pool[project.pool].add(project.name)
    for name, names in sorted(by_pool.items()):
        is_new = pool_store.find(target, name) is None
        if is_new:
            _copy(source, target, tables.pools, name=name)
            _copy(source, target, tables.pool_erasures, pool=name)
            _copy(source, target, tables.audit_log, pool=name)
        if is_new and names == set(pools.project_names(source, name).values()):
            _copy(source, target, tables.pool_models, pool=name)
            continue
        # Models that learned from projects that were left behind are trained again without them.
        pool, members = pool_store.hold(target, name), pools.project_names(target, name)
        shared = pool_store.shared_versions(target, pool=name)
        ours = (one for one in shared if members[one[0]] in names)
        retire(target, (one[:2] for one in ours if not names.issuperset(one[2])))
        for one in sorted(names):
            membership.follow(target, ADMIN, projects.by_name(target, one), pool)


def _copy(source: Connection, target: Connection, table: Table, **where: str) -> None:
    for row in source.execute(select(table).filter_by(**where).order_by(*table.primary_key)):
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        target.execute(insert(table).values(values))
