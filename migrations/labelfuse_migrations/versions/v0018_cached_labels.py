"""The labels that the updater caches for reads."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "cached_labels",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("task", NAME, primary_key=True),
        sa.Column("fingerprint", sa.BigInteger, nullable=False),
        sa.Column("has_newcomer", sa.SmallInteger, nullable=False),
        sa.Column("reply", sa.Text, nullable=False),
    )
