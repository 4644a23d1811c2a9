"""How the report speaks of each kind of question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from labelfuse.kinds.rating import USUAL_TOLERANCE
from labelfuse.releases.schemas import ReleaseView
from labelfuse.spot_checks.schemas import SpotCheckFindings


@dataclass(frozen=True)
class Measure:
    field: str
    title: str
    written: str
    """A format, such as `{:.1%}`."""


@dataclass(frozen=True)
class Wording:
    labels: str
    """What the release holds. It follows their number."""
    right: str = "are right"
    right_means: str = ""
    matching: str = "are the same"
    unit: str = "class"
    units: str = "classes"
    measures: Sequence[Measure] = ()
    caveats: Sequence[str] = ()


def wording(release: ReleaseView, check: SpotCheckFindings | None) -> Wording:
    if release.scale:
        # A check keeps the tolerance that it was drawn with.
        tolerance = (check and check.tolerance) or release.settings["tolerance"]
        return _of_ratings(release.scale[0], release.scale[1], tolerance)
    if release.kind == "tags":
        return Wording(
            f"labels from {len(release.classes):,} tags",
            right="are right in every tag",
            right_means="A label counts as right only if it has exactly the expert's tags.",
            matching="have the same tags",
            unit="tag",
            units="tags",
            measures=[Measure("micro_f1", "F1 over all tags", "{:.1%}")],
        )
    if release.kind == "comparison":
        return Wording(
            "compared pairs",
            right_means="A pair counts as right if it has the expert's winner, or both say a tie.",
            matching="name the same winner",
            caveats=["The figures are about each pair's winner, and not a ranking of the items."],
        )
    return Wording(f"labels in {len(release.classes):,} classes")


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


def _of_ratings(lowest: float, highest: float, tolerance: float) -> Wording:
    width = highest - lowest
    digits = max(3 - math.ceil(math.log10(width)), 0)
    return Wording(
        f"ratings from {lowest:g} to {highest:g}",
        right=f"are right to within {tolerance:g}",
        right_means=f"A rating counts as right if it is within {tolerance:g} of the expert's.",
        matching=f"lie within {USUAL_TOLERANCE * width:g} of each other",
        measures=[
            Measure("mae", "mean distance from the expert", f"{{:.{digits}f}}"),
            Measure("rmse", "root mean square error", f"{{:.{digits}f}}"),
            Measure("bias", "mean excess over the expert", f"{{:+z.{digits}f}}"),
        ],
    )
