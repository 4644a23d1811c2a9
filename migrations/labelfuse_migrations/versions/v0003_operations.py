"""A rate limit per key, and the age of an outbox entry."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("rate_limit", sa.Integer))
    op.add_column("outbox", sa.Column("created_at", sa.BigInteger))
