"""How gold was picked, models as annotators, a default confidence, and standing roll-backs."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _needed(name: str, kind: type[sa.types.TypeEngine[int]], default: str) -> sa.Column[int]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def upgrade() -> None:
    for name in ("machines", "rolled_back"):
        op.add_column("projects", sa.Column(name, sa.JSON, nullable=False, server_default="[]"))
    op.add_column(
        "projects", sa.Column("default_confidence", sa.Double, nullable=False, server_default="1")
    )
    for table in ("annotations", "annotation_history"):
        op.add_column(table, sa.Column("probabilities", sa.Text))
    op.add_column("tasks", _needed("picked", sa.SmallInteger, "0"))
    op.add_column("tasks", sa.Column("judged", sa.SmallInteger))
    op.add_column("tasks", sa.Column("gold_by", NAME))
    op.add_column("tasks", sa.Column("gold_note", sa.Text))
    op.add_column("counted_tasks", _needed("is_chosen", sa.SmallInteger, "0"))
    op.add_column("gold_checks", _needed("is_new", sa.SmallInteger, "1"))
    op.add_column("gold_checks", sa.Column("task", NAME))
    op.add_column("model_versions", sa.Column("random_gold_tasks", sa.BigInteger))
    op.create_table(
        "gold_reviews",
        sa.Column("project_id", sa.Integer, primary_key=True),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("is_awaited", sa.SmallInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    # No stored gold says how it was picked, so all of it is to be judged.
    op.execute(
        "INSERT INTO gold_reviews SELECT DISTINCT project_id, 0, 1 FROM tasks "
        "WHERE gold IS NOT NULL"
    )
    _note_roll_backs()


def _note_roll_backs() -> None:
    """A kind has been rolled back if a version that passed the gate is newer than its live one."""
    connection = op.get_bind()
    projects = sa.table(
        "projects", sa.column("id"), *(sa.column(n, sa.JSON) for n in ("promotions", "rolled_back"))
    )
    passed = "SELECT project_id, kind, max(version) FROM model_versions WHERE held_back IS NULL"
    rows = connection.execute(sa.text(f"{passed} GROUP BY project_id, kind"))
    newest = {(project_id, kind): version for project_id, kind, version in rows}
    for number, stacks in connection.execute(sa.select(projects.c.id, projects.c.promotions)).all():
        if kinds := [k for k, stack in stacks.items() if newest.get((number, k), 0) > stack[-1]]:
            change = projects.update().where(projects.c.id == number)
            connection.execute(change.values(rolled_back=sorted(kinds)))
