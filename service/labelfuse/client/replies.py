"""The shapes of the service's replies. A test holds them equal to its OpenAPI document."""

from typing import Any, Literal, TypedDict


class Project(TypedDict):
    id: int
    name: str
    classes: list[str]
    confidence_scale: list[float] | None
    target_confidence: float
    auto_retrain: bool
    use_classifier: bool
    live_models: dict[str, int]
    created_at: str


class Stored(TypedDict):
    created: int
    updated: int
    unchanged: int


class Retracted(TypedDict):
    retracted: int
    unchanged: int


class Changed(TypedDict):
    changed: int
    unchanged: int


class Mirrored(TypedDict):
    created: int
    updated: int
    retracted: int


class Label(TypedDict):
    task: str
    label: str
    confidence: float
    probabilities: dict[str, float]
    annotations: int
    method: str
    model_version: int | None
    tie: bool
    status: Literal["done", "needs_annotations", "needs_expert"]
    calibration: Literal["checked", "unchecked"]
    gold_needed: int | None
    classifier_version: int | None


class Effect(TypedDict):
    annotator: str
    label: str
    confidence: float | None
    second_choice: str | None
    moved: float
    log_odds: float
    label_without: str


class Explanation(TypedDict):
    answer: Label
    estimate: Label
    annotations: list[Effect]
    classifier: dict[str, Any] | None
    next_cursor: str | None


class Annotation(TypedDict):
    annotator: str
    label: str | None
    confidence: float | None
    second_choice: str | None
    annotated_at: str | None
    seconds: float | None


class HistoryEntry(Annotation):
    task: str
    action: Literal["created", "updated", "retracted", "superseded"]
    recorded_at: str


class Task(TypedDict):
    task: str
    text: str | None
    gold: str | None
    annotations: list[Annotation]


class Annotator(TypedDict):
    annotator: str
    annotations: int
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None


class Prediction(TypedDict):
    label: str
    confidence: float
    probabilities: dict[str, float]


class Job(TypedDict):
    id: str
    kind: str
    options: dict[str, Any]
    automatic: bool
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    error: str | None
    result: dict[str, Any] | None
    attempt: int
    created_at: str
    started_at: str | None
    finished_at: str | None


class Version(TypedDict):
    version: int
    kind: str
    live: bool
    held_out: dict[str, float] | None
    held_back: str | None
    annotations: int
    gold_tasks: int
    job_id: str
    automatic: bool
    sha256: str
    created_at: str


class Key(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit: int | None
    created_at: str
    revoked_at: str | None


class IssuedKey(Key):
    key: str


class Health(TypedDict):
    status: str
    execution_provider: str


class Readiness(Health):
    database: str
    job_runner: str
    job_runner_reachable: bool
