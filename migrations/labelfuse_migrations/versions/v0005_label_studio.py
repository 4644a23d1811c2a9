"""What Label Studio last said of each annotation, and which tasks it deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "label_studio_annotations",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("id", NAME, primary_key=True),
        sa.Column("task", NAME),
        sa.Column("annotator", NAME),
        sa.Column("is_gold", sa.SmallInteger, nullable=False),
        sa.Column("label", sa.SmallInteger),
        sa.Column("confidence", sa.Double),
        sa.Column("second_choice", sa.SmallInteger),
        sa.Column("annotated_at", sa.BigInteger),
        sa.Column("seconds", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_index("label_studio_by_task", "label_studio_annotations", ["project_id", "task"])
    op.create_table(
        "label_studio_deleted_tasks",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("task", NAME, primary_key=True),
        sqlite_with_rowid=False,
    )
