"""Fewer rows per post: an unchanged annotation is its own history, and an annotator has one row."""

import json
from itertools import groupby, islice

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FIELDS = "given, on_gold, right_on_gold, backed, alone, given_by_others, pairs, agreeing_pairs"


def upgrade() -> None:
    _mark_annotations_with_history()
    _gather_counts_by_annotator()


def _mark_annotations_with_history() -> None:
    """All that are stored so far have entries."""
    op.add_column(
        "annotations", sa.Column("has_history", sa.SmallInteger, nullable=False, server_default="1")
    )
    unchanged = sa.text("has_history = 0")
    op.create_index(
        "unchanged_by_annotator",
        "annotations",
        ["project_id", "annotator", "recorded_at"],
        postgresql_where=unchanged,
        sqlite_where=unchanged,
    )


def _gather_counts_by_annotator() -> None:
    tallies = op.create_table(
        "annotator_tallies",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("annotator", NAME, primary_key=True),
        sa.Column("annotations", sa.BigInteger, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    connection = op.get_bind()
    old = connection.exec_driver_sql(
        f"SELECT project_id, annotator, label, {FIELDS} FROM annotator_counts ORDER BY 1, 2, 3"
    )
    new = (
        {
            "project_id": project_id,
            "annotator": annotator,
            "annotations": sum(row.given for row in rows),
            "counts": json.dumps([number for row in rows for number in row[2:]]),
        }
        for (project_id, annotator), group in groupby(old, key=lambda row: row[:2])
        for rows in [list(group)]
    )
    while part := list(islice(new, 5_000)):
        connection.execute(tallies.insert(), part)
    op.drop_table("annotator_counts")
