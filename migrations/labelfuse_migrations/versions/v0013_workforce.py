"""Suggested answers and lapses, and gold that is random only if someone says so."""

import time
import uuid

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0013"
down_revision = "0012"

LABEL = sa.SmallInteger().with_variant(JSONB(none_as_null=True), "postgresql")


def upgrade() -> None:
    for table in ("annotations", "annotation_history"):
        op.add_column(table, sa.Column("suggested", LABEL))
    op.add_column("projects", sa.Column("lapses", sa.JSON, nullable=False, server_default="{}"))
    op.drop_table("gold_reviews")
    op.execute("UPDATE tasks SET judged = NULL WHERE picked = 0 AND judged = 1")
    # Every status is worked out again, since the live models now answer by other formulas.
    op.execute("UPDATE projects SET revision = revision + 1")
    _queue_refits()


def _queue_refits() -> None:
    connection = op.get_bind()
    projects = sa.table("projects", sa.column("id"), sa.column("promotions", sa.JSON))
    waiting = "SELECT project_id FROM jobs WHERE kind = 'auto' AND status = 'queued'"
    queued = set(connection.execute(sa.text(waiting)).scalars())
    queue = sa.text("""
        INSERT INTO jobs (
            id, project_id, kind, options, automatic, status, progress, attempt, created_at)
        VALUES (:id, :project, 'auto', '{}', true, 'queued', 0, 0, :now)
    """)
    for number, promotions in connection.execute(sa.select(projects)).all():
        if promotions.get("auto") and number not in queued:
            now = time.time_ns() // 1000
            connection.execute(queue, {"id": uuid.uuid4().hex, "project": number, "now": now})
