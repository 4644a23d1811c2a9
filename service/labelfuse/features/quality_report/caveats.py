"""What a reader of the report should know before relying on its figures."""

from collections.abc import Iterator, Sequence

from labelfuse.errors import listing
from labelfuse.features.releases.schemas import ReleaseView
from labelfuse.features.spot_checks.schemas import SpotCheckFindings
from labelfuse_models.spot_checks import Estimate

WIDE = 0.4
"""An interval wider than this says little."""
FAR_BEHIND = 0.1
"""A class that trails the whole by this much is named even if it meets the target."""


def caveats(release: ReleaseView, check: SpotCheckFindings | None, n_checks: int) -> list[str]:
    """`n_checks` counts the spot checks that were drawn from this release."""
    if check is None and release.accuracy:
        return ["The expert's answers are taken as the truth.", *_of_release(release)]
    if check is None:
        return [
            "No expert has checked a sample of these labels, so their accuracy is not known. "
            "Confidence and agreement are not accuracy: a crowd can agree and be wrong.",
            *_of_release(release),
        ]
    return [*_of_check(release, check, n_checks), *_of_release(release)]


def _of_check(release: ReleaseView, check: SpotCheckFindings, n_checks: int) -> Iterator[str]:
    which = f"{check.status.replace('_', ' ')} " if check.status else ""
    if check.release != release.name:
        source = f"release {check.release}" if check.release else "the project"
        yield (
            f"The spot check was not drawn from this release. It covers the {check.population:,} "
            f"{which}labels that {source} had on {check.created_at:%-d %B %Y at %H:%M} UTC, and "
            "the released labels may differ from those."
        )
    elif check.population != release.tasks:
        yield f"The spot check covers only {check.population:,} {which}labels of this release."
    if n_checks > 1:
        yield f"{n_checks} spot checks were drawn from this release, and this page shows one."
    yield from check.warnings
    if check.release == release.name:
        yield from _of_classes(check, release.settings["target_confidence"])
    yield (
        "The expert's answers are taken as the truth. Each interval holds the true value about 19 "
        "times in 20, so among many figures a few will miss."
    )


def _of_classes(check: SpotCheckFindings, target: float) -> Iterator[str]:
    if check.accuracy.high < target:
        yield f"The accuracy is below {target:.1%}, which is the project's target for done tasks."
    # A whole set of tags is right less often than each of its tags.
    whole = check.measures.get("micro_f1", check.accuracy).low
    bar = min(whole, max(target, whole - FAR_BEHIND))
    found = check.classes.items()
    if wrong := [name for name, one in found if one.precision.high < bar]:
        yield f"{_labels(wrong)} wrong clearly more often than the labels as a whole."
    if missed := [name for name, one in found if one.recall.high < bar]:
        yield f"Tasks that truly are {listing(missed)} are missed clearly more often than others."
    if vague := [name for name, one in found if _is_wide(one.precision) or _is_wide(one.recall)]:
        yield f"The sample has too few tasks of {listing(vague)} to say much about them."


def _is_wide(found: Estimate) -> bool:
    return found.estimate is not None and found.high - found.low > WIDE


def _labels(names: Sequence[str]) -> str:
    return f"The label {names[0]!r} is" if len(names) == 1 else f"The labels {listing(names)} are"


def _of_release(release: ReleaseView) -> Iterator[str]:
    if unfinished := release.tasks - release.statuses["done"]:
        yield (
            f"{unfinished:,} of the released tasks were not done. Their labels are the best guess "
            "so far."
        )
    if release.left_out:
        yield (
            f"{release.left_out:,} tasks of the project are not in this release. Done tasks tend "
            "to be the easy ones, so the figures here may differ from those of all tasks."
        )
    if release.deleted_tasks:
        yield (
            f"{release.deleted_tasks:,} tasks have been deleted from the release since it was "
            "made. The counts on this page still include them."
        )
    if release.calibration == "unchecked":
        yield (
            "The model had too little random gold to check its probabilities, so the labels may "
            "be right less often than their confidence says."
        )
    yield from (f"The work had drifted: {reason}." for reason in release.drift)
