"""Where a project of several questions stands as a whole."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, case, func, select

from labelfuse.engine.campaign.forecast import Forecast
from labelfuse.engine.labels.together import BY_URGENCY
from labelfuse.engine.progress.schemas import DriftView, ProgressView, QuestionProgress
from labelfuse.projects.questions import Questions
from labelfuse.runtime.tables import task_statuses
from labelfuse_models.core.stopping import STATUSES, Status

_SUMS = (
    *("gold_tasks", "annotations", "annotations_saved", "gold_needed", "doubted"),
    *("refused_annotations", "spent", "expert_answers", "cannot_tell"),
)


def count_statuses(connection: Connection, questions: Questions) -> dict[Status, int]:
    columns = task_statuses.c
    ranks = [(columns.status == STATUSES.index(one), rank) for rank, one in enumerate(BY_URGENCY)]
    of_tasks = select(func.max(case(*ranks)).label("urgency"))
    of_tasks = of_tasks.where(columns.project_id.in_([one.id for one in questions.required]))
    urgency = of_tasks.group_by(columns.task).subquery().c.urgency
    counts = dict(connection.execute(select(urgency, func.count()).group_by(urgency)).all())
    return {status: counts.get(BY_URGENCY.index(status), 0) for status in STATUSES}


def together(
    questions: Questions, views: Mapping[str, QuestionProgress], statuses: dict[Status, int]
) -> ProgressView:
    """An accuracy belongs to one question, so the whole has none."""

    def named(texts: Iterable[Iterable[str]]) -> list[str]:
        return [f"{name}: {text}" for name, its in zip(views, texts, strict=True) for text in its]

    every = list(views.values())
    required = [(one, views[str(one.question)]) for one in questions.required]
    reasons = named(one.drift.reasons for one in every)
    is_spent = any(one.has_spent(views[str(one.question)].spent) for one in questions.asked)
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
        # Each task that is handed out brings an answer to every question.
        forecast=Forecast(
            len(required) * max(view.forecast.annotations for _, view in required),
            sum(one.forecast.expert_answers for one in every),
        ),
        finished=all(
            view.finished or (is_spent and not one.target_accuracy) for one, view in required
        ),
    )
    fields: dict[str, Any] = vars(whole) | {"questions": dict(views)}
    return ProgressView(**fields)
