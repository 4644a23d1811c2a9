"""What it takes for figures to equal a recount, and for links to go by identity."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0012"
down_revision = "0011"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
LABEL = sa.SmallInteger().with_variant(JSONB(none_as_null=True), "postgresql")


def _needed(name: str, kind: Any, default: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def upgrade() -> None:
    op.add_column("gold_picks", _needed("drawn_at", sa.BigInteger, "0"))
    op.add_column("gold_picks", _needed("is_listed", sa.SmallInteger, "0"))
    op.execute("""
        UPDATE gold_picks SET is_listed = 1 WHERE is_random = 0 AND NOT EXISTS (
            SELECT 1 FROM spot_check_tasks AS sampled
            WHERE sampled.project_id = gold_picks.project_id AND sampled.task = gold_picks.task)
    """)
    _give_checks_their_labels()
    _count_excluded_annotations()
    _index_the_feed_by_task()
    _link_spot_checks_to_releases()
    _note_the_classes_of_their_time()
    _follow_label_studio_controls()
    # An erasure that raced an edit took the history, and nothing could find the row after that.
    op.execute("""
        UPDATE annotations SET has_history = 0 WHERE has_history <> 0 AND NOT EXISTS (
            SELECT 1 FROM annotation_history AS past WHERE past.project_id = annotations.project_id
            AND past.task = annotations.task AND past.annotator = annotations.annotator)
    """)


def _give_checks_their_labels() -> None:
    """A check against gold that has since changed says nothing. A right one shows its label."""
    op.add_column("gold_checks", sa.Column("label", LABEL))
    same = "project_id = gold_checks.project_id AND task = gold_checks.task"
    changed = f"SELECT 1 FROM gold_history WHERE {same} AND previous_gold IS NOT NULL"
    op.execute(f"DELETE FROM gold_checks WHERE EXISTS ({changed})")
    op.execute(
        f"UPDATE gold_checks SET label = (SELECT gold FROM tasks WHERE {same}) WHERE credit = 1"
    )


def _count_excluded_annotations() -> None:
    """A new revision has the statuses worked out again."""
    op.add_column("task_statuses", _needed("excluded", sa.Integer, "0"))
    lists = (f"CAST({one} AS text) <> '[]'" for one in ("excluded_annotators", "pool_excluded"))
    op.execute(f"UPDATE projects SET revision = revision + 1 WHERE {' OR '.join(lists)}")


def _index_the_feed_by_task() -> None:
    op.add_column("project_progress", _needed("compacted_to", sa.BigInteger, "0"))
    op.create_index("changes_by_task", "status_changes", ["project_id", "task", "number"])
    op.execute("""
        UPDATE status_changes
        SET label = NULL, confidence = NULL, status = NULL, previous_label = NULL
        WHERE (project_id, number) IN (
            SELECT earlier.project_id, earlier.number
            FROM status_changes AS gone JOIN status_changes AS earlier
            ON earlier.project_id = gone.project_id AND earlier.task = gone.task
            WHERE gone.status IS NULL AND earlier.number <= gone.number)
    """)


def _link_spot_checks_to_releases() -> None:
    """A check from before its release was of a deleted one that had the same name."""
    op.add_column("spot_checks", sa.Column("release_id", NAME))
    op.execute("""
        UPDATE spot_checks SET release_id = (
            SELECT id FROM releases WHERE project_id = spot_checks.project_id
            AND name = spot_checks.release AND created_at <= spot_checks.created_at)
    """)


def _note_the_classes_of_their_time() -> None:
    """The audit log has every merge."""
    connection, merges = op.get_bind(), defaultdict[int, list[Any]](list)
    logged = "SELECT project_id, recorded_at, details FROM audit_log WHERE action = 'classes.merge'"
    for project_id, moment, details in connection.execute(sa.text(f"{logged} ORDER BY id")):
        merges[project_id].append((moment, json.loads(details)))
    of_release = "SELECT created_at FROM releases WHERE id = spot_checks.release_id"
    for table, column, made_at in (
        ("releases", "summary", "created_at"),
        ("spot_checks", "design", f"coalesce(({of_release}), created_at)"),
    ):
        stored = f"SELECT project_id, id, {made_at}, {column} FROM {table}"
        write = f"UPDATE {table} SET {column} = :new WHERE project_id = :project AND id = :id"
        for project_id, key, moment, old in connection.execute(sa.text(stored)).all():
            if old and (earlier := [one for at, one in merges[project_id] if at <= moment]):
                new = json.dumps(json.loads(old) | {"merged_classes": _merged_by(earlier)})
                connection.execute(sa.text(write), {"new": new, "project": project_id, "id": key})


def _merged_by(merges: list[dict[str, Any]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for one in merges:
        classes, into = one["classes"], one["into"]
        merged = {old: into if now in classes else now for old, now in merged.items()}
        merged |= dict.fromkeys(classes, into)
        merged.pop(into, None)
    return merged


def _follow_label_studio_controls() -> None:
    op.add_column("projects", _needed("label_studio_fields", sa.JSON, "{}"))
    op.add_column("label_studio_annotations", sa.Column("refusal", sa.Text))
    op.add_column("label_studio_annotations", _needed("has_import_mark", sa.SmallInteger, "0"))
    is_refused = sa.text("refusal IS NOT NULL")
    op.create_index(
        "label_studio_refusals",
        "label_studio_annotations",
        ["project_id", "id"],
        postgresql_where=is_refused,
        sqlite_where=is_refused,
    )
