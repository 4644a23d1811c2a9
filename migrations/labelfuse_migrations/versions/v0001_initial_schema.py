"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _owner(**options: Any) -> sa.Column[Any]:
    project = sa.ForeignKey("projects.id", ondelete="CASCADE")
    return sa.Column("project_id", sa.Integer, project, **options)


def _task_key() -> list[sa.Column[Any]]:
    return [_key("project_id", sa.Integer), _key("task", NAME)]


def _answer() -> list[sa.Column[Any]]:
    return [
        sa.Column("label", sa.SmallInteger),
        sa.Column("confidence", sa.Double),
        sa.Column("second_choice", sa.SmallInteger),
        sa.Column("annotated_at", sa.BigInteger),
        sa.Column("seconds", sa.Double),
    ]


def upgrade() -> None:
    _create_projects()
    _create_annotations()
    _create_statistics()
    _create_training()


def _create_projects() -> None:
    op.create_table(
        "projects",
        _key("id", sa.Integer),
        sa.Column("name", NAME, nullable=False, unique=True),
        _required("classes", sa.JSON),
        sa.Column("confidence_scale", sa.JSON),
        _required("target_confidence", sa.Double),
        _required("auto_retrain", sa.Boolean),
        _required("promotions", sa.JSON),
        _required("revision", sa.Integer),
        _required("created_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "api_keys",
        _key("id", sa.Text),
        _owner(index=True),
        sa.Column("sha256", sa.Text, nullable=False, unique=True),
        _required("name", sa.Text),
        _required("scopes", sa.JSON),
        _required("created_at", sa.BigInteger),
        sa.Column("revoked_at", sa.BigInteger),
    )


def _create_annotations() -> None:
    op.create_table(
        "annotations",
        *_task_key(),
        _key("annotator", NAME),
        *_answer(),
        _required("recorded_at", sa.BigInteger),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "annotation_history",
        *_task_key(),
        _key("annotator", NAME),
        _key("recorded_at", sa.BigInteger),
        _required("action", sa.Text),
        *_answer(),
        sa.Index("history_by_annotator", "project_id", "annotator", "recorded_at"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tasks", *_task_key(), sa.Column("gold", sa.SmallInteger), sa.Column("text", sa.Text)
    )


def _create_statistics() -> None:
    op.create_table(
        "outbox",
        _key("id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        _required("project_id", sa.Integer),
        _required("n_tasks", sa.Integer),
        _required("tasks", sa.Text),
        sa.Index("outbox_by_project", "project_id", "id"),
    )
    op.create_table(
        "counted_tasks",
        *_task_key(),
        sa.Column("gold", sa.SmallInteger),
        _required("labels", sa.Text),
        sqlite_with_rowid=False,
    )
    counts = "given on_gold right_on_gold backed alone given_by_others pairs agreeing_pairs"
    op.create_table(
        "annotator_counts",
        _key("project_id", sa.Integer),
        _key("annotator", NAME),
        _key("label", sa.SmallInteger),
        *(_required(name, sa.BigInteger) for name in counts.split()),
        sqlite_with_rowid=False,
    )


def _create_training() -> None:
    activity = "annotations gold changed_annotations changed_gold changed_at"
    op.create_table(
        "project_activity",
        sa.Column("project_id", sa.Integer, primary_key=True, autoincrement=False),
        *(_required(name, sa.BigInteger) for name in activity.split()),
        sa.Column("first_changed_at", sa.BigInteger),
    )
    running = sa.text("status = 'running'")
    op.create_table(
        "jobs",
        _key("id", sa.Text),
        _owner(nullable=False),
        _required("kind", sa.Text),
        _required("options", sa.JSON),
        _required("automatic", sa.Boolean),
        _required("status", sa.Text),
        _required("progress", sa.Double),
        sa.Column("error", sa.Text),
        _required("attempt", sa.Integer),
        sa.Column("result", sa.JSON),
        _required("created_at", sa.BigInteger),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("heartbeat_at", sa.BigInteger),
        sa.Column("finished_at", sa.BigInteger),
        sa.Index("jobs_by_project", "project_id", "created_at"),
        sa.Index("jobs_by_status", "status"),
        sa.Index(
            "one_running_job_per_kind",
            "project_id",
            "kind",
            unique=True,
            postgresql_where=running,
            sqlite_where=running,
        ),
    )
    op.create_table(
        "model_versions",
        _owner(primary_key=True),
        _key("version", sa.Integer),
        _required("kind", sa.Text),
        _required("job_id", sa.Text),
        _required("automatic", sa.Boolean),
        _required("annotations", sa.BigInteger),
        _required("gold_tasks", sa.BigInteger),
        sa.Column("held_out", sa.JSON),
        sa.Column("held_back", sa.Text),
        _required("created_at", sa.BigInteger),
        _required("sha256", sa.Text),
        _required("model", sa.LargeBinary),
        sa.Column("twin", sa.LargeBinary),
    )
