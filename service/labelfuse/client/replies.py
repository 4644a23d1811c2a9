"""The service's replies. Do not edit: `scripts/generate_replies.py` writes it."""

from typing import Any, Literal, NotRequired, TypedDict

Status = Literal["done", "needs_annotations", "needs_expert"]
Picking = Literal["random", "chosen"]


class Accuracy(TypedDict):
    answers: int
    value: float
    interval: list[float]


class Annotation(TypedDict):
    annotator: str
    label: Any
    confidence: float | None
    second_choice: str | None
    annotated_at: str | None
    seconds: float | None
    probabilities: dict[str, float] | None
    suggested: Any
    left: NotRequired[str | None]
    right: NotRequired[str | None]


class Annotator(TypedDict):
    annotator: str
    annotations: int
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None


class Flag(TypedDict):
    kind: Literal["random", "constant", "reversed", "too_fast", "changed", "copies", "inaccurate"]
    reason: str
    evidence: dict[str, Any]


class AuditEntry(TypedDict):
    id: int
    project: str
    action: str
    key_id: str | None
    key_name: str
    annotator: str | None
    details: dict[str, Any]
    recorded_at: str
    pool: str | None


class BlindTask(TypedDict):
    task: str
    text: str | None
    metadata: dict[str, Any] | None
    left: str | None
    right: str | None


class Change(TypedDict):
    number: int
    task: str
    label: Any
    confidence: float | None
    status: Status | None
    previous_label: Any
    previous_status: Status | None
    changed_at: str


class Changed(TypedDict):
    changed: int
    unchanged: int


class ClassCount(TypedDict):
    tasks: int
    mean_confidence: float | None


class Estimate(TypedDict):
    estimate: float | None
    low: float
    high: float


class Connection(TypedDict):
    project: str
    platform: str
    url: str
    remote_project: str
    title: str
    questions: dict[str, str]
    write_back: bool
    suggest: bool
    has_webhook: bool
    created_at: str
    in_step_at: str | None
    is_syncing: bool
    tasks: int
    tasks_to_pull: int
    tasks_to_write: int
    last_error: str | None
    warnings: list[str]
    annotators: dict[str, str]


class CreatedWebhook(TypedDict):
    id: str
    url: str
    created_at: str
    pending: int
    failures: int
    last_error: str | None
    last_error_at: str | None
    last_delivered_at: str | None
    next_attempt_at: str | None
    stopped_at: str | None
    old_secret_expires_at: str | None
    secret: str


class DifferenceCounts(TypedDict):
    added: int
    removed: int
    relabelled: int
    status_changed: int
    unchanged: int


class LabelDifference(TypedDict):
    task: str
    label: Any
    status: Status | None
    previous_label: Any
    previous_status: Status | None


class Label(TypedDict):
    task: str
    label: Any
    low: NotRequired[float]
    high: NotRequired[float]
    words: list[dict[str, Any]]
    alternatives: list[dict[str, Any]]
    confidence: float
    probabilities: dict[str, float]
    annotations: int
    method: str
    model_version: int | None
    tie: bool
    status: Status
    calibration: Literal["checked", "unchecked"]
    gold_needed: int | None
    classifier_version: int | None
    kept: bool


class SampledTask(TypedDict):
    task: str


class Drift(TypedDict):
    drifting: bool
    reasons: list[str]
    recent_checks: int
    recent_accuracy: float | None
    recent_confidence: float | None
    unseen_share: float | None


class Effect(TypedDict):
    annotator: str
    label: Any
    confidence: float | None
    second_choice: str | None
    moved: float
    log_odds: float
    label_without: Any


class Erased(TypedDict):
    tasks: int
    jobs: list[str]


class Figure(TypedDict):
    estimate: float
    low: float
    high: float


class FileRead(TypedDict):
    columns: list[str]
    rows: list[list[str]]
    notes: list[str]
    refusal: str | None
    questions: list[dict[str, Any]]
    settings: dict[str, Any] | None
    posts: list[dict[str, Any]]


class Forecast(TypedDict):
    annotations: int
    expert_answers: int


class GoldValue(TypedDict):
    label: Any
    picked: Picking | None
    by: str | None
    note: str | None


class GoldSuggestion(TypedDict):
    task: str
    text: str | None
    reason: Literal["random", "disputed"]


class GroupProgress(TypedDict):
    value: str | None
    tasks: int
    statuses: dict[Status, int]


class Health(TypedDict):
    status: str
    execution_provider: str


class HistoryEntry(TypedDict):
    annotator: str
    label: Any
    confidence: float | None
    second_choice: str | None
    annotated_at: str | None
    seconds: float | None
    probabilities: dict[str, float] | None
    suggested: Any
    left: NotRequired[str | None]
    right: NotRequired[str | None]
    task: str
    action: Literal["created", "updated", "retracted", "superseded"]
    recorded_at: str


class IssuedKey(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit: int | None
    created_at: str
    revoked_at: str | None
    key: str


class Job(TypedDict):
    id: str
    question: str | None
    kind: str
    options: dict[str, Any]
    automatic: bool
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    seconds_left: float | None
    error: str | None
    result: dict[str, Any] | None
    attempt: int
    created_at: str
    started_at: str | None
    finished_at: str | None
    questions: dict[str, dict[str, Any]] | None


class Key(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit: int | None
    created_at: str
    revoked_at: str | None


class LeasedTask(TypedDict):
    task: str
    text: str | None
    expires_at: str
    left: NotRequired[str | None]
    right: NotRequired[str | None]


class MergedProject(TypedDict):
    id: int
    name: str
    classes: list[str]
    confidence_scale: list[float] | None
    target_confidence: float
    auto_retrain: bool
    use_classifier: bool
    min_annotations: int
    max_annotations: int | None
    target_accuracy: float | None
    budget: int | None
    recheck_rate: float
    gold_rate: float
    lease_seconds: int
    excluded_annotators: list[str]
    live_models: dict[str, int]
    created_at: str
    machines: list[str]
    default_confidence: float
    rolled_back: list[str]
    keep_done: bool
    merged_classes: dict[str, str]
    kind: Literal["class", "rating", "tags", "comparison", "spans", "boxes", "transcript"]
    scale: list[float] | None
    tolerance: float | None
    pool: str | None
    question: str | None
    optional: bool
    label_studio_fields: dict[str, str]
    jobs: list[str]


class Mirrored(TypedDict):
    created: int
    updated: int
    retracted: int


class Pair(TypedDict):
    left: str
    right: str


class PoolModel(TypedDict):
    classes: list[str]
    projects: list[str]
    annotations: int
    gold_tasks: int
    trained_at: str | None
    stale: bool


class ProjectJob(TypedDict):
    project: str
    id: str


class PoolRecounted(TypedDict):
    projects: int
    tasks: int


class ProjectWork(TypedDict):
    tasks: int
    annotations: int
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None
    excluded: bool
    project: str
    kind: Literal["class", "rating", "tags", "comparison", "spans", "boxes", "transcript"]
    standing: Literal["unknown", "ok", "flagged"] | None


class PoolSummary(TypedDict):
    name: str
    projects: int
    excluded_annotators: int


class Prediction(TypedDict):
    label: Any
    low: float
    high: float
    confidence: float
    probabilities: dict[str, float]


class Project(TypedDict):
    id: int
    name: str
    classes: list[str]
    confidence_scale: list[float] | None
    target_confidence: float
    auto_retrain: bool
    use_classifier: bool
    min_annotations: int
    max_annotations: int | None
    target_accuracy: float | None
    budget: int | None
    recheck_rate: float
    gold_rate: float
    lease_seconds: int
    excluded_annotators: list[str]
    live_models: dict[str, int]
    created_at: str
    machines: list[str]
    default_confidence: float
    rolled_back: list[str]
    keep_done: bool
    merged_classes: dict[str, str]
    kind: Literal["class", "rating", "tags", "comparison", "spans", "boxes", "transcript"]
    scale: list[float] | None
    tolerance: float | None
    pool: str | None
    question: str | None
    optional: bool
    label_studio_fields: dict[str, str]
    questions: dict[str, dict[str, Any]] | None


class ProjectReport(TypedDict):
    tasks: int
    annotations: int
    annotators: int
    gold_tasks: int
    flagged_annotators: int
    agreement: float | None
    alpha: float | None
    why_no_alpha: str | None
    confused_classes: list[dict[str, Any]]
    doubted_gold: list[dict[str, Any]]
    made_at: str
    stale: bool
    ordinal_alpha: float | None
    chosen_gold_tasks: int
    contradicted_gold: int
    caveats: list[str]
    machines: list[dict[str, Any]]
    echoes: list[dict[str, Any]]
    rates: list[dict[str, Any]]


class RankedItem(TypedDict):
    item: str
    place: int
    score: float
    low: float
    high: float
    comparisons: int
    component: int


class Readiness(TypedDict):
    status: str
    execution_provider: str
    database: str
    job_runner: str
    job_runner_reachable: bool


class Recounted(TypedDict):
    tasks: int


class Retracted(TypedDict):
    retracted: int
    unchanged: int


class ReviewTask(TypedDict):
    task: str
    text: str | None
    metadata: dict[str, Any] | None
    left: str | None
    right: str | None
    expires_at: str
    question: str | None


class SpotCheck(TypedDict):
    id: str
    created_at: str
    release: str | None
    release_deleted: bool
    status: Status | None
    population: int
    size: int
    answered: int
    choices: list[str]


class SpotCheckPlan(TypedDict):
    size: int
    population: int


class Stored(TypedDict):
    created: int
    updated: int
    unchanged: int


class Version(TypedDict):
    version: int
    kind: str
    live: bool
    held_out: dict[str, Any] | None
    held_back: str | None
    annotations: int
    gold_tasks: int
    random_gold_tasks: int | None
    job_id: str
    automatic: bool
    sha256: str
    created_at: str


class Webhook(TypedDict):
    id: str
    url: str
    created_at: str
    pending: int
    failures: int
    last_error: str | None
    last_error_at: str | None
    last_delivered_at: str | None
    next_attempt_at: str | None
    stopped_at: str | None
    old_secret_expires_at: str | None


class Task(TypedDict):
    task: str
    text: str | None
    gold: Any
    annotations: list[Annotation]
    picked: Picking | None
    counts_as: Picking | None
    by: str | None
    note: str | None
    metadata: dict[str, Any] | None
    priority: int
    pair: NotRequired[list[str] | None]


class AnnotatorReport(TypedDict):
    annotator: str
    standing: Literal["unknown", "ok", "flagged"]
    annotations: int
    gold_accuracy: Accuracy | None
    estimated_accuracy: Accuracy | None
    agreement: float | None
    median_seconds: float | None
    gold_confusion: dict[str, dict[str, int]]
    confusion: dict[str, dict[str, int]]
    confidence: dict[str, Any] | None
    flags: list[Flag]
    excluded: bool
    questions: dict[str, dict[str, Any]] | None
    name: str | None
    machine: bool
    traits: dict[str, float]


class ChangePage(TypedDict):
    changes: list[Change]
    next_cursor: str
    more: bool
    compacted: bool


class ClassFindings(TypedDict):
    share: Estimate
    precision: Estimate
    recall: Estimate


class GroupFindings(TypedDict):
    value: str | None
    answered: int
    accuracy: Estimate


class Release(TypedDict):
    kind: str
    scale: list[float] | None
    status: Status | None
    note: str | None
    tasks: int
    left_out: int
    statuses: dict[Status, int]
    gold_tasks: int
    ranked_items: int
    classes: dict[str, ClassCount]
    merged_classes: dict[str, str]
    has_metadata: bool
    live_models: dict[str, int]
    settings: dict[str, Any]
    annotations: int
    annotations_saved: int
    saved_against: int
    agreement: float | None
    alpha: float | None
    confused_classes: list[dict[str, Any]]
    calibration: Literal["checked", "unchecked"]
    drift: list[str]
    warnings: list[str]
    accuracy: Estimate | None
    expert_answers: int
    bar: float | None
    name: str
    created_at: str
    deleted_tasks: int
    questions: dict[str, dict[str, Any]] | None


class DifferencePage(TypedDict):
    counts: DifferenceCounts | None
    differences: list[LabelDifference]
    next_cursor: str | None


class Doubt(TypedDict):
    task: str
    kept: Label
    now: Label


class DrawnSpotCheck(TypedDict):
    id: str
    created_at: str
    release: str | None
    release_deleted: bool
    status: Status | None
    population: int
    size: int
    answered: int
    choices: list[str]
    tasks: list[SampledTask]


class Explanation(TypedDict):
    answer: Label
    estimate: Label
    annotations: list[Effect]
    classifier: dict[str, Any] | None
    next_cursor: str | None


class SummaryDifference(TypedDict):
    first: str
    second: str
    group: str | None
    of: str | None
    difference: Figure
    basis: Literal["gold", "people", "models"]
    paired: bool
    settled: bool
    answers_needed: int | None
    share_needed: float | None


class SummaryGroup(TypedDict):
    value: str | None
    tasks: int
    by_models: int
    by_people: int
    gold: int
    basis: Literal["gold", "people", "models"]
    unchecked_share: float
    mean: NotRequired[Figure | None]
    shares: NotRequired[dict[str, Figure] | None]
    win_rates: NotRequired[dict[str, Figure] | None]


class Progress(TypedDict):
    tasks: int
    statuses: dict[Status, int]
    gold_tasks: int
    annotations: int
    annotations_saved: int
    saved_against: int
    caught_up: bool
    reliability: list[dict[str, Any]]
    done_accuracy: Accuracy | None
    random_gold_accuracy: Accuracy | None
    drift: Drift
    warnings: list[str]
    gold_needed: int
    doubted: int
    refused_annotations: int
    accuracy: Estimate | None
    done_labels: Estimate | None
    bar: float | None
    spent: int
    is_budget_spent: bool
    expert_answers: int
    cannot_tell: int
    forecast: Forecast
    finished: bool
    connection: dict[str, Any] | None
    questions: dict[str, dict[str, Any]] | None


class GoldChange(TypedDict):
    id: int
    task: str
    action: Literal["set", "withdrawn", "undone"]
    new: GoldValue | None
    previous: GoldValue | None
    key_name: str | None
    recorded_at: str


class Pool(TypedDict):
    name: str
    projects: list[str]
    excluded_annotators: list[str]
    models: list[PoolModel]


class PoolErased(TypedDict):
    projects: int
    tasks: int
    jobs: list[ProjectJob]


class PoolReport(TypedDict):
    tasks: int
    annotations: int
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None
    excluded: bool
    annotator: str
    projects: list[ProjectWork]


class RankingPage(TypedDict):
    ranking: list[RankedItem]
    next_cursor: str | None
    items: int
    connected: bool
    components: int
    warnings: list[str]
    model_version: int | None
    stale: bool


class SpotCheckFindings(TypedDict):
    id: str
    created_at: str
    release: str | None
    release_deleted: bool
    status: Status | None
    population: int
    size: int
    answered: int
    choices: list[str]
    counted: int
    joined_classes: list[str]
    accuracy: Estimate
    classes: dict[str, ClassFindings]
    measures: dict[str, Estimate]
    tolerance: NotRequired[float | None]
    groups: list[GroupFindings] | None
    size_for_width: int | None
    warnings: list[str]


class Summary(TypedDict):
    groups: list[SummaryGroup]
    differences: list[SummaryDifference]
    warnings: list[str]
    recheck_rate: float | None
