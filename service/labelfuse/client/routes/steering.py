"""Statuses, who labels what next, and reports."""

from collections.abc import Iterable
from typing import Literal

from labelfuse.client import replies
from labelfuse.client.base import Base, several
from labelfuse.client.operations import Call, Listing
from labelfuse.client.steps import Steps, path_of


class SteeringRoutes(Base):
    @Call
    def progress(self, project: str) -> Steps[replies.Progress]:
        return self._get(path_of(project, "progress"))

    @Call
    def changes(
        self, project: str, cursor: str | None = None, *, limit: int = 1_000
    ) -> Steps[replies.ChangePage]:
        """One page of the feed. Store its `next_cursor` once you have acted on it."""
        return self._get(path_of(project, "changes"), cursor=cursor, limit=limit)

    @Call
    def disputes(self, project: str, *, limit: int = 100) -> Steps[list[replies.Label]]:
        return self._list(path_of(project, "disputes"), "labels", limit=limit)

    @Call
    def next_tasks(
        self, project: str, annotator: str | int, count: int = 1, *, skip: Iterable[str | int] = ()
    ) -> Steps[list[replies.LeasedTask]]:
        """Empty only if there is nothing for them just now."""
        body = {"annotator": annotator, "count": count, "skip": list(several(skip))}
        while True:
            offer = yield from self._send("POST", path_of(project, "next-tasks"), body)
            if offer["tasks"] or not offer["more"]:
                return list(offer["tasks"])

    @Call
    def review(
        self,
        project: str,
        count: int = 20,
        *,
        expert: str | None = None,
        lease_seconds: int | None = None,
    ) -> Steps[list[replies.ReviewTask]]:
        """What an expert should label next, with `set_gold`. Empty once there is nothing to do."""
        body = {"count": count, "expert": expert, "lease_seconds": lease_seconds}
        while True:
            offer = yield from self._send("POST", path_of(project, "review", "next"), body)
            if offer["tasks"] or not offer["more"]:
                return list(offer["tasks"])

    @Call
    def cannot_tell(self, project: str, tasks: Iterable[str | int]) -> Steps[replies.Changed]:
        body = {"tasks": [{"task": one} for one in several(tasks)]}
        return self._send("POST", path_of(project, "review", "cannot-tell"), body)

    @Call
    def gold_suggestions(
        self, project: str, count: int = 10, *, random_share: float = 0.5
    ) -> Steps[list[replies.GoldSuggestion]]:
        body = {"count": count, "random_share": random_share}
        reply = yield from self._send("POST", path_of(project, "gold", "suggestions"), body)
        return list(reply["tasks"])

    @Call
    def awaiting_gold(self, project: str) -> Steps[list[replies.GoldSuggestion]]:
        """The tasks that were suggested at random and have no gold yet."""
        return self._list(path_of(project, "gold", "suggestions"), "tasks")

    @Call
    def ranking(self, project: str) -> Steps[replies.RankingPage]:
        """The items of a comparison project, best first, with all pages joined."""
        path = path_of(project, "ranking")
        whole: replies.RankingPage = yield from self._get(path, limit=10_000)
        while cursor := whole["next_cursor"]:
            page = yield from self._get(path, limit=10_000, cursor=cursor)
            whole["ranking"] += page["ranking"]
            whole["next_cursor"] = page["next_cursor"]
        return whole

    @Call
    def next_pairs(
        self, project: str, count: int = 10, *, new_items: Iterable[str | int] = ()
    ) -> Steps[list[replies.Pair]]:
        """The pairs whose comparison would tell most. `new_items` are in no task yet."""
        path = path_of(project, "ranking", "next-pairs")
        return self._list(path, "pairs", count=count, item=list(several(new_items)))

    @Call
    def summary(
        self,
        project: str,
        *,
        by: str | None = None,
        paired_by: str | None = None,
        baseline: str | None = None,
    ) -> Steps[replies.Summary]:
        """Each group's mean rating, shares or win rates. `by` is a key of the tasks' metadata."""
        return self._get(path_of(project, "summary"), by=by, paired_by=paired_by, baseline=baseline)

    @Call
    def report(self, project: str) -> Steps[replies.ProjectReport]:
        return self._get(path_of(project, "report"))

    @Listing
    def annotator_reports(
        self,
        project: str,
        *,
        annotator: str | int | None = None,
        standing: Literal["unknown", "ok", "flagged"] | None = None,
    ) -> Steps[replies.AnnotatorReport]:
        path = path_of(project, "report", "annotators")
        return self._pages(path, "reports", annotator=annotator, standing=standing)
