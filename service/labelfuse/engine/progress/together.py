"""Where a project of several questions stands as a whole."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from labelfuse.engine.campaign.forecast import Forecast
from labelfuse.engine.labels.together import count_by_status
from labelfuse.engine.progress.schemas import DriftView, ProgressView, QuestionProgress
from labelfuse.projects.questions import Questions
from labelfuse.runtime.tables import task_statuses
from labelfuse_models.core.stopping import Status

_SUMS = (
    *("gold_tasks", "annotations", "annotations_saved", "gold_needed", "doubted"),
    *("refused_annotations", "spent", "expert_answers", "cannot_tell"),
)


def count_statuses(connection: Connection, questions: Questions) -> dict[Status, int]:
    ids = [one.id for one in questions.required]
    rows = select(task_statuses).where(task_statuses.c.project_id.in_(ids))
    return count_by_status(connection, rows, len(ids))


def together(
    questions: Questions, views: Mapping[str, QuestionProgress], statuses: dict[Status, int]
) -> ProgressView:
    """An accuracy belongs to one question, so the whole has none."""

    def named(texts: Iterable[Iterable[str]]) -> list[str]:
        return [f"{name}: {text}" for name, its in zip(views, texts, strict=True) for text in its]

    every = list(views.values())
    required = [views[str(one.question)] for one in questions.required]
    reasons = named(one.drift.reasons for one in every)
    # Each task that is handed out brings an answer to every required question, and optional ones
    # are answered as often as they have been so far.
    optional = sum(views[str(one.question)].spent for one in questions.asked if one.optional)
    per_task = min(len(required) + optional / max(every[0].spent, 1), len(every))
    figures: dict[str, Any] = {name: sum(getattr(one, name) for one in every) for name in _SUMS}
    figures |= dict.fromkeys(("done_accuracy", "random_gold_accuracy", "accuracy", "done_labels"))
    whole = replace(
        every[0],
        **figures,
        tasks=sum(statuses.values()),
        statuses=statuses,
        caught_up=all(one.caught_up for one in every),
        reliability=[],
        drift=DriftView(bool(reasons), reasons, 0, None, None, None),
        warnings=named(one.warnings for one in every),
        forecast=Forecast(
            round(per_task * max(view.forecast.annotations for view in required)),
            sum(one.forecast.expert_answers for one in every),
        ),
        finished=all(view.finished for view in required),
    )
    fields: dict[str, Any] = vars(whole) | {"questions": dict(views)}
    return ProgressView(**fields)
