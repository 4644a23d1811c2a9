"""Puts a release and its spot check on one page."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labelfuse.errors import Conflict
from labelfuse.features.quality_report.caveats import caveats
from labelfuse.features.quality_report.wording import headline, wording
from labelfuse.features.releases.schemas import ReleaseView
from labelfuse.features.releases.service import ReleaseService
from labelfuse.features.spot_checks.schemas import (
    SpotCheckFindings,
    SpotCheckView,
)
from labelfuse.features.spot_checks.service import SpotCheckService
from labelfuse.features.summary.schemas import Summary
from labelfuse.features.summary.service import SummaryService
from labelfuse.percentages import at_least
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse_models.spot_checks.scoring import ClassFindings
from labelfuse_models.summary.findings import reading_order

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"count": "{:,}".format, "percent": "{:.1%}".format, "at_least": at_least}


class ClassRow(NamedTuple):
    name: str
    tasks: int
    mean_confidence: float | None
    found: ClassFindings | None


class QualityReports:
    def __init__(
        self, releases: ReleaseService, spot_checks: SpotCheckService, summaries: SummaryService
    ) -> None:
        self._releases = releases
        self._spot_checks = spot_checks
        self._summaries = summaries

    def page(self, questions: Questions, name: str, check_id: str | None, by: str | None) -> str:
        """With several questions it has a section for each, and a named check is of one of them."""
        if check_id:
            questions.one()
        parts = [
            (one, view) for one, _, view in self._releases.having(questions, name) if view.tasks
        ]
        return _TEMPLATES.get_template("page.html").render(
            project=questions.whole.name,
            name=name,
            sections=[Markup(self._section(*one, check_id, by)) for one in parts],
            policy=CONTENT_POLICY,
        )

    def _section(
        self, project: Project, release: ReleaseView, check_id: str | None, by: str | None
    ) -> str:
        drawn = self._spot_checks.of_project(project)
        counted = Counter(self._spot_checks.counted(project))
        check_id = check_id or _best_check(release, drawn, counted)
        check = self._spot_checks.findings(project, check_id, by=by) if check_id else None
        if check and not counted[check.id]:
            raise Conflict(f"spot check {check.id!r} has no answers yet")
        if check and check.release_deleted:
            raise Conflict(f"spot check {check.id!r} is of a deleted release, and not of this one")
        if check and _is_of(release, check):
            check = _in_the_releases_names(project, release, check)
        n_checks = sum(_is_of(release, one) for one in drawn)
        words = wording(release, check)
        return _TEMPLATES.get_template("report.html").render(
            project=project.whole_name + f": {project.question}" * project.is_one_of_several,
            release=release,
            check=check,
            headline=headline(release, check, words) if check else "",
            words=words,
            by=by,
            summary=self._summary(project, by),
            groups=sorted(check.groups or (), key=lambda one: reading_order(one.value))
            if check
            else [],
            classes=_class_rows(project, release, check),
            caveats=[*caveats(release, check, n_checks), *words.caveats],
        )

    def _summary(self, project: Project, by: str | None) -> Summary | None:
        """It adds nothing without models or groups. A report can do without one that is refused."""
        with suppress(Conflict):
            if by or project.machines:
                return self._summaries.of_project(project, by)
        return None


def _is_of(release: ReleaseView, check: SpotCheckView) -> bool:
    return check.release == release.name and not check.release_deleted


def _best_check(
    release: ReleaseView, drawn: list[SpotCheckView], counted: Counter[str]
) -> str | None:
    """The release's own with the most answers, or else the project's that is nearest in time.

    The choice never looks at the findings.
    """
    answered = [one for one in drawn if counted[one.id]]
    if own := [one for one in answered if _is_of(release, one)]:
        return max(own, key=lambda one: (one.status is None, counted[one.id])).id
    nearest = min(
        (one for one in answered if one.release is None),
        key=lambda one: (one.status != release.status, abs(one.created_at - release.created_at)),
        default=None,
    )
    return nearest.id if nearest else None


def _in_the_releases_names(
    project: Project, release: ReleaseView, check: SpotCheckFindings
) -> SpotCheckFindings:
    renamed = (one for one in release.classes if one not in (*check.classes, *check.joined_classes))
    old = {project.merged_classes[name]: name for name in renamed}
    classes = {old.get(name, name): one for name, one in check.classes.items()}
    return check.model_copy(update={"classes": dict(sorted(classes.items()))})


def _class_rows(
    project: Project, release: ReleaseView, check: SpotCheckFindings | None
) -> list[ClassRow]:
    """Largest first. The findings of a check of other labels have no place beside these."""
    found = check.classes if check and _is_of(release, check) else {}
    merged = (
        {name: project.merged_classes.get(name, name) for name in check.joined_classes}
        if found and check
        else {}
    )
    tasks, confidence = Counter(dict.fromkeys(found, 0)), dict[str, float]()
    for name, one in release.classes.items():
        name = merged.get(name, name)
        tasks[name] += one.tasks
        confidence[name] = confidence.get(name, 0) + one.tasks * (one.mean_confidence or 0)
    return [
        ClassRow(name, count, confidence[name] / count if count else None, found.get(name))
        for name, count in tasks.most_common()
    ]
