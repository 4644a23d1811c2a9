"""When a pool's model is trained again. Each time, all of its projects work out their statuses."""

from collections.abc import Sequence

from labelfuse.engine.model_versions.pool_store import Member, PoolModel

# By a share of the whole, so that all of a pool's training costs about ten of its last fit.
GROWTH = 0.1
LEAST_ANNOTATIONS, LEAST_GOLD = 20, 5
LEAST_GAP_SECONDS, GAP_SECONDS_PER_ANNOTATION = 600, 0.01
FEW_PROJECTS, FEW_ANNOTATIONS = 100, 200_000


def has_grown(stored: PoolModel | None, members: Sequence[Member]) -> bool:
    """Or shrunk. The first annotations always count as growth."""
    annotations, gold = sum(one.annotations for one in members), sum(one.gold for one in members)
    if stored is None or stored.sha256 is None:
        return annotations > 0
    changes = (
        (annotations, stored.annotations, LEAST_ANNOTATIONS),
        (gold, stored.gold_tasks, LEAST_GOLD),
    )
    return any(abs(now - then) >= max(least, GROWTH * then) for now, then, least in changes)


def is_small(members: Sequence[Member]) -> bool:
    """Then whoever starts an `auto` job gets the pool trained too, however little has changed."""
    size = sum(one.annotations for one in members)
    return len(members) <= FEW_PROJECTS and size <= FEW_ANNOTATIONS


def due_after_small_change(stored: PoolModel, members: Sequence[Member]) -> int | None:
    if all(one.changed_at <= stored.read_at for one in members):
        return None
    gap = max(LEAST_GAP_SECONDS, GAP_SECONDS_PER_ANNOTATION * stored.annotations)
    return stored.read_at + int(gap * 1e6)
