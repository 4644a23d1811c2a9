"""Connections to labelling platforms, and what their annotators were shown and are called."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0016"
down_revision = "0015"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
LABEL = sa.SmallInteger().with_variant(JSONB(none_as_null=True), "postgresql")


def upgrade() -> None:
    op.add_column("label_studio_annotations", sa.Column("suggested", LABEL))
    texts = ("platform", "url", "remote_project", "identity", "title")
    in_json = ("warnings", "followed", "readable")
    flags = ("write_back", "suggest", "is_asking")
    numbers = ("created_at", "turn", "held_until", "due_at", "asked", "answered")
    op.create_table(
        "connections",
        sa.Column("project_id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in (*texts, *in_json)),
        *(sa.Column(name, sa.SmallInteger, nullable=False) for name in flags),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in numbers),
        *(sa.Column(name, sa.Text) for name in ("webhook", "key_id", "no_webhook", "last_error")),
        *(sa.Column(name, sa.BigInteger) for name in ("since", "in_step_at")),
        sqlite_with_rowid=False,
    )
    of_project = sa.ForeignKey("projects.id", ondelete="CASCADE")
    op.create_table(
        "connection_tokens",
        sa.Column("owner", sa.Integer, of_project, primary_key=True, autoincrement=False),
        sa.Column("token", sa.Text, nullable=False),
    )
    counts = ("state", "annotations", "predictions", "is_open", "has_outcome")
    op.create_table(
        "connection_tasks",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("version", sa.Text),
        *(sa.Column(name, sa.Integer, nullable=False, server_default="0") for name in counts),
        sa.Column("unwritten_since", sa.BigInteger),
        sqlite_with_rowid=False,
    )
    for name, columns, where in (
        ("connection_tasks_to_pull", ["state", "number"], "state > 0"),
        ("connection_tasks_to_write", ["unwritten_since"], "unwritten_since IS NOT NULL"),
    ):
        only = sa.text(where)
        op.create_index(
            name,
            "connection_tasks",
            ["project_id", *columns],
            postgresql_where=only,
            sqlite_where=only,
        )
    op.create_table(
        "annotator_names",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("annotator", NAME, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
