"""The schema as the code sees it. A test holds it equal to what the migrations build.

A label is a number or a text, as its project's kind of question encodes it. Moments are
microseconds (see `clock`). The busy tables have no foreign key to `projects`: checking one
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
    false,
    text,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

metadata = MetaData()

# Code point order in Postgres too, as in SQLite and Python.
Name = Text().with_variant(Text(collation="C"), "postgresql")
Json = JSON(none_as_null=True)
# It takes a number or a text. In SQLite any column does.
Label = SmallInteger().with_variant(JSONB(none_as_null=True), "postgresql")


def _needed(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=default)


def _of_project(name: str, keys: dict[str, Any], *parts: Any, has_rowid: bool = False) -> Table:
    """A table whose primary key is the project's id and then `keys`."""
    key = {"project_id": Integer} | keys
    primary = (Column(one, kind, primary_key=True) for one, kind in key.items())
    return Table(name, metadata, *primary, *parts, sqlite_with_rowid=has_rowid)


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    conditions: dict[str, Any] = dict.fromkeys(("postgresql_where", "sqlite_where"), text(where))
    return Index(name, "project_id", *columns, unique=unique, **conditions)


projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Name, nullable=False, unique=True),
    _needed("classes", Json),
    Column("confidence_scale", Json),
    _needed("target_confidence", Double),
    _needed("auto_retrain", Boolean),
    _needed("promotions", Json),
    _needed("revision", Integer),
    _needed("created_at", BigInteger),
    _needed("use_classifier", Boolean, true()),
    _needed("min_annotations", Integer, "1"),
    Column("max_annotations", Integer),
    _needed("gold_rate", Double, "0.1"),
    _needed("lease_seconds", Integer, "600"),
    _needed("excluded_annotators", Json, "[]"),
    _needed("tainted_versions", Json, "[]"),
    _needed("last_version", Integer, "0"),
    _needed("machines", Json, "[]"),
    _needed("rolled_back", Json, "[]"),
    _needed("default_confidence", Double, "1"),
    _needed("keep_done", Boolean, false()),
    _needed("merged_classes", Json, "{}"),
    _needed("kind", Text, "class"),
    Column("scale", Json),
    Column("tolerance", Double),
    Column("pool", Name),
    _needed("pool_excluded", Json, "[]"),  # a copy of the pool's list, so no read needs a join
    _needed("label_studio_fields", Json, "{}"),
    _needed("lapses", Json, "{}"),
    Column("target_accuracy", Double),
    Column("budget", BigInteger),
    _needed("recheck_rate", Double, "0"),
    Column("moved_bar", Double),
    Column("question", Name),
    _needed("questions", Json, "[]"),
    _needed("optional", Boolean, false()),
    _needed("trust", Json, "{}"),
    Index("projects_by_pool", "pool"),
    sqlite_autoincrement=True,
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), index=True),
    Column("sha256", Text, nullable=False, unique=True),
    _needed("name", Text),
    _needed("scopes", Json),
    _needed("created_at", BigInteger),
    Column("revoked_at", BigInteger),
    Column("rate_limit", Integer),
)


def _answer() -> list[Column[Any]]:
    return [
        Column("label", Label),  # null once retracted
        Column("confidence", Double),  # as posted: a rating, if the project has a scale
        Column("second_choice", SmallInteger),
        Column("annotated_at", BigInteger),
        Column("seconds", Double),
    ]


annotations = _of_project(
    "annotations",
    {"task": Name, "annotator": Name},
    *_answer(),
    _needed("recorded_at", BigInteger),  # of its last entry in the history
    # 0 until the slot has a second entry. Till then this row is its one entry, a `created`.
    # With 0 and no label, it is a retraction that came before any answer, and makes no task exist.
    _needed("has_history", SmallInteger, "1"),
    Column("probabilities", Text),  # a JSON list over the classes that the project had then
    Column("suggested", Label),
    _partial_index("unchanged_by_annotator", "annotator", "recorded_at", where="has_history = 0"),
)

annotation_history = _of_project(
    "annotation_history",
    {"task": Name, "annotator": Name, "recorded_at": BigInteger},
    _needed("action", Text),
    *_answer(),
    Column("probabilities", Text),
    Column("suggested", Label),
    Index("history_by_annotator", "project_id", "annotator", "recorded_at"),
)

# Only tasks that have gold, text or other details are here, so only comparisons post to it.
tasks = _of_project(
    "tasks",
    {"task": Name},
    Column("gold", Label),
    Column("text", Text),
    _needed("text_revision", Integer, "0"),
    _needed("picked", SmallInteger, "0"),
    Column("judged", SmallInteger),
    Column("gold_by", Name),
    Column("gold_note", Text),
    Column("metadata", Text),  # a JSON object
    _needed("priority", Integer, "0"),
    Column("pair", Text),  # a JSON list of the two items that are compared, in order of name
    has_rowid=True,
)

# What a classifier that did not train on a task makes of one revision of its text.
opinions = _of_project(
    "opinions",
    {"task": Name, "version": Integer},
    _needed("text_revision", Integer),
    _needed("probabilities", Text),  # a JSON list, over the classifier's classes
)

# `task` is null once the annotation is deleted.
label_studio_annotations = _of_project(
    "label_studio_annotations",
    {"id": Name},
    Column("task", Name),
    Column("annotator", Name),
    _needed("is_gold", SmallInteger),
    *_answer(),
    Column("refusal", Text),
    _needed("has_import_mark", SmallInteger, "0"),
    Column("suggested", Label),
    Index("label_studio_by_task", "project_id", "task"),
    _partial_index("label_studio_refusals", "id", where="refusal IS NOT NULL"),
)

label_studio_deleted_tasks = _of_project("label_studio_deleted_tasks", {"task": Name})

# A star that was given on the task at or before `until` has since been taken away.
label_studio_lapsed_stars = _of_project(
    "label_studio_lapsed_stars", {"task": Name}, _needed("until", BigInteger)
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _needed("project_id", Integer),
    _needed("n_tasks", Integer),
    _needed("tasks", Text),  # a JSON list
    Column("created_at", BigInteger),
    Index("outbox_by_project", "project_id", "id"),
)

counted_tasks = _of_project(
    "counted_tasks",
    {"task": Name},
    Column("gold", Label),
    _needed("labels", Text),  # JSON: annotator -> label
    _needed("is_chosen", SmallInteger, "0"),
)

annotator_tallies = _of_project(
    "annotator_tallies",
    {"annotator": Name},
    _needed("annotations", BigInteger),
    # A flat JSON list: each label that has counts, followed by its `counts.FIELDS`.
    _needed("counts", Text),
)

project_activity = _of_project(
    "project_activity",
    {},
    *(
        Column(name, BigInteger, nullable=False)
        for name in ("annotations", "gold", "changed_annotations", "changed_gold", "changed_at")
    ),
    Column("first_changed_at", BigInteger),  # null while nothing has changed since training
    has_rowid=True,
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
    _needed("kind", Text),
    _needed("options", Json),
    _needed("automatic", Boolean),
    _needed("status", Text),
    _needed("progress", Double),
    Column("error", Text),
    _needed("attempt", Integer),
    Column("result", Json),
    _needed("created_at", BigInteger),
    Column("started_at", BigInteger),
    Column("heartbeat_at", BigInteger),
    Column("finished_at", BigInteger),
    _needed("forgiven_attempts", Integer, "0"),
    Index("jobs_by_project", "project_id", "created_at"),
    Index("jobs_by_status", "status"),
    _partial_index("one_running_job_per_kind", "kind", where="status = 'running'", unique=True),
)

# The finished jobs of deleted projects, so that the metric which counts jobs never falls.
deleted_jobs = Table(
    "deleted_jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("status", Text, primary_key=True),
    _needed("n_jobs", BigInteger),
)

model_versions = Table(
    "model_versions",
    metadata,
    Column("project_id", Integer, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    _needed("kind", Text),
    _needed("job_id", Text),
    _needed("automatic", Boolean),
    _needed("annotations", BigInteger),
    _needed("gold_tasks", BigInteger),
    Column("held_out", Json),
    Column("held_back", Text),
    _needed("created_at", BigInteger),
    _needed("sha256", Text),
    _needed("model", LargeBinary),
    Column("twin", LargeBinary),  # the hold-out model
    Column("random_gold_tasks", BigInteger),
    Column("sisters", Json),  # the other projects of its pool that it learned from
)


# The row types in the modules that read these tables say what their columns mean.
status_queue = _of_project(
    "status_queue",
    {"number": BigInteger},
    _needed("n_tasks", Integer),
    _needed("entry", Text),
    _needed("created_at", BigInteger),
)

task_statuses = _of_project(
    "task_statuses",
    {"task": Name},
    _needed("label", Label),
    _needed("confidence", Double),
    _needed("status", SmallInteger),
    _needed("annotations", Integer),
    _needed("has_gold", SmallInteger),
    Column("priority", BigInteger),
    Column("dispute", Double),
    Column("doubt", Double),
    _needed("excluded", Integer, "0"),
    Column("label_since", Integer),
    Column("done_since", Integer),
    Column("done_under", Double),
    Index("tasks_by_status", "project_id", "status", "task"),
    _partial_index("tasks_by_priority", "priority", where="priority IS NOT NULL"),
    _partial_index("tasks_by_dispute", "dispute", where="dispute IS NOT NULL"),
    _partial_index("tasks_by_doubt", "doubt", where="doubt IS NOT NULL"),
)

cached_labels = _of_project(
    "cached_labels",
    {"task": Name},
    _needed("fingerprint", BigInteger),
    _needed("has_newcomer", SmallInteger),
    _needed("reply", Text),  # the label as a route gives it, in JSON
    has_rowid=True,
)

status_changes = _of_project(
    "status_changes",
    {"number": BigInteger},
    _needed("task", Name),
    Column("label", Label),
    Column("confidence", Double),
    Column("status", SmallInteger),
    Column("previous_label", Label),
    Column("previous_status", SmallInteger),
    _needed("changed_at", BigInteger),
    Index("changes_by_task", "project_id", "task", "number"),
)

project_progress = _of_project(
    "project_progress",
    {},
    *(
        _needed(name, BigInteger, "0")
        for name in (
            *("turn", "held_until", "revision", "sweep_due_at", "last_change", "last_check"),
            *("done", "needs_annotations", "needs_expert", "gold"),
            *("annotations", "annotations_of_done", "compacted_to"),
            *("work_version", "work", "unseen_work", "drift", "drift_retrained_at"),
            *("round", "is_assessment_due", "is_proved", "assessed_on"),
        )
    ),
    *(_needed(name, Double, "0") for name in ("rechecks", "recheck_fall", "recheck_squares")),
    Column("swept_to", Name),
)

gold_checks = _of_project(
    "gold_checks",
    {"number": BigInteger},
    _needed("kind", SmallInteger),
    _needed("confidence", Double),
    _needed("credit", Double),
    _needed("is_done", SmallInteger),
    _needed("is_new", SmallInteger, "1"),
    Column("task", Name),
    Column("label", Label),
)

leases = _of_project(
    "leases",
    {"annotator": Name, "task": Name},
    _needed("expires_at", BigInteger),
    _needed("is_gold", SmallInteger),
    Index("leases_by_task", "project_id", "task"),
)

queue_places = _of_project("queue_places", {"annotator": Name}, Column("priority", BigInteger))

# Those that someone has been shown as disputes or doubts.
listed_tasks = _of_project("listed_tasks", {"task": Name})

draws = _of_project(
    "draws",
    {"number": Integer},
    _needed("round", Integer),
    Column("task", Name),
    Column("label", Label),
    Column("confidence", Double),
    Column("chance", Double),
    *(_needed(name, SmallInteger, "0") for name in ("is_random", "covers_open")),
    *(_needed(name, Double, "0") for name in ("level", "step", "stake", "exposure")),
    Column("verdict", SmallInteger),
    Column("expert", Name),
    _needed("expires_at", BigInteger, "0"),
    Column("spot_check", Name),
    Column("position", Integer),
    Column("stratum", Integer),
    Index("draws_by_task", "project_id", "task"),
    Index("draws_by_round", "project_id", "round"),
)

project_reports = _of_project(
    "project_reports",
    {},
    _needed("stamp", Text),
    _needed("made_at", BigInteger),
    _needed("seconds", Double),
    _needed("report", Text),
)

annotator_reports = _of_project(
    "annotator_reports", {"annotator": Name}, _needed("standing", Text), _needed("report", Text)
)

kept_labels = _of_project(
    "kept_labels",
    {"task": Name},
    Column("estimate", Text),
    Column("model_version", Integer),
    _needed("annotations", Integer),
)

gold_history = Table(
    "gold_history",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _needed("project_id", Integer),
    _needed("task", Name),
    _needed("action", Text),
    Column("key_name", Text),
    _needed("recorded_at", BigInteger),
    *(
        column
        for prefix in ("", "previous_")
        for column in (
            Column(f"{prefix}gold", Label),
            _needed(f"{prefix}picked", SmallInteger),
            Column(f"{prefix}gold_by", Name),
            Column(f"{prefix}gold_note", Text),
        )
    ),
    Index("gold_history_by_project", "project_id", "id"),
    Index("gold_history_by_task", "project_id", "task", "id"),
    sqlite_autoincrement=True,
)

spot_checks = _of_project(
    "spot_checks",
    {"id": Name},
    _needed("created_at", BigInteger),
    Column("release", Name),
    Column("status", Text),
    _needed("design", Text),
    Column("release_id", Name),
)


releases = _of_project(
    "releases",
    {"name": Name},
    _needed("id", Name),
    _needed("created_at", BigInteger),
    _needed("heartbeat_at", BigInteger),
    Column("summary", Text),
    _needed("deleted_tasks", BigInteger),
)

release_labels = _of_project(
    "release_labels",
    {"release": Name, "task": Name},
    _needed("label", Label),
    _needed("confidence", Double),
    _needed("status", SmallInteger),
    _needed("annotations", Integer),
    _needed("method", Text),
    _needed("probabilities", Text),
    Column("metadata", Text),
)

release_rankings = _of_project(
    "release_rankings",
    {"release": Name, "place": Integer},
    _needed("item", Text),
    *(_needed(name, Double) for name in ("score", "low", "high")),
    *(_needed(name, Integer) for name in ("comparisons", "component")),
)

webhooks = _of_project(
    "webhooks",
    {"id": Name},
    _needed("url", Text),
    _needed("secret", Text),
    *(
        _needed(name, BigInteger)
        for name in ("created_at", "delivered_to", "sending_to", "failures", "due_at", "turn")
    ),
    Column("last_delivered_at", BigInteger),
    Column("last_error", Text),
    Column("last_error_at", BigInteger),
    Column("old_secret", Text),  # the one before a rotation, which signs too for a while
    Column("old_secret_until", BigInteger),
    Column("stopped_at", BigInteger),  # when the receiver answered 410
)

connections = _of_project(
    "connections",
    {},
    *(_needed(name, Text) for name in ("platform", "url", "remote_project", "identity", "title")),
    *(_needed(name, Text) for name in ("warnings", "followed", "readable")),  # JSON
    *(_needed(name, SmallInteger) for name in ("write_back", "suggest", "is_asking")),
    *(
        _needed(name, BigInteger)
        for name in ("created_at", "turn", "held_until", "due_at", "asked", "answered")
    ),
    *(Column(name, Text) for name in ("webhook", "key_id", "no_webhook", "last_error")),
    *(Column(name, BigInteger) for name in ("since", "in_step_at")),
)

# With no column `project_id` it is not in `OF_PROJECTS`, and so no backup copies it.
connection_tokens = Table(
    "connection_tokens",
    metadata,
    Column(
        "owner",
        Integer,
        ForeignKey("projects.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    _needed("token", Text),
)

connection_tasks = _of_project(
    "connection_tasks",
    {"number": BigInteger},
    Column("version", Text),
    *(
        _needed(name, Integer, "0")
        for name in ("state", "annotations", "predictions", "is_open", "has_outcome")
    ),
    Column("unwritten_since", BigInteger),
    _partial_index("connection_tasks_to_pull", "state", "number", where="state > 0"),
    _partial_index(
        "connection_tasks_to_write", "unwritten_since", where="unwritten_since IS NOT NULL"
    ),
)

annotator_names = _of_project("annotator_names", {"annotator": Name}, _needed("name", Text))

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _needed("project_id", Integer),
    _needed("project", Name),
    _needed("action", Text),
    Column("key_id", Text),
    _needed("key_name", Text),
    Column("annotator", Name),
    _needed("details", Text),
    _needed("recorded_at", BigInteger),
    Column("pool", Name),  # for what was done to a whole pool
    Index("audit_by_project", "project_id", "id"),
)

pools = Table(
    "pools",
    metadata,
    Column("name", Name, primary_key=True),
    _needed("excluded", Json, "[]"),
    _needed("removals", BigInteger, "0"),  # how often evidence has had to leave it
)

pool_erasures = Table(
    "pool_erasures",
    metadata,
    Column("pool", Name, primary_key=True),
    Column("digest", Name, primary_key=True),  # of the annotator's id
    _needed("erased_at", BigInteger),
)

# One for each set of classes in a pool.
pool_models = Table(
    "pool_models",
    metadata,
    Column("pool", Name, primary_key=True),
    Column("question", Name, primary_key=True),  # a digest of the classes
    _needed("classes", Json),
    _needed("members", Json),
    *(_needed(name, BigInteger) for name in ("annotations", "gold_tasks", "read_at")),
    Column("due_at", BigInteger),  # null unless it must be trained again
    Column("sha256", Text),
    Column("model", LargeBinary),  # null until it is first trained
)

deleted_projects = Table(
    "deleted_projects",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _needed("deleted_at", BigInteger),
)

discarded_files = Table(
    "discarded_files",
    metadata,
    Column("folder", Name, primary_key=True),
    _needed("due_at", BigInteger),
)

OF_PROJECTS = [table for table in metadata.sorted_tables if "project_id" in table.c]
"""From the schema, so that a table that is added later cannot be forgotten."""
