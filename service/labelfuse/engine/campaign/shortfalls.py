"""Says early that a target or a budget cannot be met, with the figure that can."""

from collections.abc import Iterator

from labelfuse.engine.campaign.budget import Budget
from labelfuse.percentages import at_least
from labelfuse.projects.store import Project
from labelfuse_models.campaign import bound, outlook
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core.stopping import OUT_OF_REACH

NEARLY_ALL = 0.85


def of_the_bar(project: Project, campaign: Campaign, curve: ErrorCurve) -> Iterator[str]:
    target, bar = project.target_confidence, project.stop_rule.bar
    if bar == OUT_OF_REACH:
        surest = campaign.draws.confidence[campaign.draws.is_checked].max(keepdims=True, initial=0)
        yield (
            f"The crowd cannot reach the target confidence of {target:.1%}: by the expert's "
            f"answers, even its surest labels are right only about "
            f"{1 - curve.error(surest)[0]:.0%} of the time. Sure tasks now go to the expert. Lower "
            "the target, or look for annotators who err together."
        )
    elif bar > target:
        yield (
            f"The expert's answers showed done tasks to be right less than {target:.1%} of the "
            f"time, so a task now needs a confidence of {bar:.1%} to be done."
        )


def of_the_budget(budget: Budget, needed: int) -> Iterator[str]:
    if budget.limit is not None and needed > (left := max(budget.limit - budget.spent, 0)):
        yield (
            f"The budget leaves {left:,} annotations, and finishing the open tasks would take "
            f"about {needed:,}. A budget of about {budget.spent + needed:,} would do."
        )


def of_the_target(campaign: Campaign, curve: ErrorCurve, answers: int) -> Iterator[str]:
    if (target := campaign.target_accuracy) is None:
        return
    left = int(campaign.without_gold.size.sum())
    if campaign.unknowable > bound.allowed_wrong(target, campaign.n_tasks):
        most = 1 - campaign.unknowable / campaign.n_tasks
        yield (
            f"An accuracy of {target:.1%} cannot be proved, because the expert could not tell "
            f"{campaign.unknowable:,} tasks. At most {at_least(most)} can."
        )
    elif answers > NEARLY_ALL * left:
        half = left // 2
        yield (
            f"Proving {target:.1%} would have the expert label nearly all of the {left:,} tasks "
            f"that are left. With {half:,} answers, about "
            f"{outlook.provable_with(half, campaign, curve):.0%} could be proved."
        )
