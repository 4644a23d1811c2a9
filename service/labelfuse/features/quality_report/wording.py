"""How the report speaks of each kind of question."""

from labelfuse.features.releases.schemas import ReleaseView
from labelfuse.features.spot_checks.schemas import SpotCheckFindings
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.kinds.wording import Wording


def wording(release: ReleaseView, check: SpotCheckFindings | None) -> Wording:
    # A check keeps the tolerance that it was drawn with.
    tolerance = (check and check.tolerance) or release.settings.get("tolerance")
    question = Question(list(release.classes), scale=release.scale, tolerance=tolerance)
    return KINDS[release.kind](question).wording()


def headline(release: ReleaseView, check: SpotCheckFindings, words: Wording) -> str:
    """What the accuracy is the accuracy of. Only a check of these very labels speaks for them."""
    right = words.right
    if check.release != release.name:
        others = (
            f"release {check.release}"
            if check.release
            else f"the project's labels on {check.created_at:%-d %B %Y}"
        )
        right = f"of {others} {right.replace('are', 'were', 1)}; this release is not checked"
    elif check.population != release.tasks:
        right = f"of {check.population:,} of them {right}"
    return (
        f"{right}, if classes that were merged since count as one"
        if check.joined_classes
        else right
    )
