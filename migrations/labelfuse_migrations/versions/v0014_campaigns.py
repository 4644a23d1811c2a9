"""One ledger of the expert's draws, budgets, statuses that settle, and webhooks' old secrets."""

import hashlib
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0014"
down_revision = "0013"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
LABEL = sa.SmallInteger().with_variant(JSONB(none_as_null=True), "postgresql")


def _zero(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default="0")


def _of_project(name: str, *columns: sa.Column[Any]) -> sa.Table:
    project = sa.Column("project_id", sa.Integer, primary_key=True)
    return op.create_table(name, project, *columns, sqlite_with_rowid=False)


def upgrade() -> None:
    added: dict[str, list[sa.Column[Any]]] = {
        "projects": [
            sa.Column("target_accuracy", sa.Double),
            sa.Column("budget", sa.BigInteger),
            _zero("recheck_rate", sa.Double),
            sa.Column("moved_bar", sa.Double),
        ],
        "task_statuses": [
            sa.Column("label_since", sa.Integer),
            sa.Column("done_since", sa.Integer),
            sa.Column("done_under", sa.Double),
        ],
        "project_progress": [
            *(_zero(one, sa.BigInteger) for one in ("round", "is_assessment_due", "is_proved")),
            *(_zero(one, sa.Double) for one in ("rechecks", "recheck_fall", "recheck_squares")),
        ],
        "webhooks": [
            sa.Column("old_secret", sa.Text),
            sa.Column("old_secret_until", sa.BigInteger),
            sa.Column("stopped_at", sa.BigInteger),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    _of_project("listed_tasks", sa.Column("task", NAME, primary_key=True))
    op.execute(
        "INSERT INTO listed_tasks SELECT project_id, task FROM gold_picks WHERE is_listed = 1"
    )
    draws = _of_project(
        "draws",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("task", NAME),
        sa.Column("label", LABEL),
        sa.Column("confidence", sa.Double),
        sa.Column("chance", sa.Double),
        *(_zero(name, sa.SmallInteger) for name in ("is_random", "covers_open")),
        *(_zero(name, sa.Double) for name in ("level", "step", "stake", "exposure")),
        sa.Column("verdict", sa.SmallInteger),
        sa.Column("expert", NAME),
        _zero("expires_at", sa.BigInteger),
        sa.Column("spot_check", NAME),
        sa.Column("position", sa.Integer),
        sa.Column("stratum", sa.Integer),
    )
    op.create_index("draws_by_task", "draws", ["project_id", "task"])
    op.create_index("draws_by_round", "draws", ["project_id", "round"])
    _carry_over(draws)
    op.drop_table("gold_picks")
    op.drop_table("spot_check_tasks")
    op.execute("UPDATE projects SET revision = revision + 1")  # a sweep fills in the new columns


def _carry_over(draws: sa.Table) -> None:
    """Each spot check and each random batch becomes a round before the first, with no stakes."""
    connection = op.get_bind()
    rounds = defaultdict[int, dict[Any, list[dict[str, Any]]]](lambda: defaultdict(list))
    sampled = "SELECT project_id, spot_check, position, task, stratum FROM spot_check_tasks"
    for row in connection.execute(sa.text(f"{sampled} ORDER BY 1, 2, 3")).mappings():
        rounds[row["project_id"]][row["spot_check"]].append({**row, "is_random": 0})
    drawn = sa.text("SELECT project_id, drawn_at, task FROM gold_picks WHERE is_random = 1")
    in_order = sorted(
        connection.execute(drawn), key=lambda row: hashlib.sha256(row[2].encode()).digest()
    )
    for project, drawn_at, task in in_order:
        in_no_check = dict.fromkeys(("spot_check", "position", "stratum"))
        rounds[project][drawn_at].append(
            {"project_id": project, "task": task, "is_random": 1, **in_no_check}
        )
    for its_rounds in rounds.values():
        rows = [
            row | {"round": -at} for at, one in enumerate(its_rounds.values(), 1) for row in one
        ]
        op.bulk_insert(draws, [row | {"number": number} for number, row in enumerate(rows, 1)])
