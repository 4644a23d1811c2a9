"""The ranking that a release of comparisons holds."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "release_rankings",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("release", NAME, primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("item", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("score", "low", "high")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("comparisons", "component")),
        sqlite_with_rowid=False,
    )
