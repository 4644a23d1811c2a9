from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest

from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient
from labelfuse.features.ranking import service


@pytest.fixture
def project(deployment):
    return ProjectClient.create(deployment.client(), **SETTINGS["comparison"])


def wins(project, *pairs, times=6):
    items = [
        {"task": "".join(sorted(pair)), "annotator": n, "label": pair[0]}
        | {"left": pair[n % 2], "right": pair[1 - n % 2]}
        for pair in pairs
        for n in range(times)
    ]
    project.post("annotations", annotations=items)


def order(project):
    return "".join(one["item"] for one in project.all_pages("ranking", limit=2))


@pytest.mark.thorough
def test_the_ranking_follows_every_change_at_once(project):
    assert project.get("ranking")["ranking"] == project.get("ranking/next-pairs")["pairs"] == []
    wins(project, "ab", "bc")
    assert order(project) == "abc"
    project.settled()
    best = project.get("ranking")["ranking"][0]
    assert best["low"] < best["score"] < best["high"]
    assert best["comparisons"] == 6
    wins(project, "ba", "cb")
    assert order(project) == "cba"
    project.settled()
    assert order(project) == "cba"
    project.post("tasks", tasks=[{"task": "later", "left": "a", "right": "z"}])
    project.settled()
    assert "z" in order(project)


@pytest.mark.thorough
def test_unconnected_parts_are_named_and_linked_first(project):
    wins(project, "ab", "bc", "xy")
    page = project.get("ranking")
    assert (page["connected"], page["components"]) == (False, 2)
    assert "2 parts" in page["warnings"][0]
    part = {one["item"]: one["component"] for one in page["ranking"]}
    (pair,) = project.get("ranking/next-pairs", count=1)["pairs"]
    assert part[pair["left"]] != part[pair["right"]]
    wins(project, pair["left"] + pair["right"])
    assert (project.get("ranking")["connected"], project.get("ranking")["warnings"]) == (True, [])
    assert "new" in project.get("ranking/next-pairs", count=1, item="new")["pairs"][0].values()


@pytest.mark.thorough
def test_the_ranking_is_searched_and_exported_with_each_items_place(project):
    def exported():
        reply = project.http.get(f"{project.path}/export/ranking?format=csv")
        return [line.split(",") for line in reply.text.splitlines()]

    assert exported() == [["item", "score", "low", "high", "place", "comparisons", "component"]]
    assert project.get("ranking", search="a")["ranking"] == []
    wins(project, "aB", "Bc", "cb")
    found = project.all_pages("ranking", search="b", limit=1)
    assert [(one["item"], one["place"]) for one in found] == [("B", 2), ("b", 4)]
    assert [(row[0], row[4]) for row in exported()[1:]] == list(zip("aBcb", "1234", strict=True))


def test_pairs_can_be_asked_for_before_any_task(project):
    pairs = project.get("ranking/next-pairs", count=3, item=list("abcd"))["pairs"]
    assert {item for pair in pairs for item in pair.values()} == set("abcd")


@pytest.mark.slow
def test_a_large_project_is_ranked_as_its_model_was(in_process, monkeypatch):
    project = ProjectClient.create(in_process.client(), **SETTINGS["comparison"])
    project.post_all("annotations", crowd("comparison").annotations)
    project.train("auto")
    fresh = project.get("ranking")["ranking"]
    monkeypatch.setattr(service, "MOST_RANKED_AFRESH", 100)
    stored = project.get("ranking")
    assert not stored["stale"]
    assert stored["ranking"] == [pytest.approx(one, abs=0.06) for one in fresh]
    wins(project, "ab")
    assert project.get("ranking")["stale"]
    assert len(project.get("ranking/next-pairs", count=5)["pairs"]) == 5


@pytest.mark.thorough
def test_one_projects_slow_requests_leave_threads_for_the_others(in_process, monkeypatch):
    busy = ProjectClient.create(in_process.client(), **SETTINGS["comparison"])
    other, begun, may_end = ProjectClient.create(in_process.client()), Semaphore(0), Event()

    def slow(*_):
        begun.release()
        assert may_end.wait(60)
        return []

    monkeypatch.setattr(service.RankingService, "next_pairs", slow)
    with ThreadPoolExecutor(61) as threads:
        waiting = [threads.submit(busy.get, "ranking/next-pairs") for _ in range(60)]
        while begun.acquire(timeout=0.5):
            pass
        try:
            assert threads.submit(other.get, "progress").result(timeout=30)["tasks"] == 0
        finally:
            may_end.set()
    assert [one.result() for one in waiting] == [{"pairs": []}] * 60
