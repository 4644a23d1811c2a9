"""Task statuses with their feed, leases, reports, exclusions and the audit log.

The service fills in the statuses of existing projects by itself once it runs.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SMALL, BIG = sa.SmallInteger, sa.BigInteger


def upgrade() -> None:
    _settings()
    _statuses()
    _handing_out()
    _reports()
    _administration()


def _needed(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _of_project(name: str, keys: dict[str, Any], *columns: sa.Column[Any]) -> None:
    key = {"project_id": sa.Integer} | keys
    primary = (sa.Column(one, kind, primary_key=True) for one, kind in key.items())
    op.create_table(name, *primary, *columns, sqlite_with_rowid=False)


def _settings() -> None:
    for column in (
        _needed("min_annotations", sa.Integer, server_default="1"),
        sa.Column("max_annotations", sa.Integer),
        _needed("gold_rate", sa.Double, server_default="0.1"),
        _needed("lease_seconds", sa.Integer, server_default="600"),
        _needed("excluded_annotators", sa.JSON, server_default="[]"),
        _needed("tainted_versions", sa.JSON, server_default="[]"),
        _needed("last_version", sa.Integer, server_default="0"),
    ):
        op.add_column("projects", column)


def _statuses() -> None:
    _of_project(
        "status_queue",
        {"number": BIG},
        _needed("n_tasks", sa.Integer),
        _needed("entry", sa.Text),
        _needed("created_at", BIG),
    )
    _of_project(
        "task_statuses",
        {"task": NAME},
        _needed("label", SMALL),
        _needed("confidence", sa.Double),
        _needed("status", SMALL),
        _needed("annotations", sa.Integer),
        _needed("has_gold", SMALL),
        sa.Column("priority", BIG),
        sa.Column("dispute", sa.Double),
    )
    op.create_index("tasks_by_status", "task_statuses", ["project_id", "status", "task"])
    for name in ("priority", "dispute"):
        is_set = sa.text(f"{name} IS NOT NULL")
        op.create_index(
            f"tasks_by_{name}",
            "task_statuses",
            ["project_id", name],
            postgresql_where=is_set,
            sqlite_where=is_set,
        )
    _of_project(
        "status_changes",
        {"number": BIG},
        _needed("task", NAME),
        sa.Column("label", SMALL),
        sa.Column("confidence", sa.Double),
        sa.Column("status", SMALL),
        sa.Column("previous_label", SMALL),
        sa.Column("previous_status", SMALL),
        _needed("changed_at", BIG),
    )
    counters = (
        "turn held_until revision sweep_due_at last_change last_check done needs_annotations "
        "needs_expert gold annotations annotations_of_done work_version work unseen_work drift "
        "drift_retrained_at"
    )
    _of_project(
        "project_progress",
        {},
        *(_needed(name, BIG, server_default="0") for name in counters.split()),
        sa.Column("swept_to", NAME),
    )
    _of_project(
        "gold_checks",
        {"number": BIG},
        _needed("kind", SMALL),
        _needed("confidence", sa.Double),
        _needed("credit", sa.Double),
        _needed("is_done", SMALL),
    )


def _handing_out() -> None:
    _of_project(
        "leases",
        {"annotator": NAME, "task": NAME},
        _needed("expires_at", BIG),
        _needed("is_gold", SMALL),
    )
    op.create_index("leases_by_task", "leases", ["project_id", "task"])
    _of_project("queue_places", {"annotator": NAME}, sa.Column("priority", BIG))
    _of_project("gold_picks", {"task": NAME}, _needed("is_random", SMALL))


def _reports() -> None:
    _of_project(
        "project_reports",
        {},
        _needed("stamp", sa.Text),
        _needed("made_at", BIG),
        _needed("seconds", sa.Double),
        _needed("report", sa.Text),
    )
    _of_project(
        "annotator_reports",
        {"annotator": NAME},
        _needed("standing", sa.Text),
        _needed("report", sa.Text),
    )


def _administration() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", BIG().with_variant(sa.Integer, "sqlite"), primary_key=True),
        _needed("project_id", sa.Integer),
        _needed("project", NAME),
        _needed("action", sa.Text),
        sa.Column("key_id", sa.Text),
        _needed("key_name", sa.Text),
        sa.Column("annotator", NAME),
        _needed("details", sa.Text),
        _needed("recorded_at", BIG),
    )
    op.create_index("audit_by_project", "audit_log", ["project_id", "id"])
    op.create_table(
        "deleted_projects",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        _needed("deleted_at", BIG),
    )
    op.create_table(
        "discarded_files", sa.Column("folder", NAME, primary_key=True), _needed("due_at", BIG)
    )
