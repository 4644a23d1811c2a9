"""Several questions on a task, each a row of `projects`, and what the bar last rested on."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    evidence = sa.Column("assessed_on", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("project_progress", evidence)
    op.add_column("projects", sa.Column("question", NAME))
    for name, kind, default in (
        ("questions", sa.JSON(), "[]"),
        ("optional", sa.Boolean(), sa.false()),
        ("trust", sa.JSON(), "{}"),
    ):
        op.add_column("projects", sa.Column(name, kind, nullable=False, server_default=default))
