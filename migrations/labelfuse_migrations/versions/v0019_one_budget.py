"""Each question of a project holds its whole budget, where it held a share."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

projects = sa.table("projects", sa.column("name", sa.Text), sa.column("budget", sa.BigInteger))


def upgrade() -> None:
    shares = defaultdict[str, dict[str, int | None]](dict)
    for name, budget in op.get_bind().execute(sa.select(projects)):
        shares[name.partition("/")[0]][name] = budget
    for of_project in shares.values():
        parts = list(of_project.values())
        if len(parts) > 1:
            total = None if None in parts else sum(filter(None, parts))
            op.execute(
                projects.update().where(projects.c.name.in_(of_project)).values(budget=total)
            )
