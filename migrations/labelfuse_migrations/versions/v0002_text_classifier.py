"""The text classifier: its stored opinions, its switch, and attempts that do not count."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    # Constant defaults, so that neither database rewrites a table.
    op.add_column(
        "projects",
        sa.Column("use_classifier", sa.Boolean, nullable=False, server_default=sa.true()),
    )
    for table, counter in (("tasks", "text_revision"), ("jobs", "forgiven_attempts")):
        op.add_column(table, sa.Column(counter, sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "opinions",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("task", NAME, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("text_revision", sa.Integer, nullable=False),
        sa.Column("probabilities", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
