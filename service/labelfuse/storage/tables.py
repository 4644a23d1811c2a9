"""The schema as the code sees it. A test holds it equal to what the migrations build.

Labels are positions in the project's list of classes, which only ever grows. Moments are
microseconds (`labelfuse.clock`). The busy tables have no foreign key to `projects`: checking one
would have every write lock that same row.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    text,
    true,
)

metadata = MetaData()

# Code point order in Postgres too, as in SQLite and Python.
Name = Text().with_variant(Text(collation="C"), "postgresql")
Json = JSON(none_as_null=True)

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Name, nullable=False, unique=True),
    Column("classes", Json, nullable=False),
    Column("confidence_scale", Json),
    Column("target_confidence", Double, nullable=False),
    Column("auto_retrain", Boolean, nullable=False),
    Column("promotions", Json, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("use_classifier", Boolean, nullable=False, server_default=true()),
    sqlite_autoincrement=True,
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), index=True),
    Column("sha256", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("scopes", Json, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),
    Column("rate_limit", Integer),
)


def _task_key() -> list[Column[Any]]:
    return [Column("project_id", Integer, primary_key=True), Column("task", Name, primary_key=True)]


def _answer() -> list[Column[Any]]:
    return [
        Column("label", SmallInteger),  # null once retracted
        Column("confidence", Double),  # as posted: a rating, if the project has a scale
        Column("second_choice", SmallInteger),
        Column("annotated_at", BigInteger),
        Column("seconds", Double),
    ]


annotations = Table(
    "annotations",
    metadata,
    *_task_key(),
    Column("annotator", Name, primary_key=True),
    *_answer(),
    Column("recorded_at", BigInteger, nullable=False),  # of its last entry in the history
    # 0 until the slot has a second entry. Till then this row is its one entry, a `created`.
    Column("has_history", SmallInteger, nullable=False, server_default="1"),
    Index(
        "unchanged_by_annotator",
        "project_id",
        "annotator",
        "recorded_at",
        postgresql_where=text("has_history = 0"),
        sqlite_where=text("has_history = 0"),
    ),
    sqlite_with_rowid=False,
)

annotation_history = Table(
    "annotation_history",
    metadata,
    *_task_key(),
    Column("annotator", Name, primary_key=True),
    Column("recorded_at", BigInteger, primary_key=True),
    Column("action", Text, nullable=False),
    *_answer(),
    Index("history_by_annotator", "project_id", "annotator", "recorded_at"),
    sqlite_with_rowid=False,
)

# Only tasks that have gold or text are here, so posting an annotation does not touch it.
tasks = Table(
    "tasks",
    metadata,
    *_task_key(),
    Column("gold", SmallInteger),
    Column("text", Text),
    Column("text_revision", Integer, nullable=False, server_default="0"),
)

# What a classifier that did not train on a task makes of one revision of its text.
opinions = Table(
    "opinions",
    metadata,
    *_task_key(),
    Column("version", Integer, primary_key=True),
    Column("text_revision", Integer, nullable=False),
    Column("probabilities", Text, nullable=False),  # a JSON list, over the classifier's classes
    sqlite_with_rowid=False,
)

# `task` is null once the annotation is deleted.
label_studio_annotations = Table(
    "label_studio_annotations",
    metadata,
    Column("project_id", Integer, primary_key=True),
    Column("id", Name, primary_key=True),
    Column("task", Name),
    Column("annotator", Name),
    Column("is_gold", SmallInteger, nullable=False),
    *_answer(),
    Index("label_studio_by_task", "project_id", "task"),
    sqlite_with_rowid=False,
)

label_studio_deleted_tasks = Table(
    "label_studio_deleted_tasks", metadata, *_task_key(), sqlite_with_rowid=False
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("project_id", Integer, nullable=False),
    Column("n_tasks", Integer, nullable=False),
    Column("tasks", Text, nullable=False),  # a JSON list
    Column("created_at", BigInteger),
    Index("outbox_by_project", "project_id", "id"),
)

counted_tasks = Table(
    "counted_tasks",
    metadata,
    *_task_key(),
    Column("gold", SmallInteger),
    Column("labels", Text, nullable=False),  # JSON: annotator -> label
    sqlite_with_rowid=False,
)

annotator_tallies = Table(
    "annotator_tallies",
    metadata,
    Column("project_id", Integer, primary_key=True),
    Column("annotator", Name, primary_key=True),
    Column("annotations", BigInteger, nullable=False),
    # A flat JSON list: each label that has counts, followed by its `counts.FIELDS`.
    Column("counts", Text, nullable=False),
    sqlite_with_rowid=False,
)

project_activity = Table(
    "project_activity",
    metadata,
    Column("project_id", Integer, primary_key=True),
    *(
        Column(name, BigInteger, nullable=False)
        for name in ("annotations", "gold", "changed_annotations", "changed_gold", "changed_at")
    ),
    Column("first_changed_at", BigInteger),  # null while nothing has changed since training
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("options", Json, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("error", Text),
    Column("attempt", Integer, nullable=False),
    Column("result", Json),
    Column("created_at", BigInteger, nullable=False),
    Column("started_at", BigInteger),
    Column("heartbeat_at", BigInteger),
    Column("finished_at", BigInteger),
    Column("forgiven_attempts", Integer, nullable=False, server_default="0"),
    Index("jobs_by_project", "project_id", "created_at"),
    Index("jobs_by_status", "status"),
    Index(
        "one_running_job_per_kind",
        "project_id",
        "kind",
        unique=True,
        postgresql_where=text("status = 'running'"),
        sqlite_where=text("status = 'running'"),
    ),
)

model_versions = Table(
    "model_versions",
    metadata,
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    Column("automatic", Boolean, nullable=False),
    Column("annotations", BigInteger, nullable=False),
    Column("gold_tasks", BigInteger, nullable=False),
    Column("held_out", Json),
    Column("held_back", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("model", LargeBinary, nullable=False),
    Column("twin", LargeBinary),
)
